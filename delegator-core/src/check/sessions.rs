//! Sessions, their generations, and the grants that begin them (R4, R8, R9).

use std::collections::HashMap;

use super::{
    Checked,
    Rule::{R2, R4, R5, R8, R9, R10, R12, R13, R14},
    authority::Author,
    ensure,
};
use crate::{
    event::{LaunchChange, SessionChange},
    id::{CredentialId, LaunchId, SessionId},
    model::{
        authority::{Scope, Scopes},
        launch::{Compatibility, ConfigReview, Grant},
        record::Transport,
        session::{Charter, Liveness, Status},
        stop::TurnOutcome,
        terminal::TerminalRoute,
    },
    name::{NativeSession, Project},
    time::Timestamp,
};

#[derive(Clone, Debug, Default)]
pub(super) struct Sessions {
    sessions: HashMap<SessionId, Session>,
    /// Every generation of every session. A record names its own by position.
    runs: Vec<Run>,
    /// The identity receipts that could still begin a generation.
    launches: HashMap<LaunchId, Launch>,
    /// The project of every identity receipt. A grant can be revoked long after it was used.
    launch_projects: HashMap<LaunchId, Project>,
    /// The identity receipt that the last entry about any presented, if it presented one.
    just_presented: Option<LaunchId>,
    /// The grant that the last entries used up.
    beginning: Option<(LaunchId, Transport, Scopes)>,
    /// The generation that the last entries ended.
    ending: Option<usize>,
}

#[derive(Clone, Debug, Default)]
struct Session {
    project: Option<Project>,
    runs: Vec<usize>,
    native: Option<NativeSession>,
    observed: bool,
    exited: bool,
}

#[derive(Clone, Debug)]
struct Launch {
    presenter: Option<CredentialId>,
    grant: Option<Grant>,
    started: bool,
    adopts: bool,
}

/// One generation.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub(super) project: Project,
    charter: Charter,
    pub(super) liveness: Liveness,
    /// Whether its process is proved gone.
    pub(super) exited: bool,
    /// Its open records, and how many of those are Uncertain.
    pub(super) open: usize,
    pub(super) uncertain: usize,
    /// Whether a terminal ever stood behind its bridge's proxy.
    pub(super) had_proxy: bool,
    /// How often its terminal has moved on to another conversation.
    pub(super) switches: u32,
}

impl Run {
    pub(super) fn is_bridge(&self, author: &Author) -> bool {
        author.credential == Some(self.charter.bridge)
    }

    pub(super) fn is_overseer(&self, author: &Author) -> bool {
        let started_it = author.has(Scope::Bridge) && author.credential == self.charter.starter;
        self.is_bridge(author) || started_it || author.has(Scope::Owner)
    }

    pub(super) fn takes_deliveries(&self) -> Checked {
        let holds = matches!(self.liveness, Liveness::Live | Liveness::Unreachable);
        ensure(holds, R4, "its generation was fenced or had ended")
    }
}

impl Sessions {
    pub(super) fn position(&self, transport: Transport) -> Checked<usize> {
        let runs = self.sessions.get(&transport.session).map(|session| &session.runs);
        let index = (transport.generation as usize).checked_sub(1);
        let position = runs.zip(index).and_then(|(runs, index)| runs.get(index));
        position.copied().ok_or((R4, "its generation never began"))
    }

    pub(super) fn project_of(&self, id: SessionId) -> Checked<&Project> {
        let project = self.sessions.get(&id).and_then(|session| session.project.as_ref());
        project.ok_or((R2, "the session was never saved"))
    }

    pub(super) fn has_closed(&self, id: SessionId) -> bool {
        self.sessions.get(&id).is_some_and(|session| match session.observed {
            true => session.exited,
            false => {
                session.runs.last().is_some_and(|last| self.runs[*last].liveness == Liveness::Ended)
            }
        })
    }

    pub(super) fn run(&mut self, position: usize) -> Option<&mut Run> {
        self.runs.get_mut(position)
    }

    /// What was granted to the generation that this credential belongs to.
    pub(super) fn granted(&self, session: Option<SessionId>, id: CredentialId) -> Option<&Scopes> {
        let charter = &self.runs[*self.sessions.get(&session?)?.runs.last()?].charter;
        [charter.bridge, charter.agent].contains(&id).then_some(&charter.scopes)
    }

    /// The entries that follow a generation's end must close or doubt all that it had open.
    pub(super) fn finish_ending(&mut self) -> Checked {
        let Some(position) = self.ending.take() else { return Ok(()) };
        let run = &self.runs[position];
        ensure(run.open == run.uncertain, R12, "a generation ended, and left a record waiting")
    }

