//! The bounds that keep a codec's memory, and its patience, finite whatever an agent sends.

/// Requests, or messages, that a codec follows at once. More are refused.
pub(crate) const OPEN_MAX: usize = 1024;
/// Entries in a [`Recent`](super::recent::Recent) table. One more pushes the oldest out.
pub(crate) const RECENT_MAX: usize = 256;
/// Agents retry a rejected key for minutes. The first rejection may only be a token to refresh.
pub(crate) const REJECTIONS_MAX: u64 = 2;
