//! A browser, used as a person would use it.

mod chromium;
mod firefox;

use std::time::Duration;

use serde_json::{Value, json};

use self::{chromium::Chromium, firefox::Firefox};
use crate::support::{World, eventually};

pub(crate) const ENTER: &str = "\u{e007}";
pub(crate) const ESCAPE: &str = "\u{e00c}";
pub(crate) const TAB: &str = "\u{e004}";
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub(crate) struct Browser(Driver);

enum Driver {
    Chromium(Chromium),
    Firefox(Firefox),
}

/// The selector of the card with this id.
pub(crate) fn card(id: &str) -> String {
    format!("[data-id='{id}']")
}

impl Browser {
    pub(crate) fn start() -> Self {
        Self(Driver::Chromium(Chromium::start()))
    }

    pub(crate) fn firefox() -> Self {
        Self(Driver::Firefox(Firefox::start()))
    }

    /// Signed in as `desk`, once the inbox has loaded.
    pub(crate) fn signed_in(world: &World) -> Self {
        let browser = Self::start();
        browser.sign_in(world);
        browser
    }

    pub(crate) fn sign_in(&self, world: &World) {
        self.go(&world.link(&["--label", "desk"]));
        self.find("#queue article, #queue + .empty:not([hidden])", "");
    }

    #[track_caller]
    pub(crate) fn call(&self, path: &str, body: Value) -> Value {
        match &self.0 {
            Driver::Chromium(chromium) => chromium.call(path, body),
            Driver::Firefox(firefox) => firefox.call(path, body),
        }
    }

    /// A touch screen of this width.
    pub(crate) fn become_phone(&self, width: u32) {
        let metrics =
            json!({ "width": width, "height": 740, "deviceScaleFactor": 1, "mobile": true });
        self.devtools("Emulation.setDeviceMetricsOverride", metrics);
        self.devtools("Emulation.setTouchEmulationEnabled", json!({ "enabled": true }));
    }

    /// Goes to a section, such as `history` or `session/ID`.
    pub(crate) fn open(&self, section: &str) {
        self.eval(&format!("void (location.hash = {section:?})"));
    }

    /// Puts text into whatever has the focus, all at once.
    pub(crate) fn paste(&self, text: &str) {
        self.devtools("Input.insertText", json!({ "text": text }));
    }

    /// What a field holds.
    #[track_caller]
    pub(crate) fn value(&self, selector: &str) -> Value {
        self.find(selector, "");
        self.eval(&format!("document.querySelector({selector:?}).value"))
    }

    /// Sets a list or a date, as its picker would.
    #[track_caller]
    pub(crate) fn pick(&self, selector: &str, text: &str, value: &str) {
        let script = "const [holder, value] = arguments, field = holder.control ?? holder; field.value = value;
            for (const type of ['input', 'change']) field.dispatchEvent(new Event(type, { bubbles: true }));
            return field.value === value";
        eventually(value, || {
            let call = json!({ "script": script, "args": [self.find(selector, text), value] });
            (self.call("/execute/sync", call) == true).then_some(())
        });
    }

    pub(crate) fn devtools(&self, command: &str, params: Value) -> Value {
        self.call("/goog/cdp/execute", json!({ "cmd": command, "params": params }))
    }

    pub(crate) fn go(&self, url: &str) {
        self.call("/url", json!({ "url": url }));
    }

    pub(crate) fn refresh(&self) {
        self.call("/refresh", json!({}));
    }

    #[track_caller]
    pub(crate) fn eval(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    #[track_caller]
    pub(crate) fn until(&self, condition: &str) {
        eventually(condition, || (self.eval(condition) == true).then_some(()));
    }

    pub(crate) fn count(&self, selector: &str) -> Value {
        self.eval(&format!("document.querySelectorAll({selector:?}).length"))
    }

    /// The first element that matches and holds this text, once there is one.
    #[track_caller]
    pub(crate) fn find(&self, selector: &str, text: &str) -> Value {
        let script = "return [...document.querySelectorAll(arguments[0])].find((one) => one.textContent.includes(arguments[1]))";
        eventually(&format!("{text:?} in {selector}"), || {
            Some(self.call("/execute/sync", json!({ "script": script, "args": [selector, text] })))
                .filter(Value::is_object)
        })
    }

    #[track_caller]
    pub(crate) fn click(&self, selector: &str, text: &str) {
        self.click_times(selector, text, 1);
    }

    /// Uses the mouse, so whatever is on top gets the click. Like a person, it presses again if the page
    /// says that the control had only just appeared.
    #[track_caller]
    pub(crate) fn click_times(&self, selector: &str, text: &str, times: usize) {
        let aim = "const [selector, text, done] = arguments;
            const control = [...document.querySelectorAll(selector)].find((one) => one.textContent.includes(text));
            if (!control) return done(null);
            const { top, bottom } = control.getBoundingClientRect();
            if (!control.closest('.dock, nav') && (top < 70 || bottom > innerHeight - 220)) control.scrollIntoView({ block: 'center' });
            const page = document.documentElement.dataset;
            page.click = 'none';
            addEventListener('click', (event) => {
                page.click = event.defaultPrevented || !control.contains(event.target) ? 'missed' : 'taken';
            }, { capture: true, once: true });
            requestAnimationFrame(() => requestAnimationFrame(() => {
                const { x, y, width, height } = control.getClientRects()[0] ?? {};
                done(width ? [Math.round(x + width / 2), Math.round(y + height / 2)] : null);
            }));";
        eventually(&format!("a click on {text:?} in {selector}"), || {
            let point =
                self.call("/execute/async", json!({ "script": aim, "args": [selector, text] }));
            let [x, y] = &point.as_array()?[..] else { return None };
            let mut actions = vec![json!({ "type": "pointerMove", "x": x, "y": y })];
            let presses = ["pointerDown", "pointerUp"].repeat(times);
            actions.extend(presses.iter().map(|press| json!({ "type": press, "button": 0 })));
            self.call(
                "/actions",
                json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }),
            );
            // Otherwise the next click nearby would count as a double one.
            match &self.0 {
                Driver::Chromium(chromium) => chromium.release_input(),
                Driver::Firefox(firefox) => firefox.release_input(),
            }
            // There is no mark if the click has loaded another page.
            let mark = self.eval("document.documentElement.dataset.click");
            if mark == "taken" || mark.is_null() {
                return Some(());
            }
            std::thread::sleep(Duration::from_millis(150));
            None
        });
    }

    /// Presses the button with this label in a card.
    #[track_caller]
    pub(crate) fn press(&self, id: &str, label: &str) {
        self.click(&format!("{}:not([aria-busy]) button", card(id)), label);
    }

    #[track_caller]
    pub(crate) fn write(&self, selector: &str, text: &str) {
        let element = self.find(selector, "");
        self.call(
            &format!("/element/{}/value", element[ELEMENT].as_str().unwrap()),
            json!({ "text": text }),
        );
    }

    /// Types into whatever has the focus.
    pub(crate) fn keys(&self, text: &str) {
        let strokes = text
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        self.call("/actions", json!({ "actions": [{ "type": "key", "id": "keys", "actions": strokes.collect::<Vec<_>>() }] }));
    }

    #[track_caller]
    pub(crate) fn shows_stage(&self, id: &str, stage: &str) {
        self.find(&format!("{}[data-stage={stage}]", card(id)), "");
    }

    /// The steps that a card's receipt shows as reached.
    pub(crate) fn reached(&self, id: &str) -> Value {
        self.eval(&format!(
            "[...document.querySelectorAll({:?})].map((step) => step.dataset.step)",
            card(id) + " .reached"
        ))
    }
}
