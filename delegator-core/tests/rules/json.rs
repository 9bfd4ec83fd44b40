//! Whatever crosses the hub's API survives JSON, and its error codes stay as they are.

use std::{collections::BTreeSet, fmt::Debug};

use delegator_core::{
    Command, Id, LaunchId, Listed, Listing, Query, Refusal, Revoking, RevokingPerson, Saving,
    Scope, Search, Timeline, View, WorkingSet,
    testing::{self, Scenario, seeded},
};
use proptest::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::{
    partial_state::{caught_up, resolve},
    scene::*,
    scopes::every_command,
};

/// An enum's variants, as serde lists them when it is given one that it does not know.
pub(crate) fn variants<T: DeserializeOwned + Debug>(unknown: &str) -> BTreeSet<String> {
    let error = serde_json::from_str::<T>(unknown).unwrap_err().to_string();
    error.split('`').skip(3).step_by(2).map(Into::into).collect()
}

fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let json = serde_json::to_string(value).unwrap();
    assert_eq!(&serde_json::from_str::<T>(&json).unwrap(), value, "{json}");
}

pub(crate) fn queries() -> Vec<Query> {
    let (mut scene, ada) = started();
    let (id, session) = (scene.ask(&ada, testing::question()), ada.transport.session);
    let of_shop = |what| {
        let mut listing = Listing::of(what);
        listing.project = "shop".parse().ok();
        listing
    };
    vec![
        Query::Inbox,
        Query::Open,
        Query::Mail,
        Query::Recent { messages: false, before: None },
        Query::Recent { messages: true, before: Some(40) },
        Query::Record { id },
        Query::Trail { id },
        Query::Sent { key: "mail".parse().unwrap() },
        Query::Find { prefix: ada.launch.0.into(), among: None },
        Query::Find { prefix: "a".parse().unwrap(), among: Some(delegator_core::Subject::Record) },
        Query::Sessions { ended: true },
        Query::Session { name: "ada".into(), project: None },
        Query::History { session, after: None },
        Query::Board { project: "shop".parse().unwrap(), task: None, before: None },
        Query::Launches,
        Query::Credentials,
        Query::Caller,
        Query::Audit,
        Query::Administer,
        Query::Work,
        Query::List(of_shop(Listed::Requests)),
        Query::List(of_shop(Listed::Sessions)),
        Query::Timeline(Timeline::new(session, None)),
        Query::Revocation(Revoking::new(scene.attempts()[2].credential().unwrap())),
        Query::List(of_shop(Listed::Queue)),
        Query::Search(Search::default()),
        Query::Saved(Saving::new("mail".parse().unwrap())),
        Query::Presenter { project: "shop".parse().unwrap() },
        Query::RevocationOfPerson(RevokingPerson::new("kim".parse().unwrap())),
        Query::Counts,
        Query::Replier,
    ]
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_command_survives(command in testing::command()) {
        round_trip::<Command>(&command);
    }
}

#[test]
fn every_command_query_and_view_survives() {
    let (mut scene, commands) = every_command();
    let mut views = BTreeSet::new();
    for (caller, request) in &commands {
        round_trip(request);
        let outcome = scene.clone().given(caller, request.clone());
        round_trip(&outcome);
        views.insert(tag(&outcome.view));
        if matches!(request.command, Command::Post { .. } | Command::Capture { .. }) {
            scene.given(caller, request.clone());
        }
    }
    let (launch, identity) = (LaunchId(scene.mint()), Box::new(testing::identity("di")));
    scene.given(&owner(), Command::Present { launch, identity, approve: None });

    let mut set = caught_up(WorkingSet::default(), scene.log());
    for query in queries() {
        round_trip(&query);
        for caller in [Scenario::owner(), started().1.bridge] {
            match resolve(&mut set, scene.log(), |set| set.query(&caller, &query, scene.now())) {
                Ok(view) => {
                    round_trip(&view);
                    views.insert(tag(&view));
                }
                Err(refusal) => round_trip(&refusal),
            }
        }
    }
    assert_eq!(
        BTreeSet::from_iter(queries().iter().map(tag)),
        variants::<Query>(r#"{"type":"?"}"#)
    );
    assert_eq!(views, variants::<View>(r#""?""#));
}

#[test]
fn every_refusal_survives_and_keeps_its_code() {
    let id = Id::from_bytes([0xab; 16]);
    let fields = json!({
        "at": "2026-01-02T03:04:05.006Z", "scope": Scope::Execute, "project": "shop", "task": "checkout",
        "reason": "REASON", "why": "WHY", "what": "WHAT", "id": id, "record": id, "prefix": "ab",
        "matches": [id, id], "size": 9, "limit": 8, "is": "question", "needs": "permission",
        "kind": "question", "stage": "stale", "given": 1, "current": 2, "fields": 3, "field": 2,
        "bytes": 9, "choices": 2, "device": "desk", "name": "ada", "expected": "one",
        "announced": "two", "waiting": true, "version": "0.1", "person": "kim", "session": id,
    });
    let mut lines = Vec::new();
    for code in variants::<Refusal>(r#"{"code":"?"}"#) {
        let mut json = fields.clone();
        json["code"] = code.clone().into();
        if code == "wake_limit" {
            json["limit"] = "LIMIT".into();
        }
        if code == "outside_device" {
            json["given"] = "laptop".into();
        }
        if code == "limit_reached" {
            json["what"] = "open_records".into();
        }
        let refusal: Refusal = serde_json::from_value(json).unwrap();
        round_trip(&refusal);
        lines.push(format!("{code}: {refusal}"));
    }
    insta::assert_snapshot!("error_codes", lines.join("\n"));
}
