//! A record, a session and a bridge offer what their owner could do, and an older client is told nothing of offers.

use std::{cell::RefCell, collections::BTreeSet};

use delegator_core::{
    AboutStop, Answer, Command, Fact, FieldKind, LaunchOffer, LaunchView, Listed, Listing, Next,
    Offer, Party, Query, Record, RecordView, Refusal, Request, Scope, Session, SessionOffer,
    SessionView, State, TakingBack, TooManyRequests, View, WireVersion, WorkingSet,
    testing::{self, commands, seeded},
};
use proptest::test_runner::TestRunner;

use crate::{
    partial_state::{caught_up, resolve},
    scene::*,
};

/// The command behind an offer.
fn carrying_out(offer: Offer, state: &State, asked: &Record) -> Request {
    let record = asked.id;
    let command = match offer {
        Offer::Answer => {
            let fields = asked
                .question()
                .iter()
                .flat_map(|question| &question.fields)
                .map(|field| {
                    let option = field.options.first().filter(|_| field.kind != FieldKind::Secret);
                    option.map_or("1".into(), |option| option.label.clone())
                })
                .collect::<Vec<_>>();
            Command::Answer { record, revision: None, answer: Answer::of(fields) }
        }
        Offer::Decline => Command::Decline { record },
        Offer::Allow => Command::Allow { record, choice: Some(0) },
        Offer::Deny => Command::Deny { record, reason: None },
        Offer::TakeBack => {
            Command::TakeBack(TakingBack::new(record, asked.receipts.last().unwrap()))
        }
        Offer::Acknowledge => Command::Acknowledge { record },
        Offer::Abandon => abandon(record),
        Offer::Forward => Command::Forward { record },
        Offer::Reconcile => {
            let mut command = reconcile(record, Fact::Inconclusive);
            if let (Command::Reconcile { device, .. }, Some(id)) = (&mut command, asked.session()) {
                device.clone_from(&state.session(id).unwrap().profile.device);
            }
            command
        }
        Offer::Reply | Offer::Wake => {
            let Some(Party::Session { id, name }) = asked.message().map(|mail| &mail.from) else {
                panic!("only a session can be replied to");
            };
            Command::Send {
                project: asked.opening.project.clone(),
                task: None,
                to: name.clone(),
                session: Some(*id),
                text: "Thanks".into(),
                wake: offer == Offer::Wake,
                reply_to: Some(record),
            }
        }
        other => panic!("{other} has no command here"),
    };
    Request { id: Some("the offer".parse().unwrap()), command }
}

/// Whether the rules take an offer's command, and it does what the offer says.
fn would_work(offer: Offer, state: &State, record: &Record) -> bool {
    let is_to_owner = record.message().is_some_and(|mail| mail.to == Party::Owner);
    let is_from_session =
        record.message().is_some_and(|mail| matches!(mail.from, Party::Session { .. }));
    let is_useful = match offer {
        // Once a part has been read, it only records a wish.
        Offer::TakeBack => record.read_bytes == 0 && !is_to_owner,
        Offer::Reply | Offer::Wake => record.open && is_to_owner && is_from_session,
        Offer::Reconcile => record.open,
        _ => true,
    };
    let at = record.receipts[0].at;
    is_useful
        && state
            .decide(&owner(), &carrying_out(offer, state, record), at)
            .is_ok_and(|decision| !decision.entries().is_empty())
}

#[test]
fn a_record_offers_exactly_what_would_work() {
    let seen = RefCell::new(BTreeSet::new());
    let check = |story: Vec<testing::Attempt>| {
        let mut whole = WorkingSet::default();
        walk(&story, |moment| {
            let Ok((decision, _)) = moment.result else { return };
            decision.entries().iter().for_each(|entry| whole.apply(entry));
            for record in moment.after.records() {
                let view =
                    whole.query(&owner(), &Query::Record { id: record.id }, moment.attempt.at);
                let view = RecordView::try_from(view.unwrap()).unwrap();
                let session = record.session().and_then(|id| moment.after.session(id));
                let has_ended = session.is_some_and(|it| !it.is_open() && !it.observed);
                for &offer in Offer::ALL {
                    let works = match offer {
                        // No command does this, but a bridge.
                        Offer::Resume => has_ended && view.next == Some(Next::Forward),
                        _ => would_work(offer, moment.after, record),
                    };
                    assert_eq!(view.is_offered(offer), works, "{offer} on {record:#?}");
                    seen.borrow_mut().extend(works.then_some(offer));
                }
            }
        });
        Ok(())
    };
    TestRunner::new(seeded(48)).run(&commands(160), check).unwrap();
    assert_eq!(Vec::from_iter(seen.take()), Offer::ALL, "some offer was never made");
}

