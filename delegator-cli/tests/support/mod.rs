//! A user's machine in a temporary folder, with a cleared environment.

#![allow(dead_code, reason = "each suite uses its own share")]

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::{
    ffi::OsString,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::atomic::{AtomicU32, Ordering},
    time::{Duration, Instant},
};

use serde_json::Value;
#[allow(unused_imports, reason = "each suite uses its own share")]
pub(crate) use system::{open_to_all, signal};
use tempfile::TempDir;

pub(crate) const DELEGATOR: &str = env!("CARGO_BIN_EXE_delegator");
/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub(crate) struct World {
    root: TempDir,
    /// Where commands run. Its name is the default project.
    pub(crate) folder: PathBuf,
    /// The whole environment of every command, beside the data folder.
    pub(crate) env: Vec<(OsString, OsString)>,
    /// Another `delegator` for later commands to run, in place of this build's.
    pub(crate) delegator: Option<PathBuf>,
    started: AtomicU32,
}

impl World {
    pub(crate) fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("shop");
        fs::create_dir(&folder).unwrap();
        let mut env = vec![("HOME".into(), root.path().into())];
        if cfg!(windows) {
            // No program starts there without these.
            let needed = ["SystemRoot", "ComSpec", "PATHEXT", "PATH", "TEMP"];
            env.extend(needed.map(|name| (name.into(), std::env::var_os(name).unwrap())));
        } else {
            env.push(("PATH".into(), "/usr/bin:/bin".into()));
        }
        Self { root, folder, env, delegator: None, started: AtomicU32::new(0) }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.path("data")
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        // A long run can name a copy, which no rebuild replaces under it.
        let binary = std::env::var_os("DELEGATOR_BINARY").unwrap_or(DELEGATOR.into());
        let mut command = Command::new(self.delegator.clone().unwrap_or(binary.into()));
        command.env_clear().envs(self.env.clone()).env("DELEGATOR_HOME", self.home());
        command.args(args).current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    pub(crate) fn json_command(&self, args: &[&str]) -> Command {
        self.command(&[&["--json"], args].concat())
    }

    /// What a command that succeeds prints for people.
    #[track_caller]
    pub(crate) fn text(&self, args: &[&str]) -> String {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "{args:?} failed: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        succeeded(self.json_command(args).output().unwrap())
    }

    /// The error of a command that exits with status 1.
    #[track_caller]
    pub(crate) fn refused(&self, args: &[&str]) -> Value {
        failed(self.json_command(args).output().unwrap(), 1)
    }

    pub(crate) fn as_holder(&self, token: &str, args: &[&str]) -> Output {
        self.json_command(args).env("DELEGATOR_TOKEN", token).output().unwrap()
    }

