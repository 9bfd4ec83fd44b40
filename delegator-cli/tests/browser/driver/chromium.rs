//! One headless Chromium, driven through WebDriver. The benchmarks use this file too.

use std::{
    fs::{self, File},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command},
    time::Duration,
};

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

const LOOKS_FOR_PORT: u32 = 3000;
const PAUSE: Duration = Duration::from_millis(25);

/// A process and all that it started, which end when this is dropped.
pub(crate) struct ProcessGroup(Child);

impl ProcessGroup {
    /// With nothing of this machine's environment but its `PATH`.
    pub(crate) fn start(mut command: Command, home: &Path) -> Self {
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", home).env("TMPDIR", home).process_group(0);
        Self(command.spawn().expect("the browser is on PATH; .ci/page installs it"))
    }

    /// The port that it writes to a file once it listens; none if it exits first.
    pub(crate) fn port(&mut self, file: &Path, find: fn(&str) -> Option<&str>) -> Option<u16> {
        for _ in 0..LOOKS_FOR_PORT {
            if self.0.try_wait().unwrap().is_some() {
                return None;
            }
            let text = fs::read_to_string(file).unwrap_or_default();
            if let Some(port) = find(&text).and_then(|port| port.parse().ok()) {
                return Some(port);
            }
            std::thread::sleep(PAUSE);
        }
        panic!("{} never named a port", file.display());
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

pub(crate) struct Chromium {
    http: ureq::Agent,
    /// The driver's URL for this browser.
    url: String,
    _driver: ProcessGroup,
    _home: TempDir,
}

/// The driver picks a port that is free for IPv6, and exits if the same number is taken for IPv4, as it
/// can be by another test's hub. It is then started again.
fn start_driver(home: &Path) -> (ProcessGroup, u16) {
    let log = home.join("driver.log");
    loop {
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").stdout(File::create(&log).unwrap());
        let mut driver = ProcessGroup::start(command, home);
        match driver
            .port(&log, |text| Some(text.split_once("successfully on port ")?.1.split_once('.')?.0))
        {
            Some(port) => return (driver, port),
            None => {
                let said = fs::read_to_string(&log).unwrap();
                assert!(said.contains("port not available"), "chromedriver exited: {said}");
            }
        }
    }
}

impl Chromium {
    pub(crate) fn start() -> Self {
        let home = tempfile::tempdir().unwrap();
        let (driver, port) = start_driver(home.path());
        let http =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let url = format!("http://127.0.0.1:{port}/session");
        let mut browser = Self { http, url, _driver: driver, _home: home };

        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1000,1000";
        let mut args: Vec<_> = flags.split(' ').collect();
        args.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        args.extend(geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({
            "goog:chromeOptions": { "args": args },
            "goog:loggingPrefs": { "browser": "SEVERE" },
            "timeouts": { "pageLoad": 60_000, "script": 90_000 },
        });
        let session = browser.call("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    #[track_caller]
    pub(crate) fn call(&self, path: &str, body: Value) -> Value {
        let mut response = self.http.post(format!("{}{path}", self.url)).send_json(body).unwrap();
        let mut reply: Value = response.body_mut().read_json().unwrap();
        assert_eq!(response.status(), 200, "{path}: {}", reply["value"]["message"]);
        reply["value"].take()
    }

    pub(crate) fn release_input(&self) {
        self.http.delete(format!("{}/actions", self.url)).call().unwrap();
    }
}

/// A script error or a breach of the content policy fails whichever test caused it.
impl Drop for Chromium {
    fn drop(&mut self) {
        let log =
            (!std::thread::panicking()).then(|| self.call("/se/log", json!({ "type": "browser" })));
        let _ = self.http.delete(&self.url).call();
        let errors = log.iter().flat_map(|log| log.as_array().unwrap());
        let errors: Vec<_> = errors.filter(|error| error["source"] != "network").collect();
        assert!(errors.is_empty(), "{errors:#?}");
    }
}
