//! A real agent, set up to talk to the scripted model alone.

use std::path::Path;

use delegator_core::Provider;

use crate::{
    config::{Config, Reviewed},
    os::environment::Environment,
    provider::{agent::AgentError, registry::Providers},
    scripted_model::{Sandbox, ScriptedModel},
    start::{Candidate, Machine, StartError},
};

/// A real agent with a throwaway home, whose only model is a script on loopback.
pub struct Rehearsal {
    model: ScriptedModel,
    pub(super) sandbox: Sandbox,
    provider: Provider,
}

impl Rehearsal {
    /// The providers that the scripted model can have ask both questions and permissions.
    pub const PROVIDERS: &[&str] = &["codex", "claude"];

    /// Sets one up for one of the [`PROVIDERS`](Self::PROVIDERS).
    ///
    /// # Errors
    ///
    /// For any other provider, or if there is no port or temporary folder to be had.
    pub fn new(provider: &Provider) -> Result<Self, StartError> {
        if !Self::supports(provider) {
            return Err(AgentError::Setting(format!(
                "only {} can be checked, not {provider}",
                Self::PROVIDERS.join(" and ")
            ))
            .into());
        }
        let failed = |source| StartError::Io {
            action: "set up a scripted model in",
            path: std::env::temp_dir(),
            source,
        };
        let model = ScriptedModel::start().map_err(failed)?;
        Ok(Self {
            sandbox: Sandbox::new(provider.as_str(), &model).map_err(failed)?,
            model,
            provider: provider.clone(),
        })
    }

    /// Whether this is one of the [`PROVIDERS`](Self::PROVIDERS).
    pub fn supports(provider: &Provider) -> bool {
        Self::PROVIDERS.contains(&provider.as_str())
    }

    /// The model, to give it steps and to see what it was sent.
    pub fn model(&self) -> &ScriptedModel {
        &self.model
    }

    /// The agent, set to run one turn on this prompt.
    ///
    /// # Errors
    ///
    /// If the executable is missing or cannot be run.
    pub async fn candidate(
        &self,
        executable: Option<&Path>,
        prompt: &str,
    ) -> Result<Candidate, StartError> {
        self.candidate_among(Providers::built_in(), executable, prompt).await
    }

    pub(super) async fn candidate_among(
        &self,
        providers: Providers,
        executable: Option<&Path>,
        prompt: &str,
    ) -> Result<Candidate, StartError> {
        let config = Config {
            executable: executable.map(Into::into),
            args: self.sandbox.args(),
            project: "demo".parse().ok(),
            prompt: Some(prompt.into()),
            once: true,
            allow_untested: true,
            ..Config::new(self.provider.clone(), self.sandbox.folder())
        };
        let machine = Machine::new(providers, Environment::only(self.sandbox.env()));
        machine.inspect(Reviewed::embedded(config)?).await
    }
}
