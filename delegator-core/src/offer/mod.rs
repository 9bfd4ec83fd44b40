//! What the owner can do now. Deciding runs the very checks that make the offers, so a page or a tool
//! that draws the offers shows no action that would be refused.

pub(crate) mod launch;
pub(crate) mod record;
pub(crate) mod session;
