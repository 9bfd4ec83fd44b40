//! Carries out the deliveries of Codex's proxy, among its app-server, its codec and its terminal UI.

use std::pin::pin;

use futures::FutureExt;
use tokio::{
    process::{ChildStdin, ChildStdout},
    select,
    sync::mpsc,
    time::sleep,
};

use super::{
    START_WAIT,
    door::Door,
    websocket::{Connection, FRAME_BYTES_MAX},
};
use crate::{
    bridge::{
        lines::{LINE_BYTES_MAX, Line, Lines},
        wiring::{WRITES_WAITING_MAX, Wiring, write_frames},
    },
    provider::{
        agent::McpServer,
        codex::terminal::proxy::{Delivery, Proxy},
    },
};

pub(crate) fn wiring(
    door: Door,
    mcp: Option<McpServer>,
    output: ChildStdout,
    input: ChildStdin,
) -> Wiring<'static> {
    Wiring::of_switchboard(door.place.last_key(), |from_codec, to_codec| async move {
        let (to_server, waiting) = mpsc::channel(WRITES_WAITING_MAX);
        let switchboard = Switchboard {
            proxy: Proxy::new(mcp),
            to_server: Some(to_server),
            to_codec,
            terminal: None,
        };
        tokio::join!(write_frames(input, waiting), switchboard.run(door, output, from_codec));
    })
}

struct Switchboard {
    proxy: Proxy,
    /// None once the server's input is closed.
    to_server: Option<mpsc::Sender<String>>,
    to_codec: mpsc::Sender<Line>,
    terminal: Option<Connection>,
}

impl Switchboard {
    /// It ends with the server's output, or once the server has stopped reading.
    async fn run(
        mut self,
        door: Door,
        output: ChildStdout,
        mut from_codec: mpsc::Receiver<String>,
    ) -> Option<()> {
        let mut from_server = Lines::up_to(FRAME_BYTES_MAX, output);
        let mut start = pin!(sleep(START_WAIT).fuse());
        loop {
            let (is_open, has_terminal) = (self.to_server.is_some(), self.terminal.is_some());
            let deliveries = select! {
                line = from_server.next() => match line? {
                    Line::Frame(frame) => self.proxy.read_server(frame),
                    too_long => {
                        self.to_codec.send(too_long).await.ok()?;
                        continue;
                    }
                },
                frame = from_codec.recv(), if is_open => match frame {
                    Some(frame) => self.proxy.read_codec(frame),
                    None => {
                        self.to_server = None;
                        continue;
                    }
                },
                // Once the server's input is closed, no reply of the terminal's can win.
                frame = async { self.terminal.as_mut()?.next().await }, if is_open && has_terminal => match frame {
                    Some(frame) => self.proxy.read_terminal(frame),
                    None => {
                        self.terminal = None;
                        self.proxy.detach()
                    }
                },
                () = &mut start => Proxy::start_is_over(),
                caller = door.next_caller(), if is_open && !has_terminal => {
                    self.terminal = Some(Connection::accept(caller));
                    self.proxy.attach()
                }
            };
            for delivery in deliveries {
                self.deliver(delivery).await?;
            }
        }
    }

    async fn deliver(&self, delivery: Delivery) -> Option<()> {
        match (delivery, &self.to_server, &self.terminal) {
            (Delivery::Server(frame), Some(server), _) => server.try_send(frame).ok()?,
            (Delivery::Terminal(frame), _, Some(terminal)) => terminal.send(frame),
            (Delivery::Codec(frame), ..) => {
                let fits = frame.len() <= LINE_BYTES_MAX;
                let line =
                    if fits { Line::Frame(frame) } else { Line::TooLong(frame.len() as u64) };
                self.to_codec.send(line).await.ok()?;
            }
            (Delivery::HangUp, _, Some(terminal)) => terminal.close(),
            (Delivery::Server(_) | Delivery::Terminal(_) | Delivery::HangUp, ..) => {}
        }
        Some(())
    }
}
