//! `credentials issue|list|revoke`.

use delegator_adapters::mint;
use delegator_core::{Credential, Device, Issuing, Label, Person, Project, Query, Scope, Terms};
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
    List {
        /// Only this person's
        #[arg(long, value_name = "NAME")]
        person: Option<Person>,
    },
    /// Revoke a credential, and stop the bridges that it started. A page login also takes with it
    /// whatever it issued and granted
    Revoke(revoke::Args),
}

#[derive(clap::Args)]
pub(crate) struct IssueArgs {
    /// Who or what holds it, as receipts will say [default: the person]
    #[arg(long, value_name = "L", required_unless_present = "person")]
    label: Option<Label>,
    /// The person whose it is. Receipts name them, and whatever it issues is theirs too
    #[arg(long, value_name = "NAME")]
    person: Option<Person>,
    /// The one device for which it may start or report an agent
    #[arg(long, value_name = "NAME")]
    device: Option<Device>,
    /// What it allows: report, history, bridge, execute, message, wake, audit, answer, decide, metrics, owner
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
    /// How long it lasts, such as 12h or 30d. The default ends with your own credential, if that is sooner
    #[arg(long, value_name = "TIME", default_value = "90d", value_parser = crate::args::lifetime)]
    expires: std::time::Duration,
}

const DEFAULT_LIFETIME: std::time::Duration = std::time::Duration::from_hours(90 * 24);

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
        Command::List { person } => {
            let mut all: Vec<Credential> = hub.read(Query::Credentials).await?;
            all.retain(|credential| person.is_none() || credential.person == person);
            app.out.show(&all, |all| listing(all));
        }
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
    let mut expires = Some(mint::now().after(args.expires));
    // An issuer who was given the default has less than that left, and could otherwise issue nothing.
    if args.expires == DEFAULT_LIFETIME {
        let own: Credential = hub.read(Query::Caller).await?;
        expires = expires.into_iter().chain(own.terms.expires).min();
    }
    let terms = Terms {
        label: args
            .label
            .unwrap_or_else(|| Label::lossy(args.person.as_ref().map_or("", Person::as_str))),
        scopes: args.scopes.into_iter().collect(),
        project,
        session,
        expires,
    };
    let token = mint::token();
    let mut issuing = Issuing::new(token.credential(), terms);
    (issuing.person, issuing.device) = (args.person, args.device);
    let credential = hub.act(token.credential().0, issuing.into()).await?;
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
    let row = |Credential { id, terms, revoked, person, device, .. }: &Credential| {
        let project = terms.project.as_ref().map_or("(all)".into(), ToString::to_string);
        let expires = match terms.expires {
            _ if *revoked => "revoked".into(),
            Some(at) if at <= mint::now() => "expired".into(),
            at => at.map_or("never".into(), text::minute),
        };
        let only_for = device.as_ref().map(|device| format!(", only for device {device}"));
        let scopes = text::list(&terms.scopes) + &only_for.unwrap_or_default();
        [
            id.0.short(),
            terms.label.to_string(),
            text::or_dash(person.as_ref()),
            project,
            expires,
            scopes,
        ]
    };
    table::listing(
        ["ID", "LABEL", "PERSON", "PROJECT", "EXPIRES", "SCOPES"],
        credentials.iter().map(row),
        "No credentials.",
    )
}
