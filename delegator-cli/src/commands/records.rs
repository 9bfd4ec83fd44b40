//! `inbox`, `show`, `wait`, `cancel` and `reconcile`: the commands for records of any kind.

use std::time::{Duration, Instant};

use delegator_adapters::Code;
use delegator_core::{
    Command, InboxItem, Kind, Listed, Page, Query, RecordView, SessionView, Stage, View,
};

use super::{
    credentials,
    listing::{Narrowing, point_to_earlier},
    sessions,
};
use crate::{
    app::App,
    hints::{Done, Failure},
    output::{launch, record, table, text},
};

/// Even `--timeout 0` looks once.
const FIRST_LOOK_WAIT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The record's id
    pub(super) id: String,
}

#[derive(clap::Args)]
pub(crate) struct InboxArgs {
    /// List the latest 200 questions and permissions instead, closed ones too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    narrowing: Narrowing,
}

#[derive(clap::Args)]
pub(crate) struct WaitArgs {
    /// The record's id
    id: String,
    /// The stage, such as submitted, native_acknowledged or completed
    #[arg(long)]
    stage: Stage,
    /// Give up after this long, with status 4 [default: never]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

#[derive(clap::Args)]
pub(crate) struct ReconcileArgs {
    /// The record's id
    id: String,
    /// Close it instead, with this note. Its delivery stays unknown
    #[arg(long, value_name = "NOTE")]
    abandon: Option<String>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("it must be a number of seconds, 0 or more")
}

pub(crate) async fn inbox(app: &App, args: InboxArgs) -> Done {
    let hub = app.connect().await?;
    let InboxArgs { all, narrowing } = args;
    if all || narrowing.is_paging() {
        let page: Page = hub.read(narrowing.query(&hub, Listed::Requests).await?).await?;
        let empty = match narrowing.is_set() {
            true => "There is no such question or permission.",
            false => "No agent has asked anything yet.",
        };
        app.out.show(&page.records, |records| record::listing(records, empty));
        point_to_earlier(app, page.earlier);
        return Ok(());
    }
    let items: Vec<InboxItem> = hub.read(narrowing.query(&hub, Listed::Inbox).await?).await?;
    let empty = if narrowing.is_set() { "Nothing there needs you." } else { "Nothing needs you." };
    app.out
        .show(&items, |items| table::listing(record::HEADING, items.iter().filter_map(row), empty));
    if !app.out.json {
        if let Some(next) = items.first().and_then(next) {
            app.out.say(format!("\nOldest first: {next}"));
        }
        let sessions: Vec<SessionView> =
            hub.read(narrowing.query(&hub, Listed::OpenSessions).await?).await?;
        sessions.iter().filter_map(sessions::silence).for_each(|line| app.out.say(line));
    }
    Ok(())
}

fn row(item: &InboxItem) -> Option<[String; 7]> {
    match item {
        InboxItem::Record(record) => Some(record::row(record)),
        InboxItem::Bridge(launch) => {
            let (profile, name) =
                (&launch.identity.profile, text::or_dash(launch.identity.name.as_ref()));
            let about = text::line(&format!(
                "start {} in {} on {}",
                profile.provider, profile.folder, profile.device
            ));
            Some([
                launch.id.0.short(),
                "bridge".into(),
                launch.stage.to_string(),
                text::age(launch.created_at),
                profile.project.to_string(),
                name,
                about,
            ])
        }
        _ => None,
    }
}

fn next(item: &InboxItem) -> Option<String> {
    match item {
        // A listing cuts long lines, so a permission is to be read whole first.
        InboxItem::Record(record) if record.kind == Kind::Permission => {
            Some(text::command(format!("show {}", record.id.0.short())))
        }
        InboxItem::Record(record) => record::next(record),
        InboxItem::Bridge(launch) => Some(text::command(format!("show {}", launch.id.0.short()))),
        _ => None,
    }
}

pub(crate) async fn show(app: &App, Target { id }: Target) -> Done {
    let hub = app.connect().await?;
    match hub.record(&id).await {
        Ok(found) => app.out.show(&found, record::full),
        Err(problem) => match hub.find(&id, None).await {
            Ok(View::Launch(found)) => app.out.show(&*found, launch::full),
            Ok(View::Session(found)) => {
                app.out.show(&*found, |found| sessions::listing(std::slice::from_ref(found)))
            }
            Ok(View::Credential(found)) => {
                app.out.show(&*found, |found| credentials::listing(std::slice::from_ref(found)))
            }
            _ => return Err(problem.into()),
        },
    }
    Ok(())
}

pub(crate) async fn wait(app: &App, WaitArgs { id, stage, timeout }: WaitArgs) -> Done {
    let show = format!("`delegator show {}` gives its receipts.", text::word(&id));
    let timed_out = |cause: String| Failure::new(Code::TimedOut, cause, &show);
    let (started, timeout) = (Instant::now(), timeout.unwrap_or(Duration::MAX));
    let first_look = async {
        let hub = app.connect().await?;
        Done::Ok((hub.record(&id).await?, hub))
    };
    let looked = tokio::time::timeout(timeout.max(FIRST_LOOK_WAIT), first_look).await;
    let (mut latest, hub) =
        looked.map_err(|_| timed_out("the hub did not reply in time".into()))??;
    let query = Query::Record { id: latest.id };
    let waiting = async {
        while latest.awaits(stage) {
            let seen = |record: &RecordView| {
                latest = record.clone();
                !record.awaits(stage)
            };
            // A hub that was stopped is not started again by a wait alone, so ask anew.
            if let Err(error) = hub.read_until(query.clone(), seen).await {
                latest = if error.is_transient() {
                    hub.read(query.clone()).await?
                } else {
                    return Err(error);
                };
            }
        }
        Ok(())
    };
    let waited = tokio::time::timeout(timeout.saturating_sub(started.elapsed()), waiting).await;
    waited.map_err(|_| {
        timed_out(format!("it is still {}, and has not reached {stage}", latest.stage))
    })??;
    if !latest.has_reached(stage) {
        return Err(Failure::new(
            Code::StageUnreachable,
            format!("it is {}, and can no longer reach {stage}", latest.stage),
            show,
        ));
    }
    app.out.show(&latest, |record| record::receipts(&record.receipts) + &record::outcome(record));
    Ok(())
}

pub(crate) async fn cancel(app: &App, Target { id }: Target) -> Done {
    let hub = app.connect().await?;
    let record = hub.record(&id).await?.id;
    let cancelled: RecordView = hub.act(record.0, Command::Cancel { record }).await?;
    app.out.show(&cancelled, |record| {
        let promise = match record.stage {
            Stage::Uncertain if !record.has_reached(Stage::Submitted) => "It may have been delivered: the log was restored from an older copy. Your request is recorded, and undoes nothing.",
            _ if record.cancel_requested => "Too late to take back: it was already claimed or read. Your request is recorded, and undoes nothing.",
            Stage::Pending => "Cancelled before any bridge claimed it: that reply will never be written. The request is pending again; to turn it down, use `questions decline` or `permissions deny`.",
            Stage::Cancelled => "Cancelled before it was claimed or read: it will never be delivered.",
            _ => "It had no reply yet, so it is being declined, and the agent will go on without one.",
        };
        format!("{promise}\nIts receipts: {}", text::command(format!("show {}", record.id.0.short())))
    });
    Ok(())
}

pub(crate) async fn reconcile(app: &App, ReconcileArgs { id, abandon }: ReconcileArgs) -> Done {
    let hub = app.connect().await?;
    let record = hub.record(&id).await?.id;
    let settled = match abandon {
        Some(note) => hub.act(record.0, Command::Abandon { record, note }).await?,
        None => app.installation.machine.reconcile(&hub, record).await?,
    };
    app.out.show(&settled, record::full);
    Ok(())
}
