//! What a timeline holds, who may read it, and what it costs to open.

use delegator_core::{
    Acting, Action, ActionOutcome, AllowedBy, Asked, BlindSpot, Call, CallEnd, Command, Halt,
    Identity, Manner, News, Prompting, Query, Refusal, Scope, SessionView, Timeline, TimelineEntry,
    TimelineKind, TurnEnd, TurnOutcome, WorkingSet,
    limits::{PAGE_ITEMS_MAX, TEXT_BYTES_MAX},
    testing::{self, Running, Scenario},
};

use crate::{
    partial_state::{caught_up, resolve},
    scene::*,
};

fn command(text: &str) -> Call {
    Call::new("call", Action::Command { command: text.into(), folder: None })
}

fn ran(agent: &Running, asked: Asked) -> Command {
    let mut acting = Acting::new(agent.transport.session, command("rm x"));
    acting.end = Some(CallEnd::new(ActionOutcome::Ran, None, ""));
    acting.asked = asked;
    Command::CaptureAction(Box::new(acting))
}

fn timeline(scene: &Scenario, agent: &Running, after: Option<u64>) -> Vec<TimelineEntry> {
    read(scene, &owner(), Query::Timeline(Timeline::new(agent.transport.session, after))).unwrap()
}

fn ada_as_it_stands(scene: &Scenario, agent: &Running) -> SessionView {
    let name = agent.transport.session.to_string();
    read(scene, &owner(), Query::Session { name, project: None }).unwrap()
}

#[test]
fn it_has_everything_in_order() {
    let (mut scene, ada) = started();
    let session = ada.transport.session;
    scene.given(&ada.bridge, Command::CapturePrompt(Prompting::new(session, "Tidy up")));
    scene.given(&ada.bridge, Command::CaptureAction(Box::new(Acting::new(session, command("ls")))));
    scene.given(&ada.bridge, ran(&ada, Asked::No));
    scene.ask(&ada, testing::question());
    scene.given(&owner(), send("note", "ada", false));
    scene.given(&ada.bridge, Command::Gap { bytes: 9 });
    scene.given(&ada.bridge, Command::Capture { session, thread: None, text: "Done".into() });
    turn(&mut scene, &ada, TurnEnd::new(TurnOutcome::Finished, None));
    scene.given(&ada.bridge, exit());

    let kinds: Vec<_> = timeline(&scene, &ada, None).iter().map(|it| it.kind.as_str()).collect();
    assert_eq!(
        kinds.join(" "),
        "started prompt action result question message gap said turn_end ended"
    );
    assert_eq!(ada_as_it_stands(&scene, &ada).first_prompt.as_deref(), Some("Tidy up"));
    let stranger = scene.holder([Scope::Message]);
    let query = Query::Timeline(Timeline::new(session, None));
    assert!(read::<Vec<TimelineEntry>>(&scene, &stranger, query).is_err());
}

#[test]
fn a_bridge_cannot_credit_a_person_with_an_allow_that_they_did_not_give() {
    let (mut scene, ada) = started();
    let [allowed, denied, unclaimed] = [(); 3].map(|()| scene.ask(&ada, testing::permission()));
    for record in [allowed, unclaimed] {
        scene.given(&owner(), Command::Allow { record, choice: None });
    }
    scene.given(&owner(), Command::Deny { record: denied, reason: None });
    for record in [allowed, denied] {
        scene.given(&ada.bridge, claim(record));
    }
    for (asked, allowed_by, has_decider) in [
        (Asked::No, Some(AllowedBy::Provider), false),
        (Asked::Unknown, None, false),
        (Asked::By(allowed), Some(AllowedBy::Person), true),
        (Asked::By(denied), None, true),
        (Asked::By(unclaimed), None, false),
    ] {
        scene.given(&ada.bridge, ran(&ada, asked));
        let action = timeline(&scene, &ada, None).pop().unwrap().action.unwrap();
        assert_eq!((action.allowed_by, action.decided_by.is_some()), (allowed_by, has_decider));
    }
}

