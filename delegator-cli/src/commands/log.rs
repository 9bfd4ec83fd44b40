//! `log head|verify|export|replay|tail`. They read the files, and need no hub.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use delegator_adapters::{Problem, os::process::LAUNCH_VARIABLE};
use delegator_core::{Caller, Refusal};
use delegator_store::{
    ChainHash, LedgerError, StoreError,
    audit::{Log, Replay},
};

use super::serve::{ledger_problem, store_problem};
use crate::{
    Done,
    app::App,
    output::{self, log, text},
};

/// No hub announces a commit to these commands, so `--follow` looks at the file this often.
const FOLLOW_PAUSE: Duration = Duration::from_millis(200);
const WHAT_TO_NAME: &str =
    "Name a file as `delegator log export` wrote it, a journal, or a data folder.";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the last record's position and hash, to keep somewhere else
    Head(Source),
    /// Check every record against the hash chain
    Verify {
        #[command(flatten)]
        source: Source,
        /// A hash that `log head` gave earlier. Only this shows a truncation or a rewrite
        #[arg(long, value_name = "HASH")]
        head: Option<ChainHash>,
    },
    /// Print every record as a line of JSON. The output verifies on its own
    Export(Source),
    /// Show the state that the log gives, and check it against the rules
    Replay {
        #[command(flatten)]
        source: Source,
        /// Stop after the record at this position
        #[arg(long, value_name = "SEQ")]
        until: Option<u64>,
        /// Show in full whatever holds this exact text, or has an id that starts with it
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        grep: Option<String>,
    },
    /// Show the last records
    Tail {
        #[command(flatten)]
        source: Source,
        /// How many
        #[arg(short = 'n', long, default_value_t = 20)]
        lines: usize,
        /// Keep showing new ones
        #[arg(short, long, conflicts_with = "file")]
        follow: bool,
    },
}

#[derive(clap::Args)]
pub(crate) struct Source {
    /// An export, a journal, a copy of a data folder, or `-` for an export on standard input
    /// [default: this data folder's log]
    file: Option<PathBuf>,
}

pub(crate) async fn run(app: &App, command: Command) -> Done {
    match command {
        Command::Head(source) => {
            let head = source.read(app, "Reading", Log::head)?;
            app.out.show(&head, log::head);
        }
        Command::Verify { source, head } => {
            let verified = source.read(app, "Verifying", |log| log.verify(head))?;
            app.out.show(&verified, log::verified);
        }
        Command::Export(source) => {
            let mut output = Piped { is_closed: false };
            let exported = source.read(app, "Exporting", |log| log.export(&mut output));
            if !output.is_closed {
                exported?;
            }
        }
        Command::Replay { source, until, grep } => {
            let mut options = Replay::default();
            (options.until, options.grep) = (until, grep);
            replay(app, &source, &options)?;
        }
        Command::Tail { source, lines, follow } => {
            source.read(app, "Reading", |log| tail(app, log, lines, follow))?;
        }
    }
    Ok(())
}

fn replay(app: &App, source: &Source, options: &Replay) -> Done {
    let replayed = source.read(app, "Replaying", |log| log.replay(options))?;
    if let Some(until) = options.until.filter(|until| *until > replayed.head.seq) {
        let message = format!("the log ends at record {}, before {until}", replayed.head.seq);
        return Err(Problem::new(
            "log_too_short",
            message,
            "Leave `--until` out to replay it all.",
        ));
    }
    // JSON is one value, which is then the error.
    if replayed.violations.is_empty() || !app.out.json {
        app.out.show(&replayed, |replayed| log::replayed(replayed, options.grep.as_deref()));
    }
    let Some(first) = replayed.violations.first() else { return Ok(()) };
    let all: Vec<_> = replayed.violations.iter().map(ToString::to_string).collect();
    let hint = format!("`--until {}` shows the state before it.", first.seq - 1);
    Err(Problem::new("rule_broken", all.join("\n"), hint))
}

fn tail(app: &App, mut log: Log<'_>, lines: usize, follow: bool) -> Result<(), StoreError> {
    let mut entries = log.tail(lines)?;
    // Replacing the callback takes its bar away.
    log = log.on_progress(|_| {});
    loop {
        for entry in &entries {
            let line = if app.out.json { text::json(entry) } else { log::entry(entry) };
            if !output::print(&line) {
                return Ok(());
            }
        }
        if !follow {
            return Ok(());
        }
        std::thread::sleep(FOLLOW_PAUSE);
        entries = log.tail(usize::MAX)?;
    }
}

impl Source {
    fn read<T>(
        &self,
        app: &App,
        work: &'static str,
        read: impl FnOnce(Log<'static>) -> Result<T, StoreError>,
    ) -> Done<T> {
        let log = match self.file.as_deref() {
            Some(path) if path == Path::new("-") => Ok(Log::from_export(io::stdin())),
            Some(path) if path.join("store").is_dir() => Log::open(path.join("store")),
            Some(path) => Log::open(path),
            None => Log::open(own_store(app)?),
        };
        let mut bar = app.out.progress(work);
        let log = log.map(|log| log.on_progress(move |so_far| bar.show(so_far.done, so_far.total)));
        log.and_then(read).map_err(|error| self.problem(error))
    }

    fn problem(&self, error: StoreError) -> Problem {
        match (error.is_corrupt(), error.seq()) {
            (true, None) => Problem::new(
                "head_not_found",
                error,
                "Check that the hash came from `delegator log head` on this same log.",
            ),
            (true, Some(1)) if self.file.is_some() => {
                Problem::new("damaged_log", error, WHAT_TO_NAME)
            }
            (true, Some(_)) if self.file.is_some() => Problem::new(
                "damaged_log",
                error,
                "The records before it are sound. Compare the file with its original.",
            ),
            (false, None) if self.file.is_some() && !error.is_full() => {
                Problem::new("io", error, WHAT_TO_NAME)
            }
            _ => store_problem(error),
        }
    }
}

/// The data folder's store, if the caller may read it: the owner, or a holder of `audit`.
fn own_store(app: &App) -> Done<PathBuf> {
    if app.global.hub.is_some() {
        let hint = "Run this on the hub's machine, or name an export that was made there.";
        return Err(Problem::new("local_only", "the log is read from files, not a hub", hint));
    }
    let store = app.home.store();
    if store.try_exists().is_ok_and(|exists| !exists) {
        let message = format!("there is no log in {}", app.home.path().display());
        return Err(Problem::new(
            "no_log",
            message,
            "Check `--home`. The first `delegator run` starts one.",
        ));
    }
    match app.given_token()? {
        Some(token) => Log::open(&store)
            .map_err(store_problem)?
            .admit(&Caller::bearer(&token), SystemTime::now().into())
            .map_err(refusal)?,
        None if std::env::var_os(LAUNCH_VARIABLE).is_some() => {
            let message = "a command that an agent runs does not read the owner's log";
            return Err(Problem::new("inside_agent", message, "Run it in your own terminal."));
        }
        None => {}
    }
    Ok(store)
}

fn refusal(error: LedgerError) -> Problem {
    let is_too_narrow = matches!(error, LedgerError::Refused(Refusal::OutsideProject { .. }));
    let mut problem = ledger_problem(error);
    if is_too_narrow {
        problem.hint = "The log spans every project. Issue it with `--all-projects`.".into();
    }
    problem
}

/// Standard output, noting when its reader has seen enough, as `head` does. That is no failure.
struct Piped {
    is_closed: bool,
}

impl Piped {
    fn note<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Piped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.note(io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.note(io::stdout().flush())
    }
}
