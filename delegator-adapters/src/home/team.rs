//! Being one of a team's hubs: standing by, serving for a term, and standing by again.

use std::{fs, pin::pin, sync::Arc, time::Duration};

use delegator_store::{
    DatabaseFault, EventStore, Ledger, StoreError,
    postgres::{PostgresStore, Standby},
};
use tokio::{sync::watch, time::sleep};

use super::{
    address::HubAddress,
    claim,
    database::TeamLog,
    error::{HomeError, failed_to},
    installation::Installation,
    owner_token,
    seat::{Seat, cannot_listen, options},
    settings::HubSettings,
    update::Update,
};
use crate::{
    hub::{Hub, HubOptions, door::Door, metrics::Health, standby::stand_by},
    link::mint,
    os::private,
};

/// Between tries of a database that cannot be used.
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// A hub in this process whose log is in a database, from [`Installation::join_team`]. Of all that use that
/// database one is active, and the others stand by.
pub struct TeamHub {
    member: Member,
    seat: Seat,
    standby: Standby,
    term: Option<Term>,
}

/// What stays the same from term to term.
struct Member {
    installation: Installation,
    settings: HubSettings,
    options: HubOptions,
    log: TeamLog,
    door: Arc<Door>,
}

/// One spell as the active hub. Nothing of it is used again, since the log may have moved on without it.
struct Term {
    hub: Hub,
    ledger: Ledger,
    store: PostgresStore,
}

impl Installation {
    /// Like [`serve`](Self::serve), for settings with a `store`. It returns once the hub is active or
    /// standing by.
    ///
    /// # Errors
    ///
    /// As `serve`; or if the database is out of reach, refuses the role, has a newer schema, or is set up so
    /// that a commit might not last.
    pub async fn join_team(&self, settings: &HubSettings) -> Result<TeamHub, HomeError> {
        let joining = self.open_team_hub(settings, false);
        self.take_over(settings, &self.lock_start().await?, joining).await
    }

    /// Like [`serve_in_background`](Self::serve_in_background), where [`hub_settings`](Self::hub_settings)
    /// has a `store`.
    ///
    /// # Errors
    ///
    /// As `join_team`; or if this folder's kept settings name no database, and another hub is active or the
    /// role may not write. A
    /// machine that merely knows the database's URL must not come to be the team's hub.
    pub async fn join_team_in_background(&self) -> Result<TeamHub, HomeError> {
        self.open_team_hub(&self.hub_settings()?, true).await
    }

    pub(super) async fn open_team_hub(
        &self,
        settings: &HubSettings,
        background: bool,
    ) -> Result<TeamHub, HomeError> {
        let home = &self.home;
        let url = settings.store.as_ref().ok_or_else(|| HomeError::InvalidSettings {
            path: home.hub_settings(),
            reason: "it names no `store`".into(),
        })?;
        home.create()?;
        let claim = claim::take(home).await?;
        let (had_key, is_guest) = (
            home.store_key_file().exists(),
            background && HubSettings::kept_store(home)?.is_none(),
        );
        let (log, options) = (TeamLog::for_hub(url, home)?, options(settings, home, background));
        let door = Arc::new(Door::open(&options).map_err(cannot_listen(home))?);
        // The lease then ends if the thread that serves should hang.
        let mut standby = log.database.standby().on_current_runtime();
        let mut installation = self.clone();
        installation.store = Some(url.clone());
        let member = Member { installation, settings: settings.clone(), options, log, door };
        let elected = standby.try_lead().await;
        let may_only_read =
            |error: &StoreError| error.database_fault() == Some(DatabaseFault::Privilege);
        if is_guest && elected.as_ref().map_or_else(may_only_read, Option::is_none) {
            if !had_key {
                // It seals nothing, and would be mistaken for the team's.
                let _ = fs::remove_file(home.store_key_file());
            }
            return Err(HomeError::HubIsElsewhere);
        }
        let term = match elected? {
            Some(store) => Some(member.begin_term(store).await?),
            None => None,
        };
        if member.log.has_other_key().await {
            (self.on_update)(Update::OtherKey { file: home.store_key_file() });
        }
        // Until it has been active, this is no credential. It only lets the folder's user stop the hub.
        if home.owner_token().is_err() {
            private::write(&home.owner_token_file(), mint::token().expose())
                .map_err(failed_to("save the owner's token"))?;
        }
        let seat = self.take_seat(claim, member.door.url.clone(), settings, background).await?;
        Ok(TeamHub { member, seat, standby, term })
    }
}

