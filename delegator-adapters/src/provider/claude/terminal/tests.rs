//! The codec by itself, in orders of hooks and rows that a real UI gives only by chance.

use std::time::Duration;

use delegator_core::{Fact, Id, Reach, RecordId, Reply, TerminalReply, Timestamp};
use serde_json::{Value, json};

use super::{
    arguments::sort,
    codec::TerminalCodec,
    frames::{Frame, Sign},
};
use crate::provider::codec::{Codec, Output};

const ALLOW: Reply = Reply::Allow { choice: 0, reach: Reach::Once };
const RECORD: RecordId = RecordId(Id::from_bytes([1; 16]));

struct Bench {
    codec: TerminalCodec,
    now: Timestamp,
    hooks: u64,
    seen: Vec<Output>,
}

impl Bench {
    /// In a turn, whose model has made a call of Bash with each of these ids and commands.
    fn calling(calls: &[(&str, &str)]) -> Self {
        let mut bench = Self {
            codec: TerminalCodec::default(),
            now: Timestamp::from_millis(0),
            hooks: 0,
            seen: Vec::new(),
        };
        bench.hook("SessionStart", json!({}));
        bench.row(
            &json!({"type": "user", "origin": {"kind": "human"}, "message": {"content": "Begin."}}),
        );
        calls.iter().for_each(|(id, command)| bench.call(id, command));
        bench
    }

    fn sign(&mut self, sign: Sign) {
        self.seen.extend(self.codec.read(&json!(Frame { at: self.now, sign }).to_string()));
    }

    fn wait(&mut self, millis: u64) {
        self.now = self.now.after(Duration::from_millis(millis));
        self.sign(Sign::Tick);
    }

    fn hook(&mut self, event: &str, mut payload: Value) {
        self.hooks += 1;
        payload["hook_event_name"] = event.into();
        payload["transcript_path"] = "/history".into();
        payload["session_id"] = payload.get("session_id").cloned().unwrap_or("one".into());
        let is_of_agent = payload["agent_type"].is_null();
        self.sign(Sign::Hook {
            number: self.hooks,
            payload,
            transcript_bytes: 0,
            is_of_agent,
            has_inbox: true,
        });
    }

    fn row(&mut self, row: &Value) {
        self.sign(Sign::Row { agent: None, line: row.to_string() });
    }

    fn call(&mut self, id: &str, command: &str) {
        let used =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
        self.row(&json!({"type": "assistant", "message": {"content": [used]}}));
    }

    fn dialog(&mut self, command: &str) {
        self.hook(
            "PermissionRequest",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
        );
    }

    fn result(&mut self, id: &str, decision: &str, source: &str, text: &str) {
        let is_denied = decision == "reject";
        self.row(&json!({
            "type": "user",
            "message": {"content": [{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_denied}]},
            "permissionDecision": {"decision": decision, "source": source},
            "toolDenialKind": is_denied.then_some("permission-rule"),
        }));
    }

    fn reply(&mut self, reply: &Reply) -> bool {
        let key = self.keys().pop().unwrap_or_default();
        self.codec.reply(&key, RECORD, reply).map(|outputs| self.seen.extend(outputs)).is_ok()
    }

    fn keys(&self) -> Vec<String> {
        let key = |output: &Output| {
            if let Output::Asked(asked) = output { Some(asked.key.clone()) } else { None }
        };
        self.seen.iter().filter_map(key).collect()
    }

    fn facts(&self) -> Vec<Fact> {
        let fact = |output: &Output| match output {
            Output::Evidence { evidence, .. } | Output::AnsweredInTerminal { evidence, .. } => {
                Some(evidence.fact)
            }
            _ => None,
        };
        self.seen.iter().filter_map(fact).collect()
    }

    fn is_left_to_terminal(&self) -> bool {
        matches!(
            self.seen.iter().rfind(|output| matches!(output, Output::AskedInTerminal(_))),
            Some(Output::AskedInTerminal(Some(_)))
        )
    }

    fn has_released(&self) -> bool {
        self.seen.contains(&Output::Write(json!({"release": self.hooks}).to_string()))
    }
}

#[test]
fn only_the_row_says_whose_reply_was_taken() {
    use Fact::*;
    let deny = Reply::Deny { reason: None };
    for (reply, (decision, source, text), facts) in [
        (&ALLOW, ("accept", "hook", ""), &[Accepted, Ran, Finished][..]),
        (&ALLOW, ("accept", "user_temporary", ""), &[AnsweredInTerminal, Ran]),
        (&ALLOW, ("reject", "hook", "the user's own hook"), &[DidNotRun, Discarded]),
        (&deny, ("reject", "hook", "The owner denied this."), &[Accepted, DidNotRun, Finished]),
        (&deny, ("reject", "hook", "the user's own hook"), &[DidNotRun, Discarded]),
        (
            &deny,
            ("reject", "user_reject", "The owner denied this."),
            &[AnsweredInTerminal, DidNotRun],
        ),
        (&deny, ("accept", "user_temporary", ""), &[AnsweredInTerminal, Ran]),
    ] {
        let mut bench = Bench::calling(&[("a", "make")]);
        bench.dialog("make");
        assert!(bench.reply(reply) && !bench.reply(reply));
        assert_eq!(bench.facts(), []);
        bench.result("a", decision, source, text);
        assert_eq!(bench.facts(), facts, "{reply:?}, {decision} by {source}");
    }
}

