//! What the terminal shows is what is there (R13), and no part of a secret is.

use delegator_adapters::provider::scripted::Step;
use delegator_core::{Action, Ask, FieldKind, FileChange, Permission};

use crate::{
    scripts::{agent, ask, form, permission},
    support::{World, id},
};

#[test]
fn every_invisible_character_of_a_command_is_spelled_out() {
    let world = World::new();
    let hidden = ['\u{200c}', '\u{3164}', '\u{e0100}', '\u{a0}'];
    let run = agent(&world, &[ask(permission(&format!("rm {}", String::from_iter(hidden))))], &[]);
    let asked = world.next_pending();
    for command in [&["inbox"][..], &["show", &asked], &["log", "replay", "--grep", "rm "]] {
        // What follows a search's records is the prompt, which is prose.
        let text = world.text(command).split("Prompt:").next().unwrap().to_owned();
        assert!(
            text.contains(r"rm \u{200c}\u{3164}\u{e0100}\u{a0}") && !text.contains(hidden),
            "{text}"
        );
    }
    drop(run);
}

#[test]
fn a_move_reads_from_its_source_and_an_unnamed_folder_is_unknown() {
    let world = World::new();
    let moved =
        FileChange { path: "a.txt".into(), change: "move to b.txt".into(), diff: String::new() };
    let action = Action::Files(vec![moved]);
    let moving = Permission { action, reason: None, choices: Vec::new(), passes_reason: false };
    let _run = agent(&world, &[Step::Ask(vec![Ask::Permission(moving), permission("make")])], &[]);
    let asked = world.pending(2);
    assert!(world.text(&["inbox"]).contains("move a.txt to b.txt"));
    assert!(world.text(&["show", &id(&asked[0])]).contains("move a.txt to b.txt"));
    let start = world.folder.canonicalize().unwrap().to_str().unwrap().replace(r"\\?\", "");
    let unknown = format!("Folder: unknown; the agent started in {start}");
    assert!(world.text(&["show", &id(&asked[1])]).contains(&unknown));
    assert_eq!(asked[1]["permission"]["circumstances"]["folder"]["known"], false);
}

#[test]
fn a_waiting_bridge_shows_how_it_would_run_its_agent() {
    let world = World::new();
    let (_bridge, receipt) =
        world.waiting_bridge("model = 'large'\nargs = ['--no-sandbox', 'two words']\n");
    let text = world.text(&["show", &receipt]);
    for part in ["--no-sandbox 'two words'", "large", "Its prompt:\n  │ Go"] {
        assert!(text.contains(part), "{part} is not in: {text}");
    }
}

#[test]
fn a_secret_that_holds_another_is_hidden_whole_and_a_masked_command_says_so() {
    let world = World::new();
    let _run = agent(&world, &[ask(form(&[FieldKind::Secret; 2]))], &[]);
    let asked = world.next_pending();
    world.json(&["questions", "answer", &asked, "admin", "admin-Xk93"]);
    world.reach(&asked, "completed");
    let said = world.json(&["sessions", "log", "scripted"]);
    assert_eq!(said[0]["text"], "I received your reply: [secret]; [secret]");
    assert!(!world.stores("Xk93"));

    let script = crate::scripts::script(&[ask(permission("login admin"))]);
    world.json(&["messages", "send", "--to", "scripted", "--wake", &script]);
    let text = world.text(&["show", &world.next_pending()]);
    assert!(text.contains("login [secret]") && text.contains("Masked: "), "{text}");
}
