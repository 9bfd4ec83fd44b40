//! What this machine can start, and with what.

use std::sync::Arc;

use delegator_core::{Device, RecordId, RecordView};

use super::{candidate::Candidate, error::StartError, executable::Checks, started::Started};
use crate::{
    bridge::recovery,
    config::{Config, Reviewed},
    link::{Link, LinkError},
    os::{self, environment::Environment},
    provider::registry::Providers,
};

/// The machine that agents run on: the providers that it knows, the environment that it gives them,
/// and the executables that have been checked on it. It starts agents and clears up after them.
///
/// ```no_run
/// use delegator_adapters::{Direct, start::{Config, Machine}};
/// use delegator_core::Caller;
/// use delegator_store::{Ledger, SledStore};
///
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let ledger = Ledger::open(SledStore::open("ledger")?).await?;
/// let link = Direct::link(&ledger, Caller::host("my tool"));
/// let machine = Machine::default();
/// machine.recover(&link).await?; // In case this program crashed last time.
///
/// let config = Config::new("claude".parse()?, std::env::current_dir()?);
/// machine.start(&link, config).await?.run(|notice| println!("{notice:?}")).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Machine {
    providers: Providers,
    pub(crate) environment: Environment,
    pub(crate) device: Device,
    checks: Option<Checks>,
}

impl Default for Machine {
    /// The built-in providers, with this process's environment.
    fn default() -> Self {
        Self::new(Providers::built_in(), Environment::inherited())
    }
}

impl Machine {
    /// A machine that knows these providers, and starts them with this environment.
    pub fn new(providers: Providers, environment: Environment) -> Self {
        Self { providers, environment, device: os::device(), checks: None }
    }

    /// Trusts the executables that have passed a check, beside the tested versions.
    #[must_use]
    pub fn with_checks(self, checks: Checks) -> Self {
        Self { checks: Some(checks), ..self }
    }

    /// Goes by this name in the log, rather than by [`os::device`]. A config's own comes first.
    #[must_use]
    pub fn named(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The providers that it knows.
    pub fn providers(&self) -> &Providers {
        &self.providers
    }

    /// Measures what a config would start. It runs the executable for its version alone.
    ///
    /// # Errors
    ///
    /// If the provider, the executable, the folder or a setting is wrong.
    pub async fn inspect(&self, mut reviewed: Reviewed) -> Result<Candidate, StartError> {
        reviewed.config.device.get_or_insert_with(|| self.device.clone());
        let environment = self.environment.clone();
        Candidate::measure(&self.providers, reviewed, self.checks.as_ref(), environment).await
    }

    /// Meets all five start conditions as the owner, and starts the agent, with no mail tools.
    ///
    /// # Errors
    ///
    /// As [`inspect`](Self::inspect), or the refusal that names the condition that failed.
    pub async fn start(&self, link: &Arc<dyn Link>, config: Config) -> Result<Started, StartError> {
        self.inspect(Reviewed::embedded(config)?).await?.start_as_owner(link).await
    }

    /// Reads the provider's own history for an Uncertain or abandoned record, and records what it
    /// proves, or that it proves nothing. It writes nothing to any agent.
    ///
    /// # Errors
    ///
    /// If the record is in another stage, or its session ran on another machine.
    pub async fn reconcile(
        &self,
        link: &Arc<dyn Link>,
        record: RecordId,
    ) -> Result<RecordView, LinkError> {
        recovery::reconcile_among(&self.providers, link, record, &self.device, &self.environment)
            .await
    }
}
