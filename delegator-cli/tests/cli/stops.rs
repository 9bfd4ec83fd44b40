//! Who has finished, failed or died, and what the owner does about it.

use delegator_adapters::provider::scripted::Step;
use delegator_core::FieldKind;
use serde_json::{Value, json};

use crate::{
    scripts::{agent, ask, form, question, script},
    support::{World, eventually, failed, id, signal},
};

fn wait(world: &World, name: &str, timeout: &str) -> Option<i32> {
    let mut command = world.command(&["sessions", "wait", name, "--timeout", timeout]);
    command.output().unwrap().status.code()
}

#[test]
fn people_see_every_stop_and_scripts_see_them_on_request() {
    let world = World::new();
    let said = Step::Say("It is done.\nShall I push?".into());
    let _done = agent(&world, &[said], &["--name", "done"]);
    let _limited =
        agent(&world, &[Step::Fail("429 Too Many Requests".into())], &["--name", "limited"]);
    let killed = agent(&world, &[Step::Stall], &["--name", "killed"]);
    killed.event("working");
    assert_eq!(wait(&world, "killed", "1"), Some(4));
    drop(killed);
    agent(&world, &[], &["--name", "brief", "--once"]).succeeds();

    let reasons = ["done", "limited", "killed"].map(|name| world.stop_of(name)["reason"].take());
    assert_eq!(reasons, ["finished", "failed", "lost"]);
    assert_eq!((world.stops().len(), world.json(&["inbox"])), (3, json!([])));
    let inbox = world.text(&["inbox"]);
    for words in ["Shall I push?", "429 Too Many Requests", "was lost in the middle of a turn"] {
        assert!(inbox.contains(words), "{inbox}");
    }
    assert!(world.text(&["show", &id(&world.stop_of("done"))[..8]]).contains("It is done."));
    let statuses = ["done", "brief", "limited", "killed"].map(|name| wait(&world, name, "60"));
    assert_eq!(statuses, [0, 0, 1, 1].map(Some));
    let doings = ["brief", "killed"].map(|name| world.session(name)["doing"].take());
    assert_eq!(doings, ["ended", "lost"]);

    world.json(&["sessions", "dismiss", "done"]);
    assert_eq!(world.stops().len(), 2);
    world.json(&["sessions", "dismiss", "--all"]);
    assert!(world.text(&["inbox"]).contains("Nothing needs you"));
    assert_eq!(world.session("killed")["doing"], "lost");
}

#[test]
fn waiting_after_a_message_waits_for_the_turn_that_it_starts() {
    let world = World::new();
    let _run = agent(&world, &[], &[]);
    world.stop_of("scripted");
    let steps = script(&[Step::Fail("no".into())]);
    world.json(&["messages", "send", "--to", "scripted", "--wake", &steps]);
    assert_eq!(wait(&world, "scripted", "60"), Some(1));
}

