//! The proxy by itself, at moments that a real UI reaches only by chance.

use delegator_core::Id;
use serde_json::{Value, json};

use super::{
    arguments::sort,
    news::{ANSWERED_METHOD, TerminalNews},
    proxy::{Delivery, Proxy},
};
use crate::provider::{
    agent::RunSettings,
    codec::Output,
    codex::{Codex, Opener},
};

/// What the server, the terminal and the codec are each given.
fn split(deliveries: Vec<Delivery>) -> [Vec<Value>; 3] {
    let mut given = <[Vec<Value>; 3]>::default();
    for delivery in deliveries {
        let (to, frame) = match delivery {
            Delivery::Server(frame) => (0, frame),
            Delivery::Terminal(frame) => (1, frame),
            Delivery::Codec(frame) => (2, frame),
            Delivery::HangUp => (1, "null".into()),
        };
        assert!(!frame.contains('\n'));
        given[to].push(serde_json::from_str(&frame).unwrap_or_default());
    }
    given
}

fn greet(proxy: &mut Proxy) {
    proxy.attach();
    let [server, terminal, _] =
        split(proxy.read_terminal(json!({"id": 0, "method": "initialize"}).to_string()));
    assert!(server.is_empty());
    assert_eq!(terminal[0]["result"], "hello");
}

fn attached() -> Proxy {
    let mut proxy = Proxy::new(None);
    proxy.read_server(json!({"id": "initialize", "result": "hello"}).to_string());
    proxy.read_server(json!({"id": "config/read", "result": {}}).to_string());
    greet(&mut proxy);
    proxy
}

fn question() -> String {
    json!({"id": 7, "method": "item/tool/requestUserInput", "params": {"threadId": "t", "isBlocking": false}}).to_string()
}

#[test]
fn exactly_one_reply_goes_through_and_the_codec_hears_of_the_terminals() {
    for terminal_is_first in [true, false] {
        let mut proxy = attached();
        let [_, terminal, codec] = split(proxy.read_server(question()));
        assert_eq!(
            [&terminal[0], &codec[0]].map(|frame| &frame["params"]["isBlocking"]),
            [true, false]
        );
        let reply = |from: &str| format!("{{\n\"id\": 7, \"result\": \"{from}\"}}");
        let mut all = Vec::new();
        for is_terminal in [terminal_is_first, !terminal_is_first, true] {
            all.extend(match is_terminal {
                true => proxy.read_terminal(reply("terminal")),
                false => proxy.read_codec(reply("codec").replace('\n', "")),
            });
        }
        let [server, _, codec] = split(all);
        assert_eq!(
            server,
            [json!({"id": 7, "result": if terminal_is_first { "terminal" } else { "codec" }})]
        );
        assert_eq!(codec.len(), usize::from(terminal_is_first));
        // The server repeats it to a terminal that joins, until it has read that reply.
        assert_eq!(proxy.read_server(question()), []);
    }
}

#[test]
fn a_response_goes_to_the_terminal_that_asked_and_to_no_later_one() {
    let mut proxy = attached();
    let ask = |proxy: &mut Proxy| {
        let [server, ..] = split(
            proxy.read_terminal(json!({"id": "config/read", "method": "config/read"}).to_string()),
        );
        json!({"id": server[0]["id"], "result": 1}).to_string()
    };
    let early = ask(&mut proxy);
    proxy.detach();
    greet(&mut proxy);
    let late = ask(&mut proxy);
    assert_eq!(proxy.read_server(early), []);
    assert_eq!(
        split(proxy.read_server(late)),
        [vec![], vec![json!({"id": "config/read", "result": 1})], vec![]]
    );
}

#[test]
fn an_async_question_takes_the_answer_of_one_side() {
    let item = json!(["request_user_input_async", "call", 0]).to_string();
    let text = format!(
        "<send_user_message_question_reply>{}</send_user_message_question_reply>",
        json!([{"answer": "A", "questionItemId": item}])
    );
    let steer = json!({"id": "1", "method": "turn/steer", "params": {"threadId": "t", "input": [{"type": "text", "text": text}]}}).to_string();
    let mut proxy = attached();
    assert_eq!(split(proxy.read_terminal(steer.clone()))[0].len(), 1);
    assert_eq!(proxy.read_codec(steer.clone()), []);
    let mut proxy = attached();
    assert_eq!(proxy.read_codec(steer.clone()).len(), 1);
    let mut joined_later = attached();
    let answered = json!({"method": ANSWERED_METHOD, "params": ["call"]});
    assert_eq!(joined_later.read_codec(answered.to_string()), []);
    for mut proxy in [proxy, joined_later] {
        let [server, terminal, _] = split(proxy.read_terminal(steer.clone()));
        assert!(server.is_empty() && terminal[0]["error"].is_object());
    }
}

