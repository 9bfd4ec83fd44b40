//! `demo`: the whole route, offline, through a real hub and store in a throwaway folder.

use std::{io::IsTerminal, path::PathBuf, sync::Arc, time::Duration};

use console::style;
use delegator_adapters::{
    Code, Link, LinkError,
    client::HubClient,
    doctor::Rehearsal,
    home::{Home, HubSettings, Installation},
    provider::scripted,
    scripted_model::Step,
    start::{Candidate, Config, Reviewed},
};
use delegator_core::{
    Answer, Channel, Command, Label, Provider, Query, RecordView, Refusal, Stage,
};
use tokio::sync::{mpsc, oneshot};

use super::{open, signals::Signals};
use crate::{
    app::{App, absolute_executable, current_folder, failed_to, machine},
    hints::{Done, Failure},
    output::{Output, record, text},
};

const PROMPT: &str = "Set up the database";
const PAGE_LOGIN: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Use this installed agent, with a scripted model, instead of the scripted agent
    #[arg(long, value_parser = Rehearsal::PROVIDERS.to_vec())]
    agent: Option<String>,
    /// Its executable [default: found on PATH]
    #[arg(long, value_name = "PATH", requires = "agent")]
    exe: Option<PathBuf>,
    /// Answer with this, and ask nothing
    #[arg(long, value_name = "TEXT")]
    answer: Option<String>,
}

pub(crate) async fn run(app: App, args: Args) -> Done {
    let out = app.out;
    let mut signals = Signals::catch()?;
    let rehearsal =
        args.agent.as_deref().map(|agent| Rehearsal::new(&Provider::lossy(agent))).transpose()?;
    let candidate = candidate(rehearsal.as_ref(), absolute_executable(args.exe)?).await?;
    out.say(match &args.agent {
        Some(agent) => format!("The real {agent}, with a scripted model and a throwaway home, through a real hub and store.\n"),
        None => "A scripted agent (a real process, with no model), through a real hub and store.\n".into(),
    });

    let folder = tempfile::Builder::new()
        .prefix("delegator-demo-")
        .tempdir()
        .map_err(failed_to("make a temporary folder"))?;
    let mut installation = Installation::new(Home::at(folder.path())?);
    installation.machine = machine();
    let serving = installation.serve(&HubSettings::default()).await?;
    let token = installation.home.owner_token()?;
    let client = HubClient::remote(&serving.address().url, false, token, Channel::Cli)?;

    let offers_page = args.answer.is_none() && !out.json;

    let (finished, finishing) = oneshot::channel::<()>();
    let route = async {
        let _finished = finished;
        if offers_page {
            let link = client.page_link(Label::lossy(open::LABEL), PAGE_LOGIN, true).await?;
            out.say(format!("Answer here, or on the inbox page:\n  {}\n", link.url));
        }
        let record = tokio::select! {
            result = route(out, client, candidate, args.answer) => result?,
            _ = signals.next() => return Err(Failure::new(Code::Interrupted, "the demo was interrupted", "It left nothing behind.")),
        };
        if record.receipts.iter().any(|receipt| receipt.by.channel == Channel::Page) {
            out.say("\nThe page stays up for you to look around. Ctrl-C ends the demo.");
            signals.next().await;
        }
        Ok(record)
    };
    let (record, served) = tokio::join!(route, serving.until(async { drop(finishing.await) }));
    let record = served.map_err(Failure::from).and(record)?;
    if record.stage != Stage::Completed {
        return Err(Failure::new(
            Code::NotCompleted,
            format!("the question ended as {}", text::spaced(record.stage)),
            "`delegator doctor` says which evidence is missing.",
        ));
    }
    out.show(&record, |_| {
        format!(
            "\nEach receipt claims only what its evidence shows. For real work: {}",
            text::command(format!("run codex {PROMPT:?}"))
        )
    });
    Ok(())
}

