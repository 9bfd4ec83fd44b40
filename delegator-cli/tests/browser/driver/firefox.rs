//! One headless Firefox. Debian has no geckodriver, so this speaks Marionette, the protocol behind it.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Command, Stdio},
    sync::Mutex,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::chromium::ProcessGroup;

/// It picks its own port, and looks up no name, so it reaches nothing but the hub.
const PREFERENCES: &str =
    r#"user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);"#;

pub(crate) struct Firefox {
    connection: Mutex<BufReader<TcpStream>>,
    _process: ProcessGroup,
    _profile: TempDir,
}

/// A packet is its length, a colon, and JSON.
fn read_packet(connection: &mut BufReader<TcpStream>) -> Value {
    let mut length = Vec::new();
    connection.read_until(b':', &mut length).unwrap();
    let length = str::from_utf8(&length).unwrap().trim_end_matches(':').parse().unwrap();
    serde_json::from_reader(connection.take(length)).unwrap()
}

impl Firefox {
    pub(crate) fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        fs::write(profile.path().join("user.js"), PREFERENCES).unwrap();
        let mut command = Command::new("firefox-esr");
        command
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(profile.path());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut process = ProcessGroup::start(command, profile.path());
        let port =
            process.port(&profile.path().join("MarionetteActivePort"), |text| Some(text.trim()));
        let mut connection =
            BufReader::new(TcpStream::connect(("127.0.0.1", port.unwrap())).unwrap());
        read_packet(&mut connection);
        let firefox = Self { connection: connection.into(), _process: process, _profile: profile };
        firefox.command("NewSession", json!({}));
        firefox
    }

    #[track_caller]
    fn command(&self, name: &str, parameters: Value) -> Value {
        let mut connection = self.connection.lock().unwrap();
        let packet = json!([0, 1, format!("WebDriver:{name}"), parameters]).to_string();
        connection.get_mut().write_all(format!("{}:{packet}", packet.len()).as_bytes()).unwrap();
        let mut reply = read_packet(&mut connection);
        assert!(reply[2].is_null(), "{name}: {}", reply[2]["message"]);
        reply[3]["value"].take()
    }

    /// Takes what WebDriver would be sent at this path.
    #[track_caller]
    pub(crate) fn call(&self, path: &str, mut body: Value) -> Value {
        let name = match path.split('/').collect::<Vec<_>>()[1..] {
            ["url"] => "Navigate",
            ["refresh"] => "Refresh",
            ["actions"] => "PerformActions",
            ["execute", "sync"] => "ExecuteScript",
            ["execute", "async"] => "ExecuteAsyncScript",
            ["element", id, "value"] => {
                body["id"] = id.into();
                "ElementSendKeys"
            }
            _ => panic!("{path} has no command here"),
        };
        self.command(name, body)
    }

    pub(crate) fn release_input(&self) {
        self.command("ReleaseActions", json!({}));
    }
}
