//! The rules of Delegator, with no I/O, clock, randomness or async.
//!
//! Delegator carries coding agents' questions, permission requests and messages to their owner and
//! back, with receipts that never claim more than the evidence shows. This takes one question from
//! Pending to Completed:
//!
//! ```
#![doc = include_str!("../examples/pure_core.rs")]
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Change something | a [`Command`] from a [`Caller`]; [`State::decide`] gives a [`Decision`] or a [`Refusal`] |
//! | Replay a log | [`State::apply`] on each [`Entry`], and [`Checker`] to judge it by each [`Rule`] |
//! | Read a receipt | [`Record`], and [`Stage`] for what each one does and does not prove |
//! | Weigh native evidence | [`judge`] |
//! | Know what the owner can do now | each [`Offer`], [`StopOffer`], [`SessionOffer`] and [`LaunchOffer`] in a view |
//! | Know who has stopped, and what they did | [`StopView`] and [`TimelineEntry`] |
//! | Write a reply at most once, in a bridge of your own | [`WriteGuard`] |
//! | Keep secret answers out of what an agent says next | [`SecretMask`] |
//! | Find what to erase from a log | [`Selector`] |
//! | List what ran, and who allowed it | [`RowCollector`] |
//! | Notice that a bridge has gone | [`Presence`] |
//! | Keep only open work in memory | [`WorkingSet`], which also answers a [`Query`] |
//!
//! `delegator-store` makes the log durable, and `delegator-adapters` connects real agents.
//!
//! Types that appear in an [`Event`] are the stored format, so their fields are public and frozen.
//! Enums that may grow are `#[non_exhaustive]`: treat an unknown variant as an error, never a skip.

mod access;
mod check;
mod command;
mod decide;
mod dependents;
mod engine;
mod erasing;
mod event;
mod id;
mod invisible;
mod key;
pub mod limits;
mod mask;
mod model;
mod name;
mod offer;
mod presence;
mod query;
mod reconcile;
mod rows;
#[cfg(feature = "schema")]
mod schema;
mod state;
#[cfg(feature = "testing")]
pub mod testing;
mod time;
mod wire;
mod write_guard;

pub use check::{Checker, Rule, Violation};
pub use command::{
    Command, Request,
    arguments::{
        Asking, Issuing, Presenting, ReadingPart, Revoking, RevokingPerson, Skipping, TakingBack,
        Witness,
    },
    progress::{
        AboutStop, Acting, Asked, Exiting, Missing, News, Prompting, Reporting, Telling, Tidying,
    },
    terminal::{Crediting, HandingOver, Switching},
};
pub use decide::{Decision, Payload};
pub use engine::outcome::Outcome;
pub use erasing::{
    selection::{Holder, HolderKind, Selection},
    selector::Selector,
};
pub use event::{CredentialChange, Entry, Event, LaunchChange, RecordChange, SessionChange};
pub use id::{ClaimId, CredentialId, Id, IdPrefix, LaunchId, RecordId, SessionId, StopId};
pub use invisible::TextKind;
pub use key::Key;
pub use mask::SecretMask;
pub use model::{
    authority::{Actor, Caller, Channel, Credential, NamedActor, Scope, Scopes, Terms, Token},
    circumstance::Circumstance,
    erasure::{Erasure, ErasureTarget, Rechaining, TextPlace},
    evidence::{Basis, Evidence, Fact, Source},
    launch::{
        Compatibility, ConfigReview, Executable, Grant, Identity, Launch, LaunchStage, Resume,
        Setting,
    },
    message::{BoardNote, Message, Party},
    moment::{Call, CallEnd, Moment, Ruling},
    permission::{Action, ActionOutcome, ActionResult, Choice, FileChange, Permission, Reach},
    question::{Answer, Field, FieldAnswer, FieldKind, FieldOption, Question, Route},
    receipt::Receipt,
    record::{Ask, Body, Kind, NativeRequest, Opening, Record, Reply, Transport},
    refusal::{
        Bounded, LimitReached, NoPlan, NoRemoteInterrupt, NotErasable, NotIdle, OutsideDevice,
        Refusal, TooManyRequests, UnknownPerson,
    },
    session::{Charter, Ending, Generation, Liveness, Process, Profile, Session, Status},
    stage::{Stage, Step},
    stop::{Departure, EndCause, Manner, StopReason, TurnEnd, TurnOutcome},
    terminal::{TerminalReply, TerminalRoute},
};
pub use name::{
    Device, Invalid, Label, NativeSession, Person, Project, Provider, RequestKey, SessionName,
    Task, is_deceptive,
};
pub use offer::{launch::LaunchOffer, record::Offer, session::SessionOffer};
pub use presence::{Presence, Whereabouts};
pub use query::{
    Query, Saving, Subject,
    counts::Counts,
    history::HistoryEntry,
    launch::{LaunchView, Settings},
    listing::{Listed, Listing},
    permission::{Circumstances, Detail, PermissionView, WorkingFolder},
    record::{Next, QuestionView, RecordView, Resolution, SessionRef, Uncertainty, Unsupported},
    revocation::{Affected, Revocation},
    search::Search,
    session::{BlindSpot, Doing, SessionView},
    stop::{StopOffer, StopView},
    timeline::{ActionView, AllowedBy, Gap, GapCause, Timeline, TimelineEntry, TimelineKind},
    view::{InboxItem, Need, NoteView, Page, Ready, View, Work},
};
pub use reconcile::{Delivery, Verdict, judge};
pub use rows::{
    collector::{Collected, RowCollector},
    filter::AuditFilter,
    row::{AuditRow, RowKind},
};
pub use state::{
    State,
    lookup::{Halt, Lookup, Span},
    touched::{Interest, Touched},
    working::WorkingSet,
};
pub use time::Timestamp;
pub use wire::WireVersion;
pub use write_guard::{WriteGuard, check_room_for_request};