/// The command behind a session's offer; none where a bridge has to be started.
fn acting_on(offer: SessionOffer, Session { id, name, profile, .. }: &Session) -> Option<Command> {
    Some(match offer {
        SessionOffer::Wake | SessionOffer::Mail => Command::Send {
            project: profile.project.clone(),
            task: None,
            to: name.clone(),
            session: Some(*id),
            text: "Go on".into(),
            wake: offer == SessionOffer::Wake,
            reply_to: None,
        },
        SessionOffer::ImplementPlan => Command::ImplementPlan(AboutStop::new(*id, None)),
        SessionOffer::Interrupt => Command::Interrupt { session: *id },
        SessionOffer::End => Command::End { session: *id, force: false },
        SessionOffer::ForceEnd => Command::End { session: *id, force: true },
        _ => return None,
    })
}

#[test]
fn whatever_a_session_or_a_bridge_offers_would_work() {
    let (of_sessions, of_bridges) = (RefCell::new(BTreeSet::new()), RefCell::new(BTreeSet::new()));
    let check = |story: Vec<testing::Attempt>| {
        let mut whole = WorkingSet::default();
        walk(&story, |moment| {
            let Ok((decision, _)) = moment.result else { return };
            decision.entries().iter().for_each(|entry| whole.apply(entry));
            let (state, at) = (moment.after, moment.attempt.at);
            let assert_works = |command: Command| {
                let request = Request { id: Some("the offer".parse().unwrap()), command };
                let decided = state.decide(&owner(), &request, at);
                assert!(decided.is_ok_and(|it| !it.entries().is_empty()), "{request:?}");
            };
            for session in state.sessions() {
                let mut listing = Listing::of(Listed::Sessions);
                listing.session = Some(session.id);
                let listed = whole.query(&owner(), &Query::List(listing), at).unwrap();
                let view = Vec::<SessionView>::try_from(listed).unwrap().remove(0);
                view.offers.iter().filter_map(|it| acting_on(*it, session)).for_each(assert_works);
                of_sessions.borrow_mut().extend(view.offers);
            }
            let launches = whole.query(&owner(), &Query::Launches, at).unwrap();
            for LaunchView { id: launch, offers, .. } in Vec::try_from(launches).unwrap() {
                for offer in &offers {
                    match offer {
                        LaunchOffer::Start => assert_works(Command::Start { launch }),
                        LaunchOffer::Refuse => assert_works(Command::RevokeGrant { launch }),
                        _ => {
                            assert_works(Command::Grant { launch, scopes: [Scope::Bridge].into() })
                        }
                    }
                }
                of_bridges.borrow_mut().extend(offers);
            }
        });
        Ok(())
    };
    TestRunner::new(seeded(48)).run(&commands(160), check).unwrap();
    assert_eq!(Vec::from_iter(of_sessions.take()), SessionOffer::ALL);
    assert_eq!(Vec::from_iter(of_bridges.take()), LaunchOffer::ALL);
}

#[test]
fn only_an_agent_with_work_is_offered_an_interrupt() {
    let (mut scene, ada) = started();
    for working in [false, true, false] {
        scene.given(&ada.bridge, Command::Activity { working });
        let all: Vec<SessionView> =
            read(&scene, &owner(), Query::Sessions { ended: false }).unwrap();
        assert_eq!(all[0].offers.contains(&SessionOffer::Interrupt), working);
    }
}

#[test]
fn the_first_wire_version_gets_no_offers_and_no_newer_refusal() {
    let (mut scene, ada) = started();
    let id = scene.ask(&ada, testing::question());
    let mut set = caught_up(WorkingSet::default(), scene.log());
    let recent = Query::Recent { messages: false, before: None };
    for query in [Query::Inbox, Query::Open, recent, Query::Record { id }] {
        let mut view: View =
            resolve(&mut set, scene.log(), |set| set.query(&owner(), &query, scene.now())).unwrap();
        let mut has_offers_for = |version: WireVersion| {
            version.restrict(&mut view);
            serde_json::to_string(&view).unwrap().contains("offers")
        };
        assert!(has_offers_for(WireVersion::CURRENT), "{query:?}");
        assert!(!has_offers_for(WireVersion::FIRST), "{query:?}");
    }
    let newer = Refusal::TooManyRequests(TooManyRequests::new(1, true));
    assert!(WireVersion::CURRENT.has(&newer) && !WireVersion::FIRST.has(&newer));
    assert!(WireVersion::FIRST.has(&Refusal::NoGrant));
}
