//! A person's own words that look like a flag or a slash command.

use crate::{
    scripts::{agent, ask, permission, question, received},
    support::{World, failed},
};

#[test]
fn words_that_no_flag_could_be_are_text() {
    let world = World::new();
    for text in ["- fix it", "-h is broken", "--force is wrong", "---\ntitle: x", "->", "-5"] {
        assert_eq!(world.json(&["board", "post", text, "--task", "t"])["text"], text);
        assert_eq!(
            world.json(&["messages", "send", text, "--to", "owner"])["message"]["text"],
            text
        );
    }
    let demo = world.json(&["demo", "--answer", "- neither"]);
    assert!(demo.to_string().contains("\"- neither\""), "{demo}");
}

#[test]
fn an_answer_and_a_reason_may_start_with_a_hyphen() {
    let world = World::new();
    let mut run = agent(&world, &[ask(question("Which?")), ask(permission("rm x"))], &["--once"]);
    world.text(&["questions", "answer", &world.next_pending(), "- both", "--json"]);
    let denied =
        world.json(&["permissions", "deny", "--reason", "- not that file", &world.next_pending()]);
    run.succeeds();
    assert_eq!(received(&run), ["- both", "no"]);
    assert!(denied.to_string().contains("\"- not that file\""), "{denied}");
    let error = world.refused(&["reconcile", "ffffffff", "--abandon", "- gone"]);
    assert_eq!(error["code"], "unknown_id");
}

#[test]
fn a_mistyped_flag_is_still_a_usage_error() {
    let world = World::new();
    for (args, named) in [
        (&["run", "scripted", "--onec"][..], "--onec"),
        (&["run", "scripted", "- fix it", "--onec"], "--onec"),
        (&["run", "scripted", "--nmae=two words"], "--nmae"),
        (&["run", "scripted", "--name", "- a"], "'- '"),
        (&["questions", "answer", "abc", "yes", "--stdn"], "--stdn"),
        (&["permissions", "deny", "abc", "--reason", "--json"], "--reason"),
        (&["board", "post", "-x"], "-x"),
        (&["show", "- a"], "'- '"),
    ] {
        let error = failed(world.json_command(args).output().unwrap(), 2);
        assert!(error["message"].as_str().unwrap().contains(named), "{args:?}: {error}");
    }
    assert!(!world.home().exists());
}

#[test]
fn the_tip_for_text_that_looks_like_a_flag_works() {
    let world = World::new();
    let tip =
        |args: &[&str]| String::from_utf8(world.command(args).output().unwrap().stderr).unwrap();
    assert!(tip(&["permissions", "deny", "abc", "--reason", "-x"]).contains("'--reason=VALUE'"));
    assert_eq!(world.refused(&["permissions", "deny", "abc", "--reason=-x"])["code"], "unknown_id");
    assert!(tip(&["run", "scripted", "-x"]).contains("a space before it"));
    world.start(&["run", "scripted", " -x"]).event("ready");
    assert!(tip(&["board", "post", "-x"]).contains("'-- -x'"));
    world.json(&["board", "post", "--", "-x"]);
}

#[test]
fn a_wake_message_that_looks_like_a_slash_command_gets_a_warning() {
    let world = World::new();
    let _run = agent(&world, &[], &[]);
    let warns = |text: &str| {
        let mut send = world.command(&["messages", "send", "--to", "scripted", "--wake", text]);
        let output = send.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stderr).contains("plain text")
    };
    assert_eq!(
        ["/compact now", "/etc/hosts is wrong", "try /compact"].map(warns),
        [true, false, false]
    );
}
