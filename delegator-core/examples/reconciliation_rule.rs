//! Property-tests a reconciliation rule of your own, and shrinks a wrong one to its mistake.

use delegator_core::{Basis, Delivery, Evidence, Fact, Stage, Step, Verdict, judge, testing};
use proptest::{
    collection::vec,
    prop_assert,
    test_runner::{TestError, TestRunner},
};

type Rule = fn(&Delivery, &Evidence) -> Verdict;

/// Stricter than the built-in rule: inferred evidence acknowledges nothing.
fn direct_only(delivery: &Delivery, evidence: &Evidence) -> Verdict {
    match (evidence.fact, evidence.basis) {
        (Fact::Accepted, Basis::Inferred) => Verdict::default(),
        _ => judge(delivery, evidence),
    }
}

/// The usual mistake: the turn ended well, so the answer must have arrived.
fn optimistic(delivery: &Delivery, evidence: &Evidence) -> Verdict {
    match evidence.fact {
        Fact::Finished => {
            Verdict { step: Some(Step { stage: Stage::Completed, open: false }), outcome: None }
        }
        _ => judge(delivery, evidence),
    }
}

/// R5: whatever is seen, in whatever order, nothing is Completed that was never accepted.
fn counterexample(rule: Rule) -> Option<Vec<Evidence>> {
    let result =
        TestRunner::new(testing::seeded(2000)).run(&vec(testing::evidence(), 0..12), |seen| {
            let last = seen
                .iter()
                .fold(Delivery::submitted(), |now, evidence| now.after(rule(&now, evidence)));
            prop_assert!(
                last.stage != Stage::Completed
                    || seen.iter().any(|evidence| evidence.fact == Fact::Accepted)
            );
            Ok(())
        });
    match result {
        Ok(()) => None,
        Err(TestError::Fail(_, shrunk)) => Some(shrunk),
        Err(aborted) => panic!("{aborted}"),
    }
}

fn main() {
    assert_eq!(counterexample(direct_only), None);

    let shrunk = counterexample(optimistic).expect("the optimistic rule is wrong");
    let facts: Vec<_> = shrunk.iter().map(|evidence| evidence.fact).collect();
    println!("The optimistic rule reads Completed after nothing but {facts:?}.");
    assert_eq!(facts, [Fact::Finished]);
}
