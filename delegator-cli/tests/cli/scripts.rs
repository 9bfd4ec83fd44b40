//! What the scripted agent is told to do.

use delegator_adapters::provider::scripted::Step;
use delegator_core::{Action, Ask, Choice, Field, FieldKind, Permission, Question, Reach};

use crate::support::{Running, World};

pub(crate) fn form(kinds: &[FieldKind]) -> Ask {
    Ask::Question(Question::new(kinds.iter().map(|kind| Field::new(*kind, "What?")).collect()))
}

pub(crate) fn question(prompt: &str) -> Ask {
    Ask::Question(Question::new(vec![Field::new(FieldKind::Text, prompt)]))
}

pub(crate) fn permission(command: &str) -> Ask {
    let choices = [Reach::Once, Reach::Session]
        .map(|reach| Choice { label: format!("Allow ({reach})"), reach })
        .into();
    Ask::Permission(Permission {
        action: Action::Command { command: command.into(), folder: None },
        reason: None,
        choices,
        passes_reason: true,
    })
}

pub(crate) fn ask(ask: Ask) -> Step {
    Step::Ask(vec![ask])
}

pub(crate) fn script(steps: &[Step]) -> String {
    serde_json::to_string(steps).unwrap()
}

/// `run scripted`, ready, with these steps as its first turn.
pub(crate) fn agent(world: &World, steps: &[Step], flags: &[&str]) -> Running {
    let running = world.start(&[&["run", "scripted", &script(steps)], flags].concat());
    running.event("ready");
    running
}

/// The replies that reached the agent, in its own words.
pub(crate) fn received(running: &Running) -> Vec<String> {
    let said = running.lines().into_iter().filter_map(|line| {
        Some(line["text"].as_str()?.strip_prefix("I received your reply: ")?.to_owned())
    });
    said.collect()
}
