//! A team's hubs, in processes of their own: how many bridges one carries, how many commands it takes, and
//! how soon a standby serves.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use delegator_adapters::{Link, client::HubClient};
use delegator_core::Channel;
use delegator_store::{postgres::LEASE, testing::ScriptedBridge};
use futures::future::try_join_all;
use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};

use crate::{
    cluster::Cluster,
    delivery,
    history::Histories,
    hub::{Hub, delegator},
    report::{Report, Samples},
};

pub async fn run(scratch: &Path, histories: &mut Histories, report: &mut Report) -> Result<()> {
    // Each bridge here has four ends of pipes, and its connections.
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?;
    let cluster = Cluster::start();
    let hubs = [
        Hub::join(&scratch.join("first"), &cluster.url())?,
        Hub::join(&scratch.join("second"), &cluster.url())?,
    ];
    let urls = format!("{},{}", hubs[0].url, hubs[1].url);
    let owner: Arc<dyn Link> =
        Arc::new(HubClient::remote(&urls, false, hubs[0].owner()?, Channel::Api)?);
    let many = delivery::measure(&owner, 1000, 2).await?;
    report.figure("1,000 bridges, answer to native write, median", many.median_ms(), "ms");
    report.at_most("1,000 bridges, 99th percentile", many.quantile(0.99) * 1e3, "ms", 50.0);
    report.figure("the active hub's peak resident", hubs[0].peak_mebibytes()?, "MiB");
    report.figure(
        "the ceiling: 64 clients' commands through the hub",
        ceiling(&owner).await?,
        "a second",
    );
    drop((hubs, cluster));
    takeovers(scratch, histories, report).await
}

async fn ceiling(owner: &Arc<dyn Link>) -> Result<f64> {
    const CLIENTS: u64 = 64;
    const COMMANDS: u64 = 50;
    let project = ScriptedBridge::identity("any").profile.project;
    let post = async |_| {
        for _ in 0..COMMANDS {
            let note = delegator_core::Command::Post {
                project: project.clone(),
                task: None,
                text: "Use Postgres".into(),
            };
            owner.submit::<delegator_core::NoteView>(note).await?;
        }
        anyhow::Ok(())
    };
    let mut times = Samples::default();
    for _ in 0..11 {
        times.time(CLIENTS * COMMANDS, try_join_all((0..CLIENTS).map(&post))).await?;
    }
    Ok(1.0 / times.median())
}

async fn takeovers(scratch: &Path, histories: &mut Histories, report: &mut Report) -> Result<()> {
    const ROUNDS: usize = 5;
    let (cluster, history) = (Cluster::start(), histories.of(1_000_000).await?);
    let (url, homes) = (cluster.url(), ["third", "fourth"].map(|name| scratch.join(name)));
    let mut import = delegator(&homes[0])?;
    import.env("DELEGATOR_STORE", &url).args(["log", "import"]).arg(&history.home);
    let started = Instant::now();
    ensure!(import.output()?.status.success(), "the import failed");
    report.figure("importing 1M events", started.elapsed().as_secs_f64(), "s");

    let (mut active, mut free_home) = (Hub::join(&homes[0], &url)?, homes.iter().cycle().skip(1));
    let pause_max = LEASE.as_secs_f64() + 2.0;
    for (signal, name, target) in [(Signal::KILL, "kill", 5.0), (Signal::STOP, "pause", pause_max)]
    {
        let mut times = Samples::default();
        for home in free_home.by_ref().take(ROUNDS) {
            let standby = Hub::join(home, &url)?;
            active.signal(signal)?;
            times.time(1, until_active(&standby)).await?;
            active = standby;
        }
        report.at_most(
            &format!("slowest takeover after a {name}, at 1M events"),
            times.quantile(1.0),
            "s",
            target,
        );
    }
    Ok(())
}

async fn until_active(hub: &Hub) -> Result<()> {
    while ureq::get(format!("{}/health", hub.url)).call().is_err() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Ok(())
}
