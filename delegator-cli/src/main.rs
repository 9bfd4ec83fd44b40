//! The `delegator` command: parse, call, print.

mod app;
mod args;
mod commands;
mod home;
mod local_hub;
mod output;

use std::process::ExitCode;

use clap::Parser;
use delegator_adapters::Problem;

use crate::{app::App, args::Cli, output::Output};

/// What every command gives back.
type Done<T = ()> = Result<T, Problem>;

const USAGE: &str = "usage";
const TIMED_OUT: &str = "timed_out";

fn main() -> ExitCode {
    let result = match Cli::try_parse() {
        Ok(cli) => {
            let out = Output::new(cli.global.json);
            run(cli).map_err(|problem| (out, problem))
        }
        Err(error)
            if error.use_stderr()
                && std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json") =>
        {
            let message = console::strip_ansi_codes(&error.to_string()).into_owned();
            let cause =
                message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            Err((Output::new(true), Problem::new(USAGE, cause, "`--help` shows the usage.")))
        }
        Err(error) => error.exit(),
    };
    let Err((out, problem)) = result else { return ExitCode::SUCCESS };
    out.problem(&problem);
    ExitCode::from(match problem.code.as_str() {
        USAGE => 2,
        Problem::OUTCOME_UNKNOWN => 3,
        TIMED_OUT => 4,
        _ => 1,
    })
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
