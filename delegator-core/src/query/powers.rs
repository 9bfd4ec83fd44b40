//! A person who may only answer or decide is offered nothing else.

use crate::{
    access::Powers,
    model::record::Kind,
    offer::record::Offer,
    query::{
        record::RecordView,
        view::{InboxItem, Page, View},
    },
};

impl View {
    pub(crate) fn keep_offers_within(&mut self, powers: Powers) {
        let Powers::Replying { answers, decides } = powers else { return };
        let narrow = |record: &mut RecordView| {
            let may_reply = match record.kind {
                Kind::Question => answers,
                Kind::Permission => decides,
                Kind::Message => false,
            };
            let is_reply = |offer: &Offer| {
                use Offer::{Allow, Answer, Decline, Deny, TakeBack};
                matches!(offer, Answer | Decline | Allow | Deny | TakeBack)
            };
            record.offers.iter_mut().for_each(|all| all.retain(|it| may_reply && is_reply(it)));
        };
        match self {
            Self::Record(record) => narrow(record),
            Self::Records(records) | Self::Page(Page { records, .. }) => {
                records.iter_mut().for_each(narrow)
            }
            Self::Timeline(entries) => {
                entries.iter_mut().filter_map(|entry| entry.record.as_deref_mut()).for_each(narrow)
            }
            Self::Inbox(items) => items.iter_mut().for_each(|item| match item {
                InboxItem::Record(record) => narrow(record),
                InboxItem::Bridge(launch) => launch.offers.clear(),
                InboxItem::Stop(stop) => stop.offers.clear(),
            }),
            Self::Session(session) => session.offers.clear(),
            Self::Sessions(sessions) => sessions.iter_mut().for_each(|it| it.offers.clear()),
            Self::Launch(launch) => launch.offers.clear(),
            Self::Launches(launches) => launches.iter_mut().for_each(|it| it.offers.clear()),
            _ => {}
        }
    }
}
