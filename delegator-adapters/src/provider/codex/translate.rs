//! Codex's requests as questions and permissions, and the owner's replies as its results.

use delegator_core::{
    Action, Answer, Ask, Field, FieldKind, FieldOption, FileChange, Question, Reach, Reply, Route,
};
use serde_json::{Map, Value, json};

use super::key::Channel;
use crate::provider::{
    Undeliverable,
    shared::{Form, Json, Offer, diff, wrong_kind},
};

/// Codex cuts a longer tool output in the middle on its way to the model, but echoes it whole.
const OUTPUT_BYTES_MAX: usize = 10_000;

/// A request that the codec can carry.
pub(super) struct Translation {
    pub(super) channel: Channel,
    /// The call or item that it belongs to; empty if that is unknown.
    pub(super) item: String,
    pub(super) ask: Ask,
    pub(super) replies: Replies,
}

/// The results that a request takes.
pub(super) enum Replies {
    Answers { ids: Vec<String> },
    Form(Form),
    Decision { offer: Offer, denial: Value },
}

impl Replies {
    pub(super) fn encode(&self, reply: &Reply) -> Result<Value, Undeliverable> {
        match (self, reply) {
            (Self::Answers { ids }, Reply::Answer(answer)) => Ok(answers(ids, Some(answer))),
            (Self::Answers { ids }, Reply::Decline) => Ok(answers(ids, None)),
            (Self::Form(form), _) => form.result(reply),
            (Self::Decision { offer, .. }, Reply::Allow { choice, reach }) => {
                offer.pick(*choice, *reach)
            }
            (Self::Decision { denial, .. }, Reply::Deny { .. }) => Ok(denial.clone()),
            _ => Err(wrong_kind()),
        }
    }
}

/// `running` holds the unfinished items of the request's thread, which it may only refer to.
pub(super) fn request(
    method: &str,
    params: &Value,
    frame: &str,
    running: &[&Value],
) -> Result<Translation, String> {
    match method {
        "item/tool/requestUserInput" => blocking_question(params),
        "item/commandExecution/requestApproval" => command(params),
        "item/fileChange/requestApproval" => file_change(params, running),
        "item/permissions/requestApproval" => Ok(grant(params)),
        "mcpServer/elicitation/request" => elicitation(params, frame, running),
        _ => Err("Delegator does not carry this request".into()),
    }
}

pub(super) fn question_ids(questions: &Value) -> Vec<String> {
    questions.list().iter().map(|question| question["id"].text().to_owned()).collect()
}

/// A question's result. A model may repeat an id; those fields' values then share it, in order.
pub(super) fn answers(ids: &[String], answer: Option<&Answer>) -> Value {
    let mut answers = Map::new();
    for (id, given) in ids.iter().zip(answer.iter().flat_map(|answer| &answer.0)) {
        let entry = answers.entry(id).or_insert_with(|| json!({"answers": []}));
        if let Some(values) = entry["answers"].as_array_mut() {
            values.extend(given.values.iter().map(|value| json!(value)));
        }
    }
    json!({"answers": answers})
}

/// The form of an `agentMessage` item, if it asks anything.
pub(super) fn async_question(item: &Value) -> Option<Question> {
    let field = |asked: &Value| choice_field(asked["title"].text(), &asked["options"]);
    let fields: Vec<_> = item["questions"].list().iter().map(field).collect();
    (!fields.is_empty()).then(|| Question { route: Route::Message, ..Question::new(fields) })
}

fn choice_field(prompt: &str, options: &Value) -> Field {
    let option = |option: &Value| FieldOption {
        label: option.as_str().unwrap_or(option["label"].text()).to_owned(),
        description: option["description"].text().to_owned(),
    };
    let options: Vec<_> = options.list().iter().map(option).collect();
    if options.is_empty() {
        return Field::new(FieldKind::Text, prompt);
    }
    Field { options, free_text: true, ..Field::new(FieldKind::One, prompt) }
}

fn blocking_question(params: &Value) -> Result<Translation, String> {
    let field = |asked: &Value| {
        let mut field = choice_field(asked["question"].text(), &asked["options"]);
        field.header = asked["header"].text().to_owned();
        field.free_text &= asked["isOther"] != false;
        if asked["isSecret"] == true {
            field.kind = FieldKind::Secret;
        }
        field
    };
    let fields: Vec<_> = params["questions"].list().iter().map(field).collect();
    if fields.is_empty() {
        return Err("the request holds no question".into());
    }
    let ids = question_ids(&params["questions"]);
    let wrapping = answers(&ids, Some(&Answer::of(ids.iter().map(|_| "")))).to_string().len();
    let answer_bytes_max = OUTPUT_BYTES_MAX.saturating_sub(wrapping) as u32;
    Ok(Translation {
        channel: Channel::Question,
        item: params["itemId"].text().to_owned(),
        ask: Ask::Question(Question { answer_bytes_max, ..Question::new(fields) }),
        replies: Replies::Answers { ids },
    })
}

fn permission(
    channel: Channel,
    item: &Value,
    (action, reasons): (Action, Vec<String>),
    offer: Offer,
    denial: Value,
) -> Translation {
    Translation {
        channel,
        item: item.text().to_owned(),
        ask: offer.ask(action, reasons, false),
        replies: Replies::Decision { offer, denial },
    }
}

fn decision(decision: impl Into<Value>) -> Value {
    json!({"decision": decision.into()})
}

