//! A generation that has begun, and whose agent is yet to be started.

use std::{path::Path, process::Command};

use tokio::process::{ChildStdin, ChildStdout};

use super::{
    candidate::Candidate,
    error::{StartError, failed_to},
    started::Started,
};
use crate::{
    bridge::{Bridge, Lease, wiring::Wiring},
    os::child::Child,
    provider::{
        agent::{HistoryPlace, Prepared, RunSettings},
        codec::Codec,
    },
};

pub(crate) struct Begun {
    pub(crate) candidate: Candidate,
    pub(super) lease: Lease,
    pub(crate) settings: RunSettings,
}

/// An agent's process, and the way to talk to it.
pub(crate) struct Spawned {
    pub(crate) child: Child,
    pub(crate) codec: Box<dyn Codec>,
    pub(crate) wiring: Wiring<'static>,
}

impl Begun {
    pub(crate) fn executable(&self) -> &Path {
        Path::new(&self.candidate.identity().executable.path)
    }

    /// The executable, in the agent's folder and environment.
    pub(crate) fn command(&self) -> Command {
        let mut command = self.candidate.environment.command(self.executable());
        command.current_dir(&self.settings.folder);
        command
    }

    /// Starts the agent on pipes, which `wire` joins to the bridge.
    pub(crate) async fn spawn(
        &self,
        Prepared { args, env, codec }: Prepared,
        wire: impl FnOnce(ChildStdout, ChildStdin) -> Wiring<'static>,
    ) -> Result<Spawned, StartError> {
        let mut command = self.command();
        command.args(args).envs(env);
        let spawning = Child::spawn(command, self.candidate.launch());
        let (child, input, output) = spawning.await.map_err(failed_to("run", self.executable()))?;
        Ok(Spawned { child, codec, wiring: wire(output, input) })
    }

    /// Starts the agent with no terminal.
    pub(crate) async fn start(self) -> Result<Started, StartError> {
        let spawned = async {
            self.spawn(self.candidate.agent.prepare(&self.settings)?, Wiring::of_pipes).await
        }
        .await;
        self.bridge(spawned).await
    }

    /// Puts a bridge on the agent, or else ends the generation with the reason why there is none.
    pub(crate) async fn bridge(
        self,
        spawned: Result<Spawned, StartError>,
    ) -> Result<Started, StartError> {
        let Self {
            candidate: Candidate { agent, config, environment, identity, .. }, lease, ..
        } = self;
        let Spawned { child, codec, wiring } = match spawned {
            Ok(spawned) => spawned,
            Err(error) => {
                lease.give_up(&error.to_string()).await;
                return Err(error);
            }
        };
        let session = lease.session().clone();
        let mut bridge = Bridge::new(lease, codec).history(move |record, native, history| {
            let place = HistoryPlace {
                native,
                history,
                folder: identity.profile.folder.clone().into(),
                executable: identity.executable.path.clone().into(),
                args: config.args.clone(),
                env: environment.variables(),
            };
            agent.read_history(record, &place)
        });
        if let Some(process) = child.process.clone() {
            bridge.spawned(process);
        }
        if let Some(prompt) = config.prompt {
            bridge = bridge.prompt(prompt);
        }
        let bridge = if config.once { bridge.once() } else { bridge };
        Ok(Started { bridge, session, child, wiring, token_file: None })
    }
}
