//! What an operator has: the health route, metrics, structured logs, and a limit for each client.

use std::net::TcpStream;

use serde_json::json;

use crate::{
    scripts::{agent, ask, question},
    support::{World, eventually},
    web::http,
};

fn get(url: &str, header: (&str, &str)) -> (u16, String) {
    let mut reply = http().get(url).header(header.0, header.1).call().unwrap();
    (reply.status().as_u16(), reply.body_mut().read_to_string().unwrap())
}

#[test]
fn health_is_for_anyone_and_metrics_are_for_a_credential_that_reads_nothing_else() {
    let world = World::new();
    let _run = agent(&world, &[ask(question("Private matter?"))], &[]);
    world.next_pending();
    let url = world.hub_url();
    assert_eq!(
        get(&format!("{url}/health"), ("host", "10.0.0.7")),
        (200, r#"{"state":"active"}"#.into())
    );

    let metrics_for = |flags: &[&str]| {
        let issued = world.json(&[&["credentials", "issue", "--label", "watcher"], flags].concat());
        get(
            &format!("{url}/metrics"),
            ("authorization", &format!("Bearer {}", issued["token"].as_str().unwrap())),
        )
    };
    assert_eq!(get(&format!("{url}/metrics"), ("accept", "*/*")).0, 401);
    assert_eq!(metrics_for(&["--scope", "metrics"]).0, 403);
    assert_eq!(metrics_for(&["--scope", "message", "--all-projects"]).0, 403);
    assert_eq!(get(&format!("{url}/made-up"), ("accept", "*/*")).0, 404);
    let (status, text) = metrics_for(&["--scope", "metrics", "--all-projects"]);
    assert_eq!(status, 200);
    for line in [
        r#"delegator_open_records{stage="pending"} 1.0"#,
        r#"delegator_open_records{stage="uncertain"} 0.0"#,
        r#"delegator_bridges{state="live"} 1.0"#,
        r#"delegator_requests_total{route="/metrics",status="403"} 2"#,
        r#"delegator_requests_total{route="other",status="404"} 1"#,
        "delegator_terms_total 1",
    ] {
        assert!(text.lines().any(|found| found == line), "no {line} in {text}");
    }
}

#[test]
fn a_json_log_has_each_command_and_none_of_its_words_also_in_the_background() {
    let world = World::new();
    world.json(&["serve", "--detach", "--log-format", "json", "--log-level", "info"]);
    world.json(&["board", "post", "Private matter"]);
    let log = std::fs::read_to_string(world.home().join("hub.log")).unwrap();
    let lines: Vec<serde_json::Value> =
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let fields = |line: &serde_json::Value| {
        json!([line["level"], line["route"], line["status"], line["client"]])
    };
    assert_eq!(
        Vec::from_iter(lines.iter().map(fields)),
        [json!(["INFO", "/v1/commands", 200, "127.0.0.1"])]
    );
    assert!(!log.contains("Private") && !log.contains(world.owner_token().trim()));
}

#[cfg(not(target_os = "macos"))]
#[tokio::test]
async fn one_address_that_takes_its_share_of_connections_keeps_no_other_out() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let world = World::new();
    let url = world.json(&["serve", "--detach", "--connections-per-client", "8"])["url"].take();
    let (url, address) = url.as_str().map(|url| (url, &url["http://".len()..])).unwrap();
    let health = || get(&format!("{url}/health"), ("accept", "*/*"));
    let greedy: Vec<_> = (0..8).map(|_| TcpStream::connect(address).unwrap()).collect();
    let (status, body) = health();
    assert!(status == 503 && body.contains("too_many_connections"), "{body}");

    let other = tokio::net::TcpSocket::new_v4().unwrap();
    other.bind("127.0.0.2:0".parse().unwrap()).unwrap();
    let (mut other, mut reply) =
        (other.connect(address.parse().unwrap()).await.unwrap(), String::new());
    other.write_all(b"GET /health HTTP/1.0\r\n\r\n").await.unwrap();
    other.read_to_string(&mut reply).await.unwrap();
    assert!(reply.ends_with(r#"{"state":"active"}"#), "{reply}");
    drop(greedy);
    eventually("its share to be free", || (health().0 == 200).then_some(()));
}