#[test]
fn one_message_reaches_every_running_session_whose_turn_failed() {
    let world = World::new();
    let limited = || [Step::Fail("429 Too Many Requests".into())];
    let _running = [
        agent(&world, &limited(), &["--name", "api"]),
        agent(&world, &limited(), &["--name", "api", "--project", "other"]),
        agent(&world, &[], &["--name", "done"]),
    ];
    let halted = agent(&world, &[Step::Stall], &["--name", "halted"]);
    halted.event("working");
    // The bridge says so before the hub has it.
    eventually("its turn", || (world.session("halted")["doing"] == "working").then_some(()));
    assert!(world.text(&["sessions", "interrupt", "halted"]).contains("to interrupt its turn"));
    agent(&world, &limited(), &["--name", "ended", "--once"]).fails();
    eventually("all to stop", || (world.stops().len() == 5).then_some(()));
    assert!(world.text(&["sessions", "interrupt", "done"]).contains("not known to be in a turn"));

    let words = script(&[Step::Say("Going on.".into())]);
    let send = |flags: &[&str]| {
        let sent = world.json(&[&["messages", "send", "--failed", &words], flags].concat());
        let arrived = |message| {
            let message = world.reach(&id(message), "completed");
            format!("{} {}", message["project"], message["session"]["name"])
        };
        sent.as_array().unwrap().iter().map(arrived).collect::<Vec<_>>()
    };
    assert_eq!(world.refused(&["messages", "send", "--failed", " "])["code"], "blank");
    assert_eq!(send(&["--project", "other"]), [r#""other" "api""#]);
    assert_eq!(send(&[]), [r#""shop" "api""#]);
    assert!(world.text(&["messages", "send", "--failed", "Again"]).contains("nothing was sent"));
}

#[test]
fn a_stops_text_stays_text_and_keeps_no_secret() {
    let world = World::new();
    let steps = [ask(form(&[FieldKind::Secret])), Step::Fail("\u{1b}[2J refused hunter".into())];
    let _run = agent(&world, &steps, &[]);
    world.json(&["questions", "answer", &world.next_pending(), "hunter"]);
    let stop = world.stop_of("scripted");
    assert_eq!(stop["text"], "\u{1b}[2J refused [secret]");
    for command in [&["inbox"][..], &["show", &id(&stop)], &["sessions", "log", "scripted"]] {
        assert!(!world.text(command).contains('\u{1b}'), "{command:?}");
    }
}

#[test]
fn the_stream_tells_of_each_item_as_it_comes_and_goes_even_across_a_restart() {
    let world = World::new();
    let _run = agent(&world, &[ask(question("Which?"))], &[]);
    let (asked, stream) = (world.next_pending(), world.start(&["inbox", "--follow", "--stops"]));
    let lines =
        |count| eventually("a line", || Some(stream.lines()).filter(|all| all.len() >= count));
    lines(1);
    world.json(&["serve", "--stop"]);
    world.json(&["questions", "answer", &asked, "This"]);
    let told: Vec<_> = lines(3).iter().map(|line| (line["kind"].clone(), id(line))).collect();
    let stop = id(&world.stop_of("scripted"));
    let expected = [("question", asked.clone()), ("gone", asked), ("stop", stop)];
    assert_eq!(told, expected.map(|(kind, id)| (Value::from(kind), id)));
}

#[test]
fn resuming_the_lost_says_what_each_awaited_and_leaves_the_ended_alone() {
    let world = World::new();
    let asking = agent(&world, &[ask(question("Which database?"))], &["--name", "asking"]);
    let asked = world.next_pending();
    // Stopped, the bridge cannot claim the answer before it dies.
    signal("STOP", asking.pid());
    world.json(&["questions", "answer", &asked, "Postgres"]);
    let idle = agent(&world, &[Step::Say("Shall I push?".into())], &["--name", "idle"]);
    world.stop_of("idle");
    agent(&world, &[], &["--name", "brief", "--once"]).succeeds();
    signal("KILL", world.hub()["process"]["pid"].as_u64().unwrap());
    drop((asking, idle));

    let unknown = world.json_command(&["sessions", "resume", "idle", "nobody"]).output().unwrap();
    assert!(failed(unknown, 1)["message"].as_str().unwrap().contains("nobody"));
    assert_eq!(world.session("idle")["open"], false);

    let said = world.text(&["sessions", "resume", "--lost"]);
    let forward = format!("questions forward {}", &asked[..8]);
    for words in ["asking is running again", "Which database?", &forward, "Shall I push?"] {
        assert!(said.contains(words), "{said}");
    }
    let open = ["asking", "idle", "brief"].map(|name| world.session(name)["open"].take());
    assert_eq!(open, [true, true, false]);
    assert_eq!(world.stops(), [] as [Value; 0]);
    assert_eq!(world.json(&["sessions", "resume", "--lost"]), json!([]));

    // They do nothing until they are told to, so people still see them, and the answer that was kept back.
    let inbox = world.text(&["inbox"]);
    assert_eq!(inbox.matches("Resumed").count(), 2, "{inbox}");
    assert!(inbox.contains("its last turn was cut off") && inbox.contains(&forward), "{inbox}");
    let row = inbox.lines().find(|row| row.contains("Resumed") && row.contains("idle")).unwrap();
    let shown = world.text(&["show", row.split_whitespace().next().unwrap()]);
    assert!(shown.contains("--wake") && !shown.contains("--adopt"), "{shown}");
    let running = world.refused(&["sessions", "resume", "idle"]);
    assert!(running["hint"].as_str().unwrap().contains("--wake"), "{running}");
    world.json(&["sessions", "dismiss", "idle"]);
    world.json(&["questions", "forward", &asked]);
    eventually("neither to wait", || (!world.text(&["inbox"]).contains("Resumed")).then_some(()));
}

#[test]
fn a_saved_answer_is_forwarded_even_after_its_stop_was_dismissed() {
    let world = World::new();
    let asking = agent(&world, &[ask(question("Which?"))], &[]);
    let asked = world.next_pending();
    signal("STOP", asking.pid());
    world.json(&["questions", "answer", &asked, "Postgres"]);
    drop(asking);
    world.stop_for("scripted", "lost");
    world.json(&["sessions", "dismiss", "--all"]);
    let resumed = world.json(&["sessions", "resume", "scripted", "--forward"]);
    assert_eq!(resumed[0]["sent"][0]["message"]["forwards"], asked);
}

#[test]
fn an_uncertain_delivery_holds_back_only_its_own_session_until_it_is_abandoned() {
    let world = World::new();
    let silent = agent(&world, &[Step::GoSilent, ask(question("Which?"))], &["--name", "silent"]);
    let asked = world.next_pending();
    world.json(&["questions", "answer", &asked, "This"]);
    world.reach(&asked, "submitted");
    drop((silent, agent(&world, &[], &["--name", "other"])));
    for name in ["silent", "other"] {
        world.stop_for(name, "lost");
    }

    let said = world.command(&["sessions", "resume", "--lost"]).output().unwrap().stdout;
    assert!(String::from_utf8(said).unwrap().contains("A resumed agent is idle"));
    let hint = world.refused(&["sessions", "resume", "--lost"])["hint"].to_string();
    assert!(hint.contains("--abandon") && !hint.contains("reconcile"), "{hint}");
    assert_eq!(["silent", "other"].map(|name| world.session(name)["open"].take()), [false, true]);
    let resumed =
        world.json(&["sessions", "resume", "--lost", "--abandon", "rebooted", "--forward"]);
    assert_eq!(resumed[0]["unfinished"][0]["stage"], "abandoned");
    assert_eq!(resumed[0]["sent"], json!([]), "it may have arrived");
}

#[test]
fn a_waiting_bridge_that_is_killed_leaves_the_inbox_and_cannot_be_granted() {
    let world = World::new();
    let (bridge, receipt) = world.waiting_bridge("");
    drop(bridge);
    eventually("the receipt to close", || (world.json(&["inbox"]) == json!([])).then_some(()));
    world.refused(&["grants", "issue", &receipt, "--scope", "bridge"]);
}

#[test]
fn plain_mail_says_that_it_wakes_nobody() {
    let world = World::new();
    let _run = agent(&world, &[], &[]);
    let stop = world.stop_of("scripted");
    let said = world.text(&["messages", "send", "--to", "scripted", "Hello"]);
    assert!(said.contains("will not wake"), "{said}");
    assert_eq!(world.stop_of("scripted"), stop);
}
