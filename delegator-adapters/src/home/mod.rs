//! Delegator as a user has it: their data folder, their hub and their token. Whatever the
//! `delegator` command does with those, it does through an [`Installation`].

mod address;
#[cfg(all(feature = "terminal", unix))]
mod attaching;
#[cfg(feature = "doctor")]
mod checks;
mod claim;
#[cfg_attr(not(feature = "postgres"), path = "no_database.rs")]
mod database;
mod erasing;
mod error;
mod folder;
#[cfg(feature = "hub")]
mod host;
mod installation;
mod leftovers;
mod local_hub;
mod log;
#[cfg(feature = "hub")]
mod owner_token;
mod program;
mod requests;
mod resuming;
mod runs;
#[cfg(all(feature = "postgres", feature = "push"))]
mod sealed_pushes;
#[cfg(feature = "hub")]
mod seat;
#[cfg(feature = "hub")]
mod serving;
mod settings;
#[cfg(feature = "postgres")]
mod team;
#[cfg(all(feature = "terminal", unix))]
mod terminal;
mod update;

pub use address::HubAddress;
pub use erasing::ErasureReport;
pub use error::HomeError;
pub use folder::Home;
pub use installation::Installation;
pub use resuming::Resumed;
#[cfg(feature = "hub")]
pub use serving::Serving;
pub use settings::HubSettings;
#[cfg(feature = "postgres")]
pub use team::TeamHub;
#[cfg(all(feature = "terminal", unix))]
pub use terminal::Visit;
pub use update::Update;

#[cfg(all(feature = "terminal", unix))]
pub use crate::terminal::hook::{HOOK_ARGUMENT, serve_hook};
