//! An agent's Markdown as a tree that the page draws, so that no text is ever parsed as HTML.

mod markdown;

use std::collections::BTreeMap;

use delegator_core::{
    Action, InboxItem, Page, Party, RecordView, StopReason, StopView, TimelineKind, View,
};

pub(super) use self::markdown::Piece;

/// The layout of each text in a view that an agent wrote for a person to read, under that text. A text
/// with none is to be shown as it is.
pub(super) fn of(view: &View) -> BTreeMap<String, Vec<Piece>> {
    let laid_out = |text: &str| Some((text.to_owned(), markdown::lay_out(text)?));
    prose_in(view).into_iter().flatten().filter_map(laid_out).collect()
}

fn prose_in(view: &View) -> Vec<Option<&str>> {
    match view {
        View::Record(record) => prose_of_record(record),
        View::Records(records) | View::Page(Page { records, .. }) => {
            records.iter().flat_map(prose_of_record).collect()
        }
        View::Inbox(items) => (items.iter())
            .flat_map(|item| match item {
                InboxItem::Record(record) => prose_of_record(record),
                InboxItem::Stop(stop) => vec![last_words(stop)],
                _ => Vec::new(),
            })
            .collect(),
        View::Timeline(entries) => (entries.iter())
            .flat_map(|entry| match &entry.record {
                Some(record) => prose_of_record(record),
                None => vec![(entry.kind == TimelineKind::Said).then_some(&*entry.text)],
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn prose_of_record(record: &RecordView) -> Vec<Option<&str>> {
    let mail = record.message.as_ref().filter(|message| message.from != Party::Owner);
    let plan = match record.permission.as_ref().map(|permission| &permission.request.action) {
        Some(Action::Plan(plan)) => Some(plan.as_str()),
        _ => None,
    };
    vec![record.context.as_deref(), mail.map(|mail| &*mail.text), plan]
}

/// The text of any other stop is an error or a prompt.
fn last_words(stop: &StopView) -> Option<&str> {
    stop.text.as_deref().filter(|_| stop.reason == StopReason::Finished)
}
