//! A model that follows a script, on loopback, for running real agents with no account.
//!
//! One server speaks the Responses, Anthropic Messages, Gemini and Chat Completions APIs. Each
//! request from an agent takes the next [`Step`]; when none is left, the model says `Done.` and so
//! ends the turn.
//!
//! ```no_run
//! use delegator_adapters::scripted_model::{Sandbox, ScriptedModel, Step};
//!
//! let model = ScriptedModel::start()?;
//! model.play([Step::ask("db", "Which database?", &["Postgres", "SQLite"])]);
//! let sandbox = Sandbox::new("codex", &model)?;
//! // Run the agent in `sandbox.folder()`, with `sandbox.args()` and only `sandbox.env()`.
//! assert!(model.result_of("db").is_some_and(|result| result.contains("Postgres")));
//! # Ok::<(), std::io::Error>(())
//! ```

mod api;
mod request;
mod sandbox;
mod server;
mod step;

pub use request::ModelRequest;
pub use sandbox::Sandbox;
pub use server::ScriptedModel;
pub use step::{FormField, Gate, Step};
