//! Where there are no Unix sockets and terminals, these commands are refused by name.

use delegator_adapters::Code;

use super::{Args, AttachArgs};
use crate::{
    app::App,
    hints::{Done, Failure},
};

pub(in crate::commands) async fn run(_: &App, agent: &str, _: Args) -> Done {
    refuse(format!("`delegator run {agent}` starts it without its UI."))
}

pub(in crate::commands) async fn attach(_: &App, _: AttachArgs) -> Done {
    refuse("`delegator sessions log NAME --follow` shows what it does.".into())
}

fn refuse(hint: String) -> Done {
    Err(Failure::new(
        Code::NoTerminal,
        "an agent's terminal UI can be bridged on Linux and macOS only",
        hint,
    ))
}
