//! Questions, permissions and messages, for people.

use std::fmt::Write;

use console::{Style, style};
use delegator_core::{
    ActionOutcome, Field, FieldKind, Kind, Message, NativeRequest, Next, Offer, Party, Person,
    QuestionView, Receipt, RecordView, Stage, TerminalReply, TerminalRoute,
};

use super::{permission, table, text};

/// Green only where there is native evidence, so that "saved" never looks like "delivered".
pub(crate) fn stage(stage: Stage) -> String {
    let look = match stage {
        Stage::Completed | Stage::NativeAcknowledged | Stage::Acknowledged => Style::new().green(),
        Stage::Pending => Style::new().yellow(),
        Stage::Uncertain => Style::new().magenta().bold(),
        Stage::Stale
        | Stage::Withdrawn
        | Stage::Refused
        | Stage::NotDelivered
        | Stage::Abandoned => Style::new().red(),
        _ => Style::new(),
    };
    look.apply_to(text::capitalized(stage.as_str())).to_string()
}

pub(crate) fn session_name(record: &RecordView) -> String {
    let name = text::or_dash(record.session.as_ref().map(|session| &session.name));
    match record.thread.as_deref() {
        Some(other @ NativeRequest::OTHER_CONVERSATION) => format!("{name} ({other})"),
        Some(_) => format!("{name} (sub-agent)"),
        None => name,
    }
}

/// Its stage, and whether it was settled in the agent's own terminal, which is no failure.
pub(crate) fn standing(record: &RecordView) -> String {
    match record.in_terminal {
        Some(_) if record.stage == Stage::Withdrawn => "Answered in its terminal".into(),
        Some(_) => format!("{}: its terminal was first", stage(record.stage)),
        None => stage(record.stage),
    }
}

/// Any owner's mail is from `owner`, so in a team it goes by the person who wrote it.
pub(crate) fn sender(from: &Party, person: Option<&Person>) -> String {
    person
        .filter(|_| !matches!(from, Party::Session { .. }))
        .map_or(from.to_string(), Person::to_string)
}

fn sender_of(record: &RecordView, message: &Message) -> String {
    sender(&message.from, record.receipts.first().and_then(|sent| sent.person.as_ref()))
}

/// What it is about, on one line.
pub(crate) fn summary(record: &RecordView) -> String {
    if let Some(permission) = &record.permission {
        return permission::summary(permission, record.stage == Stage::Pending);
    }
    text::line(&if let Some(QuestionView { form, .. }) = &record.question {
        let prompts = form.title.iter().chain(form.fields.iter().map(|field| &field.prompt));
        prompts.map(String::as_str).collect::<Vec<_>>().join(" / ")
    } else if let Some(message) = &record.message {
        format!("{} → {}: {}", sender_of(record, message), message.to, message.text)
    } else {
        text::or_dash(
            record
                .unsupported
                .as_ref()
                .map(|request| format!("{}: {}", request.method, request.reason)),
        )
    })
}

pub(crate) fn listing<'a>(
    records: impl IntoIterator<Item = &'a RecordView>,
    empty: &str,
) -> String {
    table::listing(HEADING, records.into_iter().map(row), empty)
}

pub(crate) const HEADING: [&str; 7] = ["ID", "KIND", "STAGE", "AGE", "PROJECT", "SESSION", "ABOUT"];

pub(crate) fn row(record: &RecordView) -> [String; 7] {
    let kind = if record.kind == Kind::Permission {
        style(record.kind).red().bold()
    } else {
        style(record.kind)
    };
    [
        record.id.0.short(),
        kind.to_string(),
        standing(record),
        text::age(record.created_at),
        record.project.to_string(),
        session_name(record),
        summary(record),
    ]
}

/// Everything about a record: what was asked, every receipt, and what to do next.
pub(crate) fn full(record: &RecordView) -> String {
    facts(record) + "\n" + &advice(record)
}

/// The same with no advice, for a reader who is not its owner.
pub(crate) fn facts(record: &RecordView) -> String {
    let mut page = format!(
        "{}\n{}\n{}\n{}",
        heading(record),
        body(record),
        style("Receipts").bold(),
        receipts(&record.receipts)
    );
    if !record.remarks.is_empty() {
        let remark = |remark: &Receipt| {
            [text::moment(remark.at), text::line(&remark.author().to_string()), grounds(remark)]
        };
        let _ = write!(
            page,
            "\n{}\n{}",
            style("Also recorded").bold(),
            table::columns(record.remarks.iter().map(remark))
        );
    }
    page
}

