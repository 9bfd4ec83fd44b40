//! The log that a command reads: the data folder's own, or one that is named.

use std::{
    io,
    path::{Path, PathBuf},
};

use delegator_adapters::{Code, LinkError, home::HomeError};
use delegator_core::Refusal;
use delegator_store::{StoreError, audit::Log};

use crate::{
    app::App,
    hints::{Done, Failure},
};

const WHAT_TO_NAME: &str = "Name a file as `delegator log export` wrote it, a journal, or a data folder. A proof is for `log verify`.";

#[derive(clap::Args)]
pub(crate) struct Source {
    /// An export, a journal, a copy of a data folder, or `-` for an export on standard input
    /// [default: this data folder's log]
    pub(super) file: Option<PathBuf>,
}

impl Source {
    pub(super) fn named(file: PathBuf) -> Self {
        Self { file: Some(file) }
    }

    pub(super) fn open(&self, app: &App) -> Done<Log<'static>> {
        let log = match self.file.as_deref() {
            Some(path) if path == Path::new("-") => Ok(Log::from_export(io::stdin())),
            Some(path) if path.join("store").is_dir() => Log::open(path.join("store")),
            Some(path) => Log::open(path),
            None => return own_log(app),
        };
        log.map_err(|error| self.problem(error))
    }

    pub(super) fn read<T>(
        &self,
        app: &App,
        work: &'static str,
        read: impl FnOnce(Log<'static>) -> Result<T, StoreError>,
    ) -> Done<T> {
        self.read_from(self.open(app)?, app, work, read)
    }

    /// The same, for a log of this source that is open already.
    pub(super) fn read_from<T>(
        &self,
        log: Log<'static>,
        app: &App,
        work: &'static str,
        read: impl FnOnce(Log<'static>) -> Result<T, StoreError>,
    ) -> Done<T> {
        let mut bar = app.out.progress(work);
        let log = log.on_progress(move |so_far| bar.show(so_far.done, so_far.total));
        read(log).map_err(|error| self.problem(error))
    }

    fn problem(&self, error: StoreError) -> Failure {
        match (error.is_corrupt(), error.seq()) {
            (true, None) => Failure::new(
                Code::HeadNotFound,
                error,
                "Check that the head came from `delegator log head` on this same log.",
            ),
            (true, Some(1)) if self.file.is_some() => {
                Failure::new(Code::DamagedLog, error, WHAT_TO_NAME)
            }
            (true, Some(_)) if self.file.is_some() => Failure::new(
                Code::DamagedLog,
                error,
                "The records before it are sound. Compare the file with its original.",
            ),
            (false, None)
                if self.file.is_some() && !error.is_full() && !error.is_unimportable() =>
            {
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
