//! The core's rules: as properties of any story, as tables, and as single cases.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as the test may")]

mod bridges;
mod cases;
mod checker;
mod erasing;
mod json;
mod limits;
mod listings;
mod mail;
mod masking;
mod offers;
mod partial_state;
mod people;
mod presence;
mod projects;
mod properties;
mod queue;
mod revoking;
mod rows;
mod scene;
mod scopes;
mod search;
mod stages;
mod starting;
mod stops;
mod terminal;
mod tidying;
mod timeline;
mod watching;
