//! Checking an executable that nothing vouches for yet, and remembering that it passed.

use std::path::Path;

use delegator_core::Compatibility;
#[cfg(all(feature = "terminal", unix))]
use delegator_core::{Executable, Provider};

use super::{
    error::{HomeError, failed_to},
    installation::Installation,
    update::Update,
};
use crate::{
    doctor::{self, Rehearsal, Report},
    start::{Candidate, Reviewed},
};

impl Installation {
    /// Remembers that a [checked](doctor::check) executable passed, so that it may run here, and
    /// what was found of its terminal UI.
    ///
    /// # Errors
    ///
    /// [`HomeError::CheckFailed`] if it did not pass, or else if the data folder cannot be written.
    pub fn keep_check(&self, report: &Report) -> Result<(), HomeError> {
        if !report.passed {
            return Err(HomeError::CheckFailed(Box::new(report.clone())));
        }
        self.home.create()?;
        #[cfg(all(feature = "terminal", unix))]
        if let Some(terminal) = &report.terminal {
            self.keep_terminal_check(&report.executable, &terminal.verdict())?;
        }
        self.home.checks().record(&report.executable).map_err(failed_to("remember the check"))
    }

    /// Checks that the inbox can answer an executable's terminal UI, and remembers what it finds.
    #[cfg(all(feature = "terminal", unix))]
    pub(super) async fn check_terminal(
        &self,
        provider: &Provider,
        executable: &Executable,
    ) -> Result<Result<(), String>, HomeError> {
        (self.on_update)(Update::CheckingTerminal);
        let path = Some(Path::new(&executable.path));
        let verdict =
            doctor::check_terminal(provider, path, &self.program_path()?).await?.verdict();
        self.keep_terminal_check(executable, &verdict).map(|()| verdict)
    }

    #[cfg(all(feature = "terminal", unix))]
    fn keep_terminal_check(
        &self,
        executable: &Executable,
        verdict: &Result<(), String>,
    ) -> Result<(), HomeError> {
        self.home
            .checks()
            .record_terminal(executable, verdict)
            .map_err(failed_to("remember the check"))
    }

    /// Inspects a config, first checking its executable if that is needed and can be done.
    pub(super) async fn inspect_and_check(
        &self,
        reviewed: Reviewed,
    ) -> Result<Candidate, HomeError> {
        let machine = self.machine.clone().with_checks(self.home.checks());
        let candidate = machine.inspect(reviewed.clone()).await?;
        let (provider, executable) =
            (&candidate.identity().profile.provider, &candidate.identity().executable);
        if executable.compatibility != Compatibility::Unknown || !Rehearsal::supports(provider) {
            return Ok(candidate);
        }
        let version = executable.version.clone();
        (self.on_update)(Update::Checking { provider: provider.clone(), version });
        let path = Some(Path::new(&executable.path));
        self.keep_check(&doctor::check_among(machine.providers().clone(), provider, path).await?)?;
        Ok(machine.inspect(reviewed).await?)
    }
}
