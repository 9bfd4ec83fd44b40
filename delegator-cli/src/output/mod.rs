//! Printing: JSON for scripts, aligned text for people, and colour only on a terminal.

mod conversation;
pub(crate) mod inbox;
pub(crate) mod launch;
pub(crate) mod log;
pub(crate) mod permission;
pub(crate) mod record;
pub(crate) mod running;
pub(crate) mod session;
pub(crate) mod stop;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod timeline;

use std::{
    io::{self, Write},
    sync::OnceLock,
};

use console::style;
use delegator_adapters::{Code, Problem};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::hints::Failure;

/// Why standard output lost something. It is told at exit, since it must not stop a bridge or a hub.
static LOST: OnceLock<io::Error> = OnceLock::new();

/// Prints a line, and says whether it went out.
pub(crate) fn print(line: &str) -> bool {
    print_part(format_args!("{line}\n"))
}

/// The same for a part of a line.
pub(crate) fn print_part(part: impl std::fmt::Display) -> bool {
    let Err(error) = write!(io::stdout(), "{part}") else { return true };
    // A reader that has seen enough, as `head` has, is no failure.
    if error.kind() != io::ErrorKind::BrokenPipe {
        let _ = LOST.set(error);
    }
    false
}

pub(crate) fn lost_output() -> Option<Failure> {
    let message = format!("cannot write to standard output: {}", LOST.get()?);
    Some(Failure::new(Code::Io, message, "The command was carried out; only its output is lost."))
}

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    pub(crate) fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints a value as one line of JSON, or else as `for_people` words it.
    pub(crate) fn show<T: Serialize + ?Sized>(
        self,
        value: &T,
        for_people: impl FnOnce(&T) -> String,
    ) {
        let text = if self.json { text::json(value) } else { for_people(value) };
        if !text.is_empty() {
            print(text.trim_end_matches('\n'));
        }
    }

    /// Prints a line for people alone.
    pub(crate) fn say(self, line: impl AsRef<str>) {
        if !self.json {
            print(line.as_ref());
        }
    }

    pub(crate) fn warn(self, message: &str) {
        let _ = writeln!(
            io::stderr(),
            "{} {}",
            style("note:").yellow().for_stderr(),
            text::line(message)
        );
    }

    pub(crate) fn problem(self, problem: &Problem) {
        if self.json && print(&text::json(&serde_json::json!({ "error": problem }))) {
            return;
        }
        let (error, hint) =
            (style("error:").red().bold().for_stderr(), style("hint:").cyan().for_stderr());
        let message = text::lines(&problem.message).collect::<Vec<_>>().join("\n       ");
        let _ = writeln!(io::stderr(), "{error} {message}\n{hint}  {}", text::line(&problem.hint));
    }

    pub(crate) fn progress(self, work: &'static str) -> Progress {
        Progress { work, bar: None }
    }
}

/// A bar on standard error. It appears at the first report, and only on a terminal.
pub(crate) struct Progress {
    work: &'static str,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub(crate) fn show(&mut self, done: u64, total: u64) {
        let look = || {
            ProgressStyle::with_template("{msg} {wide_bar} {percent}% ({eta} left)")
                .unwrap_or_else(|_| ProgressStyle::default_bar())
        };
        let bar = self.bar.get_or_insert_with(|| {
            ProgressBar::new(total).with_style(look()).with_message(self.work)
        });
        bar.set_length(total);
        bar.set_position(done);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
