//! Finding who has stopped, and writing to them.

use delegator_core::{
    Command, IdPrefix, InboxItem, Listed, Listing, Query, RecordView, Refusal, SessionView,
    StopView,
};

use super::{Link, LinkError};

impl dyn Link {
    /// Every stop that the caller may see, oldest first.
    ///
    /// # Errors
    ///
    /// As `read`. A hub of the first release keeps no stops, and refuses.
    pub async fn stops(&self) -> Result<Vec<StopView>, LinkError> {
        self.stops_among(Listed::InboxWithStops).await
    }

    /// The same, and one for each session that has been resumed and waits to be given work.
    ///
    /// # Errors
    ///
    /// As `stops`.
    pub async fn queued_stops(&self) -> Result<Vec<StopView>, LinkError> {
        self.stops_among(Listed::Queue).await
    }

    async fn stops_among(&self, what: Listed) -> Result<Vec<StopView>, LinkError> {
        // With a bound, which the inbox ignores, an older hub is not asked for its plain inbox instead.
        // That would say that nobody has stopped.
        let mut listing = Listing::of(what);
        listing.before = Some(u64::MAX);
        let inbox: Vec<InboxItem> = self.read(Query::List(listing)).await?;
        let stop = |item| if let InboxItem::Stop(stop) = item { Some(*stop) } else { None };
        Ok(inbox.into_iter().filter_map(stop).collect())
    }

    /// The one stop whose id starts like this. One that has cleared is no longer found.
    ///
    /// # Errors
    ///
    /// If there is none, or several.
    pub async fn stop(&self, id: &str) -> Result<StopView, LinkError> {
        let unknown = || Refusal::UnknownId { id: id.into() };
        let prefix: IdPrefix = id.parse().map_err(|_| unknown())?;
        let mut stops = self.queued_stops().await?;
        stops.retain(|stop| (prefix.first()..=prefix.last()).contains(&stop.id.0));
        if stops.len() > 1 {
            let matches = stops.iter().take(2).map(|stop| stop.id.0).collect();
            return Err(Refusal::AmbiguousId { prefix: id.into(), matches }.into());
        }
        Ok(stops.pop().ok_or_else(unknown)?)
    }

    /// Sends a message into this very session, which then works on it.
    ///
    /// # Errors
    ///
    /// As `submit`.
    pub async fn wake(&self, session: &SessionView, text: String) -> Result<RecordView, LinkError> {
        self.submit(Command::Send {
            project: session.profile.project.clone(),
            task: None,
            to: session.name.clone(),
            session: Some(session.id),
            text,
            wake: true,
            reply_to: None,
        })
        .await
    }
}
