//! What the owner can do about a record now.

use crate::{
    limits::{TEXT_BYTES_MAX, TRAIL_LINES_MAX},
    model::{
        message::Party,
        record::{Ask, NativeRequest, Record, Reply},
        refusal::Refusal,
        session::Session,
        stage::Stage,
        words,
    },
};

words! {
    /// Something that a record's owner can do about it now. Each names the command that does it.
    Offer, "an offer" {
        /// Answer the question: `Answer`.
        Answer = "answer",
        /// Tell the agent that no answer is coming: `Decline`.
        Decline = "decline",
        /// Allow the action, by one of its choices: `Allow`.
        Allow = "allow",
        /// Deny the action: `Deny`.
        Deny = "deny",
        /// Take a reply or a message back before it is claimed or read: `TakeBack`.
        TakeBack = "take_back",
        /// Write back to the session that sent this mail: `Send`.
        Reply = "reply",
        /// Say that this mail has been dealt with: `Acknowledge`.
        Acknowledge = "acknowledge",
        /// Have the provider's history read: `Reconcile`.
        Reconcile = "reconcile",
        /// Close it with its delivery unknown: `Abandon`.
        Abandon = "abandon",
        /// Pass the undelivered answer or message to the session: `Forward`.
        Forward = "forward",
        /// Have the reply to this mail delivered into its sender, which then works on it: `Send`, with `wake`.
        Wake = "wake",
        /// Start its session's agent again, on its own machine, after which it can be forwarded.
        Resume = "resume",
    }
}

/// `session` is the one that the record [belongs to](Record::session).
pub(crate) fn offers(record: &Record, session: Option<&Session>) -> Vec<Offer> {
    let asked = record.ask().filter(|_| check_reply(record, session).is_ok());
    let owners_mail = record.message().filter(|message| message.to == Party::Owner);
    let takes_messages = session.is_some_and(|session| session.require_deliverable().is_ok());
    let is_offered = |offer: &Offer| match offer {
        Offer::Answer | Offer::Decline => matches!(asked, Some(Ask::Question(_))),
        Offer::Allow => matches!(asked, Some(Ask::Permission(asked)) if !asked.choices.is_empty()),
        Offer::Deny => matches!(asked, Some(Ask::Permission(_))),
        Offer::TakeBack => {
            record.is_unclaimed_and_unread()
                && owners_mail.is_none()
                && has_room_on_trail(record, 1)
        }
        Offer::Reply => {
            record.open && owners_mail.is_some() && session.is_some_and(Session::is_open)
        }
        Offer::Acknowledge => record.open && owners_mail.is_some(),
        Offer::Reconcile => record.stage == Stage::Uncertain && has_room_on_trail(record, 1),
        Offer::Abandon => check_abandon(record, session).is_ok(),
        Offer::Forward => takes_messages && awaits_forwarding(record, session),
        Offer::Wake => record.open && owners_mail.is_some() && takes_messages,
        Offer::Resume => {
            session.is_some_and(Session::can_be_resumed) && awaits_forwarding(record, session)
        }
    };
    Offer::ALL.iter().copied().filter(is_offered).collect()
}

/// Whether it holds words of the owner's that the agent may not have had, and that can yet be passed on.
pub(crate) fn awaits_forwarding(record: &Record, session: Option<&Session>) -> bool {
    record.forwarded_as.is_none() && forwarding_text(record, session).is_ok()
}

/// For the two things that can be done to a record again and again: taking back, and reconciling.
pub(crate) fn has_room_on_trail(record: &Record, lines: usize) -> bool {
    record.receipts.len() + record.remarks.len() + lines <= TRAIL_LINES_MAX
}

/// A request takes a reply while it is pending, and the generation that asked takes deliveries.
pub(crate) fn check_reply(record: &Record, session: Option<&Session>) -> Result<(), Refusal> {
    match session.zip(record.generation_in(session)) {
        Some((session, generation)) if record.stage == Stage::Pending => {
            session.require_unfenced(generation)
        }
        _ => Err(record.wrong_stage()),
    }
}

/// A record may be abandoned only once nothing else could close it (R12).
pub(crate) fn check_abandon(record: &Record, session: Option<&Session>) -> Result<(), Refusal> {
    let generation = record.generation_in(session);
    let Some(session) = session else { return Err(record.wrong_stage()) };
    let is_read = record.open && (record.stage == Stage::Read || record.read_bytes > 0);
    let may_yet_close = match (record.stage, generation, record.message()) {
        (Stage::Uncertain, Some(generation), _) => generation.ending.is_none(),
        // Only its recipient may acknowledge it, and it is too late to cancel.
        (_, _, Some(message)) if is_read && message.to != Party::Owner => session.is_open(),
        _ => return Err(record.wrong_stage()),
    };
    if may_yet_close { Err(Refusal::SessionRunning { name: session.name.clone() }) } else { Ok(()) }
}

/// What forwarding a record would say, or why it cannot be forwarded.
pub(crate) fn forwarding_text(
    record: &Record,
    session: Option<&Session>,
) -> Result<String, Refusal> {
    let refuse = |reason: &str| Err(Refusal::NotForwardable { reason: reason.into() });
    if record.was_answered_in_terminal() {
        return refuse("it was answered in the agent's own terminal");
    }
    let thread = record.native().and_then(|native| native.thread.as_deref());
    if thread == Some(NativeRequest::OTHER_CONVERSATION)
        || session.is_some_and(|session| session.progress.switched_seq > record.seq)
    {
        return refuse(
            "it belongs to another conversation than the one that the session is in now",
        );
    }
    if record.has_erased_words() {
        return refuse("its text has been erased");
    }
    if let Some(message) = record.message().filter(|message| message.from == Party::Owner) {
        return match record.stage {
            Stage::Stale | Stage::NotDelivered => Ok(message.text.clone()),
            _ => refuse("only a stale or not delivered message can be"),
        };
    }
    let Some(question) = record.question() else {
        return refuse("only a question's answer, or a message of the owner's, can be");
    };
    let Some(Reply::Answer(answer)) = &record.reply else { return refuse("no answer was saved") };
    if question.has_secret() {
        return refuse("the answer holds a secret");
    }
    let warning = match record.stage {
        Stage::Stale | Stage::NotDelivered => "",
        Stage::Abandoned => "Possible duplicate: you may already have received this answer.\n\n",
        _ => return refuse("only a stale, not delivered or abandoned answer can be"),
    };
    let text = question.restate_within(Some(answer), TEXT_BYTES_MAX - warning.len());
    if warning.len() + text.len() > TEXT_BYTES_MAX {
        return refuse("the answer is too long for a message");
    }
    Ok(format!("{warning}{text}"))
}
