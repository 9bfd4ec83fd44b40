//! ACP's requests as questions and permissions, and the owner's replies as its results.

use delegator_core::{Action, Ask, FileChange, Reach, Reply};
use serde_json::{Value, json};

use super::{
    calls::Calls,
    frames::requests::{
        Block, CallContent, CommandInput, Description, Diff, PermissionOption, Request,
    },
};
use crate::provider::{
    codec::Undeliverable,
    shared::{
        choices::{NativeChoices, unshown},
        diff::diff,
        form::{Form, order::property_order},
        parse::parse,
        reasons::wrong_kind,
    },
};

/// The inputs that a command's own form shows.
const COMMAND_INPUTS: [&str; 3] = ["command", "cwd", "workdir"];
/// The inputs that a diff shows, as the agents spell them.
const FILE_INPUTS: [&str; 9] = [
    "content",
    "diff",
    "filePath",
    "file_path",
    "filepath",
    "newString",
    "new_string",
    "oldString",
    "old_string",
];

/// The results that a request takes.
pub(super) enum Replies {
    Decision { offer: NativeChoices, denial: Value },
    Form(Form),
}

impl Replies {
    pub(super) fn encode(&self, reply: &Reply) -> Result<Value, Undeliverable> {
        match (self, reply) {
            (Self::Decision { offer, .. }, Reply::Allow { choice, reach }) => {
                offer.pick(*choice, *reach)
            }
            (Self::Decision { denial, .. }, Reply::Deny { .. }) => Ok(denial.clone()),
            (Self::Form(form), _) => form.result(reply),
            _ => Err(wrong_kind()),
        }
    }

    /// The result that says that nobody replied.
    pub(super) fn cancellation(&self) -> Value {
        match self {
            Self::Decision { .. } => cancelled(),
            Self::Form(_) => json!({"action": "cancel"}),
        }
    }
}

/// Translates a request about this call, or gives the reason to refuse it. `frame` is its text.
pub(super) fn request(
    request: Request,
    call: Option<&str>,
    frame: &str,
    calls: &Calls,
) -> Result<(Ask, Replies), String> {
    match request {
        Request::Permission(asked) => {
            permission(&calls.describe(call, asked.tool_call)?, &asked.options)
        }
        Request::Elicitation(asked) => {
            let order = property_order(frame);
            let form =
                Form::new(asked.mode.as_deref(), asked.message, asked.requested_schema, &order)?;
            Ok((Ask::Question(form.question.clone()), Replies::Form(form)))
        }
    }
}

fn permission(call: &Description, options: &[PermissionOption]) -> Result<(Ask, Replies), String> {
    let offer = offer(options);
    if offer.is_empty() {
        return Err("the request offers no way to allow it".into());
    }
    let action = action(call)?;
    let texts = call.content.iter().flatten().filter_map(|content| match content {
        CallContent::Content { content: Block::Text { text } } if !text.is_empty() => {
            Some(text.clone())
        }
        _ => None,
    });
    let mut reasons: Vec<_> = texts.collect();
    let inputs = call.raw_input.iter().filter_map(Value::as_object).flatten();
    let besides =
        |shown: &[&str]| unshown(inputs.filter(|(name, _)| !shown.contains(&name.as_str())));
    match action {
        Action::Tool { .. } => {}
        Action::Command { .. } => reasons.extend(besides(&COMMAND_INPUTS)),
        _ => reasons.extend(besides(&FILE_INPUTS)),
    }
    let rejection = options.iter().find(|option| option.kind == "reject_once");
    let denial = rejection.map_or_else(cancelled, selected);
    Ok((offer.ask(action, reasons, false), Replies::Decision { offer, denial }))
}

fn offer(options: &[PermissionOption]) -> NativeChoices {
    let mut offer = NativeChoices::default();
    for option in options {
        let name = option.name.as_ref().unwrap_or(&option.option_id);
        // The protocol does not say how long "always" lasts, so only the agent's words shorten it.
        let reach = match option.kind.as_str() {
            "allow_once" => Reach::Once,
            "allow_always" if name.contains("this session") => Reach::Session,
            "allow_always" => Reach::Lasting,
            _ => continue,
        };
        let label = if reach == Reach::Once {
            name.clone()
        } else {
            format!("{name} (later actions may go unasked)")
        };
        offer.add(reach, label, selected(option));
    }
    offer
}

fn selected(option: &PermissionOption) -> Value {
    json!({"outcome": {"outcome": "selected", "optionId": option.option_id}})
}

fn cancelled() -> Value {
    json!({"outcome": {"outcome": "cancelled"}})
}

fn action(call: &Description) -> Result<Action, String> {
    let title = call.title.clone().filter(|title| !title.is_empty());
    let input = match &call.raw_input {
        Some(input @ Value::Object(_)) => parse(input).unwrap_or_default(),
        Some(_) => CommandInput::default(),
        // Gemini gives no input: the title is the command.
        None => CommandInput { command: title.clone(), ..CommandInput::default() },
    };
    if let Some(command) = input.command.filter(|_| call.kind.as_deref() == Some("execute")) {
        return Ok(Action::Command { command, folder: input.cwd.or(input.workdir) });
    }
    let diffs = call.content.iter().flatten().filter_map(|content| match content {
        CallContent::Diff(diff) => Some(changed_file(diff)),
        _ => None,
    });
    let files: Vec<_> = diffs.collect();
    if !files.is_empty() {
        return Ok(Action::Files(files));
    }
    let name = title.or_else(|| call.name.clone()).filter(|name| !name.is_empty());
    let name = name.ok_or("the request does not say what would happen")?;
    let input = match (&call.raw_input, &call.locations) {
        (None, Some(locations)) if !locations.is_empty() => json!({"locations": locations}),
        (input, _) => json!(input),
    };
    Ok(Action::Tool { name, input: input.to_string() })
}

fn changed_file(file: &Diff) -> FileChange {
    let change = match file.meta.as_ref().and_then(|meta| meta.kind.as_deref()) {
        Some(kind @ ("add" | "delete")) => kind,
        _ if file.old_text.is_none() => "add or overwrite",
        _ => "update",
    };
    FileChange {
        path: file.path.clone(),
        change: change.into(),
        diff: diff(file.old_text.as_deref().unwrap_or_default(), &file.new_text),
    }
}
