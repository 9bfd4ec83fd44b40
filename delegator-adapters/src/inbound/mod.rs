//! What an agent calls by itself, with no bridge between: its hooks, and its MCP tools.

pub mod hooks;
#[cfg(feature = "mcp")]
pub mod mcp;
