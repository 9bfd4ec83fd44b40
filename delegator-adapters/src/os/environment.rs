//! The variables that an agent is started with.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
    process::Command,
};

/// Holds the URL of a team's database, perhaps with its password.
pub(crate) const STORE_VARIABLE: &str = "DELEGATOR_STORE";

/// An agent's whole environment. Delegator's own credentials are never in it.
#[derive(Clone)]
pub struct Environment(Vec<(OsString, OsString)>);

impl Environment {
    /// This process's variables, so that the user's own sign-in and settings apply.
    pub fn inherited() -> Self {
        Self::only(std::env::vars_os())
    }

    /// These variables and no others.
    pub fn only(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let is_credential = |name: &OsString| {
            let name = name.to_string_lossy().to_ascii_uppercase();
            name.starts_with("DELEGATOR_TOKEN") || name == STORE_VARIABLE
        };
        Self(variables.into_iter().filter(|(name, _)| !is_credential(name)).collect())
    }

    /// The value of a variable; empty if it is not set.
    #[cfg(feature = "home")]
    pub(crate) fn get(&self, name: &str) -> OsString {
        self.0
            .iter()
            .rfind(|(known, _)| is_same_name(known, name))
            .map(|(_, value)| value.clone())
            .unwrap_or_default()
    }

    /// The same, with this value for a variable. An empty one unsets it.
    pub(crate) fn with(mut self, name: &str, value: &OsStr) -> Self {
        self.0.retain(|(known, _)| !is_same_name(known, name));
        self.0.extend((!value.is_empty()).then(|| (name.into(), value.into())));
        self
    }

    /// The same, without what a hub has for its own database.
    #[cfg(feature = "hub")]
    pub(crate) fn without_database_password(self) -> Self {
        self.with("PGPASSWORD", "".as_ref())
    }

    pub(crate) fn variables(&self) -> Vec<(OsString, OsString)> {
        self.0.clone()
    }

    pub(crate) fn command(&self, program: &Path) -> Command {
        let needs_node = cfg!(windows) && super::npm::is_script(program);
        let mut command = Command::new(if needs_node { Path::new("node") } else { program });
        command.args(needs_node.then_some(program));
        command.env_clear().envs(self.variables());
        command
    }
}

/// Windows ignores the case of a variable's name.
pub(crate) fn is_same_name(known: &OsStr, name: &str) -> bool {
    if cfg!(windows) { known.eq_ignore_ascii_case(name) } else { known == name }
}
