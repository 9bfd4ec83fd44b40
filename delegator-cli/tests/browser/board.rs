//! The board.

use serde_json::json;

use crate::{
    driver::{Browser, TAB},
    scripts::agent,
    support::World,
    web::{bare_bridge, execute},
};

const PROJECT: &str = "input[list=projects]";

#[test]
fn it_heals_after_a_change_while_the_hub_was_stopped_and_pages_back() {
    let world = World::new();
    let (url, owner) = (world.hub_url(), world.owner_token());
    for number in 0..205 {
        let post = json!({ "type": "post", "project": "depot", "text": format!("Note {number}.") });
        assert_eq!(execute(&url, &owner, post).0, 200);
    }
    let browser = Browser::signed_in(&world);
    browser.open("board");
    browser.find(".empty:not([hidden])", "No notes");
    world.json(&["serve", "--stop"]);
    browser.find("#connection", "Cannot reach the hub");
    browser.write(PROJECT, &format!("depot{TAB}"));
    assert_eq!(browser.count(".empty:not([hidden])"), 0, "it does not know that there are none");

    world.hub();
    browser.find("article", "Note 204.");
    assert_eq!(browser.count("article"), 200);
    browser.click("button", "Earlier");
    browser.find("article:last-child", "Note 0.");
    assert_eq!(browser.count("article"), 205);

    // A name that the hub refuses holds no other view up.
    browser.write(PROJECT, &format!("{}{TAB}", "x".repeat(200)));
    browser.find(".problem", "no name of a project");
    let _run = agent(&world, &[], &[]);
    browser.until("document.title === '(1) Delegator'");
}

#[test]
fn a_project_in_another_case_is_asked_about_and_starts_no_board_silently() {
    let world = World::new();
    let (session, _) = bare_bridge(&world.hub_url(), &world.owner_token(), "shop", "api", "1");
    let browser = Browser::signed_in(&world);
    browser.open("board");
    browser.until(&format!("document.querySelector({PROJECT:?})?.value === 'shop'"));
    browser.pick(PROJECT, "", "Shop");
    browser.find("[role=status]", "Did you mean “shop”?");
    browser.eval("void (window.confirm = (words) => !(window.asked = words))");
    browser.write("textarea", "Staging is frozen");
    browser.click("button", "Post");
    browser.until("window.asked?.includes('Start a board there?') === true");

    browser.click("button", "Use shop");
    browser.click("button", "Post");
    browser.find("article", "Staging is frozen");
    let notes =
        |project| world.json(&["board", "list", "--project", project]).as_array().unwrap().len();
    assert_eq!((notes("shop"), notes("Shop")), (1, 0));
    world.json(&["sessions", "end", session["id"].as_str().unwrap(), "--force"]);
}
