//! `log head|verify|export|replay|tail`.

use crate::{Done, app::App};

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

pub(crate) async fn run(_app: &App, command: Command) -> Done {
    match command {}
}
