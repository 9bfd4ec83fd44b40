//! A Rust tool and the command, on one data folder.

use delegator_adapters::{
    Code, Problem,
    home::{Home, HubSettings, Installation},
    provider::{
        Providers,
        scripted::{Scripted, Step},
    },
    start::{Config, Environment, Machine},
};
use delegator_core::{Answer, Command, Query, RecordView, SessionView, Stage, Token};

use crate::{
    scripts::{ask, question, script},
    support::{DELEGATOR, World, signal},
};

fn installation(world: &World) -> Installation {
    let mut installation = Installation::new(Home::at(world.home()).unwrap());
    installation.program = Some(DELEGATOR.into());
    installation.machine =
        Machine::new(Providers::default().with(Scripted), Environment::only(world.env.clone()));
    installation
}

fn config(world: &World, steps: &[Step]) -> Config {
    let mut config = Config::new("scripted".parse().unwrap(), &world.folder);
    config.executable = std::path::absolute(DELEGATOR).ok();
    config.prompt = Some(script(steps));
    config
}

fn run_files(world: &World, extension: &str) -> usize {
    let files = world.home().join("runs").read_dir().unwrap().map(|file| file.unwrap().path());
    files.filter(|path| path.extension().unwrap() == extension).count()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tool_starts_the_hub_and_an_agent_that_the_command_answers() {
    let world = World::new();
    let installation = installation(&world);
    assert_eq!(installation.running_hub(), None);
    let link = installation.connect().await.unwrap();
    assert_eq!(world.hub()["url"], installation.running_hub().unwrap().url);

    let mut config = config(&world, &[ask(question("Which?"))]);
    config.once = true;
    let bridge = tokio::spawn(installation.run(&link, &config).await.unwrap().run(drop));
    let asked = world.next_pending();
    assert_eq!(run_files(&world, "token"), 1, "its mail tools have a token");
    world.json(&["questions", "answer", &asked, "Postgres"]);
    bridge.await.unwrap().unwrap();
    assert_eq!(world.json(&["show", &asked])["stage"], "completed");
    assert_eq!((run_files(&world, "token"), run_files(&world, "toml")), (0, 1));

    assert!(installation.stop_hub().await.unwrap());
    assert!(!installation.stop_hub().await.unwrap());
    assert!(installation.log().unwrap().verify(None).unwrap().head.seq > 5);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_uses_a_hub_that_a_tool_serves() {
    let world = World::new();
    let background = world.hub();
    let serving = installation(&world).serve(&HubSettings::default()).await.unwrap();
    let serving = tokio::spawn(serving.until(std::future::pending()));

    assert_ne!(world.hub()["process"], background["process"]);
    assert_eq!(world.hub()["process"]["pid"], std::process::id());
    assert_eq!(world.refused(&["serve"])["code"], "hub_running");
    let owner = installation(&world).client(delegator_core::Channel::Api).await.unwrap();
    owner.stop_hub().await.unwrap();
    serving.await.unwrap().unwrap();
    assert!(!world.home().join("hub.json").exists());
}

/// The device's name comes from the config, as it may for any bridge that an operator runs.
#[tokio::test(flavor = "multi_thread")]
async fn a_killed_background_bridge_is_resumed_with_its_settings_and_without_its_prompt() {
    let world = World::new();
    let installation = installation(&world);
    let link = installation.connect().await.unwrap();
    let mut first = config(&world, &[Step::GoSilent, ask(question("Which?"))]);
    first.device = "build-box".parse().ok();
    first.model = Some("large".into());
    let session = installation.run_in_background(&first).await.unwrap();

    let record = link.next_pending().await.unwrap().id;
    let answer = Answer::of(["Postgres"]);
    link.submit::<RecordView>(Command::Answer { record, revision: None, answer }).await.unwrap();
    world.reach(&record.to_string(), "submitted");
    signal("KILL", session.bridge_process.unwrap().pid.into());
    world.reach(&record.to_string(), "uncertain");

    let resumption = installation.machine.resume(&link, session.id).await.unwrap();
    assert_eq!(
        resumption.unsettled().map(|left| (left.id, left.stage)),
        Some((record, Stage::Uncertain))
    );
    let config = &resumption.config;
    assert!(resumption.is_whole && config.prompt.is_none() && config.model == first.model);
    let refused = installation.run(&link, config).await.err().unwrap();
    assert_eq!(Problem::from(refused).code, "uncertain_delivery");

    world.json(&["reconcile", &record.to_string(), "--abandon", "it keeps no history"]);
    let resumed = installation.run_in_background(config).await.unwrap();
    assert_eq!((resumed.id, resumed.generation), (session.id, Some(2)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_provider_that_is_not_registered_starts_nothing_and_leaves_nothing() {
    let world = World::new();
    let installation = installation(&world);
    let link = installation.connect().await.unwrap();
    let config = Config::new("codex".parse().unwrap(), &world.folder);
    let problem = Problem::from(installation.run(&link, &config).await.err().unwrap());
    assert!(
        problem.is(Code::InvalidSetting) && problem.message.ends_with("are: scripted"),
        "{problem}"
    );
    assert_eq!(run_files(&world, "toml"), 0);
    assert!(
        link.read::<Vec<SessionView>>(Query::Sessions { ended: true }).await.unwrap().is_empty()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_given_token_is_never_widened_to_the_owners() {
    let world = World::new();
    let issued = world.json(&["credentials", "issue", "--label", "ci", "--scope", "message"]);
    let mut installation = installation(&world);
    installation.token = issued["token"].as_str().map(Token::new);
    let code = |error| Problem::from(error).code;

    assert_eq!(installation.log().map(drop).map_err(code), Err("missing_scope".into()));
    assert_eq!(installation.stop_hub().await.map_err(code), Err("missing_scope".into()));
    let started = installation.run_in_background(&config(&world, &[])).await;
    assert_eq!(started.map_err(code), Err("missing_scope".into()));
}
