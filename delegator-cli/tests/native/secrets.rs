//! What is masked after a secret answer, and what is not. Only Codex asks for secrets.

use delegator_adapters::scripted_model::{FormField, Step};

use crate::rig::{Rig, assert_holds};

/// What `show` prints of a command that follows this answer to a secret question.
fn command_after(answer: &str) -> String {
    let rig = Rig::new("codex");
    let question =
        Step::ask_form("key", [FormField::new("Which key?", &["prod", "test"]).secret()]);
    let _run = rig.turn([question, Step::run("deploy", "touch -- --product s3cr3t")]);
    let asked = rig.next_pending();
    rig.json(&["questions", "answer", &asked, answer]);
    rig.text(&["show", &rig.next_pending()])
}

#[test]
fn a_listed_option_is_public() {
    let shown = command_after("prod");
    assert_holds(&shown, "--product s3cr3t");
    assert!(!shown.contains("Masked"), "{shown}");
}

#[test]
fn a_masked_command_says_so() {
    let shown = command_after("s3cr3t");
    assert_holds(&shown, "--product [secret]");
    assert_holds(&shown, "Masked: ");
}
