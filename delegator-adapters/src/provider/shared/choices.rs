//! The ways to allow an action, each with the native reply that picks it.

use delegator_core::{Action, Ask, Choice, Permission, Reach};
use serde_json::Value;

use crate::provider::codec::Undeliverable;

/// Narrowest first.
#[derive(Default)]
pub(crate) struct NativeChoices(Vec<(Choice, Value)>);

impl NativeChoices {
    pub(crate) fn once(native: Value) -> Self {
        let mut offer = Self::default();
        offer.add(Reach::Once, "Allow once", native);
        offer
    }

    pub(crate) fn add(&mut self, reach: Reach, label: impl Into<String>, native: Value) {
        let at = self.0.partition_point(|(choice, _)| choice.reach <= reach);
        self.0.insert(at, (Choice { label: label.into(), reach }, native));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn ask(&self, action: Action, reasons: Vec<String>, passes_reason: bool) -> Ask {
        Ask::Permission(Permission {
            action,
            reason: (!reasons.is_empty()).then(|| reasons.join("\n")),
            choices: self.0.iter().map(|(choice, _)| choice.clone()).collect(),
            passes_reason,
        })
    }

    /// How far a native reply reaches, if it is one of the choices.
    pub(crate) fn reach_of(&self, native: &Value) -> Option<Reach> {
        self.0.iter().find(|(_, offered)| offered == native).map(|(choice, _)| choice.reach)
    }

    /// The native reply for a choice, which must reach exactly as far as the owner was told.
    pub(crate) fn pick(&self, choice: u32, reach: Reach) -> Result<Value, Undeliverable> {
        match self.0.get(choice as usize) {
            Some((offered, native)) if offered.reach == reach => Ok(native.clone()),
            _ => Err(Undeliverable("the agent did not offer this choice".into())),
        }
    }
}
