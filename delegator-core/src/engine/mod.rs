//! The way in: the methods by which a [`State`] or a [`WorkingSet`] decides commands and answers
//! queries. They are here so that the state, the decisions and the views need not know each other.

pub(crate) mod outcome;

use std::cell::RefCell;

use self::outcome::Outcome;
use crate::{
    command::Request,
    decide::{Decision, decide},
    model::{authority::Caller, record::Transport, refusal::Refusal},
    query::{
        Query, answer,
        view::{View, Work},
    },
    state::{
        State,
        lookup::{Halt, Lookup},
        reader::StateReader,
        working::WorkingSet,
    },
    time::Timestamp,
};

impl State {
    /// Decides a command, and changes nothing. Make the decision's entries durable, then
    /// [`apply`](Self::apply) them, and only then act on them (R2).
    ///
    /// # Errors
    ///
    /// The [`Refusal`] that says why the command cannot be carried out.
    pub fn decide(
        &self,
        caller: &Caller,
        request: &Request,
        now: Timestamp,
    ) -> Result<Decision, Refusal> {
        whole(decide(StateReader::whole(self), caller, request, now))
    }

    /// Decides a command and applies it at once, for tests and for state that needs no durability.
    ///
    /// # Errors
    ///
    /// As [`decide`](Self::decide).
    pub fn execute(
        &mut self,
        caller: &Caller,
        request: impl Into<Request>,
        now: Timestamp,
    ) -> Result<(Decision, Outcome), Refusal> {
        let decision = self.decide(caller, &request.into(), now)?;
        decision.entries().iter().for_each(|entry| self.apply(entry));
        let outcome = whole(Outcome::of(&decision, StateReader::whole(self), now))?;
        Ok((decision, outcome))
    }

    /// What a generation's bridge has to do, if there is such a generation.
    pub fn work(&self, transport: Transport) -> Option<Work> {
        let generation = self.session(transport.session)?.generation(transport.generation)?;
        Some(Work::new(self, transport, generation))
    }
}

impl WorkingSet {
    /// Decides exactly as [`State::decide`] would on the whole log.
    ///
    /// # Errors
    ///
    /// The refusal, or what must be supplied first.
    pub fn decide(
        &self,
        caller: &Caller,
        request: &Request,
        now: Timestamp,
    ) -> Result<Decision, Halt> {
        decide(self.reader(), caller, request, now)
    }

    /// What to tell the caller, once a decision's entries are applied.
    ///
    /// # Errors
    ///
    /// What must be supplied first.
    pub fn outcome(&self, decision: &Decision, now: Timestamp) -> Result<Outcome, Halt> {
        Outcome::of(decision, self.reader(), now)
    }

    /// Answers a query, showing only what the caller may see.
    ///
    /// # Errors
    ///
    /// The refusal, or what must be supplied first.
    pub fn query(&self, caller: &Caller, query: &Query, now: Timestamp) -> Result<View, Halt> {
        answer(self.reader(), caller, query, now)
    }

    /// Like [`query`](Self::query), for a store that is a round trip away: where that would need one
    /// lookup after another, this also adds the later ones to `more`. Supply them all.
    ///
    /// # Errors
    ///
    /// As `query`.
    pub fn query_ahead(
        &self,
        caller: &Caller,
        query: &Query,
        now: Timestamp,
        more: &mut Vec<Lookup>,
    ) -> Result<View, Halt> {
        let wanted = RefCell::default();
        let view = answer(self.reader().listing_needs_in(&wanted), caller, query, now);
        more.append(&mut wanted.borrow_mut());
        view
    }
}

fn whole<T>(result: Result<T, Halt>) -> Result<T, Refusal> {
    result.map_err(|halt| match halt {
        Halt::Refused(refusal) => refusal,
        Halt::Needs(_) => unreachable!("deciding on the whole state looks nothing up"),
    })
}
