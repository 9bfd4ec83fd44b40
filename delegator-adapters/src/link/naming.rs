//! From what someone typed to the session that they mean, or else to those that they may have meant.

use delegator_core::{
    Party, Project, Query, Refusal, SessionId, SessionName, SessionView,
    limits::SESSION_ID_DIGITS_MIN,
};

use super::{Link, LinkError};

const CANDIDATES_SHOWN_MAX: usize = 5;
/// By Jaro's measure, from 0 to 1. It lets a short name be one letter off, or two letters swapped.
const SIMILARITY_MIN: f64 = 0.75;

/// The address of a [`Send`](delegator_core::Command::Send).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recipient {
    /// Its project.
    pub project: Project,
    /// Its name.
    pub name: SessionName,
    /// Its id, if that is how it was named.
    pub session: Option<SessionId>,
}

impl dyn Link {
    /// Finds a message's recipient as [`Query::Session`] finds any session: by its name in `project`,
    /// by a name that only one other project has, or by four or more digits of its id. With `stays`, it looks
    /// no further than `project`. Whatever it cannot place is left as typed, for the rules to refuse.
    ///
    /// # Errors
    ///
    /// If sessions in several other projects have that name, or as `read`.
    pub async fn recipient(
        &self,
        typed: SessionName,
        project: Project,
        stays: bool,
    ) -> Result<Recipient, LinkError> {
        let query = Query::Session { name: typed.to_string(), project: Some(project.clone()) };
        let as_typed = Recipient { project, name: typed, session: None };
        if as_typed.name.as_str() == Party::OWNER {
            return Ok(as_typed);
        }
        let is_too_short = as_typed.name.as_str().len() < SESSION_ID_DIGITS_MIN;
        match self.read::<SessionView>(query).await {
            Ok(found) if found.name != as_typed.name && is_too_short => Ok(as_typed),
            // A name is not pinned to an id here, so that a retry is still the same message after
            // its recipient has ended (R10).
            Ok(found) => Ok(Recipient {
                session: (found.name != as_typed.name).then_some(found.id),
                project: if stays { as_typed.project } else { found.profile.project },
                name: found.name,
            }),
            Err(LinkError::Refused(Refusal::UnknownSession { .. })) => Ok(as_typed),
            Err(LinkError::Refused(Refusal::AmbiguousId { .. })) if is_too_short => Ok(as_typed),
            Err(LinkError::Refused(Refusal::AmbiguousSession { .. })) if stays => Ok(as_typed),
            Err(error) => Err(error),
        }
    }

    /// After a name fitted no session, or several: a sentence that lists those it may have meant.
    /// None after any other error, or if no session comes close.
    pub async fn candidates(&self, error: &LinkError) -> Option<String> {
        let typed = match error {
            LinkError::Refused(Refusal::UnknownSession { name }) => name.to_lowercase(),
            LinkError::Refused(
                Refusal::AmbiguousSession { name } | Refusal::UnknownRecipient { name, .. },
            ) => name.as_str().to_lowercase(),
            _ => return None,
        };
        let likeness =
            |session: &SessionView| strsim::jaro(&typed, &session.name.as_str().to_lowercase());
        let mut sessions: Vec<SessionView> =
            self.read(Query::Sessions { ended: true }).await.ok()?;
        sessions.retain(|session| likeness(session) >= SIMILARITY_MIN);
        sessions.sort_by_key(|session| std::cmp::Reverse((session.open, session.active_at)));
        sessions.sort_by(|one, other| likeness(other).total_cmp(&likeness(one)));
        // A name means a project's latest session, so its earlier namesakes are no candidates.
        let mut seen = std::collections::HashSet::new();
        sessions
            .retain(|session| seen.insert((session.profile.project.clone(), session.name.clone())));
        let describe = |SessionView { name, profile, id, open, .. }: &SessionView| {
            let ended = if *open { "" } else { ", ended" };
            format!("{name} (project {}, id {}{ended})", profile.project, id.0.short())
        };
        let shown: Vec<_> = sessions.iter().take(CANDIDATES_SHOWN_MAX).map(describe).collect();
        let more = match sessions.len() - shown.len() {
            0 => String::new(),
            more => format!(", or one of {more} more"),
        };
        (!shown.is_empty()).then(|| format!("You may mean {}{more}.", shown.join(" or ")))
    }
}
