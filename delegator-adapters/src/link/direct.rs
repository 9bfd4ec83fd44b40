//! A link to a ledger in this process.

use std::sync::Arc;

use async_trait::async_trait;
use delegator_core::{Caller, Channel, Outcome, Query, Request, Token};
use delegator_store::Ledger;

use super::{Link, LinkError, Watched};

/// A [`Link`] to a ledger in this process. It needs no server.
#[derive(Clone)]
pub struct Direct {
    ledger: Ledger,
    caller: Caller,
}

impl Direct {
    /// Calls this ledger as this caller.
    pub fn link(ledger: &Ledger, caller: Caller) -> Arc<dyn Link> {
        Arc::new(Self { ledger: ledger.clone(), caller })
    }
}

#[async_trait]
impl Link for Direct {
    async fn execute(&self, request: Request) -> Result<Outcome, LinkError> {
        Ok(self.ledger.execute(&self.caller, request).await?)
    }

    async fn watch(&self, query: Query, known: Option<String>) -> Result<Watched, LinkError> {
        let view = match known {
            Some(known) => self.ledger.changed(&self.caller, query, &known).await?,
            None => self.ledger.query(&self.caller, query).await?,
        };
        Ok(view.into())
    }

    fn acting_as(&self, token: &Token, channel: Channel) -> Arc<dyn Link> {
        Self::link(&self.ledger, Caller::bearer(token).via(channel))
    }
}
