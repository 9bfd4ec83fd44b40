//! What every handshake keeps track of.

/// The name under which agents know Delegator's MCP server, and Delegator as their client.
pub(crate) const CLIENT_NAME: &str = "delegator";

/// The handshake request whose response has yet to come. A handshake sends one request at a time
/// and none twice, so a request's name also serves as its id.
#[derive(Default)]
pub(crate) struct Awaited(Option<&'static str>);

impl Awaited {
    pub(crate) fn set(&mut self, name: &'static str) {
        self.0 = Some(name);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.is_some()
    }

    /// The awaited request's name, if a response with this id answers it. It is then awaited no more.
    pub(crate) fn take(&mut self, id: &str) -> Option<&'static str> {
        self.0.take_if(|name| *name == id)
    }
}
