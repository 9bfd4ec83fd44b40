//! Reports from agents that no bridge owns: Claude Code's hooks and Codex's `notify`.
//!
//! A report gives a status and nothing more. It never becomes a question or a permission (R7).

use std::{path::Path, sync::Arc};

use delegator_core::{
    Command, Credential, NativeSession, Profile, Project, Provider, Query, Request, SessionView,
    Status, Task, limits::pieces,
};
use serde::Deserialize;

use crate::{
    config::Config,
    link::{Link, LinkError},
    os,
};

/// What one hook payload says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HookReport {
    provider: Provider,
    native: NativeSession,
    folder: String,
    mode: Option<String>,
    history: Option<String>,
    /// None for an event that says nothing of it.
    status: Option<Status>,
    said: Option<String>,
}

/// A payload that neither agent sends.
#[derive(Debug, thiserror::Error)]
#[error("this is no hook payload: {0}")]
pub struct InvalidPayload(String);

#[derive(Deserialize)]
struct Payload {
    #[serde(alias = "thread-id")]
    session_id: NativeSession,
    cwd: String,
    hook_event_name: Option<String>,
    #[serde(rename = "type")]
    notify_type: Option<String>,
    notification_type: Option<String>,
    permission_mode: Option<String>,
    transcript_path: Option<String>,
    #[serde(alias = "last-assistant-message")]
    last_assistant_message: Option<String>,
}

impl HookReport {
    /// Reads either agent's JSON.
    ///
    /// # Errors
    ///
    /// If it is not JSON, or names no session, folder or event.
    pub fn parse(json: &[u8]) -> Result<Self, InvalidPayload> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let payload: Payload =
            serde_json::from_slice(json).map_err(|error| InvalidPayload(error.to_string()))?;
        let (provider, status) =
            match (payload.hook_event_name.as_deref(), payload.notify_type.as_deref()) {
                (Some(event), _) => {
                    ("claude", claude_status(event, payload.notification_type.as_deref()))
                }
                (None, Some(event)) => {
                    ("codex", (event == "agent-turn-complete").then_some(Status::Idle))
                }
                (None, None) => {
                    return Err(InvalidPayload(
                        "it has neither `hook_event_name` nor `type`".into(),
                    ));
                }
            };
        Ok(Self {
            provider: Provider::lossy(provider),
            native: payload.session_id,
            folder: payload.cwd,
            mode: payload.permission_mode,
            history: payload.transcript_path,
            status,
            // A sub-agent's last words are not the session's.
            said: payload
                .last_assistant_message
                .filter(|text| status == Some(Status::Idle) && !text.trim().is_empty()),
        })
    }

    /// Records the status and, with `capture`, the agent's last reply. It gives the session, unless
    /// the payload had no status or a bridge owns the session.
    ///
    /// # Errors
    ///
    /// If the caller lacks `report`, or for `capture`, `history`.
    pub async fn send(
        self,
        link: &Arc<dyn Link>,
        project: Option<Project>,
        task: Option<Task>,
        capture: bool,
    ) -> Result<Option<SessionView>, LinkError> {
        let Self { provider, native, folder, mode, history, status: Some(status), said } = self
        else {
            return Ok(None);
        };
        let project = match project {
            None => link
                .read::<Credential>(Query::Caller)
                .await
                .ok()
                .and_then(|credential| credential.terms.project),
            named => named,
        };
        let project = project.unwrap_or_else(|| Config::project_of(Path::new(&folder)));
        let process = os::process::ancestor_named(provider.as_str());
        let profile =
            Box::new(Profile { project, task, provider, device: os::device(), folder, mode });
        let report = Command::Report { profile, native, history, status, process };
        let Ok(session) = SessionView::try_from(link.execute(report.into()).await?.view) else {
            return Ok(None);
        };
        for text in said.iter().filter(|_| capture).flat_map(|said| pieces(said)) {
            link.execute(Request::from(Command::Capture {
                session: session.id,
                thread: None,
                text: text.into(),
            }))
            .await?;
        }
        Ok(Some(session))
    }
}

fn claude_status(event: &str, notification: Option<&str>) -> Option<Status> {
    match (event, notification) {
        ("SessionStart" | "Stop" | "StopFailure" | "Interrupt", _)
        | ("Notification", Some("idle_prompt")) => Some(Status::Idle),
        ("UserPromptSubmit" | "PreToolUse" | "PostToolUse", _) => Some(Status::Working),
        ("PermissionRequest", _) | ("Notification", Some("permission_prompt")) => {
            Some(Status::Waiting)
        }
        ("SessionEnd", _) => Some(Status::Exited),
        _ => None,
    }
}
