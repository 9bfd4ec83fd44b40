//! Against the schema of version 1 of the protocol, from its SDK.

use serde_json::json;

use crate::{
    compare::{Ignored, Ours, Requests},
    installed::{installed, read_json},
    provider::acp::{Origin, Request},
    shape::list,
};

const IGNORED: &[Ignored] = &[
    (
        "The bridge never acts for the agent, so the handshake offers neither files nor terminals.",
        &[
            "fs/read_text_file",
            "fs/write_text_file",
            "terminal/create",
            "terminal/kill",
            "terminal/output",
            "terminal/release",
            "terminal/wait_for_exit",
        ],
    ),
    (
        "The protocol gives it no meaning. Only Gemini's, which names a call's MCP tool, is read.",
        &["**._meta"],
    ),
    (
        "A call that waits for its permission has no outcome yet. Later updates give that.",
        &[
            "session/request_permission.toolCall.status",
            "session/request_permission.toolCall.rawOutput",
        ],
    ),
    (
        "They point at a call's output, in a terminal or a session. A warning says that one is there.",
        &[
            "session/request_permission.toolCall.content[](type=session)",
            "session/request_permission.toolCall.content[](type=terminal)",
        ],
    ),
    (
        "A permission holds only text. A warning says that a picture or a sound is not shown.",
        &[
            "session/request_permission.toolCall.content[](type=content).content(type=audio)",
            "session/request_permission.toolCall.content[](type=content).content(type=image)",
        ],
    ),
    (
        "They describe the linked file, and not the action. The link itself is shown.",
        &[
            "session/request_permission.toolCall.content[](type=content).content(type=resource_link).description",
            "session/request_permission.toolCall.content[](type=content).content(type=resource_link).mimeType",
            "session/request_permission.toolCall.content[](type=content).content(type=resource_link).name",
            "session/request_permission.toolCall.content[](type=content).content(type=resource_link).size",
            "session/request_permission.toolCall.content[](type=content).content(type=resource_link).title",
        ],
    ),
    ("Hints on whom a piece of content is for. The owner is shown it anyway.", &["**.annotations"]),
    (
        "Only plain forms are carried. An elicitation in another mode is refused.",
        &["elicitation/create(mode=url)"],
    ),
    (
        "It ties a form to a request of ours, outside any session. The reply needs only the form's id.",
        &["elicitation/create.requestId", "elicitation/create(mode=form).requestId"],
    ),
    ("It says only that a form is an object.", &["**.requestedSchema.type"]),
];

fn ours() -> Ours {
    Ours::default().variants::<Request>().each_also::<Origin>()
}

fn published() -> Requests {
    let sdk = installed("schemas/node_modules/@agentclientprotocol/sdk");
    let document = read_json(&sdk.join("schema/v1/schema.json"));
    let params = &document["$defs"]["AgentRequest"]["properties"]["params"]["anyOf"][0]["anyOf"];
    // The one request with no method stands for any extension, and those are all refused.
    let by_name = list(params).filter_map(|params| {
        let reference = params["allOf"][0]["$ref"].as_str().unwrap();
        let method = document.pointer(&reference[1..]).unwrap()["x-method"].as_str()?;
        Some((method.to_owned(), params.clone()))
    });
    Requests { by_name: by_name.collect(), document }
}

#[test]
fn every_field_is_read_or_ignored_for_a_reason() {
    ours().assert_fits(&published(), IGNORED);
}

#[test]
fn a_new_kind_of_content_or_a_new_limit_in_a_form_is_caught() {
    let mut changed = published();
    let types = &mut changed.document["$defs"];
    let content =
        json!({"type": "object", "properties": {"type": {"const": "query"}}, "required": ["type"]});
    types["ToolCallContent"]["oneOf"].as_array_mut().unwrap().push(content);
    types["NumberPropertySchema"]["properties"]["multipleOf"] = json!({"type": "number"});
    assert_eq!(
        ours().problems(&changed, IGNORED),
        [
            "elicitation/create(mode=form).requestedSchema.properties.*(type=number).multipleOf: neither read nor listed as ignored",
            "session/request_permission.toolCall.content[](type=query): neither read nor listed as ignored",
        ]
    );
}
