//! `serve`: the hub's process.

use std::{
    net::SocketAddr,
    time::{Duration, Instant},
};

use delegator_adapters::{
    Problem,
    hub::{Hub, HubOptions},
    mint,
    os::{private, process},
};
use delegator_core::{Caller, Channel, Command, Label, Query, Scope, Terms};
use delegator_store::{Ledger, LedgerError, SledStore, StoreError};

use super::signals::Signals;
use crate::{
    Done,
    app::{App, failed_to},
    home::Home,
    hub_settings::{HubSettings, note_port},
    local_hub::{Address, LocalHub, Noted, Starting},
    output::Output,
};

/// How long a stopping hub may take to let go of the store.
const HANDOVER_WAIT: Duration = Duration::from_secs(60);
const HANDOVER_PAUSE: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
#[command(
    after_help = "--listen, --public-url and --notify are kept in the data folder's hub.toml, for every later hub."
)]
pub(crate) struct Args {
    /// The address to listen on [default: a free port on loopback]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// The address under which a tunnel or TLS proxy offers the hub
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// A shell command to run for each new thing that needs you, with JSON on its input
    #[arg(long, value_name = "COMMAND")]
    notify: Option<String>,
    /// Forget the kept settings, apart from any given now
    #[arg(long)]
    reset: bool,
    /// Run it in the background, and return
    #[arg(long)]
    detach: bool,
    /// Stop the running hub. Bridges keep their agents, and reconnect
    #[arg(long, conflicts_with_all = ["listen", "public_url", "notify", "reset", "detach"])]
    stop: bool,
    #[arg(long, hide = true)]
    background: bool,
}

pub(crate) async fn run(app: &App, args: Args) -> Done {
    let local = LocalHub::new(app.home.clone(), app.out);
    if args.stop {
        let stopped = stop(app, &local).await?;
        app.out.show(&serde_json::json!({ "stopped": stopped }), |_| {
            if stopped { "The hub has stopped." } else { "No hub is running." }.into()
        });
        return Ok(());
    }
    let mut signals = Signals::catch()?;
    let (settings, is_changed) = settings(app, &args)?;
    // Whoever starts a background hub holds this lock for it.
    let starting = (!args.background).then(|| local.lock()).transpose()?;
    let replaced = match local.running().filter(|_| !args.background) {
        Some(Address { background: true, .. }) => stop(app, &local).await?,
        Some(Address { url, .. }) => {
            return Err(Problem::new(
                "hub_running",
                format!("a hub is already running at {url}"),
                "`delegator serve --stop` stops it.",
            ));
        }
        None => false,
    };
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing_subscriber::filter::LevelFilter::WARN)
        .log_internal_errors(false)
        .init();

    let options = settings.options(&app.home, args.background);
    let serving = match Serving::start(&app.home, app.out, options, args.background).await {
        // A mistyped flag must not leave other devices without their hub.
        Err(problem) if replaced => {
            drop(starting);
            return local.find_or_start().await.and(Err(problem));
        }
        serving => serving?,
    };
    // Only now, so that settings which cannot work are never kept.
    if is_changed {
        settings.save(&app.home)?;
    }
    let announce = |address: &Address, stopper: &str| {
        app.out.show(&Starting::Ready(address.clone()), |_| {
            format!(
                "The hub is listening on {}. {stopper} stops it.\n{}",
                address.url,
                settings.describe()
            )
        });
    };
    if args.detach {
        serving.until(async {}).await?;
        drop(starting);
        announce(&local.find_or_start().await?, "`delegator serve --stop`");
        return Ok(());
    }
    drop(starting);
    announce(&serving.noted.address, "Ctrl-C");
    serving.until(async move { _ = signals.next().await }).await
}

/// The kept settings with the flags laid over them, and whether that is anything new.
fn settings(app: &App, args: &Args) -> Done<(HubSettings, bool)> {
    let kept = if args.reset { HubSettings::default() } else { HubSettings::load(&app.home)? };
    let is_moved = args.listen.is_some() || args.public_url.is_some();
    let settings = HubSettings {
        listen: args.listen.or(kept.listen),
        public_url: args.public_url.clone().or(kept.public_url.clone()),
        // Leave to go in clear was given for one address, and does not pass to another.
        allow_plain_http: if is_moved {
            app.global.allow_plain_http
        } else {
            kept.allow_plain_http
        },
        notify: args
            .notify
            .clone()
            .or(kept.notify.clone())
            .filter(|command| !command.trim().is_empty()),
    };
    let is_changed = args.reset || settings != kept;
    Ok((settings, is_changed))
}

/// Stops the running hub, if there is one, and waits until it is gone.
async fn stop(app: &App, local: &LocalHub) -> Done<bool> {
    if app.global.hub.is_some() {
        app.client(Channel::Cli).await?.stop_hub().await?;
        return Ok(true);
    }
    let Some(address) = local.running() else { return Ok(false) };
    app.client(Channel::Cli).await?.stop_hub().await?;
    let deadline = Instant::now() + HANDOVER_WAIT;
    while process::is_running(&address.process) == Some(true) {
        if Instant::now() > deadline {
            return Err(Problem::new(
                "hub_running",
                "the hub is still stopping",
                format!("Its process id is {}.", address.process.pid),
            ));
        }
        tokio::time::sleep(HANDOVER_PAUSE).await;
    }
    Ok(true)
}

