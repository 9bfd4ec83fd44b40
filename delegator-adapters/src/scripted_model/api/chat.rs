//! The Chat Completions API, with opencode's tools.

use serde_json::{Value, json};

use super::{Missing, Part, Tool};

pub(super) fn events(parts: Vec<Part>) -> Result<Vec<Value>, Missing> {
    let (mut events, mut calls) = (Vec::new(), 0);
    for part in parts {
        let delta = match part {
            Part::Text(text) => json!({"content": text}),
            Part::Call(call, tool) => {
                let (name, input) = tool_call(tool)?;
                let function = json!({"name": name, "arguments": input.to_string()});
                let call =
                    json!({"index": calls, "id": call, "type": "function", "function": function});
                calls += 1;
                json!({"tool_calls": [call]})
            }
        };
        events.push(json!({"choices": [{"index": 0, "delta": delta}]}));
    }
    events.push(finish(if calls == 0 { "stop" } else { "tool_calls" }));
    Ok(events)
}

pub(super) fn finish(reason: &str) -> Value {
    json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
}

fn tool_call(tool: Tool) -> Result<(String, Value), Missing> {
    Ok(match tool {
        Tool::Run(command) => ("bash".into(), json!({"command": command})),
        Tool::Write { path, content } => {
            ("write".into(), json!({"filePath": path.to_string_lossy(), "content": content}))
        }
        Tool::Mcp { server, tool, input } => (format!("{server}_{tool}"), input),
        Tool::Raw { name, input } => (name, input),
        Tool::Ask(_) | Tool::AskAsync(_) => return Err("ask a question"),
        Tool::Plan(_) => return Err("propose a plan"),
        Tool::Spawn { .. } => return Err("start a sub-agent"),
    })
}
