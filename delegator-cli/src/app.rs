//! What every command is given: the user's installation, and the way to print.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use delegator_adapters::{
    Code, Link, LinkError,
    client::HubClient,
    home::{Home, Installation, Update},
    provider::{Providers, scripted::Scripted},
    start::{Config, Environment, Machine},
};
use delegator_core::{Channel, Command, Id, Project, Query, Refusal, SessionView, View};

use crate::{
    args::Global,
    hints::{Done, Failure},
    output::Output,
};

pub(crate) struct App {
    pub(crate) installation: Installation,
    pub(crate) out: Output,
}

/// The agents that this program can run: the library's, and the demo's.
pub(crate) fn machine() -> Machine {
    machine_with(Environment::inherited())
}

pub(crate) fn machine_with(environment: Environment) -> Machine {
    Machine::new(Providers::built_in().with(Scripted), environment)
}

impl App {
    pub(crate) fn new(global: Global) -> Done<Self> {
        let out = Output::new(global.json);
        let home = global.home.map_or_else(Home::of_user, Home::at)?;
        let mut installation = Installation::new(home).with_env().on_update(show_updates(out));
        installation.hub = global.hub;
        installation.store =
            global.store.filter(|url| !url.is_empty()).map(|url| url.parse()).transpose()?;
        installation.token_file = global.token_file;
        installation.allow_plain_http = global.allow_plain_http;
        installation.program = std::env::current_exe().ok();
        installation.machine = machine().with_checks(installation.home.checks());
        Ok(Self { installation, out })
    }

    /// A connection for a person's command. Only such a one replaces an older hub: an agent's hook
    /// or tool may be cut short half way through.
    pub(crate) async fn client(&self) -> Done<HubClient> {
        let mut installation = self.installation.clone();
        installation.replaces_older_hub = true;
        Ok(installation.client(Channel::Cli).await?)
    }

    pub(crate) async fn connect(&self) -> Done<Hub> {
        Ok(Hub(Arc::new(self.client().await?)))
    }
}

/// Shows an installation's news on standard error.
pub(crate) fn show_updates(out: Output) -> impl Fn(Update) + Send + Sync {
    let bar = Mutex::new(None);
    let is_muted = AtomicBool::new(false);
    move |update| {
        match update {
            Update::TerminalOpened => is_muted.store(true, Relaxed),
            Update::TerminalClosed => is_muted.store(false, Relaxed),
            _ if is_muted.load(Relaxed) => return,
            _ => {}
        }
        let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
        let progress = match update {
            Update::Rebuilding { done, total, .. } => Some(("Rebuilding the index", done, total)),
            Update::Searching { done, total, .. } => Some(("Reading the log", done, total)),
            Update::Erasing { done, total, .. } => Some(("Erasing", done, total)),
            Update::Rechaining { done, total, .. } => Some(("Chaining the log anew", done, total)),
            _ => None,
        };
        bar.take_if(|(shown, _)| progress.is_none_or(|(work, ..)| work != *shown));
        if let Some((work, done, total)) = progress {
            return bar.get_or_insert_with(|| (work, out.progress(work))).1.show(done, total);
        }
        if let Some(warning) = warning(&update) {
            out.warn(&warning);
        }
    }
}

