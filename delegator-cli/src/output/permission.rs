//! A permission, for people: the action, its circumstances, the decision and what came of it.

use console::style;
use delegator_core::{
    Action, ActionResult, Circumstances, FileChange, PermissionView, Reply, TerminalReply, TextKind,
};

use super::{table, text, timeline};

/// On one line. What most changes the meaning of the action comes first, because a listing cuts the
/// line to the terminal's width.
pub(crate) fn summary(permission: &PermissionView, is_undecided: bool) -> String {
    let circumstances @ Circumstances { title, .. } = &permission.circumstances;
    let failed = if permission.result == Some(ActionResult::Failed) { "(failed) " } else { "" };
    let place = circumstances.elsewhere().map(|name| format!("(in {name}) ")).unwrap_or_default();
    let action = match &permission.request.action {
        Action::Tool { name, input } if input.is_empty() => {
            let title = title.as_ref().map(|title| format!(", titled: {title}"));
            format!("tool: {name}, input not revealed{}", title.unwrap_or_default())
        }
        other => headline(other),
    };
    let weighty = [
        (!circumstances.rights.is_empty(), "extra rights"),
        (!circumstances.warnings.is_empty(), "warning"),
        (!circumstances.withheld.is_empty() || circumstances.masked, "not all revealed"),
    ];
    let more = match text::list(weighty.iter().filter(|(holds, _)| *holds).map(|(_, what)| what)) {
        more if more.is_empty() || !is_undecided => String::new(),
        more => format!("({more}) "),
    };
    text::exact(&format!("{failed}{more}{place}{action}"))
}

/// An action in few words, which may still hold any character.
pub(super) fn headline(action: &Action) -> String {
    match action {
        Action::Command { command, .. } => format!("run: {command}"),
        Action::Files(files) => text::list(files.iter().map(FileChange::headline)),
        Action::Plan(plan) => format!("plan: {plan}"),
        Action::Access(rights) => format!("access: {rights}"),
        Action::Tool { name, input } => format!("tool: {name} {input}"),
        other => format!("{other:?}"),
    }
}

/// Everything that the owner decides on (R13). Wherever an action is shown, this is what is shown.
pub(crate) fn request(permission: &PermissionView) -> String {
    let reason = permission.request.reason.as_ref();
    action(&permission.request.action)
        + &circumstances(permission)
        + &reason.map(|reason| format!("Its reason:\n{}", text::quoted(reason))).unwrap_or_default()
}

/// What was decided in the agent's own terminal.
pub(super) fn decided_in_terminal(reply: &TerminalReply) -> String {
    match reply {
        TerminalReply::Allow { reach: Some(reach) } => {
            format!("allowed in its terminal, reach: {reach}")
        }
        TerminalReply::Allow { reach: None } => "allowed in its terminal".into(),
        TerminalReply::Deny { reason: Some(reason) } => {
            format!("denied in its terminal: {}", text::line(reason))
        }
        _ => "denied in its terminal".into(),
    }
}

pub(crate) fn full(permission: &PermissionView, in_terminal: Option<&TerminalReply>) -> String {
    let decided = match &permission.decision {
        Some(Reply::Allow { choice, reach }) => {
            format!("allowed by choice {}, reach: {reach}", choice + 1)
        }
        Some(Reply::Deny { reason: Some(reason) }) => format!("denied: {}", text::line(reason)),
        Some(_) => "denied".into(),
        None => "none".into(),
    };
    let (decided, unused) = match in_terminal {
        Some(reply) => (
            decided_in_terminal(reply),
            permission.decision.as_ref().map(|_| format!("from the inbox, {decided}")),
        ),
        None => (decided, None),
    };
    let ending = [
        ("Decision", Some(decided)),
        ("Not used", unused),
        ("Outcome", Some(what_happened(permission))),
    ];
    let ending = ending.into_iter().filter_map(|(name, value)| Some([name.into(), value?]));
    request(permission) + "\n" + &table::columns(choices(permission).chain(ending))
}

pub(super) fn choices(permission: &PermissionView) -> impl Iterator<Item = [String; 2]> {
    (1..).zip(&permission.request.choices).map(|(number, choice)| {
        [
            format!("Choice {number}"),
            format!("{} (reach: {})", text::exact(&choice.label), choice.reach),
        ]
    })
}

pub(crate) fn what_happened(permission: &PermissionView) -> String {
    timeline::outcome(&permission.what_happened(), permission.result)
}

fn action(action: &Action) -> String {
    match action {
        Action::Command { command, folder } => {
            let folder = folder.as_ref().map(|folder| format!(" in {}", text::exact(folder)));
            format!(
                "Run this command{}:\n{}",
                folder.unwrap_or_default(),
                text::quoted_exactly(command)
            )
        }
        Action::Files(files) => files
            .iter()
            .map(|file| format!("{}:\n{}", text::exact(&file.headline()), diff(&file.diff)))
            .collect(),
        Action::Plan(plan) => format!("Carry out this plan:\n{}", text::quoted(plan)),
        Action::Access(rights) => {
            format!("Widen its sandbox by:\n{}", text::quoted_exactly(rights))
        }
        Action::Tool { name, input } if input.is_empty() => {
            format!("Call the tool {}, with input that is not revealed.\n", text::exact(name))
        }
        Action::Tool { name, input } => {
            format!("Call the tool {} with:\n{}", text::exact(name), text::quoted_exactly(input))
        }
        other => text::quoted(&format!("{other:?}")),
    }
}

fn circumstances(permission: &PermissionView) -> String {
    let line = |(label, words): (&str, String)| {
        let label = style(format!("{label}:")).bold();
        match words.contains('\n') {
            true => format!("{label}\n{}", text::quoted_exactly(&words)),
            false => format!("{label} {}\n", text::exact(&words)),
        }
    };
    permission.lines().into_iter().map(line).collect()
}

fn diff(diff: &str) -> String {
    let coloured = |line: String| match line.as_bytes().first() {
        Some(b'+') => style(line).green(),
        Some(b'-') => style(line).red(),
        _ => style(line),
    };
    text::lines_of(TextKind::Code, diff).map(coloured).map(text::behind_bar).collect()
}
