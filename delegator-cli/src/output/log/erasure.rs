//! What an erasure took, and what it left. None of it repeats a text.

use delegator_adapters::home::ErasureReport;
use delegator_core::{ErasureTarget, Holder};

use crate::output::{table, text};

const LISTED_MAX: usize = 20;

pub(crate) fn report(report: &ErasureReport, target: ErasureTarget) -> String {
    let asked = match target {
        ErasureTarget::Before(time) => format!(" from before {}", text::with_offset(time)),
        ErasureTarget::Text => " with the given text in them".into(),
        _ => String::new(),
    };
    let (verb, files) =
        if report.dry_run { ("Would erase", "Would remove") } else { ("Erased", "Removed") };
    let mut sections = vec![match report.texts {
        0 => format!("There are no texts{asked} left that can be erased."),
        texts => {
            format!("{verb} {}{asked}:\n{}", text::count(texts, "text"), holders(&report.holders))
        }
    }];
    if !report.files.is_empty() {
        sections.push(format!(
            "{files} the copies in these files. A session whose settings are among them resumes without its model and arguments:\n{}",
            paths(report.files.iter().map(|file| file.display()))
        ));
    }
    if !report.provider_histories.is_empty() {
        sections.push(format!(
            "The agents keep their own history, which Delegator does not edit. One that runs or is resumed may repeat what is in it. It is in these, and an agent may have copies elsewhere in its own folder, such as ~/.codex or ~/.claude:\n{}",
            paths(report.provider_histories.iter())
        ));
    }
    if report.in_database && report.texts > 0 {
        sections.push(
            "PostgreSQL keeps the old rows in its files until `VACUUM FULL delegator.frames, delegator.notes`, and in its write-ahead log, replicas and backups until those move on. Other machines' data folders are not searched.".into(),
        );
    }
    if !report.namesakes.is_empty() {
        let ids = first(report.namesakes.iter().map(|id| id.0.short()));
        sections.push(format!(
            "Other sessions have had this name, and are not included. Erase each by its id: {ids}"
        ));
    }
    if report.dry_run && !report.is_complete() {
        let (left, next) = what_is_left(report);
        sections.push(format!("But {left}.\n{next}"));
    }
    sections.push(match (report.dry_run, report.texts) {
        (true, _) => "Nothing was erased.".into(),
        (false, 0) => String::new(),
        (false, _) => "No hash has changed. Exports, proofs and backups that were made before still have the texts. If one was a password or a key, change it.".into(),
    });
    sections
        .iter()
        .map(|section| section.trim_end())
        .collect::<Vec<_>>()
        .join("\n\n")
        .trim_end()
        .into()
}

/// What stays in the data folder, and the next step.
pub(crate) fn what_is_left(report: &ErasureReport) -> (String, String) {
    let texts = |count| text::count(count, "text");
    let open = report.open.iter().map(|holder| format!("{} {}", holder.kind, id(holder)));
    let reasons = [
        (!report.open.is_empty()).then(|| {
            let left = texts(report.open.iter().map(|holder| holder.texts).sum());
            (format!("{left} of what is still open: {}", first(open)), "Answer, deny or cancel what is open, and then erase again.")
        }),
        (report.in_format_1 > 0).then(|| {
            (format!("{} in format 1, whose hashes cover them", texts(report.in_format_1)), "`delegator log rechain` moves the log to format 2; then erase again.")
        }),
        (report.written_since > 0).then(|| {
            (format!("{} that an agent wrote meanwhile", texts(report.written_since)), "End the session that repeats it, and then erase again.")
        }),
        (!report.in_facts.is_empty()).then(|| {
            (format!("a name, an id or a path that holds it, in the log's records {}", first(report.in_facts.iter())), "A fact cannot be erased.")
        }),
        (!report.files_left.is_empty()).then(|| {
            let files = report.files_left.iter().map(|file| text::exact(&file.display().to_string()));
            (format!("a copy in {}", first(files)), "Look at each file that is named. A secret answer's file goes when its question closes.")
        }),
    ];
    let (left, steps): (Vec<_>, Vec<_>) = reasons.into_iter().flatten().unzip();
    let lead = match (report.dry_run, report.texts) {
        (true, _) => "this would stay".into(),
        (false, 0) => "nothing was erased from the log, and this stays".into(),
        (false, erased) => format!("it erased {}, but this stays", texts(erased)),
    };
    (format!("{lead}: {}", left.join("; ")), steps.join(" "))
}

fn holders(holders: &[Holder]) -> String {
    let row = |holder: &Holder| {
        let session = holder.session.as_ref().map(ToString::to_string).unwrap_or_default();
        [holder.kind.to_string(), id(holder), session, text::count(holder.texts, "text")]
    };
    table::columns(holders.iter().take(LISTED_MAX).map(row)) + &more(holders.len())
}

fn id(holder: &Holder) -> String {
    holder.id.map_or_else(|| format!("at {}", holder.seq), |id| id.short())
}

fn paths(paths: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let count = paths.len();
    table::columns(paths.take(LISTED_MAX).map(|path| [text::exact(&path.to_string())]))
        + &more(count)
}

fn first(items: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let hidden = items.len().saturating_sub(LISTED_MAX);
    let rest = (hidden > 0).then(|| format!(" and {hidden} more"));
    text::list(items.take(LISTED_MAX)) + &rest.unwrap_or_default()
}

fn more(count: usize) -> String {
    match count.saturating_sub(LISTED_MAX) {
        0 => String::new(),
        hidden => format!("  and {hidden} more, which --json lists"),
    }
}
