//! `demo --agent`, unseen versions, and agents that are not signed in.

use std::{fs, path::Path};

use crate::{
    rig::{ANSWER, FIVE_STAGES, Rig, assert_holds},
    support::{stages, succeeded},
};

on_agents!([codex, claude]:
    the_demo_runs_on_the_real_agent,
    an_unseen_version_is_checked_once,
    a_check_belongs_to_the_version_that_a_wrapper_gave,
    a_failed_check_names_the_missing_evidence,
);

fn the_demo_runs_on_the_real_agent(rig: &Rig) {
    let executable = rig.executable();
    let path = &rig.env.iter().find(|(name, _)| name == "PATH").unwrap().1;
    let path = format!("{}:{}", Path::new(&executable).parent().unwrap().display(), path.display());
    let mut demo = rig.json_command(&["demo", "--agent", rig.agent, "--answer", ANSWER]);
    let record = succeeded(demo.env("PATH", path).output().unwrap());
    assert_eq!(stages(&record), FIVE_STAGES);
    assert_eq!(record["session"]["provider"], rig.agent);
}

fn an_unseen_version_is_checked_once(rig: &Rig) {
    let executable = rig.next_version("cat");
    let checked = [(); 2].map(|()| {
        let mut run = rig.run(&["Begin.", "--once", "--exe", &executable]);
        run.succeeds();
        run.output().contains("99.0.0 is new here")
    });
    assert_eq!(checked, [true, false]);
    assert_eq!(rig.model.requests().len(), 2);
}

fn a_check_belongs_to_the_version_that_a_wrapper_gave(rig: &Rig) {
    let (wrapper, reported) = (rig.next_version("cat"), rig.path("version"));
    let script = fs::read_to_string(&wrapper).unwrap();
    fs::write(&wrapper, script.replace("echo 99.0.0", &format!("cat {reported:?}"))).unwrap();
    let checked = ["0.178.0", "9.0.0", "0.178.0"].map(|version| {
        fs::write(&reported, format!("agent {version}\n")).unwrap();
        let mut run = rig.run(&["Begin.", "--once", "--exe", &wrapper]);
        run.succeeds();
        let session = run.event("started")["session"].take();
        let receipt = rig.json(&["show", session["launch"].as_str().unwrap()]);
        let executable = &receipt["identity"]["executable"];
        assert_eq!(executable["compatibility"], "checked");
        (run.output().contains("is new here"), executable["version"] == version)
    });
    assert_eq!(checked, [(true, true), (true, true), (false, true)]);
}

fn a_failed_check_names_the_missing_evidence(rig: &Rig) {
    // A version that garbles the answer as it repeats it.
    let executable = rig.next_version("sed -u 's/own answer/own guess/g'");
    let error = rig.run(&["Begin.", "--once", "--exe", &executable]).fails();
    assert_eq!(error["code"], "check_failed");
    assert_holds(&error["message"], "question: no evidence for native acknowledged");
    assert!(rig.model.requests().is_empty());
}

#[test]
fn an_agent_without_its_key_says_so() {
    for (agent, cause) in [("codex", "SCRIPTED_API_KEY"), ("claude", "login")] {
        let mut rig = Rig::new(agent);
        rig.world.env.retain(|(name, _)| !name.to_str().unwrap().ends_with("_API_KEY"));
        let error = rig.run(&["Begin."]).fails();
        assert_eq!(error["code"], "not_signed_in", "{error}");
        assert_holds(&error["message"], cause);
        assert_eq!(rig.session(agent)["open"], false);
    }
}

#[test]
fn codex_without_its_account_says_so_before_any_turn() {
    let rig = Rig::new("codex");
    let key = "env_key = \"SCRIPTED_API_KEY\"";
    rig.edit_codex_config(|config| config.replace(key, "requires_openai_auth = true"));
    let error = rig.run(&[]).fails();
    assert_eq!(error["code"], "not_signed_in");
    assert_holds(&error["message"], "codex login");
}
