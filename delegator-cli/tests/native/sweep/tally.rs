//! The totals of a sweep.

use std::{collections::BTreeMap, fmt, time::Duration};

use super::{plan::Plan, trial::Outcome};

#[derive(Default)]
pub(super) struct Tally {
    counts: BTreeMap<String, usize>,
    noticed: Vec<Duration>,
}

impl Tally {
    pub(super) fn add(&mut self, plan: &Plan, outcome: &Outcome) {
        let mut rows = vec![
            format!("victim: {:?}", plan.victim),
            format!("delivery: {:?}", plan.delivery),
            format!("after the kill: {}", outcome.after_kill),
            format!("final stage: {}", outcome.at_last),
        ];
        if outcome.after_kill == "uncertain" {
            rows.push(format!("uncertain became: {}", outcome.at_last));
        }
        if outcome.forwarded {
            rows.push("forwarded, and received once".into());
        }
        for row in rows {
            *self.counts.entry(row).or_default() += 1;
        }
        self.noticed.extend(outcome.noticed);
        self.noticed.sort();
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (row, count) in &self.counts {
            writeln!(f, "{count:>5}  {row}")?;
        }
        if let Some(longest) = self.noticed.last() {
            let median = self.noticed[self.noticed.len() / 2];
            writeln!(f, "a killed bridge was noticed in: median {median:?}, longest {longest:?}")?;
        }
        Ok(())
    }
}
