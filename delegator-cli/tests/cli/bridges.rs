//! The five start conditions, and what a start that fails says.

#![cfg(unix)]

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use crate::{
    authority::token,
    support::{DELEGATOR, Running, World, id},
};

fn write(path: &Path, text: &str, mode: u32) {
    fs::write(path, text).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// An executable that gives this version, and otherwise leaves a mark and does `then`.
pub(crate) fn executable(world: &World, version: &str, then: &str) -> PathBuf {
    let (path, mark) = (world.path("agent"), world.path("started"));
    // Written by another process, so that no test's fork holds it open for writing when it is run.
    let text = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec echo {version}\nenv > {}\n{then}\n",
        mark.display()
    );
    let written = std::process::Command::new("sh")
        .args(["-c", "printf %s \"$1\" > \"$2\" && chmod 755 \"$2\"", "sh", &text])
        .arg(&path)
        .status();
    assert!(written.unwrap().success());
    path
}

struct Operator {
    world: World,
    config: String,
}

impl Operator {
    fn new(version: &str) -> Self {
        let world = World::new();
        let executable = executable(&world, version, &format!("exec {DELEGATOR} \"$@\""));
        let config = world.path("bridge.toml");
        write(
            &config,
            &format!(
                "provider = 'scripted'\nfolder = {:?}\nexecutable = {executable:?}\nprompt = 'Go'\n",
                world.folder
            ),
            0o600,
        );
        Self { config: config.to_str().unwrap().into(), world }
    }

    fn tested() -> Self {
        Self::new(env!("CARGO_PKG_VERSION"))
    }

    fn args(&self) -> [&str; 4] {
        ["questions", "bridge", "--config", &self.config]
    }

    fn append(&self, line: &str) {
        write(Path::new(&self.config), &(fs::read_to_string(&self.config).unwrap() + line), 0o600);
    }

    fn waiting(&self) -> (Running, String) {
        let bridge = self.world.start(&self.args());
        let receipt = id(&bridge.event("waiting")["receipt"]);
        (bridge, receipt)
    }

    fn granted(&self) -> (Running, String) {
        let (bridge, receipt) = self.waiting();
        self.world.json(&["grants", "issue", &receipt, "--scope", "bridge"]);
        (bridge, receipt)
    }

    #[track_caller]
    fn refused_unstarted(&self, error: &serde_json::Value, code: &str, naming: &str) {
        assert!(
            error["code"] == code && error["message"].as_str().unwrap().contains(naming),
            "{error}"
        );
        assert!(!self.world.path("started").exists(), "an agent was started");
    }
}

#[test]
fn a_bridge_waits_for_its_grant_and_its_start_signal() {
    let operator = Operator::tested();
    let world = &operator.world;
    let secret = token(world, &["--scope", "bridge"]);
    write(&world.path("token"), &format!("{secret}\r\n"), 0o600);
    operator.append(&format!("token_file = {:?}\n", world.path("token")));
    let (mut bridge, receipt) = operator.waiting();

    assert_eq!(world.json(&["inbox"])[0]["kind"], "bridge");
    operator.refused_unstarted(
        &world.refused(&["grants", "start", &receipt]),
        "no_grant",
        "fresh grant",
    );
    operator.refused_unstarted(
        &world.refused(&["grants", "issue", &receipt, "--scope", "bridge,execute"]),
        "invalid_terms",
        "execute",
    );
    world.json(&["grants", "issue", &receipt, "--scope", "bridge"]);
    assert!(
        world.json(&["grants", "list"])[0]["stage"] == "granted" && !world.path("started").exists()
    );

    world.json(&["grants", "start", &receipt]);
    let asked = world.next_pending();
    assert_eq!(world.refused(&["grants", "start", &receipt])["code"], "grant_used");
    assert_eq!(
        world.refused(&["grants", "issue", &receipt, "--scope", "bridge"])["code"],
        "grant_used"
    );

    world.json(&["grants", "revoke", &receipt]);
    bridge.succeeds();
    assert_eq!(world.json(&["show", &asked])["stage"], "stale");
}

#[test]
fn an_untested_executable_needs_to_be_allowed_and_that_is_recorded() {
    let operator = Operator::new("99.0");
    operator.refused_unstarted(
        &operator.world.refused(&operator.args()),
        "incompatible_executable",
        "99.0",
    );
    operator.append("allow_untested = true\n");
    let (_bridge, receipt) = operator.waiting();
    assert_eq!(
        operator.world.json(&["show", &receipt])["identity"]["executable"]["compatibility"],
        "allowed_untested"
    );
}

#[test]
fn a_config_must_be_absolute_private_and_understood() {
    let operator = Operator::tested();
    let world = &operator.world;
    operator.refused_unstarted(
        &world.refused(&["questions", "bridge", "--config", "bridge.toml"]),
        "unreviewed_config",
        "absolute",
    );
    fs::set_permissions(&operator.config, fs::Permissions::from_mode(0o640)).unwrap();
    operator.refused_unstarted(
        &world.refused(&operator.args()),
        "unreviewed_config",
        "others can read",
    );
    operator.append("modle = 'x'\n");
    operator.refused_unstarted(
        &world.refused(&operator.args()),
        "unreviewed_config",
        "line 5: unknown field `modle`",
    );
}

