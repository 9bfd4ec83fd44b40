//! Starting an agent under a bridge: a reviewed config, a measured executable, an identity receipt,
//! the owner's grant and start signal, and only then a process. Begin at [`Machine`].

pub(crate) mod begun;
mod candidate;
pub(crate) mod error;
mod executable;
mod known_files;
mod machine;
mod request;
mod resume;
mod started;

pub use candidate::Candidate;
pub use error::StartError;
pub use executable::Checks;
pub use machine::Machine;
pub use request::{Another, StartRequest};
pub use resume::Resumption;
pub use started::Started;

pub use crate::{
    config::{Config, Reviewed},
    os::environment::Environment,
};