fn command(params: &Value) -> Result<Translation, String> {
    let mut reasons = Vec::from_iter(params["reason"].words());
    let network = &params["networkApprovalContext"];
    let action = match params["command"].words() {
        Some(command) => Action::Command { command, folder: params["cwd"].words() },
        None if !network.is_null() => Action::Access(json!({"network": network}).to_string()),
        None => return Err("the request does not say what would run".into()),
    };
    let is_command = params["kind"].is_null() || params["kind"] == "command";
    if !is_command {
        reasons.push(format!("Codex's kind of approval: {}", params["kind"].plain()));
    }
    for (words, rights) in
        [("Network access", network), ("Further rights", &params["additionalPermissions"])]
    {
        if !rights.is_null() {
            reasons.push(format!("{words}: {rights}"));
        }
    }
    let mut offer = Offer::once(decision("accept"));
    for offered in params["availableDecisions"].list() {
        if let Some((reach, label)) = wider_command_choice(offered) {
            offer.add(reach, label, decision(offered.clone()));
        }
    }
    let whole = is_command && network.is_null() && params["approvalId"].is_null();
    let channel = if whole { Channel::Action } else { Channel::Step };
    Ok(permission(channel, &params["itemId"], (action, reasons), offer, decision("decline")))
}

fn wider_command_choice(offered: &Value) -> Option<(Reach, String)> {
    let prefix = &offered["acceptWithExecpolicyAmendment"]["execpolicy_amendment"];
    let rule = &offered["applyNetworkPolicyAmendment"]["network_policy_amendment"];
    if offered == "acceptForSession" {
        Some((Reach::Session, "Allow the same request for this session".into()))
    } else if prefix.is_array() {
        Some((Reach::Lasting, format!("Always allow commands that start with {prefix}")))
    } else if rule["action"] == "allow" {
        Some((Reach::Lasting, format!("Always allow the host {}", rule["host"])))
    } else {
        None
    }
}

fn file_change(params: &Value, running: &[&Value]) -> Result<Translation, String> {
    let item = running.iter().find(|item| item["id"] == params["itemId"]);
    let changes = item.map_or(&[][..], |item| item["changes"].list());
    if changes.is_empty() {
        return Err("Codex did not say which files would change".into());
    }
    let mut reasons = Vec::from_iter(params["reason"].words());
    let mut offer = Offer::default();
    match params["grantRoot"].words() {
        Some(root) => {
            let label = format!("Allow this, and writes under {root} for this session");
            reasons.push(format!("Codex also asks to write under {root}"));
            offer.add(Reach::Session, label, decision("accept"));
        }
        None => offer = Offer::once(decision("accept")),
    }
    let label = "Allow changes to these files for this session";
    offer.add(Reach::Session, label, decision("acceptForSession"));
    let action = Action::Files(changes.iter().map(changed_file).collect());
    Ok(permission(
        Channel::Action,
        &params["itemId"],
        (action, reasons),
        offer,
        decision("decline"),
    ))
}

/// Codex gives the bare content of a file that is added or deleted.
fn changed_file(change: &Value) -> FileChange {
    let (kind, text) = (change["kind"]["type"].text(), change["diff"].text());
    FileChange {
        path: change["path"].text().to_owned(),
        change: change["kind"]["move_path"]
            .words()
            .map_or(kind.into(), |to| format!("move to {to}")),
        diff: match kind {
            "add" => diff("", text),
            "delete" => diff(text, ""),
            _ => text.to_owned(),
        },
    }
}

fn grant(params: &Value) -> Translation {
    let rights = &params["permissions"];
    let mut offer = Offer::default();
    for (reach, scope) in [(Reach::Turn, "turn"), (Reach::Session, "session")] {
        let native = json!({"permissions": rights, "scope": scope});
        offer.add(reach, format!("Grant for this {scope}"), native);
    }
    let asked = (Action::Access(rights.to_string()), Vec::from_iter(params["reason"].words()));
    let denial = json!({"permissions": {}, "scope": "turn"});
    permission(Channel::Grant, &params["itemId"], asked, offer, denial)
}

/// It names no item, so it is tied to a running call only if no other could be meant.
fn elicitation(params: &Value, frame: &str, running: &[&Value]) -> Result<Translation, String> {
    let (server, meta) = (&params["serverName"], &params["_meta"]);
    let only_call = |fits: &dyn Fn(&Value) -> bool| {
        let mut calls = running.iter().filter(|item| item["server"] == *server && fits(item));
        calls.next().filter(|_| calls.next().is_none()).map_or(&Value::Null, |call| &call["id"])
    };
    match meta["codex_approval_kind"].as_str() {
        None => {
            let form = Form::of_request(params, frame)?.asked_by(server.text());
            Ok(Translation {
                channel: Channel::Form,
                item: only_call(&|_| true).text().to_owned(),
                ask: Ask::Question(form.question.clone()),
                replies: Replies::Form(form),
            })
        }
        Some("mcp_tool_call") => {
            let (tool, input) = (&meta["tool_name"], &meta["tool_params"]);
            let item = only_call(&|call| call["tool"] == *tool && call["arguments"] == *input);
            let name = format!("mcp__{}__{}", server.text(), tool.text());
            let action = Action::Tool { name, input: input.to_string() };
            let mut offer = Offer::once(json!({"action": "accept", "content": {}}));
            // Its other choice, `always`, would edit the user's `config.toml`.
            if meta["persist"] == "session" || meta["persist"].list().contains(&json!("session")) {
                let native =
                    json!({"action": "accept", "content": {}, "_meta": {"persist": "session"}});
                offer.add(Reach::Session, "Allow this tool for this session", native);
            }
            let channel = if item.is_null() { Channel::Step } else { Channel::Action };
            let asked = (action, Vec::from_iter(params["message"].words()));
            Ok(permission(channel, item, asked, offer, json!({"action": "decline"})))
        }
        // It would allow something, so it must not pass as a question (R6).
        Some(kind) => Err(format!("Delegator does not carry approvals of the kind {kind:?}")),
    }
}
