//! What each command does at each stage. The snapshot is the specification.

use std::fmt::Write;

use delegator_core::{
    Caller, Command, Fact, RecordId, Stage,
    testing::{self, Running, Scenario},
};

use crate::scene::*;

const OWNERS: [&str; 10] = [
    "answer",
    "decline",
    "allow",
    "deny",
    "cancel",
    "history: accepted",
    "history: absent",
    "abandon",
    "forward",
    "end",
];
const BRIDGES: [&str; 11] = [
    "claim",
    "another claim",
    "accepted",
    "finished",
    "aborted",
    "discarded",
    "not_written",
    "request_gone",
    "ran",
    "unreachable",
    "exit",
];

fn command(word: &str, record: RecordId, agent: &Running) -> (Caller, Command) {
    let (transport, bridge) = (agent.transport, agent.bridge.clone());
    match word {
        "answer" => (owner(), answer(record)),
        "decline" => (owner(), Command::Decline { record }),
        "allow" => (owner(), Command::Allow { record, choice: None }),
        "deny" => (owner(), Command::Deny { record, reason: None }),
        "cancel" => (owner(), Command::Cancel { record }),
        "history: accepted" => (owner(), reconcile(record, Fact::Accepted)),
        "history: absent" => (owner(), reconcile(record, Fact::Absent)),
        "abandon" => (owner(), abandon(record)),
        "forward" => (owner(), Command::Forward { record }),
        "end" => (owner(), Command::End { session: transport.session, force: false }),
        "unreachable" => (owner(), Command::Presence { transport, reachable: false }),
        "claim" => (bridge, claim(record)),
        "another claim" => {
            (bridge, Command::Claim { record, claim: delegator_core::ClaimId(record.0) })
        }
        "exit" => (bridge, exit()),
        "read" => (agent.agent.clone(), Command::Read { record }),
        "acknowledge" => (agent.agent.clone(), Command::Acknowledge { record }),
        fact => (bridge, observe(record, fact.parse().unwrap())),
    }
}

/// Each row: a kind of record, and the commands that lead to its stage.
const ROWS: &[(&str, &[&str])] = &[
    ("question", &[]),
    ("question", &["end"]),
    ("question", &["answer"]),
    ("question", &["answer", "claim"]),
    ("question", &["answer", "claim", "accepted"]),
    ("question", &["answer", "claim", "accepted", "finished"]),
    ("question", &["answer", "claim", "accepted", "aborted"]),
    ("question", &["answer", "claim", "unreachable"]),
    ("question", &["answer", "claim", "exit"]),
    ("question", &["answer", "claim", "accepted", "exit"]),
    ("question", &["answer", "claim", "exit", "abandon"]),
    ("question", &["answer", "claim", "not_written"]),
    ("question", &["answer", "exit"]),
    ("question", &["request_gone"]),
    ("unsupported", &[]),
    ("permission", &[]),
    ("permission", &["allow", "claim", "not_written"]),
    ("permission", &["deny", "claim", "accepted", "ran"]),
    ("wake", &[]),
    ("wake", &["claim"]),
    ("wake", &["cancel"]),
    ("mail", &[]),
    ("mail", &["read"]),
    ("mail", &["read", "exit"]),
    ("mail", &["acknowledge"]),
];

fn reach(kind: &str, path: &[&str]) -> (Scenario, Running, RecordId) {
    let (mut scenario, ada) = started();
    let record = match kind {
        "question" => scenario.ask(&ada, testing::question()),
        "permission" => scenario.ask(&ada, testing::permission()),
        "unsupported" => {
            let (method, reason) = ("novel".into(), "unknown method".into());
            scenario.ask(&ada, delegator_core::Ask::Unsupported { method, reason })
        }
        _ => record_of(scenario.given(&owner(), send("1", "ada", kind == "wake"))),
    };
    for word in path {
        let (caller, command) = command(word, record, &ada);
        scenario.given(&caller, command);
    }
    (scenario, ada, record)
}

fn standing(scenario: &Scenario, record: RecordId) -> String {
    let record = scenario.record(record);
    format!("{}{}", record.stage, if record.open { "" } else { " (closed)" })
}

#[test]
fn every_stage_by_every_command() {
    let (mut table, mut stages) = (String::new(), std::collections::BTreeSet::new());
    for (kind, path) in ROWS {
        let (before, ada, record) = reach(kind, path);
        stages.insert(before.record(record).stage);
        writeln!(table, "{kind} after [{}]: {}", path.join(", "), standing(&before, record))
            .unwrap();
        let mut cells: Vec<(String, Vec<&str>)> = Vec::new();
        for word in OWNERS.into_iter().chain(BRIDGES).chain(["read", "acknowledge"]) {
            let (mut after, (caller, command)) = (before.clone(), command(word, record, &ada));
            let effect = match after.when(&caller, command) {
                Err(refusal) => format!("refused: {}", tag(&refusal)),
                Ok(_) if after.record(record) == before.record(record) => "unchanged".into(),
                Ok(_) if standing(&after, record) == standing(&before, record) => "noted".into(),
                Ok(_) => format!("-> {}", standing(&after, record)),
            };
            after.verify().unwrap();
            match cells.iter_mut().find(|(known, _)| *known == effect) {
                Some((_, words)) => words.push(word),
                None => cells.push((effect, vec![word])),
            }
        }
        cells.sort();
        for (effect, words) in cells {
            writeln!(table, "    {effect:34}{}", words.join(", ")).unwrap();
        }
    }
    assert_eq!(Vec::from_iter(stages), Stage::ALL);
    insta::assert_snapshot!(table);
}
