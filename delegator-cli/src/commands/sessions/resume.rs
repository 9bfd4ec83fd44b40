//! `sessions resume`: the morning after.

use delegator_adapters::{
    LinkError, Problem,
    home::{HomeError, Resumed},
};
use delegator_core::{
    Command, Offer, Project, RecordView, Refusal, SessionId, SessionName, Stage, StopOffer,
    StopReason, limits::tail_of,
};
use futures::{StreamExt, stream};
use serde::Serialize;

use crate::{
    app::{App, Hub},
    commands::settings::{PARTLY_RESTORED, STARTS_AFRESH},
    hints::{Done, Failure},
    output::{record, stop, table, text},
};

/// Agents that start at the same time.
const STARTING_MAX: usize = 4;
/// How much of the end of each one's last words is shown.
const LAST_WORDS_BYTES: usize = 400;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The sessions' names or ids
    #[arg(value_name = "NAME", required_unless_present = "lost")]
    names: Vec<String>,
    /// Every session that was lost on this machine
    #[arg(long, conflicts_with = "names")]
    lost: bool,
    /// Only in this project
    #[arg(long, value_name = "P")]
    project: Option<Project>,
    /// Pass on each saved answer and message of yours that the session's end is known to have kept from it
    #[arg(long)]
    forward: bool,
    /// Close, with this note, each delivery that the agent's history cannot settle. One that stays
    /// Uncertain keeps its session from starting
    #[arg(long, value_name = "NOTE")]
    abandon: Option<String>,
    /// Send this to each, so that it goes back to work
    #[arg(long, value_name = "TEXT")]
    message: Option<String>,
}

/// What became of one session.
#[derive(Serialize)]
struct Report {
    id: SessionId,
    name: SessionName,
    /// Absent if it could not be started.
    #[serde(flatten)]
    resumed: Option<Resumed>,
    /// The messages that `--forward` and `--message` saved.
    sent: Vec<RecordView>,
    error: Option<Problem>,
}

pub(super) async fn run(app: &App, hub: &Hub, args: Args) -> Done {
    if args.message.as_ref().is_some_and(|text| text.trim().is_empty()) {
        return Err(Refusal::Blank { what: "the message".into() }.into());
    }
    let sessions = chosen(app, hub, &args).await?;
    let is_only_one = args.names.len() == 1;
    let each = |(id, name)| resume(app, hub, &args, id, name);
    let (mut pending, mut reports) =
        (stream::iter(sessions).map(each).buffered(STARTING_MAX), Vec::new());
    while let Some(report) = pending.next().await {
        if report.resumed.is_some() || !is_only_one {
            app.out.say(describe(&report));
        }
        reports.push(report);
    }
    if args.lost {
        name_those_left(app, hub, &args, &reports).await?;
    }
    let failed: Vec<_> =
        reports.iter().filter_map(|it| Some((&it.name, it.error.clone()?))).collect();
    let Some(failure) = Failure::of_some(&failed, reports.len()) else {
        app.out.show(&reports, |reports| closing_words(reports).into());
        return Ok(());
    };
    if reports.iter().any(|report| report.resumed.is_some()) {
        app.out.say(closing_words(&reports));
    }
    Err(match &failed[..] {
        [(_, problem)] if is_only_one => Failure(problem.clone()),
        _ => failure,
    })
}

/// `--lost` takes no session over, and starts none on another machine.
async fn name_those_left(app: &App, hub: &Hub, args: &Args, tried: &[Report]) -> Done {
    for left in hub.stops().await?.iter().filter(|stop| {
        stop.reason == StopReason::Lost
            && args.project.as_ref().is_none_or(|only| *only == stop.project)
            && tried.iter().all(|report| report.id != stop.session.id)
    }) {
        let (name, device) = (&left.session.name, &left.session.device);
        app.out.warn(&match left.offers.contains(&StopOffer::Resume) {
            true => format!("{name} was lost on {device}, and can be resumed only there"),
            false => format!(
                "{name} was lost too, and was only observed. Open it in its own terminal, or take it over: {}",
                stop::adoption(left)
            ),
        });
    }
    Ok(())
}

async fn chosen(app: &App, hub: &Hub, args: &Args) -> Done<Vec<(SessionId, SessionName)>> {
    let mut sessions = Vec::new();
    // A mistyped name is found before anything is started.
    for name in &args.names {
        let session = hub.session(name, args.project.clone()).await?;
        if sessions.iter().all(|(id, _)| *id != session.id) {
            sessions.push((session.id, session.name));
        }
    }
    if args.lost {
        let lost = app.installation.machine.lost(hub).await?;
        for stop in lost
            .into_iter()
            .filter(|stop| args.project.as_ref().is_none_or(|only| *only == stop.project))
        {
            sessions.push((stop.session.id, stop.session.name));
        }
    }
    Ok(sessions)
}

