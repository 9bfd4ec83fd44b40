//! The inbox's items, for people.

use delegator_core::{InboxItem, Kind};

use super::{launch, permission, record, stop, table, text};

/// Its row under [`record::HEADING`].
pub(crate) fn row(item: &InboxItem) -> Option<[String; 7]> {
    let (kind, stage, project, session, about) = match item {
        InboxItem::Record(record) => return Some(record::row(record)),
        InboxItem::Bridge(launch) => {
            let (profile, name) = (&launch.identity.profile, launch.identity.name.as_ref());
            let about =
                format!("start {} in {} on {}", profile.provider, profile.folder, profile.device);
            (
                "bridge",
                launch.stage.to_string(),
                &profile.project,
                text::or_dash(name),
                text::line(&about),
            )
        }
        InboxItem::Stop(stop) => (
            "stop",
            stop::reason(stop),
            &stop.project,
            stop.session.name.to_string(),
            stop::summary(stop),
        ),
        _ => return None,
    };
    Some([
        item.id().short(),
        kind.into(),
        stage,
        text::age(item.created_at()),
        project.to_string(),
        session,
        about,
    ])
}

pub(crate) fn next(item: &InboxItem) -> Option<String> {
    match item {
        InboxItem::Record(record) if record.kind != Kind::Permission => record::next(record),
        InboxItem::Stop(stop) if !stop.proposes_plan => Some(stop::next(stop)),
        // A listing cuts long lines, so whatever would be allowed is to be read whole first.
        _ => Some(text::command(format!("show {}", item.id().short()))),
    }
}

/// All that the owner needs in order to deal with it: what they decide on, and then whatever else helps.
pub(crate) fn whole(item: &InboxItem) -> [String; 2] {
    let matter = match item {
        InboxItem::Record(found) if found.uncertainty.is_some() => record::full(found),
        InboxItem::Record(found) => {
            let Some(asked) = &found.permission else {
                return [
                    format!("{}\n{}", record::heading(found), record::body(found)),
                    String::new(),
                ];
            };
            let choices = table::columns(permission::choices(asked));
            return [
                format!("{}\n{}", record::heading(found), permission::request(asked)),
                format!("\n{choices}\n{}", record::last_words(found)).trim_end().into(),
            ];
        }
        InboxItem::Stop(found) => format!("{}\n{}", stop::heading(found), stop::body(found)),
        InboxItem::Bridge(found) => launch::full(found),
        _ => next(item).unwrap_or_default(),
    };
    [matter, String::new()]
}