pub(crate) fn heading(record: &RecordView) -> String {
    let mut rows = Vec::new();
    if let Some(session) = &record.session {
        let generation = session
            .generation
            .zip(session.state)
            .map(|(number, state)| format!(", generation {number}, {state}"));
        rows.push((
            "Session",
            format!("{} ({}{})", session.name, session.provider, generation.unwrap_or_default()),
        ));
        // The session's own folder, which is not where a command is sure to run (R13).
        rows.push(("Started in", format!("{} on {}", session.folder, session.device)));
    }
    rows.push((
        "Project",
        record
            .task
            .as_ref()
            .map_or(record.project.to_string(), |task| format!("{}, task {task}", record.project)),
    ));
    rows.extend(record.thread.clone().map(|thread| {
        (if thread == NativeRequest::OTHER_CONVERSATION { "From" } else { "Sub-agent" }, thread)
    }));
    let rows =
        table::columns(rows.into_iter().map(|(name, value)| [name.into(), text::line(&value)]));
    format!(
        "{} {}  {}\n{rows}",
        style(record.kind.as_str().to_uppercase()).bold(),
        record.id,
        standing(record)
    )
}

pub(crate) fn body(record: &RecordView) -> String {
    last_words(record) + &content(record)
}

pub(super) fn last_words(record: &RecordView) -> String {
    let quoted = |words: &String| format!("The agent last said:\n{}\n", text::quoted(words));
    record.context.as_ref().map(quoted).unwrap_or_default()
}

/// What was asked and replied, or sent.
pub(super) fn content(record: &RecordView) -> String {
    let there = record.in_terminal.as_ref();
    let mut page = record.question.as_ref().map(|asked| question(asked, there)).unwrap_or_default();
    page.extend(record.permission.as_ref().map(|asked| permission::full(asked, there)));
    if let Some(message) = &record.message {
        let replying = message
            .reply_to
            .map(|id| format!(", replying to {}", id.0.short()))
            .unwrap_or_default();
        let _ = write!(
            page,
            "From {} to {}{replying}:\n{}",
            sender_of(record, message),
            message.to,
            text::quoted(&message.text)
        );
    }
    if record.unsupported.is_some() {
        let _ = writeln!(page, "The bridge turned down {}", summary(record));
    }
    page
}

fn question(question: &QuestionView, in_terminal: Option<&TerminalReply>) -> String {
    let answers = [
        (
            if in_terminal.is_some() { "From the inbox, and not used:" } else { "Answer:" },
            question.answer.as_ref(),
        ),
        (
            "Answered in its terminal:",
            in_terminal.and_then(|reply| match reply {
                TerminalReply::Answer(answer) => Some(answer),
                _ => None,
            }),
        ),
    ];
    let mut page = question.form.title.as_deref().map(text::quoted).unwrap_or_default();
    for (index, field) in question.form.fields.iter().enumerate() {
        let header = if field.header.is_empty() {
            String::new()
        } else {
            format!("{}, ", text::line(&field.header))
        };
        let _ = write!(
            page,
            "Field {} ({header}{}):\n{}",
            index + 1,
            takes(field),
            text::quoted(&field.prompt)
        );
        page += &table::columns(field.options.iter().map(|option| {
            [format!("  - {}", text::line(&option.label)), text::line(&option.description)]
        }));
        for (label, given) in
            answers.iter().filter_map(|(label, answer)| Some((label, (*answer)?.0.get(index)?)))
        {
            let note =
                given.note.as_ref().map(|note| format!(" (note: {note})")).unwrap_or_default();
            let _ = writeln!(
                page,
                "  {} {}",
                style(label).bold(),
                text::line(&(text::list(&given.values) + &note))
            );
        }
    }
    if question.declined {
        page += if in_terminal.is_some() {
            "It was declined from the inbox, and that was not used.\n"
        } else {
            "It was declined, with no answer.\n"
        };
    }
    if in_terminal == Some(&TerminalReply::Decline) {
        page += "It was dismissed in its terminal, with no answer.\n";
    }
    page
}

fn takes(field: &Field) -> String {
    let kind = match field.kind {
        FieldKind::One => "one choice",
        FieldKind::Many => "several choices",
        FieldKind::Secret => "a secret",
        FieldKind::Integer => "a whole number",
        FieldKind::Number => "a number",
        _ => "text",
    };
    let own_words = field.free_text && matches!(field.kind, FieldKind::One | FieldKind::Many);
    format!(
        "{kind}{}{}",
        if own_words { " or your own words" } else { "" },
        if field.optional { ", optional" } else { "" }
    )
}

