//! `report`: an agent's hook tells the hub what its session is doing.

use std::{io::Read, time::Duration};

use delegator_adapters::{Code, Link, hooks::HookReport, os::process::LAUNCH_VARIABLE};
use delegator_core::{Channel, Project, Task};

use crate::{
    app::{App, failed_to},
    hints::{Done, Failure},
};

/// The agent waits for its hook, so a slow hub is given up on.
const DEADLINE: Duration = Duration::from_millis(1500);
const PAYLOAD_BYTES_MAX: u64 = 8 * 1024 * 1024;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Codex's notify payload [default: either agent's hook payload, from standard input]
    payload: Option<String>,
    /// The project [default: as for `run`]
    #[arg(long, value_name = "P")]
    project: Option<Project>,
    /// The task
    #[arg(long, value_name = "T")]
    task: Option<Task>,
    /// Also capture prompts, the agent's last reply and what its terminal asks, which needs the `history` scope
    #[arg(long)]
    history: bool,
}

/// It prints nothing but with `--json`, because a hook's output can reach the model.
pub(crate) async fn run(app: &App, args: Args) -> Done {
    // Hooks fire under a bridge too, and the bridge already knows.
    if std::env::var_os(LAUNCH_VARIABLE).is_some() {
        return Ok(());
    }
    let late = |_| {
        Failure::new(
            Code::ReportLate,
            "the report was given up, so as not to hold the agent",
            "The session's next report will catch up.",
        )
    };
    tokio::time::timeout(DEADLINE, report(app, args)).await.map_err(late)?
}

async fn report(app: &App, args: Args) -> Done {
    let payload = match args.payload {
        Some(payload) => payload.into_bytes(),
        None => {
            let read = || {
                let mut bytes = Vec::new();
                std::io::stdin().take(PAYLOAD_BYTES_MAX).read_to_end(&mut bytes).map(|_| bytes)
            };
            let read =
                tokio::task::spawn_blocking(read).await.map_err(std::io::Error::other).flatten();
            read.map_err(failed_to("read the payload"))?
        }
    };
    let invalid = |why| {
        Failure::new(
            Code::InvalidPayload,
            why,
            "Pass a hook's JSON on standard input, or Codex's notify JSON as an argument.",
        )
    };
    let report = HookReport::parse(&payload).map_err(invalid)?;
    let link: std::sync::Arc<dyn Link> =
        std::sync::Arc::new(app.installation.client(Channel::Hook).await?);
    let session = report.send(&link, args.project, args.task, args.history).await?;
    app.out.show(&session, |_| String::new());
    Ok(())
}
