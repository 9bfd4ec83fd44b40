//! Google's Gemini API, with the Gemini CLI's tools.

use serde_json::{Value, json};

use super::{Missing, Part, Tool, list};

/// The CLI may put the tool's name before a call's id.
pub(super) fn result_of<'a>(content: &'a Value, call: &str) -> Option<&'a Value> {
    let mut results = list(&content["parts"]).iter().map(|part| &part["functionResponse"]);
    let result = results.find(|result| {
        let named = format!("{}__{call}", result["name"].as_str().unwrap_or_default());
        result["id"] == call || result["id"] == named
    })?;
    result["response"].get("output").or(result.get("response"))
}

pub(super) fn events(parts: Vec<Part>) -> Result<Vec<Value>, Missing> {
    let part = |part| match part {
        Part::Text(text) => Ok(json!({"text": text})),
        Part::Call(call, tool) => tool_call(tool).map(
            |(name, input)| json!({"functionCall": {"id": call, "name": name, "args": input}}),
        ),
    };
    let parts = parts.into_iter().map(part).collect::<Result<Vec<_>, _>>()?;
    let candidate = json!({"content": {"role": "model", "parts": parts}, "finishReason": "STOP"});
    Ok(vec![json!({"candidates": [candidate]})])
}

fn tool_call(tool: Tool) -> Result<(String, Value), Missing> {
    Ok(match tool {
        Tool::Run(command) => ("run_shell_command".into(), json!({"command": command})),
        Tool::Write { path, content } => {
            ("write_file".into(), json!({"file_path": path.to_string_lossy(), "content": content}))
        }
        Tool::Mcp { server, tool, input } => (format!("mcp_{server}_{tool}"), input),
        Tool::Raw { name, input } => (name, input),
        Tool::Ask(_) | Tool::AskAsync(_) => return Err("ask a question"),
        Tool::Plan(_) => return Err("propose a plan"),
        Tool::Spawn { .. } => return Err("start a sub-agent"),
    })
}
