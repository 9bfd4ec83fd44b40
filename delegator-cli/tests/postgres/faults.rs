//! Faults at each commit of a delivery, judged by what the agent was given.
//!
//! With `--nocapture` it prints each trial, and how long no hub was serving.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    time::Instant,
};

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    line::{Connection, Moment},
    rig::{self, Rig},
    scripts::{agent, ask, question, script},
    support::{DELEGATOR, World, eventually, signal, stages},
    team::Team,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    KillHub,
    PauseHub,
    StopDatabase,
    CutConnection,
}

/// The commit to strike at: the answer, the claim, the acknowledgement or the completion.
#[derive(Clone, Copy, Debug)]
struct Plan {
    fault: Fault,
    commit: usize,
    moment: Moment,
}

const FAULTS: [Fault; 4] =
    [Fault::KillHub, Fault::PauseHub, Fault::StopDatabase, Fault::CutConnection];

impl Plan {
    /// Thirty-two in a row have each fault at each commit and each moment.
    fn numbered(number: usize) -> Self {
        let moment = [Moment::Sent, Moment::Saved][(number / 4 + number / 16) % 2];
        Self { fault: FAULTS[number % 4], commit: number / 4 % 4, moment }
    }
}

/// Gives a reply to a record, strikes, and recovers as an operator would. The record then has to complete.
fn trial(team: &mut Team, plan: Plan, record: &str, reply: &[&str]) {
    let (victim, kept_head) = (team.settled(), team.head());
    let doomed =
        team.desk.json(&["credentials", "issue", "--label", "doomed", "--scope", "owner,message"]);
    let (pid, cluster) = (team.hubs[victim].process.pid(), team.cluster.clone());
    let struck =
        team.hubs[victim].line.arm(plan.commit, plan.moment, move |connection: &Connection| {
            match plan.fault {
                Fault::KillHub => signal("KILL", pid),
                Fault::PauseHub => signal("STOP", pid),
                Fault::StopDatabase => {
                    cluster.stop_immediately();
                    connection.cut();
                }
                Fault::CutConnection => connection.cut(),
            }
        });
    let mut replying = team.desk.start(reply);
    struck();
    let since = Instant::now();
    if plan.fault == Fault::StopDatabase {
        team.cluster.restart();
    }
    match plan.fault {
        Fault::KillHub | Fault::PauseHub => team.hubs[1 - victim].becomes("active"),
        Fault::StopDatabase | Fault::CutConnection => drop(team.settled()),
    }
    let outage = since.elapsed();
    let status = replying.status();
    match plan.fault {
        Fault::KillHub => team.hubs[victim].restart(),
        Fault::PauseHub => wake(team, victim, &doomed),
        Fault::StopDatabase | Fault::CutConnection => {}
    }

    let is_saved = stages(&team.desk.json(&["show", record])).contains(&"answered");
    match status {
        Some(0) => assert!(is_saved, "{plan:?}: a saved reply was lost"),
        Some(1) => assert!(!is_saved, "{plan:?}: it was saved, and yet {}", replying.output()),
        _ => assert_eq!(status, Some(3), "{plan:?}: {}", replying.output()),
    }
    if !is_saved {
        team.desk.json(reply);
    }
    let done = team.desk.reach(record, "completed");
    for once in ["answered", "submitted", "completed"] {
        assert_eq!(
            stages(&done).iter().filter(|stage| **stage == once).count(),
            1,
            "{plan:?}: {done:#}"
        );
    }
    team.auditing(&["log", "verify", "--head", &kept_head]);
    println!(
        "{plan:?}: serving after {outage:.1?}; the reply's exit status was {status:?}; {:?}",
        stages(&done)
    );
}

