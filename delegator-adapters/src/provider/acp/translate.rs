//! ACP's permission requests as permissions, and echoed answers as findings.

use delegator_core::{Action, Ask, FieldKind, FileChange, Question, Reach, Reply};
use serde_json::{Value, json};

use crate::provider::shared::{Json, Offer, diff, unshown};

/// The permission, the ways to allow it, and the result that denies it.
pub(super) fn permission(call: &Value, options: &Value) -> Result<(Ask, Offer, Value), String> {
    let selected = |option: &Value| json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}});
    let mut offer = Offer::default();
    for option in options.list() {
        let name = option["name"].words().unwrap_or_else(|| option["optionId"].plain());
        // The protocol does not say how long "always" lasts, so only the agent's words shorten it.
        let reach = match option["kind"].text() {
            "allow_once" => Reach::Once,
            "allow_always" if name.contains("this session") => Reach::Session,
            "allow_always" => Reach::Lasting,
            _ => continue,
        };
        let label = if reach == Reach::Once {
            name
        } else {
            format!("{name} (later actions may go unasked)")
        };
        offer.add(reach, label, selected(option));
    }
    if offer.is_empty() {
        return Err("the request offers no way to allow it".into());
    }
    let rejection = options.list().iter().find(|option| option["kind"] == "reject_once");
    let texts =
        call["content"].list().iter().filter_map(|content| content["content"]["text"].words());
    let action = action(call)?;
    let shown: &[&str] = match action {
        Action::Command { .. } => &["command", "cwd", "workdir"],
        _ => &[
            "content",
            "diff",
            "filePath",
            "file_path",
            "filepath",
            "newString",
            "new_string",
            "oldString",
            "old_string",
        ],
    };
    let mut reasons: Vec<_> = texts.collect();
    if !matches!(action, Action::Tool { .. }) {
        reasons.extend(unshown(&call["rawInput"], shown));
    }
    let ask = offer.ask(action, reasons, false);
    Ok((ask, offer, rejection.map_or_else(cancelled, selected)))
}

pub(super) fn cancelled() -> Value {
    json!({"outcome": {"outcome": "cancelled"}})
}

fn action(call: &Value) -> Result<Action, String> {
    let diffs = call["content"].list().iter().filter(|content| content["type"] == "diff");
    let files: Vec<_> = diffs.map(changed_file).collect();
    let (input, title) = (&call["rawInput"], call["title"].words());
    // Gemini gives no input: the title is the command.
    let command = if input.is_null() { title.clone() } else { input["command"].words() };
    Ok(match command.filter(|_| call["kind"] == "execute") {
        Some(command) => {
            let folder = input["cwd"].words().or_else(|| input["workdir"].words());
            Action::Command { command, folder }
        }
        None if !files.is_empty() => Action::Files(files),
        None => {
            let name = title
                .or_else(|| call["name"].words())
                .ok_or("the request does not say what would happen")?;
            let input = if input.is_null() && !call["locations"].list().is_empty() {
                json!({"locations": call["locations"]})
            } else {
                input.clone()
            };
            Action::Tool { name, input: input.to_string() }
        }
    })
}

fn changed_file(content: &Value) -> FileChange {
    let old = content["oldText"].text();
    let change = match content["_meta"]["kind"].text() {
        kind @ ("add" | "delete") => kind,
        _ if old.is_empty() => "add or overwrite",
        _ => "update",
    };
    FileChange {
        path: content["path"].text().to_owned(),
        change: change.into(),
        diff: diff(old, content["newText"].text()),
    }
}

/// Whether an update repeats this reply, if it repeats any. Only Claude's adapter does.
pub(super) fn echo_fits(update: &Value, asked: &Question, reply: &Reply) -> Option<bool> {
    let echo = update["_meta"]["claudeCode"]["toolResponse"]["answers"].as_object()?;
    let Reply::Answer(answer) = reply else { return Some(echo.is_empty()) };
    Some(asked.fields.iter().zip(&answer.0).all(|(field, given)| {
        let echoed = echo.get(&field.prompt).map_or("", Json::text);
        match given.values.as_slice() {
            [value] if echoed == value => true,
            [_] if field.kind != FieldKind::Many => false,
            // The adapter joins several values, and quotes some.
            values => values
                .iter()
                .all(|value| echoed.contains(value) || echoed.contains(&json!(value).to_string())),
        }
    }))
}
