//! One headless Chromium, driven through WebDriver.

use std::{
    fs::{self, File},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command},
};

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    support::{World, eventually},
    web::{http, post},
};

pub(crate) const ENTER: &str = "\u{e007}";
pub(crate) const TAB: &str = "\u{e004}";
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub(crate) struct Browser {
    driver: Child,
    /// The driver's URL for this browser.
    url: String,
    _home: TempDir,
}

/// The selector of the card with this id.
pub(crate) fn card(id: &str) -> String {
    format!("[data-id='{id}']")
}

/// The driver and its port. It picks a port that is free for IPv6, and exits if the same number is
/// taken for IPv4, as it can be by another test's hub. Then there is none.
fn start_driver(home: &Path) -> Option<(Child, String)> {
    let log = home.join("driver.log");
    let mut command = Command::new("chromedriver");
    command.arg("--port=0").env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", home).env("TMPDIR", home).process_group(0);
    let mut driver = command
        .stdout(File::create(&log).unwrap())
        .spawn()
        .expect("chromedriver is on PATH; .ci/page installs it");
    let port = eventually("chromedriver's port", || {
        let exited = driver.try_wait().unwrap().is_some();
        let text = fs::read_to_string(&log).unwrap();
        if exited {
            assert!(text.contains("port not available"), "chromedriver exited: {text}");
            return Some(None);
        }
        Some(Some(text.split_once("successfully on port ")?.1.split_once('.')?.0.to_owned()))
    });
    Some((driver, port?))
}

impl Browser {
    pub(crate) fn start() -> Self {
        let home = tempfile::tempdir().unwrap();
        let (driver, port) =
            eventually("a free port for chromedriver", || start_driver(home.path()));
        let url = format!("http://127.0.0.1:{port}/session");
        let mut browser = Self { driver, url, _home: home };

        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1000,1000";
        let mut args: Vec<_> = flags.split(' ').collect();
        args.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        args.extend(geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({
            "goog:chromeOptions": { "args": args },
            "goog:loggingPrefs": { "browser": "SEVERE" },
            "timeouts": { "pageLoad": 60_000 },
        });
        let session = browser.call("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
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
        let (status, mut reply) = post(&format!("{}{path}", self.url), &[], &body);
        assert_eq!(status, 200, "{path}: {}", reply["value"]["message"]);
        reply["value"].take()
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

    /// Uses the mouse, so whatever is on top gets the click.
    #[track_caller]
    pub(crate) fn click_times(&self, selector: &str, text: &str, times: usize) {
        let element = self.find(selector, text);
        let script = "arguments[0].scrollIntoView({block: 'center'}); requestAnimationFrame(() => requestAnimationFrame(arguments[1]))";
        self.call("/execute/async", json!({ "script": script, "args": [element] }));
        let mut actions = vec![json!({ "type": "pointerMove", "origin": element, "x": 0, "y": 0 })];
        let presses = ["pointerDown", "pointerUp"].repeat(times);
        actions.extend(presses.iter().map(|press| json!({ "type": press, "button": 0 })));
        self.call(
            "/actions",
            json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }),
        );
        // Otherwise the next click nearby would count as a double one.
        http().delete(format!("{}/actions", self.url)).call().unwrap();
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

    fn page_errors(&self) -> Vec<Value> {
        let mut errors: Vec<Value> =
            serde_json::from_value(self.call("/se/log", json!({ "type": "browser" }))).unwrap();
        errors.retain(|error| error["source"] != "network");
        errors
    }
}

/// A script error or a breach of the content policy fails whichever test caused it.
impl Drop for Browser {
    fn drop(&mut self) {
        let errors = if std::thread::panicking() { Vec::new() } else { self.page_errors() };
        let _ = http().delete(&self.url).call();
        let _ = kill_process_group(Pid::from_child(&self.driver), Signal::KILL);
        let _ = self.driver.wait();
        assert!(errors.is_empty(), "{errors:#?}");
    }
}
