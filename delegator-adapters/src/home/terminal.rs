//! Running an agent in its own terminal UI, with a bridge beside it.

use std::{process::ExitStatus, sync::Arc};

use delegator_core::{
    Command, Compatibility, Credential, HandingOver, LaunchId, NativeSession, Query, Refusal,
    SessionId, SessionView,
};
use tokio::select;

use super::{
    error::{HomeError, failed_to},
    installation::Installation,
    leftovers,
    update::Update,
};
use crate::{
    bridge::BridgeError,
    link::{Link, LinkError, mint},
    os::child::Exit,
    provider::claude::terminal::codec::UNCONFIRMED,
    start::{Candidate, Config, Reviewed, StartError},
    terminal::{
        door::Place,
        kind::{Kind, Ui},
        screen::Screen,
        sitting::{Parting, Sitting},
    },
};

/// Given one of these, an agent only prints and exits.
const NO_SESSION: [&str; 5] = ["-h", "--help", "-v", "-V", "--version"];

/// What came of opening an agent's terminal UI, once that has exited.
#[derive(Debug)]
#[non_exhaustive]
pub struct Visit {
    /// How the UI exited.
    pub status: ExitStatus,
    /// Its session; none if it ran with no bridge.
    pub session: Option<SessionView>,
    /// Whether that session runs on in the background.
    pub runs_on: bool,
    /// Why it does not, if it was to be started there again.
    pub not_restarted: Option<HomeError>,
    /// Whether the UI was closed because its session had been ended from elsewhere.
    pub was_ended: bool,
    /// Why the inbox could not answer it, if it never could.
    pub unanswerable: Option<String>,
    /// Why its bridge ended the UI, or could not record its end.
    pub failure: Option<BridgeError>,
}

impl Visit {
    pub(super) fn of(exit: Exit) -> Result<Self, HomeError> {
        let status =
            exit.map_err(std::io::Error::other).map_err(failed_to("wait for the terminal UI"))?;
        Ok(Self {
            status,
            session: None,
            runs_on: false,
            not_restarted: None,
            was_ended: false,
            unanswerable: None,
            failure: None,
        })
    }
}

/// What becomes of a session as its UI is left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Afterwards {
    Ends,
    /// Another process takes it over.
    IsHandedOver,
}

impl Installation {
    /// Starts Codex or Claude Code in its own UI, on this process's terminal, as its owner. Either that
    /// terminal or the inbox may answer it. It returns once the UI has exited, which ends the session.
    ///
    /// The config's `args` are those that the agent's own command takes. If the hub is out of reach, or its
    /// executable fails its check, it is [run alone](Self::run_alone). `leave` ends the UI and leaves the
    /// session lost, for the reason that it gives. The caller should survive SIGINT, which reaches the whole
    /// job, and print nothing meanwhile.
    ///
    /// ```no_run
    /// use delegator_adapters::{home::Installation, start::Config};
    ///
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// let installation = Installation::from_env()?;
    /// let config = Config::new("claude".parse()?, std::env::current_dir()?);
    /// let link = installation.connect().await?;
    /// let visit = installation.run_in_terminal(&link, &config, std::future::pending()).await?;
    /// println!("{}", visit.status);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no terminal, the config is wrong, or a start condition is not met.
    pub async fn run_in_terminal(
        &self,
        link: &Arc<dyn Link>,
        config: &Config,
        leave: impl Future<Output = String>,
    ) -> Result<Visit, HomeError> {
        if config.args.first().is_some_and(|arg| NO_SESSION.contains(&arg.as_str())) {
            let screen = Screen::own().ok_or(HomeError::NoTerminal)?;
            let leave = async { drop(leave.await) };
            return self.show(&screen, &sorted(config)?.1, None, None, leave).await;
        }
        // Only the hub knows a session to resume.
        if config.resume.is_none()
            && let Err(outage) = link.read::<Credential>(Query::Caller).await
            && outage.is_transient()
        {
            return self.run_alone(config, outage.to_string(), leave).await;
        }
        self.sit(link, config, Afterwards::Ends, leave).await
    }

    /// Starts the same UI with no bridge, for when there can be none. Nothing is recorded. `why` is passed on
    /// in [`Update::Unanswerable`] and in the visit.
    ///
    /// # Errors
    ///
    /// If there is no terminal, or the config is wrong.
    pub async fn run_alone(
        &self,
        config: &Config,
        why: String,
        leave: impl Future<Output = String>,
    ) -> Result<Visit, HomeError> {
        self.show_alone(&sorted(config)?.1, None, why, leave).await
    }

