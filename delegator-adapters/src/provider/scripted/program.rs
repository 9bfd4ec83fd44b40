//! The agent's own side: what runs in its process.

use std::{
    collections::VecDeque,
    io::{self, BufRead, Write},
};

use delegator_core::{Action, Ask, Field, FieldKind, FieldOption, NativeSession, Question, Reply};
use serde::{Deserialize, Serialize};

use super::frames::{FromAgent, ToAgent};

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
    /// Says that it has taken this action, without asking. It touches nothing.
    Do(Action),
    /// Ends the turn with this error.
    Fail(String),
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
                self.script = Some(steps.unwrap_or_else(demo_script).into());
                self.silent = false;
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
                Some(Step::Do(action)) => self.send(&FromAgent::Did(action))?,
                Some(Step::Fail(error)) => {
                    self.script = None;
                    self.send(&FromAgent::TurnFailed(error))?;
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
