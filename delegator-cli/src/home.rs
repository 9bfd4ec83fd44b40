//! The data folder, and what is where in it.

use std::path::{Path, PathBuf};

use delegator_adapters::{Problem, os::private, start::Checks};

use crate::{
    Done,
    app::{absolute, failed_to},
};

#[derive(Clone)]
pub(crate) struct Home(PathBuf);

impl Home {
    /// Names the folder, and creates nothing.
    pub(crate) fn at(named: Option<&Path>) -> Done<Self> {
        let platform = || Some(directories::BaseDirs::new()?.data_local_dir().join("delegator"));
        let missing = || {
            Problem::new(
                "no_home",
                "this user has no data folder",
                "Pass `--home DIR`, or set DELEGATOR_HOME.",
            )
        };
        let path = named.map(Path::to_owned).or_else(platform).ok_or_else(missing)?;
        Ok(Self(absolute(path)?))
    }

    pub(crate) fn create(&self) -> Done {
        private::create_folder(&self.0)
            .map_err(failed_to(format!("create the data folder {}", self.0.display())))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    pub(crate) fn owner_token(&self) -> PathBuf {
        self.0.join("owner.token")
    }

    /// Where the running hub is. A hub that stops cleanly removes it.
    pub(crate) fn hub_address(&self) -> PathBuf {
        self.0.join("hub.json")
    }

    /// Held by the running hub.
    pub(crate) fn hub_lock(&self) -> PathBuf {
        self.0.join("hub.lock")
    }

    pub(crate) fn hub_settings(&self) -> PathBuf {
        self.0.join("hub.toml")
    }

    /// The port that the last hub had.
    pub(crate) fn hub_port(&self) -> PathBuf {
        self.0.join("hub.port")
    }

    pub(crate) fn hub_log(&self) -> PathBuf {
        self.0.join("hub.log")
    }

    /// Held by whoever is starting a hub.
    pub(crate) fn start_lock(&self) -> PathBuf {
        self.0.join("start.lock")
    }

    /// A file of one run: its config, which `--resume` restores, or its agent's token.
    pub(crate) fn run_file(&self, name: impl std::fmt::Display, extension: &str) -> PathBuf {
        self.0.join("runs").join(format!("{name}.{extension}"))
    }

    pub(crate) fn checks(&self) -> Checks {
        Checks::in_folder(self.0.join("checked"))
    }
}