    pub(crate) fn with_input(&self, args: &[&str], input: &str) -> Output {
        let mut command = self.json_command(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    /// Starts a command with `--json`, as if in another terminal.
    pub(crate) fn start(&self, args: &[&str]) -> Running {
        let output = self.path(&format!("output-{}", self.started.fetch_add(1, Ordering::Relaxed)));
        let file = File::create(&output).unwrap();
        let child =
            self.json_command(args).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Running { child, output }
    }

    /// The pending records, once there are this many.
    #[track_caller]
    pub(crate) fn pending(&self, count: usize) -> Vec<Value> {
        eventually(&format!("{count} pending record(s)"), || {
            let mut items = self.json(&["inbox"]).as_array().unwrap().clone();
            items.retain(|item| item["stage"] == "pending");
            (items.len() >= count).then_some(items)
        })
    }

    /// The id of the oldest pending record, once there is one.
    #[track_caller]
    pub(crate) fn next_pending(&self) -> String {
        id(&self.pending(1)[0])
    }

    pub(crate) fn stops(&self) -> Vec<Value> {
        let mut items = self.json(&["inbox", "--stops"]).as_array().unwrap().clone();
        items.retain(|item| item["kind"] == "stop");
        items
    }

    /// The stop of the session with this name, once it has one.
    #[track_caller]
    pub(crate) fn stop_of(&self, name: &str) -> Value {
        eventually(&format!("a stop of {name}"), || {
            self.stops().into_iter().find(|stop| stop["session"]["name"] == name)
        })
    }

    /// The stop of the session with this name, once it has this reason.
    #[track_caller]
    pub(crate) fn stop_for(&self, name: &str, reason: &str) -> Value {
        eventually(reason, || Some(self.stop_of(name)).filter(|stop| stop["reason"] == reason))
    }

    /// A record, once it has a receipt of this stage.
    #[track_caller]
    pub(crate) fn reach(&self, id: &str, stage: &str) -> Value {
        let output =
            self.json_command(&["wait", id, "--stage", stage, "--timeout", "90"]).output().unwrap();
        assert!(output.status.success(), "never {stage}:\n{}", self.text(&["show", id]));
        succeeded(output)
    }

    /// The latest session with this name, open or not.
    #[track_caller]
    pub(crate) fn session(&self, name: &str) -> Value {
        eventually(name, || {
            self.json(&["sessions", "list", "--all"])
                .as_array()
                .unwrap()
                .iter()
                .find(|session| session["name"] == name)
                .cloned()
        })
    }

    /// The running hub's `url` and `process`.
    pub(crate) fn hub(&self) -> Value {
        self.json(&["inbox"]);
        serde_json::from_slice(&fs::read(self.home().join("hub.json")).unwrap()).unwrap()
    }

    /// Whether any file under the data folder holds this text.
    pub(crate) fn stores(&self, text: &str) -> bool {
        fn holds(path: &Path, text: &[u8]) -> bool {
            match fs::read_dir(path) {
                Ok(entries) => entries.flatten().any(|entry| holds(&entry.path(), text)),
                Err(_) => fs::read(path)
                    .is_ok_and(|bytes| bytes.windows(text.len()).any(|window| window == text)),
            }
        }
        holds(&self.home(), text.as_bytes())
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // Detached bridges would otherwise outlive the test, and bring the hub back.
        if self.home().join("hub.json").exists() {
            let listed = self
                .json_command(&["sessions", "list"])
                .output()
                .map(|output| output.stdout)
                .unwrap_or_default();
            for session in serde_json::from_slice::<Vec<Value>>(&listed).unwrap_or_default() {
                let _ = self.command(&["sessions", "end", &id(&session)]).output();
            }
            let _ = self.command(&["serve", "--stop"]).output();
        }
    }
}

/// A command in another terminal. Dropping it kills it.
pub(crate) struct Running {
    child: Child,
    output: PathBuf,
}

impl Running {
    pub(crate) fn pid(&self) -> u64 {
        self.child.id().into()
    }

    pub(crate) fn output(&self) -> String {
        fs::read_to_string(&self.output).unwrap()
    }

    pub(crate) fn lines(&self) -> Vec<Value> {
        self.output().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Its first line with this `event`, once it has printed one.
    #[track_caller]
    pub(crate) fn event(&self, event: &str) -> Value {
        eventually(event, || {
            let lines = self.lines();
            let found = lines.iter().find(|line| line["event"] == event).cloned();
            assert!(
                found.is_some() || lines.iter().all(|line| line["error"].is_null()),
                "no {event}:\n{}",
                self.output()
            );
            found
        })
    }

    #[track_caller]
    pub(crate) fn status(&mut self) -> Option<i32> {
        eventually("the command to exit", || self.child.try_wait().unwrap()).code()
    }

    #[track_caller]
    pub(crate) fn succeeds(&mut self) {
        assert_eq!(self.status(), Some(0), "{}", self.output());
    }

    /// Its error, once it has exited with status 1.
    #[track_caller]
    pub(crate) fn fails(&mut self) -> Value {
        assert_eq!(self.status(), Some(1), "{}", self.output());
        self.lines().pop().unwrap()["error"].take()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
pub(crate) fn succeeded(output: Output) -> Value {
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
pub(crate) fn failed(output: Output, status: i32) -> Value {
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    let error = serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"].take();
    assert!(
        ["code", "message", "hint"]
            .iter()
            .all(|key| error[key].as_str().is_some_and(|text| !text.is_empty())),
        "{error}"
    );
    error
}

#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

pub(crate) fn id(thing: &Value) -> String {
    thing["id"].as_str().unwrap().to_owned()
}

pub(crate) fn stages(record: &Value) -> Vec<&str> {
    record["receipts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|receipt| receipt["stage"].as_str().unwrap())
        .collect()
}

/// Whether a `process` from the JSON still runs.
pub(crate) fn is_running(process: &Value) -> bool {
    delegator_adapters::os::process::is_running(&serde_json::from_value(process.clone()).unwrap())
        == Some(true)
}
