//! `credentials issue|list|revoke`.

use delegator_adapters::mint;
use delegator_core::{Credential, Label, Project, Query, Scope, Terms};
use serde::Serialize;

use super::revoke;
use crate::{
    app::{App, Hub},
    hints::Done,
    output::{table, text},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Issue a token, to use through DELEGATOR_TOKEN. It is shown once
    Issue(IssueArgs),
    /// List the credentials that have not been revoked
    List,
    /// Revoke a credential, and stop the bridges that it started. A page login also takes with it
    /// whatever it issued and granted
    Revoke(revoke::Args),
}

#[derive(clap::Args)]
pub(crate) struct IssueArgs {
    /// Who holds it, as receipts will say
    #[arg(long, value_name = "L")]
    label: Label,
    /// What it allows: report, history, bridge, execute, message, wake, audit, owner
    #[arg(long = "scope", value_name = "S", required = true, num_args = 1.., value_delimiter = ',')]
    scopes: Vec<Scope>,
    /// The project that it works in [default: the git root's or the folder's name]
    #[arg(long, value_name = "P")]
    project: Option<Project>,
    /// Let it work in every project
    #[arg(long, conflicts_with_all = ["project", "session"])]
    all_projects: bool,
    /// The session that it acts as
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// How long it lasts, such as 12h or 30d
    #[arg(long, value_name = "TIME", default_value = "90d", value_parser = crate::args::lifetime)]
    expires: std::time::Duration,
}

#[derive(Serialize)]
struct Issued<'a> {
    token: &'a str,
    #[serde(flatten)]
    credential: Credential,
}

pub(crate) async fn run(app: &App, command: Command) -> Done {
    let hub = app.connect().await?;
    match command {
        Command::Issue(args) => issue(app, &hub, args).await?,
        Command::List => app
            .out
            .show(&hub.read::<Vec<Credential>>(Query::Credentials).await?, |all| listing(all)),
        Command::Revoke(args) => revoke::run(app, &hub, args).await?,
    }
    Ok(())
}

async fn issue(app: &App, hub: &Hub, args: IssueArgs) -> Done {
    let (project, session) = match args.session {
        Some(name) => {
            let session = hub.session(&name, args.project).await?;
            (Some(session.profile.project), Some(session.id))
        }
        None if args.all_projects => (None, None),
        None => (Some(hub.project(args.project).await?), None),
    };
    let expires = Some(mint::now().after(args.expires));
    let terms = Terms {
        label: args.label,
        scopes: args.scopes.into_iter().collect(),
        project,
        session,
        expires,
    };
    let token = mint::token();
    let credential = hub
        .act(
            token.credential().0,
            delegator_core::Command::IssueCredential { credential: token.credential(), terms },
        )
        .await?;
    app.out.show(&Issued { token: token.expose(), credential }, |issued| {
        format!(
            "{}\nIts token, shown only now:\n{}",
            listing(std::slice::from_ref(&issued.credential)),
            issued.token
        )
    });
    Ok(())
}

pub(super) fn listing(credentials: &[Credential]) -> String {
    let row = |Credential { id, terms, revoked, .. }: &Credential| {
        let project = terms.project.as_ref().map_or("(all)".into(), ToString::to_string);
        let expires = match terms.expires {
            _ if *revoked => "revoked".into(),
            Some(at) if at <= mint::now() => "expired".into(),
            at => at.map_or("never".into(), text::minute),
        };
        [id.0.short(), terms.label.to_string(), project, expires, text::list(&terms.scopes)]
    };
    table::listing(
        ["ID", "LABEL", "PROJECT", "EXPIRES", "SCOPES"],
        credentials.iter().map(row),
        "No credentials.",
    )
}
