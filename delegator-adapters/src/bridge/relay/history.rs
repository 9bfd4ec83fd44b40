//! What the relay puts on the session's timeline: prompts, words and actions, with secrets masked.

use delegator_core::{
    Acting, Asked, Command, Prompting, Skipping,
    limits::{NOTE_BYTES_MAX, OUTPUT_BYTES_MAX, pieces, shortened, tail_of},
};

use super::Relay;
use crate::{
    bridge::Notice,
    provider::{Act, AskedBy},
};

impl Relay {
    pub(super) fn prompted(&mut self, prompt: String) {
        for piece in pieces(&prompt).filter(|_| self.captures_history) {
            self.outbox
                .capture(Command::CapturePrompt(Prompting::new(self.session, piece)), piece.len());
        }
        self.notice(Notice::Prompted(prompt));
    }

    pub(super) fn said(&mut self, thread: Option<String>, mut text: String) {
        self.secrets.hide(&mut text);
        if thread.is_none() {
            let words = tail_of(&text, NOTE_BYTES_MAX);
            self.last_words = self.captures_history.then(|| words.clone());
            self.turn.words = Some(words);
        }
        for piece in pieces(&text).filter(|_| self.captures_history) {
            let capture = Command::Capture {
                session: self.session,
                thread: thread.as_deref().map(|thread| shortened(thread).into()),
                text: piece.into(),
            };
            self.outbox.capture(capture, piece.len());
        }
        self.notice(Notice::Said { thread, text });
    }

    pub(super) fn acted(&mut self, Act { mut call, mut end, asked }: Act) {
        for text in call.action.texts_mut().into_iter().chain(&mut call.thread) {
            self.secrets.hide(text);
        }
        let cut_bytes = call.trim();
        if let Some(end) = &mut end {
            self.secrets.hide_in_excerpt(&mut end.detail);
            self.secrets.hide(&mut end.output);
            end.detail = shortened(&end.detail).into();
            end.output = tail_of(&end.output, OUTPUT_BYTES_MAX);
        }
        if self.captures_history {
            let mut acting = Acting::new(self.session, call.clone());
            acting.end.clone_from(&end);
            acting.asked = match asked {
                AskedBy::Request(key) => self
                    .tracker
                    .by_key(&key)
                    .map_or(Asked::Unknown, |asked| Asked::By(asked.record)),
                AskedBy::Terminal { allowed } => Asked::InTerminal { allowed },
                AskedBy::Nothing => Asked::No,
                AskedBy::Unknown => Asked::Unknown,
            };
            let bytes = text_bytes(&mut acting);
            self.outbox.capture(Command::CaptureAction(Box::new(acting)), bytes);
            if cut_bytes > 0 {
                self.outbox.capture(Command::SkipHistory(Skipping::new(1, cut_bytes as u64)), 0);
            }
        }
        self.notice(Notice::Acted { call, end });
    }
}

pub(super) fn text_bytes(acting: &mut Acting) -> usize {
    let end = acting.end.as_ref().map_or(0, |end| end.detail.len() + end.output.len());
    end + acting.call.action.texts_mut().iter().map(|text| text.len()).sum::<usize>()
}
