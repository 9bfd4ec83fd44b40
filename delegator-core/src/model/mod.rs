//! The nouns. A type that appears in an event is part of the stored format: its fields and their
//! order are frozen, and its enums grow only at the end.

pub(crate) mod authority;
pub(crate) mod circumstance;
pub(crate) mod erasure;
pub(crate) mod evidence;
pub(crate) mod launch;
pub(crate) mod message;
pub(crate) mod moment;
pub(crate) mod permission;
pub(crate) mod question;
pub(crate) mod receipt;
pub(crate) mod record;
pub(crate) mod refusal;
pub(crate) mod session;
pub(crate) mod stage;
pub(crate) mod stop;
pub(crate) mod terminal;

/// Declares a plain enum together with its one spelling, shared by JSON, flags and `Display`.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident, $what:literal { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// Every value, in declaration order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The spelling used in JSON and on the command line.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::name::Invalid;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let word = text.to_ascii_lowercase().replace(['-', ' '], "_");
                let found = Self::ALL.iter().find(|value| value.as_str() == word);
                found.copied().ok_or($crate::name::Invalid::new($what, concat!("one of:", $(" ", $word),*)))
            }
        }
    };
}
pub(crate) use words;
