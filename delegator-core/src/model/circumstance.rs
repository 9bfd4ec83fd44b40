//! What a provider says about an action, beyond the action itself (R13).

use serde::{Deserialize, Serialize};

/// One thing that bears on a permission. A codec reports only what its provider said, or that the
/// provider did not say it. People and programs are shown them as [`Circumstances`](crate::Circumstances).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Circumstance {
    /// The environment or machine that it runs in, by the provider's name for it.
    Environment(String),
    /// The folder that the provider says it runs in. A command's own is in its action.
    Folder(String),
    /// A path that the provider says it touches.
    Path(String),
    /// A right that it would have beyond the agent's sandbox.
    Right(String),
    /// The provider's own title for the request. It is a caption, and may not be what runs.
    Title(String),
    /// The provider's own description of the request.
    Description(String),
    /// Something to weigh before allowing it, such as that it replaces a file.
    Warning(String),
    /// A part of the action that the provider does not reveal, such as "the command".
    Withheld(String),
    /// Anything else that the provider says about it.
    Detail {
        /// What it is, such as `server`.
        name: String,
        /// What the provider gave.
        value: String,
    },
    /// Some of its text held a secret answer, and reads `[secret]` in that place.
    Masked,
}

impl Circumstance {
    /// A [`Detail`](Self::Detail).
    pub fn detail(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self::Detail { name: name.into(), value: value.into() }
    }

    pub(crate) fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Environment(text)
            | Self::Folder(text)
            | Self::Path(text)
            | Self::Right(text)
            | Self::Title(text)
            | Self::Description(text)
            | Self::Warning(text)
            | Self::Withheld(text) => vec![text],
            Self::Detail { name, value } => vec![name, value],
            Self::Masked => Vec::new(),
        }
    }
}
