//! A running bridge, for people: the conversation, and a receipt only where it is news.

use std::collections::VecDeque;

use console::style;
use delegator_core::{
    Action, Call, CallEnd, NativeRequest, Party, RecordView, Reply, SessionView, Stage, TurnOutcome,
};

use super::{launch, permission, record, running::Event, table, text, timeline};

/// Typed lines that are remembered until their messages come back as records.
const TYPED_MAX: usize = 64;

pub(super) struct Conversation {
    /// The start of the session's id.
    id: String,
    /// Whether lines that are typed here become messages.
    takes_typing: bool,
    /// Those lines, which the terminal has shown already.
    typed: VecDeque<String>,
    /// The action that was last spelled out, so that its result need not repeat it.
    latest: Option<Action>,
}

impl Conversation {
    pub(super) fn new(session: &SessionView, takes_typing: bool) -> Self {
        Self { id: session.id.0.short(), takes_typing, typed: VecDeque::new(), latest: None }
    }

    pub(super) fn tell(&mut self, event: &Event) -> String {
        let id = &self.id;
        match event {
            Event::Waiting { receipt } => launch::full(receipt),
            Event::Started { session } => self.started(session),
            Event::Record { record } => self.record(record),
            Event::Said { thread, text } => {
                self.latest = None;
                let speaker = match thread.as_deref() {
                    Some(NativeRequest::OTHER_CONVERSATION) => "In another conversation it says:\n",
                    Some(_) => "A sub-agent says:\n",
                    None => "",
                };
                format!("{speaker}{}", text::quoted(text))
            }
            Event::Typed { text } => {
                self.typed.truncate(TYPED_MAX);
                self.typed.push_front(text.clone());
                String::new()
            }
            Event::Acted { call, end } => self.acted(call, end.as_ref()),
            Event::Ready | Event::Working | Event::Idle => String::new(),
            Event::TurnEnded { end } => match end.outcome {
                TurnOutcome::Failed => String::new(),
                _ if end.proposes_plan => {
                    let implement = text::command(format!("sessions implement {id}"));
                    format!("It proposes that plan. To have it carried out: {implement}")
                }
                outcome => style(format!("{}.", timeline::turn_end(outcome))).dim().to_string(),
            },
            Event::Retrying { why } => {
                format!("It cannot reach its model, and is retrying: {}", text::line(why))
            }
            Event::Note { words } => words.clone(),
            Event::TurnFailed { message } => {
                format!("{} {}", style("The turn failed:").red(), text::line(message))
            }
            Event::Gap { bytes } => format!(
                "Skipped a line of {bytes} bytes from the agent, too long to read. The gap is recorded."
            ),
            Event::Disconnected { message } => format!(
                "The hub is out of reach ({}). The agent is kept, and its requests wait.",
                text::line(message)
            ),
            Event::Dropped { count } => format!(
                "{count} of its replies and actions came too fast to print. `sessions log {id}` has those captured."
            ),
            Event::Reconnected => "The hub is back.".into(),
            Event::Interrupting => "\nInterrupting the turn. Ctrl-C again ends the session.".into(),
            Event::Ended => style(format!("The session has ended. `--resume {id}` continues it."))
                .dim()
                .to_string(),
        }
    }

    fn started(&self, session: &SessionView) -> String {
        let (profile, generation) = (&session.profile, text::or_dash(session.generation));
        let place = text::line(&format!(
            "{}, generation {generation}, project {}, in {}",
            profile.provider, profile.project, profile.folder
        ));
        let write = match self.takes_typing {
            true => "type a line, and press Enter. Ctrl-C interrupts its turn".into(),
            false => text::command(format!(
                "messages send --project {} --to {} --wake TEXT",
                text::word(&profile.project),
                text::word(&session.name)
            )),
        };
        format!("Session {} ({place})\nTo write to it: {write}", style(&session.name).bold())
    }

    fn acted(&mut self, call: &Call, end: Option<&CallEnd>) -> String {
        let is_spelled_out = self.latest.take().as_ref() == Some(&call.action);
        let line =
            table::fitted(&format!("» {}", text::exact(&permission::headline(&call.action))));
        let action =
            if is_spelled_out { String::new() } else { format!("{}\n", style(line).dim()) };
        let Some(end) = end else {
            self.latest = Some(call.action.clone());
            return action;
        };
        format!("{action}  {}", timeline::outcome(&end.what_happened(), end.result))
    }

    fn record(&mut self, seen: &RecordView) -> String {
        let head = format!("{} {}: {}", seen.kind, seen.id.0.short(), record::standing(seen));
        let about = match (seen.stage, &seen.message, &seen.permission) {
            (Stage::Submitted, Some(message), _) => {
                let typed = self.typed.iter().position(|typed| *typed == message.text);
                let is_on_screen = message.from == Party::Owner
                    && typed.and_then(|at| self.typed.remove(at)).is_some();
                return if is_on_screen { String::new() } else { record::content(seen) };
            }
            // These are what is expected. `show` has them.
            (Stage::Answered | Stage::Submitted | Stage::Completed, ..)
            | (Stage::NativeAcknowledged, Some(_), _) => return String::new(),
            (Stage::NativeAcknowledged, ..) => return format!("{head}{}", reply(seen)),
            // Whole, because the next line offers to allow it.
            (Stage::Pending, _, Some(asked)) => permission::request(asked),
            (Stage::Pending, ..) => record::content(seen),
            _ => text::quoted(&record::summary(seen)),
        };
        format!("{head}\n{about}{}", record::advice(seen))
    }
}

/// The owner's reply, which they may have given elsewhere.
fn reply(seen: &RecordView) -> String {
    let decision = seen.permission.as_ref().and_then(|asked| asked.decision.as_ref());
    let words = match (decision, seen.question.as_ref().and_then(|asked| asked.answer.as_ref())) {
        (Some(Reply::Allow { .. }), _) => "allowed".into(),
        (Some(_), _) => "denied".into(),
        (None, Some(answer)) => text::list(answer.0.iter().flat_map(|field| &field.values)),
        (None, None) => "declined".into(),
    };
    format!(" ({})", text::line(&words))
}
