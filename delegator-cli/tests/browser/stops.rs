//! Agents that have stopped.

use delegator_adapters::provider::scripted::Step;

use crate::{
    chromium::{Browser, card},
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
    browser.shows_stage(&finished, "cleared");
    browser.find("[data-reason=failed]", "429");

    drop(run);
    let lost = world.stop_for("scripted", "lost");
    let session = &id(&lost["session"])[..8];
    browser.find(&card(&id(&lost)), &format!("delegator sessions resume {session}"));
    browser.press(&id(&lost), "Dismiss");
    browser.shows_stage(&id(&lost), "cleared");
    assert!(world.stops().is_empty());
    browser.click("nav a", "Sessions");
    browser.find(".chip.lost", "lost");
}
