//! `log head|verify|export|replay|tail`. They read the files, and need no hub.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use delegator_adapters::{Code, LinkError, home::HomeError};
use delegator_core::Refusal;
use delegator_store::{
    ChainHash, StoreError,
    audit::{Log, Replay},
};

use crate::{
    app::App,
    hints::{Done, Failure},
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
            options.until = until;
            options.grep = grep;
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
        return Err(Failure::new(
            Code::LogTooShort,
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
    Err(Failure::new(Code::RuleBroken, all.join("\n"), hint))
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
            None => Ok(own_log(app)?),
        };
        let mut bar = app.out.progress(work);
        let log = log.map(|log| log.on_progress(move |so_far| bar.show(so_far.done, so_far.total)));
        log.and_then(read).map_err(|error| self.problem(error))
    }

    fn problem(&self, error: StoreError) -> Failure {
        match (error.is_corrupt(), error.seq()) {
            (true, None) => Failure::new(
                Code::HeadNotFound,
                error,
                "Check that the hash came from `delegator log head` on this same log.",
            ),
            (true, Some(1)) if self.file.is_some() => {
                Failure::new(Code::DamagedLog, error, WHAT_TO_NAME)
            }
            (true, Some(_)) if self.file.is_some() => Failure::new(
                Code::DamagedLog,
                error,
                "The records before it are sound. Compare the file with its original.",
            ),
            (false, None) if self.file.is_some() && !error.is_full() => {
                Failure::new(Code::Io, error, WHAT_TO_NAME)
            }
            _ => error.into(),
        }
    }
}

fn own_log(app: &App) -> Done<Log<'static>> {
    app.installation.log().map_err(|error| match error {
        HomeError::Link(LinkError::Refused(Refusal::OutsideProject { .. })) => Failure::from(error)
            .with_hint("The log spans every project. Issue it with `--all-projects`."),
        other => other.into(),
    })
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
