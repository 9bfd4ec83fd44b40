//! `log replay`.

use delegator_adapters::Code;
use delegator_core::{AuditFilter, Person, Project, SessionName, limits::AUDIT_ROWS_MAX};
use delegator_store::audit::Replay;

use super::{source::Source, time::Time};
use crate::{
    app::App,
    hints::{Done, Failure},
    output::{self, log},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    /// Stop after the record at this position
    #[arg(long, value_name = "SEQ")]
    until: Option<u64>,
    /// Only what holds this exact text, or has an id that starts with these eight or more digits. With no
    /// other filter, it is shown in full
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Only from this time on: `2026-12-22`, `2026-12-22 14:00`, `3d`, `yesterday` or `tuesday`. Without
    /// a zone, it is in yours
    #[arg(long, value_name = "TIME")]
    since: Option<Time>,
    /// Only before this time
    #[arg(long, value_name = "TIME")]
    before: Option<Time>,
    /// Only in this project
    #[arg(long, value_name = "P")]
    project: Option<Project>,
    /// Only in the sessions that had this name, or in the one with this id
    #[arg(long, value_name = "NAME")]
    session: Option<SessionName>,
    /// Only what this person decided, answered, sent or erased. A credential that is nobody's goes by its label
    #[arg(long, value_name = "NAME")]
    person: Option<Person>,
    /// Show each in full, with its receipts, rather than on one line
    #[arg(long)]
    long: bool,
    /// Print the lines as CSV, in which no text can become a formula
    #[arg(long, conflicts_with = "long")]
    csv: bool,
}

pub(super) fn run(app: &App, args: Args) -> Done {
    let (mut options, mut filter) = (Replay::default(), AuditFilter::default());
    (filter.since, filter.before) = (args.since.map(|time| time.0), args.before.map(|time| time.0));
    (filter.project, filter.session, filter.person) = (args.project, args.session, args.person);
    if filter.since.zip(filter.before).is_some_and(|(since, before)| since >= before) {
        let hint = "`--since` takes the earlier time. A date means the start of that day.";
        return Err(Failure::new(
            Code::Usage,
            "nothing can be both since the one time and before the other",
            hint,
        ));
    }
    if args.csv && app.out.json {
        return Err(Failure::new(
            Code::Usage,
            "`--csv` and `--json` are two formats",
            "Give one of them.",
        ));
    }
    let wants_rows =
        filter != AuditFilter::default() || args.csv || (args.long && args.grep.is_none());
    (options.until, options.grep, options.filter) =
        (args.until, args.grep, wants_rows.then_some(filter));

    let replayed = args.source.read(app, "Replaying", |log| log.replay(&options))?;
    if let Some(until) = options.until.filter(|until| *until > replayed.head.seq) {
        let message = format!("the log ends at record {}, before {until}", replayed.head.seq);
        return Err(Failure::new(
            Code::LogTooShort,
            message,
            "Leave `--until` out to replay it all.",
        ));
    }
    if args.csv {
        output::print_part(log::csv::of(&replayed.rows));
        log::rows::caveats(&replayed).for_each(|caveat| app.out.warn(&caveat));
    } else if replayed.violations.is_empty() || !app.out.json {
        // JSON is one value, which is otherwise the error.
        app.out.show(&replayed, |replayed| log::replayed(replayed, &options, args.long));
    }
    if options.takes_id_as_text() && replayed.matches.is_empty() && replayed.rows.is_empty() {
        app.out
            .warn("that was looked for as text only; to find an id, give its first eight digits");
    }
    if let Some(first) = replayed.violations.first() {
        let all: Vec<_> = replayed.violations.iter().map(ToString::to_string).collect();
        let hint = format!("`--until {}` shows the state before it.", first.seq - 1);
        return Err(Failure::new(Code::RuleBroken, all.join("\n"), hint));
    }
    if args.csv && replayed.truncated {
        let message = format!("the CSV has only the first {AUDIT_ROWS_MAX} rows");
        return Err(Failure::new(
            Code::TooLarge,
            message,
            "Take it in parts, with `--since` and `--before`.",
        ));
    }
    Ok(())
}
