//! A scripted agent, with a small protocol of its own and a codec for it. It has no model.
//!
//! Each message that it gets starts a turn. A message whose last line is a JSON array of [`Step`]s
//! is that turn's script; any other gets the demo's question.

use std::{
    collections::{BTreeMap, VecDeque},
    io::{self, BufRead, Write},
    path::{Path, PathBuf},
};

use delegator_core::{
    Ask, Evidence, Fact, Field, FieldKind, FieldOption, NativeRequest, NativeSession, Provider,
    Question, Record, RecordId, Reply, Source,
};
use serde::{Deserialize, Serialize};

use crate::provider::{
    Agent, AgentError, Codec, HistoryPlace, Output, Prepared, RunSettings, Undeliverable,
};

/// Its name in the log.
pub const PROVIDER: &str = "scripted";
/// The argument under which its executable calls [`serve`], followed by the session's id.
pub const ARGUMENT: &str = "scripted-agent";

/// One thing that a turn does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// Says this.
    Say(String),
    /// Asks all of these at once, and waits for every reply.
    Ask(Vec<Ask>),
    /// Writes one line of this many bytes.
    Flood(usize),
    /// From here on, takes replies and gives no sign of it.
    GoSilent,
    /// Does nothing more until it is interrupted.
    Stall,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ToAgent {
    Message { id: String, text: String },
    Reply { id: String, reply: Option<Reply> },
    Interrupt,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FromAgent {
    Hello(NativeSession),
    TurnStarted(String),
    Request { id: String, ask: Ask },
    Echo { id: String, reply: Option<Reply> },
    Said(String),
    TurnEnded { completed: bool },
}

fn demo_script() -> Vec<Step> {
    let option = |label: &str, description: &str| FieldOption {
        label: label.into(),
        description: description.into(),
    };
    let field = Field {
        header: "Database".into(),
        options: vec![
            option("Postgres", "A server, for many writers"),
            option("SQLite", "One file, and nothing to run"),
        ],
        free_text: true,
        ..Field::new(FieldKind::One, "Which database should I set up?")
    };
    vec![
        Step::Say("I am a scripted agent, and I need one decision from you.".into()),
        Step::Ask(vec![Ask::Question(Question::new(vec![field]))]),
    ]
}

/// Runs the agent on these pipes until its input ends.
///
/// # Errors
///
/// If a pipe fails, or a line is not of its protocol.
pub fn serve(session: NativeSession, input: impl BufRead, output: impl Write) -> io::Result<()> {
    let mut agent = Running {
        output,
        queued: VecDeque::new(),
        script: None,
        waiting: Vec::new(),
        asked: 0,
        silent: false,
    };
    agent.send(&FromAgent::Hello(session))?;
    for line in input.lines() {
        agent.take(serde_json::from_str(&line?)?)?;
        agent.work()?;
    }
    Ok(())
}

struct Running<W> {
    output: W,
    queued: VecDeque<(String, String)>,
    /// What is left of the turn; none between turns.
    script: Option<VecDeque<Step>>,
    waiting: Vec<String>,
    asked: u64,
    silent: bool,
}

impl<W: Write> Running<W> {
    fn send(&mut self, frame: &FromAgent) -> io::Result<()> {
        writeln!(self.output, "{}", serde_json::to_string(frame)?)?;
        self.output.flush()
    }

    fn take(&mut self, frame: ToAgent) -> io::Result<()> {
        match frame {
            ToAgent::Message { id, text } => self.queued.push_back((id, text)),
            ToAgent::Reply { id, reply } if !self.silent && self.waiting.contains(&id) => {
                self.waiting.retain(|waiting| *waiting != id);
                let heard = match &reply {
                    Some(Reply::Answer(answer)) => answer
                        .0
                        .iter()
                        .map(|field| field.values.join(", "))
                        .collect::<Vec<_>>()
                        .join("; "),
                    Some(Reply::Allow { .. }) => "allowed".into(),
                    _ => "no".into(),
                };
                self.send(&FromAgent::Echo { id, reply })?;
                self.send(&FromAgent::Said(format!("I received your reply: {heard}")))?;
            }
            ToAgent::Interrupt if self.script.take().is_some() => {
                self.waiting.clear();
                self.send(&FromAgent::TurnEnded { completed: false })?;
            }
            ToAgent::Reply { .. } | ToAgent::Interrupt => {}
        }
        Ok(())
    }

    fn work(&mut self) -> io::Result<()> {
        while self.waiting.is_empty() {
            let Some(script) = &mut self.script else {
                let Some((id, text)) = self.queued.pop_front() else { break };
                let steps = text
                    .lines()
                    .last()
                    .and_then(|line| serde_json::from_str(line.trim_start_matches("> ")).ok());
                (self.script, self.silent) =
                    (Some(steps.unwrap_or_else(demo_script).into()), false);
                self.send(&FromAgent::TurnStarted(id))?;
                continue;
            };
            match script.pop_front() {
                Some(Step::Say(text)) => self.send(&FromAgent::Said(text))?,
                Some(Step::Ask(asks)) => {
                    for ask in asks {
                        self.asked += 1;
                        self.waiting.push(self.asked.to_string());
                        self.send(&FromAgent::Request { id: self.asked.to_string(), ask })?;
                    }
                }
                Some(Step::Flood(bytes)) => {
                    io::copy(
                        &mut io::Read::take(io::repeat(b'x'), bytes as u64),
                        &mut self.output,
                    )?;
                    writeln!(self.output)?;
                }
                Some(Step::GoSilent) => self.silent = true,
                Some(Step::Stall) => self.waiting.push(String::new()),
                None => {
                    self.script = None;
                    self.send(&FromAgent::TurnEnded { completed: true })?;
                }
            }
        }
        Ok(())
    }
}

/// The scripted agent's codec.
#[derive(Debug, Default)]
pub struct ScriptedCodec {
    /// This turn's message and requests, each with the reply that was written for it.
    turn: BTreeMap<String, Option<Reply>>,
}

fn write(frame: &ToAgent) -> Vec<Output> {
    vec![Output::Write(serde_json::json!(frame).to_string())]
}

fn seen(key: &str, fact: Fact, detail: &str) -> Output {
    Output::Evidence { key: key.into(), evidence: Evidence::direct(fact, detail) }
}

impl Codec for ScriptedCodec {
    fn read(&mut self, frame: &str) -> Vec<Output> {
        match serde_json::from_str(frame) {
            Ok(FromAgent::Hello(native)) => vec![Output::Bound { native, history: None }],
            Ok(FromAgent::TurnStarted(id)) => {
                self.turn.insert(id.clone(), None);
                vec![
                    Output::Working,
                    seen(&id, Fact::Accepted, "the scripted agent started a turn for this message"),
                ]
            }
            Ok(FromAgent::Request { id, ask }) => {
                let mut outputs = Vec::new();
                if matches!(ask, Ask::Unsupported { .. }) {
                    outputs = write(&ToAgent::Reply { id: id.clone(), reply: None });
                } else {
                    self.turn.insert(id.clone(), None);
                }
                outputs.push(Output::Asked(NativeRequest { key: id, thread: None, ask }));
                outputs
            }
            Ok(FromAgent::Echo { id, reply: Some(reply) })
                if self.turn.get(&id) == Some(&Some(reply.clone())) =>
            {
                let mut outputs =
                    vec![seen(&id, Fact::Accepted, "the scripted agent's echo equals the reply")];
                match reply {
                    Reply::Allow { .. } => outputs.push(seen(
                        &id,
                        Fact::Ran,
                        "the scripted agent went on past the action",
                    )),
                    Reply::Deny { .. } => outputs.push(seen(
                        &id,
                        Fact::DidNotRun,
                        "the scripted agent skipped the action",
                    )),
                    _ => {}
                }
                outputs
            }
            Ok(FromAgent::Said(text)) => vec![Output::Said { thread: None, text }],
            Ok(FromAgent::TurnEnded { completed }) => {
                let (fact, detail) = if completed {
                    (Fact::Finished, "its turn ended as completed")
                } else {
                    (Fact::Aborted, "its turn was interrupted")
                };
                std::mem::take(&mut self.turn)
                    .keys()
                    .map(|key| seen(key, fact, detail))
                    .chain([Output::Idle])
                    .collect()
            }
            Ok(FromAgent::Echo { .. }) | Err(_) => Vec::new(),
        }
    }

    fn reply(
        &mut self,
        key: &str,
        _record: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        let unanswered = self.turn.get_mut(key).filter(|written| written.is_none());
        *unanswered.ok_or(Undeliverable("its turn has ended".into()))? = Some(reply.clone());
        Ok(write(&ToAgent::Reply { id: key.into(), reply: Some(reply.clone()) }))
    }

    fn refuse(&mut self, key: &str, _reason: &str) -> Vec<Output> {
        self.turn
            .remove(key)
            .map(|_| write(&ToAgent::Reply { id: key.into(), reply: None }))
            .unwrap_or_default()
    }

    fn accepts_messages(&self) -> bool {
        true
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        Ok(write(&ToAgent::Message { id: record.to_string(), text: text.into() }))
    }

    fn interrupt(&mut self) -> Vec<Output> {
        write(&ToAgent::Interrupt)
    }
}

/// The scripted agent as a provider. Its executable is, unless another is named, this very program.
pub(crate) struct Scripted;

impl Agent for Scripted {
    fn provider(&self) -> Provider {
        Provider::lossy(PROVIDER)
    }

    fn locate(&self, named: Option<&Path>) -> Result<PathBuf, AgentError> {
        let missing = |_| AgentError::NotFound {
            name: "of the scripted agent".into(),
            remedy: "Name a copy of `delegator`.".into(),
        };
        named.map_or_else(std::env::current_exe, Path::canonicalize).map_err(missing)
    }

    fn is_tested(&self, version: &str) -> bool {
        version == env!("CARGO_PKG_VERSION")
    }

    fn prepare(&self, settings: &RunSettings) -> Result<Prepared, AgentError> {
        let session =
            settings.resume.as_ref().map_or_else(|| settings.seed.to_string(), ToString::to_string);
        let args = [ARGUMENT.into(), session].into_iter().chain(settings.args.clone()).collect();
        Ok(Prepared { args, env: Vec::new(), codec: Box::<ScriptedCodec>::default() })
    }

    fn read_history(&self, _record: &Record, _place: &HistoryPlace) -> Vec<Evidence> {
        vec![
            Evidence::direct(Fact::Inconclusive, "the scripted agent keeps no history")
                .seen_in(Source::History),
        ]
    }
}
