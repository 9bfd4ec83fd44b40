//! The outside of Delegator: agents' protocols, the bridge, the hub and MCP.

pub mod provider;
