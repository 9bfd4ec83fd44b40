//! Bringing an agent back, and starting another, from the page alone.

use delegator_adapters::scripted_model::Step;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{
    driver::{Browser, ENTER, card},
    rig::{ANSWER, Rig, ask},
    support::{eventually, id, signal},
};

fn allowing_starts(agent: &'static str) -> (Rig, Browser) {
    let rig = Rig::new(agent);
    rig.json(&["serve", "--detach", "--allow-start"]);
    let browser = Browser::signed_in(&rig);
    (rig, browser)
}

/// The page is reloaded between the steps, as a phone's is.
fn a_killed_bridge_is_reconciled_resumed_and_given_its_answer(agent: &'static str) {
    let (rig, browser) = allowing_starts(agent);
    browser.become_phone(375);
    rig.model.play([ask("db")]);
    let run = rig.ready(&["Begin."]);
    let question = rig.next_pending();
    // The agent is held still, so that the answer is written to it and never read.
    let pid = rig.session(agent)["agent_process"]["pid"].as_i64().unwrap();
    let group = Pid::from_raw(pid.try_into().unwrap()).unwrap();
    kill_process_group(group, Signal::STOP).unwrap();
    browser.write(&(card(&question) + " textarea"), &format!("{ANSWER}{ENTER}"));
    browser.shows_stage(&question, "submitted");
    signal("STOP", run.pid());
    kill_process_group(group, Signal::KILL).unwrap();
    drop(run);

    browser.find("[data-reason=lost]", "was lost in the middle of a turn");
    browser.press(&question, "Reconcile");
    browser.find(&format!("{}:is([data-stage=not_delivered], :has(form))", card(&question)), "");
    if rig.json(&["show", &question])["stage"] == "uncertain" {
        browser.write(
            &(card(&question) + ":not([aria-busy]) textarea"),
            &format!("it was killed{ENTER}"),
        );
    }
    browser.find(&card(&question), "Its agent is gone");
    browser.refresh();
    browser.until("document.title === '(2) Delegator'");
    assert_eq!(browser.count(".native.reached"), 0);
    browser.click_times("[data-reason=lost] button", "Resume", 2);
    browser.find("[data-stage=resumed]", "is running again");
    assert!(!rig.model_got(ANSWER));

    browser.refresh();
    browser.find("[data-stage=resumed]", "is running again");
    rig.model.play([Step::run("make", "touch made")]);
    browser.press(&question, "Forward");
    let permission = rig.next_pending();
    browser.press(&permission, "Allow once");
    browser.find(&(card(&question) + " .sent .verdict"), "Completed");
    assert!(rig.file("made").exists());
    assert_eq!((rig.model.count(ANSWER), rig.session(agent)["generation"].as_u64()), (1, Some(2)));
}

#[test]
fn codex_is_brought_back() {
    a_killed_bridge_is_reconciled_resumed_and_given_its_answer("codex");
}

#[test]
fn claude_is_brought_back() {
    a_killed_bridge_is_reconciled_resumed_and_given_its_answer("claude");
}

#[test]
fn another_is_started_with_the_same_settings_once_though_the_reply_is_lost() {
    let (rig, browser) = allowing_starts("claude");
    rig.turn_with(&["--model", "the-chosen-model"], []).succeeds();
    let earlier = rig.session("claude");
    browser.open("sessions");
    browser.click("summary", "Start another");
    browser.write("details input", "second");
    browser.write("details textarea", ANSWER);
    browser.eval(
        "void ((real) => window.fetch = (path, options) => real(path, options).then((reply) => \
        path === '/v1/start' ? Promise.reject() : reply))(fetch)",
    );
    browser.press(&id(&earlier), "Start");
    browser.find(".problem", "that was started");
    browser.click("[role=status] a", "second");
    browser.find(".prompt", ANSWER);

    eventually("its prompt", || rig.model_got(ANSWER).then_some(()));
    let request =
        rig.model.requests().into_iter().find(|request| request.count(ANSWER) > 0).unwrap();
    assert_eq!(
        (request.body()["model"].as_str(), request.count("Begin.")),
        (Some("the-chosen-model"), 0)
    );
    assert_eq!(rig.session("second")["folder"], earlier["folder"]);
    assert_eq!(rig.json(&["sessions", "list", "--all"]).as_array().unwrap().len(), 2);
}
