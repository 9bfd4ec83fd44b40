//! Sessions and mail.

use delegator_adapters::provider::scripted::Step;

use crate::{
    driver::{Browser, card},
    scripts::{agent, script},
    support::{World, id, succeeded},
};

#[test]
fn a_session_is_offered_an_interrupt_only_while_it_works_and_is_ended() {
    let world = World::new();
    let mut run = agent(&world, &[Step::Say("Thinking".into()), Step::Stall], &[]);
    let (session, browser) = (id(&world.session("scripted")), Browser::signed_in(&world));
    browser.click("nav a", "Sessions");
    browser.find(&card(&session), "Working.");
    browser.press(&session, "Interrupt");
    browser.find(&card(&session), "Its last turn was interrupted.");
    assert_eq!(browser.count("article button"), 1);

    browser.eval("void (window.confirm = () => true)");
    browser.press(&session, "End");
    run.status();
    browser.find("[data-state=ended]", "Ended");
}

#[test]
fn a_reply_to_mail_wakes_its_agent_unless_unticked_and_shows_its_own_receipt() {
    let world = World::new();
    let run = agent(&world, &[], &[]);
    let issue = "credentials issue --label agent --scope message --session scripted";
    let issued = world.json(&issue.split(' ').collect::<Vec<_>>());
    let [first, second] = ["The build is green", "So are the tests"].map(|text| {
        let send = ["messages", "send", "--to", "owner", text];
        id(&succeeded(world.as_holder(issued["token"].as_str().unwrap(), &send)))
    });

    let browser = Browser::signed_in(&world);
    browser.press(&first, "Reply");
    browser.find(&(card(&first) + " [aria-invalid=true] + .invalid"), "Write something first.");
    browser.write(&(card(&first) + " textarea"), &script(&[Step::Say("Shipped".into())]));
    browser.press(&first, "Reply");
    browser.shows_stage(&first, "acknowledged");
    browser.find(&(card(&first) + " .sent .verdict.native"), "Completed");
    assert_eq!(run.output().matches(r#""text":"Shipped""#).count(), 1);

    browser.write(&(card(&second) + " textarea"), "Noted");
    browser.click(&(card(&second) + " label"), "Wake it");
    browser.refresh();
    browser.press(&second, "Reply");
    browser.find(&(card(&second) + " .sent"), "Not read yet. It wakes no one");
    assert_eq!(browser.eval("document.body.textContent.includes('recipient says')"), false);
}
