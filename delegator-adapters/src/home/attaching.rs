//! Opening a session that exists in its agent's terminal UI.

use std::{path::Path, sync::Arc, time::Duration};

use delegator_core::{
    Command, Credential, HandingOver, Query, Refusal, Scope, SessionId, SessionView,
};
use tokio::time::{Instant, sleep};

use super::{
    error::{HomeError, failed_to},
    installation::Installation,
    leftovers,
    terminal::{Afterwards, Visit},
};
use crate::{
    bridge::{last_config, reap},
    link::{Link, LinkError},
    os::process,
    start::{Config, Reviewed, StartError, Started, begun::Begun},
    terminal::{
        door::{Door, Place},
        kind::Kind,
        proxy_switchboard,
        screen::Screen,
    },
};

/// How long a bridge has to end its agent, once it has been told to make way.
const HANDOVER_WAIT: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(50);

impl Installation {
    /// Opens a session of this machine in its agent's own UI, as [`run_in_terminal`](Self::run_in_terminal) does.
    ///
    /// - A running Codex is joined as it works, and runs on once the UI is left.
    /// - A running Claude has to be idle. Its process makes way for the UI, and is started again in the
    ///   background once that is left.
    /// - An ended session is resumed, and ends again with the UI.
    ///
    /// # Errors
    ///
    /// If it is open in another terminal, ran elsewhere, was only observed, or is not idle and has to be.
    pub async fn attach(
        &self,
        link: &Arc<dyn Link>,
        session: SessionId,
        leave: impl Future<Output = String>,
    ) -> Result<Visit, HomeError> {
        let screen = Screen::own().ok_or(HomeError::NoTerminal)?;
        // A live UI can answer anything, and no credential goes with its replies.
        self.token_unless_owner()?;
        if is_not_owner(link).await {
            return Err(Refusal::MissingScope { scope: Scope::Owner }.into());
        }
        reap(link, &link.session_by_id(session).await?).await?;
        let session = link.session_by_id(session).await?;
        let refuse = |reason: &str| HomeError::NotAttachable {
            name: session.name.clone(),
            reason: reason.into(),
        };
        let kind = Kind::of(&session.profile.provider).map_err(|none| refuse(&none.to_string()))?;
        if session.observed {
            return Err(Refusal::AdoptionNeeded { name: session.name }.into());
        }
        if !session.open {
            let visit = self.resume_in_terminal(link, session.id, Afterwards::Ends, leave).await;
            return visit.map_err(|error| match error {
                HomeError::Start(StartError::Link(LinkError::Refused(
                    Refusal::SessionRunning { name },
                ))) if name != session.name => {
                    refuse(&format!("its conversation is open in the session {name}"))
                }
                _ => error,
            });
        }
        if session.terminal.is_some() {
            return Err(refuse(ALREADY_OPEN));
        }
        let is_here = session.bridge_process.as_ref().and_then(process::is_running) == Some(true);
        let config = match last_config(link, &session).await {
            Some(config) if is_here => config,
            _ if is_here => return Err(refuse("the config that it runs with is gone or changed")),
            _ => return Err(refuse(&format!("it runs on {}", session.profile.device))),
        };
        self.inspect_for_terminal(Reviewed::embedded(config.clone())?)
            .await?
            .map_err(|why| refuse(&why))?;
        let door =
            session.launch.map(|launch| Place::at(&self.home.run_file(launch, leftovers::DOOR)));
        let Some(door) = door.filter(|door| door.socket().exists()) else {
            return self.take_over_in_terminal(link, &session, leave).await;
        };
        let seat =
            door.take_seat(screen.path().as_deref()).map_err(failed_to("reach its bridge"))?;
        let _seat = seat.filter(|_| kind == Kind::Codex).ok_or_else(|| refuse(ALREADY_OPEN))?;
        self.join(&screen, session, config, &door, leave).await
    }

