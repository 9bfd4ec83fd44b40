//! The typed calls that every link has, and their retries.

use std::time::Duration;

use delegator_core::{
    Command, LaunchId, LaunchView, Outcome, Query, RecordView, Refusal, Request, RequestKey,
    SessionId, SessionView, Stage, Subject, View,
};

use super::{Link, LinkError, Watched, mint, typed};

/// Enough to ride out a hub's restart.
const RETRY_PAUSES: [Duration; 3] =
    [Duration::from_millis(20), Duration::from_millis(200), Duration::from_millis(800)];

impl dyn Link {
    /// Reads a view as its own type, such as `RecordView`.
    ///
    /// # Errors
    ///
    /// As [`Link::watch`], or if the query gives another type.
    pub async fn read<T: TryFrom<View>>(&self, query: Query) -> Result<T, LinkError> {
        typed(self.watch_with_retries(&query, None).await?.view)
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

    /// Reads the session that has this very id.
    ///
    /// # Errors
    ///
    /// As `read`.
    pub async fn session_by_id(&self, id: SessionId) -> Result<SessionView, LinkError> {
        self.read(Query::Find { prefix: id.0.into(), among: Some(Subject::Session) }).await
    }

    pub(crate) async fn launch_by_id(&self, id: LaunchId) -> Result<LaunchView, LinkError> {
        self.read(Query::Find { prefix: id.0.into(), among: Some(Subject::Launch) }).await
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
            let Watched { view, fingerprint } = self.watch_with_retries(&query, known).await?;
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
    /// As [`Link::execute`]. A subject of another type gives [`LinkError::Unknown`], because the
    /// command has by then been carried out.
    pub async fn submit<T: TryFrom<View>>(&self, command: Command) -> Result<T, LinkError> {
        self.submit_under(mint::key(), command).await
    }

    /// Like `submit`, under an id of the caller's own, so that it can be sent again later.
    ///
    /// # Errors
    ///
    /// As `submit`.
    pub async fn submit_under<T: TryFrom<View>>(
        &self,
        key: RequestKey,
        command: Command,
    ) -> Result<T, LinkError> {
        T::try_from(self.execute_with_retries(key, command).await?.view).map_err(|_| {
            LinkError::Unknown(
                "the command was sent, and its reply cannot be read as expected".into(),
            )
        })
    }

    /// The earlier name of `execute_with_retries`.
    ///
    /// # Errors
    ///
    /// As [`Link::execute`].
    #[deprecated(note = "it is now called `execute_with_retries`")]
    pub async fn settle(&self, key: RequestKey, command: Command) -> Result<Outcome, LinkError> {
        self.execute_with_retries(key, command).await
    }

    /// Carries out a command under this id, trying a few times if no reply comes. After a lost
    /// reply to a message, it looks the receipt up before anything else.
    ///
    /// # Errors
    ///
    /// As [`Link::execute`].
    pub async fn execute_with_retries(
        &self,
        key: RequestKey,
        command: Command,
    ) -> Result<Outcome, LinkError> {
        let is_message = matches!(command, Command::Send { .. });
        let request = Request { id: Some(key.clone()), command };
        let mut result = self.execute(request.clone()).await;
        for pause in RETRY_PAUSES {
            let was_unknown = match &result {
                Err(error) if error.is_transient() => matches!(error, LinkError::Unknown(_)),
                _ => break,
            };
            tokio::time::sleep(pause).await;
            // Found or not, the retry is what compares its content with the first send's.
            if was_unknown
                && is_message
                && self
                    .watch(Query::Sent { key: key.clone() }, None)
                    .await
                    .is_err_and(|error| error.is_transient())
            {
                continue;
            }
            result = match self.execute(request.clone()).await {
                // That this try saved nothing says nothing of the earlier one.
                Err(LinkError::Unavailable(why) | LinkError::Rejected(why)) if was_unknown => {
                    Err(LinkError::Unknown(why))
                }
                other => other,
            };
        }
        result
    }

    async fn watch_with_retries(
        &self,
        query: &Query,
        known: Option<String>,
    ) -> Result<Watched, LinkError> {
        for pause in RETRY_PAUSES {
            match self.watch(query.clone(), known.clone()).await {
                Err(error) if error.is_transient() => tokio::time::sleep(pause).await,
                result => return result,
            }
        }
        self.watch(query.clone(), known).await
    }
}
