//! A pretend agent's process. It asks, changes its mind, mishears and stays silent, but it never
//! says what is not so.

use std::collections::VecDeque;

use delegator_core::{
    Answer, Fact, NativeSession, RecordId, Reply, TerminalReply, TerminalRoute, TurnOutcome,
};

use super::{
    dice::Dice,
    protocol::{FromAgent, Serial, ToAgent, Want},
    truth::{IN_TERMINAL, SECRET, Truth, UNASKED},
};

pub(super) struct Agent {
    pub(super) is_alive: bool,
    pub(super) input: VecDeque<ToAgent>,
    pub(super) output: VecDeque<String>,
    /// Whether it shows that it took a reply.
    echoes: bool,
    /// The route to its terminal, if someone sits there and answers too.
    terminal: Option<TerminalRoute>,
    pub(super) is_in_turn: bool,
    /// Its keys count from 1 in every process.
    keys: u32,
    waiting: Vec<(String, Serial)>,
    /// What the protocol has accepted, and the model has yet to be sent.
    unheard: Vec<(String, RecordId, Option<Reply>)>,
    heard: Vec<RecordId>,
    /// The last answer that it was given, which it repeats wherever it can. It may be a secret.
    last_answer: String,
    /// How each of its turns ended.
    pub(super) turns: Vec<TurnOutcome>,
}

impl Agent {
    pub(super) fn spawn(
        native: NativeSession,
        echoes: bool,
        terminal: Option<TerminalRoute>,
    ) -> Self {
        let mut agent = Self {
            is_alive: true,
            input: VecDeque::new(),
            output: VecDeque::new(),
            echoes,
            terminal,
            is_in_turn: false,
            keys: 0,
            waiting: Vec::new(),
            unheard: Vec::new(),
            heard: Vec::new(),
            last_answer: String::new(),
            turns: Vec::new(),
        };
        terminal.into_iter().for_each(|route| agent.send(&FromAgent::Terminal(route)));
        agent.send(&FromAgent::Hello(native));
        agent
    }

    fn send(&mut self, frame: &FromAgent) {
        self.output.push_back(serde_json::to_string(frame).unwrap());
    }

    fn show(&mut self, key: &str, fact: Fact) {
        self.send(&FromAgent::Shows { key: key.into(), fact });
    }

    /// Does one thing. A `calm` agent only finishes what it has begun.
    pub(super) fn step(&mut self, dice: &mut Dice, truth: &mut Truth, calm: bool) {
        if !self.is_alive {
            return;
        }
        // Most often just as the inbox's reply is on its way in.
        if !calm
            && dice.one_in(if self.input.is_empty() { 24 } else { 3 })
            && self.answer_in_terminal(dice, truth)
        {
            return;
        }
        if !dice.one_in(4)
            && let Some(frame) = self.input.pop_front()
        {
            return self.read(frame, dice, truth);
        }
        if !self.unheard.is_empty() {
            return self.call_model(truth);
        }
        match (self.is_in_turn, self.waiting.len(), if calm { 0 } else { dice.below(48) }) {
            (false, _, 1..=8) => self.begin_turn(),
            (true, 0, 0..=11) => self.end_turn(TurnOutcome::Finished, truth),
            (true, 0, 12 | 13) => self.end_turn(TurnOutcome::Failed, truth),
            (true, 0, 14..=16) => {
                let command = format!("{UNASKED} {}", self.last_answer);
                self.send(&FromAgent::Did { key: None, command });
            }
            (true, 0, _) | (true, 1 | 2, 1..=3) => {
                self.keys += 1;
                self.ask(self.keys.to_string(), dice, truth);
            }
            (true, 1.., 4) => {
                let (key, _) = self.waiting.remove(0);
                if dice.one_in(2) {
                    self.show(&key, Fact::RequestGone);
                } else {
                    self.offer(key, Want::Answer, truth);
                }
            }
            (true, 1.., 5) if dice.one_in(3) => self.end_turn(TurnOutcome::Failed, truth),
            _ => {}
        }
    }

