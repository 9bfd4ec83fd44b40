//! What the relay does about the agent's own terminal: its replies (R15), its prompts, and its changes
//! of conversation (R4).

use std::{collections::VecDeque, time::Duration};

use delegator_core::{
    Ask, Command, Crediting, Evidence, NativeRequest, NativeSession, News, Question, Switching,
    TerminalReply, TerminalRoute, Timestamp,
    limits::{NOTE_BYTES_MAX, start_of},
};

use super::Relay;

/// For how long after a key its owner counts as being at the terminal.
const ATTENDED_FOR: Duration = Duration::from_secs(20);
/// Of the latest questions that take a secret. That is more than can be open at once.
const SECRET_FORMS_KEPT: usize = 2048;

#[derive(Default)]
pub(super) struct Terminal {
    is_open: bool,
    /// Whether a person starts the conversation there. They may take any time over a first screen.
    pub(super) comes_first: bool,
    /// The prompt that the UI was started with, which nobody types there.
    given_prompt: Option<String>,
    /// What the prompt that only it can answer is about, while it shows one.
    pub(super) asks: Option<String>,
    /// When its owner last typed there, unless they have since been heard from elsewhere.
    pub(super) typed_at: Option<Timestamp>,
    /// When it was last read at all, which may have been for a reply to one of the UI's own queries.
    read_at: Option<Timestamp>,
    /// The questions that take a secret, by key. It may be given one even for a request that has no record.
    secret_forms: VecDeque<(String, Question)>,
}

impl Terminal {
    pub(super) fn may_answer(&mut self, request: &NativeRequest) {
        self.secret_forms.retain(|(key, _)| *key != request.key);
        if let Ask::Question(form) = &request.ask
            && form.has_secret()
        {
            self.secret_forms.truncate(SECRET_FORMS_KEPT - 1);
            self.secret_forms.push_front((request.key.clone(), form.clone()));
        }
    }
}

impl Relay {
    #[cfg(all(feature = "terminal", unix))]
    pub(crate) fn starts_in_terminal(&mut self, is_given_prompt: bool) {
        self.terminal.comes_first = true;
        self.terminal.given_prompt = self.prompt.take_if(|_| is_given_prompt);
    }

    /// No message may overtake it. A slash command or a shell command never shows as a prompt.
    pub(super) fn awaits_given_prompt(&self) -> bool {
        let is_for_model = |prompt: &String| !prompt.trim_start().starts_with(['/', '!']);
        self.working.is_none() && self.terminal.given_prompt.as_ref().is_some_and(is_for_model)
    }

    pub(crate) fn has_terminal(&self) -> bool {
        self.terminal.is_open
    }

    pub(crate) fn typed_at(&mut self, at: Timestamp) {
        self.terminal.read_at = self.terminal.read_at.max(Some(at));
        self.heard_from_terminal();
    }

    /// The time is that of the last key. A queued prompt, or Claude's word of who allowed a long command,
    /// may come long after its owner has left.
    fn heard_from_terminal(&mut self) {
        self.terminal.typed_at = self.terminal.read_at;
    }

    pub(super) fn is_attended(&self) -> bool {
        let is_recent = |at| self.now.since(at) <= ATTENDED_FOR;
        self.terminal.is_open && self.terminal.typed_at.is_some_and(is_recent)
    }

    /// It does not wait behind history: the log must know of a rival before it takes the next claim.
    pub(super) fn terminal_changed(&mut self, route: Option<TerminalRoute>) {
        self.terminal.is_open = route.is_some();
        self.outbox.send_if_room(News::Terminal(route).into());
    }

    pub(super) fn prompted_in_terminal(&mut self, mut prompt: String) {
        if self.terminal.given_prompt.take().is_none_or(|given| given.trim() != prompt.trim()) {
            self.heard_from_terminal();
        }
        self.secrets.hide(&mut prompt);
        self.prompted(prompt);
    }

    pub(super) fn answered_in_terminal(
        &mut self,
        key: &str,
        evidence: Evidence,
        mut reply: TerminalReply,
    ) {
        for text in reply.texts_mut() {
            self.secrets.hide(text);
        }
        let form = self.terminal.secret_forms.iter().find(|(own, _)| own == key).cloned();
        if let (Some((_, question)), TerminalReply::Answer(answer)) = (form, &reply) {
            self.secrets.learn(&question, answer);
            // The ledger does the same. A secret should not even travel there.
            reply = reply.as_recorded_for(&Ask::Question(question)).unwrap_or(reply);
        }
        self.heard_from_terminal();
        if let Some((record, evidence)) = self.admit(key, evidence) {
            let crediting = Crediting::new(record, evidence, reply);
            self.outbox.send(Command::CreditTerminal(Box::new(crediting)));
        }
    }

    pub(super) fn asked_in_terminal(&mut self, about: Option<String>) {
        let about = about.map(|mut about| {
            self.secrets.hide(&mut about);
            start_of(&about, NOTE_BYTES_MAX)
        });
        let before = std::mem::replace(&mut self.terminal.asks, about.clone());
        match about {
            _ if about == before => {}
            None => self.send_activity(self.is_working()),
            Some(about) if self.captures_history => {
                self.tell(News::AskedInTerminal(about.clone()), about.len())
            }
            Some(_) => self.tell(News::WaitsInTerminal, 0),
        }
    }

    /// The ledger withdraws the messages that wait. One whose claim is ahead of this news is not written.
    pub(super) fn switched(&mut self, native: NativeSession, history: Option<String>) {
        self.tracker.drop_messages("its session's terminal moved on to another conversation");
        self.last_words = None;
        self.turn = Default::default();
        self.outbox.send(Command::Switch(Switching::new(native, history)));
    }
}
