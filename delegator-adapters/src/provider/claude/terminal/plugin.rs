//! The plugin that brings the bridge's hooks into one run. A settings file would take the place of the
//! user's own `--settings`.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::provider::{
    claude::frames::hooks::{EVENTS, Event, Payload},
    shared::{handshake::CLIENT_NAME, parse::parse},
};

/// In seconds. After a hook's time is up, its dialog stays for the terminal alone.
const WAITING_TIMEOUT: u64 = 2_000_000;
/// For one that only reports, and that Claude waits for.
const REPORTING_TIMEOUT: u64 = 5;

/// Its files, by their paths within its folder. Each hook runs this program, with no shell.
pub(crate) fn files(program: &Path, args: &[&str]) -> [(&'static str, Value); 2] {
    let entry = |event: &str| {
        let timeout =
            if event == "PermissionRequest" { WAITING_TIMEOUT } else { REPORTING_TIMEOUT };
        let command = program.to_string_lossy();
        let hook = json!({"type": "command", "command": command, "args": args, "timeout": timeout});
        (event.to_owned(), json!([{"hooks": [hook]}]))
    };
    let about = "Carries this session's dialogs to Delegator's inbox.";
    [
        (".claude-plugin/plugin.json", json!({"name": CLIENT_NAME, "description": about})),
        ("hooks/hooks.json", json!({"hooks": Map::from_iter(EVENTS.map(entry))})),
    ]
}

/// Whether the hook with this payload may wait for the bridge. The terminal shows the main thread's dialog
/// meanwhile, and would hide any other until the hook has exited.
pub(crate) fn waits(payload: &Value) -> bool {
    matches!(parse(payload), Ok(Payload { event: Event::PermissionRequest(_), agent_id: None, .. }))
}
