//! The exported conformance suite: the built-in codecs pass it, and broken ones fail each check.

use std::collections::BTreeSet;

use delegator_adapters::{
    provider::{Acp, Agent, Claude, Codec, Codex, Output, Undeliverable},
    testing::{
        conformance::{RECORD, Sample},
        scripted::ScriptedCodec,
    },
};
use delegator_core::{Ask, Evidence, Fact, Question, Reach, RecordId, Reply};
use serde_json::{Value, json};

use crate::{
    desk::{ALLOW, answer, settings},
    transcript::load,
};

const TALK: [&str; 9] = [
    "agentMessage",
    "userMessage",
    "function_call",
    "thread/status/changed",
    "assistant",
    "system",
    "command_lifecycle",
    "config_option_update",
    "_auth/status_update",
];

fn sample(agent: &'static dyn Agent, handshake: &[Value]) -> Sample {
    Sample::new(|| agent.prepare(&settings()).expect("the settings fit").codec, handshake)
}

/// What the agent wrote in a recording up to its request number `skip`, counted from 0, and from
/// there to its next request. Its responses to the recording's client are left out, and so is
/// talk that bears on no request, because the `damage` check grows with the square of a scene.
fn around_request(agent: &dyn Agent, name: &str, skip: usize) -> (Vec<Value>, Vec<Value>) {
    let is_request = |frame: &Value| {
        frame["type"] == "control_request"
            || (frame["method"].is_string() && !frame["id"].is_null())
    };
    let is_talk = |frame: &Value| {
        let kinds = ["/type", "/method", "/params/item/type", "/params/update/sessionUpdate"];
        let mut kinds = kinds.iter().filter_map(|place| frame.pointer(place)?.as_str());
        kinds.any(|kind| TALK.contains(&kind)) || frame.pointer("/response/response/pid").is_some()
    };
    let written = load(agent, name).into_iter().filter(|(from_agent, _)| *from_agent);
    let frames: Vec<_> = written
        .map(|(_, frame)| frame)
        .filter(|frame| frame["id"].is_null() || is_request(frame))
        .filter(|frame| !is_talk(frame))
        .collect();
    let mut parts = frames.split_inclusive(is_request).skip(skip).map(<[Value]>::to_vec);
    (parts.next().expect("it asks"), parts.next().unwrap_or_default())
}

fn with_exchanges(sample: Sample, agent: &dyn Agent, cases: &[(&str, usize, Reply)]) -> Sample {
    cases.iter().fold(sample, |sample, (name, skip, reply)| {
        let (asking, accepting) = around_request(agent, name, *skip);
        sample.exchange(asking, reply.clone(), accepting)
    })
}

#[test]
fn codex_conforms() {
    let handshake = [
        json!({"id": "initialize", "result": {}}),
        json!({"id": "account/read", "result": {}}),
        json!({"id": "config/read", "result": {"config": {}}}),
        json!({"id": "thread/start", "result": {"thread": {"id": "t"}}}),
    ];
    let item = |item| json!({"method": "item/completed", "params": {"threadId": "t", "turnId": "u", "item": item}});
    let asked = item(json!({"type": "agentMessage", "id": "i", "questions": [{"title": "Why?"}]}));
    let taken = item(json!({"type": "userMessage", "clientId": RECORD}));
    let (asking, ending) = around_request(&Codex, "command_interrupted", 0);
    let cases = [
        ("question_plan", 0, answer(&["First", "free text"])),
        ("command_accept", 0, ALLOW),
        ("file_change_accept", 0, ALLOW),
        ("permissions_grant", 0, Reply::Allow { choice: 0, reach: Reach::Turn }),
    ];
    let (form, returned) = around_request(&Codex, "mcp_elicitation", 1);
    let (call, _) = around_request(&Codex, "mcp_elicitation", 0);
    with_exchanges(sample(&Codex, &handshake), &Codex, &cases)
        .exchange(&call, ALLOW, &form[..form.len() - 1])
        .exchange(call[..call.len() - 1].iter().chain(&form), answer(&["teal"]), returned)
        .exchange([asked], answer(&["Because."]), [taken])
        .withdrawal(asking, ending)
        .unsupported(around_request(&Codex, "dynamic_tool", 0).0)
        .check()
        .unwrap();
}

#[test]
fn claude_conforms() {
    let response = json!({"subtype": "success", "request_id": "initialize"});
    let handshake = [json!({"type": "control_response", "response": response})];
    let (asking, ending) = around_request(&Claude, "hook_answers_first", 0);
    let cases = [
        ("question_answered", 0, answer(&["Blue"])),
        ("bash_allow", 0, ALLOW),
        ("mcp_elicitation", 1, answer(&["Alder"])),
    ];
    with_exchanges(sample(&Claude, &handshake), &Claude, &cases)
        .withdrawal(asking, ending)
        .unsupported(around_request(&Claude, "hook_callback", 0).0)
        .check()
        .unwrap();
}

#[test]
fn acp_conforms() {
    let handshake = [
        json!({"id": "initialize", "result": {"protocolVersion": 1}}),
        json!({"id": "session/new", "result": {"sessionId": "s"}}),
    ];
    let (asking, ending) = around_request(&Acp, "gemini-permission-reject", 0);
    let cases =
        [("gemini-permission-allow", 0, ALLOW), ("claude-elicitation", 0, answer(&["Blue"]))];
    with_exchanges(sample(&Acp, &handshake), &Acp, &cases)
        .withdrawal(asking, ending)
        .unsupported([json!({"id": 1, "method": "terminal/create", "params": {}})])
        .check()
        .unwrap();
}

