//! The in-house agent: how to start it, its protocol, and how to read its history.
//!
//! It says `HELLO session`, asks with `ASK text`, and appends the line that it is sent to its history.

use std::path::{Path, PathBuf};

use delegator_adapters::provider::{
    Agent, AgentError, Codec, HistoryPlace, Output, Prepared, RunSettings, Undeliverable,
};
use delegator_core::{
    Answer, Ask, Evidence, Fact, NativeRequest, NativeSession, Provider, Question, Record,
    RecordId, Reply, Source,
};

const PROGRAM: &str =
    r#"echo "HELLO $0"; echo "ASK Which database?"; read -r line; echo "$line" >>"$0.log"; exit 1"#;

pub struct Clerk;

impl Agent for Clerk {
    fn provider(&self) -> Provider {
        Provider::lossy("clerk")
    }

    fn locate(&self, named: Option<&Path>) -> Result<PathBuf, AgentError> {
        Ok(named.unwrap_or(Path::new("/bin/sh")).into())
    }

    /// Its program is the text above, whatever the shell's version.
    fn is_tested(&self, _version: &str) -> bool {
        true
    }

    fn prepare(&self, settings: &RunSettings) -> Result<Prepared, AgentError> {
        let session =
            settings.resume.as_ref().map_or(settings.seed.to_string(), ToString::to_string);
        let args = vec!["-c".into(), PROGRAM.into(), session];
        Ok(Prepared { args, env: Vec::new(), codec: Box::new(ClerkCodec { is_waiting: false }) })
    }

    fn read_history(&self, record: &Record, place: &HistoryPlace) -> Vec<Evidence> {
        let fact = match std::fs::read_to_string(place.folder.join(format!("{}.log", place.native)))
        {
            Ok(history) if history.contains(&record.id.to_string()) => Fact::Accepted,
            // It could have read the line and died before saving it, so a missing one proves nothing.
            _ => Fact::Inconclusive,
        };
        vec![Evidence::direct(fact, "the clerk's log").seen_in(Source::History)]
    }
}

struct ClerkCodec {
    is_waiting: bool,
}

impl Codec for ClerkCodec {
    fn read(&mut self, frame: &str) -> Vec<Output> {
        match frame.split_once(' ') {
            Some(("HELLO", id)) => {
                vec![Output::Bound { native: NativeSession::lossy(id), history: None }]
            }
            Some(("ASK", text)) => {
                self.is_waiting = true;
                vec![Output::Asked(NativeRequest::new(
                    "question",
                    Ask::Question(Question::text(text)),
                ))]
            }
            _ => Vec::new(),
        }
    }

    fn reply(
        &mut self,
        _key: &str,
        record: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        if !std::mem::take(&mut self.is_waiting) {
            return Err(Undeliverable("the clerk is not asking".into()));
        }
        // Quoted, so that a line break in an answer cannot start a line of its own.
        Ok(vec![Output::Write(match reply {
            Reply::Answer(Answer(fields)) => format!("{record} {:?}", fields[0].values[0]),
            _ => format!("{record} declined"),
        })])
    }

    fn refuse(&mut self, _key: &str, _reason: &str) -> Vec<Output> {
        Vec::from_iter(
            std::mem::take(&mut self.is_waiting).then(|| Output::Write("refused".into())),
        )
    }
}
