//! `serve`: the hub's process.

use std::{net::SocketAddr, num::NonZeroUsize};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use delegator_adapters::home::{HubAddress, HubSettings, Installation, Update};
use delegator_core::Need;

use super::{logging::Logging, signals::Signals};
use crate::{
    app::{App, machine_with, show_updates, warning},
    hints::Done,
    output::{Output, text},
};

#[derive(clap::Args)]
#[command(
    after_help = "--listen, --public-url, --notify, --notify-on, --allow-start, --allow-plain-http, --connections-per-client and --store (less its password) are kept in the data folder's hub.toml, for every later hub."
)]
pub(crate) struct Args {
    /// The address to listen on [default: on loopback, its last port or else a free one]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// The address under which a tunnel or TLS proxy offers the hub
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// A shell command to run for each new thing that needs you, with JSON on its input
    #[arg(long, value_name = "COMMAND")]
    notify: Option<String>,
    /// Run it only for these kinds [default: all of them]
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = need())]
    notify_on: Vec<Need>,
    /// Let the inbox page resume sessions that ran on this machine, and start others like them
    #[arg(long)]
    allow_start: bool,
    /// Turn that off again
    #[arg(long, conflicts_with = "allow_start")]
    no_allow_start: bool,
    /// How many connections one address may have [default: a quarter of all that the hub can have]
    #[arg(long, value_name = "N")]
    connections_per_client: Option<NonZeroUsize>,
    #[command(flatten)]
    logging: Logging,
    /// Forget the kept settings, apart from the store and any given now
    #[arg(long)]
    reset: bool,
    /// Run it in the background, and return
    #[arg(long)]
    detach: bool,
    /// Stop the running hub. Bridges keep their agents, and reconnect
    #[arg(long, conflicts_with_all = ["listen", "public_url", "notify", "notify_on", "allow_start", "no_allow_start", "connections_per_client", "reset", "detach"])]
    stop: bool,
    #[arg(long, hide = true)]
    background: bool,
}

fn need() -> impl TypedValueParser<Value = Need> {
    PossibleValuesParser::new(Need::ALL.iter().map(|need| need.as_str()))
        .try_map(|word| word.parse())
}

pub(crate) async fn run(App { installation, out }: App, args: Args) -> Done {
    if args.stop {
        let stopped = installation.stop_hub().await?;
        out.show(&serde_json::json!({ "stopped": stopped }), |_| {
            if stopped { "The hub has stopped." } else { "No hub is running." }.into()
        });
        return Ok(());
    }
    let mut signals = Signals::catch()?;
    let settings = settings(&installation, &args)?;
    args.logging.start();
    allow_more_connections();
    let (show_update, is_trial, logging) = (show_updates(out), args.detach, args.logging);
    let mut installation = installation.on_update(move |update| {
        match &update {
            // That is announced below, once it is known which process is the hub.
            Update::Ready(_) => {}
            Update::Active | Update::StandingBy if is_trial => {}
            Update::Active => {
                tracing::info!("this hub is active");
                out.show(&update, |_| "This hub is the active one.".into());
            }
            Update::StandingBy => {
                tracing::info!("this hub stands by");
                out.show(&update, |_| "Another hub is active, so this one stands by.".into());
            }
            Update::NoDatabase { why, .. } => {
                tracing::warn!(why, "this hub is not serving, and goes on trying");
                out.show(&update, |_| String::new());
            }
            _ => out.show(&update, |_| String::new()),
        }
        match warning(&update).filter(|_| logging.is_json() && !is_trial) {
            Some(warning) => tracing::warn!("{warning}"),
            None => show_update(update),
        }
    });
    if args.detach {
        installation.machine = machine_with(args.logging.handed_down());
        let address = installation.restart_hub(&settings).await?;
        announce(out, &address, &settings, "`delegator serve --stop`");
        return Ok(());
    }
    let stopped = async move { _ = signals.next().await };
    #[cfg(feature = "postgres")]
    if settings.store.is_some() {
        let hub = match args.background {
            true => installation.join_team_in_background().await?,
            false => installation.join_team(&settings).await?,
        };
        announce(out, hub.address(), &settings, "Ctrl-C");
        return Ok(hub.until(stopped).await?);
    }
    let serving = match args.background {
        true => installation.serve_in_background().await?,
        false => installation.serve(&settings).await?,
    };
    announce(out, serving.address(), &settings, "Ctrl-C");
    Ok(serving.until(stopped).await?)
}

/// A service manager usually starts a process with room for only 1,024 open files, and lets it ask for more.
fn allow_more_connections() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        const WANTED: u64 = 17_000;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let current = current.map(|current| current.max(maximum.unwrap_or(WANTED).min(WANTED)));
        // If that is refused, the hub keeps within what it has.
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}

/// The kept settings, with the flags laid over them.
fn settings(installation: &Installation, args: &Args) -> Done<HubSettings> {
    let mut settings = match (args.reset, &installation.store) {
        (true, Some(_)) => HubSettings::default(),
        (true, None) => HubSettings::reset(&installation.home)?,
        (false, _) => HubSettings::load(&installation.home)?,
    };
    // `--allow-plain-http` applies only to the address given with it.
    if args.listen.is_some() || args.public_url.is_some() {
        settings.allow_plain_http = installation.allow_plain_http;
    }
    settings.store = installation.store.clone().or(settings.store);
    settings.connections_per_client =
        args.connections_per_client.or(settings.connections_per_client);
    settings.listen = args.listen.or(settings.listen);
    settings.public_url = args.public_url.clone().or(settings.public_url);
    settings.notify =
        args.notify.clone().or(settings.notify).filter(|line| !line.trim().is_empty());
    if !args.notify_on.is_empty() {
        settings.notify_on = Some(args.notify_on.clone());
    }
    settings.allow_start = (settings.allow_start || args.allow_start) && !args.no_allow_start;
    Ok(settings)
}

fn announce(out: Output, address: &HubAddress, settings: &HubSettings, stopper: &str) {
    out.show(&Update::Ready(address.clone()), |_| {
        let kept = match settings.to_string() {
            lines if lines.is_empty() => lines,
            lines => format!("Its kept settings:\n{}", text::quoted(&lines)),
        };
        format!("The hub is listening on {}. {stopper} stops it.\n{kept}", address.url)
    });
}
