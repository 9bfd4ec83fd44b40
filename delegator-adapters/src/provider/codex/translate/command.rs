//! Approvals of a command, of input to a running one, and of one's access to the network.

use delegator_core::{Action, Circumstance, Reach};
use serde_json::{Value, json};

use super::{
    Context, rights,
    translation::{Shown, Translation, decision},
};
use crate::provider::{
    codex::{
        frames::requests::{CommandApproval, Decision, NetworkTarget},
        key::{Channel, Key},
    },
    shared::{choices::NativeChoices, parse::Verbatim},
};

const COMMAND: &str = "command";
const INPUT: &str = "writeStdin";

pub(super) fn approval(
    id: &Value,
    asked: CommandApproval,
    context: &Context<'_>,
) -> Result<Translation, String> {
    let kind = asked.kind.as_deref().unwrap_or(COMMAND);
    let mut input = None;
    let (action, mut circumstances) = match (&asked.network_approval_context, &asked.command) {
        (Some(target), _) => network_access(target, &asked, context),
        (None, Some(command)) if kind == INPUT => {
            input = shell_words::split(command).ok().and_then(|mut words| words.pop());
            terminal_input(command, &asked, context)
        }
        (None, Some(command)) => new_command(command, &asked, context),
        (None, None) => return Err("the request does not say what would run".into()),
    };
    circumstances.extend(asked.environment_id.map(Circumstance::Environment));
    circumstances.extend(asked.additional_permissions.iter().flat_map(rights::in_words));
    if ![COMMAND, INPUT].contains(&kind) {
        circumstances.push(Circumstance::detail("Codex's kind of approval", kind));
    }

    let mut offer = NativeChoices::once(decision("accept"));
    for offered in asked.available_decisions.into_iter().flatten() {
        if let Some((reach, label)) = wider_choice(offered.parsed) {
            offer.add(reach, label, decision(offered.json));
        }
    }
    let is_whole_item =
        kind == COMMAND && asked.network_approval_context.is_none() && asked.approval_id.is_none();
    let channel = if is_whole_item { Channel::Action } else { Channel::Step };
    let key = Key::new(channel, asked.thread_id, asked.turn_id, id, asked.item_id);
    let shown = Shown { action, reason: asked.reason, circumstances };
    Ok(Translation { input, ..Translation::permission(key, shown, offer, decision("decline")) })
}

/// A request looks the same whether or not an allow takes the command out of the sandbox. Only the
/// model's own call tells, and Codex does not always send that.
fn new_command(
    command: &str,
    asked: &CommandApproval,
    context: &Context<'_>,
) -> (Action, Vec<Circumstance>) {
    let call = context.calls.get(&asked.thread_id, &asked.item_id);
    let sandbox = if call.is_some_and(|call| call.leaves_sandbox) {
        vec![Circumstance::Right("run outside the sandbox".into())]
    } else if asked.additional_permissions.is_none() {
        vec![Circumstance::Withheld("whether it runs outside the sandbox".into())]
    } else {
        Vec::new()
    };
    (Action::Command { command: command.into(), folder: asked.cwd.clone() }, sandbox)
}

/// Codex writes it as `write_stdin --session-id NUMBER TEXT`. Its folder is only where the program
/// started, and a shell may have left that since.
fn terminal_input(
    command: &str,
    asked: &CommandApproval,
    context: &Context<'_>,
) -> (Action, Vec<Circumstance>) {
    let receiver = "the program that gets the input";
    let mut circumstances = vec![match context.running.command(&asked.thread_id, &asked.item_id) {
        Some(program) => Circumstance::detail(receiver, program),
        None => Circumstance::Withheld(receiver.into()),
    }];
    let started_in = |folder| Circumstance::detail("that program started in", folder);
    circumstances.extend(asked.cwd.as_deref().map(started_in));
    (Action::Command { command: command.into(), folder: None }, circumstances)
}

/// The command runs already, so only its access is decided.
fn network_access(
    target: &Verbatim<NetworkTarget>,
    asked: &CommandApproval,
    context: &Context<'_>,
) -> (Action, Vec<Circumstance>) {
    let NetworkTarget { host, protocol } = &target.parsed;
    let running = context.running.command(&asked.thread_id, &asked.item_id);
    let connects = "the command that connects";
    let mut circumstances = vec![
        Circumstance::Right(format!("connect to {host} over {protocol}")),
        match asked.command.as_deref().or(running) {
            Some(command) => Circumstance::detail(connects, command),
            None => Circumstance::Withheld(connects.into()),
        },
    ];
    circumstances.extend(asked.cwd.clone().map(Circumstance::Folder));
    (Action::Access(json!({"network": target.json}).to_string()), circumstances)
}

fn wider_choice(offered: Decision) -> Option<(Reach, String)> {
    match offered {
        Decision::Named(name) if name == "acceptForSession" => {
            Some((Reach::Session, "Allow the same request for this session".into()))
        }
        Decision::Amendment { accept_with_execpolicy_amendment: Some(amendment), .. } => {
            let start = shell_words::join(amendment.execpolicy_amendment);
            let label =
                format!("Always allow, outside the sandbox, commands that start with: {start}");
            Some((Reach::Lasting, label))
        }
        Decision::Amendment { apply_network_policy_amendment: Some(amendment), .. } => {
            let rule = amendment.network_policy_amendment;
            let label = format!("Always allow the host {}", rule.host);
            (rule.action == "allow").then_some((Reach::Lasting, label))
        }
        Decision::Named(_) | Decision::Amendment { .. } => None,
    }
}
