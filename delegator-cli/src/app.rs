//! What every command is given: the data folder, the way to print, and the way to the hub.

use std::{ffi::OsString, path::PathBuf, sync::Arc};

use delegator_adapters::{
    Link, LinkError, Problem,
    client::HubClient,
    os::{private, process::LAUNCH_VARIABLE},
    start::Config,
};
use delegator_core::{Channel, Command, Id, Project, Query, Refusal, SessionView, Token, View};

use crate::{Done, args::Global, home::Home, local_hub::LocalHub, output::Output};

pub(crate) struct App {
    pub(crate) home: Home,
    pub(crate) out: Output,
    pub(crate) global: Global,
}

/// Turns a failure of the operating system into a problem that says what was being done.
pub(crate) fn failed_to<E: std::fmt::Display>(
    action: impl std::fmt::Display,
) -> impl FnOnce(E) -> Problem {
    move |error| {
        Problem::new(
            "io",
            format!("cannot {action}: {error}"),
            "Check the path, its permissions and the free space.",
        )
    }
}

impl App {
    pub(crate) fn new(global: Global) -> Done<Self> {
        Ok(Self { home: Home::at(global.home.as_deref())?, out: Output::new(global.json), global })
    }

    /// A connection to the hub, which is started if it is this machine's and not running.
    pub(crate) async fn client(&self, channel: Channel) -> Done<HubClient> {
        let token = self.given_token()?;
        if let Some(url) = &self.global.hub {
            let missing = || {
                Problem::new(
                    "no_token",
                    "a hub on another machine needs a token",
                    "Set DELEGATOR_TOKEN, or pass `--token-file`.",
                )
            };
            return Ok(HubClient::remote(
                url,
                self.global.allow_plain_http,
                token.ok_or_else(missing)?,
                channel,
            )?);
        }
        if token.is_none() && std::env::var_os(LAUNCH_VARIABLE).is_some() {
            let hint =
                "Agents use the `delegator` MCP tools. The owner answers from their own terminal.";
            return Err(Problem::new(
                "inside_agent",
                "a command that an agent runs does not act as the owner",
                hint,
            ));
        }
        let hub = LocalHub::new(self.home.clone(), self.out);
        hub.find_or_start().await?;
        let token = token.map_or_else(|| read_token(&self.home.owner_token()), Ok)?;
        Ok(HubClient::local(Arc::new(hub), token, channel)?)
    }

    /// A connection for an agent's use, which never falls back to the owner's token.
    pub(crate) async fn agent_client(&self, channel: Channel) -> Done<HubClient> {
        if self.given_token()?.is_none() {
            let hint = "`delegator run` sets this up. Otherwise set DELEGATOR_TOKEN from `credentials issue --scope message --session NAME`.";
            return Err(Problem::new(
                "no_token",
                "an agent's tools need a token of their own",
                hint,
            ));
        }
        self.client(channel).await
    }

    pub(crate) async fn connect(&self) -> Done<Hub> {
        Ok(Hub(Arc::new(self.client(Channel::Cli).await?)))
    }

    /// The flags that lead another copy of this program to the same hub.
    pub(crate) fn hub_args(&self) -> Vec<OsString> {
        let hub = self.global.hub.iter().flat_map(|url| ["--hub", url]);
        hub.chain(self.global.allow_plain_http.then_some("--allow-plain-http"))
            .map(Into::into)
            .collect()
    }

    /// The same, and as the same caller.
    pub(crate) fn connection_args(&self) -> Vec<OsString> {
        let token =
            self.global.token_file.iter().flat_map(|file| ["--token-file".into(), file.into()]);
        self.hub_args().into_iter().chain(token).collect()
    }

    pub(crate) fn given_token(&self) -> Done<Option<Token>> {
        match (&self.global.token_file, std::env::var_os("DELEGATOR_TOKEN")) {
            (Some(file), _) => read_token(file).map(Some),
            // Even an empty one counts: falling back to the owner's would widen a script's rights.
            (None, token) => Ok(token.map(|token| Token::new(token.to_string_lossy().trim()))),
        }
    }
}

fn read_token(file: &std::path::Path) -> Done<Token> {
    private::read_token(file).map_err(failed_to(format!("read the token in {}", file.display())))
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
        let session: SessionView = self.read(Query::Session { name: name.into(), project }).await?;
        if named.is_some_and(|named| named != session.profile.project) {
            return Err(Refusal::WrongProject {
                name: session.name,
                project: session.profile.project,
            }
            .into());
        }
        Ok(session)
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

pub(crate) fn inspect_if_unknown(error: LinkError, id: impl std::fmt::Display) -> Problem {
    let mut problem = Problem::from(error);
    if problem.code == Problem::OUTCOME_UNKNOWN {
        problem.hint = format!("It may have been saved. Inspect it first: `delegator show {id}`");
    }
    problem
}
