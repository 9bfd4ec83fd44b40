//! Faults at moments that a sweep around a delivery does not reach.

use std::{
    fs,
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use delegator_adapters::{
    os::process::identify,
    scripted_model::{Gate, Step},
};

use crate::{
    rig::{ANSWER, Rig, ask},
    support::{Running, eventually, is_running, signal, stages},
};

on_agents!([codex, claude, gemini]:
    a_killed_bridge_leaves_a_running_command_uncertain,
    ending_a_session_stops_its_command,
);
on_agents!([codex, claude]:
    a_bridge_outlives_a_stopped_hub,
    a_claim_whose_reply_is_lost_is_written_once,
    ctrl_c_interrupts_and_then_ends,
);

/// An allowed command that has started, and runs until its folder is removed. It gives the
/// permission's id and the command's pid.
fn in_a_command(rig: &Rig) -> (Running, String, u32) {
    let script = "echo $$ > pid; while [ -e pid ]; do sleep 0.1; done";
    fs::write(rig.file("long.sh"), script).unwrap();
    rig.model.play([Step::run("long", "sh long.sh")]);
    let run = rig.ready(&["Begin."]);
    let permission = rig.next_pending();
    rig.json(&["permissions", "allow", &permission]);
    let pid =
        eventually("the command", || fs::read_to_string(rig.file("pid")).ok()?.trim().parse().ok());
    (run, permission, pid)
}

fn a_killed_bridge_leaves_a_running_command_uncertain(rig: &Rig) {
    let (run, permission, _) = in_a_command(rig);
    let agent = rig.session(rig.agent)["agent_process"].take();
    drop(run);
    rig.reach(&permission, "uncertain");
    assert!(!is_running(&agent));
    let record = rig.json(&["reconcile", &permission]);
    assert!(!["completed", "not_delivered"].contains(&record["stage"].as_str().unwrap()));
    assert_ne!(record["permission"]["outcome"], "did_not_run");
}

fn ending_a_session_stops_its_command(rig: &Rig) {
    let (mut run, permission, pid) = in_a_command(rig);
    rig.json(&["sessions", "end", rig.agent]);
    run.succeeds();
    let record = rig.json(&["show", &permission]);
    assert_ne!(record["permission"]["outcome"], "did_not_run");
    eventually("the command to end", || identify(pid).is_none().then_some(()));
}

fn a_bridge_outlives_a_stopped_hub(rig: &Rig) {
    let gate = Gate::default();
    let said = Step::together([Step::say("One more thing."), ask("db")]);
    let mut run = rig.turn([said.after(&gate)]);
    rig.json(&["serve", "--stop"]);
    gate.open();
    run.event("said");
    let record = rig.answer(&rig.next_pending(), &[ANSWER]);
    run.succeeds();
    assert_eq!(record["session"]["generation"], 1);
    assert_eq!(record["context"], "One more thing.");
    assert_eq!(rig.model.count(ANSWER), 1);
}

fn a_claim_whose_reply_is_lost_is_written_once(rig: &Rig) {
    let claims = Arc::<AtomicUsize>::default();
    let relay = relay_that_cuts_the_first_claim(rig.hub()["url"].as_str().unwrap(), &claims);
    let token = rig.home().join("owner.token");
    let flags = ["--hub", &relay, "--token-file", token.to_str().unwrap()];
    let run = rig.ready(&flags);
    // Unlike a second reply to a question, a second write of a message would reach the model.
    let record = rig.reach(&rig.wake(ANSWER), "completed");
    run.event("reconnected");
    rig.reach(&rig.wake("Anything else?"), "completed");
    assert_eq!(stages(&record), ["saved", "submitted", "native_acknowledged", "completed"]);
    assert_eq!(claims.load(Ordering::SeqCst), 3);
    assert_eq!(rig.model.count(ANSWER), 1);
}

/// Passes connections on to the hub, and counts claims. The first is saved, and its reply dropped.
fn relay_that_cuts_the_first_claim(hub: &str, claims: &Arc<AtomicUsize>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (hub, claims) = (hub.trim_start_matches("http://").to_owned(), Arc::clone(claims));
    let pass_on = move |mut bridge: TcpStream| -> io::Result<()> {
        let (mut hub, mut chunk) = (TcpStream::connect(&hub)?, vec![0; 64 * 1024]);
        let (mut replies, mut back) = (hub.try_clone()?, bridge.try_clone()?);
        let returning = thread::spawn(move || io::copy(&mut replies, &mut back));
        while let length @ 1.. = bridge.read(&mut chunk)? {
            let is_claim = String::from_utf8_lossy(&chunk[..length]).contains(r#""claim":"#);
            if is_claim && claims.fetch_add(1, Ordering::SeqCst) == 0 {
                bridge.shutdown(Shutdown::Write)?;
                hub.write_all(&chunk[..length])?;
                // It ends when the reply has come, and could not be passed back.
                let _ = returning.join();
                break;
            }
            hub.write_all(&chunk[..length])?;
        }
        hub.shutdown(Shutdown::Both)
    };
    thread::spawn(move || {
        for bridge in listener.incoming().flatten() {
            let pass_on = pass_on.clone();
            thread::spawn(move || pass_on(bridge));
        }
    });
    url
}

fn ctrl_c_interrupts_and_then_ends(rig: &Rig) {
    rig.model.play([ask("db")]);
    let mut run = rig.ready(&["Begin."]);
    let question = rig.next_pending();
    signal("INT", run.pid());
    assert_eq!(stages(&rig.reach(&question, "withdrawn")), ["pending", "withdrawn"]);
    run.event("idle");
    signal("INT", run.pid());
    run.succeeds();
    assert!(!is_running(&rig.session(rig.agent)["agent_process"]));
}
