//! `log`. Only `erase` and `prove` need a hub; the others work on the files or the database.

mod erase;
mod replay;
mod source;
mod time;
mod verify;

use std::{
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use delegator_adapters::{Code, home::HomeError};
use delegator_core::Channel;
use delegator_store::{
    Head, StoreError,
    audit::Log,
    proof::{PublicKey, SignedHead},
};
use serde::Serialize;

use self::source::Source;
use crate::{
    app::{App, Hub},
    hints::{Done, Failure},
    output::{self, log, text},
};

/// No hub announces a commit to these commands, so `--follow` looks at the file this often.
const FOLLOW_PAUSE: Duration = Duration::from_millis(200);

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the last record's position and hash, to keep somewhere else
    Head {
        #[command(flatten)]
        source: Source,
        /// Print it signed with the log's key, for others to keep
        #[arg(long, conflicts_with = "file")]
        signed: bool,
    },
    /// Check every record against the hash chain, or check a proof
    Verify(verify::Args),
    /// Print every record as a line of JSON. The output verifies on its own
    Export {
        #[command(flatten)]
        source: Source,
        /// Leave out all that agents and people wrote. Who, when and which stage remain, and it still verifies
        #[arg(long)]
        without_texts: bool,
    },
    /// Check the log against the rules, and show its state or what ran and who allowed it
    Replay(replay::Args),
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
    /// Erase texts for good, such as a leaked secret. Facts and the head stay as they are
    Erase(erase::Args),
    /// Print the public key with which others check this log's signed heads and proofs
    Key,
    /// Print a proof of one question, permission or message, which can be checked without the log
    Prove {
        /// Its id, or the start of it
        id: String,
    },
    /// Fill an empty data folder or database from an export, with the same head
    Import {
        /// An export, a journal, a copy of a data folder, or `-` for an export on standard input
        file: PathBuf,
    },
    /// Store the whole log in format 2, so that what release 0.1.0 saved can be erased. Every hash changes
    Rechain,
}

#[derive(Serialize)]
struct Signed {
    #[serde(flatten)]
    head: Head,
    signed_head: SignedHead,
}

#[derive(Serialize)]
struct Key<'a> {
    key: &'a PublicKey,
}

pub(crate) async fn run(app: &App, command: Command) -> Done {
    match command {
        Command::Head { source, signed: false } => {
            app.out.show(&source.read(app, "Reading", Log::head)?, log::head);
        }
        Command::Head { source, signed: true } => {
            let log = source.open(app)?;
            let key = app.installation.log_key()?;
            let (head, signed_head) =
                source.read_from(log, app, "Reading", |log| log.sign_head(&key))?;
            app.out.show(&Signed { head, signed_head }, |signed| signed.signed_head.to_string());
        }
        Command::Verify(args) => verify::run(app, args)?,
        Command::Export { source, without_texts } => {
            let mut output = Piped { is_closed: false };
            let exported = source.read(app, "Exporting", |log| match without_texts {
                true => log.export_without_texts(&mut output),
                false => log.export(&mut output),
            });
            if !output.is_closed {
                exported?;
            }
        }
        Command::Replay(args) => replay::run(app, args)?,
        Command::Tail { source, lines, follow } => {
            source.read(app, "Reading", |log| tail(app, log, lines, follow))?;
        }
        Command::Erase(args) => erase::run(app, args).await?,
        Command::Key => {
            let key = match app.installation.public_log_key()? {
                Some(key) => key,
                None => {
                    let key = app.installation.log_key()?.public().clone();
                    app.out.warn(&format!(
                        "making a new key for {}",
                        app.installation.home.path().display()
                    ));
                    key
                }
            };
            app.out.show(&Key { key: &key }, |key| key.key.to_string());
        }
        Command::Prove { id } => {
            let client = app.client().await?;
            let record = Hub(std::sync::Arc::new(client.clone())).record(&id).await?;
            app.out.show(&client.prove(record.id).await?, ToString::to_string);
        }
        Command::Import { file } => import(app, &Source::named(file))?,
        Command::Rechain => {
            app.out.show(&app.installation.rechain(Channel::Cli).await?, log::rechained)
        }
    }
    Ok(())
}

fn import(app: &App, source: &Source) -> Done {
    let imported = source.read(app, "Importing", |log| match app.installation.import(log) {
        Err(HomeError::Store(error)) if !error.is_locked() && error.database_fault().is_none() => {
            Err(error)
        }
        other => Ok(other),
    });
    let head = imported.map_err(|failure| match failure.0.is(Code::NotImportable) {
        true => failure.with_hint("Nothing was changed. It takes an export with its texts, and a data folder or database in which nothing has run: name a new one with `--home` or `--store`."),
        false => failure,
    });
    app.out.show(&head?.map_err(Failure::from)?, log::imported);
    Ok(())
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
