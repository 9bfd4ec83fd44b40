//! A click or a tap never acts on another control than the one that it was aimed at.

use std::{fs, time::Duration};

use delegator_adapters::{mint, scripted_model::Step};
use delegator_core::FieldKind;
use serde_json::{Value, json};

use crate::{
    driver::{Browser, card},
    rig::Rig,
    scripts::{agent, ask, form, permission, question, script},
    support::{World, eventually, id},
    web::{bare_bridge, execute},
};

const TRIALS: usize = 100;
/// A little over the time for which a control that has moved takes no click.
const STILL: Duration = Duration::from_millis(650);
/// The longest that a person takes to press what they have aimed at.
const REACTION_MS: f64 = 500.0;

/// Notes the control that takes each click, and each command that the page gives.
const WATCH: &str = "(window.commands = [], addEventListener('click', (event) => \
    event.defaultPrevented || (window.pressed = event.target.closest('button, label, summary, a, textarea')), true), \
    void ((real) => window.fetch = (path, options) => \
    (path === '/v1/commands' && commands.push(JSON.parse(options.body).command), real(path, options)))(fetch))";

/// Scrolls a control of a pending card to a height on the screen.
const CHOOSE: &str = "const [pick, height, only] = arguments;
    const all = [...document.querySelectorAll(`${only}[data-stage=pending] :is(button, label)`)]
        .filter((control) => control.checkVisibility());
    window.aimed = all[pick % all.length];
    aimed && scrollBy(0, aimed.getBoundingClientRect().top - (80 + height % (innerHeight - 200)));
    return Boolean(aimed)";
const AIM: &str = "((place) => (window.pressed = null, commands.length = 0, {
    x: Math.round(place.x + place.width / 2), y: Math.round(place.y + place.height / 2), at: Date.now(),
    card: aimed.closest('article')?.dataset.id, label: aimed.textContent }))(aimed.getBoundingClientRect())";

struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }
}

/// Cards of many heights that are settled and taken back on demand, which no real agent's are.
struct Crowd {
    url: String,
    owner: String,
    bridge: String,
    ids: Vec<String>,
}

impl Crowd {
    fn add(&mut self, dice: &mut Dice) {
        let asked = match dice.roll(3) {
            0 => permission(&"make\n".repeat(1 + dice.roll(6))),
            _ => form(&[FieldKind::Text; 3][..1 + dice.roll(3)]),
        };
        let record = mint::id().to_string();
        let ask =
            json!({ "type": "ask", "record": record, "native": { "key": record, "ask": asked } });
        assert_eq!(execute(&self.url, &self.bridge, ask).0, 200);
        self.ids.push(record);
    }

    /// Settles a pending card, or takes its reply back, which makes it grow. It gives the stage that follows.
    fn change(&self, record: &str, shown: &Value) -> &'static str {
        let (command, stage) = match (shown["stage"].as_str(), shown["kind"].as_str()) {
            (Some("pending"), Some("question")) => ("decline", "answered"),
            (Some("pending"), _) => ("deny", "answered"),
            _ => ("cancel", "pending"),
        };
        let (status, reply) =
            execute(&self.url, &self.owner, json!({ "type": command, "record": record }));
        assert_eq!(status, 200, "{reply}");
        stage
    }
}

