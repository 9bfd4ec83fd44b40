//! Codex's requests as questions and permissions, and the owner's replies as its results.

use delegator_core::{
    Action, Answer, Ask, Field, FieldKind, FieldOption, FileChange, Question, Reach, Reply, Route,
};
use serde_json::{Value, json};

use super::{
    answers::Answers,
    frames::requests::{
        AsyncQuestion, BlockingQuestion, ChangedFile, CommandApproval, Decision, Elicitation,
        FileChangeApproval, GrantApproval, QuestionOption, Questions, Request,
    },
    key::{Channel, Key},
    running::{RunningItem, RunningItems},
};
use crate::provider::{
    codec::Undeliverable,
    shared::{
        choices::NativeChoices,
        diff::diff,
        form::{Form, order::property_order},
        parse::Deferred,
        reasons::{NO_QUESTION, wrong_kind},
    },
};

/// Codex cuts a longer tool output in the middle on its way to the model, but echoes it whole.
const OUTPUT_BYTES_MAX: usize = 10_000;

/// A request that the codec can carry.
pub(super) struct Translation {
    pub(super) key: Key,
    pub(super) ask: Ask,
    pub(super) replies: Replies,
}

/// The results that a request takes.
pub(super) enum Replies {
    Answers { ids: Vec<String> },
    Form(Form),
    Decision { offer: NativeChoices, denial: Value },
}

impl Replies {
    pub(super) fn encode(&self, reply: &Reply) -> Result<Value, Undeliverable> {
        match (self, reply) {
            (Self::Answers { ids }, Reply::Answer(answer)) => {
                Ok(json!(Answers::new(ids, Some(answer))))
            }
            (Self::Answers { ids }, Reply::Decline) => Ok(json!(Answers::new(ids, None))),
            (Self::Form(form), _) => form.result(reply),
            (Self::Decision { offer, .. }, Reply::Allow { choice, reach }) => {
                offer.pick(*choice, *reach)
            }
            (Self::Decision { denial, .. }, Reply::Deny { .. }) => Ok(denial.clone()),
            _ => Err(wrong_kind()),
        }
    }
}

/// Translates the request with this id, or gives the reason to refuse it. `frame` is its text.
pub(super) fn request(
    id: &Value,
    request: Request,
    frame: &str,
    running: &RunningItems,
) -> Result<Translation, String> {
    match request {
        Request::Questions(asked) => blocking_questions(id, asked),
        Request::Command(asked) => command(id, asked),
        Request::FileChange(asked) => file_change(id, asked, running),
        Request::Grant(asked) => Ok(grant(id, asked)),
        Request::Elicitation(asked) => elicitation(id, asked, frame, running),
    }
}

/// The form of an `agentMessage` item, if it asks anything.
pub(super) fn async_question(questions: Vec<AsyncQuestion>) -> Option<Question> {
    let field = |asked: AsyncQuestion| {
        let labels = asked.options.into_iter().flatten();
        choice_field(asked.title, labels.map(|label| QuestionOption { label, description: None }))
    };
    let fields: Vec<_> = questions.into_iter().map(field).collect();
    (!fields.is_empty()).then(|| Question { route: Route::Message, ..Question::new(fields) })
}

fn choice_field(prompt: String, options: impl Iterator<Item = QuestionOption>) -> Field {
    let option = |option: QuestionOption| FieldOption {
        label: option.label,
        description: option.description.unwrap_or_default(),
    };
    let options: Vec<_> = options.map(option).collect();
    if options.is_empty() {
        return Field::new(FieldKind::Text, prompt);
    }
    Field { options, free_text: true, ..Field::new(FieldKind::One, prompt) }
}

