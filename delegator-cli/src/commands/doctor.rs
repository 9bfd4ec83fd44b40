//! `doctor`: checks installed agents, and remembers the ones that pass.

use std::path::{Path, PathBuf};

use console::style;
use delegator_adapters::{
    Problem,
    doctor::{self, Rehearsal, Report},
    provider::AgentError,
    start::StartError,
};
use delegator_core::{Identity, Provider};

use crate::{
    Done,
    app::{App, absolute_executable, failed_to},
    output::{table, text},
};

pub(super) const AGENTS: [&str; 2] = ["codex", "claude"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent [default: each that is installed]
    #[arg(value_parser = AGENTS)]
    agent: Option<String>,
    /// Its executable [default: found on PATH]
    #[arg(long, value_name = "PATH", requires = "agent")]
    exe: Option<PathBuf>,
}

pub(crate) async fn run(app: &App, args: Args) -> Done {
    let executable = absolute_executable(args.exe)?;
    let mut reports = Vec::new();
    for agent in
        AGENTS.into_iter().filter(|agent| args.agent.as_ref().is_none_or(|named| named == agent))
    {
        match doctor::check(&Provider::lossy(agent), executable.as_deref()).await {
            Err(StartError::Agent(AgentError::NotFound { .. })) if args.agent.is_none() => {
                app.out.say(format!("{agent} is not installed."))
            }
            result => {
                let report = result?;
                app.out.say(describe(&report).trim_end());
                reports.push(report);
            }
        }
    }
    if reports.is_empty() {
        return Err(Problem::new(
            "executable_not_found",
            "neither codex nor claude is on PATH",
            "Install one, or name it: `delegator doctor codex --exe PATH`.",
        ));
    }
    reports.iter().map(|report| conclude(app, report)).fold(Ok(()), Result::and)?;
    app.out.show(&reports, |_| String::new());
    Ok(())
}

/// Checks a version that `run` has not seen, if it can be checked, and says whether it was.
pub(super) async fn check_unseen(app: &App, identity: &Identity) -> Done<bool> {
    let (provider, executable) = (&identity.profile.provider, &identity.executable);
    if !Rehearsal::supports(provider) {
        return Ok(false);
    }
    app.out.warn(&format!(
        "{provider} {} is new here, so it is checked once against a scripted model",
        executable.version
    ));
    conclude(app, &doctor::check(provider, Some(Path::new(&executable.path))).await?).map(|()| true)
}

fn conclude(app: &App, report: &Report) -> Done {
    if report.passed {
        app.home.create()?;
        return app
            .home
            .checks()
            .record(&report.executable)
            .map_err(failed_to("remember the check"));
    }
    let missing = report
        .checks
        .iter()
        .filter_map(|check| Some(format!("{}: {}", check.name, check.missing.as_ref()?)));
    let causes: Vec<_> = report.failure.clone().into_iter().chain(missing).collect();
    let message = format!(
        "{} {} failed its check:\n{}",
        report.provider,
        report.executable.version,
        causes.join("\n")
    );
    Err(Problem::new(
        "check_failed",
        message,
        "Install a tested version, or accept the risk with `run --allow-untested`.",
    ))
}

fn describe(report: &Report) -> String {
    let row = |check: &doctor::Check| match &check.missing {
        None => [
            style("ok").green().to_string(),
            check.name.into(),
            "reached Completed, on native evidence".into(),
        ],
        Some(missing) => {
            [style("FAILED").red().to_string(), check.name.into(), text::line(missing)]
        }
    };
    let title = text::line(&format!(
        "{} {} ({})",
        report.provider, report.executable.version, report.executable.path
    ));
    format!("{}\n{}", style(title).bold(), table::columns(report.checks.iter().map(row)))
}
