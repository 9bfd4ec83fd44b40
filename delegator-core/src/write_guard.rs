//! The rules that rest on what only a bridge knows: whether it has written a reply (R3, R5, R15).

use crate::{
    id::ClaimId,
    limits::{EVIDENCE_MAX, REQUESTS_OPEN_MAX, REQUESTS_WAITING_MAX, shortened},
    model::{
        evidence::{Evidence, Fact},
        refusal::{Refusal, TooManyRequests},
    },
    query::view::Ready,
    reconcile::ends_request,
};

/// A bridge's side of one delivery. It lets at most one write through, and keeps out evidence that
/// cannot be about that write.
///
/// # Claim, cancel and retry
///
/// The owner's reply is saved, and appears in the bridge's [`Work`](crate::Work). The bridge sends
/// [`Claim`](crate::Command::Claim); the ledger saves Submitted, and only then gives out the reply;
/// and the bridge writes it. If the ledger's answer is lost, the bridge sends the same claim id again
/// and is given the reply again. The ledger cannot know whether the first answer arrived, so it is
/// this guard that refuses a second write.
///
/// Until the claim is saved the owner may cancel, and then reply anew. That makes three races:
///
/// 1. **The cancel comes first.** The claim is refused, and the guard starts over. The bridge's list
///    of work may be out of date and still show the cancelled reply, so each reply has a
///    [`round`](Ready::round), and a round is claimed only once.
/// 2. **A copy of the refused claim arrives late,** after the owner's second reply, and takes it. The
///    record is now Submitted, though its bridge was told no and has written nothing. So the ledger
///    lists it as [`contested`](crate::Work::contested), and the bridge claims again. Every round
///    uses the same claim id, which makes that a retry of the late copy, and the reply is given out.
/// 3. **The agent takes its request back, or changes it, while a claim is on its way.** The claim
///    will succeed, because it is ahead of that news. The guard voids it, and the bridge records
///    that it wrote nothing.
///
/// ```
/// use delegator_core::{Answer, ClaimId, Command, WriteGuard, testing::{self, Scenario}};
///
/// let mut scenario = Scenario::default();
/// let agent = scenario.start("builder");
/// let record = scenario.ask(&agent, testing::question());
/// let answer = Answer::of(["Postgres"]);
/// scenario.given(&Scenario::owner(), Command::Answer { record, revision: None, answer });
///
/// let mut guard = WriteGuard::default();
/// let ready = scenario.state().work(agent.transport).unwrap().ready[0];
/// let claim = guard.claim(&ready, || ClaimId(scenario.mint())).unwrap();
/// scenario.given(&agent.bridge, Command::Claim { record, claim });
/// assert!(guard.take_write());
/// assert!(!guard.take_write());
/// ```
#[derive(Clone, Debug, Default)]
pub struct WriteGuard {
    write: Write,
    claim: Option<ClaimId>,
    claimed_round: Option<usize>,
    evidence_taken: usize,
    is_answered_in_terminal: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Write {
    #[default]
    Unclaimed,
    /// A claim is on its way to the ledger.
    Claiming,
    /// The request ended while its claim was on its way, so that claim must write nothing.
    Voided,
    /// It was written, or given up for good.
    Used,
}

impl WriteGuard {
    /// The id under which to claim this reply now; none if there is nothing to claim.
    pub fn claim(&mut self, ready: &Ready, mint: impl FnOnce() -> ClaimId) -> Option<ClaimId> {
        if self.write != Write::Unclaimed || self.claimed_round == Some(ready.round) {
            return None;
        }
        self.write = Write::Claiming;
        self.claimed_round = Some(ready.round);
        Some(*self.claim.get_or_insert_with(mint))
    }

    /// The ledger refused the claim. A later round may be claimed.
    pub fn claim_refused(&mut self) {
        if self.write != Write::Used {
            self.write = Write::Unclaimed;
        }
    }

    /// The agent no longer waits for this reply, so a claim that is on its way must write nothing.
    pub fn request_ended(&mut self) {
        if self.write == Write::Claiming {
            self.write = Write::Voided;
        }
    }

    /// The ledger granted the claim. Says whether to write, which it does at most once.
    #[must_use]
    pub fn take_write(&mut self) -> bool {
        std::mem::replace(&mut self.write, Write::Used) == Write::Claiming
    }

    /// Whether a claim is on its way, and will lead to a write if it is granted.
    pub fn is_claiming(&self) -> bool {
        self.write == Write::Claiming
    }

    /// Whether the one write has been made, or given up for good.
    pub fn is_used(&self) -> bool {
        self.write == Write::Used
    }

    /// Evidence from the agent as it should be recorded; none if it should not be. `is_stopping`
    /// says that the bridge has begun to stop the agent.
    pub fn admit(&mut self, mut evidence: Evidence, is_stopping: bool) -> Option<Evidence> {
        // Before the write, evidence can only be about the request, so all that counts is whether it
        // has ended: whatever the agent accepted was not this reply. And a request that ends because
        // the bridge stops its agent goes stale: the provider withdrew nothing.
        let is_misleading = !self.is_used() && (is_stopping || !ends_request(evidence.fact));
        // Once the terminal has answered, only its action is still of interest. Whatever else the agent
        // shows is about that reply, and not ours (R15).
        let is_misleading = match evidence.fact {
            Fact::AnsweredInTerminal => std::mem::replace(&mut self.is_answered_in_terminal, true),
            Fact::Ran | Fact::DidNotRun | Fact::Succeeded | Fact::Failed => {
                is_misleading && !self.is_answered_in_terminal
            }
            _ => is_misleading || self.is_answered_in_terminal,
        };
        if is_misleading || self.evidence_taken >= EVIDENCE_MAX {
            return None;
        }
        self.evidence_taken += 1;
        self.request_ended();
        evidence.detail = shortened(&evidence.detail).into();
        Some(evidence)
    }
}

/// Checks that a generation has room for one more request. Give, for each of its open requests,
/// whether it still waits for its reply to be written.
///
/// The ledger checks this of every request. A bridge checks it too, so that what it queues while the
/// ledger is out of reach stays bounded.
///
/// # Errors
///
/// [`Refusal::TooManyRequests`], with the limit that has been reached.
pub fn check_room_for_request(open: impl IntoIterator<Item = bool>) -> Result<(), Refusal> {
    let (mut all, mut waiting) = (0, 0);
    for waits in open {
        all += 1;
        waiting += usize::from(waits);
    }
    if waiting >= REQUESTS_WAITING_MAX {
        Err(Refusal::TooManyRequests(TooManyRequests::new(REQUESTS_WAITING_MAX, true)))
    } else if all >= REQUESTS_OPEN_MAX {
        Err(Refusal::TooManyRequests(TooManyRequests::new(REQUESTS_OPEN_MAX, false)))
    } else {
        Ok(())
    }
}
