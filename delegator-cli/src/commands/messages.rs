//! `messages send|list|ack`.

use delegator_adapters::{LinkError, mint};
use delegator_core::{
    Credential, Listed, Page, Project, Query, RecordView, Refusal, RequestKey, Scope, SessionName,
    SessionView, StopView, Subject, Task,
};

use super::{
    listing::{Narrowing, point_to_earlier},
    records::Target,
};
use crate::{
    app::{App, Hub, inspect_if_unknown},
    hints::{Done, Failure},
    output::{record, text},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Send a message to a session, or to `owner`
    Send(SendArgs),
    /// List the latest 200 messages. With no flag, those to you are then marked as read
    List {
        /// Only your unacknowledged mail, whole
        #[arg(long, conflicts_with = "Narrowing")]
        unread: bool,
        #[command(flatten)]
        narrowing: Narrowing,
    },
    /// Say that you have dealt with a message
    Ack(Target),
}

/// Where a message or a note belongs.
#[derive(clap::Args)]
pub(crate) struct Place {
    /// The project [default: the credential's, else DELEGATOR_PROJECT, `git config delegator.project`,
    /// or the git root's or the folder's name]
    #[arg(long, value_name = "P")]
    pub(super) project: Option<Project>,
    /// The task
    #[arg(long, value_name = "T")]
    pub(super) task: Option<Task>,
}

#[derive(clap::Args)]
pub(crate) struct SendArgs {
    /// The recipient: a session's name or id, or `owner`
    #[arg(long, value_name = "NAME", required_unless_present = "failed")]
    to: Option<SessionName>,
    /// Deliver it into every running session that has a stop for a failed turn, as after a rate limit.
    /// That is in any project, unless `--project` names one
    #[arg(long, conflicts_with_all = ["to", "session", "id", "reply_to", "task"])]
    failed: bool,
    /// Refuse unless that name is this very session's
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Your own id for it. Sending it again under the same id sends nothing twice
    #[arg(long)]
    id: Option<RequestKey>,
    /// The message that it replies to
    #[arg(long, value_name = "ID")]
    reply_to: Option<String>,
    #[command(flatten)]
    place: Place,
    /// Deliver it into the session, rather than leave it to be read
    #[arg(long)]
    wake: bool,
    /// What to say, up to 64 KiB
    text: String,
}

pub(crate) async fn run(app: &App, command: Command) -> Done {
    use delegator_core::Command::Acknowledge;
    let hub = app.connect().await?;
    match command {
        Command::Send(mut args) => match args.to.take() {
            Some(to) => send(app, &hub, to, args).await?,
            None => send_to_failed(app, &hub, args.place.project, args.text).await?,
        },
        Command::List { unread: true, .. } => {
            let whole = |one: &RecordView| format!("{}  {}", one.id.0.short(), record::body(one));
            app.out.show(&read_mail(&hub).await?, |mail| {
                if mail.is_empty() {
                    "No mail is waiting.".into()
                } else {
                    mail.iter().map(whole).collect()
                }
            });
        }
        Command::List { narrowing, .. } if narrowing.is_set() => {
            let page: Page = hub.read(narrowing.query(&hub, Listed::Messages).await?).await?;
            app.out.show(&page.records, |messages| record::listing(messages, "No such messages."));
            point_to_earlier(app, page.earlier);
        }
        Command::List { narrowing, .. } => {
            let has_mail =
                hub.read::<Credential>(Query::Caller).await?.terms.scopes.contains(&Scope::Message);
            let mut messages = if has_mail { read_mail(&hub).await? } else { Vec::new() };
            let Page { records: latest, earlier, .. } =
                hub.read(narrowing.query(&hub, Listed::Messages).await?).await?;
            // Mail that still waits is listed however old it is.
            messages.retain(|waiting| latest.iter().all(|listed| listed.id != waiting.id));
            messages.extend(latest);
            app.out.show(&messages, |messages| record::listing(messages, "No messages."));
            point_to_earlier(app, earlier);
        }
        Command::Ack(Target { id }) => {
            let record = hub.record(&id).await?.id;
            app.out.show::<RecordView>(&hub.act(record.0, Acknowledge { record }).await?, |_| {
                "Acknowledged.".into()
            });
        }
    }
    Ok(())
}

