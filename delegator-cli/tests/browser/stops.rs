//! Agents that have stopped.

use delegator_adapters::provider::scripted::Step;

use crate::{
    driver::{Browser, card},
    scripts::{agent, script},
    support::{World, id},
};

#[test]
fn a_stop_is_replied_to_and_a_lost_agent_says_how_to_resume_it() {
    let world = World::new();
    let run = agent(&world, &[Step::Say("<b>Shall I push?</b>".into())], &[]);
    let (finished, browser) = (id(&world.stop_of("scripted")), Browser::signed_in(&world));
    browser.find(&card(&finished), "scripted finished its turn.");
    browser.find(&(card(&finished) + " blockquote"), "<b>Shall I push?</b>");
    assert_eq!(browser.eval("document.title"), "(1) Delegator");

    browser.write("textarea", &script(&[Step::Fail("429".into())]));
    browser.press(&finished, "Reply");
    browser.find("[data-reason=failed]", "429");
    browser.find(".sent:has(.reached.native)", "You sent: ");
    assert_eq!(browser.count("article"), 1, "a session keeps one card from stop to stop");

    drop(run);
    let lost = world.stop_for("scripted", "lost");
    let session = &id(&lost["session"])[..8];
    browser.find(&card(&id(&lost)), &format!("delegator sessions resume {session}"));
    browser.find(&card(&id(&lost)), "serve --detach --allow-start");
    assert_eq!(browser.count("article .primary"), 0, "nothing here can resume it");
    browser.press(&id(&lost), "Dismiss");
    browser.shows_stage(&id(&lost), "cleared");
    assert!(world.stops().is_empty());
    browser.click("nav a", "Sessions");
    browser.find(".chip.lost", "lost");
}
