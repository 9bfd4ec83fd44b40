//! `inbox`: what needs the owner, as a listing, a stream or a live queue.

mod actions;
mod live;
mod queue;
mod screen;

use std::{collections::HashMap, io::IsTerminal};

use delegator_core::{
    Id, InboxItem, Listed, Need, Page, Query, SessionView, StopOffer, StopReason,
};
use futures::StreamExt;
use serde::Serialize;

use super::listing::{Narrowing, point_to_earlier};
use crate::{
    app::{App, Hub},
    hints::Done,
    output::{self, inbox, record, session, table, text},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// List the latest 200 questions and permissions instead, closed ones too
    #[arg(long)]
    all: bool,
    /// With --json, list the agents that have stopped too. People always see them
    #[arg(long, conflicts_with_all = ["all", "before"])]
    stops: bool,
    /// Stay, as a live queue in which one key deals with each item. Without a terminal, or with --json,
    /// print each item as it comes
    #[arg(long, conflicts_with_all = ["all", "before"])]
    follow: bool,
    #[command(flatten)]
    narrowing: Narrowing,
}

/// In a stream: an item that no longer needs the owner.
#[derive(Serialize)]
#[serde(tag = "kind", rename = "gone")]
struct Gone {
    id: Id,
}

pub(crate) async fn run(app: &App, Args { all, stops, follow, narrowing }: Args) -> Done {
    let hub = app.connect().await?;
    if all || narrowing.is_paging() {
        return past(app, &hub, &narrowing).await;
    }
    let what = match (app.out.json, stops) {
        (true, false) => Listed::Inbox,
        (true, true) => Listed::InboxWithStops,
        // People see what the page shows them.
        (false, _) => Listed::Queue,
    };
    let query = narrowing.query(&hub, what).await?;
    match follow {
        false => list(app, &hub, query, &narrowing).await,
        true if !app.out.json
            && super::picker::has_terminal()
            && std::io::stdout().is_terminal() =>
        {
            live::run(app, &hub, query).await
        }
        true => stream(app, &hub, query).await,
    }
}

/// Leaves out the replies that are on their way.
fn waiting(mut items: Vec<InboxItem>) -> Vec<InboxItem> {
    items.retain(InboxItem::needs_owner);
    items
}

async fn past(app: &App, hub: &Hub, narrowing: &Narrowing) -> Done {
    let page: Page = hub.read(narrowing.query(hub, Listed::Requests).await?).await?;
    let empty = match narrowing.is_set() {
        true => "There is no such question or permission.",
        false => "No agent has asked anything yet.",
    };
    app.out.show(&page.records, |records| record::listing(records, empty));
    point_to_earlier(app, page.earlier);
    Ok(())
}

async fn list(app: &App, hub: &Hub, query: Query, narrowing: &Narrowing) -> Done {
    let items = waiting(hub.read(query).await?);
    let empty = if narrowing.is_set() { "Nothing there needs you." } else { "Nothing needs you." };
    app.out.show(&items, |items| {
        table::listing(record::HEADING, items.iter().filter_map(inbox::row), empty)
    });
    if app.out.json {
        return Ok(());
    }
    // An agent that asks is held up, and one that has stopped is not.
    let at = items.iter().position(|item| !matches!(item, InboxItem::Stop(_))).unwrap_or(0);
    if let Some(next) = items.get(at).and_then(inbox::next) {
        let lead = if at == 0 { "Oldest first" } else { "Oldest that is not a stop" };
        app.out.say(format!("\n{lead}: {next}"));
    }
    let is_lost = |item: &&InboxItem| match item {
        InboxItem::Stop(stop) => {
            stop.reason == StopReason::Lost && stop.offers.contains(&StopOffer::Resume)
        }
        _ => false,
    };
    if items.iter().filter(is_lost).count() > 1 {
        app.out.say(format!(
            "To bring back the lost agents: {}",
            text::command("sessions resume --lost")
        ));
    }
    let sessions: Vec<SessionView> =
        hub.read(narrowing.query(hub, Listed::OpenSessions).await?).await?;
    sessions.iter().filter_map(session::trouble).for_each(|line| app.out.say(line));
    Ok(())
}

/// It ends when its reader does.
async fn stream(app: &App, hub: &Hub, query: Query) -> Done {
    let (mut changes, mut known) =
        (hub.follow::<Vec<InboxItem>>(query), HashMap::<Id, Need>::new());
    let mut is_away = false;
    while let Some(change) = changes.next().await {
        let items = match change {
            Err(error) if error.is_transient() => {
                if !std::mem::replace(&mut is_away, true) {
                    app.out.warn(&format!("the hub is out of reach ({error}); waiting for it"));
                }
                continue;
            }
            items => waiting(items?),
        };
        is_away = false;
        let before = std::mem::replace(
            &mut known,
            items.iter().map(|item| (item.id(), item.need())).collect(),
        );
        let new = items.iter().filter(|item| before.get(&item.id()) != Some(&item.need()));
        let gone = before.keys().filter(|id| app.out.json && !known.contains_key(id));
        let mut lines =
            gone.map(|id| text::json(&Gone { id: *id })).chain(new.map(
                |item| match app.out.json {
                    true => text::json(item),
                    false => inbox::row(item).unwrap_or_default().join("  "),
                },
            ));
        if !lines.all(|line| output::print(&line)) {
            break;
        }
    }
    Ok(())
}
