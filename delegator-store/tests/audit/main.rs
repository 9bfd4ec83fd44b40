//! Auditing, through the public API.

#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

mod erasure;
mod export;
mod journal;
mod proofs;
mod releases;
mod replay;
mod stores;

use delegator_core::{
    Action, Ask, Caller, Choice, Command, Fact, FieldKind, Label, Permission, Reach, Scope,
    Selector, Terms, Timestamp, Token,
};
use delegator_store::{Ledger, SledStore, audit::Log, testing::ScriptedBridge};
use tempfile::TempDir;

const QUESTION: u64 = 1;
const PERMISSION: u64 = 2;
const PENDING: u64 = 3;
/// Quotes, a line break, a right-to-left override and a tag character that shows as nothing.
const AWKWARD: &str = "say \"naïve\"\n\u{202e}txt\u{e0041}";

/// A store that is still open, with a completed question, a command that the phone allowed, a
/// pending question and a note.
struct Story {
    folder: TempDir,
    ledger: Ledger,
    bridge: ScriptedBridge,
}

impl Story {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let builder = Ledger::builder().clock(|| Timestamp::from_millis(1_800_000_000_000));
        let ledger = builder.open(SledStore::open(&folder).unwrap()).await.unwrap();
        let bridge = ScriptedBridge::begin(&ledger, "api").await.unwrap();
        bridge.complete(&ledger, QUESTION).await.unwrap();

        let (token, label) = (Token::new("phone"), Label::lossy("phone"));
        let scopes = [Scope::Owner].into();
        let terms = Terms { label, scopes, project: None, session: None, expires: None };
        let permission = Ask::Permission(Permission {
            action: Action::Command { command: "rm -rf build".into(), folder: None },
            reason: None,
            choices: vec![Choice { label: "Once".into(), reach: Reach::Once }],
            passes_reason: false,
        });
        let (project, record) = ("shop".parse().unwrap(), bridge.record(PERMISSION));
        let commands = [
            (&bridge.owner, Command::IssueCredential { credential: token.credential(), terms }),
            (&bridge.caller, bridge.ask(PERMISSION, permission)),
            (&Caller::bearer(&token), Command::Allow { record, choice: None }),
            (&bridge.caller, bridge.claim(PERMISSION)),
            (&bridge.caller, bridge.observe(PERMISSION, Fact::Accepted)),
            (&bridge.caller, bridge.observe(PERMISSION, Fact::Finished)),
            (&bridge.caller, bridge.observe(PERMISSION, Fact::Ran)),
            (&bridge.caller, bridge.question(PENDING, FieldKind::Text)),
            (&bridge.owner, Command::Post { project, task: None, text: AWKWARD.into() }),
        ];
        for (caller, command) in commands {
            ledger.execute(caller, command).await.unwrap();
        }
        Self { folder, ledger, bridge }
    }

    fn log(&self) -> Log<'static> {
        Log::open(&self.folder).unwrap()
    }

    async fn erase(&self, selector: Selector) {
        for erasure in self.log().select(selector).unwrap().selection.erasures("A leak") {
            self.ledger.execute(&self.bridge.owner, Command::Erase(erasure)).await.unwrap();
        }
    }

    fn export(&self) -> String {
        let mut export = Vec::new();
        self.log().export(&mut export).unwrap();
        String::from_utf8(export).unwrap()
    }
}