async fn candidate(rehearsal: Option<&Rehearsal>, executable: Option<PathBuf>) -> Done<Candidate> {
    if let Some(rehearsal) = rehearsal {
        let repeat = Step::compute(|request| {
            Step::say(format!(
                "The model was given: {}",
                request.result_of("database").unwrap_or_default()
            ))
        });
        rehearsal.model().play([
            Step::ask("database", "Which database should I set up?", &["Postgres", "SQLite"]),
            repeat,
        ]);
        return Ok(rehearsal.candidate(executable.as_deref(), PROMPT).await?);
    }
    let mut config = Config::new(Provider::lossy(scripted::PROVIDER), current_folder()?);
    config.prompt = Some(PROMPT.into());
    config.once = true;
    config.project = "demo".parse().ok();
    Ok(machine().inspect(Reviewed::embedded(config)?).await?)
}

async fn route(
    out: Output,
    client: HubClient,
    candidate: Candidate,
    answer: Option<String>,
) -> Done<RecordView> {
    let link: Arc<dyn Link> = Arc::new(client);
    let started = candidate.start_as_owner(&link).await?;
    let (said, mut sayings) = mpsc::unbounded_channel();
    let bridge = started.run(move |notice| {
        if let delegator_adapters::bridge::Notice::Said { text, .. } = notice {
            let _ = said.send(text);
        }
    });
    let ((), record) = tokio::try_join!(
        async { bridge.await.map_err(Failure::from) },
        be_owner(out, &link, answer)
    )?;
    if let Some(last) = std::iter::from_fn(|| sayings.try_recv().ok()).last() {
        out.say(format!("\nThe agent says:\n{}", text::quoted(&last).trim_end()));
    }
    Ok(record)
}

async fn be_owner(out: Output, link: &Arc<dyn Link>, answer: Option<String>) -> Done<RecordView> {
    let asked = link
        .read_until(Query::Open, |open: &Vec<RecordView>| !open.is_empty())
        .await?
        .swap_remove(0);
    out.say(format!("{}\n{}", record::heading(&asked), record::body(&asked)));
    let query = Query::Record { id: asked.id };
    let send = async |text: String| {
        link.submit::<RecordView>(Command::Answer {
            record: asked.id,
            revision: None,
            answer: Answer::of([text]),
        })
        .await
    };
    match answer {
        Some(text) => drop(send(text).await?),
        None => tokio::select! {
            typed = type_answer(out, send) => typed?,
            elsewhere = link.read_until(query.clone(), |now: &RecordView| now.stage != Stage::Pending) => drop(elsewhere?),
        },
    }

    out.say(style("Receipts").bold().to_string());
    let mut shown = 0;
    let show_new = |now: &RecordView| {
        now.receipts.iter().skip(shown).for_each(|receipt| {
            out.say(record::receipts(std::slice::from_ref(receipt)).trim_end())
        });
        shown = now.receipts.len();
        !now.open || now.stage == Stage::Uncertain
    };
    Ok(link.read_until(query, show_new).await?)
}

/// Reads plain lines, not keys, so that it can be left waiting if the answer comes from elsewhere.
async fn type_answer(
    out: Output,
    send: impl AsyncFn(String) -> Result<RecordView, LinkError>,
) -> Done {
    loop {
        if std::io::stdin().is_terminal() {
            out.say(style("Type your answer, and press Enter:").bold().to_string());
        }
        let line = tokio::task::spawn_blocking(|| std::io::stdin().lines().next())
            .await
            .ok()
            .flatten()
            .and_then(Result::ok);
        let line = line.ok_or_else(|| {
            Failure::new(
                Code::Usage,
                "standard input ended with no answer",
                "Pass `--answer TEXT`.",
            )
        })?;
        match send(line.trim().into()).await {
            Err(LinkError::Refused(
                refusal @ (Refusal::InvalidAnswer { .. } | Refusal::AnswerTooLong { .. }),
            )) => out.warn(&format!("{refusal}; it is still pending")),
            result => return Ok(result.map(drop)?),
        }
    }
}
