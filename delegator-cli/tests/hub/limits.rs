//! Bodies that are too long, and clients that stop.

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

use crate::{
    api::{Api, query},
    support::World,
};

/// Only a hub that never hangs up makes a test wait this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn send(api: &Api, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.set_write_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// Sends a request's head, and none of its body.
fn begin(api: &Api, path: &str, token: &str, header: &str) -> TcpStream {
    send(
        api,
        &format!(
            "POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n{header}\r\n\r\n"
        ),
    )
}

fn status(mut stream: TcpStream) -> String {
    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start[9..]).into()
}

#[test]
fn a_body_that_will_be_refused_is_never_read() {
    let world = World::new();
    let api = Api::as_owner(&world);
    assert_eq!(status(begin(&api, "/v1/commands", &api.token, "content-length: 9000000")), "413");
    assert_eq!(status(begin(&api, "/v1/commands", "wrong", "content-length: 1000")), "401");
    assert_eq!(status(begin(&api, "/v1/logins", "", "content-length: 2000")), "413");
    let long_header = format!("cookie: {}", "x".repeat(70_000));
    assert_eq!(status(begin(&api, "/v1/commands", &api.token, &long_header)), "431");
}

#[test]
fn an_endless_body_is_cut_off() {
    let world = World::new();
    let api = Api::as_owner(&world);
    let mut stream = begin(&api, "/v1/commands", &api.token, "transfer-encoding: chunked");
    let mebibyte = format!("100000\r\n{}\r\n", " ".repeat(1 << 20));
    let taken = (0..200).take_while(|_| stream.write_all(mebibyte.as_bytes()).is_ok()).count();
    // The limit, and what the sockets' buffers hold.
    assert!((7..64).contains(&taken), "{taken} MiB");
    assert_eq!(api.post("/v1/queries", query("inbox")).0, 200);
}

#[test]
fn stalled_clients_are_dropped_and_hold_no_one_up() {
    let world = World::new();
    let api = Api::as_owner(&world);
    let heads: Vec<_> = ["", "POST /v1/queries HTTP/1.1\r\nhost: loc"]
        .iter()
        .cycle()
        .take(40)
        .map(|text| send(&api, text))
        .collect();
    let bodies: Vec<_> = (0..40)
        .map(|_| begin(&api, "/v1/commands", &api.token, "content-length: 8000000"))
        .collect();
    world.json(&["board", "post", "Still here"]);

    for stream in bodies {
        assert_eq!(status(stream), "408");
    }
    for mut stream in heads {
        stream.read_to_end(&mut Vec::new()).expect("the hub hangs up");
    }
}
