//! Against the TypeScript types of the Claude Agent SDK.

use std::process::Command;

use delegator_adapters::provider::{Agent, Claude};
use serde_json::{Value, json};

use crate::{
    compare::{Ignored, Ours, Requests},
    installed::{installed, read_json, run},
    provider::claude::{Origin, QuestionInput, Request},
};

const IGNORED: &[Ignored] = &[
    (
        "A client sends these to Claude. The SDK has one list for both directions.",
        &[
            "apply_flag_settings",
            "background_tasks",
            "cancel_async_message",
            "file_suggestions",
            "get_binary_version",
            "get_context_usage",
            "get_hooks_listing",
            "get_session_cost",
            "get_settings",
            "get_task_output",
            "get_usage",
            "initialize",
            "interrupt",
            "list_models",
            "list_permission_rules",
            "mcp_call",
            "mcp_read_resource",
            "mcp_reconnect",
            "mcp_set_servers",
            "mcp_status",
            "mcp_toggle",
            "read_file",
            "register_repo_root",
            "reload_output_styles",
            "reload_plugins",
            "reload_skills",
            "rename_session",
            "rewind_files",
            "seed_read_state",
            "set_color",
            "set_has_subscribers",
            "set_max_thinking_tokens",
            "set_model",
            "set_permission_mode",
            "stop_task",
            "update_settings",
        ],
    ),
    (
        "Sent only to a client that registers hooks, MCP servers or dialogs, which Delegator does not.",
        &["hook_callback", "mcp_message", "request_user_dialog"],
    ),
    ("Claude gives it only to hooks.", &["can_use_tool.mcp_server.built_in"]),
    (
        "It tells a client where to put its dialog. The request stays open until Claude cancels it.",
        &["can_use_tool.non_blocking"],
    ),
    (
        "A suggestion that takes something away is no way to allow an action, and is not offered.",
        &[
            "can_use_tool.permission_suggestions[](type=removeDirectories)",
            "can_use_tool.permission_suggestions[](type=removeRules)",
            "can_use_tool.permission_suggestions[](type=replaceRules)",
        ],
    ),
    (
        "Only plain forms are carried. An elicitation in URL mode is refused.",
        &["elicitation.url", "elicitation.elicitation_id"],
    ),
    (
        "Only the owner answers. What a model writes here is neither shown nor sent back.",
        &["AskUserQuestion.answers", "AskUserQuestion.annotations"],
    ),
    ("A label for Claude's analytics.", &["AskUserQuestion.metadata"]),
];

fn ours() -> Ours {
    Ours::default()
        .variants::<Request>()
        .each_also::<Origin>()
        .part::<QuestionInput>("AskUserQuestion")
}

fn published() -> Requests {
    let sdk =
        read_json(&installed("schemas/node_modules/@anthropic-ai/claude-agent-sdk/package.json"));
    let version = sdk["claudeCodeVersion"].as_str().unwrap();
    assert!(Claude.is_tested(version), "this SDK goes with Claude Code {version}");

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/schemas/claude-types.cjs");
    let node = which::which("node").expect("Node.js is on PATH");
    let printed = run(Command::new(node).arg(script).arg(installed("schemas/node_modules")));
    Requests { document: Value::Null, by_name: serde_json::from_str(&printed).unwrap() }
}

#[test]
fn every_field_is_read_or_ignored_for_a_reason() {
    ours().assert_fits(&published(), IGNORED);
}

#[test]
fn a_field_added_to_a_suggestion_or_a_question_is_caught() {
    let mut changed = published();
    for (name, place) in [
        ("can_use_tool", "/properties/permission_suggestions/anyOf/0/items/anyOf/0/anyOf/0"),
        ("AskUserQuestion", "/properties/questions/anyOf/0/items/anyOf/0"),
    ] {
        let object = changed.by_name.get_mut(name).unwrap().pointer_mut(place).unwrap();
        object["properties"]["expires"] = json!({"type": "string"});
    }
    assert_eq!(
        ours().problems(&changed, IGNORED),
        [
            "AskUserQuestion.questions[].expires: neither read nor listed as ignored",
            "can_use_tool.permission_suggestions[](type=addRules).expires: neither read nor listed as ignored",
        ]
    );
}
