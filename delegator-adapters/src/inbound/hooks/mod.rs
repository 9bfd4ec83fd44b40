//! Reports from agents that no bridge owns: either agent's hooks, and Codex's `notify`.
//!
//! A report gives a status, and how a turn ended. It never becomes a question or a permission (R7).

mod payload;

use std::{path::Path, sync::Arc};

use delegator_core::{
    Command, Credential, NativeSession, News, Profile, Project, Prompting, Provider, Query,
    Reporting, SessionId, SessionView, Task, TurnOutcome,
    limits::{NOTE_BYTES_MAX, pieces, start_of},
};

use self::payload::{Happening, Payload};
use crate::{
    config::Config,
    link::{Link, LinkError},
    os::{self, environment::Environment},
    provider::{HistoryPlace, Providers},
};

/// What one hook payload says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HookReport {
    provider: Provider,
    native: NativeSession,
    folder: String,
    mode: Option<String>,
    history: Option<String>,
    /// None for an event that says nothing of the status.
    happening: Option<Happening>,
}

/// A payload that neither agent sends.
#[derive(Debug, thiserror::Error)]
#[error("this is no hook payload: {0}")]
pub struct InvalidPayload(String);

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
        if payload.event().is_none() {
            return Err(InvalidPayload("it has neither `hook_event_name` nor `type`".into()));
        }
        let is_codex = payload.is_from_codex();
        Ok(Self {
            provider: Provider::lossy(if is_codex { "codex" } else { "claude" }),
            happening: payload.happening(),
            native: payload.session_id,
            folder: payload.cwd,
            // Codex fills it in with one of Claude's words, which names no sandbox of its own.
            mode: payload.permission_mode.filter(|_| !is_codex),
            history: payload.transcript_path,
        })
    }

    /// Records the status and how a turn ended. With `capture` it adds the prompt, the agent's last reply,
    /// and what its terminal asks. It gives the session, unless the payload had no status or a bridge
    /// owns the session.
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
        let history = self.history.clone().or_else(|| self.find_history());
        let Self { provider, native, folder, mode, happening: Some(happening), .. } = self else {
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
        let project = project.unwrap_or_else(|| match provider.as_str() {
            // Its hooks run in a server that all its terminals share, with the first one's environment.
            "codex" => Config::project_by_folder(Path::new(&folder)),
            _ => Config::project_of(Path::new(&folder)),
        });
        let process = os::process::ancestor_named(provider.as_str());
        let branch = News::OnBranch(os::git::branch(Path::new(&folder)));
        let profile = Profile { project, task, provider, device: os::device(), folder, mode };
        let mut report = Reporting::new(profile, native, happening.status());
        report.history = history;
        report.process = process;
        report.news = news(&happening, capture).into_iter().chain([branch]).collect();
        let reported = link.execute(Command::ReportWithNews(Box::new(report)).into()).await?;
        let Ok(session) = SessionView::try_from(reported.view) else { return Ok(None) };
        if capture {
            capture_words(link, session.id, happening).await?;
        }
        Ok(Some(session))
    }

    /// Codex's `notify` names no file. It runs with the agent's own environment, which leads to it.
    fn find_history(&self) -> Option<String> {
        let env = Environment::inherited().variables();
        let place = HistoryPlace::of_files(self.native.clone(), &self.folder, env);
        let found = Providers::built_in().get(&self.provider).ok()?.find_history(&place)?.ok()?;
        Some(found.to_str()?.into())
    }
}

fn news(happening: &Happening, with_words: bool) -> Option<News> {
    match happening {
        Happening::TurnEnded(end) => Some(News::TurnEnded(end.as_kept(with_words))),
        Happening::Asks(Some(text)) if with_words => {
            Some(News::AskedInTerminal(start_of(text, NOTE_BYTES_MAX)))
        }
        _ => None,
    }
}

async fn capture_words(
    link: &Arc<dyn Link>,
    session: SessionId,
    happening: Happening,
) -> Result<(), LinkError> {
    let has_words = |piece: &&str| !piece.trim().is_empty();
    match happening {
        Happening::Prompted(Some(prompt)) => {
            for piece in pieces(&prompt).filter(has_words) {
                match link
                    .execute(Command::CapturePrompt(Prompting::new(session, piece)).into())
                    .await
                {
                    // A hub of the first release keeps no prompts.
                    Ok(_) | Err(LinkError::Rejected(_)) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Happening::TurnEnded(end) if end.outcome == TurnOutcome::Finished => {
            for piece in pieces(&end.text.unwrap_or_default()).filter(has_words) {
                link.execute(Command::Capture { session, thread: None, text: piece.into() }.into())
                    .await?;
            }
        }
        _ => {}
    }
    Ok(())
}