fn blocking_questions(id: &Value, asked: Questions) -> Result<Translation, String> {
    if asked.questions.is_empty() {
        return Err(NO_QUESTION.into());
    }
    let field = |asked: BlockingQuestion| {
        let mut field = choice_field(asked.question, asked.options.into_iter().flatten());
        field.header = asked.header.unwrap_or_default();
        field.free_text &= asked.is_other != Some(false);
        if asked.is_secret == Some(true) {
            field.kind = FieldKind::Secret;
        }
        field
    };
    let ids: Vec<_> = asked.questions.iter().map(|question| question.id.clone()).collect();
    let fields = asked.questions.into_iter().map(field).collect();
    let blank = Answers::new(&ids, Some(&Answer::of(ids.iter().map(|_| ""))));
    let answer_bytes_max = OUTPUT_BYTES_MAX.saturating_sub(json!(blank).to_string().len()) as u32;
    Ok(Translation {
        key: Key::new(Channel::Question, asked.thread_id, asked.turn_id, id, asked.item_id),
        ask: Ask::Question(Question { answer_bytes_max, ..Question::new(fields) }),
        replies: Replies::Answers { ids },
    })
}

fn permission(
    key: Key,
    action: Action,
    reasons: Vec<String>,
    offer: NativeChoices,
    denial: Value,
) -> Translation {
    let ask = offer.ask(action, reasons, false);
    Translation { key, ask, replies: Replies::Decision { offer, denial } }
}

fn decision(decision: impl Into<Value>) -> Value {
    json!({"decision": decision.into()})
}

fn command(id: &Value, asked: CommandApproval) -> Result<Translation, String> {
    let network = asked.network_approval_context;
    let action = match (asked.command, &network) {
        (Some(command), _) => Action::Command { command, folder: asked.cwd },
        (None, Some(network)) => Action::Access(json!({"network": network}).to_string()),
        (None, None) => return Err("the request does not say what would run".into()),
    };
    let other_kind = asked.kind.filter(|kind| kind != "command");
    let is_whole_item = other_kind.is_none() && network.is_none() && asked.approval_id.is_none();
    let reasons = [
        asked.reason,
        other_kind.map(|kind| format!("Codex's kind of approval: {kind}")),
        network.map(|network| format!("Network access: {network}")),
        asked.additional_permissions.map(|rights| format!("Further rights: {rights}")),
    ];
    let mut offer = NativeChoices::once(decision("accept"));
    for offered in asked.available_decisions.into_iter().flatten() {
        if let Some((reach, label)) = wider_command_choice(offered.parsed) {
            offer.add(reach, label, decision(offered.json));
        }
    }
    let channel = if is_whole_item { Channel::Action } else { Channel::Step };
    let key = Key::new(channel, asked.thread_id, asked.turn_id, id, asked.item_id);
    Ok(permission(key, action, reasons.into_iter().flatten().collect(), offer, decision("decline")))
}

fn wider_command_choice(offered: Decision) -> Option<(Reach, String)> {
    match offered {
        Decision::Named(name) if name == "acceptForSession" => {
            Some((Reach::Session, "Allow the same request for this session".into()))
        }
        Decision::Amendment { accept_with_execpolicy_amendment: Some(amendment), .. } => {
            let prefix = json!(amendment.execpolicy_amendment);
            Some((Reach::Lasting, format!("Always allow commands that start with {prefix}")))
        }
        Decision::Amendment { apply_network_policy_amendment: Some(amendment), .. } => {
            let rule = amendment.network_policy_amendment;
            let label = format!("Always allow the host {}", json!(rule.host));
            (rule.action == "allow").then_some((Reach::Lasting, label))
        }
        Decision::Named(_) | Decision::Amendment { .. } => None,
    }
}

