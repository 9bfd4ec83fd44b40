//! Typed text is never lost or changed, and the page finds out what became of it.

use delegator_adapters::provider::scripted::Step;
use delegator_core::{Ask, Field, FieldKind, FieldOption, Question};
use serde_json::json;

use crate::{
    driver::{Browser, ENTER, card},
    scripts::{agent, ask, form, permission, question, received},
    support::{World, id, signal},
    web::{bare_bridge, execute},
};

/// While `isCutOff` is set, the hub carries calls out and its replies go missing.
const LOSE_REPLIES: &str = "void ((real) => window.fetch = (path, options) => real(path, options).then((reply) => \
    window.isCutOff ? Promise.reject() : reply))(fetch)";

fn yes_or_no() -> Ask {
    let options =
        ["Yes", "No"].map(|label| FieldOption { label: label.into(), description: String::new() });
    let field = Field {
        options: options.into(),
        optional: true,
        free_text: true,
        ..Field::new(FieldKind::One, "Ship?")
    };
    Ask::Question(Question::new(vec![field]))
}

#[test]
fn a_draft_is_what_the_form_shows() {
    let world = World::new();
    let _run = agent(&world, &[ask(yes_or_no())], &[]);
    let (asked, browser) = (world.next_pending(), Browser::signed_in(&world));
    browser.write("textarea", "Maybe");
    browser.click("label", "Yes");
    assert_eq!(browser.value("textarea"), "Maybe");
    browser.press(&asked, "Choose none");
    browser.refresh();
    assert_eq!(
        (browser.value("textarea"), browser.count(":checked:not(option)")),
        (json!("Maybe"), json!(0))
    );
    browser.press(&asked, "Send answer");
    assert_eq!(world.reach(&asked, "completed")["question"]["answer"][0]["values"], json!([]));
    browser.find(&card(&asked), "it was not sent:\nMaybe");
}

#[test]
fn pasted_lines_arrive_as_they_were_pasted() {
    let world = World::new();
    let lines = "one\n  two\nthree";
    let mut run = agent(
        &world,
        &[ask(yes_or_no()), ask(permission("make")), ask(form(&[FieldKind::Secret]))],
        &["--once"],
    );
    let (asked, browser) = (world.next_pending(), Browser::signed_in(&world));
    browser.write("textarea", "");
    browser.paste(lines);
    browser.keys(ENTER);
    assert_eq!(
        world.reach(&asked, "native_acknowledged")["question"]["answer"][0]["values"],
        json!([lines])
    );

    let denied = world.next_pending();
    browser.write(&(card(&denied) + " textarea"), "");
    browser.paste(lines);
    browser.press(&denied, "Deny");
    assert_eq!(
        world.reach(&denied, "native_acknowledged")["permission"]["decision"]["deny"]["reason"],
        lines
    );

    let secret = world.next_pending();
    browser.write("[type=password]", "");
    browser.eval(&format!(
        "((clipboardData) => (clipboardData.setData('text', {lines:?}), document.activeElement.dispatchEvent(\
        new ClipboardEvent('paste', {{clipboardData, cancelable: true}}))))(new DataTransfer())"
    ));
    assert_eq!(browser.value("textarea.masked:focus"), lines);
    browser.press(&secret, "Send answer");
    run.succeeds();
}

#[test]
fn two_tabs_share_a_draft_and_a_withdrawn_question_keeps_it() {
    let world = World::new();
    let _run = agent(&world, &[ask(question("Which?"))], &[]);
    let (asked, browser) = (world.next_pending(), Browser::signed_in(&world));
    let tabs =
        [(); 2].map(|()| browser.call("/window/new", json!({ "type": "tab" }))["handle"].take());
    for tab in &tabs {
        browser.call("/window", json!({ "handle": tab }));
        browser.go(&world.hub_url());
        browser.shows_stage(&asked, "pending");
    }
    browser.write("textarea", "Post");
    browser.call("/window", json!({ "handle": tabs[0] }));
    browser.until("document.querySelector('textarea').value === 'Post'");
    browser.write("textarea", "gres");

    world.json(&["sessions", "interrupt", "scripted"]);
    browser.find(&card(&asked), "it was not sent:\nPostgres");
    browser.refresh();
    browser.open("history");
    browser.click("summary", "Which?");
    browser.find(&card(&asked), "it was not sent:\nPostgres");
}

