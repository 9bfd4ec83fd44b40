//! What each view depends on.

use crate::{
    query::{
        record::RecordView,
        view::{InboxItem, View},
    },
    state::touched::{Interest, Newcomers},
};

impl Interest {
    /// What can change this view. The default is anything at all.
    pub fn of(view: &View) -> Self {
        let mut interest = Self { newcomers: Newcomers::Nothing, ..Self::default() };
        match (view, view.interest()) {
            (View::Record(record), _) => interest.add(record),
            (View::Inbox(items), _) => {
                // Every event of a bridge counts as a newcomer, so those need no place here.
                interest.newcomers = Newcomers::WhatNeedsTheOwner;
                for item in items {
                    match item {
                        InboxItem::Record(record) => interest.add(record),
                        InboxItem::Stop(stop) => drop(interest.subjects.insert(stop.session.id.0)),
                        InboxItem::Bridge(_) => {}
                    }
                }
            }
            (_, Some(subject)) => drop(interest.subjects.insert(subject)),
            (_, None) => interest.newcomers = Newcomers::Anything,
        }
        interest
    }

    /// Whether it is that of a listing, which costs more to read again than one thing does.
    pub fn is_broad(&self) -> bool {
        self.newcomers != Newcomers::Nothing
    }

    fn add(&mut self, record: &RecordView) {
        self.subjects.insert(record.id.0);
        self.standings.extend(record.session.as_ref().map(|session| session.id));
    }
}
