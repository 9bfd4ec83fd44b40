//! A question's five steps as a cqrs-es aggregate, on SQLite or on PostgreSQL.

use std::{io, ops::Range, path::Path};

use anyhow::Result;
use cqrs_es::{
    Aggregate, CqrsFramework, DomainEvent, EventStore, event_sink::EventSink,
    persist::PersistedEventStore,
};
use postgres_es::{PostgresEventRepository, default_postgress_pool, postgres_cqrs};
use serde::{Deserialize, Serialize};
use sqlite_es::{SqliteEventRepository, sqlite_cqrs};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

const SCHEMA: &str = "CREATE TABLE events (
    aggregate_type TEXT NOT NULL, aggregate_id TEXT NOT NULL, sequence INTEGER NOT NULL,
    event_type TEXT NOT NULL, event_version TEXT NOT NULL, payload TEXT NOT NULL,
    metadata TEXT NOT NULL, PRIMARY KEY (aggregate_type, aggregate_id, sequence)) STRICT";

const POSTGRES_SCHEMA: &str = "CREATE TABLE events (
    aggregate_type text NOT NULL, aggregate_id text NOT NULL, sequence bigint NOT NULL,
    event_type text NOT NULL, event_version text NOT NULL, payload json NOT NULL,
    metadata json NOT NULL, PRIMARY KEY (aggregate_type, aggregate_id, sequence))";

pub struct Cqrs<Store: EventStore<Question>>(CqrsFramework<Question, Store>);

impl Cqrs<PersistedEventStore<PostgresEventRepository, Question>> {
    /// With the crate's default pool.
    pub async fn connect(url: &str) -> Result<Self> {
        let pool = default_postgress_pool(url).await;
        sqlx::query(POSTGRES_SCHEMA).execute(&pool).await?;
        Ok(Self(postgres_cqrs(pool, Vec::new(), ())))
    }
}

impl Cqrs<PersistedEventStore<SqliteEventRepository, Question>> {
    /// The crate's default pool, but for `synchronous`, whose default there is not durable.
    pub async fn create(path: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full);
        let pool = SqlitePoolOptions::new().max_connections(10).connect_with(options).await?;
        sqlx::query(SCHEMA).execute(&pool).await?;
        Ok(Self(sqlite_cqrs(pool, Vec::new(), ())))
    }
}

impl<Store: EventStore<Question>> Cqrs<Store> {
    pub async fn complete(&self, numbers: Range<u64>) -> Result<()> {
        for number in numbers {
            let id = delegator_core::Id::derive(&[&number.to_be_bytes()]).to_string();
            for step in 0..5 {
                let text = "Which database should the order service use?".into();
                self.0.execute(&id, Step { step, text }).await?;
            }
        }
        Ok(())
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Question {
    steps: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    step: u8,
    text: String,
}

impl DomainEvent for Step {
    fn event_type(&self) -> String {
        "step".into()
    }

    fn event_version(&self) -> String {
        "1".into()
    }
}

impl Aggregate for Question {
    const TYPE: &'static str = "question";
    type Command = Step;
    type Event = Step;
    type Error = io::Error;
    type Services = ();

    async fn handle(&mut self, step: Step, (): &(), sink: &EventSink<Self>) -> io::Result<()> {
        if step.step != self.steps {
            return Err(io::Error::other("out of order"));
        }
        sink.write(step, self).await;
        Ok(())
    }

    fn apply(&mut self, _: Step) {
        self.steps += 1;
    }
}
