//! The `log` commands on a database.

use std::{fs, path::Path};

use serde_json::json;

use crate::{
    cluster::Cluster,
    rig::assert_holds,
    scripts::{agent, ask, permission, question},
    support::{World, failed, succeeded},
    team::{Member, Team},
};

fn on<'a>(url: &'a str, args: &[&'a str]) -> Vec<&'a str> {
    [args, &["--store", url]].concat()
}

#[test]
fn a_log_moves_to_a_database_and_back_with_its_head_its_key_and_its_owner() {
    let (cluster, world) = (Cluster::start(), World::new());
    let (url, home) = (cluster.url(), world.home().display().to_string());
    let mut run = agent(&world, &[ask(question("Which?"))], &["--once"]);
    let asked = world.next_pending();
    world.json(&["questions", "answer", &asked, "Postgres"]);
    run.succeeds();
    world.json(&["serve", "--stop"]);
    let (head, key, export) =
        (world.json(&["log", "head"]), world.json(&["log", "key"]), world.text(&["log", "export"]));

    // An export that ends in damage leaves nothing behind.
    let damaged = format!("{export}{{");
    failed(world.with_input(&on(&url, &["log", "import", "-"]), &format!("{damaged}}}\n")), 1);
    assert_eq!(cluster.sql("SELECT count(*) FROM delegator.frames"), "0");
    assert_eq!(world.json(&on(&url, &["log", "import", &home])), head);
    assert_eq!(world.refused(&on(&url, &["log", "import", &home]))["code"], "not_importable");
    assert_eq!(world.text(&on(&url, &["log", "export"])), export);
    let back = World::new();
    assert_eq!(
        succeeded(
            back.with_input(&["log", "import", "-"], &world.text(&on(&url, &["log", "export"])))
        ),
        head
    );

    let token = world.owner_token();
    let hub = Member::start(&cluster, world);
    assert_eq!(hub.world.json(&["show", &asked])["stage"], "completed");
    assert_eq!(
        (World::new().json(&on(&url, &["log", "key"])), hub.world.owner_token()),
        (key, token)
    );
    hub.world.json(&["board", "post", "Moved"]);
    assert_eq!(
        hub.world.json(&["log", "verify", "--head", head["hash"].as_str().unwrap()])["anchor"],
        head["seq"]
    );
}

#[test]
fn an_auditor_needs_only_a_role_that_reads() {
    let team = Team::start();
    team.cluster.sql("GRANT USAGE ON SCHEMA delegator TO auditor; GRANT SELECT ON ALL TABLES IN SCHEMA delegator TO auditor;
        ALTER ROLE auditor SET default_transaction_read_only = on");
    let mut auditor = World::new();
    auditor
        .env
        .push(("DELEGATOR_STORE".into(), team.cluster.url_of("auditor", team.cluster.port).into()));
    let following = auditor.start(&["log", "tail", "--follow"]);
    let kim = team.desk.json(&["credentials", "issue", "--person", "kim", "--scope", "decide"]);
    let mut run = agent(&team.desk, &[ask(permission("make deploy"))], &["--once"]);
    let asked = team.desk.next_pending();
    succeeded(
        team.desk.as_holder(kim["token"].as_str().unwrap(), &["permissions", "allow", &asked]),
    );
    run.succeeds();

    let rows = auditor.json(&["log", "replay", "--person", "kim"])["rows"].take();
    assert_eq!((&rows[0]["record"], &rows[0]["by"]["person"]), (&json!(asked), &json!("kim")));
    fs::write(auditor.path("head"), team.hubs[1].world.text(&["log", "head", "--signed"])).unwrap();
    fs::write(auditor.path("proof"), team.desk.text(&["log", "prove", &asked])).unwrap();
    assert!(auditor.json(&["log", "verify", "--head", "../head"])["anchor"].is_u64());
    assert_eq!(
        auditor.json(&["log", "verify", "../proof"])["record"]["resolved_by"]["person"],
        "kim"
    );
    assert_holds(auditor.text(&["log", "export", "--without-texts"]), "by_person");
    crate::support::eventually("it to be followed", || {
        following.output().contains("by_person").then_some(())
    });
    assert_eq!(auditor.refused(&["log", "head", "--signed"])["code"], "invalid_key");
    assert!(!auditor.home().exists());
}

#[test]
fn an_erasure_takes_a_text_from_the_rows_and_from_both_hubs_and_says_what_remains() {
    let team = Team::start();
    let url = team.cluster.url();
    team.desk.json(&["board", "post", "The password is hunter2-77e0"]);
    // The checkpoint is written, and the other hub reads the text into its memory.
    team.hubs[0].world.json(&["serve", "--stop"]);
    team.hubs[1].becomes("active");
    let kept = team.head();
    let erase = on(&url, &["log", "erase", "--stdin", "--reason", "A leak"]);

    let stranger = World::new();
    let strangers_hub = stranger.hub_url();
    let elsewhere =
        [&erase[..], &["--hub", &strangers_hub, "--token-file", "../data/owner.token"]].concat();
    assert_eq!(failed(stranger.with_input(&elsewhere, "hunter2-77e0"), 1)["code"], "other_log");

    let report = succeeded(team.desk.with_input(&erase, "hunter2-77e0"));
    assert_eq!((&report["texts"], &report["in_database"]), (&json!(1), &json!(true)));
    assert_eq!(team.desk.json(&["board", "list"])[0]["text"], "[erased]");
    assert_eq!(team.auditing(&["log", "verify", "--head", &kept])["erased"], 1);
    let holding = "SELECT count(*) FROM (SELECT frame FROM delegator.frames UNION ALL SELECT value FROM delegator.notes) rows
        WHERE position('hunter2-77e0' IN frame) > 0";
    assert_eq!(team.cluster.sql(holding), "0");
    team.cluster.sql("VACUUM FULL delegator.frames, delegator.notes");
    team.cluster.sql("CHECKPOINT");
    let in_tables = std::process::Command::new("grep")
        .args(["-rqa", "hunter2-77e0"])
        .arg(team.cluster.path("data/base"))
        .status();
    assert_eq!(in_tables.unwrap().code(), Some(1));
}

#[test]
fn the_first_releases_log_is_chained_anew_in_a_database_once_its_hubs_have_stopped() {
    let (cluster, world) = (Cluster::start(), World::new());
    let url = cluster.url();
    let released = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../delegator-store/tests/audit/releases/0.1.0.jsonl");
    let old = world.json(&on(&url, &["log", "import", released.to_str().unwrap()]));
    assert_eq!(old, world.json(&["log", "head", released.to_str().unwrap()]));
    let mut hub = Member::start(&cluster, World::new());
    assert_eq!(world.refused(&on(&url, &["log", "rechain"]))["code"], "store_in_use");
    hub.world.json(&["serve", "--stop"]);

    let stages = world.json(&on(&url, &["log", "replay"]))["stages"].take();
    let rechained = world.json(&on(&url, &["log", "rechain"]));
    assert_eq!(
        (&rechained["converted"], &rechained["new"]),
        (&old["seq"], &world.json(&on(&url, &["log", "head"])))
    );
    assert_eq!(world.json(&on(&url, &["log", "replay"]))["stages"], stages);
    assert_eq!(world.json(&on(&url, &["log", "rechain"]))["converted"], 0);
    world.text(&on(&url, &["log", "export", "--without-texts"]));
    hub.restart();
    hub.world.json(&["board", "post", "Still here"]);
}
