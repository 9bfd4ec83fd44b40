//! One module for each command, with its arguments.

pub(crate) mod board;
mod bridge;
pub(crate) mod credentials;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod grants;
pub(crate) mod inbox;
mod listing;
pub(crate) mod log;
mod logging;
pub(crate) mod messages;
pub(crate) mod open;
pub(crate) mod permissions;
mod picker;
pub(crate) mod questions;
pub(crate) mod records;
pub(crate) mod report;
mod revoke;
pub(crate) mod run;
mod running;
mod secret;
pub(crate) mod serve;
pub(crate) mod sessions;
mod settings;
mod signals;
pub(crate) mod terminal;
mod typing;
mod waiting;

use clap::CommandFactory;
use delegator_adapters::{Code, provider::scripted};

use crate::{
    app::{App, failed_to},
    args::{Cli, Command},
    hints::{Done, Failure},
};

pub(crate) async fn run(app: App, command: Command) -> Done {
    match command {
        Command::Demo(args) => demo::run(app, args).await,
        Command::Codex(args) => terminal::run(&app, "codex", *args).await,
        Command::Claude(args) => terminal::run(&app, "claude", *args).await,
        Command::Attach(args) => terminal::attach(&app, args).await,
        Command::Run(args) => run::run(&app, *args).await,
        Command::Inbox(args) => inbox::run(&app, args).await,
        Command::Open(args) => open::run(&app, args).await,
        Command::Show(target) => records::show(&app, target).await,
        Command::Wait(args) => records::wait(&app, args).await,
        Command::Questions(command) => questions::run(app, command).await,
        Command::Permissions(command) => permissions::run(&app, command).await,
        Command::Cancel(target) => records::cancel(&app, target).await,
        Command::Reconcile(args) => records::reconcile(&app, args).await,
        Command::Messages(command) => messages::run(&app, command).await,
        Command::Board(command) => board::run(&app, command).await,
        Command::Sessions(command) => sessions::run(&app, command).await,
        Command::Grants(command) => grants::run(&app, command).await,
        Command::Credentials(command) => credentials::run(&app, command).await,
        Command::Log(command) => log::run(&app, command).await,
        Command::Doctor(args) => doctor::run(&app, args).await,
        Command::Serve(args) => serve::run(app, args).await,
        Command::Report(args) => report::run(&app, args).await,
        Command::Mcp => serve_mcp(&app).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "delegator", &mut script);
            app.out.show(&*String::from_utf8_lossy(&script), ToOwned::to_owned);
            Ok(())
        }
        #[cfg(unix)]
        Command::TerminalHook { socket } => {
            delegator_adapters::home::serve_hook(&socket);
            Ok(())
        }
        Command::ScriptedAgent { session } => {
            scripted::serve(session, std::io::stdin().lock(), std::io::stdout().lock())
                .map_err(failed_to("talk to the bridge"))
        }
    }
}

/// An agent's tools never fall back to the owner's token.
async fn serve_mcp(App { installation, .. }: &App) -> Done {
    if installation.token.is_none() && installation.token_file.is_none() {
        let hint = "`delegator run` sets this up. Otherwise set DELEGATOR_TOKEN from `credentials issue --scope message --session NAME`.";
        return Err(Failure::new(
            Code::NoToken,
            "an agent's tools need a token of their own",
            hint,
        ));
    }
    Ok(installation.serve_mail_tools().await?)
}
