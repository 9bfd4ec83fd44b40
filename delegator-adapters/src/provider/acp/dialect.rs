//! The agents whose habits are known. The protocol leaves most of a call's meaning to its agent.

pub(super) const GEMINI_VERSION: &str = "0.72.0";
pub(super) const OPENCODE_VERSION: &str = "1.19.5";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Dialect {
    Gemini,
    Opencode,
    /// Any other agent, which is read only by what the protocol says.
    #[default]
    Standard,
}

impl Dialect {
    /// By the name that the agent gives itself.
    pub(super) fn of(name: &str) -> Self {
        match name {
            "gemini-cli" => Self::Gemini,
            "OpenCode" => Self::Opencode,
            _ => Self::Standard,
        }
    }
}
