//! Claude's own terminal UI. It has no channel for a program, so hooks bring its dialogs, its transcript
//! shows what became of them, and its inbox socket takes messages. None of this has any I/O.

pub(crate) mod arguments;
mod calls;
pub(crate) mod codec;
mod dialogs;
pub(crate) mod frames;
mod messages;
pub(crate) mod plugin;
mod sub_agents;
#[cfg(test)]
mod tests;
mod turn;
mod uncarried;