fn scripted(new_codec: impl Fn() -> Box<dyn Codec> + 'static) -> Sample {
    let request = |ask| [json!({"request": {"id": "1", "ask": ask}})];
    let question = request(Ask::Question(Question::text("Which?")));
    let echo = json!({"echo": {"id": "1", "reply": answer(&["This"])}});
    let end = json!({"turn_ended": {"completed": true}});
    Sample::new(new_codec, [json!({"hello": "s"})])
        .exchange(&question, answer(&["This"]), [&echo, &end])
        .withdrawal(&question, [&end])
        .unsupported(request(Ask::Unsupported { method: "fly".into(), reason: "it cannot".into() }))
}

#[test]
fn the_scripted_codec_conforms() {
    scripted(|| Box::new(ScriptedCodec::default())).check().unwrap();
}

#[test]
fn a_sample_with_no_exchange_does_not_pass() {
    let empty = Sample::new(|| Box::new(ScriptedCodec::default()), [json!({"hello": "s"})]);
    assert_eq!(
        empty.check().unwrap_err().to_string(),
        "the codec breaks its contract:\ndelivery: in the sample, it has no exchange"
    );
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    NeverBinds,
    NeverAccepts,
    RepliesTwice,
    RepliesToAnyKey,
    MissesWithdrawal,
    RefusesSilently,
    FollowsRefused,
    TrustsAnyEcho,
    LeavesUnsupportedWaiting,
    DeniesTakingMessages,
    WritesRawAnswer,
    WritesRawRefusal,
    WritesRawMessage,
    UnwrapsFrames,
    UnwrapsOneField,
}

/// The scripted codec with one fault.
struct Broken {
    codec: ScriptedCodec,
    fault: Fault,
    replied: bool,
    refused: bool,
}

fn evidence(fact: Fact) -> Output {
    Output::Evidence { key: "1".into(), evidence: Evidence::direct(fact, "a frame") }
}

impl Codec for Broken {
    fn read(&mut self, frame: &str) -> Vec<Output> {
        let parsed = serde_json::from_str::<Value>(frame);
        let member = |name| parsed.as_ref().ok().and_then(|frame| frame.get(name));
        if self.fault == Fault::MissesWithdrawal && member("turn_ended").is_some() {
            return Vec::new();
        }
        let mut outputs = self.codec.read(frame);
        match self.fault {
            Fault::NeverBinds => outputs.clear(),
            Fault::NeverAccepts => {
                outputs.retain(|output| !matches!(output, Output::Evidence { .. }))
            }
            Fault::FollowsRefused if self.refused => outputs.push(evidence(Fact::Finished)),
            Fault::TrustsAnyEcho if member("echo").is_some() && !self.refused => {
                outputs.push(evidence(Fact::Accepted));
            }
            Fault::LeavesUnsupportedWaiting => {
                outputs.retain(|output| !matches!(output, Output::Write(_)));
            }
            Fault::UnwrapsFrames => assert!(parsed.is_ok(), "a frame is JSON"),
            Fault::UnwrapsOneField => {
                assert!(
                    member("echo").and_then(|echo| echo.get("id")).is_none_or(Value::is_string)
                );
            }
            _ => {}
        }
        outputs
    }

    fn reply(
        &mut self,
        key: &str,
        record: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        let outputs = self.codec.reply(key, record, reply);
        let is_second = self.replied;
        self.replied |= outputs.is_ok();
        match (self.fault, reply) {
            (Fault::RepliesTwice, _) if is_second => Ok(vec![Output::Write("again".into())]),
            (Fault::RepliesToAnyKey, _) if key != "1" => Ok(vec![Output::Write(key.into())]),
            (Fault::WritesRawAnswer, Reply::Answer(answer)) => {
                outputs.map(|_| vec![Output::Write(answer.0[0].values[0].clone())])
            }
            _ => outputs,
        }
    }

    fn refuse(&mut self, key: &str, reason: &str) -> Vec<Output> {
        self.refused = true;
        let outputs = self.codec.refuse(key, reason);
        match self.fault {
            Fault::RefusesSilently => Vec::new(),
            Fault::WritesRawRefusal => vec![Output::Write(reason.into())],
            _ => outputs,
        }
    }

    fn accepts_messages(&self) -> bool {
        self.fault != Fault::DeniesTakingMessages
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        match self.fault {
            Fault::WritesRawMessage => Ok(vec![Output::Write(text.into())]),
            _ => self.codec.message(record, text),
        }
    }
}

#[test]
fn each_fault_fails_its_own_check_and_no_other() {
    for (fault, check) in [
        (Fault::NeverBinds, "handshake"),
        (Fault::NeverAccepts, "delivery"),
        (Fault::RepliesTwice, "one_reply"),
        (Fault::RepliesToAnyKey, "unknown_key"),
        (Fault::MissesWithdrawal, "dead_key"),
        (Fault::RefusesSilently, "refusal"),
        (Fault::FollowsRefused, "refusal"),
        (Fault::TrustsAnyEcho, "early_acceptance"),
        (Fault::LeavesUnsupportedWaiting, "unsupported"),
        (Fault::DeniesTakingMessages, "messages"),
        (Fault::WritesRawAnswer, "one_line"),
        (Fault::WritesRawRefusal, "one_line"),
        (Fault::WritesRawMessage, "one_line"),
        (Fault::UnwrapsFrames, "damage"),
        (Fault::UnwrapsOneField, "damage"),
    ] {
        let broken = move || -> Box<dyn Codec> {
            Box::new(Broken {
                codec: ScriptedCodec::default(),
                fault,
                replied: false,
                refused: false,
            })
        };
        let found = scripted(broken).check().expect_err("the fault is found");
        assert_eq!(found.checks().collect::<BTreeSet<_>>(), [check].into(), "{fault:?}: {found}");
    }
}
