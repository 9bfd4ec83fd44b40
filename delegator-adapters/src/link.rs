//! The one interface to a ledger, whether it is in this process or behind a hub.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use delegator_core::{
    Caller, Channel, Command, Outcome, Query, RecordView, Refusal, Request, RequestKey, Stage,
    Subject, Token, View,
};
use delegator_store::{Ledger, LedgerError};
use serde::{Deserialize, Serialize};

/// Enough to ride out a hub's restart.
const RETRY_PAUSES: [Duration; 3] =
    [Duration::from_millis(20), Duration::from_millis(200), Duration::from_millis(800)];

/// A caller's connection to a ledger.
#[async_trait]
pub trait Link: Send + Sync {
    /// Carries out a command, and returns once its events are durable.
    ///
    /// # Errors
    ///
    /// After [`LinkError::Unknown`] the command may have been saved: retry under the same id.
    async fn execute(&self, request: Request) -> Result<Outcome, LinkError>;

    /// Reads a view. Given the fingerprint of an earlier one, it first waits for a change, but may
    /// give up waiting and return the same view.
    ///
    /// # Errors
    ///
    /// If the caller may not read it, or the ledger cannot be reached.
    async fn watch(&self, query: Query, known: Option<String>) -> Result<Watched, LinkError>;

    /// The same connection, as another caller.
    fn acting_as(&self, token: &Token, channel: Channel) -> Arc<dyn Link>;
}

/// A view, and what to pass to [`Link::watch`] to wait for the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Watched {
    /// The view.
    pub view: View,
    /// Changes when the view does.
    pub fingerprint: String,
}

impl From<View> for Watched {
    fn from(view: View) -> Self {
        Self { fingerprint: view.fingerprint(), view }
    }
}

/// Why a call on a [`Link`] gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// The rules turned it down. Nothing was saved.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The hub would not take it, and never will. Nothing was saved.
    #[error("{0}")]
    Rejected(String),
    /// The ledger is out of reach or cannot write. Nothing was saved; a later try may work.
    #[error("{0}")]
    Unavailable(String),
    /// It was sent, and no reply came. It may have been saved.
    #[error("{0}")]
    Unknown(String),
}

impl LinkError {
    /// Whether the same request, under the same id, is worth sending again.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Unknown(_))
    }
}

impl From<LedgerError> for LinkError {
    fn from(error: LedgerError) -> Self {
        match error {
            LedgerError::Refused(refusal) => Self::Refused(refusal),
            LedgerError::Store(error) if error.is_outcome_unknown() => {
                Self::Unknown(error.to_string())
            }
            other => Self::Unavailable(other.to_string()),
        }
    }
}

impl dyn Link {
    /// Reads a view as its own type, such as `RecordView`.
    ///
    /// # Errors
    ///
    /// As [`Link::watch`], or if the query gives another type.
    pub async fn read<T: TryFrom<View>>(&self, query: Query) -> Result<T, LinkError> {
        typed(self.watch_patiently(&query, None).await?.view)
    }

    /// Reads the one thing whose id starts like this.
    ///
    /// # Errors
    ///
    /// If there is none, or several.
    pub async fn find<T: TryFrom<View>>(
        &self,
        id: &str,
        among: Option<Subject>,
    ) -> Result<T, LinkError> {
        let prefix = id.parse().map_err(|_| Refusal::UnknownId { id: id.into() })?;
        self.read(Query::Find { prefix, among }).await
    }

    /// Reads a record by the id that the caller sent it under, or else by the start of its own.
    ///
    /// # Errors
    ///
    /// As `find`.
    pub async fn record(&self, id: &str) -> Result<RecordView, LinkError> {
        if let Ok(key) = id.parse() {
            match self.read(Query::Sent { key }).await {
                Err(LinkError::Refused(Refusal::UnknownId { .. })) => {}
                result => return result,
            }
        }
        self.find(id, Some(Subject::Record)).await
    }

