//! `credentials revoke`: says what rests on a credential, and then revokes it.

use delegator_adapters::{LinkError, mint};
use delegator_core::{
    Affected, Command, Credential, Person, Query, Refusal, Revocation, Revoking, RevokingPerson,
    Subject,
};
use serde::Serialize;

use crate::{
    app::{App, Hub},
    hints::Done,
    output::{table, text},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The credential's id
    #[arg(required_unless_present = "person")]
    id: Option<String>,
    /// All of this person's credentials instead, with whatever any of them issued and granted
    #[arg(long, value_name = "NAME", conflicts_with = "id")]
    person: Option<Person>,
    /// Also end what it issued and granted, and what those did in turn
    #[arg(long)]
    dependents: bool,
    /// Only say what would end
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Revoked {
    #[serde(flatten)]
    credential: Credential,
    #[serde(flatten)]
    revocation: Option<Revocation>,
}

#[derive(Serialize)]
struct RevokedPerson {
    person: Person,
    #[serde(flatten)]
    revocation: Revocation,
}

pub(super) async fn run(
    app: &App,
    hub: &Hub,
    Args { id, person, dependents, dry_run }: Args,
) -> Done {
    match person {
        Some(person) => revoke_person(app, hub, person, dry_run).await,
        None => revoke_one(app, hub, &id.unwrap_or_default(), dependents, dry_run).await,
    }
}

async fn revoke_person(app: &App, hub: &Hub, person: Person, dry_run: bool) -> Done {
    let revoking = RevokingPerson::new(person.clone());
    let revocation = hub.read(Query::RevocationOfPerson(revoking.clone())).await;
    // Someone who has no credential yet may have a link, which the command voids all the same.
    if !dry_run && matches!(revocation, Ok(_) | Err(LinkError::Refused(Refusal::UnknownPerson(_))))
    {
        hub.execute_with_retries(mint::key(), Command::RevokePerson(revoking)).await?;
    }
    let revocation = revocation?;
    app.out.show(&RevokedPerson { person, revocation }, |RevokedPerson { person, revocation }| {
        match dry_run {
            true => format!(
                "Revoking {person} would end:\n{}Nothing was revoked.",
                rows(&revocation.ends)
            ),
            false => format!("Revoked {person}, which ended:\n{}", rows(&revocation.ends)),
        }
    });
    Ok(())
}

async fn revoke_one(app: &App, hub: &Hub, id: &str, dependents: bool, dry_run: bool) -> Done {
    let mut credential: Credential = hub.find(id, Some(Subject::Credential)).await?;
    let revoking = Revoking::new(credential.id);
    let mut revocation = match hub.read::<Revocation>(Query::Revocation(revoking.clone())).await {
        Ok(revocation) => Some(revocation),
        // A hub of the first release cannot say, and that must not stand in the way of revoking.
        Err(LinkError::Rejected(_)) if !dependents && !dry_run => None,
        Err(error) => return Err(error.into()),
    };
    if let Some(Revocation { ends, leaves, .. }) = revocation.as_mut().filter(|_| dependents) {
        ends.credentials.append(&mut leaves.credentials);
        ends.bridges.append(&mut leaves.bridges);
        ends.sessions.append(&mut leaves.sessions);
    }
    let label = credential.terms.label.clone();
    if let Some(Revocation { ends, .. }) = revocation.as_ref().filter(|all| !all.ends.is_empty()) {
        app.out.say(format!("Revoking {label} also ends:\n{}", rows(ends)));
    }
    if !dry_run {
        let command = match dependents {
            true => Command::RevokeWithDependents(revoking),
            false => Command::RevokeCredential { credential: credential.id },
        };
        credential = hub.act(credential.id.0, command).await?;
    }
    app.out.show(&Revoked { credential, revocation }, |Revoked { credential, revocation }| {
        let done =
            if dry_run { "Nothing was revoked.".into() } else { format!("Revoked {label}.") };
        let left = revocation.as_ref().filter(|all| !all.leaves.is_empty()).map(|all| {
            let command = format!("credentials revoke {} --dependents", credential.id.0.short());
            format!(
                "\nIt issued or granted these, which go on without it:\n{}To end them too: {}",
                rows(&all.leaves),
                text::command(command)
            )
        });
        done + &left.unwrap_or_default()
    });
    Ok(())
}

fn rows(Affected { credentials, bridges, sessions, .. }: &Affected) -> String {
    let credentials = credentials.iter().map(|Credential { id, terms, .. }| {
        [
            "credential".into(),
            id.0.short(),
            format!("{} ({})", terms.label, text::list(&terms.scopes)),
        ]
    });
    let bridges = bridges.iter().map(|bridge| {
        let profile = &bridge.identity.profile;
        let about = format!("{} on {}", profile.provider, profile.device);
        ["waiting bridge".into(), bridge.id.0.short(), about]
    });
    let sessions = sessions.iter().map(|session| {
        let about = format!("{}, in project {}", session.name, session.profile.project);
        ["running agent".into(), session.id.0.short(), about]
    });
    table::columns(credentials.chain(bridges).chain(sessions))
}
