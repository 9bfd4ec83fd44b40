//! One kill: aim, strike, recover as the owner would, and compare the receipt with the truth.

use std::{
    fs,
    sync::Arc,
    time::{Duration, Instant},
};

use delegator_adapters::{
    Link,
    client::HubClient,
    scripted_model::{Gate, Step},
};
use delegator_core::{Channel, Page, Query, RecordView, SessionView, Stage, Token};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{
    bridge::Bridge,
    plan::{Delivery, Moment, Plan, Victim},
};
use crate::{
    rig::{Rig, ask},
    support::{Running, eventually, id, is_running, stages},
};

/// Only a trial that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(90);
/// Stands for the stage of a message that was refused, because its session had already ended.
const NEVER_SAVED: &str = "never saved";

#[derive(Debug)]
pub(super) struct Outcome {
    pub(super) after_kill: String,
    pub(super) at_last: String,
    pub(super) forwarded: bool,
    /// From a bridge's kill until its generation was recorded as ended.
    pub(super) noticed: Option<Duration>,
}

/// It takes an idle session, and leaves one.
pub(super) fn run(rig: &Rig, bridge: &mut Bridge, plan: &Plan) -> Outcome {
    let (record, command) = prepare(rig, plan);
    let session = rig.session(rig.agent);
    let thought = Gate::default();
    if plan.after == Moment::ModelThinking {
        rig.model.play([Step::say("Done.").after(&thought)]);
    }
    let (mut reply, noticed) = strike(rig, plan, &session, &command);
    thought.open();
    let look = || {
        let shown = rig.json_command(&["show", &record]).output().unwrap();
        serde_json::from_slice::<Value>(&shown.stdout).unwrap()
    };
    let stage = |record: &Value| record["stage"].as_str().unwrap_or(NEVER_SAVED).to_owned();

    if plan.victim == Victim::Hub {
        reply.succeeds();
        assert!(!stages(&rig.reach(&record, "completed")).contains(&"uncertain"));
        let now = rig.session_with("status", "idle");
        assert_eq!(now["generation"], session["generation"]);
        assert!(is_running(&session["agent_process"]));
    } else {
        let is_saved = reply.status() == Some(0);
        bridge.exits(rig);
        assert_eq!(rig.session_with("open", false)["ending"]["proved"], true);
        assert!(!is_running(&session["agent_process"]), "the agent outlived its generation");
        let saved = look()["receipts"].as_array().is_some_and(|receipts| {
            receipts
                .iter()
                .any(|receipt| receipt["stage"] == "answered" || receipt["stage"] == "saved")
        });
        assert_eq!(is_saved, saved, "{}", reply.output());
    }
    let after_kill = stage(&look());
    settle(rig);
    let got_in_time = rig.model_got(&plan.marker());

    if plan.victim != Victim::Hub {
        rig.model.clear();
        bridge.resume(rig, &session);
    }
    // Whatever a resumed agent would still give its model, it gives in this turn.
    rig.reach(&rig.wake("Where were we?"), "completed");
    let last = look();
    judge(rig, plan, &last, got_in_time);

    let forwarded = last["next"] == "forward" && last["stage"] != "abandoned";
    if forwarded {
        rig.reach(&id(&rig.json(&["questions", "forward", &record])), "completed");
        assert_eq!(rig.model.count(&plan.marker()), 1, "{last:#}");
    }
    Outcome { after_kill, at_last: stage(&last), forwarded, noticed }
}

/// The record's id, and the command that delivers to it.
fn prepare(rig: &Rig, plan: &Plan) -> (String, Vec<String>) {
    rig.session_with("status", "idle");
    let (marker, call) = (plan.marker(), format!("call_{}", plan.number));
    let pending = |step| {
        rig.model.play([step]);
        rig.wake("Next.");
        rig.next_pending()
    };
    let permission = || pending(Step::run(&call, format!("mktemp {marker}.XXXXXX")));
    let record = match plan.delivery {
        Delivery::Answer => pending(ask(&call)),
        Delivery::Allow | Delivery::Deny => permission(),
        Delivery::Wake => call.clone(),
    };
    let command: &[&str] = match plan.delivery {
        Delivery::Answer => &["questions", "answer", &record, &marker],
        Delivery::Allow => &["permissions", "allow", &record],
        Delivery::Deny => &["permissions", "deny", &record],
        Delivery::Wake => {
            &["messages", "send", "--wake", "--to", rig.agent, "--id", &record, &marker]
        }
    };
    (record.clone(), command.iter().map(|&word| word.into()).collect())
}

