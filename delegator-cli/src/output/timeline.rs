//! A session's timeline, for people.

use console::style;
use delegator_core::{
    Action, ActionResult, ActionView, AllowedBy, EndCause, Gap, GapCause, NativeRequest,
    RecordView, TimelineEntry, TimelineKind, TurnOutcome,
};

use super::{permission, record, text};

/// Words a timeline's entries, which it is given in order.
#[derive(Default)]
pub(crate) struct Narrator {
    /// The action that was last spelled out, so that its result need not repeat it.
    latest: Option<Action>,
}

impl Narrator {
    pub(crate) fn tell(&mut self, entry: &TimelineEntry) -> String {
        let thread = entry.thread.as_ref().map(|name| match name.as_str() {
            NativeRequest::OTHER_CONVERSATION => format!("(in {name}) "),
            _ => format!("(sub-agent {}) ", text::line(name)),
        });
        let (at, thread) = (style(text::second(entry.at)).dim(), thread.unwrap_or_default());
        let what = match (&entry.action, &entry.record) {
            (Some(action), _) => self.action(entry, action),
            (_, Some(record)) => self.record(record),
            _ => {
                self.latest = None;
                plain(entry)
            }
        };
        format!("{at}  {thread}{what}")
    }

    fn action(&mut self, entry: &TimelineEntry, view: &ActionView) -> String {
        let is_spelled_out = self.latest.take().as_ref() == Some(&view.action);
        if entry.kind != TimelineKind::Result {
            self.latest = Some(view.action.clone());
            return action(&view.action);
        }
        let result = format!("{}\n{}", result(view), text::quoted_exactly(&entry.text));
        if is_spelled_out { result } else { format!("{}  {result}", action(&view.action)) }
    }

    fn record(&mut self, asked: &RecordView) -> String {
        let head = format!(
            "{} {}, {}",
            text::capitalized(asked.kind.as_str()),
            asked.id.0.short(),
            record::standing(asked)
        );
        if asked.permission.is_some() {
            return format!("{head}: {}", record::summary(asked));
        }
        self.latest = None;
        format!("{head}\n{}", record::content(asked))
    }
}

fn plain(entry: &TimelineEntry) -> String {
    let head = match (entry.kind, entry.turn, entry.cause, &entry.gap) {
        (.., Some(gap)) => return missing(gap),
        (_, Some(outcome), ..) => turn_end(outcome).into(),
        (_, _, Some(EndCause::Lost), _) => "The session was lost".into(),
        (_, _, Some(EndCause::Failed), _) => "The session could not go on".into(),
        (TimelineKind::Ended, ..) => "The session ended".into(),
        (TimelineKind::Started, ..) => "The agent was started".into(),
        (TimelineKind::Switched, ..) => {
            "Its terminal moved on to another conversation, whose native id is".into()
        }
        (TimelineKind::Said, ..) => "It said".into(),
        (other, ..) => text::capitalized(other.as_str()),
    };
    if entry.text.is_empty() {
        head + "."
    } else {
        format!("{head}:\n{}", text::quoted(&entry.text))
    }
}

pub(super) fn turn_end(outcome: TurnOutcome) -> &'static str {
    match outcome {
        TurnOutcome::Finished => "The turn finished",
        TurnOutcome::Failed => "The turn failed",
        TurnOutcome::Interrupted => "The turn was interrupted",
        _ => "The turn ended, with no word on how it went",
    }
}

/// Whole, and ending in a line break.
pub(super) fn action(action: &Action) -> String {
    match action {
        Action::Command { command, folder } => {
            let folder = folder.as_ref().map(|folder| format!(" in {}", text::exact(folder)));
            format!("Command{}:\n{}", folder.unwrap_or_default(), text::quoted_exactly(command))
        }
        Action::Files(_) => format!("Files: {}\n", text::exact(&permission::headline(action))),
        Action::Tool { name, input } => {
            format!("Tool {}:\n{}", text::exact(name), text::quoted_exactly(input))
        }
        Action::Plan(plan) => format!("Plan:\n{}", text::quoted(plan)),
        other => format!("Action:\n{}", text::quoted_exactly(&permission::headline(other))),
    }
}

/// Who let it go ahead, and then what came of it: the provider's own words come last.
fn result(view: &ActionView) -> String {
    let permission =
        view.permission.map(|id| format!(" (permission {})", id.0.short())).unwrap_or_default();
    let who =
        match (view.allowed_by, view.decided_by.as_ref().map(|by| text::line(&by.to_string()))) {
            (Some(_), _) if view.decided_in_terminal => {
                format!("Allowed in its terminal{permission}")
            }
            (None, _) if view.decided_in_terminal => format!("Denied in its terminal{permission}"),
            (Some(_), Some(person)) => format!("Allowed by {person}{permission}"),
            (None, Some(person)) => format!("Denied by {person}{permission}"),
            (Some(AllowedBy::Provider), None) => {
                "Allowed by the provider's own rules, with nobody asked".into()
            }
            (Some(other), None) => format!("Allowed by the {other}"),
            (None, None) => "Nothing shows who allowed it, or that anyone did".into(),
        };
    format!("{who}. Outcome: {}", outcome(&view.what_happened(), view.result))
}

pub(super) fn outcome(words: &str, result: Option<ActionResult>) -> String {
    let words = style(text::line(words));
    if result == Some(ActionResult::Failed) { words.red() } else { words }.to_string()
}

pub(crate) fn missing(Gap { cause, count, bytes, .. }: &Gap) -> String {
    match cause {
        GapCause::LineTooLong => format!("Missing: a line of {bytes} bytes, too long to read."),
        _ => format!(
            "Missing: {} of {bytes} bytes in all, not captured.",
            text::count(*count, "text")
        ),
    }
}
