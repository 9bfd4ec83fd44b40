//! Each way in which a real agent stops gives one stop and one notification (R14).

use std::fs;

use delegator_adapters::scripted_model::{Gate, Step};
use serde_json::Value;

use crate::{
    rig::{Rig, assert_holds},
    support::{eventually, id, signal},
};

on_agents!([codex, claude, gemini, opencode]:
    finishing_failing_and_dying_each_give_one_stop_and_one_notification,
);
on_agents!([codex, claude]:
    what_happens_while_the_hub_is_down_is_told_once_by_the_next,
    a_turn_with_a_background_sub_agent_notifies_once,
    an_agent_that_cannot_reach_its_model_is_shown_as_retrying,
    an_interrupt_drops_a_queued_message_which_can_then_be_forwarded,
);

fn notify(rig: &Rig) {
    let command = format!("cat >> '{}'", rig.path("notices").display());
    rig.json(&["serve", "--detach", "--notify", &command]);
}

/// The ids of the stops that were notified of. A hub that is stopping first tells of whatever came
/// last, and the next command starts another.
fn notified(rig: &Rig) -> Vec<String> {
    rig.hub();
    rig.json(&["serve", "--stop"]);
    let text = fs::read_to_string(rig.path("notices")).unwrap_or_default();
    let notices = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    notices.filter(|notice| notice["kind"] == "stop").map(|notice| id(&notice)).collect()
}

fn kill_hub(rig: &Rig) {
    signal("KILL", rig.hub()["process"]["pid"].as_u64().unwrap());
}

fn finishing_failing_and_dying_each_give_one_stop_and_one_notification(rig: &Rig) {
    notify(rig);
    let mut told = Vec::new();
    let mut expect = |reason: &str, words: &str| {
        let stop = rig.stop_for(rig.agent, reason);
        assert_holds(&stop["text"], words);
        told.push(id(&stop));
        assert_eq!(notified(rig), told);
        kill_hub(rig);
        assert_eq!(rig.stops().iter().map(id).collect::<Vec<_>>(), [id(&stop)]);
        assert_eq!(notified(rig), told);
    };
    rig.model.play([Step::say("Shall I push?")]);
    let run = rig.ready(&["Begin."]);
    expect("finished", "Shall I push?");
    assert_eq!(rig.json(&["inbox", "--all"]), serde_json::json!([]));

    rig.model.play([Step::fail_turn()]);
    rig.wake("Push.");
    expect("failed", "scripted");

    drop(run);
    expect("lost", "its bridge died");
}

fn what_happens_while_the_hub_is_down_is_told_once_by_the_next(rig: &Rig) {
    notify(rig);
    let gate = Gate::default();
    rig.model.play([Step::say("Done.").after(&gate)]);
    let run = rig.ready(&["Begin."]);
    rig.session_with("doing", "working");
    kill_hub(rig);
    gate.open();
    run.event("idle");
    let finished = id(&rig.stop_for(rig.agent, "finished"));
    assert_eq!(notified(rig), std::slice::from_ref(&finished));

    let hub = rig.hub()["process"]["pid"].as_u64().unwrap();
    signal("STOP", hub);
    drop(run);
    signal("KILL", hub);
    let lost = id(&rig.stop_for(rig.agent, "lost"));
    assert_eq!(notified(rig), [finished, lost]);
}

fn a_turn_with_a_background_sub_agent_notifies_once(rig: &Rig) {
    notify(rig);
    let gate = Gate::default();
    rig.model.play([Step::spawn("child", [Step::say("Found.").after(&gate)]), Step::say("Sent.")]);
    let run = rig.ready(&["Begin."]);
    run.event("said");
    assert_eq!(rig.stops().len(), 0, "its sub-agent is still at work");
    gate.open();
    run.event("idle");
    let stop = id(&rig.stop_for(rig.agent, "finished"));
    assert_eq!(notified(rig), [stop]);
}

fn an_agent_that_cannot_reach_its_model_is_shown_as_retrying(rig: &Rig) {
    // Bound but not listening: it refuses connections, and no other test can be given its port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let closed = format!("http://{}", socket.local_addr().unwrap());
    if rig.agent == "codex" {
        rig.edit_codex_config(|config| {
            let kept = config.lines().filter(|line| !line.contains("max_retries"));
            kept.collect::<Vec<_>>().join("\n").replace(&rig.model.url(), &closed)
        });
    } else {
        let env =
            serde_json::json!({"ANTHROPIC_BASE_URL": closed, "CLAUDE_CODE_MAX_RETRIES": "10"});
        rig.set_claude_settings(&serde_json::json!({ "env": env }));
    }
    let _run = rig.ready(&["Begin."]);
    rig.session_with("doing", "retrying");
    assert_holds(rig.text(&["inbox"]), "cannot reach its model");
    assert_eq!(rig.stops().len(), 0);
}

fn an_interrupt_drops_a_queued_message_which_can_then_be_forwarded(rig: &Rig) {
    rig.model.play([Step::stall()]);
    let _run = rig.ready(&["Begin."]);
    eventually("the first request", || rig.model.requests().pop());
    let queued = rig.wake("The queued words.");
    rig.reach(&queued, "submitted");
    rig.json(&["sessions", "interrupt", rig.agent]);
    rig.reach(&queued, "not_delivered");
    assert_eq!(rig.stop_of(rig.agent)["last_turn"], "interrupted");
    assert!(!rig.model_got("The queued words."));

    rig.reach(&id(&rig.json(&["questions", "forward", &queued])), "completed");
    assert_eq!(rig.model.count("The queued words."), 1);
}
