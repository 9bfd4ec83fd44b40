use delegator_adapters::provider::scripted::Step;

use crate::{
    scripts::{agent, ask, permission, question, received},
    support::{World, failed, id, succeeded},
};

pub(crate) fn token(world: &World, flags: &[&str]) -> String {
    world.json(&[&["credentials", "issue", "--label", "helper"], flags].concat())["token"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn decision_stage_and_outcome_are_kept_apart() {
    let world = World::new();
    let mut run = agent(&world, &[Step::Ask(["a", "b", "c"].map(permission).into())], &["--once"]);
    let ids: Vec<_> = world.pending(3).iter().map(id).collect();
    assert_eq!(
        world.refused(&["permissions", "allow", &ids[0], "ffffffffffff"])["code"],
        "unknown_id"
    );
    assert_eq!(
        world.refused(&["permissions", "allow", &ids[0], "--choice", "3"])["code"],
        "unknown_choice"
    );

    let saved = world.json(&["permissions", "allow", &ids[0]])["permission"].take();
    assert_eq!(
        (&saved["decision"]["allow"]["reach"], &saved["outcome"]),
        (&"once".into(), &"unknown".into())
    );
    assert_eq!(
        world.json(&["permissions", "allow", &ids[1], "--choice", "2"])["permission"]["decision"]["allow"]
            ["reach"],
        "session"
    );
    world.json(&["permissions", "deny", &ids[2], "--reason", "not today"]);
    run.succeeds();
    let outcomes: Vec<_> =
        ids.iter().map(|id| world.reach(id, "completed")["permission"]["outcome"].take()).collect();
    assert_eq!(outcomes, ["ran", "ran", "did_not_run"]);
}

#[test]
fn an_answer_and_an_allow_never_stand_in_for_each_other() {
    let world = World::new();
    let _run =
        agent(&world, &[Step::Ask(vec![question("May I?"), permission("rm -rf build")])], &[]);
    let ids: Vec<_> = world.pending(2).iter().map(id).collect();
    assert_eq!(world.refused(&["permissions", "allow", &ids[0]])["code"], "wrong_kind");
    assert_eq!(world.refused(&["questions", "answer", &ids[1], "yes"])["code"], "wrong_kind");
    assert_eq!(world.pending(2).len(), 2);
}

#[test]
fn without_execute_a_permission_is_refused_and_never_offered() {
    let world = World::new();
    let mut run =
        agent(&world, &[ask(permission("rm -rf build"))], &["--once", "--scope", "history"]);
    run.succeeds();
    assert_eq!(received(&run), ["no"]);
    let record = world.json(&["inbox", "--all"])[0].take();
    assert_eq!(record["stage"], "refused");
    assert_eq!(world.refused(&["permissions", "allow", &id(&record)])["code"], "wrong_stage");
}

#[test]
fn a_credential_does_only_what_it_was_issued_for() {
    let world = World::new();
    let _run = agent(&world, &[ask(permission("deploy"))], &[]);
    let asked = world.next_pending();
    let allow = ["permissions", "allow", &asked];
    let (reporter, auditor) =
        (token(&world, &["--scope", "report"]), token(&world, &["--scope", "audit"]));
    let elsewhere = token(&world, &["--scope", "owner", "--project", "other"]);
    let expired = token(&world, &["--scope", "owner", "--expires", "1ms"]);

    for (holder, code) in [
        (&*reporter, "unknown_id"),
        (&auditor, "missing_scope"),
        (&elsewhere, "unknown_id"),
        (&expired, "credential_expired"),
        ("", "unknown_credential"),
    ] {
        assert_eq!(failed(world.as_holder(holder, &allow), 1)["code"], code);
    }
    assert_eq!(failed(world.as_holder(&reporter, &["inbox"]), 1)["code"], "missing_scope");
    assert_eq!(
        failed(world.json_command(&allow).env("DELEGATOR_LAUNCH", "x").output().unwrap(), 1)["code"],
        "inside_agent"
    );

    let deputy = world.json(&["credentials", "issue", "--label", "deputy", "--scope", "owner"]);
    let deputy_token = deputy["token"].as_str().unwrap();
    assert_eq!(
        succeeded(world.as_holder(deputy_token, &allow))["receipts"][1]["by"]["label"],
        "deputy"
    );
    assert!(
        !world.stores(deputy_token)
            && !world.text(&["credentials", "list", "--json"]).contains(deputy_token)
    );
    world.json(&["credentials", "revoke", &id(&deputy)]);
    assert_eq!(failed(world.as_holder(deputy_token, &["inbox"]), 1)["code"], "credential_revoked");
}

#[test]
fn revoking_the_owners_token_replaces_it() {
    let world = World::new();
    let owner = id(&world.json(&["credentials", "list"])[0]);
    world.json(&["credentials", "revoke", &owner]);
    let listed = crate::support::eventually("a new token", || {
        Some(world.json_command(&["credentials", "list"]).output().unwrap())
            .filter(|output| output.status.success())
    });
    assert_ne!(id(&succeeded(listed)[0]), owner);
}

#[test]
fn a_list_of_permissions_stops_at_a_refusal_and_names_what_was_saved() {
    let world = World::new();
    let asks = vec![permission("a"), question("b"), permission("c")];
    let _run = agent(&world, &[Step::Ask(asks)], &[]);
    let ids: Vec<_> = world.pending(3).iter().map(id).collect();
    let error = world.refused(&["permissions", "allow", &ids[0], &ids[0], &ids[1], &ids[2]]);
    let saved = format!("Saved before it: {}.", &ids[0][..8]);
    assert!(error["message"].as_str().unwrap().contains(&saved), "{error}");
    assert_eq!(world.json(&["show", &ids[2]])["stage"], "pending");
}
