//! The `delegator` command: parse, call, print.

mod app;
mod args;
mod commands;
mod home;
mod hub_settings;
mod local_hub;
mod output;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use delegator_adapters::Problem;
use delegator_core::is_deceptive;

use crate::{app::App, args::Cli, output::Output};

/// What every command gives back.
type Done<T = ()> = Result<T, Problem>;

const USAGE: &str = "usage";
const TIMED_OUT: &str = "timed_out";

fn main() -> ExitCode {
    let (out, problem) = match Cli::try_parse() {
        Ok(cli) => (Output::new(cli.global.json), run(cli).err().or_else(output::lost_output)),
        Err(error) => misused(&error),
    };
    let Some(problem) = problem else { return ExitCode::SUCCESS };
    out.problem(&problem);
    ExitCode::from(match problem.code.as_str() {
        USAGE => 2,
        Problem::OUTCOME_UNKNOWN => 3,
        TIMED_OUT => 4,
        _ => 1,
    })
}

fn misused(error: &clap::Error) -> (Output, Option<Problem>) {
    let json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    // From a hook, status 2 would block the agent's action.
    let lenient = Cli::command().ignore_errors(true).try_get_matches();
    let is_hook = lenient.is_ok_and(|matches| matches.subcommand_name() == Some("report"));
    // Clap would repeat such an argument to the terminal as it is.
    let is_unsafe = std::env::args_os().any(|arg| arg.to_string_lossy().contains(is_deceptive));
    if !error.use_stderr() || !(json || is_hook || is_unsafe) {
        error.exit();
    }
    let message = error.to_string();
    let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let code = if is_hook { "invalid_payload" } else { USAGE };
    (Output::new(json), Some(Problem::new(code, cause, "`--help` shows the usage.")))
}

fn run(cli: Cli) -> Done {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(app::failed_to("start"))?;
    let result = runtime.block_on(commands::run(App::new(cli.global)?, cli.command));
    // A thread that waits on standard input would never finish.
    runtime.shutdown_background();
    result
}
