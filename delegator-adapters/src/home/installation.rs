//! Which hub a program talks to, and as whom.

use std::{env, path::PathBuf, sync::Arc};

use delegator_core::{Channel, Token};
use delegator_store::DatabaseUrl;

use super::{
    error::HomeError,
    folder::{Home, read_token},
    local_hub::LocalHub,
    update::{OnUpdate, Update},
};
use crate::{
    http::client::HubClient,
    link::Link,
    os::{environment::STORE_VARIABLE, process::LAUNCH_VARIABLE},
    start::Machine,
};

/// A user's Delegator: their data folder, the hub that serves it, and the token to act with.
///
/// This joins the hub that the user's own commands use, and starts it if need be:
///
/// ```no_run
/// use delegator_adapters::home::Installation;
/// use delegator_core::{InboxItem, Query};
///
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let link = Installation::from_env()?.connect().await?;
/// let inbox: Vec<InboxItem> = link.read(Query::Inbox).await?;
/// println!("{} things need you", inbox.len());
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Installation {
    /// The data folder.
    pub home: Home,
    /// The address of a hub on another machine, or several with commas between them; none for the data
    /// folder's own.
    pub hub: Option<String>,
    /// The database that holds the log; none for whatever the data folder's hub uses.
    pub store: Option<DatabaseUrl>,
    /// Whether `hub` may be plain HTTP beyond loopback.
    pub allow_plain_http: bool,
    /// A private file with the token to act as. It comes before `token`.
    pub token_file: Option<PathBuf>,
    /// The token to act as. With none here or in `token_file`, it is the owner's.
    pub token: Option<Token>,
    /// The `delegator` program, which runs hubs and bridges in the background and serves an agent's
    /// mail tools; none to look on `PATH`.
    pub program: Option<PathBuf>,
    /// Whether the owner's connection replaces a background hub of an older release. Set it only if
    /// `program` is no older than this library, or each connection would replace the hub again.
    pub replaces_older_hub: bool,
    /// What starts agents and reads their history. `program` is given its environment too.
    pub machine: Machine,
    pub(super) on_update: OnUpdate,
    is_inside_agent: bool,
}

impl Installation {
    /// The owner of this data folder, with the built-in providers.
    pub fn new(home: Home) -> Self {
        Self {
            machine: Machine::default().with_checks(home.checks()),
            home,
            hub: None,
            store: None,
            allow_plain_http: false,
            token_file: None,
            token: None,
            program: None,
            replaces_older_hub: false,
            on_update: Arc::new(drop),
            is_inside_agent: false,
        }
    }

    /// The one that the `delegator` command would use here: [`Home::of_user`], with
    /// [the variables](Self::with_env) that are set, and `store` from `DELEGATOR_STORE`.
    ///
    /// # Errors
    ///
    /// If the user has no data folder, or that variable holds no database's URL.
    pub fn from_env() -> Result<Self, HomeError> {
        let store = env::var(STORE_VARIABLE).ok().filter(|url| !url.is_empty());
        let store = store.map(|url| url.parse()).transpose()?;
        Ok(Self { store, ..Self::new(Home::of_user()?).with_env() })
    }

    /// Takes `hub`, `token_file` and `token` from `DELEGATOR_HUB`, `DELEGATOR_TOKEN_FILE` and
    /// `DELEGATOR_TOKEN`, where those are set. If the variables show that an agent started this
    /// program, it is from then on refused the owner's token.
    #[must_use]
    pub fn with_env(self) -> Self {
        // Even an empty one counts: falling back to the owner's would widen a script's rights.
        let text = |name| env::var_os(name).map(|value| value.to_string_lossy().trim().to_owned());
        Self {
            hub: text("DELEGATOR_HUB").or(self.hub),
            token_file: env::var_os("DELEGATOR_TOKEN_FILE").map(Into::into).or(self.token_file),
            token: text("DELEGATOR_TOKEN").map(Token::new).or(self.token),
            is_inside_agent: env::var_os(LAUNCH_VARIABLE).is_some(),
            ..self
        }
    }

    /// Calls this with news of slow or unusual work, on any thread. It must not block.
    #[must_use]
    pub fn on_update(self, tell: impl Fn(Update) + Send + Sync + 'static) -> Self {
        Self { on_update: Arc::new(tell), ..self }
    }

    /// A link to the hub, which is started if it is this machine's and is not running.
    ///
    /// # Errors
    ///
    /// If there is no token to act as, or no hub can be started.
    pub async fn connect(&self) -> Result<Arc<dyn Link>, HomeError> {
        Ok(Arc::new(self.client(Channel::Api).await?))
    }

    /// Like [`connect`](Self::connect), with the channel that receipts will name, and with the calls
    /// that only a hub has.
    ///
    /// # Errors
    ///
    /// As `connect`.
    pub async fn client(&self, channel: Channel) -> Result<HubClient, HomeError> {
        if let Some(url) = &self.hub {
            let token = self.given_token()?.ok_or(HomeError::NoToken)?;
            return Ok(HubClient::remote(url, self.allow_plain_http, token, channel)?);
        }
        let given = self.token_unless_owner()?;
        if given.is_none() && self.replaces_older_hub {
            self.replace_older_hub().await?;
        }
        if self.find_or_start_hub().await?.store.is_none() && self.store.is_some() {
            return Err(HomeError::OtherLog);
        }
        // Only now, because a folder's first hub is what makes the owner's token.
        let token = given.map_or_else(|| self.home.owner_token(), Ok)?;
        Ok(HubClient::local(Arc::new(LocalHub(self.clone())), token, channel)?)
    }

    /// The token that was given; none if the caller is to act as the owner, and may.
    pub(super) fn token_unless_owner(&self) -> Result<Option<Token>, HomeError> {
        match self.given_token()? {
            None if self.is_inside_agent => Err(HomeError::InsideAgent),
            given => Ok(given),
        }
    }

    fn given_token(&self) -> Result<Option<Token>, HomeError> {
        match &self.token_file {
            Some(file) => read_token(file).map(Some),
            None => Ok(self.token.clone()),
        }
    }
}