#[test]
fn a_reply_that_is_being_written_outlasts_its_stop_and_its_agent() {
    let world = World::new();
    let run = agent(&world, &[Step::Say("Done".into())], &[]);
    let browser = Browser::signed_in(&world);
    browser.write("textarea", "Now the");
    world.json(&["sessions", "dismiss", "scripted"]);
    browser.find("[data-stage=cleared]", "");
    browser.keys(" tests");
    signal("KILL", run.pid());
    browser.find("[data-reason=lost]", "was lost");
    browser.keys(" again");
    assert_eq!(browser.value("textarea"), "Now the tests again");
}

#[test]
fn what_was_sent_to_a_stopped_hub_is_said_not_to_have_been_saved() {
    let world = World::new();
    let (url, record) = (world.hub_url(), delegator_adapters::mint::id().to_string());
    // It stands in for a real bridge, which would start the hub again by itself.
    let (session, bridge) = bare_bridge(&url, &world.owner_token(), "shop", "api", "1");
    let native = json!({ "key": "1", "ask": question("Which?") });
    assert_eq!(
        execute(&url, &bridge, json!({ "type": "ask", "record": record, "native": native })).0,
        200
    );
    let browser = Browser::signed_in(&world);
    browser.write("textarea", "Postgres");
    world.json(&["serve", "--stop"]);
    browser.press(&record, "Send answer");
    browser.find(".problem", "may or may not have been saved");

    world.hub();
    browser.find(".problem", "that was not saved");
    assert_eq!(world.json(&["show", &record])["stage"], "pending");
    browser.press(&record, "Send answer");
    browser.shows_stage(&record, "answered");
    assert_eq!(browser.count(".problem p"), 0);
    world.json(&["sessions", "end", &id(&session), "--force"]);
}

#[test]
fn what_lost_only_its_reply_is_said_to_have_been_saved_even_across_a_refresh() {
    let world = World::new();
    let run = agent(&world, &[ask(question("Which?"))], &[]);
    let (asked, browser) = (world.next_pending(), Browser::signed_in(&world));
    browser.eval(LOSE_REPLIES);
    browser.write("textarea", "Postgres");
    browser.eval("window.isCutOff = true");
    browser.press(&asked, "Send answer");
    browser.find(".problem", "may or may not have been saved");
    browser.eval("window.isCutOff = false");
    browser.find(".problem", "that was saved");
    browser.shows_stage(&asked, "completed");
    assert_eq!(received(&run), ["Postgres"]);

    browser.open("board");
    browser.until("document.querySelector('input[list=projects]')?.value === 'shop'");
    browser.write("textarea", "Staging is frozen");
    browser.eval("window.isCutOff = true");
    browser.click("button", "Post");
    browser.find(".problem", "may or may not have been saved");
    browser.refresh();
    browser.find("[role=status]", "before the page was reloaded was saved");
    assert_eq!(browser.value("textarea"), "");
    assert_eq!(world.json(&["board", "list"]).as_array().unwrap().len(), 1);
}

#[test]
fn a_new_login_does_not_call_unsaved_what_the_last_one_may_have_sent() {
    let world = World::new();
    let _run = agent(&world, &[], &[]);
    let browser = Browser::signed_in(&world);
    browser.write("textarea", "[]");
    browser.eval(LOSE_REPLIES);
    browser.eval("window.isCutOff = true");
    browser.click("button", "Reply");
    browser.find(".problem", "may or may not have been saved");
    browser.go("about:blank");
    browser.sign_in(&world);
    browser.find("[role=status]", "An earlier login may have sent this");
}
