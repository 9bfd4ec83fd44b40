//! The I/O of Claude's terminal codec: its hooks, its transcripts and its inbox socket.

use std::{collections::BTreeMap, pin::pin, time::Duration};

use delegator_core::Process;
use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{UnixStream, unix::OwnedWriteHalf},
    select,
    sync::mpsc,
    time::{Instant, sleep_until, timeout},
};

use super::{
    START_WAIT,
    door::Door,
    hook::{HookCall, Inbox, WRITE_WAIT},
    tail::Tail,
};
use crate::{
    bridge::{
        lines::{Line, Lines},
        wiring::Wiring,
    },
    link::mint,
    os::{child::Child, process},
    provider::{
        claude::terminal::{
            frames::{Frame, Hook, Order, Sign},
            plugin,
        },
        shared::recent::Recent,
    },
};

/// How often the transcripts are looked at: for a while after anything has happened, and otherwise.
const BUSY_PAUSE: Duration = Duration::from_millis(25);
const QUIET_PAUSE: Duration = Duration::from_millis(200);
/// That while. It outlasts each of the codec's own waits.
const BUSY_FOR: Duration = Duration::from_secs(4);

pub(super) fn wiring(door: Door, claude: &Child) -> Wiring<'static> {
    let (agent, exited) = (claude.process.clone(), claude.exited());
    Wiring::of_switchboard(door.place.last_key(), |orders, to_codec| async move {
        let switchboard = Switchboard {
            to_codec,
            agent,
            hooks: 0,
            waiting: BTreeMap::new(),
            leaving: FuturesUnordered::new(),
            tails: BTreeMap::new(),
            resting: Recent::default(),
            inboxes: BTreeMap::new(),
            busy_until: Instant::now(),
        };
        switchboard.run(door, orders, exited.map(drop)).await;
    })
}

struct Switchboard {
    to_codec: mpsc::Sender<Line>,
    agent: Option<Process>,
    hooks: Hook,
    /// The hooks that wait for a reply. Dropping one releases it.
    waiting: BTreeMap<Hook, OwnedWriteHalf>,
    /// Each resolves as its hook exits.
    leaving: FuturesUnordered<BoxFuture<'static, Hook>>,
    /// By sub-agent.
    tails: BTreeMap<Option<String>, Tail>,
    /// Those of sub-agents that have stopped. One that is given more work adds to the same transcript.
    resting: Recent<Tail>,
    /// By session, for those that have started and not ended.
    inboxes: BTreeMap<String, Inbox>,
    busy_until: Instant,
}

impl Switchboard {
    /// It ends once Claude has exited and the bridge has noticed, so that the bridge decides what that means.
    async fn run(
        mut self,
        door: Door,
        mut orders: mpsc::Receiver<String>,
        exited: impl Future<Output = ()>,
    ) {
        let mut exited = pin!(exited);
        let mut unconfirmed = pin!(tokio::time::sleep(START_WAIT).fuse());
        let (mut has_exited, mut has_orders) = (false, true);
        let mut next_look = Instant::now();
        while !has_exited || has_orders {
            select! {
                biased;
                order = orders.recv(), if has_orders => match order.map(|order| serde_json::from_str(&order)) {
                    Some(order) => self.carry_out(order.ok()).await,
                    None => has_orders = false,
                },
                caller = door.next_caller() => self.take_call(caller).await,
                Some(hook) = self.leaving.next() => {
                    if self.waiting.remove(&hook).is_some() {
                        self.tell(Sign::HookLeft(hook)).await;
                    }
                }
                () = &mut exited, if !has_exited => has_exited = true,
                () = &mut unconfirmed => self.tell(Sign::Unconfirmed).await,
                () = sleep_until(next_look) => {
                    self.pass_on_rows().await;
                    if self.is_busy() {
                        self.send(Sign::Tick).await;
                    }
                    next_look = Instant::now() + QUIET_PAUSE;
                }
            }
            if self.is_busy() {
                next_look = next_look.min(Instant::now() + BUSY_PAUSE);
            }
        }
        self.pass_on_rows().await;
    }

    fn is_busy(&self) -> bool {
        Instant::now() < self.busy_until
    }

    async fn tell(&mut self, sign: Sign) {
        self.busy_until = Instant::now() + BUSY_FOR;
        self.send(sign).await;
    }

