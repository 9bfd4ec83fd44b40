//! OpenAI's Responses API, with Codex's tools.

use serde_json::{Value, json};

use super::{FormField, Part, Tool, fresh_id, question};

pub(super) fn events(parts: Vec<Part>) -> Vec<Value> {
    let response = json!({"id": fresh_id("resp")});
    let mut events = vec![json!({"type": "response.created", "response": response})];
    events.extend(parts.into_iter().map(|part| {
        let item = match part {
            Part::Text(text) => message(&text),
            Part::Call(call, tool) => tool_call(&call, tool),
        };
        json!({"type": "response.output_item.done", "item": item})
    }));
    events.push(json!({"type": "response.completed", "response": response}));
    events
}

fn message(text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}

fn tool_call(call: &str, tool: Tool) -> Value {
    let (name, input) = match tool {
        Tool::Ask(fields) => {
            let questions: Vec<_> = (1..).zip(&fields).map(blocking_question).collect();
            ("message_user.request_user_input".into(), json!({"questions": questions}))
        }
        Tool::AskAsync(fields) => {
            let questions: Vec<_> = fields.iter().map(async_question).collect();
            ("request_user_input_async".into(), json!({"questions": questions}))
        }
        Tool::Run(command) => {
            let input = json!({
                "cmd": command,
                "login": false,
                "sandbox_permissions": "require_escalated",
                "justification": "The script runs this command.",
            });
            ("exec_command".into(), input)
        }
        Tool::Write { path, content } => {
            let lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
            let patch = format!(
                "*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch\n",
                path.display()
            );
            return json!({"type": "custom_tool_call", "call_id": call, "name": "apply_patch", "input": patch});
        }
        Tool::Plan(plan) => return message(&format!("<proposed_plan>\n{plan}\n</proposed_plan>")),
        Tool::Mcp { server, tool, input } => (format!("mcp__{server}.{tool}"), input),
        Tool::Spawn { task } => {
            let name = call.to_ascii_lowercase().replace('-', "_");
            let input = json!({"task_name": name, "message": task, "fork_turns": "none"});
            ("collaboration.spawn_agent".into(), input)
        }
        Tool::Raw { name, input } => (name, input),
    };
    let mut item = json!({"type": "function_call", "call_id": call, "name": name, "arguments": input.to_string()});
    if let Some((namespace, name)) = name.split_once('.') {
        (item["namespace"], item["name"]) = (namespace.into(), name.into());
    }
    item
}

fn blocking_question((number, field): (usize, &FormField)) -> Value {
    let mut question = question(number, field);
    question["id"] = format!("field_{number}").into();
    question["isSecret"] = field.secret.into();
    question
}

fn async_question(field: &FormField) -> Value {
    let mut question = json!({"title": field.prompt});
    if !field.options.is_empty() {
        question["options"] = json!(field.options);
    }
    question
}
