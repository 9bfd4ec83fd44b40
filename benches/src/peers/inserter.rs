//! A prepared INSERT of one row on a connection of its own, and nothing else.

use anyhow::Result;
use tokio_postgres::{Client, NoTls, Statement};

pub struct Inserter {
    client: Client,
    insert: Statement,
}

impl Inserter {
    pub async fn connect(url: &str) -> Result<Self> {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
        tokio::spawn(connection);
        let table =
            "CREATE TABLE IF NOT EXISTS bare (seq bigserial PRIMARY KEY, event bytea NOT NULL)";
        client.batch_execute(table).await?;
        Ok(Self { insert: client.prepare("INSERT INTO bare (event) VALUES ($1)").await?, client })
    }

    /// Each is a commit of its own.
    pub async fn insert(&self, events: u64) -> Result<()> {
        for _ in 0..events {
            self.client.execute(&self.insert, &[&&super::Raw::EVENT[..]]).await?;
        }
        Ok(())
    }
}
