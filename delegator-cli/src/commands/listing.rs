//! The flags that narrow and page a listing.

use delegator_core::{Listed, Listing, Project, Query};

use crate::{
    app::{App, Hub},
    hints::Done,
};

#[derive(clap::Args)]
pub(crate) struct Narrowing {
    /// Only this project's [default: every project's]
    #[arg(long, value_name = "P")]
    project: Option<Project>,
    /// Only this session's
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Only those before this position, to page back. In JSON, each row has its own as `seq`
    #[arg(long, value_name = "SEQ")]
    before: Option<u64>,
}

impl Narrowing {
    pub(super) fn is_set(&self) -> bool {
        self.project.is_some() || self.session.is_some() || self.is_paging()
    }

    pub(super) fn is_paging(&self) -> bool {
        self.before.is_some()
    }

    /// With no flag, it is the query that a hub of the first release knows too.
    pub(super) async fn query(&self, hub: &Hub, what: Listed) -> Done<Query> {
        let mut listing = Listing::of(what);
        listing.project.clone_from(&self.project);
        listing.before = self.before;
        if let Some(name) = &self.session {
            listing.session = Some(hub.session(name, self.project.clone()).await?.id);
        }
        Ok(match what {
            _ if self.is_set() => Query::List(listing),
            Listed::InboxWithStops | Listed::Queue => Query::List(listing),
            Listed::Inbox => Query::Inbox,
            Listed::Requests => Query::Recent { messages: false, before: None },
            Listed::Messages => Query::Recent { messages: true, before: None },
            _ => Query::Sessions { ended: what == Listed::Sessions },
        })
    }
}

/// Says how to page back, after a full page.
pub(super) fn point_to_earlier(app: &App, cursor: Option<u64>) {
    if let Some(cursor) = cursor {
        app.out.say(format!("\nThere may be earlier ones: add --before {cursor}"));
    }
}
