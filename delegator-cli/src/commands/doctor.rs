//! `doctor`: checks installed agents, and remembers the ones that pass.

use std::path::PathBuf;

use console::style;
use delegator_adapters::{
    Code,
    doctor::{self, Rehearsal, Report},
    provider::AgentError,
    start::StartError,
};
use delegator_core::Provider;

use crate::{
    app::{App, absolute_executable},
    hints::{Done, Failure},
    output::{table, text},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent [default: each that is installed]
    #[arg(value_parser = Rehearsal::PROVIDERS.to_vec())]
    agent: Option<String>,
    /// Its executable [default: found on PATH]
    #[arg(long, value_name = "PATH", requires = "agent")]
    exe: Option<PathBuf>,
}

pub(crate) async fn run(app: &App, args: Args) -> Done {
    let executable = absolute_executable(args.exe)?;
    let mut reports = Vec::new();
    for agent in Rehearsal::PROVIDERS
        .iter()
        .copied()
        .filter(|agent| args.agent.as_ref().is_none_or(|named| named == agent))
    {
        match doctor::check(&Provider::lossy(agent), executable.as_deref()).await {
            Err(StartError::Agent(AgentError::NotFound { .. })) if args.agent.is_none() => {
                app.out.say(format!("{agent} is not installed."))
            }
            result => {
                let report = result?;
                #[cfg(unix)]
                let report = with_terminal(app, report).await?;
                app.out.say(describe(&report).trim_end());
                reports.push(report);
            }
        }
    }
    if reports.is_empty() {
        return Err(Failure::new(
            Code::ExecutableNotFound,
            format!("neither {} is on PATH", Rehearsal::PROVIDERS.join(" nor ")),
            "Install one, or name it: `delegator doctor codex --exe PATH`.",
        ));
    }
    reports.iter().map(|report| app.installation.keep_check(report)).fold(Ok(()), Result::and)?;
    app.out.show(&reports, |_| String::new());
    Ok(())
}

#[cfg(unix)]
async fn with_terminal(app: &App, mut report: Report) -> Done<Report> {
    if let Some(program) = app.installation.program.as_ref().filter(|_| report.passed) {
        let executable = Some(std::path::Path::new(&report.executable.path));
        report.terminal =
            Some(doctor::check_terminal(&report.provider, executable, program).await?);
    }
    Ok(report)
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
    let terminal = report.terminal.iter().map(|terminal| match terminal.verdict() {
        Ok(()) => [
            style("ok").green().to_string(),
            "terminal".into(),
            "so did all three in its terminal UI".into(),
        ],
        Err(why) => {
            let words =
                format!("its terminal UI still starts, and the inbox cannot answer it: {why}");
            [style("FAILED").red().to_string(), "terminal".into(), text::line(&words)]
        }
    });
    format!(
        "{}\n{}",
        style(title).bold(),
        table::columns(report.checks.iter().map(row).chain(terminal))
    )
}