/// Revokes a token while the old hub sleeps, and has requests with it waiting when that hub wakes.
fn wake(team: &Team, victim: usize, doomed: &Value) {
    let (hub, token) = (&team.hubs[victim], doomed["token"].as_str().unwrap());
    let successor = team.hubs[1 - victim].url.as_str();
    team.desk.json(&["--hub", successor, "credentials", "revoke", doomed["id"].as_str().unwrap()]);
    let post =
        json!({ "command": { "type": "post", "project": "shop", "text": "from the old hub" } });
    let waiting = [("queries", json!({ "query": { "type": "inbox" } })), ("commands", post)].map(|(route, body)| {
        let (mut stream, body) = (TcpStream::connect(&hub.url["http://".len()..]).unwrap(), body.to_string());
        let head = format!("host: localhost\r\nconnection: close\r\nauthorization: Bearer {token}\r\ncontent-length: {}", body.len());
        stream.write_all(format!("POST /v1/{route} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes()).unwrap();
        stream
    });
    signal("CONT", hub.process.pid());
    for mut stream in waiting {
        let mut reply = String::new();
        // It may also hang up.
        let _ = stream.read_to_string(&mut reply);
        assert!(reply.is_empty() || reply.starts_with("HTTP/1.1 503"), "{reply}");
    }
    hub.becomes("standby");
    assert_eq!(team.desk.json(&["board", "list", "--project", "shop"]), json!([]));
}

fn assert_log_is_lawful(team: &Team) {
    assert_eq!(team.auditing(&["log", "replay"])["violations"], json!([]));
}

/// One agent and one bridge live through all of these.
fn with_the_scripted_agent(numbers: std::ops::Range<usize>) {
    let (mut team, mut device) = (Team::start(), World::new());
    device.env.extend(team.variables());
    // It keeps a copy of every write. Another process saves it, so that no fork here holds it open.
    let (path, wrapper) = (
        device.path("agent"),
        format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && exec {DELEGATOR} --version\ntee -a ~/written | {DELEGATOR} \"$@\"\n"
        ),
    );
    let save =
        ["-c", "printf %s \"$1\" > \"$0\" && chmod 700 \"$0\"", path.to_str().unwrap(), &wrapper];
    assert!(std::process::Command::new("sh").args(save).status().unwrap().success());
    let _bridge = agent(&device, &[], &["--exe", path.to_str().unwrap()]);
    let marker = |number| format!("marker-{number}-end");
    for number in numbers.clone() {
        team.desk.json(&[
            "messages",
            "send",
            "--wake",
            "--to",
            "scripted",
            &script(&[ask(question("Which?"))]),
        ]);
        let record = team.desk.next_pending();
        trial(
            &mut team,
            Plan::numbered(number),
            &record,
            &["questions", "answer", &record, &marker(number)],
        );
    }
    let written = fs::read_to_string(device.path("written")).unwrap();
    assert_eq!(
        Vec::from_iter(numbers.clone().map(|it| written.matches(&marker(it)).count())),
        vec![1; numbers.len()]
    );
    assert_eq!(team.desk.session("scripted")["generation"], 1);
    assert_log_is_lawful(&team);
}

/// A question or a command that it must run exactly once, in turn.
fn with_a_real_agent(name: &'static str, numbers: [usize; 8]) {
    let (mut team, mut rig) = (Team::start(), Rig::new(name));
    rig.world.env.extend(team.variables());
    let _bridge = rig.ready(&[]);
    for (turn, number) in numbers.into_iter().enumerate() {
        let (marker, call, asks) =
            (format!("marker-{number}-end"), format!("call_{number}"), turn % 2 == turn / 4);
        rig.model.play([if asks {
            rig::ask(&call)
        } else {
            Step::run(&call, format!("mktemp {marker}.XXXXXX"))
        }]);
        team.settled();
        rig.wake("Next.");
        let record = team.desk.next_pending();
        let reply: &[&str] = if asks {
            &["questions", "answer", &record, &marker]
        } else {
            &["permissions", "allow", &record]
        };
        trial(&mut team, Plan::numbered(number), &record, reply);
        rig.result_of(&call);
        eventually("the turn to end", || {
            (team.desk.session(name)["status"] == "idle").then_some(())
        });
        let files = fs::read_dir(&rig.folder).unwrap().map(|entry| entry.unwrap().file_name());
        let deliveries = match asks {
            true => rig.model.count(&marker),
            false => files.filter(|name| name.to_string_lossy().starts_with(&marker)).count(),
        };
        assert_eq!(deliveries, 1, "{:?}", Plan::numbered(number));
    }
    assert_log_is_lawful(&team);
}

#[test]
fn scripted_1() {
    with_the_scripted_agent(0..28);
}

#[test]
fn scripted_2() {
    with_the_scripted_agent(28..56);
}

#[test]
fn scripted_3() {
    with_the_scripted_agent(56..84);
}

#[test]
fn codex() {
    with_a_real_agent("codex", [4, 5, 6, 7, 8, 17, 26, 19]);
}

#[test]
fn claude() {
    with_a_real_agent("claude", [20, 21, 22, 23, 16, 9, 2, 11]);
}
