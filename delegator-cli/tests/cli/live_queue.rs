//! `inbox --follow` on a terminal: one key for each item, and never for another.

use std::{thread::sleep, time::Duration};

use delegator_adapters::provider::scripted::Step;
use delegator_core::Ask;

use crate::{
    pty::Terminal,
    scripts::{agent, ask, permission, question, received, script},
    support::{World, id},
};

fn follow(world: &World) -> Terminal {
    Terminal::run(world.command(&["inbox", "--follow"]))
}

/// As a person does: sees the text, and a moment later presses the key.
#[track_caller]
fn on_seeing(terminal: &mut Terminal, text: &str, key: &str) {
    terminal.shows(text);
    sleep(Duration::from_millis(400));
    terminal.press(key);
}

fn stage(world: &World, record: &str) -> String {
    world.json(&["show", record])["stage"].as_str().unwrap().into()
}

#[test]
fn thirty_permissions_take_thirty_keys() {
    let world = World::new();
    let asks = (0..30).map(|number| permission(&format!("make part-{number}."))).collect();
    let mut run = agent(&world, &[Step::Ask(asks)], &["--once"]);
    world.pending(30);
    let mut terminal = follow(&world);
    let is_denied = |number: usize| number % 7 == 3;
    for number in 0..30 {
        let key = if is_denied(number) { "n" } else { "y" };
        on_seeing(&mut terminal, &format!("make part-{number}."), key);
    }
    run.succeeds();
    let meant = (0..30).map(|number| if is_denied(number) { "no" } else { "allowed" });
    assert_eq!(received(&run), meant.collect::<Vec<_>>());
    on_seeing(&mut terminal, "Nothing needs you", "q");
    terminal.succeeds();
}

#[test]
fn a_burst_or_a_paste_decides_at_most_the_item_that_was_seen() {
    let world = World::new();
    let _run = agent(&world, &[Step::Ask(vec![permission("make"), permission("rm -r /")])], &[]);
    let second = id(&world.pending(2)[1]);
    let mut terminal = follow(&world);
    on_seeing(&mut terminal, "│ make", "yyyyyyyy");
    on_seeing(&mut terminal, "│ rm -r /", "\u{1b}[200~yes\u{1b}[201~");
    on_seeing(&mut terminal, "│ rm -r /", "hey");
    on_seeing(&mut terminal, "│ rm -r /", "q");
    terminal.succeeds();
    assert_eq!(stage(&world, &second), "pending");
}

#[test]
fn an_item_that_is_settled_elsewhere_does_not_hand_its_key_to_the_next() {
    let world = World::new();
    let _run = agent(&world, &[Step::Ask(vec![permission("make"), permission("rm -r /")])], &[]);
    let asked = world.pending(2);
    let mut terminal = follow(&world);
    terminal.shows("│ make");
    world.json(&["permissions", "allow", &id(&asked[0])]);
    on_seeing(&mut terminal, "settled elsewhere", "y");
    on_seeing(&mut terminal, "settled elsewhere", "\t");
    terminal.shows("│ rm -r /");
    assert_eq!(stage(&world, &id(&asked[1])), "pending");
}

#[test]
fn a_command_is_allowed_only_once_its_end_has_been_in_view() {
    let world = World::new();
    let long = "echo fine\n".repeat(45) + "rm -r build";
    let _run = agent(&world, &[ask(permission(&long))], &[]);
    let asked = world.next_pending();
    let mut terminal = follow(&world);
    on_seeing(&mut terminal, "more: Space", "y");
    terminal.shows("Not yet");
    assert_eq!(stage(&world, &asked), "pending");
    terminal.press(" ");
    on_seeing(&mut terminal, "rm -r build", "y");
    world.reach(&asked, "completed");
}

#[test]
fn choices_that_are_out_of_view_hold_back_only_their_own_keys() {
    let world = World::new();
    let Ask::Permission(mut wide) = permission("make") else { unreachable!() };
    wide.choices[1].label = "Allow a great deal. ".repeat(200);
    let _run = agent(&world, &[ask(Ask::Permission(wide))], &[]);
    let asked = world.next_pending();
    let mut terminal = follow(&world);
    on_seeing(&mut terminal, "more: Space", "2");
    on_seeing(&mut terminal, "Not yet", "y");
    let decision = &world.reach(&asked, "completed")["permission"]["decision"];
    assert_eq!(decision["allow"]["reach"], "once");
    assert!(!terminal.shows("was saved for scripted").contains("not yet delivered"));
}

#[test]
fn a_question_is_answered_and_a_stop_is_replied_to_and_dismissed() {
    let world = World::new();
    let run = agent(&world, &[ask(question("Which?")), Step::Say("Go on?".into())], &[]);
    let mut terminal = follow(&world);
    on_seeing(&mut terminal, "Enter answer", "\r");
    on_seeing(&mut terminal, "? ", "Postgres\r");
    on_seeing(&mut terminal, "│ Go on?", "\r");
    assert_eq!(received(&run), ["Postgres"]);
    on_seeing(&mut terminal, "To scripted", &(script(&[Step::Fail("429".into())]) + "\r"));
    on_seeing(&mut terminal, "│ 429", "x");
    terminal.shows("Nothing needs you");
    assert!(world.stops().is_empty());
}

#[test]
fn a_new_request_does_not_wait_behind_the_stops() {
    let world = World::new();
    let _stopped = ["one", "two", "three"].map(|name| {
        let run = agent(&world, &[Step::Say(format!("I am {name}."))], &["--name", name]);
        world.stop_of(name);
        run
    });
    let mut terminal = follow(&world);
    terminal.shows("I am one.");
    let _run = agent(&world, &[ask(permission("make"))], &[]);
    let asked = world.next_pending();
    assert!(world.text(&["inbox"]).contains(&format!("show {}", &asked[..8])));
    on_seeing(&mut terminal, "1 of 4", "\t");
    on_seeing(&mut terminal, "│ make", "\t");
    terminal.shows("I am one.");
}
