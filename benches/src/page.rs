//! Whether the inbox page is slower for a long queue or a long session, in headless Chromium.

#[path = "../../delegator-cli/tests/browser/driver/chromium.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod chromium;

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use delegator_adapters::{Link, client::HubClient};
use delegator_core::{Channel, Command, FieldKind, Query, SessionView};
use delegator_store::{Ledger, SledStore, testing::ScriptedBridge};
use futures::future::try_join_all;
use serde_json::{Value, json};

use self::chromium::Chromium;
use crate::{
    hub::{Hub, delegator},
    report::{Report, Samples},
    timeline,
};

const ROUNDS: usize = 15;
const BRIDGES: u64 = 4;
const COMMITS: u64 = 200;
/// Long enough for a page to have drawn all that it was sent.
const SETTLING_MS: u32 = 1500;

/// Gives the milliseconds from `act()` until the frame after the one in which `isDone()` holds.
const TIMED: &str = "const frame = () => new Promise(requestAnimationFrame);
    const timed = async (act, isDone) => {
        const start = performance.now();
        for (act(); !isDone(); ) await frame();
        await frame();
        return performance.now() - start;
    };
    const press = (card, label) => [...card.querySelectorAll('button')].find((one) => one.textContent === label).click();";

/// A hub, and a browser that is signed in to it.
struct Desk {
    browser: Chromium,
    link: Arc<dyn Link>,
    _hub: Hub,
}

impl Desk {
    async fn with(home: &Path, questions: u64, entries: u64) -> Result<Self> {
        timeline::write(home, entries).await?;
        let ledger = Ledger::open(SledStore::open(home.join("store"))?).await?;
        for number in 0..BRIDGES {
            let bridge = ScriptedBridge::begin(&ledger, &format!("asker-{number}")).await?;
            let ask = |at| ledger.execute(&bridge.caller, bridge.question(at, FieldKind::Text));
            try_join_all((0..questions / BRIDGES).map(ask)).await?;
        }
        ledger.close().await?;
        let hub = Hub::start(home)?;
        let link = Arc::new(HubClient::remote(&hub.url, false, hub.owner()?, Channel::Api)?);
        let opened: Value =
            serde_json::from_slice(&delegator(home)?.args(["--json", "open"]).output()?.stdout)?;
        let browser = Chromium::start();
        browser.call("/url", json!({ "url": opened["url"] }));
        Ok(Self { browser, link, _hub: hub })
    }

    /// Runs the body of an async function that gives milliseconds, and gives seconds.
    fn seconds(&self, body: &str) -> Result<f64> {
        let script = format!("{TIMED} return (async () => {{ {body} }})()");
        let taken = self.browser.call("/execute/sync", json!({ "script": script, "args": [] }));
        Ok(taken.as_f64().context("it gave no time")? / 1e3)
    }

    fn go_to(&self, section: &str) -> Result<f64> {
        self.seconds(&format!(
            "location.hash = '{section}'; await new Promise((done) => setTimeout(done, {SETTLING_MS})); return 0"
        ))
    }

    fn first_card(&self) -> Result<f64> {
        self.browser.call("/refresh", json!({}));
        self.seconds("await timed(() => {}, () => document.querySelector('article')); return performance.now()")
    }

    fn reply(&self) -> Result<f64> {
        self.seconds(
            "const card = document.querySelector('[data-kind=question]'), is = (stage) => () => card.dataset.stage === stage && !card.ariaBusy;
            return await timed(() => press(card, 'Decline'), is('answered')) + await timed(() => press(card, 'Take back'), is('pending'))",
        )
        .map(|both| both / 2.0)
    }

    async fn conversation(&self) -> Result<String> {
        let session: SessionView =
            self.link.read(Query::Session { name: "running".into(), project: None }).await?;
        Ok(format!("session/{}", session.id))
    }

    async fn commits(&self, times: &mut Samples) -> Result<()> {
        let post = Command::Post { project: "other".parse()?, task: None, text: "A note".into() };
        let all = async {
            for _ in 0..COMMITS {
                self.link.execute(post.clone().into()).await?;
            }
            Ok(())
        };
        times.time(COMMITS, all).await
    }
}

pub async fn run(scratch: &Path, report: &mut Report) -> Result<()> {
    let desks = [
        Desk::with(&scratch.join("page-short"), 20, 250).await?,
        Desk::with(&scratch.join("page-long"), 500, 10_000).await?,
    ];
    let [mut loads, mut replies, mut openings, mut commits]: [[Samples; 2]; 4] = Default::default();
    for _ in 0..ROUNDS {
        for (at, desk) in desks.iter().enumerate() {
            desk.go_to("inbox")?;
            loads[at].0.push(desk.first_card()?);
            desk.go_to("inbox")?;
            replies[at].0.push(desk.reply()?);
            desk.go_to("settings")?;
            let is_long = at == 1;
            if is_long {
                desk.commits(&mut commits[0]).await?;
            }
            let open = format!("() => location.hash = '{}'", desk.conversation().await?);
            openings[at].0.push(desk.seconds(&format!(
                "return timed({open}, () => document.querySelector('.entry'))"
            ))?);
            if is_long {
                desk.commits(&mut commits[1]).await?;
            }
        }
    }
    for (what, against, [short, long], target) in [
        ("the first card after a reload, with 500 open", "500 to 20", loads, 2.0),
        ("from a press to its receipt, with 500 open", "500 to 20", replies, 2.0),
        ("opening a conversation of 10,000 entries", "10,000 to 250", openings, 1.5),
        ("another's commit while that is open", "open to not", commits, 2.0),
    ] {
        report.figure(what, long.median_ms(), "ms");
        report.at_most(&format!("its time, {against}"), long.over(&short), "times", target);
    }
    Ok(())
}
