//! Where there are no Unix sockets and terminals, these commands are refused by name.

use delegator_adapters::Code;

use super::{Args, AttachArgs};
use crate::{
    app::App,
    hints::{Done, Failure},
};

pub(in crate::commands) async fn run(_: &App, agent: &str, _: Args) -> Done {
    let hint = format!(
        "`delegator run {agent}` starts it without its UI, and `delegator inbox --follow` or \
         `delegator open` answers it."
    );
    refuse(agent, &hint)
}

pub(in crate::commands) async fn attach(_: &App, _: AttachArgs) -> Done {
    let hint = "`delegator sessions log NAME --follow` shows what it does, and `delegator open` \
                lets you talk to it.";
    refuse("attach", hint)
}

fn refuse(command: &str, hint: &str) -> Done {
    let why = "an agent's terminal UI can be bridged on Linux and macOS only";
    let message = format!("`delegator {command}` does not work on Windows: {why}");
    Err(Failure::new(Code::NoTerminal, message, hint))
}
