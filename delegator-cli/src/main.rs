//! The `delegator` command: parse, call, print.

mod app;
mod args;
mod commands;
mod free_text;
mod hints;
mod output;
mod password;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use delegator_adapters::Code;
use delegator_core::is_deceptive;

use crate::{
    app::App,
    args::Cli,
    hints::{Done, Failure},
    output::Output,
};

/// What Unix gives a main thread. Windows gives one or two mebibytes, which a debug build overflows.
const STACK_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    delegator_adapters::os::process::keep_handles_from_children();
    if cfg!(unix) {
        return parse_and_run();
    }
    match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(parse_and_run) {
        Ok(thread) => thread.join().unwrap_or(ExitCode::FAILURE),
        Err(_) => parse_and_run(),
    }
}

fn parse_and_run() -> ExitCode {
    let (out, problem) = match parse() {
        Ok(cli) => (Output::new(cli.global.json), run(cli).err().or_else(output::lost_output)),
        Err(error) => misused(&error),
    };
    let Some(Failure(problem)) = problem else { return ExitCode::SUCCESS };
    out.problem(&problem);
    let statuses = [(Code::Usage, 2), (Code::OutcomeUnknown, 3), (Code::TimedOut, 4)];
    ExitCode::from(statuses.iter().find(|(code, _)| problem.is(*code)).map_or(1, |found| found.1))
}

fn parse() -> Result<Cli, clap::Error> {
    let words: Vec<_> = std::env::args_os().collect();
    Cli::from_arg_matches_mut(&mut free_text::parse(Cli::command, &words)?)
}

fn misused(error: &clap::Error) -> (Output, Option<Failure>) {
    let json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    // From a hook, status 2 would block the agent's action.
    let lenient = Cli::command().ignore_errors(true).try_get_matches();
    let is_hook = lenient.is_ok_and(|matches| matches.subcommand_name() == Some("report"));
    // Clap would repeat such an argument to the terminal as it is.
    let is_unsafe = std::env::args_os().any(|arg| arg.to_string_lossy().contains(is_deceptive));
    let message = password::left_out_of(&error.to_string());
    let has_password = message != error.to_string();
    if !error.use_stderr() || !(json || is_hook || is_unsafe || has_password) {
        error.exit();
    }
    let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let code = if is_hook { Code::InvalidPayload } else { Code::Usage };
    (Output::new(json), Some(Failure::new(code, cause, "`--help` shows the usage.")))
}

fn run(cli: Cli) -> Done {
    password::hide(Output::new(cli.global.json), cli.global.store.as_deref());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(app::failed_to("start"))?;
    let result = runtime.block_on(commands::run(App::new(cli.global)?, cli.command));
    // A thread that waits on standard input would never finish.
    runtime.shutdown_background();
    result
}
