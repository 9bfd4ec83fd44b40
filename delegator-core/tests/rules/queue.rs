//! The queue keeps a dead agent and its undelivered answer before the owner until both are seen through.

use delegator_core::{
    AboutStop, Command, InboxItem, Listed, Listing, Offer, Query, RecordId, Request, StopOffer,
    StopView, TurnEnd, TurnOutcome,
    testing::{self, Running, Scenario},
};

use crate::scene::*;

/// Its stops, and each record with what that offers.
fn queue(scene: &Scenario) -> (Vec<StopView>, Vec<(RecordId, Vec<Offer>)>) {
    let (mut stops, mut records) = (Vec::new(), Vec::new());
    for item in read::<Vec<_>>(scene, &owner(), Query::List(Listing::of(Listed::Queue))).unwrap() {
        match item {
            InboxItem::Stop(stop) => stops.push(*stop),
            InboxItem::Record(record) => records.push((record.id, record.offers.unwrap())),
            other => panic!("{other:?}"),
        }
    }
    (stops, records)
}

/// An agent that died with two answers saved and not delivered.
fn lost_with_answers() -> (Scenario, Running, [RecordId; 2]) {
    let (mut scene, ada) = started();
    scene.given(&ada.bridge, Command::Activity { working: true });
    let asked = [(); 2].map(|()| scene.ask(&ada, testing::question()));
    scene.ask(&ada, testing::permission());
    asked.iter().for_each(|id| drop(scene.given(&owner(), answer(*id))));
    assert_eq!(queue(&scene).1.len(), 3, "a reply on its way is still in the queue");
    scene.given(&ada.bridge, exit());
    (scene, ada, asked)
}

#[test]
fn a_lost_agent_is_offered_resume_and_then_forward() {
    let (mut scene, ada, [first, second]) = lost_with_answers();
    let (lost, records) = queue(&scene);
    assert_eq!(lost[0].offers, [StopOffer::Resume, StopOffer::Dismiss]);
    assert_eq!(records, [first, second].map(|id| (id, vec![Offer::Resume])));

    let ada = scene.begin(resuming(&ada)).unwrap();
    let (idle, records) = queue(&scene);
    assert_eq!((idle[0].id, idle[0].resumed, idle[0].expected), (lost[0].id, true, true));
    assert_eq!(idle[0].offers, [StopOffer::Reply, StopOffer::Dismiss]);
    assert_eq!(records, [first, second].map(|id| (id, vec![Offer::Forward])));
    assert_eq!(stops(scene.log(), scene.now()), [], "scripts are shown no stop of a resumed agent");

    let command = Command::Forward { record: first };
    scene.given(&owner(), Request { id: Some("forward".parse().unwrap()), command });
    assert_eq!(queue(&scene), (vec![], vec![(second, vec![Offer::Forward])]));

    turn(&mut scene, &ada, TurnEnd::new(TurnOutcome::Finished, None));
    assert_eq!(queue(&scene).1, []);
    scene.verify().unwrap();
}

#[test]
fn dismissing_the_stop_takes_what_it_left_out_too() {
    for is_resumed in [false, true] {
        let (mut scene, ada, _) = lost_with_answers();
        if is_resumed {
            scene.begin(resuming(&ada)).unwrap();
        }
        let stop = queue(&scene).0[0].id;
        scene.given(&owner(), Command::Dismiss(AboutStop::new(ada.transport.session, Some(stop))));
        assert_eq!(queue(&scene), (vec![], vec![]));
        scene.verify().unwrap();
    }
}

#[test]
fn an_agent_that_is_lost_again_still_has_its_answers_waiting() {
    let (mut scene, ada, asked) = lost_with_answers();
    let ada = scene.begin(resuming(&ada)).unwrap();
    scene.given(&ada.bridge, exit());
    assert_eq!(queue(&scene).1, asked.map(|id| (id, vec![Offer::Resume])));
}
