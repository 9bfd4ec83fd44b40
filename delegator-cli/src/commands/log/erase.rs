//! `log erase`.

use std::io::{self, IsTerminal, Read};

use delegator_adapters::{Code, LinkError, home::HomeError};
use delegator_core::{Refusal, Selector, limits::TEXT_BYTES_MAX};

use super::time::Time;
use crate::{
    app::{App, Hub, failed_to},
    hints::{Done, Failure},
    output::log::erasure,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub(crate) struct Args {
    /// A closed question, permission or message, or an ended session, by its id or its name
    #[arg(group = "what")]
    id: Option<String>,
    /// Every text that holds the one on standard input. At a terminal it is asked for, and not shown
    #[arg(long, group = "what")]
    stdin: bool,
    /// Every text that was recorded before this time, such as `2026-12-22` or `90d`
    #[arg(long, value_name = "TIME", group = "what")]
    before: Option<Time>,
    /// Why. It is recorded, with who erased and when
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Show what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) async fn run(app: &App, Args { id, stdin: _, before, reason, dry_run }: Args) -> Done {
    app.installation.require_log()?;
    let hub = app.connect().await?;
    let selector = match (id, before) {
        (Some(id), _) => named(&hub, &id).await?,
        (_, Some(Time(before))) => Selector::before(before),
        (None, None) => Selector::text(&sought_text()?)?,
    };
    let report = match dry_run {
        true => app.installation.preview_erasure(&hub, &selector, &reason).await,
        false => app.installation.erase(&hub, &selector, &reason).await,
    };
    let report = report.map_err(|error| match error {
        HomeError::Link(LinkError::Unknown(_) | LinkError::Unavailable(_)) => Failure::from(error)
            .with_hint(
                "Some of it may have been erased. Run the same command again, which finishes it.",
            ),
        other => other.into(),
    })?;
    // JSON is one value, which is then the error.
    let is_done = dry_run || report.is_complete();
    if is_done || !app.out.json {
        app.out.show(&report, |report| erasure::report(report, selector.target()));
    }
    let (message, hint) = erasure::what_is_left(&report);
    if is_done { Ok(()) } else { Err(Failure::new(Code::ErasureIncomplete, message, hint)) }
}

/// What is erased cannot be brought back, so a word that could mean two things means neither.
async fn named(hub: &Hub, typed: &str) -> Done<Selector> {
    let record = match hub.record(typed).await {
        Err(LinkError::Refused(Refusal::UnknownId { .. })) => None,
        found => Some(found?),
    };
    match (record, hub.session(typed, None).await) {
        (Some(record), Ok(session)) => Err(Failure::new(
            Code::Usage,
            format!("that could mean {} {} or session {}", record.kind, record.id, session.id),
            "Nothing was erased. Give the whole id.",
        )),
        (Some(record), Err(_)) => Ok(Selector::record(record.id)),
        (None, session) => Ok(Selector::session(session?.id)),
    }
}

fn sought_text() -> Done<String> {
    let failed = failed_to("read the text to erase");
    if io::stdin().is_terminal() {
        let terminal = console::Term::stderr();
        let prompt = terminal.write_str("The text to erase, which is not shown: ");
        return prompt.and_then(|()| terminal.read_secure_line()).map_err(failed);
    }
    // More than the limit, so that the rules refuse it rather than seek a part of it.
    let mut bytes = Vec::new();
    io::stdin().take(2 * TEXT_BYTES_MAX as u64).read_to_end(&mut bytes).map_err(failed)?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| {
        Failure::new(
            Code::Usage,
            "the text to erase is not UTF-8",
            "Nothing was erased. Give it as UTF-8.",
        )
    })?;
    Ok(text.trim_start_matches('\u{feff}').into())
}
