//! What Claude says about a call, beside the tool's input.

use delegator_core::Circumstance::{self, Description, Path, Title, Warning, Withheld};
use serde_json::{Map, Value};

use super::{action::PLAN_TOOL, choices::rule};
use crate::provider::{
    claude::frames::requests::{McpServer, ToolRequest},
    shared::parse::shown,
};

/// The fields that no type names and that are not shown. Any other such field is.
const SILENT_FIELDS: [&str; 7] = [
    // They route the request, and are read elsewhere.
    "subtype",
    "tool_use_id",
    "agent_id",
    "parent_tool_use_id",
    // It tells a client where to put its dialog.
    "non_blocking",
    // A client may offer auto mode with a plan's approval. Delegator does not.
    "auto_mode_offered",
    // It tells a client whether it may answer with no person. Here a person always answers.
    "server_policy_ask_only",
];

pub(super) fn about(request: &ToolRequest) -> Vec<Circumstance> {
    let mut notes: Vec<_> = request.blocked_path.iter().cloned().map(Path).collect();
    notes.extend(warnings(request));
    notes.extend(request.mcp_server.iter().flat_map(|server| mcp_tool(server, &request.tool_name)));
    notes.extend(cause(request).map(|cause| Circumstance::detail("asked because of", cause)));
    notes.extend(captions(
        request.title.as_deref(),
        request.description.as_deref().filter(|words| !repeats_input(words, &request.input)),
        request.display_name.as_deref().filter(|name| *name != request.tool_name),
    ));
    notes.extend(unpublished(&request.rest));
    notes
}

/// The words with which Claude's own dialog would be headed.
pub(crate) fn captions(
    title: Option<&str>,
    description: Option<&str>,
    display_name: Option<&str>,
) -> impl Iterator<Item = Circumstance> + use<> {
    let name = display_name.map(|name| Circumstance::detail("display name", without_styles(name)));
    [title.map(without_styles).map(Title), description.map(without_styles).map(Description), name]
        .into_iter()
        .flatten()
}

/// Claude sends more than it publishes, and what it adds may bear on the decision.
pub(crate) fn unpublished(rest: &Map<String, Value>) -> impl Iterator<Item = Circumstance> {
    rest.iter()
        .filter(|(name, _)| !SILENT_FIELDS.contains(&name.as_str()))
        .map(|(name, value)| Circumstance::detail(name, without_styles(&shown(value))))
}

fn warnings(request: &ToolRequest) -> Vec<Circumstance> {
    // Every plan has this mark, which there means only that the plan is to be read.
    let needs_person =
        request.requires_user_interaction == Some(true) && request.tool_name != PLAN_TOOL;
    let kind = request.decision_reason_type.as_deref();
    let warnings = [
        (
            kind == Some("safetyCheck") || request.classifier_approvable.is_some(),
            "One of Claude's safety checks flagged it.",
        ),
        (kind == Some("classifier"), "Claude's auto mode would not allow it."),
        (request.auto_mode_unchecked == Some(true), "Auto mode's safety check did not run on it."),
        (request.default_to_no == Some(true), "Claude's own dialog would default to no."),
        (needs_person, "Claude says that only a person may decide it."),
    ];
    let given = warnings.into_iter().filter(|(applies, _)| *applies);
    given
        .map(|(_, words)| Warning(words.into()))
        .chain(
            needs_person.then(|| Withheld("anything that only Claude's own dialog shows".into())),
        )
        .collect()
}

/// What made Claude ask, unless it is only that nothing allows the call, or a warning says it.
fn cause(request: &ToolRequest) -> Option<String> {
    if let Some(matched) = &request.matched_ask_rule {
        let rule = rule(&matched.tool_name, matched.rule_content.as_deref());
        return Some(without_styles(&format!("the ask rule {rule} in {}", matched.source)));
    }
    let words = match request.decision_reason_type.as_deref()? {
        "other" | "subcommandResults" | "safetyCheck" | "classifier" => return None,
        "rule" => "an ask rule",
        "mode" => "the permission mode",
        "hook" => "a hook",
        "sandboxOverride" => "leaving the sandbox",
        "workingDir" => "a path outside the working folders",
        unknown => unknown,
    };
    Some(words.into())
}

/// A tool's name is `mcp__SERVER__TOOL`, with `_` for each character that a name cannot hold.
fn mcp_tool(server: &McpServer, name: &str) -> Vec<Circumstance> {
    let is_unfit = |character: char| !character.is_ascii_alphanumeric() && character != '-';
    let tool = name.strip_prefix(&format!("mcp__{}__", server.name.replace(is_unfit, "_")));
    [("server", Some(&*server.name)), ("tool", tool), ("server's source", Some(&*server.source))]
        .into_iter()
        .filter_map(|(name, value)| Some(Circumstance::detail(name, value?)))
        .collect()
}

/// With nothing else to say, Claude describes a call by its command, URL or path, which it may
/// shorten at the end or make relative.
fn repeats_input(description: &str, input: &Map<String, Value>) -> bool {
    let start = description.strip_suffix('…');
    input.values().filter_map(Value::as_str).any(|text| {
        start.is_some_and(|start| text.starts_with(start))
            || text
                .strip_suffix(description)
                .is_some_and(|before| before.is_empty() || before.ends_with(['/', '\\']))
    })
}

/// Claude colours its reasons for a terminal.
pub(super) fn without_styles(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |plain, piece| {
        let rest = piece
            .trim_start_matches(|character: char| character.is_ascii_digit() || character == ';');
        plain + rest.strip_prefix('m').unwrap_or(piece)
    })
}