/// It gives how many presses were taken. The rest were ignored, or met no control.
fn press_among_changes(rig: &Rig, browser: &Browser, is_touch: bool, seed: u64) -> usize {
    let (url, owner) = (rig.hub_url(), rig.owner_token());
    let (session, bridge) = bare_bridge(&url, &owner, "shop", "crowd", "1");
    let (mut crowd, mut dice) = (Crowd { url, owner, bridge, ids: Vec::new() }, Dice(seed));
    (0..8).for_each(|_| crowd.add(&mut dice));
    rig.model
        .play((0..TRIALS).map(|n| Step::run(&format!("call{n}"), format!("echo {n} >> allowed"))));
    let _run = rig.ready(&["Begin."]);
    browser.sign_in(rig);
    browser.eval(WATCH);
    let show = |id: &str| rig.json(&["show", id]);

    let (mut taken, mut allowed) = (0, String::new());
    for trial in 0..TRIALS {
        // Every fourth is aimed at the real agent's command.
        let real = (trial % 4 == 0).then(|| {
            let is_real = |item: &Value| item["session"]["name"] == rig.agent;
            card(&id(&eventually("its next command", || rig.pending(0).into_iter().find(is_real))))
        });
        let choice = json!({ "script": CHOOSE, "args": [dice.roll(999), dice.roll(999), real.unwrap_or_default()] });
        let aim = eventually("a control in view", || {
            (browser.call("/execute/sync", choice.clone()) == true).then_some(())?;
            std::thread::sleep(STILL);
            let aim = browser.eval(AIM);
            if !is_touch {
                browser.devtools(
                    "Input.dispatchMouseEvent",
                    json!({ "type": "mouseMoved", "x": aim["x"], "y": aim["y"] }),
                );
            }
            let is_there =
                format!("aimed.contains(document.elementFromPoint({}, {}))", aim["x"], aim["y"]);
            (browser.eval(&is_there) == true).then_some(aim)
        });
        let target = aim["card"].as_str().unwrap();

        let above = browser.eval("[...document.querySelectorAll('article')].filter((card) => \
            card.compareDocumentPosition(aimed) === Node.DOCUMENT_POSITION_FOLLOWING).map((card) => card.dataset.id).reverse()");
        let above: Vec<_> = above.as_array().unwrap().iter().filter_map(Value::as_str).collect();
        let above: Vec<_> =
            above.into_iter().filter(|id| crowd.ids.iter().any(|own| own == id)).take(4).collect();
        if dice.roll(3) == 0 || rig.pending(0).len() < 6 {
            crowd.add(&mut dice);
        }
        for _ in 0..above.len().min(1 + dice.roll(2)) {
            let record = above[dice.roll(above.len())];
            let stage = crowd.change(record, &show(record));
            // Most presses come just after the page has changed, and the rest race with that.
            if dice.roll(4) > 0 {
                browser.shows_stage(record, stage);
            }
        }

        press(browser, &aim, is_touch);
        let (is_aimed, is_none) =
            (browser.eval("pressed === aimed"), browser.eval("pressed === null"));
        assert!(is_aimed == true || is_none == true, "trial {trial} pressed another than {aim}");
        taken += usize::from(is_aimed == true);
        browser.until("!document.querySelector('[aria-busy=true]')");
        for command in browser.eval("commands").as_array().unwrap() {
            assert_eq!(command["record"], target, "trial {trial}, {aim}: {command}");
            if command["type"] == "allow" && !crowd.ids.iter().any(|own| own == target) {
                let ran =
                    rig.reach(target, "native_acknowledged")["permission"]["action"].to_string();
                allowed +=
                    &format!("{}\n", ran.split_once("echo ").unwrap().1.split(' ').next().unwrap());
            }
        }
    }
    assert!(!allowed.is_empty());
    let on_disk = || fs::read_to_string(rig.file("allowed")).unwrap_or_default();
    eventually("the last allowed command", || (on_disk().len() >= allowed.len()).then_some(()));
    assert_eq!(on_disk(), allowed);
    rig.json(&["sessions", "end", &id(&session), "--force"]);
    println!("{taken} of {TRIALS} were taken");
    taken
}

fn press(browser: &Browser, aim: &Value, is_touch: bool) {
    let (x, y) = (&aim["x"], &aim["y"]);
    if is_touch {
        // The page cannot see a finger coming. So the tap is dated as a person's would be, however slowly
        // this machine delivers it.
        let at = (aim["at"].as_f64().unwrap() + REACTION_MS)
            .min(browser.eval("Date.now()").as_f64().unwrap());
        for (kind, points) in [("touchStart", json!([{ "x": x, "y": y }])), ("touchEnd", json!([]))]
        {
            let touch = json!({ "type": kind, "touchPoints": points, "timestamp": at / 1000.0 });
            browser.devtools("Input.dispatchTouchEvent", touch);
        }
    } else {
        for kind in ["mousePressed", "mouseReleased"] {
            let click = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            browser.devtools("Input.dispatchMouseEvent", click);
        }
    }
    browser
        .eval("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))");
}