#[test]
fn a_session_says_why_its_timeline_may_lack_something() {
    let (mut scene, ada) = started();
    assert_eq!(ada_as_it_stands(&scene, &ada).blind_spots, [BlindSpot::UnreportedActions]);
    let mut manner = Manner::default();
    manner.sees_every_action = true;
    scene.given(&ada.bridge, Command::from(News::Announced(manner)));
    assert_eq!(ada_as_it_stands(&scene, &ada).blind_spots, []);
    scene.given(&ada.bridge, Command::Gap { bytes: 9 });
    scene.given(&ada.bridge, Command::Activity { working: true });
    scene.given(&owner(), Command::End { session: ada.transport.session, force: true });
    assert_eq!(ada_as_it_stands(&scene, &ada).blind_spots, [BlindSpot::Gap, BlindSpot::CutOff]);

    let identity = Identity { scopes: [Scope::Bridge].into(), ..testing::identity("bob") };
    let bob = scene.begin(identity).unwrap();
    assert_eq!(ada_as_it_stands(&scene, &bob).blind_spots, [BlindSpot::NoHistory]);
    let refusal = scene.when(&bob.bridge, ran(&bob, Asked::No));
    assert_eq!(refusal, Err(Refusal::MissingScope { scope: Scope::History }));
}

#[test]
fn an_action_is_cut_to_what_the_log_takes() {
    let (mut scene, ada) = started();
    let mut call = command(&"é".repeat(TEXT_BYTES_MAX));
    let capture = |call: &Call| {
        Command::CaptureAction(Box::new(Acting::new(ada.transport.session, call.clone())))
    };
    assert!(matches!(scene.when(&ada.bridge, capture(&call)), Err(Refusal::TooLarge { .. })));
    assert_eq!(call.trim(), TEXT_BYTES_MAX);
    scene.given(&ada.bridge, capture(&call));
}

#[test]
fn pages_leave_nothing_out() {
    let (mut scene, ada) = started();
    for _ in 0..PAGE_ITEMS_MAX {
        let (session, text) = (ada.transport.session, "Done".into());
        scene.given(&ada.bridge, Command::Capture { session, thread: None, text });
        scene.given(&ada.bridge, ran(&ada, Asked::No));
    }
    let mut all = timeline(&scene, &ada, Some(0));
    while let page @ [_, ..] = &timeline(&scene, &ada, all.last().map(|last| last.seq))[..] {
        all.extend_from_slice(page);
    }
    assert_eq!(all.len(), 2 * PAGE_ITEMS_MAX + 1);
    assert_eq!(all[0].kind, TimelineKind::Started);
    assert_eq!(timeline(&scene, &ada, None), all[PAGE_ITEMS_MAX + 1..]);
}

/// How much is read from the store is what makes opening slow, and it can be counted without a clock.
#[test]
fn opening_an_ended_session_reads_no_more_for_having_had_more_turns() {
    let entries_read = |turns: usize| {
        let (mut scene, ada) = started();
        for _ in 0..turns {
            turn(&mut scene, &ada, TurnEnd::new(TurnOutcome::Finished, None));
        }
        scene.given(&ada.bridge, exit());
        let query = Query::Timeline(Timeline::new(ada.transport.session, None));
        let (mut set, count) =
            (caught_up(WorkingSet::default(), scene.log()), std::cell::Cell::new(0));
        let view = resolve(&mut set, scene.log(), |set| {
            let result = set.query(&owner(), &query, scene.now());
            if let Err(Halt::Needs(lookup)) = &result {
                count.set(count.get() + crate::partial_state::filed(scene.log(), lookup).len());
            }
            result
        });
        view.unwrap();
        count.get()
    };
    assert_eq!(entries_read(300), entries_read(900));
}
