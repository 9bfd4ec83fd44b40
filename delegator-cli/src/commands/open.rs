//! `open`: a one-time link to the inbox page.

use console::style;
use delegator_adapters::client::LinkRequest;
use delegator_core::{Label, Person, Scope};
use qrcode::{QrCode, render::unicode::Dense1x2};

use crate::{app::App, hints::Done, output::text};

pub(super) const LABEL: &str = "browser";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Draw the link as a QR code too, for a phone
    #[arg(long)]
    qr: bool,
    /// Who holds the login, as receipts will say
    #[arg(long, value_name = "NAME", default_value = LABEL)]
    label: Label,
    /// The person whose login it is. Receipts name them
    #[arg(long, value_name = "NAME")]
    person: Option<Person>,
    /// What it allows, such as answer or decide [default: owner, message and wake]
    #[arg(long = "scope", value_name = "S", num_args = 1.., value_delimiter = ',')]
    scopes: Vec<Scope>,
    /// How long the login lasts, such as 12h or 30d
    #[arg(long, value_name = "TIME", default_value = "30d", value_parser = crate::args::lifetime)]
    expires: std::time::Duration,
    /// Link to the hub's own address, even if it has a public URL
    #[arg(long)]
    local: bool,
}

pub(crate) async fn run(app: &App, args: Args) -> Done {
    let mut login = LinkRequest::new(args.label, args.expires);
    (login.local, login.person, login.scopes) =
        (args.local, args.person, args.scopes.into_iter().collect());
    let link = app.client().await?.page_link_for(&login).await?;
    if args.qr
        && ["http://127.", "http://[::1]"].iter().any(|loopback| link.url.starts_with(loopback))
    {
        app.out.warn("only this machine can reach that address; `serve --public-url` names one that a phone can");
    }
    app.out.show(&link, |link| {
        let code = if args.qr { drawn(&link.url) } else { String::new() };
        format!(
            "{code}{}\nIt signs one browser in, if opened before {}.",
            text::line(&link.url),
            text::minute(link.expires)
        )
    });
    Ok(())
}

/// Dark on light whatever the terminal's theme, because some cameras read nothing else.
fn drawn(url: &str) -> String {
    let Ok(code) = QrCode::new(url) else { return String::new() };
    let blocks = code.render::<Dense1x2>().build();
    blocks.lines().map(|line| format!("{}\n", style(line).color256(16).on_color256(231))).collect()
}