impl TeamHub {
    /// Where it is, as its data folder notes it.
    pub fn address(&self) -> &HubAddress {
        &self.seat.address
    }

    /// Serves whenever it is the active hub, until `shutdown` resolves or it is asked to stop. It outlasts
    /// any failure of the database. The installation's `on_update` is told of each change.
    ///
    /// # Errors
    ///
    /// If the ledger died under it. No saved event is lost by that.
    pub async fn until(self, shutdown: impl Future<Output = ()>) -> Result<(), HomeError> {
        let Self { member, seat, mut standby, mut term } = self;
        let mut shutdown = pin!(shutdown);
        let last = loop {
            let elected = match term.take() {
                None => tokio::select! {
                    biased;
                    () = &mut shutdown => None,
                    elected = member.wait_for_term(&mut standby) => elected,
                },
                first => first,
            };
            let Some(Term { hub, ledger, store }) = elected else { break None };
            (member.installation.on_update)(Update::Active);
            let mut deposed = None;
            let end = async {
                tokio::select! {
                    () = &mut shutdown => {}
                    why = store.deposed() => deposed = Some(why),
                }
            };
            seat.serve(hub, &ledger, end).await;
            let Some(why) = deposed else { break Some(ledger) };
            (member.installation.on_update)(Update::NoDatabase { why: why.to_string() });
            // It may still be finding out what became of its last commit, which need not hold the door shut.
            tokio::spawn(async move { ledger.close().await });
        };
        let _claim = seat.leave();
        if let Some(ledger) = last {
            ledger.close().await?;
        }
        Ok(())
    }
}

impl Member {
    /// None if it is asked to stop first.
    async fn wait_for_term(&self, standby: &mut Standby) -> Option<Term> {
        let Installation { home, on_update, .. } = &self.installation;
        let (health, shown) = watch::channel(Health::Standby);
        let mut last_told = None;
        let mut tell = |now, update: Update| {
            health.send_replace(now);
            if last_told.replace(update.clone()).as_ref() != Some(&update) {
                on_update(update);
            }
        };
        let election = async {
            loop {
                let elected = match standby.try_lead().await {
                    Ok(None) => {
                        tell(Health::Standby, Update::StandingBy);
                        standby.lead().await
                    }
                    Ok(Some(store)) => Ok(store),
                    Err(error) => Err(error),
                };
                let begun = match elected {
                    Ok(store) => self.begin_term(store).await,
                    Err(error) => Err(error.into()),
                };
                match begun {
                    Ok(term) => return term,
                    Err(error) => {
                        tell(Health::NoStore, Update::NoDatabase { why: error.to_string() })
                    }
                }
                sleep(RETRY_PAUSE).await;
            }
        };
        let owner = home.owner_token().ok().map(|token| token.credential());
        stand_by(&self.door, shown, owner, election).await
    }

    async fn begin_term(&self, store: PostgresStore) -> Result<Term, HomeError> {
        let Installation { home, on_update, .. } = &self.installation;
        if store.head().await?.seq == 0 && home.store().exists() {
            on_update(Update::OwnLogUnused);
        }
        let (secrets, ledger) = (self.log.secrets(&store).await?, store.open_ledger().await?);
        owner_token::ensure(&ledger, home).await?;
        let hub =
            Hub::at(Arc::clone(&self.door), ledger.clone(), self.options.clone(), secrets).await;
        let hub = self.installation.host(hub.map_err(cannot_listen(home))?, &self.settings);
        Ok(Term { hub, ledger, store })
    }
}