    pub(super) async fn sit(
        &self,
        link: &Arc<dyn Link>,
        config: &Config,
        afterwards: Afterwards,
        leave: impl Future<Output = String>,
    ) -> Result<Visit, HomeError> {
        let screen = Screen::own().ok_or(HomeError::NoTerminal)?;
        let ((kind, config), program) = (sorted(config)?, self.program_path()?);
        let reviewed = self.keep_config(&config)?;
        let presented = async {
            let mut candidate = match self.inspect_for_terminal(reviewed.clone()).await? {
                Ok(candidate) => candidate,
                broken => return Ok(broken),
            };
            candidate.present(link, true).await?;
            Ok::<_, HomeError>(Ok(candidate))
        };
        let candidate = match presented.await.inspect_err(|_| self.discard(&reviewed))? {
            Ok(candidate) => candidate,
            Err(why) => {
                self.discard(&reviewed);
                let native = match config.resume.clone() {
                    Some(name) => {
                        let query = Query::Session { name, project: config.project.clone() };
                        let session: SessionView = link.read(query).await?;
                        // Two processes would share one history.
                        if session.open {
                            return Err(Refusal::SessionRunning { name: session.name }.into());
                        }
                        session.native
                    }
                    None => None,
                };
                return self.show_alone(&config, native, why, leave).await;
            }
        };

        let door = self.home.run_file(candidate.launch(), leftovers::DOOR);
        let (begun, token_file) = self.begin(link, candidate).await?;
        let open = self.open_terminal();
        let mut sitting = Sitting::start(kind, begun, &door, &program, &screen).await?;
        sitting.started.token_file = Some(token_file);
        let session = sitting.started.session().clone();
        let (id, is_new) = (session.id, config.resume.is_none());
        let part = |parting| async move {
            let not_idle = match afterwards {
                Afterwards::IsHandedOver => Some(hand_back(link, id).await.err()?),
                Afterwards::Ends => None,
            };
            match parting {
                Parting::Quit => not_idle.map(|why| format!("its terminal UI was left, and {why}")),
                Parting::NeverReady => {
                    (!is_new).then(|| "its terminal UI exited before it was ready".into())
                }
                Parting::Lost(why) => Some(why),
            }
        };
        let awaits_hub = || {
            drop(open);
            (self.on_update)(Update::AwaitingHub);
        };
        let ending = sitting.run(&screen, leave, part, awaits_hub).await;
        let mut visit = Visit::of(ending.exit)?;
        visit.session = Some(session);
        visit.was_ended = ending.was_ended && ending.result.is_ok();
        visit.unanswerable = (!ending.was_ready && kind == Kind::Claude && visit.status.success())
            .then(|| UNCONFIRMED.into());
        visit.failure = ending.result.err();
        Ok(visit)
    }

    /// The candidate, or else why the inbox could not answer its terminal UI.
    pub(super) async fn inspect_for_terminal(
        &self,
        reviewed: Reviewed,
    ) -> Result<Result<Candidate, String>, HomeError> {
        let candidate = match self.inspect_and_check(reviewed).await {
            #[cfg(feature = "doctor")]
            Err(failed @ HomeError::CheckFailed(_)) => return Ok(Err(failed.to_string())),
            candidate => candidate?,
        };
        let (provider, executable) =
            (&candidate.identity().profile.provider, &candidate.identity().executable);
        let verdict = match (self.home.checks().terminal(executable), executable.compatibility) {
            _ if candidate.config.allow_untested => Ok(()),
            (Some(verdict), _) => verdict,
            #[cfg(feature = "doctor")]
            (None, Compatibility::Checked) => self.check_terminal(provider, executable).await?,
            (None, Compatibility::Unknown) => Err("it is neither tested nor checked".into()),
            (None, _) => Ok(()),
        };
        let failed = |why| {
            format!("{provider} {} failed the check of its terminal: {why}", executable.version)
        };
        Ok(verdict.map_err(failed).map(|()| candidate))
    }

    async fn show_alone(
        &self,
        config: &Config,
        native: Option<NativeSession>,
        why: String,
        leave: impl Future<Output = String>,
    ) -> Result<Visit, HomeError> {
        let screen = Screen::own().ok_or(HomeError::NoTerminal)?;
        (self.on_update)(Update::Unanswerable { why: why.clone() });
        let mut visit =
            self.show(&screen, config, native, None, async { drop(leave.await) }).await?;
        visit.unanswerable = Some(why);
        Ok(visit)
    }

    /// Runs a UI that is no bridge's agent, until it exits or `leave` resolves.
    pub(super) async fn show(
        &self,
        screen: &Screen,
        config: &Config,
        native: Option<NativeSession>,
        door: Option<&Place>,
        leave: impl Future<Output = ()>,
    ) -> Result<Visit, HomeError> {
        let command = || {
            let agent = self.machine.providers().get(&config.provider)?;
            let mut settings = config.run_settings(&config.folder, mint::id());
            settings.resume = native;
            let ui = Ui {
                executable: &agent.locate(config.executable.as_deref())?,
                environment: &config.environment(&*agent, self.machine.environment.clone()),
                settings: &settings,
                only_there: &config.terminal_args,
                prompt: config.prompt.as_deref(),
            };
            Kind::of(&config.provider)?.command(&ui, door)
        };
        let command = command().map_err(StartError::from)?;
        let _open = self.open_terminal();
        let ui = screen
            .show(command, door.map(|_| LaunchId(mint::id())))
            .await
            .map_err(failed_to(format!("run {}", config.provider)))?;
        select! { _ = ui.exited() => {}, () = leave => {} }
        let exit = ui.terminate().await;
        screen.put_back(&exit);
        Visit::of(exit)
    }

    fn open_terminal(&self) -> OpenTerminal<'_> {
        (self.on_update)(Update::TerminalOpened);
        OpenTerminal(self)
    }
}

/// Dropping it says that the terminal is free again.
struct OpenTerminal<'a>(&'a Installation);

impl Drop for OpenTerminal<'_> {
    fn drop(&mut self) {
        (self.0.on_update)(Update::TerminalClosed);
    }
}

fn sorted(config: &Config) -> Result<(Kind, Config), StartError> {
    let (kind, mut config) = (Kind::of(&config.provider)?, config.clone());
    kind.sort_arguments(&mut config)?;
    Ok((kind, config))
}

/// Has the session make way, or says why it is not idle. Its last turn's end may still be on its way.
async fn hand_back(link: &Arc<dyn Link>, session: SessionId) -> Result<(), String> {
    const TRIES: usize = 10;
    let mut why = String::new();
    for _ in 0..TRIES {
        match link.submit::<SessionView>(Command::HandOver(HandingOver::new(session))).await {
            Ok(_) => return Ok(()),
            Err(LinkError::Refused(Refusal::NotIdle(busy))) => why = busy.reason,
            Err(error) => return Err(error.to_string()),
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    Err(why)
}
