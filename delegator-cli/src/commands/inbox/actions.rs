//! What each key of the live queue does to the item that is shown.

use delegator_core::{
    AboutStop, Command, InboxItem, Offer, Party, RecordView, SessionId, SessionView, StopOffer,
    StopView,
};
use dialoguer::{Input, theme::ColorfulTheme};

use super::queue::Seen;
use crate::{
    app::{App, Hub},
    commands::{permissions, picker, sessions::resume},
    hints::Done,
    output::{inbox, record, text},
};

/// The key that stands for Enter.
pub(super) const ENTER: char = '\n';

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Act {
    /// By this choice, counting from 0; or else once.
    Allow(Option<u32>),
    Deny,
    DenyWithReason,
    Answer,
    Decline,
    Reply,
    Acknowledge,
    Reconcile,
    ImplementPlan,
    Resume,
    Dismiss,
}

impl Act {
    /// How much of the item must have been in view.
    pub(super) fn needs(self) -> Seen {
        match self {
            Self::Allow(Some(_)) => Seen::All,
            Self::Allow(None) | Self::ImplementPlan => Seen::Matter,
            _ => Seen::Start,
        }
    }

    /// Whether it asks for more, and so needs the plain terminal.
    pub(super) fn prompts(self) -> bool {
        matches!(self, Self::DenyWithReason | Self::Answer | Self::Reply)
    }
}

/// The keys that an item offers. The first of each is the one that is shown, with those words.
pub(super) fn offered(item: &InboxItem) -> Vec<(&'static str, &'static str, Act)> {
    let of_record = |offer: &Offer| match offer {
        Offer::Allow => vec![("ya", "allow", Act::Allow(None))],
        Offer::Deny => {
            vec![("nd", "deny", Act::Deny), ("r", "deny with a reason", Act::DenyWithReason)]
        }
        Offer::Answer => vec![("\nr", "answer", Act::Answer)],
        Offer::Decline => vec![("x", "decline", Act::Decline)],
        Offer::Reply => vec![("\nr", "reply", Act::Reply)],
        Offer::Acknowledge => vec![("x", "acknowledge", Act::Acknowledge)],
        Offer::Reconcile => vec![("\n", "reconcile", Act::Reconcile)],
        _ => Vec::new(),
    };
    let of_stop = |offer: &StopOffer| match offer {
        StopOffer::Reply => Some(("\nr", "reply", Act::Reply)),
        StopOffer::ImplementPlan => Some(("i", "implement the plan", Act::ImplementPlan)),
        StopOffer::Resume => Some(("\nr", "resume", Act::Resume)),
        StopOffer::Dismiss => Some(("x", "dismiss", Act::Dismiss)),
        _ => None,
    };
    match item {
        InboxItem::Record(record) => record.offers.iter().flatten().flat_map(of_record).collect(),
        InboxItem::Stop(stop) => stop.offers.iter().filter_map(of_stop).collect(),
        _ => Vec::new(),
    }
}

/// How many ways there are to allow it, each of which has a digit.
pub(super) fn choices(item: &InboxItem) -> usize {
    let InboxItem::Record(record) = item else { return 0 };
    let asked = record.permission.as_ref().filter(|_| record.is_offered(Offer::Allow));
    asked.map_or(0, |asked| asked.request.choices.len().min(9))
}

pub(super) fn for_key(item: &InboxItem, key: char) -> Option<Act> {
    match key.to_digit(10) {
        Some(number @ 1..) if number as usize <= choices(item) => {
            Some(Act::Allow(Some(number - 1)))
        }
        _ => offered(item).into_iter().find(|(keys, ..)| keys.contains(key)).map(|(.., act)| act),
    }
}

/// Carries it out by the item's own id, and says what was saved.
pub(super) async fn carry_out(app: &App, hub: &Hub, item: &InboxItem, act: Act) -> Done<String> {
    if matches!(act, Act::DenyWithReason | Act::Reply) {
        app.out.say(inbox::whole(item).concat());
    }
    match item {
        InboxItem::Record(record) => on_record(app, hub, record, act).await,
        InboxItem::Stop(stop) => on_stop(app, hub, stop, act).await,
        _ => Ok(String::new()),
    }
}

async fn on_record(app: &App, hub: &Hub, shown: &RecordView, act: Act) -> Done<String> {
    let record = shown.id;
    let command = match (act, &shown.question, &shown.message) {
        (Act::Allow(choice), ..) => Command::Allow { record, choice },
        (Act::Deny, ..) => Command::Deny { record, reason: None },
        (Act::DenyWithReason, ..) => Command::Deny { record, reason: Some(typed("Why").await?) },
        (Act::Answer, Some(asked), _) => {
            let answer = picker::ask(shown, &asked.form).await?;
            Command::Answer { record, revision: Some(asked.revision), answer }
        }
        (Act::Decline, ..) => Command::Decline { record },
        (Act::Acknowledge, ..) => Command::Acknowledge { record },
        (Act::Reply, _, Some(mail)) => {
            let Party::Session { id, .. } = mail.from else { return Ok(String::new()) };
            let said = reply(hub, id).await?;
            hub.act::<RecordView>(record.0, Command::Acknowledge { record }).await?;
            return Ok(said);
        }
        _ => {
            let settled = app.installation.machine.reconcile(hub, record).await?;
            return Ok(format!(
                "Its history was read. It is now: {}.",
                record::stage(settled.stage)
            ));
        }
    };
    let saved: RecordView = hub.act(record.0, command).await?;
    Ok(match act {
        Act::Acknowledge => "Acknowledged.".into(),
        Act::Answer => was_saved("Your answer", &saved),
        Act::Decline => was_saved("Your refusal to answer", &saved),
        _ => was_saved(&permissions::decision(&saved), &saved),
    })
}

async fn on_stop(app: &App, hub: &Hub, stop: &StopView, act: Act) -> Done<String> {
    let (session, about) = (stop.session.id, AboutStop::new(stop.session.id, Some(stop.id)));
    Ok(match act {
        Act::Reply => reply(hub, session).await?,
        Act::ImplementPlan => {
            let sent = hub.act(session.0, Command::ImplementPlan(about)).await?;
            was_saved("Your word to carry out the plan", &sent)
        }
        Act::Resume => resume::what_it_awaited(
            session,
            &app.installation.resume_in_background(hub, session, None).await?,
            &[],
        ),
        _ => {
            hub.act::<SessionView>(session.0, Command::Dismiss(about)).await?;
            format!("Dismissed the stop of {}.", stop.session.name)
        }
    })
}

async fn reply(hub: &Hub, session: SessionId) -> Done<String> {
    let session = hub.session_by_id(session).await?;
    let words = typed(&format!("To {}", text::line(session.name.as_str()))).await?;
    Ok(was_saved("Your reply", &hub.wake(&session, words).await?))
}

/// It stays on the screen while the delivery goes on, so it says nothing of how far that has come.
fn was_saved(what: &str, saved: &RecordView) -> String {
    let (name, id) = (record::session_name(saved), saved.id.0.short());
    format!("{what} was saved for {name}. Its receipts: {}", text::command(format!("show {id}")))
}

async fn typed(prompt: &str) -> Done<String> {
    let prompt = format!("{prompt} (an empty line goes back)");
    let ask = move || {
        Input::<String>::with_theme(&ColorfulTheme::default())
            .with_prompt(prompt)
            .allow_empty(true)
            .interact_text()
    };
    let words = tokio::task::spawn_blocking(ask).await.ok().and_then(Result::ok);
    words.filter(|words| !words.trim().is_empty()).ok_or_else(picker::not_answered)
}
