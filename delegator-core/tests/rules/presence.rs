//! Noticing that a bridge has gone, on a pretend clock.

use std::time::Duration;

use delegator_core::{
    Command, Liveness, Presence, SessionView, Timestamp, Transport, Whereabouts,
    limits::ABSENCE_MAX, testing::Scenario,
};

use crate::scene::*;

const START: Timestamp = Timestamp::from_millis(0);

/// A running generation that is expected, and its session as it stands after `then`.
fn expected(then: impl FnOnce(Transport) -> Command) -> (Presence, Transport, SessionView) {
    let (mut scene, ada) = started();
    let session = scene.given(&owner(), then(ada.transport)).view.try_into().unwrap();
    let mut presence = Presence::default();
    presence.expect(ada.transport, START);
    (presence, ada.transport, session)
}

fn running() -> (Presence, Transport, SessionView) {
    expected(|transport| Command::Interrupt { session: transport.session })
}

/// Jumps from deadline to deadline until there is a command, and gives it with its time.
fn first_command(
    presence: &mut Presence,
    session: &SessionView,
    whereabouts: Whereabouts,
) -> Option<(Duration, Command)> {
    loop {
        let now = presence.next_deadline()?;
        let transport = presence.take_due(now).unwrap();
        if let Some(command) = presence.looked(transport, session, whereabouts, now) {
            return Some((now.since(START), command));
        }
    }
}

#[test]
fn an_absent_bridge_is_unreachable_after_ten_seconds_and_no_sooner() {
    for whereabouts in [Whereabouts::Here, Whereabouts::Elsewhere] {
        let (mut presence, transport, session) = running();
        let unreachable = Command::Presence { transport, reachable: false };
        let found = first_command(&mut presence, &session, whereabouts);
        assert_eq!(found, Some((ABSENCE_MAX, unreachable)));
    }
}

#[test]
fn a_bridge_is_absent_only_from_when_its_last_query_closes() {
    let (mut presence, transport, session) = running();
    assert_eq!(presence.arrived(transport, Liveness::Live), None);
    assert_eq!(presence.arrived(transport, Liveness::Live), None);
    presence.left(transport, START);
    assert_eq!(presence.next_deadline(), None);

    let hour = Duration::from_secs(3600);
    presence.left(transport, START.after(hour));
    let (after, _) = first_command(&mut presence, &session, Whereabouts::Elsewhere).unwrap();
    assert_eq!(after, hour + ABSENCE_MAX);
}

#[test]
fn a_return_makes_it_live_and_voids_a_look_that_is_under_way() {
    let (mut presence, transport, session) = running();
    let late = START.after(ABSENCE_MAX);
    assert_eq!(presence.take_due(late), Some(transport));
    assert_eq!(presence.take_due(late), None);

    let live = Command::Presence { transport, reachable: true };
    assert_eq!(presence.arrived(transport, Liveness::Unreachable), Some(live));
    presence.left(transport, late);
    assert_eq!(presence.looked(transport, &session, Whereabouts::Here, late), None);
}

#[test]
fn a_failed_look_is_tried_again() {
    let (mut presence, transport, _) = running();
    let now = presence.next_deadline().unwrap();
    presence.take_due(now);
    assert_eq!(presence.next_deadline(), None);
    presence.look_failed(transport, now);
    assert!(presence.next_deadline() > Some(now));
}

#[test]
fn a_return_that_could_not_be_recorded_is_tried_again() {
    let (mut scene, ada) = started();
    let transport = ada.transport;
    scene.given(&owner(), Command::Presence { transport, reachable: false });
    let interrupt = Command::Interrupt { session: transport.session };
    let session = scene.given(&owner(), interrupt).view.try_into().unwrap();
    let mut presence = Presence::default();
    let live = presence.arrived(transport, Liveness::Unreachable).unwrap();

    presence.look_failed(transport, START);

    let (_, retried) = first_command(&mut presence, &session, Whereabouts::Elsewhere).unwrap();
    assert_eq!(retried, live);
    assert_eq!(presence.next_deadline(), None);
}

#[test]
fn a_generation_ended_on_the_owners_word_is_followed_only_where_proof_can_come() {
    let forced = |transport: Transport| Command::End { session: transport.session, force: true };
    let (mut presence, _, session) = expected(forced);
    assert!(first_command(&mut presence.clone(), &session, Whereabouts::Here).is_some());
    assert_eq!(first_command(&mut presence, &session, Whereabouts::Elsewhere), None);
}

#[test]
fn a_generation_that_the_host_began_is_not_expected_to_ask_for_work() {
    let mut scene = Scenario::default();
    scene.start("ada");
    let mut presence = Presence::default();
    scene.log().iter().for_each(|entry| presence.saved(entry, START));
    assert_eq!(presence.next_deadline(), None);

    for mut entry in scene.log().iter().cloned() {
        entry.by.channel = delegator_core::Channel::Cli;
        presence.saved(&entry, START);
    }
    assert!(presence.next_deadline().is_some());
}

#[test]
fn evidence_from_a_returning_bridge_is_not_doubted_again() {
    use delegator_core::{Command, Fact, Stage, testing};

    use crate::scene::{answer, claim, observe, owner, started};

    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::question());
    scene.given(&owner(), answer(record));
    scene.given(&ada.bridge, claim(record));
    let absent = Command::Presence { transport: ada.transport, reachable: false };
    scene.given(&owner(), absent.clone());
    scene.given(&ada.bridge, observe(record, Fact::Accepted));
    scene.given(&owner(), absent);
    assert_eq!(scene.stages(record)[3..], [Stage::Uncertain, Stage::NativeAcknowledged]);
}
