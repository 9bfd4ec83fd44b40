//! What each release can read, so that a hub sends an older client nothing else.
//!
//! No match here has a wildcard, so a new view or refusal does not compile until it has its place.

pub(crate) mod first;

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{
    command::Command,
    model::{authority::Scopes, refusal::Refusal},
    name::Invalid,
    query::{
        Query,
        record::RecordView,
        view::{InboxItem, Page, View},
    },
};

/// The version of the JSON that a hub and its clients exchange. Each release has the next number.
///
/// A client names its own with each request. One that names none speaks the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct WireVersion(u32);

impl WireVersion {
    /// That of Delegator 0.1.0.
    pub const FIRST: Self = Self(1);
    /// That of this build.
    pub const CURRENT: Self = Self::SECOND;

    /// docs/compatibility.md lists what it added.
    const SECOND: Self = Self(2);

    /// Takes out of a view whatever this version does not have.
    pub fn restrict(self, view: &mut View) {
        match view {
            View::Record(record) => self.restrict_record(record),
            View::Records(records) | View::Page(Page { records, .. }) => {
                records.iter_mut().for_each(|record| self.restrict_record(record));
            }
            View::Inbox(items) => items.iter_mut().for_each(|item| match item {
                InboxItem::Record(record) => self.restrict_record(record),
                InboxItem::Bridge(launch) => self.restrict_scopes(&mut launch.identity.scopes),
                InboxItem::Stop(_) => {}
            }),
            View::Trail(record) if self < Self::SECOND => {
                first::restrict_trail(record.receipts.iter_mut().chain(&mut record.remarks));
            }
            View::Launch(launch) => self.restrict_scopes(&mut launch.identity.scopes),
            View::Launches(all) => {
                all.iter_mut().for_each(|launch| self.restrict_scopes(&mut launch.identity.scopes))
            }
            View::Credential(credential) => self.restrict_scopes(&mut credential.terms.scopes),
            View::Credentials(all) => all
                .iter_mut()
                .for_each(|credential| self.restrict_scopes(&mut credential.terms.scopes)),
            // Only a query that the first version lacks gives a revocation, a timeline, counts or a stop.
            View::Done
            | View::Revocation(_)
            | View::Timeline(_)
            | View::Trail(_)
            | View::Session(_)
            | View::Sessions(_)
            | View::History(_)
            | View::Note(_)
            | View::Board(_)
            | View::Counts(_)
            | View::Work(_) => {}
        }
    }

    fn restrict_scopes(self, scopes: &mut Scopes) {
        scopes.retain(|scope| self >= Self::SECOND || first::has_scope(*scope));
    }

    fn restrict_record(self, record: &mut RecordView) {
        if self < Self::SECOND {
            first::restrict_record(record);
        }
    }

    /// For a hub of this version that cannot read a command: the nearest one that it can, if any says
    /// nothing false.
    pub fn older_command(self, command: &Command) -> Option<Command> {
        first::command(command).filter(|_| self < Self::SECOND)
    }

    /// The same for a query.
    pub fn older_query(self, query: &Query) -> Option<Query> {
        first::query(query).filter(|_| self < Self::SECOND)
    }

    /// Whether this version has a refusal's typed details. Every version reads its code and words.
    pub fn has(self, refusal: &Refusal) -> bool {
        use Refusal::*;
        let since = match refusal {
            TooManyRequests(_) | LimitReached(_) | NoPlan(_) | NoRemoteInterrupt(_)
            | NotIdle(_) | NotErasable(_) | OutsideDevice(_) | UnknownPerson(_) => Self::SECOND,
            MissingScope { scope } if !first::has_scope(*scope) => Self::SECOND,
            UnknownCredential
            | CredentialRevoked
            | CredentialExpired { .. }
            | MissingScope { .. }
            | OutsideProject { .. }
            | OutsideSession
            | NotOwningChannel
            | HostOnly
            | InvalidTerms { .. }
            | UnknownId { .. }
            | AmbiguousId { .. }
            | IdConflict
            | MissingRequestId
            | TooLarge { .. }
            | Blank { .. }
            | WrongKind { .. }
            | WrongStage { .. }
            | WrongRevision { .. }
            | IncompleteAnswer { .. }
            | InvalidAnswer { .. }
            | AnswerTooLong { .. }
            | UnknownChoice { .. }
            | ChoiceNeeded
            | AlreadyClaimed
            | NotEvidence
            | WrongDevice { .. }
            | NotForwardable { .. }
            | UnknownSession { .. }
            | AmbiguousSession { .. }
            | NameTaken { .. }
            | SessionRunning { .. }
            | SessionEnded { .. }
            | SessionObserved { .. }
            | AdoptionNeeded { .. }
            | UncertainDelivery { .. }
            | NotResumable { .. }
            | WrongNativeSession { .. }
            | IncompatibleExecutable { .. }
            | UnreviewedConfig { .. }
            | NoIdentityReceipt
            | IdentityChanged { .. }
            | NoGrant
            | GrantExpired { .. }
            | GrantUsed
            | GrantRevoked
            | NoStartSignal
            | UnknownRecipient { .. }
            | WrongProject { .. }
            | WrongTask { .. }
            | WrongSession { .. }
            | NotRecipient
            | WakeLimit { .. }
            | MailboxFull { .. } => Self::FIRST,
        };
        self >= since
    }
}

impl Default for WireVersion {
    fn default() -> Self {
        Self::FIRST
    }
}

impl fmt::Display for WireVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for WireVersion {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let version = text.parse().map(Self).ok().filter(|version| *version >= Self::FIRST);
        version.ok_or(Invalid::new("a wire version", "a whole number from 1"))
    }
}
