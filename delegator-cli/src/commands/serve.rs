//! `serve`: the hub's process.

use std::net::SocketAddr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use delegator_adapters::home::{HubAddress, HubSettings, Installation, Update};
use delegator_core::Need;

use super::signals::Signals;
use crate::{
    app::{App, show_updates},
    hints::Done,
    output::{Output, text},
};

#[derive(clap::Args)]
#[command(
    after_help = "--listen, --public-url, --notify, --notify-on and --allow-start are kept in the data folder's hub.toml, for every later hub."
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
    /// Run it only for these kinds [default: all of them]
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = need())]
    notify_on: Vec<Need>,
    /// Let the inbox page resume sessions that ran on this machine, and start others like them
    #[arg(long)]
    allow_start: bool,
    /// Turn that off again
    #[arg(long, conflicts_with = "allow_start")]
    no_allow_start: bool,
    /// Forget the kept settings, apart from any given now
    #[arg(long)]
    reset: bool,
    /// Run it in the background, and return
    #[arg(long)]
    detach: bool,
    /// Stop the running hub. Bridges keep their agents, and reconnect
    #[arg(long, conflicts_with_all = ["listen", "public_url", "notify", "notify_on", "allow_start", "no_allow_start", "reset", "detach"])]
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
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing_subscriber::filter::LevelFilter::WARN)
        .log_internal_errors(false)
        .init();
    let show_update = show_updates(out);
    let installation = installation.on_update(move |update| {
        // Ready is announced below, once it is known which process is the hub.
        if !matches!(update, Update::Ready(_)) {
            out.show(&update, |_| String::new());
        }
        show_update(update);
    });
    if args.detach {
        let address = installation.restart_hub(&settings).await?;
        announce(out, &address, &settings, "`delegator serve --stop`");
        return Ok(());
    }
    let serving = match args.background {
        true => installation.serve_in_background().await?,
        false => installation.serve(&settings).await?,
    };
    announce(out, serving.address(), &settings, "Ctrl-C");
    Ok(serving.until(async move { _ = signals.next().await }).await?)
}

/// The kept settings, with the flags laid over them.
fn settings(installation: &Installation, args: &Args) -> Done<HubSettings> {
    let mut settings =
        if args.reset { HubSettings::default() } else { HubSettings::load(&installation.home)? };
    // `--allow-plain-http` applies only to the address given with it.
    if args.listen.is_some() || args.public_url.is_some() {
        settings.allow_plain_http = installation.allow_plain_http;
    }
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
