//! The hidden prompt, and lines that are typed at `run`, on a real terminal device.

use std::io::{Read, Write};

use delegator_adapters::provider::scripted::Step;
use delegator_core::FieldKind;
use rustix::termios::{LocalModes, tcgetattr};

use crate::{
    pty::{self, Terminal},
    scripts::{agent, ask, form, script},
    support::World,
};

/// Sends the keys once the prompt is up. Gives the exit status and what the terminal showed after it.
fn type_at_prompt(world: &World, args: &[&str], keys: &str) -> (Option<i32>, String) {
    let (mut keyboard, terminal) = pty::open();
    let mut child =
        world.command(args).stdin(terminal.try_clone().unwrap()).stderr(terminal).spawn().unwrap();

    let mut shown = Vec::new();
    while !shown.ends_with(b"(hidden) ") {
        let mut byte = [0];
        keyboard.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    keyboard.write_all(keys.as_bytes()).unwrap();
    let status = child.wait().unwrap().code();
    assert!(tcgetattr(&keyboard).unwrap().local_modes.contains(LocalModes::ECHO));
    shown.clear();
    // A terminal that nobody holds any more ends in an error.
    let _ = keyboard.read_to_end(&mut shown);
    (status, String::from_utf8(shown).unwrap())
}

#[test]
fn a_long_paste_is_saved_whole_and_never_shown() {
    let world = World::new();
    let _run = agent(&world, &[ask(form(&[FieldKind::Text]))], &[]);
    let (id, paste) = (world.next_pending(), "Z".repeat(6000));
    let answer = ["questions", "answer", &id, "--stdin"];
    let (status, shown) = type_at_prompt(&world, &answer, &format!("{paste}\r"));
    assert_eq!((status, shown.trim()), (Some(0), ""));
    assert_eq!(world.json(&["show", &id])["question"]["answer"][0]["values"][0], paste);
}

#[test]
fn ctrl_c_leaves_the_question_pending_and_the_echo_on() {
    let world = World::new();
    let _run = agent(&world, &[ask(form(&[FieldKind::Secret]))], &[]);
    let id = world.next_pending();
    for flags in [&[][..], &["--stdin"]] {
        let answer = [&["questions", "answer", &id], flags].concat();
        let (status, shown) = type_at_prompt(&world, &answer, "half\u{3}");
        assert_eq!(status, Some(1));
        assert!(shown.contains("no answer was given"), "{shown}");
        assert_eq!(world.json(&["show", &id])["stage"], "pending");
    }
}

#[test]
fn a_typed_line_is_a_message_and_the_screen_shows_the_conversation() {
    let world = World::new();
    let mut terminal = Terminal::run(world.command(&["run", "scripted"]));
    world.session("scripted");
    terminal.press(&(script(&[Step::Say("Hello there".into())]) + "\r"));
    assert_eq!(world.stop_of("scripted")["text"], "Hello there");
    let screen = terminal.shows("│ Hello there");
    assert!(!screen.contains("Submitted") && !screen.contains("acknowledged"), "{screen}");
    let sent = world.json(&["messages", "list"]);
    world.reach(sent[0]["id"].as_str().unwrap(), "completed");
    terminal.press("\u{3}");
    terminal.shows("no turn to interrupt");
    terminal.press("\u{3}");
    terminal.succeeds();
}

#[test]
fn a_line_that_is_typed_while_a_secret_is_asked_for_is_not_sent() {
    let world = World::new();
    let steps = script(&[ask(form(&[FieldKind::Secret]))]);
    let mut terminal = Terminal::run(world.command(&["run", "scripted", &steps]));
    world.next_pending();
    terminal.press("hunter2\r");
    terminal.shows("Not sent");
    assert!(!world.stores("hunter2"));
}
