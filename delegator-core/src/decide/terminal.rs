//! An agent's own terminal: its replies (R15), its changes of conversation (R4), and handing a session
//! over to it.

use super::{Decided, Deciding, check_short};
use crate::{
    access::OwnChannel,
    command::terminal::{Crediting, Switching},
    event::{RecordChange, SessionChange},
    id::SessionId,
    model::{
        evidence::Fact,
        record::{Kind, Record},
        refusal::{NotIdle, Refusal},
        stage::{Stage, Step},
    },
};

impl Deciding<'_> {
    pub(super) fn credit_terminal(&mut self, crediting: &Crediting) -> Decided {
        let Crediting { record: id, evidence, reply } = crediting;
        let record = self.own_record(*id)?.1;
        if evidence.fact != Fact::AnsweredInTerminal {
            return Err(Refusal::NotEvidence.into());
        }
        // A request is settled once, so what was first recorded of that stands.
        if record.in_terminal.is_some() {
            return Ok(Some(id.0));
        }
        let needs = if reply.is_for_a_question() { Kind::Question } else { Kind::Permission };
        let reply = record.ask().and_then(|ask| reply.as_recorded_for(ask));
        let reply = reply.ok_or(Refusal::WrongKind { is: record.kind(), needs })?;
        self.observe(*id, evidence)?;
        self.change_record(*id, RecordChange::RepliedInTerminal(reply), None)
    }

    /// A request stays open: its reply goes to that very request, whichever conversation is in front.
    pub(super) fn switch(&mut self, Switching { native, history }: &Switching) -> Decided {
        let OwnChannel { session, generation, transport } = self.access.own_channel()?;
        check_short([history.as_deref()])?;
        session.require_unfenced(generation)?;
        self.require_sole_holder(session, native)?;
        let (native, history) = (native.clone(), history.clone());
        self.change_session(session.id, SessionChange::Switched { native, history });
        let is_unsent = |record: &&Record| record.stage == Stage::Saved;
        for message in self.reader.state.open_on(transport).filter(is_unsent) {
            let why = "its session's terminal moved on to another conversation";
            self.move_record(message.id, Step::closed(Stage::Withdrawn), why);
        }
        Ok(None)
    }

    /// To look first and end afterwards would let a message start a turn in between.
    pub(super) fn hand_over(&mut self, id: SessionId) -> Decided {
        let session = self.owned_session(id)?;
        let (generation, transport) = session.require_running()?;
        session.require_unfenced(generation)?;
        let has_open = |stage| self.reader.state.open_on(transport).any(|open| open.stage == stage);
        let reason = match session.status {
            _ if has_open(Stage::Pending) => Some("it waits for your reply"),
            _ if has_open(Stage::Uncertain) => Some("a delivery to it is still uncertain"),
            _ if session.is_starting() => Some("it is still starting"),
            status if status.is_in_turn() => Some("it is in a turn"),
            _ => {
                self.reader.state.open_on(transport).next().map(|_| "a delivery to it is under way")
            }
        };
        if let Some(reason) = reason {
            return Err(Refusal::NotIdle(NotIdle::new(session.name.clone(), reason)).into());
        }
        self.fence(id, generation)?;
        self.change_session(id, SessionChange::HandsOver);
        Ok(Some(id.0))
    }
}
