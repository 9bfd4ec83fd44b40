//! Elicitation forms, which all three providers translate alike.

use delegator_adapters::provider::{Acp, Claude, Codex};
use delegator_core::{Answer, FieldKind, Reply};
use serde_json::json;

use crate::{
    desk::{Desk, answer, given},
    transcript::until_asked,
};

/// The form is the desk's second request. Its schema is text, to keep the order of properties.
fn ask(mode: &str, schema: &str) -> Desk {
    let mut desk = until_asked(&Acp, "gemini-permission-allow");
    let params =
        format!(r#"{{"mode":"{mode}","message":"Set it up.","requestedSchema":{schema}}}"#);
    desk.with(|codec| {
        codec.read(&format!(r#"{{"id":9,"method":"elicitation/create","params":{params}}}"#))
    });
    desk
}

#[test]
fn fields_keep_their_order_and_answers_their_types() {
    let schema = r#"{"required": ["port"], "properties": {
        "port": {"type": "integer", "minimum": 1},
        "load": {"type": "number"},
        "tls": {"type": "boolean"},
        "key": {"type": "string", "format": "password"},
        "tier": {"type": "string", "enum": ["s", "l"], "enumNames": ["Small", "Large"]},
        "zones": {"type": "array", "items": {"anyOf": [{"const": "a", "title": "Same"}, {"const": "b", "title": "Same"}]}},
        "about": {"type": "string"}
    }}"#;
    let mut desk = ask("form", schema);
    let fields = desk.asked()[1].question().fields.clone();
    let kinds: Vec<_> = fields.iter().map(|field| field.kind.as_str()).collect();
    assert_eq!(kinds, ["integer", "number", "one", "secret", "one", "many", "text"]);
    assert_eq!(
        (fields[0].prompt.as_str(), fields[0].optional, fields[1].optional),
        ("port (minimum 1)", false, true)
    );

    let values: [&[&str]; 7] = [&["443"], &["0.5"], &["No"], &["k"], &["Large"], &["b"], &[]];
    desk.reply(1, Reply::Answer(Answer(values.map(|values| given(values, None)).into()))).unwrap();
    let content =
        json!({"port": 443, "load": 0.5, "tls": false, "key": "k", "tier": "l", "zones": ["b"]});
    assert_eq!(desk.last_written()["result"], json!({"action": "accept", "content": content}));
}

#[test]
fn a_form_with_no_fields_asks_for_a_confirmation() {
    let mut desk = ask("form", r#"{"properties": {}}"#);
    let field = desk.asked()[1].question().fields[0].clone();
    assert_eq!((field.kind, field.prompt.as_str()), (FieldKind::One, "Set it up."));
    desk.reply(1, answer(&["Accept"])).unwrap();
    assert_eq!(desk.last_written()["result"], json!({"action": "accept", "content": {}}));
}

#[test]
fn a_form_with_no_properties_is_carried_by_every_provider() {
    let schema = json!({"type": "object"});
    let mut codex = until_asked(&Codex, "command_accept");
    let thread = codex.bound[0].0.to_string();
    let params = json!({"threadId": thread, "serverName": "ops", "mode": "form", "message": "Set it up.", "requestedSchema": schema});
    codex.read(&json!({"id": 9, "method": "mcpServer/elicitation/request", "params": params}));
    let mut claude = until_asked(&Claude, "bash_allow");
    let request = json!({"subtype": "elicitation", "mcp_server_name": "ops", "message": "Set it up.", "requested_schema": schema});
    claude.read(&json!({"type": "control_request", "request_id": "9", "request": request}));
    for mut desk in [ask("form", &schema.to_string()), codex, claude] {
        assert_eq!(desk.asked()[1].question().fields[0].prompt, "Set it up.");
        desk.reply(1, answer(&["Accept"])).unwrap();
        let written = desk.last_written().to_string();
        assert!(written.contains(r#"{"action":"accept","content":{}}"#), "{written}");
    }
}

#[test]
fn a_forms_own_title_and_description_are_shown() {
    let desk = ask("form", r#"{"title": "Reset", "description": "It drops the table."}"#);
    let prompt = &desk.asked()[1].question().fields[0].prompt;
    assert_eq!(prompt, "Set it up.\nReset\nIt drops the table.");
}

#[test]
fn links_nested_forms_and_undescribed_fields_are_refused() {
    for (mode, schema) in [
        ("url", r#"{"properties": {}}"#),
        ("form", r#"{"properties": {"a": {"type": "object"}}}"#),
        ("form", r#"{"required": ["a"]}"#),
    ] {
        let desk = ask(mode, schema);
        assert_eq!(desk.asked()[1].state(), "refused");
        assert!(desk.last_written()["error"].is_object());
    }
}