/// What the user is told of it, if anything.
pub(crate) fn warning(update: &Update) -> Option<String> {
    Some(match update {
        Update::Repaired { message, .. } => message.clone(),
        Update::OtherKey { file, .. } => format!(
            "this hub lacks its team's key, so while it is active it sends no pushes, gives no proofs, and cannot deliver a secret that another hub saved. Copy store.key from the first hub's data folder to {}, and restart it",
            file.display()
        ),
        Update::OwnLogUnused => "the database starts a new log, without this data folder's. `delegator log import` moves a log into an empty database".into(),
        Update::Replacing => "the hub is an older release, so it is replaced; running agents carry on".into(),
        Update::Checking { provider, version, .. } => format!(
            "{provider} {version} is new here, so it is checked once against a scripted model"
        ),
        Update::CheckingTerminal => "its terminal UI is new here, so that is checked once against a scripted model".into(),
        Update::Unanswerable { why, .. } => format!(
            "this session is not answerable from the inbox, and is not recorded: {why}. `delegator doctor` checks an agent again"
        ),
        Update::AwaitingHub => "the hub is out of reach; trying for 30 seconds to record this session's end".into(),
        Update::AwaitingRelease => "its agent still has it open. Once its terminal has quit, that takes up to a minute; waiting".into(),
        _ => return None,
    })
}

/// Turns a failure of the operating system into a problem that says what was being done.
pub(crate) fn failed_to<E: std::fmt::Display>(
    action: impl std::fmt::Display,
) -> impl FnOnce(E) -> Failure {
    move |error| {
        Failure::new(
            Code::Io,
            format!("cannot {action}: {error}"),
            "Check the path, its permissions and the free space.",
        )
    }
}

pub(crate) fn current_folder() -> Done<PathBuf> {
    std::env::current_dir().map_err(failed_to("find the current folder"))
}

pub(crate) fn absolute(path: PathBuf) -> Done<PathBuf> {
    std::path::absolute(&path).map_err(failed_to(format!("find {}", path.display())))
}

/// A bare name stays as it is, to be looked for on `PATH`.
pub(crate) fn absolute_executable(named: Option<PathBuf>) -> Done<Option<PathBuf>> {
    named
        .map(|path| if path.components().count() > 1 { absolute(path) } else { Ok(path) })
        .transpose()
}

/// The hub, with the lookups that turn what a person typed into ids.
pub(crate) struct Hub(pub(crate) Arc<dyn Link>);

impl std::ops::Deref for Hub {
    type Target = Arc<dyn Link>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Hub {
    /// In the project that was named; else in the current one first, and then wherever the name is unique.
    pub(crate) async fn session(&self, name: &str, named: Option<Project>) -> Done<SessionView> {
        let project = Some(self.project(named.clone()).await?);
        let session: SessionView =
            match self.read(Query::Session { name: name.into(), project }).await {
                Ok(session) => session,
                Err(error) => return Err(self.with_candidates(error).await),
            };
        if named.is_some_and(|named| named != session.profile.project) {
            return Err(Refusal::WrongProject {
                name: session.name,
                project: session.profile.project,
            }
            .into());
        }
        Ok(session)
    }

    /// The failure, with the sessions that a name may have meant, if that is what went wrong.
    pub(crate) async fn with_candidates(&self, error: LinkError) -> Failure {
        let candidates = self.candidates(&error).await;
        let failure = Failure::from(error);
        let hint = candidates.map(|candidates| format!("{candidates} {}", failure.0.hint));
        hint.into_iter().fold(failure, Failure::with_hint)
    }

    /// The project that was named, else the credential's own, else the current folder's.
    pub(crate) async fn project(&self, named: Option<Project>) -> Done<Project> {
        let project = match named {
            None => self.read::<delegator_core::Credential>(Query::Caller).await?.terms.project,
            named => named,
        };
        project.map_or_else(|| Ok(Config::project_of(&current_folder()?)), Ok)
    }

    /// Carries out a command about one thing, whose id is what to inspect if no reply comes.
    pub(crate) async fn act<T: TryFrom<View>>(&self, about: Id, command: Command) -> Done<T> {
        self.submit(command).await.map_err(|error| inspect_if_unknown(error, about))
    }
}

pub(crate) fn inspect_if_unknown(error: LinkError, id: impl std::fmt::Display) -> Failure {
    match error {
        LinkError::Unknown(_) => Failure::from(error)
            .with_hint(format!("It may have been saved. Inspect it first: `delegator show {id}`")),
        other => other.into(),
    }
}
