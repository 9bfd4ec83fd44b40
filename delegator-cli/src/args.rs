//! The command line. Each command's own arguments are beside its code.

use std::{path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand};
use delegator_core::NativeSession;

use crate::commands::{
    board, credentials, demo, doctor, grants, inbox, log, messages, open, permissions, questions,
    records, report, run, serve, sessions, terminal,
};

/// Answer every coding agent from one place, with receipts that never claim more than the evidence shows.
#[derive(Parser)]
#[command(
    name = "delegator",
    version,
    after_help = "\
An id may be shortened to any unique prefix.
Exit status: 0 done, 1 refused or failed, 2 usage, 3 outcome unknown, 4 wait timed out."
)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct Global {
    /// The data folder [default: the platform's]
    #[arg(long, global = true, env = "DELEGATOR_HOME", value_name = "DIR")]
    pub(crate) home: Option<PathBuf>,
    /// Print one JSON value, or JSON Lines for a stream
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// A hub on another machine, or a team's hubs with commas between them
    #[arg(long, global = true, env = "DELEGATOR_HUB", value_name = "URL")]
    pub(crate) hub: Option<String>,
    /// The PostgreSQL database that holds the log, for `serve` and `log` [default: the data folder's store]
    #[arg(
        long,
        global = true,
        env = "DELEGATOR_STORE",
        hide_env_values = true,
        value_name = "URL"
    )]
    pub(crate) store: Option<String>,
    /// A private file with the token to act as [default: DELEGATOR_TOKEN, else the owner's]
    #[arg(long, global = true, env = "DELEGATOR_TOKEN_FILE", value_name = "FILE")]
    pub(crate) token_file: Option<PathBuf>,
    /// Allow plain HTTP beyond loopback, where tokens travel in clear
    #[arg(long, global = true)]
    pub(crate) allow_plain_http: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// See the whole route, with no agent, account or network
    Demo(demo::Args),
    /// Open Codex in its own terminal UI. Answer it there, or from the inbox
    Codex(Box<terminal::Args>),
    /// Open Claude Code in its own terminal UI. Answer it there, or from the inbox
    Claude(Box<terminal::Args>),
    /// Open a background or ended session in its agent's terminal UI
    Attach(terminal::AttachArgs),
    /// Start an agent under a bridge, without its terminal UI
    Run(Box<run::Args>),
    /// List what needs you, oldest first
    Inbox(inbox::Args),
    /// Print a one-time link to the inbox page
    Open(open::Args),
    /// Show a record and its receipts, or a stop, a waiting bridge, a session or a credential
    Show(records::Target),
    /// Wait until a record has a receipt of some stage
    Wait(records::WaitArgs),
    /// Answer, decline and forward questions; run a bridge from a config
    #[command(subcommand)]
    Questions(questions::Command),
    /// Allow or deny actions
    #[command(subcommand)]
    Permissions(permissions::Command),
    /// Take back a reply or message, or decline a pending request
    Cancel(records::Target),
    /// Settle an Uncertain record from the agent's own history
    Reconcile(records::ReconcileArgs),
    /// Send, list and acknowledge messages
    #[command(subcommand)]
    Messages(messages::Command),
    /// Post and read notes, which wake no session
    #[command(subcommand)]
    Board(board::Command),
    /// List, follow, resume, interrupt and end sessions
    #[command(subcommand)]
    Sessions(sessions::Command),
    /// Let waiting bridges start, and revoke them
    #[command(subcommand)]
    Grants(grants::Command),
    /// Issue, list and revoke tokens
    #[command(subcommand)]
    Credentials(credentials::Command),
    /// Verify, replay, export, prove and erase from the log
    #[command(subcommand)]
    Log(log::Command),
    /// Check an installed agent against a scripted model, with no account
    Doctor(doctor::Args),
    /// Run the hub in the foreground; it otherwise starts by itself
    Serve(serve::Args),
    /// Report a session's status, from an agent's hook
    Report(report::Args),
    /// Serve the mail and board tools to an agent, as MCP on stdio
    Mcp,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    #[command(hide = true, name = delegator_adapters::provider::scripted::ARGUMENT)]
    ScriptedAgent { session: NativeSession },
    #[cfg(unix)]
    #[command(hide = true, name = delegator_adapters::home::HOOK_ARGUMENT)]
    TerminalHook { socket: PathBuf },
}

/// Elsewhere zero may mean "for ever", so it is not taken to mean "already over".
pub(crate) fn lifetime(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(Duration::ZERO) => Err("it would expire at once; give a time such as 12h or 30d".into()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("it must be a number of seconds, 0 or more")
}

#[cfg(test)]
mod tests {
    use clap::{Arg, Command, CommandFactory};

    /// Lists what a script may rely on, a fact to a line, so that an addition changes no other line.
    fn describe(parent: &str, command: &Command, lines: &mut Vec<String>) {
        let path = format!("{parent}{}", command.get_name());
        lines.push(path.clone());
        let aliases = command.get_all_aliases();
        lines.extend(aliases.map(|alias| format!("{path}: is also {alias}")));
        for (position, argument) in (1..).zip(command.get_positionals()) {
            let name = format!("{path} <argument {position}>");
            lines.push(name.clone());
            lines.extend(facts(argument).iter().map(|fact| format!("{name}: {fact}")));
        }
        for flag in command.get_arguments().filter(|argument| !argument.is_positional()) {
            let long =
                flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default());
            let short = flag
                .get_short()
                .into_iter()
                .chain(flag.get_all_short_aliases().unwrap_or_default());
            let long = long.map(|name| format!("--{name}"));
            let value = if flag.get_action().takes_values() { " VALUE" } else { "" };
            for spelling in long.chain(short.map(|letter| format!("-{letter}"))) {
                let name = format!("{path} {spelling}{value}");
                lines.push(name.clone());
                lines.extend(facts(flag).iter().map(|fact| format!("{name}: {fact}")));
            }
        }
        for subcommand in command.get_subcommands() {
            describe(&format!("{path} "), subcommand, lines);
        }
    }

    fn facts(argument: &Arg) -> Vec<String> {
        let traits = [
            (argument.is_required_set(), "is required"),
            (argument.is_global_set(), "goes with every command"),
            (argument.is_last_set(), "follows --"),
            (matches!(argument.get_action(), clap::ArgAction::Append), "may be repeated"),
        ];
        let mut facts: Vec<String> =
            traits.iter().filter(|(holds, _)| *holds).map(|(_, fact)| (*fact).into()).collect();
        facts.extend(argument.get_env().map(|name| format!("is read from {}", name.display())));
        facts.extend(argument.get_value_delimiter().map(|mark| format!("is split at '{mark}'")));
        for default in argument.get_default_values() {
            facts.push(format!("defaults to {}", default.display()));
        }
        if argument.get_action().takes_values() {
            for value in argument.get_possible_values() {
                facts.extend(value.get_name_and_aliases().map(|name| format!("accepts {name}")));
            }
        }
        facts
    }

    /// Hidden ones count too: a running older release starts this executable with them.
    #[test]
    #[cfg_attr(windows, ignore = "the snapshot has the hook of the terminal route")]
    fn commands_and_flags() {
        let mut lines = Vec::new();
        describe("", &super::Cli::command(), &mut lines);
        insta::with_settings!(
            { snapshot_path => "../tests/cli/snapshots", prepend_module_to_snapshot => false },
            { insta::assert_snapshot!(lines.join("\n")) }
        );
    }
}
