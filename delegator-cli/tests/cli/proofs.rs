//! Signed heads, proofs, and moving a log to another data folder.

use std::fs;

use serde_json::json;

use crate::{
    scripts::{agent, ask, permission},
    support::{World, failed, succeeded},
};

/// A world with one allowed command, and that permission's id.
fn after_a_permission() -> (World, String) {
    let world = World::new();
    let mut run = agent(&world, &[ask(permission("make release"))], &["--once"]);
    let asked = world.next_pending();
    world.json(&["permissions", "allow", &asked]);
    run.succeeds();
    (world, asked)
}

fn save(world: &World, name: &str, text: impl AsRef<[u8]>) -> String {
    fs::write(world.path(name), text).unwrap();
    world.path(name).to_str().unwrap().into()
}

#[test]
fn a_stranger_checks_one_decision_with_a_file_and_a_key() {
    let ((world, asked), stranger) = (after_a_permission(), World::new());
    let (proof, key) = (world.text(&["log", "prove", &asked[..8]]), world.json(&["log", "key"]));
    let (file, key_text) = (save(&stranger, "proof.json", &proof), key["key"].as_str().unwrap());
    let shown = stranger.text(&["log", "verify", &file, "--key", key_text]);
    for words in ["The proof is sound", "make release", "Completed", "(owner)"] {
        assert!(shown.contains(words), "{shown}");
    }
    let key_file = save(&stranger, "key.json", format!("\u{feff}{key}\r\n"));
    let piped = stranger.with_input(&["log", "verify", "-", "--key", &key_file], &proof);
    assert_eq!(succeeded(piped)["record"]["id"], asked);
    assert_eq!(
        stranger.json(&[
            "log",
            "verify",
            &save(&stranger, "line", world.json(&["log", "prove", &asked]).to_string()),
            "--key",
            key_text
        ])["record"]["resolution"],
        "allowed"
    );

    let other_key = World::new().text(&["log", "key"]);
    let export = save(&stranger, "export", world.text(&["log", "export"]));
    let forged = save(&stranger, "forged", proof.replace("make release", "make test"));
    let wide = save(
        &stranger,
        "wide",
        proof.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let cut = save(&stranger, "cut", &proof[..proof.len() / 2]);
    for (arguments, status, code, words) in [
        (vec![&*forged, "--key", key_text], 1, "invalid_proof", "has been changed"),
        (vec![&file, "--key", &other_key], 1, "invalid_proof", "not signed with"),
        (vec![&wide, "--key", key_text], 1, "invalid_proof", "UTF-8"),
        (vec![&cut, "--key", key_text], 1, "invalid_proof", "not a proof"),
        (vec![&file, "--key", &key_text[..40]], 1, "invalid_key", "not a public key"),
        (vec![&file], 2, "usage", "--key"),
        // Anyone can make a sound log, so one must not pass where a proof is expected.
        (vec![&export, "--key", key_text], 2, "usage", "neither was given"),
    ] {
        let command =
            stranger.json_command(&[&["log", "verify"], &arguments[..]].concat()).output();
        let error = failed(command.unwrap(), status);
        assert!(
            error["code"] == code && error["message"].as_str().unwrap().contains(words),
            "{error}"
        );
    }
    assert!(!stranger.home().exists(), "checking a proof needs no data folder");
}

#[test]
fn no_text_in_a_log_makes_it_pass_for_a_proof() {
    let (world, asked) = after_a_permission();
    for text in ["delegator_proof", &world.text(&["log", "prove", &asked])] {
        world.json(&["board", "post", text]);
    }
    let (export, journal) = (
        save(&world, "export", world.text(&["log", "export"])),
        world.home().join("store/journal"),
    );
    for file in [&export, journal.to_str().unwrap()] {
        assert_eq!(
            world.json(&["log", "verify", file])["hash"],
            world.json(&["log", "head"])["hash"]
        );
    }
}

#[test]
fn a_log_is_held_against_an_earlier_signed_head() {
    let (world, asked) = after_a_permission();
    let (signed, key) = (world.text(&["log", "head", "--signed"]), world.text(&["log", "key"]));
    let as_json = world.json(&["log", "head", "--signed"]);
    assert_eq!(
        (&as_json["signed_head"], &as_json["hash"]),
        (&json!(signed), &world.json(&["log", "head"])["hash"])
    );
    let files =
        [signed.replace('\n', "\r\n"), as_json.to_string(), world.text(&["log", "prove", &asked])];
    let earlier = world.text(&["log", "export"]);
    world.json(&["log", "erase", &asked, "--reason", "A leak"]);
    for text in files {
        let file = save(&world, "head", text);
        assert_eq!(world.json(&["log", "verify", "--head", &file])["anchor"], as_json["seq"]);
    }
    let file = save(&world, "head", &signed);
    assert_eq!(world.json(&["log", "verify", &file, "--key", &key])["anchor"], as_json["seq"]);

    let (cut, _) = earlier.trim_end().rsplit_once('\n').unwrap();
    let error = World::new().refused(&[
        "log",
        "verify",
        &save(&world, "cut", cut),
        "--head",
        &file,
        "--key",
        &key,
    ]);
    assert!(
        error["code"] == "head_not_found"
            && error["message"].as_str().unwrap().contains("cut short")
    );

    fs::write(world.home().join("log.key"), "PRIVATE+KEY+cut").unwrap();
    assert_eq!(world.refused(&["log", "head", "--signed"])["code"], "invalid_key");
    assert_eq!(fs::read_to_string(world.home().join("log.key")).unwrap(), "PRIVATE+KEY+cut");
}

#[test]
fn a_log_moves_to_a_new_machine_with_its_head_and_its_key() {
    let ((old, asked), new) = (after_a_permission(), World::new());
    let signed = save(&new, "head", old.text(&["log", "head", "--signed"]));
    let bare = save(&new, "bare", old.text(&["log", "export", "--without-texts"]));
    assert!(!fs::read_to_string(&bare).unwrap().contains("make release"));
    assert!(
        old.text(&["log", "verify", &bare, "--head", &signed]).contains("Left out of this export")
    );
    assert_eq!(new.refused(&["log", "import", &bare])["code"], "not_importable");

    let export = old.text(&["log", "export"]);
    assert_eq!(
        succeeded(new.with_input(&["log", "import", "-"], &export)),
        old.json(&["log", "head"])
    );
    let key = fs::read_to_string(old.home().join("log.key")).unwrap();
    delegator_adapters::os::private::create(&new.home().join("log.key"), &key).unwrap();
    assert_eq!(new.json(&["show", &asked]), old.json(&["show", &asked]));
    new.json(&["log", "verify", "--head", &signed]);
    assert_eq!(
        new.refused(&["log", "import", &save(&new, "export", export)])["code"],
        "not_importable"
    );
}