async fn read_mail(hub: &Hub) -> Done<Vec<RecordView>> {
    Ok(hub.read_mail(usize::MAX).await?.0)
}

async fn send(app: &App, hub: &Hub, to: SessionName, args: SendArgs) -> Done {
    let SendArgs { session, id, reply_to, place: Place { project, task }, wake, text, .. } = args;
    let reply_to = match reply_to {
        Some(id) => Some(hub.record(&id).await?),
        None => None,
    };
    let session = match session {
        Some(id) => Some(hub.find::<SessionView>(&id, Some(Subject::Session)).await?),
        None => None,
    };
    let named = project.or(reply_to.as_ref().map(|earlier| earlier.project.clone()));
    let named = named.or(session.as_ref().map(|session| session.profile.project.clone()));
    // A retry goes where the first try went, even if a namesake has since started nearer by (R10).
    let first_try = match &id {
        Some(key) if named.is_none() => hub.read(Query::Sent { key: key.clone() }).await.ok(),
        _ => None,
    };
    let named = named.or(first_try.map(|first: RecordView| first.project));
    let project = hub.project(named.clone()).await?;
    let to = match hub.recipient(to, project, named.is_some()).await {
        Ok(to) => to,
        Err(error) => return Err(hub.with_candidates(error).await),
    };
    if wake {
        super::run::warn_of_slash_command(app.out, &text);
    }
    let command = delegator_core::Command::Send {
        project: to.project,
        task,
        to: to.name,
        session: session.map(|session| session.id).or(to.session),
        text,
        wake,
        reply_to: reply_to.map(|earlier| earlier.id),
    };
    let key = id.unwrap_or_else(mint::key);
    let sent: RecordView = match hub.submit_under(key.clone(), command).await {
        Ok(sent) => sent,
        Err(error @ LinkError::Refused(_)) => return Err(hub.with_candidates(error).await),
        Err(error) => return Err(inspect_if_unknown(error, text::word(&key))),
    };
    app.out.show(&sent, saved);
    Ok(())
}

/// One that is refused holds no other back. A session that has its message is no longer stopped, so
/// running this again reaches only those that are left.
async fn send_to_failed(app: &App, hub: &Hub, only: Option<Project>, text: String) -> Done {
    if text.trim().is_empty() {
        return Err(Refusal::Blank { what: "the message".into() }.into());
    }
    super::run::warn_of_slash_command(app.out, &text);
    let mut stops = hub.stops().await?;
    stops.retain(|stop| {
        stop.can_try_again() && only.as_ref().is_none_or(|only| *only == stop.project)
    });
    let (mut sent, mut refused) = (Vec::new(), Vec::new());
    for StopView { session, .. } in &stops {
        let waking = async { hub.wake(&hub.session_by_id(session.id).await?, text.clone()).await };
        match waking.await.map_err(Failure::from) {
            Ok(message) => {
                app.out.say(saved(&message));
                sent.push(message);
            }
            Err(Failure(problem)) => refused.push((&session.name, problem)),
        }
    }
    if let Some(failure) = Failure::of_some(&refused, stops.len()) {
        return Err(failure);
    }
    let place = only.map(|only| format!(" in project {only}")).unwrap_or_default();
    app.out.show(&sent, |sent| match sent[..] {
        [] => {
            format!("No running session{place} has a stop for a failed turn, so nothing was sent.")
        }
        _ => String::new(),
    });
    Ok(())
}

fn saved(sent: &RecordView) -> String {
    let to = text::or_dash(sent.message.as_ref().map(|message| &message.to));
    record::saved(&format!("Your message to {to}, in project {},", sent.project), sent)
}
