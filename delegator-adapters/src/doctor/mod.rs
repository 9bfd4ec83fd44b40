//! Checking an installed agent against the scripted model, with no account and no tokens spent.

mod rehearsal;
mod round_trips;
#[cfg(all(feature = "terminal", unix))]
mod terminal;

use std::path::Path;

use delegator_core::{Executable, Provider};
pub use rehearsal::Rehearsal;
use serde::Serialize;
#[cfg(all(feature = "terminal", unix))]
pub use terminal::check_terminal;

use self::round_trips::RoundTrips;
use crate::{problem::Problem, provider::registry::Providers, start::StartError};

/// What a check of one executable found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The kind of agent.
    pub provider: Provider,
    /// What was run.
    pub executable: Executable,
    /// Whether every check passed.
    pub passed: bool,
    /// The question, the allow and the deny.
    pub checks: Vec<Check>,
    /// Why the agent stopped, if it did not simply finish.
    pub failure: Option<String>,
    /// What `check_terminal` found, if the caller has added that. It has no part in `passed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal: Option<TerminalReport>,
}

/// What a check of one executable's terminal UI found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TerminalReport {
    /// Whether every check passed.
    pub passed: bool,
    /// The question, the allow and the deny, each answered from the inbox while the UI showed it.
    pub checks: Vec<Check>,
    /// Why the UI stopped, or that it never finished.
    pub failure: Option<String>,
}

impl TerminalReport {
    /// Whether the inbox can answer that UI.
    ///
    /// # Errors
    ///
    /// The first reason why it cannot.
    pub fn verdict(&self) -> Result<(), String> {
        causes(self.failure.as_ref(), &self.checks).into_iter().next().map_or(Ok(()), Err)
    }
}

impl Report {
    /// Why it did not pass: how the agent stopped, and what each failed check lacks.
    pub fn causes(&self) -> Vec<String> {
        causes(self.failure.as_ref(), &self.checks)
    }
}

fn causes(failure: Option<&String>, checks: &[Check]) -> Vec<String> {
    let lacks = |check: &Check| Some(format!("{}: {}", check.name, check.missing.as_ref()?));
    failure.cloned().into_iter().chain(checks.iter().filter_map(lacks)).collect()
}

/// One round trip.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// `question`, `allow` or `deny`.
    pub name: &'static str,
    /// The first evidence that is missing; none if it passed.
    pub missing: Option<String>,
}

/// Drives an executable through a question, an allow and a deny, over a ledger in memory.
///
/// # Errors
///
/// If it cannot be started at all. A failed check is no error, but part of the report.
pub async fn check(provider: &Provider, executable: Option<&Path>) -> Result<Report, StartError> {
    check_among(Providers::built_in(), provider, executable).await
}

pub(crate) async fn check_among(
    providers: Providers,
    provider: &Provider,
    executable: Option<&Path>,
) -> Result<Report, StartError> {
    let rehearsal = Rehearsal::new(provider)?;
    let candidate = rehearsal.candidate_among(providers, executable, round_trips::PROMPT).await?;
    let executable = candidate.identity().executable.clone();
    let trips = RoundTrips::new(&rehearsal).await?;
    let started = candidate.start_as_owner(&trips.link).await?;
    let running = async { started.run(drop).await.err().map(|error| Problem::from(error).message) };
    let (checks, failure) = trips.judge(running).await?;
    let passed = causes(failure.as_ref(), &checks).is_empty();
    Ok(Report { provider: provider.clone(), executable, passed, checks, failure, terminal: None })
}
