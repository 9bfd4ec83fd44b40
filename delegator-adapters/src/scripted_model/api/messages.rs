//! Anthropic's Messages API, with Claude Code's tools.

use serde_json::{Value, json};

use super::{Missing, Part, Tool, fresh_id, list, question};

pub(super) fn result_of<'a>(message: &'a Value, call: &str) -> Option<&'a Value> {
    let block = list(&message["content"]).iter().find(|block| block["tool_use_id"] == call)?;
    Some(&block["content"])
}

pub(super) fn events(parts: Vec<Part>, model: &Value) -> Result<Vec<Value>, Missing> {
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "id": fresh_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": null,
        "usage": usage,
    });
    let mut events = vec![json!({"type": "message_start", "message": message})];
    let mut stop_reason = "end_turn";
    for (index, part) in parts.into_iter().enumerate() {
        let (block, delta) = match part {
            Part::Text(text) => {
                (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}))
            }
            Part::Call(call, tool) => {
                stop_reason = "tool_use";
                let (name, input) = tool_call(&call, tool)?;
                (
                    json!({"type": "tool_use", "id": call, "name": name, "input": {}}),
                    json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                )
            }
        };
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": block}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    events.extend([
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]);
    Ok(events)
}

fn tool_call(call: &str, tool: Tool) -> Result<(String, Value), Missing> {
    Ok(match tool {
        Tool::Ask(fields) => {
            let questions = (1..).zip(&fields).map(|(number, field)| {
                let mut question = question(number, field);
                question["multiSelect"] = field.many.into();
                question
            });
            ("AskUserQuestion".into(), json!({"questions": questions.collect::<Vec<_>>()}))
        }
        Tool::AskAsync(_) => return Err("ask without waiting"),
        Tool::Run(command) => ("Bash".into(), json!({"command": command})),
        Tool::Write { path, content } => {
            ("Write".into(), json!({"file_path": path.to_string_lossy(), "content": content}))
        }
        Tool::Plan(_) => return Err("propose a plan without its file"),
        Tool::Mcp { server, tool, input } => (format!("mcp__{server}__{tool}"), input),
        Tool::Spawn { task } => {
            let input =
                json!({"description": call, "prompt": task, "subagent_type": "general-purpose"});
            ("Agent".into(), input)
        }
        Tool::Raw { name, input } => (name, input),
    })
}
