//! A generation that starts in its agent's terminal UI, and lasts as long as that does.

use std::{
    fs::{self, File},
    io,
    os::unix::process::ExitStatusExt,
    path::Path,
    pin::pin,
    process::ExitStatus,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use delegator_core::LaunchId;
use tokio::{select, sync::watch};

use super::{
    door::{Door, Place},
    hook::HOOK_ARGUMENT,
    hook_switchboard,
    kind::{Kind, Ui},
    proxy_switchboard,
    screen::Screen,
};
use crate::{
    bridge::{BridgeError, Notice},
    link::mint,
    os::child::{Child, Exit},
    provider::{
        claude::terminal::{codec::TerminalCodec, plugin},
        codex::{Codex, Opener},
    },
    start::{
        Started,
        begun::{Begun, Spawned},
        error::{StartError, failed_to},
    },
};

pub(crate) struct Sitting {
    pub(crate) started: Started,
    /// None where the agent is its own UI.
    ui: Option<Child>,
    _seat: Option<File>,
}

/// Why a sitting is over, if its bridge did not end it.
pub(crate) enum Parting {
    /// Its user quit the UI.
    Quit,
    /// The UI exited before it had a conversation, as it does for a wrong argument.
    NeverReady,
    /// Nobody asked for it to end. The words say what happened.
    Lost(String),
}

pub(crate) struct Ending {
    /// That of the UI.
    pub(crate) exit: Exit,
    /// Whether the agent ever named its conversation, without which the inbox could not answer it.
    pub(crate) was_ready: bool,
    /// Whether the bridge ended first: it failed, or the session was ended from elsewhere.
    pub(crate) was_ended: bool,
    pub(crate) result: Result<(), BridgeError>,
}

impl Sitting {
    /// Starts the UI on a screen, with a door at this path. Claude's hooks run `program`.
    pub(crate) async fn start(
        kind: Kind,
        begun: Begun,
        door: &Path,
        program: &Path,
        screen: &Screen,
    ) -> Result<Self, StartError> {
        // Codex's UI has no flag for plan mode, so there the bridge gives the prompt once it has set that.
        let is_given_prompt = !(kind == Kind::Codex && begun.settings.plan);
        let (mut ui, mut seat) = (None, None);
        let spawned = async {
            let (candidate, cannot_run) = (&begun.candidate, failed_to("run", begun.executable()));
            let opened = Door::open(door)
                .and_then(|door| Ok((door.place.take_seat(screen.path().as_deref())?, door)));
            let (taken, door) = opened.map_err(failed_to("make a socket in", door))?;
            seat = taken;
            let start = Ui {
                executable: begun.executable(),
                environment: &candidate.environment,
                settings: &begun.settings,
                only_there: &candidate.config.terminal_args,
                prompt: candidate.config.prompt.as_deref().filter(|_| is_given_prompt),
            };
            let command = kind.command(&start, Some(&door.place))?;
            match kind {
                Kind::Codex => {
                    let (prepared, mcp) = (
                        Codex.prepare_for(&begun.settings, Opener::Terminal)?,
                        begun.settings.mcp.clone(),
                    );
                    // It draws its first screen while its server starts.
                    ui = Some(
                        screen
                            .show(command, Some(LaunchId(mint::id())))
                            .await
                            .map_err(cannot_run)?,
                    );
                    begun
                        .spawn(prepared, |output, input| {
                            proxy_switchboard::wiring(door, mcp, output, input)
                        })
                        .await
                }
                Kind::Claude => {
                    write_plugin(&door.place, program)
                        .map_err(failed_to("write the hooks in", door.place.plugin()))?;
                    let child =
                        screen.show(command, Some(candidate.launch())).await.map_err(cannot_run)?;
                    let wiring = hook_switchboard::wiring(door, &child);
                    Ok(Spawned {
                        child,
                        codec: Box::new(TerminalCodec::new(&begun.settings)),
                        wiring,
                    })
                }
            }
        };
        let spawned = spawned.await;
        if let (Err(_), Some(ui)) = (&spawned, &ui) {
            screen.put_back(&ui.terminate().await);
        }
        let mut started = begun.bridge(spawned).await?;
        started.bridge.starts_in_terminal(is_given_prompt);
        Ok(Self { started, ui, _seat: seat })
    }

    /// Runs until the UI has exited and the generation has ended. `leave` ends the UI, and says why.
    /// `part` says what becomes of the session: why it is lost, or else none. `awaits_hub` is called if
    /// the UI has exited and the hub is out of reach.
    pub(crate) async fn run<F: Future<Output = Option<String>>>(
        self,
        screen: &Screen,
        leave: impl Future<Output = String>,
        part: impl FnOnce(Parting) -> F,
        awaits_hub: impl FnOnce(),
    ) -> Ending {
        let Self {
            started: Started { bridge, child, wiring, token_file: _kept_until_it_ends, .. },
            ui,
            _seat,
        } = self;
        let (ui, handle) = (ui.as_ref().unwrap_or(&child), bridge.handle());
        let was_ready = Arc::new(AtomicBool::new(false));
        let ready = was_ready.clone();
        let (outage, mut is_outage) = watch::channel(false);
        let bridge = bridge.on_notice(move |notice| match notice {
            Notice::Ready => ready.store(true, Relaxed),
            Notice::Disconnected(_) => drop(outage.send_replace(true)),
            Notice::Reconnected => drop(outage.send_replace(false)),
            _ => {}
        });
        let was_ended = AtomicBool::new(false);
        let has_parted = AtomicBool::new(false);
        let end_agent = async {
            was_ended.store(!has_parted.load(Relaxed), Relaxed);
            // First, so that it does not show a lost connection.
            let _ = ui.terminate().await;
            child.stop().await
        };
        let mut running = pin!(bridge.run(wiring, end_agent));
        let parted = async {
            let parting = select! {
                biased;
                why = leave => Parting::Lost(why),
                exit = ui.exited() => match exit {
                    _ if screen.is_gone() => Parting::Lost("its terminal closed".into()),
                    _ if !was_ready.load(Relaxed) => Parting::NeverReady,
                    Ok(status) if is_quit(status) => Parting::Quit,
                    Ok(status) => Parting::Lost(format!("its terminal UI exited ({status})")),
                    Err(why) => Parting::Lost(why),
                },
            };
            if !was_ended.load(Relaxed) {
                has_parted.store(true, Relaxed);
                match part(parting).await {
                    Some(why) => handle.leave(why),
                    None => handle.stop(),
                }
            }
        };
        let closed = async {
            screen.put_back(&ui.exited().await);
            if is_outage.wait_for(|is_out| *is_out).await.is_ok() {
                awaits_hub();
            }
        };
        let beside = async {
            tokio::join!(parted, closed);
            std::future::pending().await
        };
        let mut result = select! { result = &mut running => result, never = beside => never };
        if let Err(BridgeError::Exited { stderr, .. }) = &mut result
            && stderr.is_empty()
        {
            *stderr = child.stderr();
        }
        let exit = ui.terminate().await;
        screen.put_back(&exit);
        Ending {
            exit,
            was_ready: was_ready.load(Relaxed),
            was_ended: was_ended.load(Relaxed),
            result,
        }
    }
}

/// One Ctrl-C too many reaches a UI as a signal, once that has put its terminal back.
fn is_quit(status: ExitStatus) -> bool {
    let interrupt = rustix::process::Signal::INT.as_raw();
    status.success() || status.signal() == Some(interrupt) || status.code() == Some(128 + interrupt)
}

fn write_plugin(door: &Place, program: &Path) -> io::Result<()> {
    plugin::files(program, &[HOOK_ARGUMENT, &door.socket().to_string_lossy()]).iter().try_for_each(
        |(name, content)| {
            let path = door.plugin().join(name);
            path.parent().into_iter().try_for_each(fs::create_dir_all)?;
            fs::write(path, content.to_string())
        },
    )
}