async fn resume(app: &App, hub: &Hub, args: &Args, id: SessionId, name: SessionName) -> Report {
    let mut report = Report { id, name, resumed: None, sent: Vec::new(), error: None };
    let whole = async {
        let resuming = app.installation.resume_in_background(hub, id, args.abandon.as_deref());
        let resumed = resuming.await.map_err(|error| not_resumed(error, &report.name))?;
        let resumed = report.resumed.insert(resumed);
        for open in resumed.unfinished.iter().filter(|open| args.forward && is_undelivered(open)) {
            report.sent.push(hub.act(open.id.0, Command::Forward { record: open.id }).await?);
        }
        if let Some(text) = &args.message {
            report.sent.push(hub.wake(&resumed.session, text.clone()).await?);
        }
        Done::Ok(())
    };
    report.error = whole.await.err().map(|Failure(problem)| problem);
    report
}

/// Resuming has read the agent's history already, and its owner wants it working rather than ended.
fn not_resumed(error: HomeError, name: &SessionName) -> Failure {
    if let HomeError::Link(LinkError::Refused(Refusal::UncertainDelivery { record })) = error {
        return Failure::from(error).with_hint(format!(
            "The agent's history does not settle it. `delegator show {}` says what is known. With `--abandon NOTE` this command closes it, and it is then yours to send again.",
            record.0.short()
        ));
    }
    // This one may come from the bridge in the background, as a code alone.
    let (failure, running) = (Failure::from(error), Refusal::SessionRunning { name: name.clone() });
    if failure.0.code != Problem::from(running).code {
        return failure;
    }
    let name = text::word(name);
    failure.with_hint(format!(
        "`delegator messages send --to {name} --wake TEXT` sets it to work. If you know that it is gone: `delegator sessions end {name} --force`."
    ))
}

/// An abandoned answer may have arrived, so the owner passes that on one by one.
fn is_undelivered(record: &RecordView) -> bool {
    record.is_offered(Offer::Forward) && record.stage != Stage::Abandoned
}

fn describe(Report { id, name, resumed, sent, error }: &Report) -> String {
    let mut page = match resumed {
        Some(resumed) => what_it_awaited(*id, resumed, sent),
        None => format!("{name} was not resumed.\n"),
    };
    for saved in
        sent.iter().filter(|saved| saved.message.as_ref().is_some_and(|it| it.forwards.is_none()))
    {
        page += &format!("  {}\n", record::saved("Your message", saved));
    }
    page.extend(
        error
            .iter()
            .map(|why| format!("{}  {}\n", text::quoted(&why.message), text::line(&why.hint))),
    );
    page
}

/// `sent` holds whatever has been forwarded just now.
pub(in crate::commands) fn what_it_awaited(
    earlier: SessionId,
    resumed: &Resumed,
    sent: &[RecordView],
) -> String {
    let Resumed { session, stop, unfinished, last_words, is_whole, .. } = resumed;
    let mut page = format!(
        "{} is running again ({}, project {}).\n",
        session.name, session.profile.provider, session.profile.project
    );
    let notes = [(session.id != earlier, STARTS_AFRESH), (!is_whole, PARTLY_RESTORED)];
    page.extend(
        notes.iter().filter(|(holds, _)| *holds).map(|(_, note)| format!("  Note: {note}.\n")),
    );
    if let Some(words) = last_words {
        page += &format!(
            "  Its last turn ended with:\n{}",
            text::quoted(&tail_of(words, LAST_WORDS_BYTES))
        );
    } else if stop.as_ref().is_some_and(|stop| stop.was_working) {
        page += "  It was in the middle of a turn.\n";
    }
    if session.proposes_plan {
        let implement = text::command(format!("sessions implement {}", session.id.0.short()));
        page += &format!("  It proposes a plan. To have it carried out: {implement}\n");
    }
    for open in unfinished {
        let forwarded = |saved: &&RecordView| {
            saved.message.as_ref().is_some_and(|it| it.forwards == Some(open.id))
        };
        let step = match (sent.iter().find(forwarded), open.stage) {
            (Some(saved), _) => record::saved("A message that passes it on", saved),
            _ if open.is_offered(Offer::Forward) => {
                format!("It can be forwarded: {}", record::next(open).unwrap_or_default())
            }
            (None, Stage::Stale) if open.message.is_none() => "The agent has to ask again.".into(),
            _ => String::new(),
        };
        let (kind, id, stage) =
            (text::capitalized(open.kind.as_str()), open.id.0.short(), record::stage(open.stage));
        page += &format!(
            "  {kind} {id} was open, and is now {stage}. {step}\n{}",
            text::quoted(&table::fitted(&record::summary(open)))
        );
    }
    page
}

fn closing_words(reports: &[Report]) -> &'static str {
    match reports {
        [] => "There is no lost session to resume on this machine.",
        _ if reports.iter().all(|report| report.resumed.is_none() || !report.sent.is_empty()) => "",
        _ => {
            "A resumed agent is idle until it is sent something: `delegator messages send --to NAME --wake TEXT`. With `--message TEXT`, this command sends it to each."
        }
    }
}
