//! The page for one of a team.

use delegator_adapters::provider::scripted::Step;

use crate::{
    driver::{Browser, card},
    scripts::{agent, ask, permission, question, received},
    support::{World, id, signal, succeeded},
};

#[test]
fn a_login_that_only_answers_is_offered_nothing_else_and_its_answer_is_in_its_persons_name() {
    let world = World::new();
    let run = agent(&world, &[Step::Ask(vec![question("Which?"), permission("make")])], &[]);
    let [asked, to_allow] = [0, 1].map(|index| id(&world.pending(2)[index]));
    world.json(&["board", "post", "A note"]);
    let browser = Browser::start();
    browser.go(&world.link(&["--person", "kim", "--scope", "answer"]));
    browser.find(&card(&to_allow), "Your login cannot decide on permissions.");
    assert_eq!(browser.count(&(card(&to_allow) + " button")), 0);
    browser.write(&(card(&asked) + " textarea"), "Postgres");
    browser.click("button", "Send answer");
    browser.find(&card(&asked), "kim answered it.");
    world.reach(&asked, "submitted");
    assert_eq!(world.json(&["show", &asked])["receipts"][1]["by"]["person"], "kim");
    world.json(&["permissions", "deny", &to_allow]);
    world.reach(&asked, "completed");
    assert_eq!(received(&run)[0], "Postgres");

    browser.open("history");
    browser.find("summary", "by kim");
    browser.open("board");
    browser.find("article", "the owner");
    assert_eq!(browser.count("main textarea"), 0);
    browser.open("settings");
    browser.find(".heading", "kim: browser");
    browser.click("button", "Sign out");
    browser.find("h1", "This inbox is private");
}

#[test]
fn whoever_answers_second_sees_who_was_first_and_what_they_said() {
    let world = World::new();
    let run = agent(&world, &[ask(question("Which?"))], &[]);
    let asked = world.next_pending();
    let lee = world.json(&["credentials", "issue", "--person", "lee", "--scope", "answer"]);
    let browser = Browser::start();
    browser.go(&world.link(&["--person", "kim", "--scope", "answer"]));
    browser.write(&(card(&asked) + " textarea"), "SQLite");
    // The page hears of nothing from here on, as if both had pressed Send in the same moment.
    browser.eval(
        "(send => window.fetch = (path, options) => path === '/v1/watches' ? new Promise(() => {}) : send(path, options))(fetch.bind(window)) && dispatchEvent(new Event('online'))",
    );
    signal("STOP", run.pid());
    succeeded(
        world.as_holder(
            lee["token"].as_str().unwrap(),
            &["questions", "answer", &asked, "Postgres"],
        ),
    );
    browser.click("button", "Send answer");
    browser.find("[role=alert]", "lee (cli) was first, and answered \"Postgres\".");
    signal("CONT", run.pid());

    browser.refresh();
    browser.open("history");
    browser.find("summary", "by lee");
}