    /// Reads a view again at each change, until it satisfies `done`.
    ///
    /// # Errors
    ///
    /// As `read`.
    pub async fn read_until<T: TryFrom<View>>(
        &self,
        query: Query,
        mut done: impl FnMut(&T) -> bool,
    ) -> Result<T, LinkError> {
        let mut known = None;
        loop {
            let Watched { view, fingerprint } = self.watch_patiently(&query, known).await?;
            let view = typed(view)?;
            if done(&view) {
                return Ok(view);
            }
            known = Some(fingerprint);
        }
    }

    /// Reads up to `most` of the caller's unacknowledged messages, and says how many more wait.
    ///
    /// # Errors
    ///
    /// As `read`.
    pub async fn read_mail(&self, most: usize) -> Result<(Vec<RecordView>, usize), LinkError> {
        let waiting: Vec<RecordView> = self.read(Query::Mail).await?;
        let mut read = Vec::new();
        for mail in waiting.iter().take(most) {
            match self.submit(Command::Read { record: mail.id }).await {
                // It was cancelled a moment ago.
                Err(LinkError::Refused(Refusal::WrongStage { .. })) => {}
                result => read.push(result?),
            }
        }
        Ok((read, waiting.len().saturating_sub(most)))
    }

    /// Waits until a request is pending, and gives the oldest.
    ///
    /// # Errors
    ///
    /// As `read`.
    pub async fn next_pending(&self) -> Result<RecordView, LinkError> {
        let is_pending = |record: &RecordView| record.stage == Stage::Pending;
        loop {
            let open: Vec<RecordView> =
                self.read_until(Query::Open, |open: &Vec<_>| open.iter().any(is_pending)).await?;
            if let Some(oldest) = open.into_iter().find(is_pending) {
                return Ok(oldest);
            }
        }
    }

    /// Carries out a command under a fresh id, and gives its subject as its own type.
    ///
    /// # Errors
    ///
    /// As [`Link::execute`], or if the subject has another type.
    pub async fn submit<T: TryFrom<View>>(&self, command: Command) -> Result<T, LinkError> {
        typed(self.settle(crate::mint::key(), command).await?.view)
    }

    /// Carries out a command under this id, trying a few times if no reply comes. After a lost
    /// reply to a message, it looks the receipt up before anything else.
    ///
    /// # Errors
    ///
    /// As [`Link::execute`].
    pub async fn settle(&self, key: RequestKey, command: Command) -> Result<Outcome, LinkError> {
        let is_message = matches!(command, Command::Send { .. });
        let request = Request { id: Some(key.clone()), command };
        let mut result = self.execute(request.clone()).await;
        for pause in RETRY_PAUSES {
            let was_unknown = match &result {
                Err(error) if error.is_passing() => matches!(error, LinkError::Unknown(_)),
                _ => break,
            };
            tokio::time::sleep(pause).await;
            // Found or not, the retry is what compares its content with the first send's.
            if was_unknown
                && is_message
                && self
                    .watch(Query::Sent { key: key.clone() }, None)
                    .await
                    .is_err_and(|error| error.is_passing())
            {
                continue;
            }
            result = match self.execute(request.clone()).await {
                Err(LinkError::Unavailable(why)) if was_unknown => Err(LinkError::Unknown(why)),
                other => other,
            };
        }
        result
    }

    async fn watch_patiently(
        &self,
        query: &Query,
        known: Option<String>,
    ) -> Result<Watched, LinkError> {
        for pause in RETRY_PAUSES {
            match self.watch(query.clone(), known.clone()).await {
                Err(error) if error.is_passing() => tokio::time::sleep(pause).await,
                result => return result,
            }
        }
        self.watch(query.clone(), known).await
    }
}

pub(crate) fn typed<T: TryFrom<View>>(view: View) -> Result<T, LinkError> {
    T::try_from(view).map_err(|_| {
        LinkError::Rejected("the ledger gave another kind of view than was asked for".into())
    })
}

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
