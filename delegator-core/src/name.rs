//! Short names that are safe to print on one line.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::limits::NAME_BYTES_MAX;

/// Text that does not have the form its type needs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} must be {rule}")]
pub struct Invalid {
    what: &'static str,
    rule: &'static str,
}

impl Invalid {
    pub(crate) fn new(what: &'static str, rule: &'static str) -> Self {
        Self { what, rule }
    }
}

/// Whether a character can hide, reorder or restyle the text around it.
///
/// Stored names are checked against this list, so it is part of the format and never grows. To show
/// text, go by the longer list of [`TextKind`](crate::TextKind).
pub fn is_deceptive(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}'
                | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
                | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}'
        )
}

fn is_name(text: &str) -> bool {
    // Every entry has one, and nearly all are plain words.
    let is_plain = || text.bytes().all(|byte| byte.is_ascii_graphic());
    (1..=NAME_BYTES_MAX).contains(&text.len())
        && (is_plain() || (text.trim() == text && !text.chars().any(is_deceptive)))
}

/// What [`is_name`] takes, in JSON Schema's terms.
#[cfg(feature = "schema")]
fn add_name_rule(schema: &mut schemars::Schema) {
    const DECEPTIVE: &str = "\\u0000-\\u001f\\u007f-\\u009f\\u00ad\\u061c\\u180e\\u200b\\u200e\\u200f\
        \\u2028-\\u202e\\u2060-\\u206f\\ufeff\\ufff9-\\ufffb\u{e0000}-\u{e007f}";
    const SPACES: &str = " \\u00a0\\u1680\\u2000-\\u200a\\u202f\\u205f\\u3000";
    let (inner, outer) = (format!("[^{DECEPTIVE}]"), format!("[^{DECEPTIVE}{SPACES}]"));
    schema.insert("minLength".into(), 1.into());
    schema.insert("maxLength".into(), NAME_BYTES_MAX.into());
    schema.insert("pattern".into(), format!("^{outer}({inner}*{outer})?$").into());
}

/// Parses a name from the reader's own buffer.
struct NameVisitor<T>(fn(&str) -> Result<T, Invalid>);

impl<T> de::Visitor<'_> for NameVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        self.0(text).map_err(E::custom)
    }
}

// Every entry, receipt and view repeats several names, so copies share their text.
macro_rules! names {
    ($($(#[$doc:meta])* $name:ident = $what:literal,)*) => {$(
        $(#[$doc])*
        ///
        /// It is 1 to 128 bytes, with no control character and no space at either end.
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[cfg_attr(feature = "schema", schemars(transform = add_name_rule))]
        pub struct $name(Arc<str>);

        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// The nearest valid name, for text that nobody typed as one, such as a folder's name.
            pub fn lossy(text: &str) -> Self {
                if is_name(text) {
                    return Self(text.into());
                }
                let text = text.replace(is_deceptive, "_");
                let text = text[..text.floor_char_boundary(NAME_BYTES_MAX)].trim();
                Self(if text.is_empty() { "_" } else { text }.into())
            }
        }

        impl TryFrom<String> for $name {
            type Error = Invalid;

            fn try_from(text: String) -> Result<Self, Invalid> {
                text.parse()
            }
        }

        impl FromStr for $name {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                if !is_name(text) {
                    let rule = "1 to 128 bytes, with no control character and no space at either end";
                    return Err(Invalid::new($what, rule));
                }
                Ok(Self(text.into()))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.0)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(NameVisitor(Self::from_str))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    )*};
}

names! {
    /// The boundary of credentials, mail and session names.
    Project = "a project",
    /// A piece of work within a project.
    Task = "a task",
    /// A session's name, unique among its project's open sessions.
    SessionName = "a session name",
    /// The kind of agent, such as `codex`. The set is open.
    Provider = "a provider",
    /// The machine that a session runs on.
    Device = "a device",
    /// Says who holds a credential.
    Label = "a label",
    /// A member of a team. Whoever issues a credential says whose it is.
    Person = "a person's name",
    /// The provider's own id for a session.
    NativeSession = "a native session id",
    /// The id that a caller mints for a command, so that a retry keeps its identity (R10).
    RequestKey = "a request id",
}