    async fn join(
        &self,
        screen: &Screen,
        session: SessionView,
        config: Config,
        door: &Place,
        leave: impl Future<Output = String>,
    ) -> Result<Visit, HomeError> {
        // Codex cannot open a thread that has had no turn. The UI then starts another, to which the session moves.
        let has_history = session.history.as_ref().is_some_and(|path| Path::new(path).is_file());
        let native = session.native.clone().filter(|_| has_history);
        let config = Config { prompt: None, terminal_args: Vec::new(), ..config };
        let is_running = || {
            door.socket().exists()
                && session.bridge_process.as_ref().and_then(process::is_running) != Some(false)
        };
        // The UI would try to connect again for ever.
        let has_ended = async {
            while is_running() {
                sleep(4 * PAUSE).await;
            }
        };
        let leave = async {
            tokio::select! { _ = leave => {}, () = has_ended => {} }
        };
        let mut visit = self.show(screen, &config, native, Some(door), leave).await?;
        visit.runs_on = is_running();
        visit.was_ended = !visit.runs_on;
        visit.session = Some(session);
        Ok(visit)
    }

    async fn take_over_in_terminal(
        &self,
        link: &Arc<dyn Link>,
        session: &SessionView,
        leave: impl Future<Output = String>,
    ) -> Result<Visit, HomeError> {
        link.submit::<SessionView>(Command::HandOver(HandingOver::new(session.id))).await?;
        let deadline = Instant::now() + HANDOVER_WAIT;
        while link.session_by_id(session.id).await?.open && Instant::now() < deadline {
            sleep(PAUSE).await;
        }
        let mut visit =
            self.resume_in_terminal(link, session.id, Afterwards::IsHandedOver, leave).await;
        let latest =
            visit.as_ref().ok().and_then(|visit| visit.session.as_ref()).unwrap_or(session).id;
        if visit.as_ref().is_ok_and(|visit| visit.was_ended) {
            return visit;
        }
        // It was running before, whether or not its UI could be started.
        let resumed = self.resume_in_background(link, latest, None).await;
        if let Ok(visit) = &mut visit {
            match resumed {
                Ok(resumed) => (visit.session, visit.runs_on) = (Some(resumed.session), true),
                Err(error) => visit.not_restarted = Some(error),
            }
        }
        visit
    }

    async fn resume_in_terminal(
        &self,
        link: &Arc<dyn Link>,
        session: SessionId,
        afterwards: Afterwards,
        leave: impl Future<Output = String>,
    ) -> Result<Visit, HomeError> {
        let resumption = self.machine.resume(link, session).await?;
        if let Some(unsettled) = resumption.unsettled() {
            return Err(Refusal::UncertainDelivery { record: unsettled.id }.into());
        }
        resumption.make_way(link).await?;
        self.sit(link, &resumption.config, afterwards, leave).await
    }

    /// Starts an agent with no terminal. A Codex gets a door, through which one can join it later. The agent
    /// may be able to reach that door too, so there is none where the owner's credential is kept from it.
    pub(super) async fn start_attachable(
        &self,
        link: &Arc<dyn Link>,
        begun: Begun,
    ) -> Result<Started, StartError> {
        let (config, launch) = (&begun.candidate.config, begun.candidate.launch());
        let takes_one = !config.once
            && matches!(Kind::of(&config.provider), Ok(Kind::Codex))
            && !is_not_owner(link).await;
        // With no door it can still be handed over.
        let Some(Ok(door)) =
            takes_one.then(|| Door::open(&self.home.run_file(launch, leftovers::DOOR)))
        else {
            return begun.start().await;
        };
        let wire = |output, input| {
            proxy_switchboard::wiring(door, begun.settings.mcp.clone(), output, input)
        };
        let spawned =
            async { begun.spawn(begun.candidate.agent.prepare(&begun.settings)?, wire).await }
                .await;
        begun.bridge(spawned).await
    }
}

const ALREADY_OPEN: &str = "it is open in another terminal";

async fn is_not_owner(link: &Arc<dyn Link>) -> bool {
    let caller = link.read::<Credential>(Query::Caller).await;
    caller.is_ok_and(|caller| !caller.terms.scopes.contains(&Scope::Owner))
}
