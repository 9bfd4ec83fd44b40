//! Reports Working and Idle only when they change.

use super::outputs::Outputs;
use crate::provider::codec::Output;

#[derive(Default)]
pub(crate) struct Activity {
    working: bool,
}

impl Activity {
    /// Ends a call. Idle comes after its evidence, so a bridge that leaves on Idle misses none.
    pub(crate) fn report(&mut self, working: bool, mut out: Outputs) -> Vec<Output> {
        self.note(working, &mut out);
        out.into_vec()
    }

    pub(crate) fn note(&mut self, working: bool, out: &mut Outputs) {
        if std::mem::replace(&mut self.working, working) != working {
            out.push(if working { Output::Working } else { Output::Idle });
        }
    }
}