pub(crate) fn receipts(receipts: &[Receipt]) -> String {
    // Evidence is long, so it has a line of its own.
    let rows = table::columns(receipts.iter().map(|receipt| {
        [
            console::pad_str(&stage(receipt.stage), 19, console::Alignment::Left, None).into(),
            text::moment(receipt.at),
            text::line(&receipt.author().to_string()),
        ]
    }));
    let with_grounds = |(row, receipt): (&str, &Receipt)| match grounds(receipt) {
        grounds if grounds.is_empty() => format!("{row}\n"),
        grounds => format!("{row}\n      {}\n", style(grounds).dim()),
    };
    rows.lines().zip(receipts).map(with_grounds).collect()
}

fn grounds(receipt: &Receipt) -> String {
    let evidence = receipt.evidence.as_ref().map(|seen| {
        let fact = text::spaced(seen.fact);
        let colon = if seen.detail.is_empty() { "" } else { ": " };
        format!("{fact} ({}, {}){colon}{}", seen.basis, seen.source, seen.detail)
    });
    text::line(&evidence.or(receipt.note.clone()).unwrap_or_default())
}

/// What came of a permission's action, to follow its stage: Completed alone would read as success.
pub(crate) fn outcome(record: &RecordView) -> String {
    let known = record.permission.as_ref().filter(|permission| {
        permission.result.is_some() || permission.outcome != ActionOutcome::Unknown
    });
    known
        .map(|known| format!("The action {}.", permission::what_happened(known)))
        .unwrap_or_default()
}

/// What is known and not, if it is Uncertain, and the next command.
pub(crate) fn advice(record: &RecordView) -> String {
    let doubt = record
        .uncertainty
        .as_ref()
        .map(|doubt| format!("Known:     {}\nNot known: {}\n", doubt.known, doubt.unknown));
    doubt.unwrap_or_default()
        + &next(record).map(|next| format!("Next: {next}")).unwrap_or_default()
}

pub(crate) fn next(record: &RecordView) -> Option<String> {
    let id = record.id.0.short();
    // By id, because a later session may have taken its name.
    let name = record.session.as_ref().map(|session| session.id.0.short()).unwrap_or_default();
    let command = |words: String| text::command(words);
    Some(match record.next? {
        Next::Answer => command(format!("questions answer {id}")),
        Next::Decide => format!(
            "{} or {}",
            command(format!("permissions allow {id}")),
            command(format!("permissions deny {id}"))
        ),
        Next::Acknowledge => command(format!("messages ack {id}")),
        Next::WaitOrEnd => format!(
            "wait for late evidence, or {} and reconcile again",
            command(format!("sessions end {name}"))
        ),
        Next::Abandon => command(format!("reconcile {id} --abandon NOTE")),
        Next::Forward if record.is_offered(Offer::Forward) => {
            command(format!("questions forward {id}"))
        }
        Next::Forward => format!(
            "{}, then {}",
            command(format!("sessions resume {name}")),
            command(format!("questions forward {id}"))
        ),
        _ => command(format!("reconcile {id}")),
    })
}

/// What to say once a reply or a message is on disk, and no further.
pub(crate) fn saved(what: &str, record: &RecordView) -> String {
    let follow = text::command(format!("show {}", record.id.0.short()));
    let away = record
        .session
        .as_ref()
        .is_some_and(|session| session.state == Some(delegator_core::Liveness::Unreachable));
    let is_mail = record.message.as_ref().is_some_and(|mail| !mail.wake && mail.to != Party::Owner);
    let is_a_peers = record.message.is_some()
        && record
            .session
            .as_ref()
            .is_some_and(|session| session.terminal == Some(TerminalRoute::Hooks));
    let note = match (is_mail, away) {
        (true, _) => {
            " It will not wake anyone: it waits until the agent looks at its mail. `--wake` delivers a message into the session."
        }
        (false, true) => " Its bridge is out of reach, so it waits.",
        (false, false) if is_a_peers => {
            " Claude's terminal takes it once it is idle, and as a peer's message: it cannot approve anything for you."
        }
        (false, false) => "",
    };
    match record.stage {
        Stage::Answered | Stage::Saved => {
            format!("{what} is saved, not yet delivered.{note} Its receipts: {follow}")
        }
        _ => {
            format!(
                "{what} was saved before, and is now: {}. Its receipts: {follow}",
                standing(record)
            )
        }
    }
}
