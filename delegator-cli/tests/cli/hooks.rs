//! What the events of agents that no bridge owns say of their sessions.

use serde_json::{Value, json};

use crate::support::{World, eventually};

/// On a busy machine `report` gives up rather than hold its agent, so this tries again.
fn report(world: &World, mut payload: Value) {
    payload["session_id"] = "one".into();
    payload["cwd"] = json!(world.folder);
    let send = || world.with_input(&["report", "--history"], &payload.to_string());
    eventually("the report to be taken", || send().status.success().then_some(()));
}

fn sessions(world: &World) -> Vec<Value> {
    world.json(&["sessions", "list", "--all"]).as_array().unwrap().clone()
}

#[test]
fn each_of_claudes_events_leaves_the_true_status() {
    let world = World::new();
    world.hub();
    for (event, mut payload, doing, stop) in [
        ("SessionStart", json!({"source": "startup"}), "idle", None),
        ("UserPromptSubmit", json!({"prompt": "Tidy up"}), "working", None),
        ("PermissionRequest", json!({"tool_name": "Bash"}), "in_terminal", Some("Bash")),
        ("PostToolUseFailure", json!({"error": "exit 1"}), "working", None),
        ("SessionStart", json!({"source": "compact"}), "working", None),
        ("StopFailure", json!({"error": "rate_limit"}), "failed", Some("rate_limit")),
        ("UserPromptSubmit", json!({"prompt": "Again"}), "working", None),
        ("Stop", json!({"last_assistant_message": "Done?"}), "finished", Some("Done?")),
        ("Notification", json!({"notification_type": "idle_prompt"}), "finished", Some("Done?")),
        ("SessionEnd", json!({}), "ended", None),
    ] {
        payload["hook_event_name"] = event.into();
        report(&world, payload);
        let session = &sessions(&world)[0];
        assert_eq!(
            (&session["doing"], session["stop"]["text"].as_str()),
            (&json!(doing), stop),
            "{event}"
        );
    }
    assert_eq!(sessions(&world)[0]["first_prompt"], "Tidy up");
    assert_eq!(world.json(&["inbox", "--all"]), json!([]));
}

#[test]
fn codexs_hooks_and_notify_are_one_session_with_one_stop_and_its_title_thread_is_none() {
    let mut world = World::new();
    // It may be that of another terminal.
    world.env.push(("DELEGATOR_PROJECT".into(), "other".into()));
    world.hub();
    let history = "/home/owner/.codex/sessions/rollout-one.jsonl";
    report(&world, json!({"hook_event_name": "SessionStart", "transcript_path": history}));
    report(&world, json!({"hook_event_name": "UserPromptSubmit", "turn_id": "1"}));
    report(&world, json!({"hook_event_name": "Stop", "turn_id": "1"}));
    let stops = world.stops();
    report(&world, json!({"type": "agent-turn-complete", "turn-id": "1"}));
    let title = json!({
        "type": "agent-turn-complete", "thread-id": "two", "cwd": world.folder,
        "input-messages": ["Generate a concise, single-line task title of at most 36 characters"],
    });
    assert!(world.with_input(&["report"], &title.to_string()).status.success());

    let providers: Vec<_> = sessions(&world).iter().map(|it| it["provider"].clone()).collect();
    assert_eq!(providers, ["codex"]);
    assert_eq!(sessions(&world)[0]["project"], "shop");
    assert_eq!((stops.len(), world.stops()), (1, stops));
}