#[test]
fn a_long_command_that_the_terminal_allowed_frees_its_hook_at_once() {
    let mut bench = Bench::calling(&[("a", "make")]);
    bench.dialog("make");
    bench.row(&json!({"type": "call-started", "toolUseId": "a"}));
    assert!(bench.has_released() && !bench.reply(&ALLOW));
    assert_eq!(bench.facts(), [Fact::RequestGone, Fact::Ran]);
    bench.result("a", "accept", "user_temporary", "");
    let credited = |output: &Output| {
        matches!(output, Output::AnsweredInTerminal { reply: TerminalReply::Allow { .. }, .. })
    };
    assert!(bench.seen.iter().any(credited));
}

#[test]
fn a_dialog_is_asked_only_once_its_call_is_certain() {
    let mut bench = Bench::calling(&[("a", "make"), ("b", "test")]);
    bench.dialog("test");
    bench.dialog("late");
    bench.call("c", "late");
    assert_eq!(bench.keys(), ["hook-2//b", "hook-3//c"]);

    let mut rewritten = Bench::calling(&[("a", "cd here && make")]);
    rewritten.dialog("make");
    assert!(rewritten.keys().is_empty());
    rewritten.wait(300);
    assert_eq!(rewritten.keys(), ["hook-2//a"]);

    let mut twins = Bench::calling(&[("a", "make"), ("b", "make")]);
    twins.dialog("make");
    assert!(twins.keys().is_empty() && twins.has_released() && twins.is_left_to_terminal());
    twins.result("a", "accept", "user_temporary", "");
    assert!(!twins.is_left_to_terminal());

    let mut answered = Bench::calling(&[("a", "make"), ("b", "test")]);
    answered.result("a", "accept", "user_temporary", "");
    answered.dialog("make");
    answered.wait(2000);
    assert!(
        answered.keys().is_empty() && answered.has_released() && !answered.is_left_to_terminal()
    );
}

#[test]
fn a_dialog_whose_hook_is_lost_is_left_to_the_terminal() {
    let mut bench = Bench::calling(&[("a", "make")]);
    bench.dialog("make");
    bench.sign(Sign::HookLeft(2));
    assert!(!bench.reply(&ALLOW));
    bench.wait(1000);
    assert!(bench.facts() == [Fact::RequestGone] && bench.is_left_to_terminal());
}

#[test]
fn a_prompt_in_the_terminal_outlasts_the_calls_of_other_tools() {
    let mut bench = Bench::calling(&[("a", "make")]);
    let used = json!({"type": "tool_use", "id": "b", "name": "mcp__shop__order", "input": {}});
    bench.row(&json!({"type": "assistant", "message": {"content": [used]}}));
    bench.hook("Elicitation", json!({"message": "Which size?"}));
    bench.result("a", "accept", "config", "");
    assert!(bench.is_left_to_terminal());
    bench.result("b", "accept", "config", "");
    assert!(!bench.is_left_to_terminal());
}

#[test]
fn a_spare_claude_is_no_part_of_the_session() {
    let mut bench = Bench::calling(&[("a", "make")]);
    bench.hook("SessionStart", json!({"session_id": "spare", "agent_type": "claude"}));
    bench.hook(
        "PermissionRequest",
        json!({"session_id": "spare", "tool_name": "Bash", "tool_input": {"command": "make"}}),
    );
    assert!(bench.keys().is_empty() && bench.has_released());
    assert!(!bench.seen.iter().any(|output| matches!(output, Output::Switched { .. })));
}

#[test]
fn a_message_with_no_row_is_uncertain_until_one_comes() {
    let mut bench = Bench::calling(&[]);
    assert!(!bench.codec.accepts_messages());
    bench.hook("Stop", json!({}));
    bench.wait(600);
    let text = format!("[Delegator message {RECORD} from the owner]\nHello");
    assert!(bench.codec.accepts_messages() && bench.codec.message(RECORD, &text).is_ok());
    bench.wait(0);
    bench.wait(3000);
    assert_eq!(bench.facts(), [Fact::Aborted]);
    let peers = |text: String| json!({"type": "user", "origin": {"kind": "peer"}, "message": {"content": text}});
    bench.row(&peers(format!("Another session:\n> {text}")));
    assert_eq!(bench.facts(), [Fact::Aborted]);
    bench.row(&peers(format!("Another session:\n{text}")));
    bench.row(&json!({"type": "system", "subtype": "turn_duration"}));
    assert_eq!(bench.facts(), [Fact::Aborted, Fact::Accepted, Fact::Finished]);
}

#[test]
fn a_row_that_cannot_be_read_is_a_blind_spot() {
    for line in ["", "{", r#"{"type": "user", "message": 7}"#] {
        let mut bench = Bench::calling(&[]);
        assert!(bench.codec.reports_every_action());
        bench.sign(Sign::Row { agent: None, line: line.into() });
        assert!(!bench.codec.reports_every_action());
    }
}

#[test]
fn arguments_are_sorted_by_whether_they_outlast_the_ui() {
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    let sorted = sort(&words("--add-dir a b --model=opus -r abc --verbose hello -c"))
        .ok()
        .unwrap_or_default();
    assert_eq!(sorted.model.as_deref(), Some("opus"));
    assert_eq!(
        [sorted.lasting, sorted.only_there],
        ["--add-dir a b --verbose", "-r abc hello -c"].map(words)
    );
    for (line, lasting) in [
        ("--settings s.json prompt", "--settings s.json"),
        ("--add-dir=a prompt", "--add-dir=a"),
        ("--brief prompt", "--brief"),
        ("--new-switch prompt --effort low", "--effort low"),
        ("--system-prompt -x -- --verbose", "--system-prompt -x"),
    ] {
        assert_eq!(sort(&words(line)).map(|sorted| sorted.lasting), Ok(words(lasting)));
    }
    assert!(sort(&words("-p")).is_err_and(|why| why.contains("-p")));
}
