//! A bridge with its own data folder and credential, which reaches the hub through a proxy.

use std::{
    fs,
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use delegator_adapters::os::private;

use crate::{
    scripts::received,
    support::{DELEGATOR, Running, World, eventually, stages},
};

#[derive(Default)]
struct Line {
    /// It is cut at the first request that holds this text, which the hub may or may not get.
    trap: Option<(&'static str, Lost)>,
    is_cut: bool,
    /// How often the bridge has tried since.
    knocks: usize,
    clients: Vec<TcpStream>,
}

#[derive(Clone, Copy, PartialEq)]
enum Lost {
    Request,
    Reply,
}

impl Line {
    fn cut(&mut self) {
        (self.is_cut, self.trap) = (true, None);
        self.clients.drain(..).for_each(|client| drop(client.shutdown(Shutdown::Both)));
    }
}

fn proxy(hub: String, line: Arc<Mutex<Line>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let mut state = line.lock().unwrap();
            state.knocks += usize::from(state.is_cut);
            let Some(hub) = TcpStream::connect(&hub).ok().filter(|_| !state.is_cut) else {
                continue;
            };
            state.clients.push(client.try_clone().unwrap());
            let (mut replies, mut to_client, line) =
                (hub.try_clone().unwrap(), client.try_clone().unwrap(), line.clone());
            thread::spawn(move || {
                let _ = std::io::copy(&mut replies, &mut to_client);
                to_client.shutdown(Shutdown::Both)
            });
            thread::spawn(move || pass_requests(client, hub, &line));
        }
    });
    url
}

fn pass_requests(mut client: TcpStream, mut hub: TcpStream, line: &Mutex<Line>) {
    let mut buffer = vec![0; 64 * 1024];
    while let Ok(length @ 1..) = client.read(&mut buffer) {
        let (bytes, mut line) = (&buffer[..length], line.lock().unwrap());
        if let Some((_, lost)) =
            line.trap.filter(|(text, _)| String::from_utf8_lossy(bytes).contains(text))
        {
            line.cut();
            if lost == Lost::Reply {
                hub.write_all(bytes).unwrap();
            }
            return;
        }
        let _ = hub.write_all(bytes);
    }
    let _ = hub.shutdown(Shutdown::Both);
}

struct Remote {
    bridge: Running,
    device: World,
    hub: World,
    line: Arc<Mutex<Line>>,
    question: String,
}

impl Remote {
    fn asking() -> Self {
        let (hub, device, line) = (World::new(), World::new(), Arc::<Mutex<Line>>::default());
        let url = proxy(hub.hub_url().replace("http://", ""), line.clone());
        let issued = hub.json(&[
            "credentials",
            "issue",
            "--label",
            "build-box",
            "--scope",
            "bridge,history",
        ]);
        let (token, agent) = (device.path("token"), device.path("agent"));
        private::write(&token, issued["token"].as_str().unwrap()).unwrap();
        // It keeps a copy of every write. Another process saves it, so that no fork here holds it open.
        let script = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && exec {DELEGATOR} --version\ntee -a ~/written | {DELEGATOR} \"$@\"\n"
        );
        let save = [
            "-c",
            "printf %s \"$1\" > \"$0\" && chmod 700 \"$0\"",
            agent.to_str().unwrap(),
            &script,
        ];
        assert!(Command::new("sh").args(save).status().unwrap().success());

        let settings = format!(
            "hub = {url:?}\ntoken_file = {token:?}\nexecutable = {agent:?}\ndevice = 'build-box'\nscopes = ['bridge', 'history']\nonce = true"
        );
        let (bridge, receipt) = device.waiting_bridge(&settings);
        hub.json(&["grants", "issue", &receipt, "--scope", "bridge,history"]);
        hub.json(&["grants", "start", &receipt]);
        Self { question: hub.next_pending(), bridge, device, hub, line }
    }

    fn answer_and_cut_at(&self, text: &'static str, lost: Lost) {
        self.line.lock().unwrap().trap = Some((text, lost));
        self.answer();
        eventually("the bridge to try again", || {
            (self.line.lock().unwrap().knocks >= 3).then_some(())
        });
    }

    fn answer(&self) {
        self.hub.json(&["questions", "answer", &self.question, "only once"]);
    }

    fn writes(&self) -> usize {
        fs::read_to_string(self.device.path("written")).unwrap().matches("only once").count()
    }

    fn restore_and_complete(mut self) -> Vec<String> {
        self.line.lock().unwrap().is_cut = false;
        let record = self.hub.reach(&self.question, "completed");
        self.bridge.succeeds();
        assert_eq!((self.writes(), received(&self.bridge)), (1, vec!["only once".to_owned()]));
        assert_eq!(record["session"]["generation"], 1);
        assert!(!self.device.home().join("store").exists());
        stages(&record).into_iter().map(String::from).collect()
    }
}

#[test]
fn a_claim_whose_reply_is_lost_is_written_once() {
    let remote = Remote::asking();
    remote.answer_and_cut_at(r#""type":"claim""#, Lost::Reply);
    remote.hub.reach(&remote.question, "submitted");
    assert_eq!(remote.writes(), 0);
    remote.restore_and_complete();
}

#[test]
fn evidence_that_is_lost_leaves_it_uncertain_until_the_bridge_returns() {
    let remote = Remote::asking();
    remote.answer_and_cut_at(r#""type":"observe""#, Lost::Request);
    remote.hub.reach(&remote.question, "uncertain");
    assert_eq!(remote.writes(), 1);
    assert_eq!(
        remote.restore_and_complete()[2..],
        ["submitted", "uncertain", "native_acknowledged", "completed"]
    );
}

#[test]
fn an_answer_waits_for_an_unreachable_bridge() {
    let remote = Remote::asking();
    remote.line.lock().unwrap().cut();
    eventually("it to be unreachable", || {
        (remote.hub.session("scripted")["state"] == "unreachable").then_some(())
    });
    remote.answer();
    assert_eq!(remote.hub.json(&["show", &remote.question])["stage"], "answered");
    assert_eq!(
        remote.restore_and_complete()[1..],
        ["answered", "submitted", "native_acknowledged", "completed"]
    );
}