#[test]
fn a_hundred_clicks_with_claude_never_act_on_another_control() {
    let taken = press_among_changes(&Rig::new("claude"), &Browser::start(), false, 1);
    assert!(taken >= TRIALS * 8 / 10, "a page that ignored clicks would pass too: {taken}");
}

#[test]
fn a_hundred_taps_with_codex_never_act_on_another_control() {
    let browser = Browser::start();
    browser.become_phone(390);
    let taken = press_among_changes(&Rig::new("codex"), &browser, true, 2);
    assert!(taken >= TRIALS / 2, "a page that ignored taps would pass too: {taken}");
}

#[test]
fn nothing_moves_under_the_pointer_when_a_tall_question_above_is_answered() {
    let world = World::new();
    let asks = vec![form(&[FieldKind::Text; 3]), question("Which?"), permission("rm -r ~")];
    let _run = agent(&world, &[delegator_adapters::provider::scripted::Step::Ask(asks)], &[]);
    let ids: Vec<_> = world.pending(3).iter().map(id).collect();
    let browser = Browser::signed_in(&world);
    browser.click(&(card(&ids[1]) + " textarea"), "");
    let places = "[...document.querySelectorAll('article:not(:first-child) button')].map((one) => one.getBoundingClientRect().top)";
    browser.eval(&format!("window.before = {places}"));
    world.json(&["questions", "answer", &ids[0], "a", "b", "c"]);
    browser.shows_stage(&ids[0], "native_acknowledged");
    // A page scrolls by whole pixels.
    assert_eq!(
        browser.eval(&format!("{places}.map((top, at) => Math.abs(top - before[at]) < 1)")),
        json!(vec![true; 5])
    );
}

#[test]
fn a_button_that_appears_under_a_press_is_not_pressed() {
    let world = World::new();
    let browser = Browser::signed_in(&world);
    let aimed_at = browser.eval("Date.now() / 1000");
    let _run = agent(&world, &[ask(permission("rm -r ~"))], &[]);
    let asked = world.next_pending();
    browser.shows_stage(&asked, "pending");
    let place =
        browser.eval("document.querySelector('button.primary').getBoundingClientRect().toJSON()");
    let [x, y] = ["x", "y"].map(|axis| place[axis].as_f64().unwrap() + 10.0);
    for kind in ["mousePressed", "mouseReleased"] {
        let click = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1, "timestamp": aimed_at });
        browser.devtools("Input.dispatchMouseEvent", click);
    }
    browser.find("#ignored", "was not pressed");
    assert_eq!(world.json(&["show", &asked])["stage"], "pending");
}

#[test]
fn a_conversation_never_brings_the_next_allow_or_an_interrupt_under_the_finger() {
    use delegator_adapters::provider::scripted::Step::{Say, Stall};

    let world = World::new();
    let long = Say("A line.\n\n".repeat(40));
    let _run = agent(&world, &[long, ask(permission("first")), ask(permission("second"))], &[]);
    let (first, browser) = (world.next_pending(), Browser::signed_in(&world));
    browser.become_phone(375);
    browser.open(&format!("session/{}", id(&world.session("scripted"))));
    browser.find(".conversation:has(.primary) ~ .dock textarea", "");
    let aim = |selector: &str| {
        browser.eval(&format!(
            "void (window.spot = document.querySelector({selector:?}).getBoundingClientRect())"
        ));
    };
    let under =
        "document.elementFromPoint(spot.x + 20, spot.y + 20).closest('button')?.textContent";
    aim(".conversation .primary");
    assert_eq!(browser.eval(under), "Allow (once)");
    world.json(&["permissions", "deny", &first]);
    let second = world.next_pending();
    browser.shows_stage(&second, "pending");
    assert_ne!(browser.eval(under), "Allow (once)");
    browser.click(".latest", "It asks something");
    browser.press(&second, "Deny");

    browser.find(".standing", "Its last turn finished.");
    browser.write(".dock textarea", &script(&[Stall]));
    aim(".dock .primary");
    browser.click(".dock button", "Send");
    browser.find(".dock button", "Interrupt");
    assert_eq!(browser.eval(under), "Send");
}
