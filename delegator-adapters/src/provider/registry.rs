//! The kinds of agent that a program knows, by name.

use std::{collections::BTreeMap, fmt, sync::Arc};

use delegator_core::Provider;

use super::agent::{Agent, AgentError};

/// The agents that a config's `provider` can name.
///
/// One that you add is treated as the built-in ones are. It has to meet the five start conditions,
/// is killed with its bridge, is reaped after a crash, and is asked for its history by `reconcile`.
///
/// ```
/// use delegator_adapters::provider::{Codex, Providers};
///
/// let providers = Providers::default().with(Codex);
/// assert!(providers.get(&"codex".parse()?).is_ok());
/// assert!(providers.get(&"claude".parse()?).is_err());
/// # Ok::<(), delegator_core::Invalid>(())
/// ```
#[derive(Clone, Default)]
pub struct Providers(BTreeMap<Provider, Arc<dyn Agent>>);

impl Providers {
    /// Those whose cargo features are on. [`default`](Self::default) has none.
    pub fn built_in() -> Self {
        let providers = Self::default();
        #[cfg(feature = "acp")]
        let providers = providers.with(super::acp::Acp);
        #[cfg(feature = "claude")]
        let providers = providers.with(super::claude::Claude);
        #[cfg(feature = "codex")]
        let providers = providers.with(super::codex::Codex);
        #[cfg(feature = "testing")]
        let providers = providers.with(super::scripted::Scripted);
        providers
    }

    /// Adds an agent under its [name](Agent::provider), in place of any other of that name.
    #[must_use]
    pub fn with(mut self, agent: impl Agent + 'static) -> Self {
        self.0.insert(agent.provider(), Arc::new(agent));
        self
    }

    /// The agent of this name.
    ///
    /// # Errors
    ///
    /// If there is none. The error names those that there are.
    pub fn get(&self, provider: &Provider) -> Result<Arc<dyn Agent>, AgentError> {
        self.0.get(provider).cloned().ok_or_else(|| {
            let known = self.names().map(Provider::as_str).collect::<Vec<_>>().join(", ");
            AgentError::Setting(format!(
                "there is no provider {provider}; the providers are: {known}"
            ))
        })
    }

    /// Their names, in order.
    pub fn names(&self) -> impl Iterator<Item = &Provider> {
        self.0.keys()
    }
}

impl fmt::Debug for Providers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
