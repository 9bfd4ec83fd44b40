//! Has a short-lived agent process load a session, which is the only way to see its history.

use std::{
    io::{self, BufReader, Write},
    process::{ChildStdin, Stdio},
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use delegator_core::Id;
use serde_json::Value;

use super::{
    frames::notifications::{Notification, Update},
    handshake::Handshake,
    variables,
};
use crate::{
    os::{
        environment::Environment,
        spawn::{self, Leftovers, Tree},
    },
    provider::{
        agent::{HistoryPlace, RunSettings},
        codec::Output,
        shared::{history::scan_rows, outputs::Outputs, parse::parse_named, rpc::Frame},
    },
};

const DEADLINE: Duration = Duration::from_secs(45);

/// Visits each replayed update, and says whether all could be read. Nothing is prompted, and no
/// request is answered.
pub(super) fn replay(place: &HistoryPlace, mut visit: impl FnMut(&Update)) -> Result<bool, String> {
    let failed = |error: io::Error| format!("cannot run {}: {error}", place.executable.display());
    let mut seed = [0; 16];
    getrandom::fill(&mut seed).map_err(|error| format!("cannot draw a random number: {error}"))?;
    let mut settings = RunSettings::new(&place.folder, Id::from_bytes(seed));
    settings.resume = Some(place.native.clone());
    let mut agent = Replayer::start(place, settings.seed).map_err(failed)?;
    let mut handshake = Handshake::new(settings);
    let mut out = Outputs::default();
    let mut whole = true;
    handshake.open(&mut out);
    let deadline = Instant::now() + DEADLINE;
    loop {
        for output in std::mem::take(&mut out).into_vec() {
            match output {
                Output::Write(frame) => agent.write(&frame).map_err(failed)?,
                Output::Failed(failure) => return Err(failure.to_string()),
                Output::Bound { .. } => return Ok(whole),
                _ => {}
            }
        }
        let left = deadline.checked_duration_since(Instant::now());
        let frame =
            left.and_then(|left| agent.frames.recv_timeout(left).ok()).ok_or_else(|| {
                format!(
                    "the agent exited, or took over {} s, before it had loaded the session",
                    DEADLINE.as_secs()
                )
            })?;
        match Frame::of(frame) {
            Some(Frame::Response { id, outcome }) => {
                if let Some(step) = handshake.awaited.take(&id) {
                    handshake.step(step, outcome, &mut out);
                }
            }
            Some(Frame::Notification { method, params }) => match parse_named(&method, &params) {
                Ok(Some(Notification::Update { update, .. })) => visit(&update),
                Ok(_) => {}
                Err(_) => whole = false,
            },
            Some(Frame::Request { method, .. }) => {
                return Err(format!("the agent asked for {method} while loading the session"));
            }
            None => {}
        }
    }
}

/// The process, which is killed with its children when this is dropped.
struct Replayer {
    _tree: Tree,
    stdin: ChildStdin,
    frames: Receiver<Value>,
}

impl Replayer {
    fn start(place: &HistoryPlace, seed: Id) -> io::Result<Self> {
        let mut command = Environment::only(place.env.clone()).command(&place.executable);
        command.args(&place.args).current_dir(&place.folder).envs(variables(seed));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        spawn::detach(&mut command);
        let mut tree = Tree::spawn(command, Leftovers::End)?;
        let (Some(stdin), Some(stdout), _) = tree.take_pipes() else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (sender, frames) = mpsc::sync_channel(1);
        std::thread::Builder::new().name("acp-replay".into()).spawn(move || {
            scan_rows(BufReader::new(stdout), |_, frame| drop(sender.send(frame)))
        })?;
        Ok(Self { _tree: tree, stdin, frames })
    }

    fn write(&mut self, frame: &str) -> io::Result<()> {
        self.stdin.write_all(format!("{frame}\n").as_bytes())
    }
}
