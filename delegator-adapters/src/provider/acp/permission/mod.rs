//! A permission request as the owner is shown it (R13): its action, and its circumstances.

mod choices;
mod files;
mod gemini;
mod opencode;
mod standard;

use delegator_core::{Action, Ask, Circumstance};
use serde_json::Value;

pub(super) use self::{
    choices::{Decisions, cancelled},
    standard::UNNAMED,
};
use super::{
    calls::Calls,
    dialect::Dialect,
    frames::requests::{Block, CallContent, Description, Location, PermissionRequest},
    handshake::Session,
};

/// A permission request, and what it was last shown as.
pub(super) struct Permission {
    request: PermissionRequest,
    pub(super) shown: Shown,
    pub(super) decisions: Decisions,
}

#[derive(PartialEq)]
pub(super) struct Shown {
    action: Action,
    pub(super) circumstances: Vec<Circumstance>,
}

impl Permission {
    /// Translates a request about this call, or gives the reason to refuse it.
    pub(super) fn new(
        request: PermissionRequest,
        call: Option<&str>,
        calls: &Calls,
        session: &Session,
    ) -> Result<Self, String> {
        let shown = show(&request, call, calls, session)?;
        let decisions = Decisions::new(&request.options, &shown.action, session.dialect)?;
        Ok(Self { request, shown, decisions })
    }

    /// Takes an update of its call, which `calls` has taken already. Says whether the owner must now
    /// be shown something else, or gives the reason to refuse the request after all.
    pub(super) fn revise(
        &mut self,
        update: Option<&Description>,
        call: &str,
        calls: &Calls,
        session: &Session,
    ) -> Result<bool, String> {
        // opencode's request and its updates describe two things, so neither replaces the other.
        if let Some(update) = update.filter(|_| session.dialect != Dialect::Opencode) {
            self.request.tool_call.update(update);
        }
        let shown = show(&self.request, Some(call), calls, session)?;
        self.decisions = Decisions::new(&self.request.options, &shown.action, session.dialect)?;
        Ok(std::mem::replace(&mut self.shown, shown) != self.shown)
    }

    pub(super) fn ask(&self) -> Ask {
        self.decisions.offer.ask(self.shown.action.clone(), Vec::new(), false)
    }

    pub(super) fn is_command(&self) -> bool {
        matches!(self.shown.action, Action::Command { .. })
            || self.shown.circumstances.contains(&Circumstance::detail("kind", "execute"))
    }
}

/// What a call does by its own updates, with no request to say more.
pub(super) fn unasked(call: &Description, id: &str, session: &Session) -> Option<Action> {
    let said = &mut Vec::new();
    let own = (session.dialect == Dialect::Gemini)
        .then(|| gemini::action(call, Some(id), &[], &session.folder, said));
    own.flatten().or_else(|| standard::action(call, said).ok())
}

fn show(
    request: &PermissionRequest,
    id: Option<&str>,
    calls: &Calls,
    session: &Session,
) -> Result<Shown, String> {
    let known = calls.open(id)?;
    let mut call = known.map(|known| known.description.clone()).unwrap_or_default();
    call.update(&request.tool_call);
    let mut said = Vec::new();
    let action = match (session.dialect, known) {
        (Dialect::Opencode, Some(known)) => {
            opencode::action(&request.tool_call, known, &session.folder, &mut said)
        }
        (Dialect::Gemini, _) => {
            gemini::action(&call, id, &request.options, &session.folder, &mut said)
        }
        _ => None,
    };
    let action = action.map_or_else(|| standard::action(&call, &mut said), Ok)?;
    said.extend(captions(&call, &action));
    said.extend(call.locations.iter().flatten().filter_map(|location| path(location, &action)));
    said.extend(call.content.iter().flatten().filter_map(|content| attached(content, &action)));
    Ok(Shown { action, circumstances: said })
}

/// The call's title, name and kind, unless they only repeat its action.
fn captions(call: &Description, action: &Action) -> impl Iterator<Item = Circumstance> {
    let is_new = |text: &String| match action {
        _ if text.is_empty() => false,
        Action::Command { command: shown, .. } | Action::Tool { name: shown, .. } => text != shown,
        _ => !changes(action, text),
    };
    let title = call.title.clone().filter(is_new).map(Circumstance::Title);
    let name = call.name.clone().filter(is_new).map(|name| Circumstance::detail("tool", name));
    let kind = call.kind.as_ref().map(|kind| Circumstance::detail("kind", kind));
    [title, name, kind].into_iter().flatten()
}

fn path(Location { path, line }: &Location, action: &Action) -> Option<Circumstance> {
    match line {
        Some(line) => Some(Circumstance::Path(format!("{path}:{line}"))),
        None => (!changes(action, path)).then(|| Circumstance::Path(path.clone())),
    }
}

fn changes(action: &Action, path: &str) -> bool {
    matches!(action, Action::Files(files) if files.iter().any(|file| file.path == path))
}

/// A piece of the call's content, unless its action shows it.
fn attached(content: &CallContent, action: &Action) -> Option<Circumstance> {
    Some(match content {
        CallContent::Content { content: Block::Text { text } } if text.is_empty() => return None,
        CallContent::Content { content: Block::Text { text } } => {
            Circumstance::Description(text.clone())
        }
        CallContent::Content { content: Block::ResourceLink { uri } } => {
            Circumstance::detail("link", uri)
        }
        CallContent::Content { content: Block::Resource { resource } } => {
            Circumstance::detail("resource", Value::to_string(resource))
        }
        CallContent::Diff(_) if matches!(action, Action::Files(_)) => return None,
        CallContent::Diff(diff) => {
            Circumstance::detail(format!("change to {}", diff.path), files::lines_of(diff))
        }
        CallContent::Content { content: Block::Other } | CallContent::Other => {
            let words = "The request has an attachment that is not text, and is not shown here.";
            Circumstance::Warning(words.into())
        }
    })
}
