//! The rules of Delegator, with no I/O, clock, randomness or async.

mod access;
mod check;
mod command;
mod decide;
mod event;
mod id;
pub mod limits;
mod model;
mod name;
mod query;
mod reconcile;
mod refusal;
#[cfg(feature = "schema")]
mod schema;
mod state;
#[cfg(feature = "testing")]
pub mod testing;
mod time;

pub use check::{Checker, Rule, Violation};
pub use command::{Command, Request};
pub use decide::{Decision, Outcome, Payload};
pub use event::{CredentialChange, Entry, Event, Key, LaunchChange, RecordChange, SessionChange};
pub use id::{ClaimId, CredentialId, Id, IdPrefix, LaunchId, RecordId, SessionId};
pub use model::{
    authority::{Actor, Caller, Channel, Credential, Scope, Scopes, Terms, Token},
    evidence::{Basis, Evidence, Fact, Source},
    launch::{
        Compatibility, ConfigReview, Executable, Grant, Identity, Launch, LaunchStage, Resume,
    },
    message::{BoardNote, Message, Party},
    permission::{Action, ActionOutcome, Choice, FileChange, Permission, Reach},
    question::{Answer, Field, FieldAnswer, FieldKind, FieldOption, Question, Route},
    record::{Ask, Body, Kind, NativeRequest, Opening, Receipt, Record, Reply, Transport},
    session::{Charter, Ending, Generation, Liveness, Process, Profile, Session, Status},
    stage::{Stage, Step},
};
pub use name::{
    Device, Invalid, Label, NativeSession, Project, Provider, RequestKey, SessionName, Task,
    is_deceptive,
};
pub use query::{
    Query, Subject,
    record::{
        Next, PermissionView, QuestionView, RecordView, SessionRef, Uncertainty, Unsupported,
    },
    view::{HistoryEntry, InboxItem, LaunchView, NoteView, Page, Ready, SessionView, View, Work},
};
pub use reconcile::{Delivery, Verdict, judge};
pub use refusal::Refusal;
pub use state::{
    State,
    working::{Halt, Lookup, Span, Touched, WorkingSet},
};
pub use time::Timestamp;