    async fn send(&mut self, sign: Sign) {
        let frame = json!(Frame { at: mint::now(), sign }).to_string();
        // A bridge that has stopped reading is about to drop this.
        let _ = self.to_codec.send(Line::Frame(frame)).await;
    }

    async fn pass_on_rows(&mut self) {
        let mut tails = std::mem::take(&mut self.tails);
        for (agent, tail) in &mut tails {
            while let Some(row) = tail.next().await {
                self.tell(match row {
                    Line::Frame(line) => Sign::Row { agent: agent.clone(), line },
                    Line::TooLong(_) => Sign::RowMissed,
                })
                .await;
            }
        }
        self.tails = tails;
    }

    /// One at a time, so that hooks reach the codec in their order.
    async fn take_call(&mut self, caller: UnixStream) {
        let (mut reader, writer) = caller.into_split();
        let Ok(Some(Line::Frame(line))) = timeout(WRITE_WAIT, Lines::new(&mut reader).next()).await
        else {
            return;
        };
        let Ok(HookCall { payload, transcript_bytes, parent, inbox }) = serde_json::from_str(&line)
        else {
            return;
        };
        self.hooks += 1;
        let (number, has_inbox) = (self.hooks, inbox.is_some());
        if plugin::waits(&payload) {
            self.waiting.insert(number, writer);
            self.leaving.push(async move { reader.read_u8().map(|_| number).await }.boxed());
        }
        let session = payload["session_id"].as_str().unwrap_or_default();
        match (payload["hook_event_name"].as_str(), inbox) {
            (Some("SessionStart"), Some(inbox)) => drop(self.inboxes.insert(session.into(), inbox)),
            (Some("SessionEnd"), _) => drop(self.inboxes.remove(session)),
            _ => {}
        }
        let is_of_agent =
            self.agent.as_ref().is_some_and(|agent| process::is_in_line_with(parent, agent));
        self.pass_on_rows().await;
        self.tell(Sign::Hook { number, payload, transcript_bytes, is_of_agent, has_inbox }).await;
    }

    async fn carry_out(&mut self, order: Option<Order>) {
        self.busy_until = Instant::now() + BUSY_FOR;
        match order {
            Some(Order::Print { hook, output }) => {
                if let Some(mut waiting) = self.waiting.remove(&hook) {
                    // Whether it arrived is for the transcript to show.
                    let _ =
                        timeout(WRITE_WAIT, waiting.write_all(format!("{output}\n").as_bytes()))
                            .await;
                }
            }
            Some(Order::Release(hook)) => drop(self.waiting.remove(&hook)),
            Some(Order::Follow { agent: None, path, from }) => {
                self.tails = [(None, Tail::new(path, from))].into()
            }
            Some(Order::Follow { agent: Some(agent), path, from }) => {
                let tail = self.resting.remove(&agent).unwrap_or_else(|| Tail::new(path, from));
                self.tails.entry(Some(agent)).or_insert(tail);
            }
            Some(Order::Unfollow { agent }) => {
                if let Some(tail) = self.tails.remove(&Some(agent.clone())) {
                    self.resting.insert(&agent, tail);
                }
            }
            Some(Order::Message { key, session, text }) => {
                if let Err(why) =
                    write_message(self.inboxes.get(&session).cloned(), &session, &text).await
                {
                    self.tell(Sign::Unsent { key, why }).await;
                }
            }
            None => {}
        }
    }
}

/// An error says that nothing was written. Claude drops a message that names another session than its own.
async fn write_message(inbox: Option<Inbox>, session: &str, text: &str) -> Result<(), String> {
    let Inbox { socket, token } = inbox.ok_or("its conversation has been closed")?;
    let mut claude = UnixStream::connect(socket)
        .await
        .map_err(|error| format!("Claude's inbox socket is out of reach: {error}"))?;
    let auth = token.map(|token| format!("{}\n", json!({"type": "auth", "token": token})));
    let message = json!({"type": "user", "session_id": session, "message": {"role": "user", "content": text}});
    let _ = timeout(
        WRITE_WAIT,
        claude.write_all(format!("{}{message}\n", auth.unwrap_or_default()).as_bytes()),
    )
    .await;
    Ok(())
}
