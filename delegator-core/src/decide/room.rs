//! Open work lives in memory, so there is a limit to it, whatever a client sends.

use super::Deciding;
use crate::{
    event::{RecordChange, SessionChange},
    id::RecordId,
    limits::{
        ALL_PROJECTS_FACTOR, CREDENTIALS_MAX, LAUNCHES_OPEN_MAX, OPEN_BYTES_MAX, RECORDS_OPEN_MAX,
        SESSIONS_OPEN_MAX, STOPS_KEPT_MAX, TRAIL_LINES_MAX,
    },
    model::{
        circumstance::Circumstance,
        record::{Opening, Record},
        refusal::{Bounded, LimitReached, Refusal},
        stage::Step,
    },
    name::Project,
    offer::record::has_room_on_trail,
    state::{index::Tally, lookup::Halt},
};

impl Deciding<'_> {
    /// The one way in which a record opens.
    pub(super) fn open_record(
        &mut self,
        id: RecordId,
        mut opening: Opening,
        mut circumstances: Vec<Circumstance>,
        step: Option<Step>,
    ) -> Result<(), Halt> {
        if step.is_some_and(|step| step.open) {
            let bytes = opening.body.text_bytes(&mut circumstances);
            let project = &opening.project;
            self.check(project, Bounded::OpenRecords, RECORDS_OPEN_MAX, |open| open.records + 1)?;
            self.check(project, Bounded::BytesOfOpenRecords, OPEN_BYTES_MAX, |open| {
                open.bytes + bytes
            })?;
        }
        self.change_record(id, RecordChange::Opened(Box::new(opening)), step)?;
        if !circumstances.is_empty() {
            self.change_record(id, RecordChange::Described(circumstances), None)?;
        }
        Ok(())
    }

    pub(super) fn require_room_for_launch(&self, project: &Project) -> Result<(), Refusal> {
        self.check(project, Bounded::WaitingBridges, LAUNCHES_OPEN_MAX, |open| open.launches + 1)
    }

    pub(super) fn require_room_for_running(&self, project: &Project) -> Result<(), Refusal> {
        let with_it = |open: Tally| open.running_sessions + 1;
        self.check(project, Bounded::RunningSessions, SESSIONS_OPEN_MAX, with_it)
    }

    pub(super) fn require_room_for_observed(&self, project: &Project) -> Result<(), Refusal> {
        let with_it = |open: Tally| open.observed_sessions + 1;
        self.check(project, Bounded::ObservedSessions, SESSIONS_OPEN_MAX, with_it)
    }

    /// A session that is lost must have its stop, so room for that is made when it starts. A script may
    /// never dismiss any, so the project's oldest makes way, and the start is refused only if it has none.
    pub(super) fn make_room_for_stop(&mut self, project: &Project) -> Result<(), Refusal> {
        let with_it = |open: Tally| open.stops + 1;
        let Err(full) = self.check(project, Bounded::StopsOfEndedSessions, STOPS_KEPT_MAX, with_it)
        else {
            return Ok(());
        };
        let ended = self
            .reader
            .state
            .sessions()
            .filter(|it| !it.is_open() && it.profile.project == *project);
        let stops = ended.filter_map(|it| Some((it.progress.stop.as_ref()?.seq, it.id)));
        let (_, oldest) = stops.min().ok_or(full)?;
        self.change_session(oldest, SessionChange::StopDisplaced);
        self.close_mail(oldest);
        Ok(())
    }

    /// Credentials are seldom issued, so they are counted afresh. Those for every project count as one
    /// project's.
    pub(super) fn require_room_for_credential(
        &self,
        project: Option<&Project>,
    ) -> Result<(), Refusal> {
        let (mut own, mut all) = (1, 1);
        for credential in self.reader.state.open_credentials() {
            own += usize::from(credential.terms.project.as_ref() == project);
            all += 1;
        }
        within(project, Bounded::Credentials, CREDENTIALS_MAX, [own, all])
    }

    fn check(
        &self,
        project: &Project,
        what: Bounded,
        limit: usize,
        with_it: impl Fn(Tally) -> usize,
    ) -> Result<(), Refusal> {
        within(Some(project), what, limit, self.reader.state.index.tallies(project).map(with_it))
    }
}

fn within(
    project: Option<&Project>,
    what: Bounded,
    limit: usize,
    [own, all]: [usize; 2],
) -> Result<(), Refusal> {
    if own > limit {
        return Err(Refusal::LimitReached(LimitReached { what, limit, project: project.cloned() }));
    }
    require_at_most(what, all, limit * ALL_PROJECTS_FACTOR)
}

pub(super) fn require_at_most(what: Bounded, amount: usize, limit: usize) -> Result<(), Refusal> {
    if amount > limit { Err(Refusal::LimitReached(LimitReached::new(what, limit))) } else { Ok(()) }
}

pub(super) fn require_room_on_trail(record: &Record, lines: usize) -> Result<(), Refusal> {
    let full =
        || Refusal::LimitReached(LimitReached::new(Bounded::LinesOnOneTrail, TRAIL_LINES_MAX));
    has_room_on_trail(record, lines).then_some(()).ok_or_else(full)
}
