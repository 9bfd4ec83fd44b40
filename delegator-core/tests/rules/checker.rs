//! The checker passes whatever the core decides, and names the rule in a log that was edited.

use std::collections::BTreeSet;

use delegator_core::{
    Checker, Command, Entry, Erasure, ErasureTarget, Event, Fact, Manner, News, RecordChange,
    RecordId, Reply, Rule, Source, Stage, Step, TextPlace,
    testing::{self, commands, seeded},
};
use proptest::prelude::*;

use crate::scene::*;

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn passes_every_story(story in commands(160)) {
        let mut checker = Checker::default();
        walk(&story, |moment| {
            for entry in moment.result.iter().flat_map(|(decision, _)| decision.entries()) {
                checker.check(entry).unwrap_or_else(|violation| panic!("{violation}: {entry:?}"));
            }
        });
    }
}

/// A question's whole trail, then an exit with another pending, then a resume.
fn honest_log() -> Vec<Entry> {
    let (mut scene, ada) = started();
    scene.given(&ada.bridge, Command::from(News::Announced(Manner::default())));
    let record = scene.ask(&ada, testing::question());
    scene.given(&owner(), answer(record));
    scene.given(&ada.bridge, claim(record));
    scene.given(&owner(), Command::Cancel { record });
    scene.given(&ada.bridge, observe(record, Fact::Accepted));
    scene.given(&ada.bridge, observe(record, Fact::Finished));
    scene.ask(&ada, testing::question());
    scene.given(&ada.bridge, exit());
    scene.begin(resuming(&ada)).unwrap();
    scene.verify().unwrap();
    scene.log().to_vec()
}

/// The position of the first entry whose event holds this text.
fn find(log: &[Entry], text: &str) -> usize {
    log.iter().position(|entry| format!("{:?}", entry.event).contains(text)).unwrap()
}

fn parts(entry: &mut Entry) -> (&mut RecordId, &mut RecordChange, &mut Option<Step>) {
    let Event::Record { id, change, step } = &mut entry.event else { panic!("not a record's") };
    (id, change, step)
}

fn break_rule(rule: Rule, log: &mut Vec<Entry>) {
    let [asked, answered, claimed, cancelled, accepted, ended] =
        ["Pending", "Answered", "Claimed", "CancelRequested", "Accepted", "Ended"]
            .map(|text| find(log, text));
    match rule {
        Rule::R1 => drop(log.remove(accepted)),
        Rule::R2 => drop(log.remove(answered)),
        Rule::R3 => log.insert(claimed, log[claimed].clone()),
        Rule::R4 => log[claimed].by = log[answered].by.clone(),
        Rule::R5 => {
            if let RecordChange::Observed { evidence, .. } = parts(&mut log[accepted]).1 {
                evidence.source = Source::Bridge;
            }
        }
        Rule::R6 => {
            let allow = Reply::Allow { choice: 0, reach: delegator_core::Reach::Once };
            *parts(&mut log[answered]).1 = RecordChange::Replied(allow);
        }
        Rule::R7 => log[asked].by = log[answered].by.clone(),
        Rule::R8 => log[answered].by = log[asked].by.clone(),
        Rule::R9 => drop(log.drain(ended..ended + 3)),
        Rule::R10 => log.insert(asked, log[asked].clone()),
        Rule::R11 => {
            *parts(&mut log[cancelled]).2 = Some(Step { stage: Stage::Cancelled, open: false })
        }
        Rule::R12 => drop(log.remove(ended + 1)),
        Rule::R13 => {
            let mut late = log[claimed].clone();
            let (_, change, step) = parts(&mut late);
            *change = RecordChange::Described(vec![delegator_core::Circumstance::Masked]);
            *step = None;
            log.insert(claimed, late);
        }
        Rule::R14 => drop(log.remove(find(log, "Departed"))),
        Rule::R15 => {
            let mut lost = log[accepted].clone();
            if let (_, RecordChange::Observed { evidence, .. }, step) = parts(&mut lost) {
                evidence.fact = Fact::AnsweredInTerminal;
                *step = Some(Step { stage: Stage::NotDelivered, open: false });
            }
            log.insert(accepted, lost);
        }
        Rule::R16 => {
            let texts = vec![TextPlace::new(log[asked].seq, 0)];
            let event = Event::Erased(Erasure::new(ErasureTarget::Text, "A leak", texts).into());
            log.insert(claimed, Entry { event, ..log[answered].clone() });
        }
        _ => panic!("{rule} has no edit here"),
    }
}

#[test]
fn names_the_rule_that_an_edit_breaks() {
    for rule in Rule::ALL {
        let (mut log, mut checker) = (honest_log(), Checker::default());
        break_rule(*rule, &mut log);
        (1..).zip(&mut log).for_each(|(seq, entry)| entry.seq = seq);
        let violation = log.iter().try_for_each(|entry| checker.check(entry)).unwrap_err();
        assert_eq!(violation.rule, *rule, "{violation}");
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    /// Such a log is sure to break some rule. What counts is that later entries are still judged.
    #[test]
    fn goes_on_through_any_jumble_of_entries(log in Just(honest_log()).prop_shuffle()) {
        let (mut checker, mut state) = (Checker::default(), delegator_core::State::default());
        let (mut seen, mut accepted) = (BTreeSet::new(), BTreeSet::new());
        for (seq, entry) in (1..).zip(log.iter().chain(&honest_log()).chain(&log)) {
            let entry = Entry { seq, ..entry.clone() };
            let passes = checker.check(&entry).is_ok();
            state.apply(&entry);
            match entry.event {
                Event::Record { id, change: RecordChange::Opened(_), .. } => {
                    seen.insert(id);
                    assert!(!passes || accepted.insert(id), "entry {seq} opens a record again");
                }
                Event::Record { id, .. } => {
                    assert!(!passes || seen.contains(&id), "entry {seq} precedes its record");
                }
                _ => {}
            }
        }
    }
}
