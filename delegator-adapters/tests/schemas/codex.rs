//! Against what `codex app-server generate-json-schema` writes.

use std::process::Command;

use delegator_adapters::provider::{Agent, Codex};
use serde_json::{Value, json};

use crate::{
    compare::{Ignored, Ours, Requests},
    installed::{installed, read_json, run},
    provider::codex::{AsyncQuestion, ChangedFile, Request},
    shape::list,
};

const IGNORED: &[Ignored] = &[
    (
        "Sent only to a client that offers tools, tokens or attestation, which Delegator does not.",
        &["item/tool/call", "account/chatgptAuthTokens/refresh", "attestation/generate"],
    ),
    (
        "Approvals of the older API. A turn that `turn/start` began asks with the newer ones.",
        &["applyPatchApproval", "execCommandApproval"],
    ),
    (
        "Only plain forms are carried. An elicitation in another mode is refused.",
        &[
            "mcpServer/elicitation/request(mode=url)",
            "mcpServer/elicitation/request(mode=openai/userVerification)",
        ],
    ),
    ("A record has the time at which it was asked.", &["**.startedAtMs"]),
    (
        "Codex's own reading of the command. The owner is shown the command itself.",
        &["item/commandExecution/requestApproval.commandActions"],
    ),
    (
        "A rule is offered, with its words, only as one of `availableDecisions`.",
        &[
            "item/commandExecution/requestApproval.proposedExecpolicyAmendment",
            "item/commandExecution/requestApproval.proposedNetworkPolicyAmendments",
        ],
    ),
    (
        "However long Codex means to wait, the question is withdrawn when it stops waiting.",
        &["item/tool/requestUserInput.isBlocking", "item/tool/requestUserInput.autoResolutionMs"],
    ),
    (
        "They say only that a form is a JSON Schema of an object.",
        &["**.requestedSchema.$schema", "**.requestedSchema.type"],
    ),
];

fn ours() -> Ours {
    Ours::default()
        .variants::<Request>()
        .part::<AsyncQuestion>("AsyncUserInputQuestion")
        .part::<ChangedFile>("FileUpdateChange")
}

fn published() -> Requests {
    let codex = Codex.locate(Some(&installed("node_modules/.bin/codex"))).unwrap();
    let version = run(Command::new(&codex).arg("--version"));
    assert!(version.split_whitespace().any(|word| Codex.is_tested(word)), "this is {version}");

    let folder = tempfile::tempdir().unwrap();
    // The handshake asks for the experimental API, whose requests have more fields.
    let arguments = ["app-server", "generate-json-schema", "--experimental", "--out"];
    run(Command::new(&codex).args(arguments).arg(folder.path()));
    let requests = read_json(&folder.path().join("ServerRequest.json"));
    let mut document = read_json(&folder.path().join("ServerNotification.json"));
    for (name, definition) in requests["definitions"].as_object().unwrap() {
        document["definitions"][name] = definition.clone();
    }
    let methods = list(&requests["oneOf"]).map(|request| {
        let members = &request["properties"];
        (members["method"]["enum"][0].as_str().unwrap().into(), members["params"].clone())
    });
    let items = ["AsyncUserInputQuestion", "FileUpdateChange"]
        .map(|name| (name.into(), json!({"$ref": format!("#/definitions/{name}")})));
    Requests { document, by_name: methods.chain(items).collect() }
}

#[test]
fn every_field_is_read_or_ignored_for_a_reason() {
    ours().assert_fits(&published(), IGNORED);
}

#[test]
fn each_kind_of_change_to_the_schema_is_caught() {
    let mut changed = published();
    changed.by_name.insert("item/deploy/requestApproval".into(), json!({}));
    changed.by_name.remove("item/permissions/requestApproval");
    let types = &mut changed.document["definitions"];
    let command = &mut types["CommandExecutionRequestApprovalParams"];
    command["properties"]["runAs"] = json!({"type": "string"});
    command["properties"]["command"] = json!({"type": "array"});
    command["properties"].as_object_mut().unwrap().remove("commandActions");
    types["NetworkPolicyAmendment"]["properties"]["port"] = json!({"type": "integer"});
    types["FileChangeRequestApprovalParams"]["required"] = Value::from(["threadId", "turnId"]);

    let command = "item/commandExecution/requestApproval";
    let rule = "applyNetworkPolicyAmendment.network_policy_amendment";
    assert_eq!(
        ours().problems(&changed, IGNORED),
        [
            &format!(
                "{command}.availableDecisions[].{rule}.port: neither read nor listed as ignored"
            ),
            &format!("{command}.command: the schema allows array, and we do not"),
            &format!(
                "{command}.commandActions: listed as ignored, but read or no longer published"
            ),
            &format!("{command}.runAs: neither read nor listed as ignored"),
            "item/deploy/requestApproval: neither read nor listed as ignored",
            "item/fileChange/requestApproval.itemId: we require it, and the schema does not",
            "item/permissions/requestApproval: we read it, and the schema has no such request",
        ]
    );
}
