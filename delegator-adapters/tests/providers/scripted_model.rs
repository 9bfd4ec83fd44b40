use std::{
    io::{Read, Write},
    net::TcpStream,
};

use delegator_adapters::scripted_model::{Gate, Sandbox, ScriptedModel, Step};
use serde_json::{Value, json};

const CHAT: &str = "/v1/chat/completions";
const GEMINI: &str = "/v1beta/models/any:streamGenerateContent?alt=sse";

fn send(model: &ScriptedModel, path: &str, body: &Value) -> TcpStream {
    let mut stream = TcpStream::connect(&model.url()["http://".len()..]).expect("it listens");
    let body = body.to_string();
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: model\r\nConnection: close\r\nContent-Length: {}",
        body.len()
    );
    write!(stream, "{head}\r\n\r\n{body}").expect("it reads");
    stream
}

fn receive(mut stream: TcpStream) -> String {
    let mut response = String::new();
    stream.read_to_string(&mut response).expect("it responds");
    response
}

#[test]
fn one_script_serves_each_api_and_records_what_the_model_was_given() {
    let model = ScriptedModel::start().unwrap();
    let block = json!({"tool_use_id": "c", "content": [{"text": "given"}]});
    let part =
        json!({"functionResponse": {"id": "sh__c", "name": "sh", "response": {"output": "given"}}});
    for (path, tool, mut body) in [
        ("/v1/responses", "exec_command", json!({"input": [{"call_id": "c", "output": "given"}]})),
        ("/v1/messages?beta=true", "Bash", json!({"messages": [{"content": [block]}]})),
        (GEMINI, "run_shell_command", json!({"contents": [{"parts": [part]}]})),
        (CHAT, "bash", json!({"messages": [{"tool_call_id": "c", "content": "given"}]})),
    ] {
        model.play([Step::run("next", "true")]);
        assert!(!receive(send(&model, path, &body)).contains(tool), "a side request takes no step");
        body["tools"] = json!([{}]);
        assert!(receive(send(&model, path, &body)).contains(tool));
        assert_eq!(model.requests().last().unwrap().result_of("c").as_deref(), Some("given"));
        assert_eq!((model.count("given"), model.result_of("next")), (1, None));
        assert!(receive(send(&model, path, &body)).contains("Done."));
    }
}

#[tokio::test]
async fn steps_wait_fail_and_follow_the_request() {
    let (model, gate) = (ScriptedModel::start().unwrap(), Gate::default());
    let echo = Step::compute(|request| Step::say(format!("saw {}", request.count("ping"))));
    model.play([echo.after(&gate), Step::fail(429), Step::ask("q", "Which?", &["A", "B"])]);
    let body = json!({"tools": [{}], "contents": ["ping ping"]});
    let held = send(&model, GEMINI, &body);
    model.requested(1).await;
    assert!(receive(send(&model, GEMINI, &body)).starts_with("HTTP/1.1 429"));
    assert!(receive(send(&model, GEMINI, &body)).contains("ask a question, which it cannot"));
    gate.open();
    assert!(receive(held).contains("saw 2"));
}

#[test]
fn only_the_chat_api_plays_a_refusal() {
    let (model, body) = (ScriptedModel::start().unwrap(), json!({"tools": [{}]}));
    model.play([Step::refuse(), Step::refuse()]);
    assert!(receive(send(&model, CHAT, &body)).contains("content_filter"));
    assert!(receive(send(&model, GEMINI, &body)).contains("which it cannot"));
}

#[test]
fn a_sandbox_has_a_home_of_its_own_until_it_is_dropped() {
    let model = ScriptedModel::start().unwrap();
    assert!(Sandbox::new("other", &model).is_err());
    let sandbox = Sandbox::new("claude", &model).unwrap();
    let home = sandbox.home().to_owned();
    assert!(sandbox.env().contains(&("HOME".into(), home.clone().into())));
    assert!(sandbox.env().contains(&("ANTHROPIC_BASE_URL".into(), model.url().into())));
    drop(sandbox);
    assert!(!home.exists());
}
