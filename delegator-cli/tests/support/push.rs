//! A stand-in for a push service, on loopback, and a browser whose keys are those of RFC 8291's example.

#![allow(dead_code, reason = "each suite uses its own share")]

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::support::{World, eventually};

pub(crate) const PUBLIC_KEY: &str =
    "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";
pub(crate) const PRIVATE_KEY: &str = "q1dXpw3UpT5VOmu_cf_v6ih07Aems3njxI-JWgLcM94";
pub(crate) const AUTH: &str = "BTBZMqHH6r4Tts7J_aSIgg";

#[derive(Clone, Debug)]
pub(crate) struct Push {
    pub(crate) path: String,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Vec<u8>,
}

/// It takes every push, except that it replies to a path such as `/410` with that status.
pub(crate) struct StandIn {
    pub(crate) origin: String,
    received: Arc<Mutex<Vec<Push>>>,
}

impl StandIn {
    /// Call it before the world's first hub starts.
    pub(crate) fn serving(world: &World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let settings = format!("push_stand_in = {}", address.port());
        delegator_adapters::os::private::write(&world.home().join("hub.toml"), &settings).unwrap();
        let received = Arc::<Mutex<Vec<Push>>>::default();
        let kept = received.clone();
        std::thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                let push = read_push(&connection);
                let status = push.path[1..].parse().unwrap_or(201);
                kept.lock().unwrap().push(push);
                let reply = "location: /elsewhere\r\nconnection: close\r\ncontent-length: 0";
                let _ = write!(connection, "HTTP/1.1 {status} \r\n{reply}\r\n\r\n");
            }
        });
        Self { origin: format!("http://{address}"), received }
    }

    /// As a browser's `PushSubscription` gives it.
    pub(crate) fn subscription(&self, path: &str) -> Value {
        json!({ "endpoint": format!("{}{path}", self.origin), "keys": { "p256dh": PUBLIC_KEY, "auth": AUTH } })
    }

    /// The pushes to a path, once there are at least this many.
    #[track_caller]
    pub(crate) fn pushes(&self, path: &str, count: usize) -> Vec<Push> {
        eventually(&format!("{count} push(es) to {path}"), || {
            let mut all = self.received.lock().unwrap().clone();
            all.retain(|push| push.path == path);
            (all.len() >= count).then_some(all)
        })
    }
}

fn read_push(connection: &TcpStream) -> Push {
    let mut reader = BufReader::new(connection);
    let mut head = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let path = head.next().unwrap().split(' ').nth(1).unwrap().into();
    let headers: BTreeMap<String, String> = head
        .filter_map(|line| line.split_once(": ").map(|(name, value)| (name.into(), value.into())))
        .collect();
    let mut body = vec![0; headers["content-length"].parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    Push { path, headers, body }
}