fn file_change(
    id: &Value,
    asked: FileChangeApproval,
    running: &RunningItems,
) -> Result<Translation, String> {
    let changes = match running.get(&asked.thread_id, &asked.item_id) {
        Some(RunningItem::FileChange(Deferred(Ok(changes)))) if !changes.is_empty() => changes,
        Some(RunningItem::FileChange(Deferred(Err(malformed)))) => {
            return Err(format!("the list of changed files cannot be read: {malformed}"));
        }
        _ => return Err("Codex did not say which files would change".into()),
    };
    let mut reasons = Vec::from_iter(asked.reason);
    let mut offer = NativeChoices::default();
    match asked.grant_root {
        Some(root) => {
            let label = format!("Allow this, and writes under {root} for this session");
            reasons.push(format!("Codex also asks to write under {root}"));
            offer.add(Reach::Session, label, decision("accept"));
        }
        None => offer = NativeChoices::once(decision("accept")),
    }
    let label = "Allow changes to these files for this session";
    offer.add(Reach::Session, label, decision("acceptForSession"));
    let action = Action::Files(changes.iter().map(changed_file).collect());
    let key = Key::new(Channel::Action, asked.thread_id, asked.turn_id, id, asked.item_id);
    Ok(permission(key, action, reasons, offer, decision("decline")))
}

/// Codex gives the bare content of a file that is added or deleted.
fn changed_file(file: &ChangedFile) -> FileChange {
    FileChange {
        path: file.path.clone(),
        change: match &file.kind.move_path {
            Some(to) => format!("move to {to}"),
            None => file.kind.name.clone(),
        },
        diff: match file.kind.name.as_str() {
            "add" => diff("", &file.diff),
            "delete" => diff(&file.diff, ""),
            _ => file.diff.clone(),
        },
    }
}

fn grant(id: &Value, asked: GrantApproval) -> Translation {
    let rights = Value::Object(asked.permissions);
    let mut offer = NativeChoices::default();
    for (reach, scope) in [(Reach::Turn, "turn"), (Reach::Session, "session")] {
        let native = json!({"permissions": rights, "scope": scope});
        offer.add(reach, format!("Grant for this {scope}"), native);
    }
    let key = Key::new(Channel::Grant, asked.thread_id, asked.turn_id, id, asked.item_id);
    let denial = json!({"permissions": {}, "scope": "turn"});
    permission(key, Action::Access(rights.to_string()), Vec::from_iter(asked.reason), offer, denial)
}

/// It names no item, so it is tied to a running call only if no other could be meant.
fn elicitation(
    id: &Value,
    asked: Elicitation,
    frame: &str,
    running: &RunningItems,
) -> Result<Translation, String> {
    let server = asked.server_name;
    let meta = asked.meta.unwrap_or_default();
    let thread = asked.thread_id.unwrap_or_default();
    let turn = asked.turn_id.unwrap_or_default();
    match meta.codex_approval_kind.as_deref() {
        None => {
            let order = property_order(frame);
            let form =
                Form::new(asked.mode.as_deref(), asked.message, asked.requested_schema, &order)?
                    .asked_by(&server);
            let item = running.only_call(&thread, |call| call.server == server);
            Ok(Translation {
                key: Key::new(Channel::Form, thread, turn, id, item.unwrap_or_default()),
                ask: Ask::Question(form.question.clone()),
                replies: Replies::Form(form),
            })
        }
        Some("mcp_tool_call") => {
            let tool = meta.tool_name.ok_or("the request names no tool")?;
            let item = running.only_call(&thread, |call| {
                call.server == server && call.tool == tool && call.arguments == meta.tool_params
            });
            let name = format!("mcp__{server}__{tool}");
            let action = Action::Tool { name, input: meta.tool_params.to_string() };
            let mut offer = NativeChoices::once(json!({"action": "accept", "content": {}}));
            // Its other choice, `always`, would edit the user's `config.toml`.
            if meta.persist.is_some_and(|persist| persist.offers("session")) {
                let native =
                    json!({"action": "accept", "content": {}, "_meta": {"persist": "session"}});
                offer.add(Reach::Session, "Allow this tool for this session", native);
            }
            let channel = if item.is_some() { Channel::Action } else { Channel::Step };
            let key = Key::new(channel, thread, turn, id, item.unwrap_or_default());
            let denial = json!({"action": "decline"});
            Ok(permission(key, action, Vec::from_iter(asked.message), offer, denial))
        }
        // It would allow something, so it must not pass as a question (R6).
        Some(kind) => Err(format!("Delegator does not carry approvals of the kind {kind:?}")),
    }
}