/// Runs the command, and kills at the planned moment. It watches the hub from this process,
/// because starting a command to do so would take longer than the delivery.
fn strike(
    rig: &Rig,
    plan: &Plan,
    session: &Value,
    command: &[String],
) -> (Running, Option<Duration>) {
    let hub = rig.hub();
    let victim = match plan.victim {
        Victim::Bridge => &session["bridge_process"],
        Victim::Agent => &session["agent_process"],
        Victim::Hub => &hub["process"],
    };
    assert!(is_running(victim));
    let pid = Pid::from_raw(victim["pid"].as_i64().unwrap().try_into().unwrap()).unwrap();
    let token = Token::new(fs::read_to_string(rig.home().join("owner.token")).unwrap().trim());
    let client = HubClient::remote(hub["url"].as_str().unwrap(), false, token, Channel::Api);
    let link: Arc<dyn Link> = Arc::new(client.unwrap());

    let striking = async {
        let messages = plan.delivery == Delivery::Wake;
        let recent = || Query::Recent { messages, before: None };
        let known = link.read::<Page>(recent()).await.unwrap().records.len();
        let index = if messages { known } else { known - 1 };
        let reached = async |stages: &[Stage]| {
            let has_one =
                |record: &RecordView| stages.iter().any(|&stage| record.has_reached(stage));
            let is_there = |page: &Page| page.records.get(index).is_some_and(has_one);
            link.read_until(recent(), is_there).await.unwrap();
        };
        let requests = rig.model.requests().len();

        let reply = rig.start(&command.iter().map(String::as_str).collect::<Vec<_>>());
        match plan.after {
            Moment::CommandStarted => {}
            Moment::Saved => reached(&[Stage::Answered, Stage::Saved]).await,
            Moment::Claimed => reached(&[Stage::Submitted]).await,
            Moment::Acknowledged => reached(&[Stage::NativeAcknowledged]).await,
            Moment::ModelAsked | Moment::ModelThinking => rig.model.requested(requests + 1).await,
        }
        // The runtime's own timer is too coarse.
        std::thread::sleep(plan.delay);
        kill_process(pid, Signal::KILL).unwrap();

        let killed = Instant::now();
        if plan.victim == Victim::Bridge {
            link.read_until(Query::Sessions { ended: false }, Vec::<SessionView>::is_empty)
                .await
                .unwrap();
        }
        (reply, (plan.victim == Victim::Bridge).then(|| killed.elapsed()))
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let struck =
        runtime.block_on(async { tokio::time::timeout(PATIENCE, striking).await }).unwrap();
    eventually("the victim to die", || (!is_running(victim)).then_some(()));
    struck
}

/// Takes each Uncertain record's next step, until nothing is left in the inbox.
fn settle(rig: &Rig) {
    for record in rig.json(&["inbox"]).as_array().unwrap() {
        assert_eq!(record["next"], "reconcile", "{record:#}");
        let reconciled = rig.json(&["reconcile", &id(record)]);
        if reconciled["open"] == true {
            assert_eq!(reconciled["next"], "abandon", "{reconciled:#}");
            rig.json(&["reconcile", &id(record), "--abandon", "History proves nothing."]);
        }
    }
    assert_eq!(rig.json(&["inbox"]), Value::Array(Vec::new()));
}

/// `got_in_time` says that the model had the marker before any resume.
fn judge(rig: &Rig, plan: &Plan, record: &Value, got_in_time: bool) {
    let marker = plan.marker();
    let stage = record["stage"].as_str().unwrap_or(NEVER_SAVED);
    let is_undelivered = ["stale", "not_delivered", "withdrawn", NEVER_SAVED].contains(&stage);
    if stage != NEVER_SAVED {
        assert_eq!(record["open"], false, "{record:#}");
        let claims = stages(record).into_iter().filter(|&stage| stage == "submitted");
        assert!(claims.count() <= 1, "{record:#}");
    }

    let (deliveries, in_time) = if matches!(plan.delivery, Delivery::Answer | Delivery::Wake) {
        let requests = rig.model.requests();
        (requests.iter().map(|request| request.count(&marker)).max().unwrap(), got_in_time)
    } else {
        // Each run of the command makes a file of its own.
        let names = fs::read_dir(&rig.folder).unwrap().map(|entry| entry.unwrap().file_name());
        let runs = names.filter(|name| name.to_string_lossy().starts_with(&marker)).count();
        let is_forbidden =
            plan.delivery == Delivery::Deny || record["permission"]["outcome"] == "did_not_run";
        assert!(runs == 0 || !is_forbidden, "it ran: {record:#}");
        (runs, runs == 1 || plan.delivery == Delivery::Deny)
    };
    assert!(deliveries <= 1, "delivered {deliveries} times: {record:#}");
    assert!(stage != "completed" || in_time, "completed, and never arrived: {record:#}");
    assert!(!is_undelivered || deliveries == 0, "{stage}, and yet it arrived: {record:#}");
}