/// A hub that holds the store and has noted its address.
pub(super) struct Serving {
    hub: Hub,
    ledger: Ledger,
    home: Home,
    pub(super) noted: Noted,
}

impl Serving {
    pub(super) async fn start(
        home: &Home,
        out: Output,
        options: HubOptions,
        background: bool,
    ) -> Done<Self> {
        home.create()?;
        let ledger = Ledger::open(open_store(home, out)?).await.map_err(ledger_problem)?;
        let hub = match Hub::bind(ledger.clone(), options).await {
            Ok(hub) => hub,
            Err(error) => {
                let _ = ledger.close().await;
                return Err(Problem::new(
                    "cannot_listen",
                    format!("the hub cannot listen: {error}"),
                    format!(
                        "See `serve --listen`, `--public-url` and `--allow-plain-http`. `delegator serve --reset` forgets the settings in {}.",
                        home.hub_settings().display()
                    ),
                ));
            }
        };
        ensure_owner(&ledger, home).await?;
        let process = process::identify(std::process::id())
            .ok_or_else(|| failed_to("identify this process")("it is not in the process table"))?;
        note_port(home, &hub.url());
        let noted = Noted::write(home, Address { url: hub.url(), process, background })?;
        Ok(Self { hub, ledger, home: home.clone(), noted })
    }

    pub(super) async fn until(self, shutdown: impl Future<Output = ()>) -> Done {
        let Self { hub, ledger, home, noted } = self;
        let keep_owner = async {
            // Revoking the owner's token replaces it, so the owner is never locked out.
            while let Ok(owner) = ensure_owner(&ledger, &home).await {
                let Ok(view) = ledger.query(&owner, Query::Caller).await else { continue };
                let _ = ledger.changed(&owner, Query::Caller, &view.fingerprint()).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            () = hub.serve(shutdown) => {}
            () = keep_owner => {}
        }
        noted.withdraw();
        ledger.close().await.map_err(ledger_problem)
    }
}

fn open_store(home: &Home, out: Output) -> Done<SledStore> {
    let deadline = Instant::now() + HANDOVER_WAIT;
    let mut bar = out.progress("Rebuilding the index");
    let mut report = |progress: delegator_store::Progress| {
        out.show(&Starting::Rebuilding { done: progress.done, total: progress.total }, |_| {
            bar.show(progress.done, progress.total);
            String::new()
        });
    };
    let store = loop {
        match SledStore::open_with_progress(home.store(), &mut report) {
            Err(error) if error.is_locked() && Instant::now() < deadline => {
                std::thread::sleep(HANDOVER_PAUSE)
            }
            result => break result.map_err(store_problem)?,
        }
    };
    for repair in store.repairs() {
        out.warn(&repair.to_string());
        out.show(&Starting::Repaired { message: repair.to_string() }, |_| String::new());
    }
    Ok(store)
}

/// Makes sure that the owner's token file holds a working credential with every scope.
async fn ensure_owner(ledger: &Ledger, home: &Home) -> Done<Caller> {
    if let Ok(token) = private::read_token(&home.owner_token()) {
        let owner = Caller::bearer(&token);
        match ledger.query(&owner, Query::Caller).await {
            Err(LedgerError::Refused(_)) => {}
            result => return result.map(|_| owner).map_err(ledger_problem),
        }
    }
    let token = mint::token();
    let terms = Terms {
        label: Label::lossy("owner"),
        scopes: Scope::ALL.iter().copied().collect(),
        project: None,
        session: None,
        expires: None,
    };
    private::write(&home.owner_token(), token.expose())
        .map_err(failed_to("save the owner's token"))?;
    let issue = Command::IssueCredential { credential: token.credential(), terms };
    ledger.execute(&Caller::host("hub").via(Channel::Hub), issue).await.map_err(ledger_problem)?;
    Ok(Caller::bearer(&token))
}

pub(super) fn ledger_problem(error: LedgerError) -> Problem {
    match error {
        LedgerError::Store(error) => store_problem(error),
        other => delegator_adapters::LinkError::from(other).into(),
    }
}

pub(super) fn store_problem(error: StoreError) -> Problem {
    let (code, hint) = if error.is_corrupt() && error.seq() == Some(1) {
        (
            "damaged_log",
            "Nothing was changed. Restore `store/journal` from a backup, or move `store/` aside to start afresh.",
        )
    } else if error.is_corrupt() {
        (
            "damaged_log",
            "Nothing was changed. `delegator log export` saves what precedes the damage; restore the rest from a backup.",
        )
    } else if error.is_newer_format() {
        ("newer_format", "Nothing was changed. Upgrade Delegator.")
    } else if error.is_full() {
        ("disk_full", "Free some space, and run the command again. Nothing saved is lost.")
    } else if error.is_locked() {
        (
            "store_in_use",
            "A program that embeds Delegator holds this data folder. Stop it, or use another `--home`.",
        )
    } else {
        ("store_failed", "Check the data folder and its permissions.")
    };
    Problem::new(code, error, hint)
}