    pub(super) fn check(
        &mut self,
        author: &Author,
        id: SessionId,
        change: &SessionChange,
    ) -> Checked {
        // A generation answers to the project that it ran in. The first release could move an observed
        // session to another, so that is not always the session's own.
        let project = match change {
            SessionChange::Ended { generation, .. } => {
                let position = self.position(Transport { session: id, generation: *generation })?;
                Some(&self.runs[position].project)
            }
            _ => self.project_of(id).ok(),
        };
        project.map_or(Ok(()), |project| author.works_in(project))?;
        if let SessionChange::Opened { profile, observed, .. } = change {
            author.needs(if *observed { Scope::Report } else { Scope::Bridge })?;
            author.works_in(&profile.project)?;
            author.is_for(&profile.device)?;
            return self.open(id, *observed, &profile.project);
        }
        let session = self.sessions.get_mut(&id).ok_or((R2, "the session was never saved"))?;
        let latest = session.runs.last().map(|position| &mut self.runs[*position]);
        let is_own = latest.as_ref().is_some_and(|run| run.is_bridge(author));
        let own_channel = ensure(is_own, R4, "its author is not the session's bridge");
        match change {
            SessionChange::Opened { .. } | SessionChange::Woken { .. } => Ok(()),
            SessionChange::Began(charter) => self.begin(id, charter),
            SessionChange::Spawned(_)
            | SessionChange::Announced(_)
            | SessionChange::Attended
            | SessionChange::Gap { .. }
            | SessionChange::Skipped { .. } => own_channel,
            SessionChange::TurnEnded(_)
            | SessionChange::Retrying(_)
            | SessionChange::AskedInTerminal(_)
            | SessionChange::OnBranch(_)
            | SessionChange::LeftPlanMode => {
                let has_words = match change {
                    SessionChange::TurnEnded(end) => {
                        end.text.is_some() && end.outcome != TurnOutcome::Failed
                    }
                    other => matches!(other, SessionChange::AskedInTerminal(_)),
                };
                let may_keep = !has_words || author.has(Scope::History);
                ensure(may_keep, R8, "an agent's words were kept without `history`")?;
                if session.observed { author.needs(Scope::Report) } else { own_channel }
            }
            SessionChange::Terminal(route) => {
                let run = latest.ok_or((R4, "its generation never began"))?;
                run.had_proxy |= *route == Some(TerminalRoute::Proxy);
                own_channel
            }
            SessionChange::Switched { native, .. } => {
                let run = latest.ok_or((R4, "its generation never began"))?;
                run.switches = run.switches.wrapping_add(1);
                session.native = Some(native.clone());
                own_channel
            }
            SessionChange::HandsOver => {
                let is_idle = latest.is_some_and(|run| run.open == 0);
                ensure(is_idle, R9, "a session was handed over with a delivery still open")?;
                author.needs(Scope::Owner)
            }
            SessionChange::Titled(_) => author.needs(Scope::History),
            SessionChange::Dismissed { .. } => author.needs(Scope::Owner),
            SessionChange::StopDisplaced => {
                let has_ended = match session.observed {
                    true => session.exited,
                    false => latest.is_some_and(|run| run.liveness == Liveness::Ended),
                };
                ensure(has_ended, R14, "the stop of an open session made way for another")
            }
            SessionChange::Departed(_) => {
                let is_told_by_its_closer = match session.observed {
                    true => {
                        session.exited && (author.has(Scope::Report) || author.has(Scope::Owner))
                    }
                    false => latest.is_some_and(|run| run.is_overseer(author)),
                };
                ensure(
                    is_told_by_its_closer,
                    R4,
                    "it is said to have closed by one who cannot know",
                )
            }
            SessionChange::Bound { native, .. } => {
                let earlier = session.native.replace(native.clone());
                let is_same = earlier.is_none_or(|earlier| earlier == *native);
                ensure(is_same, R4, "a session was bound to a second native session")?;
                if session.observed { author.needs(Scope::Report) } else { own_channel }
            }
            SessionChange::Seen { status, .. } if session.observed => {
                session.exited = *status == Status::Exited;
                author.needs(if session.exited && author.has(Scope::Owner) {
                    Scope::Owner
                } else {
                    Scope::Report
                })
            }
            SessionChange::Seen { .. } => own_channel,
            SessionChange::Reverted(profile) => {
                let is_over = latest
                    .is_some_and(|run| run.liveness == Liveness::Ended && run.is_overseer(author));
                ensure(is_over, R4, "its settings were changed other than at a generation's end")?;
                let stays = session.project.as_ref() == Some(&profile.project);
                ensure(stays, R8, "a session was moved to another project")
            }
            SessionChange::InterruptRequested => author.needs(Scope::Owner),
            SessionChange::Became(liveness) => {
                let run = latest.ok_or((R4, "its generation never began"))?;
                run.takes_deliveries()?;
                run.liveness = *liveness;
                match liveness {
                    // A bridge fences itself on finding that the log has lost what it recorded.
                    Liveness::Fenced => own_channel.or(author.needs(Scope::Owner)),
                    Liveness::Ended => Err((R9, "a generation ended with no account of how")),
                    _ if author.credential.is_none() => Ok(()),
                    _ => own_channel,
                }
            }
            SessionChange::Ended { generation, ending } => {
                let position = self.position(Transport { session: id, generation: *generation })?;
                let run = &mut self.runs[position];
                ensure(!run.exited, R5, "a generation ended after it was proved gone")?;
                run.liveness = Liveness::Ended;
                run.exited = ending.proved;
                self.ending = Some(position);
                ensure(run.is_overseer(author), R4, "its author does not oversee the generation")?;
                if ending.proved { Ok(()) } else { author.needs(Scope::Owner) }
            }
        }
    }