#[test]
fn a_plans_dialog_is_closed_whatever_happens_in_other_threads() {
    let plan = |thread: &str| {
        json!({"method": "item/completed", "params": {"threadId": thread, "item": {"type": "plan"}}}).to_string()
    };
    let turn = |thread: &str| {
        json!({"id": 1, "method": "turn/start", "params": {"threadId": thread}}).to_string()
    };
    let hangs_up = |proxy: &mut Proxy| proxy.read_codec(turn("t")).contains(&Delivery::HangUp);
    let mut proxy = attached();
    proxy.read_server(plan("t"));
    proxy.read_terminal(turn("title"));
    proxy.read_server(plan("side"));
    assert!(hangs_up(&mut proxy));
    assert!(!hangs_up(&mut proxy));
    // Its user has chosen, so the dialog is gone.
    proxy.read_server(plan("t"));
    proxy.read_terminal(turn("t"));
    assert!(!hangs_up(&mut proxy));
}

#[test]
fn a_request_that_neither_side_can_answer_is_refused() {
    let mut proxy = attached();
    let settings = RunSettings::new(".", Id::from_bytes([1; 16]));
    let mut codec = Codex.prepare_for(&settings, Opener::Terminal).unwrap().codec;
    codec.read(&TerminalNews::Attached.frame());
    let mut is_refused = |proxy: &mut Proxy, id: u32| {
        let request = json!({"id": id, "method": "item/tool/call", "params": {"threadId": "t"}});
        let [.., frames] = split(proxy.read_server(request.to_string()));
        let mut outputs = frames.iter().flat_map(|frame| codec.read(&frame.to_string()));
        outputs.any(|output| matches!(output, Output::Write(frame) if frame.contains("error")))
    };
    proxy.read_server(json!({"method": "turn/started", "params": {"threadId": "t"}}).to_string());
    assert!(!is_refused(&mut proxy, 1));
    proxy.read_terminal(
        json!({"id": 1, "method": "thread/unsubscribe", "params": {"threadId": "t"}}).to_string(),
    );
    assert!(is_refused(&mut proxy, 2));
}

#[test]
fn no_frame_of_any_shape_panics_or_passes_for_a_reply() {
    let odd = [
        json!(null),
        json!(7),
        json!("terminal/1/"),
        json!([]),
        json!({"thread": 1, "threadId": [], "config": 2}),
    ];
    let methods = [
        None,
        Some("thread/start"),
        Some("thread/resume"),
        Some("turn/steer"),
        Some("item/completed"),
        Some("item/tool/requestUserInput"),
    ];
    let mut proxy = attached();
    for (id, body) in odd.iter().flat_map(|id| odd.iter().map(move |body| (id, body))) {
        for method in methods {
            let frame =
                json!({"id": id, "method": method, "params": body, "result": body}).to_string();
            split(proxy.read_terminal(frame.clone()));
            split(proxy.read_server(frame));
        }
    }
    for junk in ["", "[", "7", r#"{"id": 99, "result": {}}"#] {
        assert_eq!(proxy.read_terminal(junk.into()), []);
    }
}

#[test]
fn arguments_are_sorted_by_whether_they_outlast_the_ui() {
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    let sorted =
        sort(&words("-m gpt --search -c a=1 -a never --sandbox=read-only resume --last")).ok();
    let sorted = sorted.unwrap_or_default();
    assert_eq!((sorted.model, sorted.mode), (Some("gpt".into()), Some("read-only".into())));
    assert_eq!(
        [sorted.lasting, sorted.only_there],
        ["-c a=1 -c approval_policy=never", "--search resume --last"].map(words)
    );
    assert!(sort(&words("--remote=ws://elsewhere")).is_err_and(|why| why.contains("--remote")));
}
