//! `show`, `wait`, `cancel` and `reconcile`: the commands for records of any kind.

use std::time::Duration;

use delegator_adapters::Code;
use delegator_core::{Command, Query, RecordView, Stage, View};

use super::{credentials, waiting};
use crate::{
    app::App,
    args::seconds,
    hints::{Done, Failure},
    output::{launch, record, session, stop, text},
};

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The record's id
    pub(super) id: String,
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

pub(crate) async fn show(app: &App, Target { id }: Target) -> Done {
    let hub = app.connect().await?;
    match hub.record(&id).await {
        Ok(found) => app.out.show(&found, record::full),
        Err(problem) => match hub.find(&id, None).await {
            Ok(View::Launch(found)) => app.out.show(&*found, launch::full),
            Ok(View::Session(found)) => app.out.show(&*found, session::full),
            Ok(View::Credential(found)) => {
                app.out.show(&*found, |found| credentials::listing(std::slice::from_ref(found)))
            }
            _ => app.out.show(&hub.stop(&id).await.map_err(|_| problem)?, stop::full),
        },
    }
    Ok(())
}

pub(crate) async fn wait(app: &App, WaitArgs { id, stage, timeout }: WaitArgs) -> Done {
    let show = format!("`delegator show {}` gives its receipts.", text::word(&id));
    let first_look = async {
        let hub = app.connect().await?;
        let found = hub.record(&id).await?;
        Ok((hub, Query::Record { id: found.id }, found))
    };
    let wanted = text::spaced(stage);
    let is_awaited = |record: &RecordView| {
        let now = text::spaced(record.stage);
        record.awaits(stage).then(|| format!("it is still {now}, and has not reached {wanted}"))
    };
    let latest = waiting::until(first_look, is_awaited, timeout, &show).await?;
    if !latest.has_reached(stage) {
        return Err(Failure::new(
            Code::StageUnreachable,
            format!("it is {}, and can no longer reach {wanted}", text::spaced(latest.stage)),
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
