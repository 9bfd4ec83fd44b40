//! An agent's real terminal UI, and the keys that work it.

use std::{
    env, fs,
    ops::{Deref, DerefMut},
    process::Command,
    thread::{self, sleep},
    time::Duration,
};

use serde_json::Value;

use crate::{
    pty::Terminal,
    rig::Rig,
    support::{eventually, id},
};

/// Set in the process that has a network of its own.
const IS_OFFLINE: &str = "DELEGATOR_TEST_OFFLINE";
/// A UI takes keys that come together for a paste, and ignores those that a new dialog gets at once.
const KEY_PAUSE: Duration = Duration::from_millis(400);
pub(crate) const DOWN: &str = "\x1b[B";
pub(crate) const UP: &str = "\x1b[A";
pub(crate) const ENTER: &str = "\r";
pub(crate) const ESCAPE: &str = "\x1b";

/// Runs the current test again with nothing but loopback, since a UI may call its vendor.
pub(crate) fn offline(test: impl FnOnce()) {
    if env::var_os(IS_OFFLINE).is_some() {
        return test();
    }
    let mut again = Command::new("unshare");
    again.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    again.args([
        "--net",
        "sh",
        "-c",
        r#"PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@""#,
        "sh",
    ]);
    again.arg(env::current_exe().unwrap()).args(["--exact", "--include-ignored", "--nocapture"]);
    let output =
        again.arg(thread::current().name().unwrap()).env(IS_OFFLINE, "1").output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    println!("{said}");
    assert!(output.status.success() && said.contains(" 1 passed;"), "it failed in its own network");
}

/// One whose agent opens on its prompt.
pub(crate) fn rig(agent: &'static str) -> Rig {
    let rig = Rig::new(agent);
    rig.sandbox.skip_first_screens().unwrap();
    rig
}

pub(crate) struct Ui<'a> {
    rig: &'a Rig,
    pub(crate) terminal: Terminal,
}

impl<'a> Ui<'a> {
    /// `delegator codex` or `delegator claude`, once its session is bound and its UI drawn.
    pub(crate) fn open(rig: &'a Rig, flags: &[&str]) -> Self {
        let executable = rig.executable();
        Self::run(rig, &[&[rig.agent, "--exe", &executable], flags].concat()).ready()
    }

    pub(crate) fn attach(rig: &'a Rig) -> Self {
        Self::run(rig, &["attach", &id(&rig.session(rig.agent))]).ready()
    }

    pub(crate) fn run(rig: &'a Rig, args: &[&str]) -> Self {
        Self::of(rig, rig.command(args))
    }

    /// `delegator` with these words, as a job of an interactive shell.
    pub(crate) fn in_shell(rig: &'a Rig, words: &str) -> Self {
        let delegator = rig.command(&[]);
        let mut shell = Command::new("bash");
        shell.args(["--norc", "-i"]).current_dir(&rig.folder);
        shell.envs(delegator.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let mut ui = Self::of(rig, shell);
        ui.press(&format!("{:?} {words}\r", delegator.get_program()));
        ui
    }

    pub(crate) fn of(rig: &'a Rig, command: Command) -> Self {
        Self { rig, terminal: Terminal::run(command) }
    }

    pub(crate) fn ready(self) -> Self {
        let is_bound =
            |session: &Value| session["terminal"].is_string() && session["doing"] != "starting";
        eventually("its UI to be open", || {
            is_bound(&self.rig.session(self.rig.agent)).then_some(())
        });
        self.shows(self.words("›", "❯"));
        self
    }

    /// Whichever fits its agent.
    pub(crate) fn words(&self, codex: &'static str, claude: &'static str) -> &'static str {
        if self.rig.agent == "codex" { codex } else { claude }
    }

    pub(crate) fn keys(&mut self, keys: &[&str]) {
        for key in keys {
            sleep(KEY_PAUSE);
            self.press(key);
        }
    }

    /// Types a prompt or a slash command.
    pub(crate) fn enter(&mut self, text: &str) {
        self.shows(self.words("›", "❯"));
        self.keys(&[text, ENTER]);
    }

    /// The id of the pending request, once its dialog takes keys.
    #[track_caller]
    pub(crate) fn dialog(&self) -> String {
        let pending = self.rig.next_pending();
        eventually("a dialog", || self.has_dialog().then_some(()));
        sleep(KEY_PAUSE);
        pending
    }

    pub(crate) fn has_dialog(&self) -> bool {
        let marks = [
            "to submit answer",
            "Would you like to",
            "enter to select",
            "space to toggle",
            "Do you want to",
        ];
        let screen = self.screen();
        marks.iter().any(|mark| screen.contains(mark))
    }

    #[track_caller]
    pub(crate) fn closes_its_dialog(&self) {
        eventually("the dialog to close", || (!self.has_dialog()).then_some(()));
    }

    pub(crate) fn quit(&mut self) {
        self.enter(self.words("/quit", "/exit"));
        self.succeeds();
    }
}

impl Deref for Ui<'_> {
    type Target = Terminal;

    fn deref(&self) -> &Terminal {
        &self.terminal
    }
}

impl DerefMut for Ui<'_> {
    fn deref_mut(&mut self) -> &mut Terminal {
        &mut self.terminal
    }
}

impl Rig {
    /// A record, once the terminal has been credited with it.
    #[track_caller]
    pub(crate) fn credited(&self, record: &str) -> Value {
        eventually("the terminal's reply", || {
            Some(self.json(&["show", record])).filter(|shown| !shown["in_terminal"].is_null())
        })
    }

    /// The pids and command lines of the processes that have its throwaway home, other than its hub.
    pub(crate) fn processes(&self) -> Vec<(u64, String)> {
        let home = format!("\0HOME={}\0", self.sandbox.home().display());
        let read = |pid: u64, file| {
            Some(
                String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).ok()?)
                    .into_owned(),
            )
        };
        let pids = fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let own = pids.filter(|pid| {
            read(*pid, "environ").is_some_and(|all| format!("\0{all}").contains(&home))
        });
        let named = own.filter_map(|pid| Some((pid, read(pid, "cmdline")?.replace('\0', " "))));
        named.filter(|(_, line)| !line.contains(" serve ")).collect()
    }

    #[track_caller]
    pub(crate) fn leaves_no_process(&self) {
        eventually("every process to end", || self.processes().is_empty().then_some(()));
    }
}