#[test]
fn a_config_edited_after_its_grant_starts_nothing() {
    let operator = Operator::tested();
    let (mut bridge, receipt) = operator.granted();
    operator.append("# only a comment\n");
    operator.world.json(&["grants", "start", &receipt]);
    operator.refused_unstarted(&bridge.fails(), "identity_changed", "config");
}

#[test]
fn an_executable_swapped_after_its_grant_starts_nothing() {
    let operator = Operator::tested();
    let (mut bridge, receipt) = operator.granted();
    executable(&operator.world, env!("CARGO_PKG_VERSION"), "true");
    operator.world.json(&["grants", "start", &receipt]);
    operator.refused_unstarted(&bridge.fails(), "identity_changed", "executable");
}

#[test]
fn an_executable_whose_digest_was_noted_cannot_be_swapped_either() {
    let operator = Operator::tested();
    // A digest is noted only for a file that has been left alone for three seconds.
    std::thread::sleep(std::time::Duration::from_secs(4));
    let (mut bridge, receipt) = operator.granted();
    let notes = fs::read_dir(operator.world.home().join("checked/files")).unwrap();
    assert_eq!(notes.count(), 1);
    // It keeps its inode, its size and the time of its last write.
    let edit = "touch -r \"$1\" \"$1.time\" && text=$(sed 's/^env >/env>>/' \"$1\") \
        && printf '%s\\n' \"$text\" > \"$1\" && touch -r \"$1.time\" \"$1\"";
    let mut shell = std::process::Command::new("sh");
    assert!(
        shell
            .args(["-c", edit, "sh"])
            .arg(operator.world.path("agent"))
            .status()
            .unwrap()
            .success()
    );
    operator.world.json(&["grants", "start", &receipt]);
    operator.refused_unstarted(&bridge.fails(), "identity_changed", "executable");
}

#[test]
fn a_revoked_grant_starts_nothing() {
    let operator = Operator::tested();
    let (mut bridge, receipt) = operator.granted();
    operator.world.json(&["grants", "revoke", &receipt]);
    operator.refused_unstarted(&bridge.fails(), "grant_revoked", "fresh grant");
}

#[test]
fn init_writes_a_private_config_that_reads_the_same_however_it_is_saved() {
    let operator = Operator::tested();
    let (world, path) = (&operator.world, Path::new(&operator.config));
    let [init, check] = ["--init", "--check"].map(|flag| [&operator.args()[..], &[flag]].concat());
    assert_eq!(world.refused(&init)["code"], "file_exists");
    fs::remove_file(path).unwrap();
    world.json(&init);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let text = fs::read_to_string(path)
        .unwrap()
        .replace("provider = \"codex\"", "provider = \"scripted\"");
    write(path, &text, 0o600);
    let report = world.json(&check);
    assert_eq!(
        report
            .as_array()
            .unwrap()
            .iter()
            .map(|condition| condition["met"].as_bool())
            .collect::<Vec<_>>(),
        [Some(true), Some(true), Some(true), None, None]
    );
    write(path, &format!("\u{feff}{}", text.replace('\n', " # saved on Windows\r\n")), 0o600);
    assert_eq!(world.json(&check), report);
}

#[test]
fn a_missing_executable_or_folder_is_named() {
    let world = World::new();
    for args in [&["run", "codex"][..], &["run", "claude", "--exe", "/nowhere/claude"]] {
        assert_eq!(world.refused(args)["code"], "executable_not_found");
    }
    assert!(
        world.refused(&["run", "scripted", "--cwd", "/nowhere"])["message"]
            .as_str()
            .unwrap()
            .contains("/nowhere")
    );
    assert_eq!(world.refused(&["run", "cortex"])["code"], "invalid_setting");
}

#[test]
fn an_agent_that_exits_at_once_is_quoted_and_never_had_the_owners_token() {
    let mut world = World::new();
    let secret = token(&world, &["--scope", "owner,bridge,execute,history,message,wake"]);
    world.env.push(("DELEGATOR_TOKEN".into(), secret.clone().into()));
    let path = executable(&world, env!("CARGO_PKG_VERSION"), "echo 'no licence key' >&2; exit 7");
    let error = world.start(&["run", "scripted", "Go", "--exe", path.to_str().unwrap()]).fails();
    world.env.pop();

    let message = error["message"].as_str().unwrap();
    assert!(
        error["code"] == "agent_exited"
            && message.contains("status: 7")
            && message.contains("no licence key"),
        "{error}"
    );
    assert_eq!(world.session("scripted")["state"], "ended");
    let environment = fs::read_to_string(world.path("started")).unwrap();
    assert!(environment.contains("HOME=") && !environment.contains(&secret));
}

#[test]
fn a_resumed_agent_that_announces_another_session_is_not_bound() {
    let world = World::new();
    world.start(&["run", "scripted", "[]", "--once"]).succeeds();
    let path = executable(
        &world,
        env!("CARGO_PKG_VERSION"),
        &format!("exec {DELEGATOR} \"$1\" newer-session"),
    );
    let mut resumed = world.start(&[
        "run",
        "scripted",
        "Go",
        "--resume",
        "scripted",
        "--exe",
        path.to_str().unwrap(),
    ]);
    assert_eq!(resumed.fails()["code"], "wrong_native_session");
    assert!(!resumed.output().contains("\"said\""), "the prompt was written");
}