    fn open(&mut self, id: SessionId, observed: bool, project: &Project) -> Checked {
        let session = self.sessions.entry(id).or_default();
        if let Some(run) = session.runs.last().map(|position| &self.runs[*position]) {
            ensure(run.liveness == Liveness::Ended, R9, "its last generation had not ended")?;
            ensure(observed || run.uncertain == 0, R9, "a delivery was still Uncertain")?;
        }
        if !observed {
            let (launch, ..) = self.beginning.as_ref().ok_or((R8, "no grant was used for it"))?;
            let adopts = self.launches.remove(launch).is_some_and(|launch| launch.adopts);
            let may_own = !session.observed || (adopts && session.exited);
            ensure(may_own, R9, "an observed session was adopted silently, or while it ran")?;
        }
        session.observed = observed;
        session.exited = false;
        session.project = Some(project.clone());
        Ok(())
    }

    fn begin(&mut self, id: SessionId, charter: &Charter) -> Checked {
        let session = self.sessions.entry(id).or_default();
        let is_opened = !session.observed
            && session.runs.last().is_none_or(|last| self.runs[*last].liveness == Liveness::Ended);
        let project = session.project.clone().filter(|_| is_opened);
        let project = project.ok_or((R9, "the session already had a holder"))?;
        session.runs.push(self.runs.len());
        self.runs.push(Run {
            project,
            charter: charter.clone(),
            liveness: Liveness::Live,
            exited: false,
            open: 0,
            uncertain: 0,
            had_proxy: false,
            switches: 0,
        });
        let is_granted = self.beginning.take().is_some_and(|(launch, transport, scopes)| {
            (launch, transport.session, &scopes) == (charter.launch, id, &charter.scopes)
                && transport.generation as usize == session.runs.len()
        });
        ensure(is_granted, R8, "the generation is not the one that was granted")
    }

    pub(super) fn check_launch(
        &mut self,
        author: &Author,
        at: Timestamp,
        id: LaunchId,
        change: &LaunchChange,
    ) -> Checked {
        let spent = (R8, "the identity receipt was never presented, or is used up or revoked");
        let follows_presenting = self.just_presented == Some(id);
        self.just_presented = None;
        if let LaunchChange::Presented(identity) = change {
            author.is_for(&identity.profile.device)?;
            self.just_presented = Some(id);
            self.launch_projects.insert(id, identity.profile.project.clone());
        }
        author.works_in(self.launch_projects.get(&id).ok_or(spent)?)?;
        match change {
            LaunchChange::Described(_) => {
                let is_presenter =
                    self.launches.get(&id).ok_or(spent)?.presenter == author.credential;
                let words = "an identity receipt was described after the owner could have seen it";
                ensure(follows_presenting && is_presenter, R13, words)
            }
            LaunchChange::HeldBy(_) => {
                let is_presenter =
                    self.launches.get(&id).ok_or(spent)?.presenter == author.credential;
                ensure(is_presenter, R4, "a waiting bridge's process was named by another")
            }
            LaunchChange::Presented(identity) => {
                let adopts = identity.resume.is_some_and(|resume| resume.adopt);
                let presenter = author.credential;
                let launch = Launch { presenter, grant: None, started: false, adopts };
                let is_new = self.launches.insert(id, launch).is_none();
                ensure(is_new, R10, "an identity receipt was presented twice")?;
                let is_sound = identity.executable.compatibility != Compatibility::Unknown
                    && !matches!(identity.config, ConfigReview::Failed(_));
                ensure(is_sound, R8, "its executable or its config had failed its check")?;
                author.needs(Scope::Bridge)
            }
            LaunchChange::Granted(grant) => {
                let launch = self.launches.get_mut(&id).ok_or(spent)?;
                launch.grant = Some(grant.clone());
                launch.started = false;
                author.needs(Scope::Owner)
            }
            LaunchChange::Started => {
                self.launches.get_mut(&id).ok_or(spent)?.started = true;
                author.needs(Scope::Owner)
            }
            LaunchChange::Used(transport) => {
                let launch = self.launches.get_mut(&id).ok_or(spent)?;
                let grant = launch.grant.take().filter(|grant| at < grant.expires);
                let grant = grant.ok_or((R8, "it began with no fresh grant"))?;
                self.beginning = Some((id, *transport, grant.scopes));
                ensure(launch.started, R8, "it began with no start signal")?;
                ensure(launch.presenter == author.credential, R8, "it used another's grant")
            }
            LaunchChange::Revoked => match self.launches.remove(&id) {
                Some(launch) if launch.presenter == author.credential => Ok(()),
                _ => author.needs(Scope::Owner),
            },
        }
    }
}