    /// Says whether there was a dialog to answer. The agent then shows all that it would for the inbox's reply.
    fn answer_in_terminal(&mut self, dice: &mut Dice, truth: &mut Truth) -> bool {
        let (Some(route), Some((key, serial))) = (self.terminal, self.waiting.first().cloned())
        else {
            return false;
        };
        let mut answer = |text: String| {
            self.last_answer.clone_from(&text);
            TerminalReply::Answer(Answer::of([text]))
        };
        let reply = match truth.wanted(serial) {
            Want::Answer => answer(format!("{IN_TERMINAL}{serial}.")),
            Want::Secret => answer(format!("{SECRET}{IN_TERMINAL}{serial}.")),
            Want::Permission if dice.one_in(3) => TerminalReply::Deny { reason: None },
            Want::Permission => TerminalReply::Allow { reach: None },
            Want::Unsupported | Want::Malformed => return false,
        };
        self.waiting.remove(0);
        truth.in_terminal.insert(serial, (route, reply.clone()));
        self.send(&FromAgent::AnsweredInTerminal { key: key.clone(), reply: reply.clone() });
        self.show(&key, Fact::Accepted);
        if reply.allows() {
            self.show(&key, Fact::Ran);
            self.send(&FromAgent::Did { key: Some(key), command: IN_TERMINAL.into() });
        }
        true
    }

    fn ask(&mut self, key: String, dice: &mut Dice, truth: &mut Truth) {
        let want = match dice.below(16) {
            0 => Want::Unsupported,
            1 => Want::Malformed,
            2 | 3 => Want::Secret,
            4..=9 => Want::Permission,
            _ => Want::Answer,
        };
        self.offer(key, want, truth);
    }

    fn offer(&mut self, key: String, want: Want, truth: &mut Truth) {
        let serial = truth.asked(want);
        self.waiting.push((key.clone(), serial));
        self.send(&FromAgent::Asks { key, serial, want });
    }

    fn stop_waiting(&mut self, serial: Serial) -> Option<String> {
        let position = self.waiting.iter().position(|waiting| waiting.1 == serial)?;
        Some(self.waiting.remove(position).0)
    }

    fn read(&mut self, frame: ToAgent, dice: &mut Dice, truth: &mut Truth) {
        let (key, record, reply) = match frame {
            ToAgent::Interrupt if self.is_in_turn => {
                return self.end_turn(TurnOutcome::Interrupted, truth);
            }
            ToAgent::Interrupt => return,
            ToAgent::Refuse { serial } => return drop(self.stop_waiting(serial)),
            ToAgent::Reply { serial, record, reply } => match self.stop_waiting(serial) {
                Some(key) => (key, record, Some(reply)),
                None => return,
            },
            ToAgent::Message { record, .. } => {
                self.begin_turn();
                (record.to_string(), record, None)
            }
        };
        if dice.one_in(16) {
            return self.show(&key, Fact::Discarded);
        }
        truth.accepted.insert(record);
        if self.echoes || reply.is_none() {
            self.show(&key, Fact::Accepted);
        }
        self.unheard.push((key, record, reply));
    }

    fn call_model(&mut self, truth: &mut Truth) {
        for (key, record, reply) in std::mem::take(&mut self.unheard) {
            truth.heard.insert(record);
            self.heard.push(record);
            match reply {
                Some(Reply::Allow { .. }) => {
                    truth.ran.insert(record);
                    self.show(&key, Fact::Ran);
                    self.send(&FromAgent::Did { key: Some(key), command: record.to_string() });
                }
                Some(Reply::Deny { .. }) => self.show(&key, Fact::DidNotRun),
                Some(Reply::Answer(answer)) => {
                    self.last_answer.clone_from(&answer.0[0].values[0]);
                    self.send(&FromAgent::Said(format!("I got {}", self.last_answer)));
                }
                _ => {}
            }
        }
    }

    fn begin_turn(&mut self) {
        if !std::mem::replace(&mut self.is_in_turn, true) {
            self.send(&FromAgent::Working);
        }
    }

    fn end_turn(&mut self, outcome: TurnOutcome, truth: &mut Truth) {
        let completed = outcome == TurnOutcome::Finished;
        for (key, ..) in std::mem::take(&mut self.unheard) {
            self.show(&key, Fact::Discarded);
        }
        truth.finished.extend(self.heard.drain(..).filter(|_| completed));
        self.waiting.clear();
        self.is_in_turn = false;
        self.turns.push(outcome);
        self.send(&FromAgent::TurnEnded { outcome, error: format!("no {}", self.last_answer) });
    }
}
