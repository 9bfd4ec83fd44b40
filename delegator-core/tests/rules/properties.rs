//! Each rule as a property of any story. None of these tests uses the checker.

use std::collections::{BTreeMap, BTreeSet};

use delegator_core::{
    ActionOutcome, ActionResult, Ask, Circumstance, Command, Entry, Erasure, Event, Fact, Kind,
    Liveness, Payload, Query, Record, RecordChange, RecordId, RecordView, Refusal, Reply, Request,
    Scope, SessionChange, Source, Stage, State, Status, StopReason, WorkingSet, judge,
    testing::{Attempt, commands, delivery, evidence, seeded},
};
use proptest::prelude::*;

use crate::scene::{Moment, close_everything, owner, stops, tag, walk};

fn story() -> impl Strategy<Value = Vec<Attempt>> {
    commands(160)
}

impl Moment<'_> {
    fn command(&self) -> &Command {
        &self.attempt.request.command
    }

    fn events(&self) -> impl Iterator<Item = &Event> {
        self.result.iter().flat_map(|(decision, _)| decision.entries()).map(|entry| &entry.event)
    }

    /// Each record that the command changed, as it was and as it is.
    fn changed(&self) -> impl Iterator<Item = (Option<&Record>, &Record)> {
        let ids: BTreeSet<_> = self.events().filter_map(Event::subject).map(RecordId).collect();
        ids.into_iter().filter_map(|id| Some((self.before.record(id), self.after.record(id)?)))
    }

    /// The record whose write the command entitled its caller to, and what to write.
    fn entitlement(&self) -> Option<(&Record, &Payload)> {
        let payload = self.result.as_ref().ok()?.1.payload.as_ref()?;
        let Command::Claim { record, .. } = self.command() else { panic!("only a claim writes") };
        Some((self.after.record(*record)?, payload))
    }

    fn caller_has(&self, scope: Scope) -> bool {
        let terms = self.attempt.credential().map(|id| &self.before.credential(id).unwrap().terms);
        terms.is_none_or(|terms| terms.scopes.contains(&scope))
    }
}

fn saw(record: &Record, fact: Fact) -> bool {
    let trail = record.receipts.iter().chain(&record.remarks);
    let mut evidence = trail.filter_map(|receipt| receipt.evidence.as_ref());
    evidence.any(|evidence| evidence.fact == fact && evidence.source != Source::Bridge)
}

fn replayed(log: &[Entry]) -> State {
    let mut state = State::default();
    log.iter().for_each(|entry| state.apply(entry));
    state
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn r1_no_receipt_implies_the_next(story in story()) {
        for record in walk(&story, |_| {}).records() {
            let was_saved = record.reply.is_some() || record.kind() == Kind::Message;
            assert!(was_saved || !record.has_reached(Stage::Submitted));
            assert!(record.claim.is_some() || !record.has_reached(Stage::NativeAcknowledged));
            assert!(record.has_reached(Stage::NativeAcknowledged) || record.stage != Stage::Completed);
            assert!(record.outcome != ActionOutcome::Ran || saw(record, Fact::Ran) || saw(record, Fact::Succeeded));
            assert!(record.outcome != ActionOutcome::DidNotRun || saw(record, Fact::DidNotRun));
        }
    }

    #[test]
    fn r2_nothing_is_handed_out_that_the_entries_do_not_hold(story in story()) {
        let mut replayed = State::default();
        walk(&story, |moment| {
            let entries = moment.result.iter().flat_map(|(decision, _)| decision.entries());
            entries.for_each(|entry| replayed.apply(entry));
            if let Some((record, payload)) = moment.entitlement() {
                let saved = replayed.record(record.id).unwrap();
                assert!(saved.has_reached(Stage::Submitted) && saved.claim.is_some());
                if let Payload::Reply(reply) = payload {
                    assert_eq!(saved.reply.as_ref(), Some(reply));
                }
            }
            // Success tells the owner that a reply is saved, so the entries alone must show it.
            if let (
                Command::Answer { record, .. }
                | Command::Decline { record }
                | Command::Allow { record, .. }
                | Command::Deny { record, .. },
                Ok(_),
            ) = (moment.command(), moment.result)
            {
                assert!(replayed.record(*record).unwrap().has_reached(Stage::Answered));
            }
        });
    }

    #[test]
    fn r3_one_claim_alone_is_ever_told_to_write(story in story()) {
        let mut writers = BTreeMap::new();
        let state = walk(&story, |moment| {
            if let Some((record, _)) = moment.entitlement() {
                let writer = (moment.attempt.credential(), moment.command().clone());
                assert_eq!(writers.entry(record.id).or_insert(writer.clone()), &writer);
                assert!(!record.has_reached(Stage::NativeAcknowledged));
            }
        });
        let forwarded: Vec<_> = state.records().filter_map(|r| r.message()?.forwards).collect();
        for question in &forwarded {
            let may_forward = [Stage::Stale, Stage::NotDelivered, Stage::Abandoned];
            assert!(may_forward.iter().any(|stage| state.record(*question).unwrap().has_reached(*stage)));
        }
        assert_eq!(forwarded.iter().collect::<BTreeSet<_>>().len(), forwarded.len());
    }

    #[test]
    fn r4_only_the_generation_that_asked_claims_or_testifies(story in story()) {
        walk(&story, |moment| {
            let (Command::Claim { record, .. } | Command::Observe { record, .. }, Ok(_)) =
                (moment.command(), moment.result)
            else {
                return;
            };
            let to = moment.after.record(*record).unwrap().opening.transport.unwrap();
            let run = moment.before.session(to.session).unwrap().generation(to.generation).unwrap();
            assert_eq!(moment.attempt.credential(), Some(run.charter.bridge));
            if moment.entitlement().is_some() {
                assert!(matches!(run.liveness, Liveness::Live | Liveness::Unreachable));
            }
        });
    }

    #[test]
    fn r5_acknowledged_and_completed_cite_native_evidence(story in story()) {
        for record in walk(&story, |_| {}).records() {
            // A later receipt may return to a stage, resting on the first.
            let mut reached = BTreeSet::new();
            for receipt in record.receipts.iter().filter(|receipt| reached.insert(receipt.stage)) {
                let needs = match receipt.stage {
                    Stage::NativeAcknowledged => Fact::Accepted,
                    Stage::Completed => Fact::Finished,
                    Stage::Stale | Stage::Withdrawn => {
                        assert_eq!(record.claim, None);
                        continue;
                    }
                    _ => continue,
                };
                let evidence = receipt.evidence.as_ref().unwrap();
                assert!(evidence.fact == needs && evidence.source != Source::Bridge);
            }
        }
    }

    #[test]
    fn r6_an_answer_never_allows_and_a_decision_keeps_its_reach(story in story()) {
        walk(&story, |moment| {
            for (was, is) in moment.changed() {
                if was.is_some_and(|was| was.reply == is.reply) {
                    continue;
                }
                match (is.ask(), &is.reply) {
                    (_, None)
                    | (Some(Ask::Question(_)), Some(Reply::Answer(_) | Reply::Decline))
                    | (Some(Ask::Permission(_)), Some(Reply::Deny { .. })) => {}
                    (Some(Ask::Permission(asked)), Some(Reply::Allow { choice, reach })) => {
                        assert!(matches!(moment.command(), Command::Allow { record, .. } if *record == is.id));
                        assert_eq!(asked.choices[*choice as usize].reach, *reach);
                    }
                    mismatch => panic!("{mismatch:?}"),
                }
            }
        });
    }

    #[test]
    fn r7_only_a_bridge_asks_and_only_the_owner_replies(story in story()) {
        walk(&story, |moment| {
            for (was, is) in moment.changed().filter(|(_, is)| is.kind() != Kind::Message) {
                let command = tag(moment.command());
                assert!(was.is_some() || ["ask", "ask_permission"].contains(&&*command));
                if is.reply.is_some() && was.is_none_or(|was| was.reply.is_none()) {
                    assert!(["answer", "decline", "allow", "deny", "cancel"].contains(&&*command));
                }
                if was.is_some_and(|was| was.stage == Stage::Pending) {
                    assert!(!["presence", "activity", "report", "gap", "tell", "dismiss", "tidy"].contains(&&*command));
                }
            }
        });
    }

    #[test]
    fn r8_whatever_is_saved_was_within_its_callers_scopes(story in story()) {
        walk(&story, |moment| {
            if moment.events().next().is_none() {
                return;
            }
            let any_of = crate::scopes::needed(moment.command());
            assert!(any_of.iter().any(|scope| moment.caller_has(*scope)) || moment.attempt.credential().is_none());
            if matches!(moment.command(), Command::Send { wake: true, .. }) {
                assert!(moment.caller_has(Scope::Wake));
            }
            for (_, is) in moment.changed().filter(|(_, is)| is.kind() == Kind::Permission) {
                let to = is.opening.transport.unwrap();
                let run = moment.after.session(to.session).unwrap().generation(to.generation);
                let may_relay = run.unwrap().charter.scopes.contains(&Scope::Execute);
                assert!(may_relay || is.stage == Stage::Refused);
            }
        });
    }

    #[test]
    fn r9_a_generation_begins_only_after_the_last_is_settled(story in story()) {
        walk(&story, |moment| {
            let (Command::Begin { identity, .. }, Some(_)) = (moment.command(), moment.events().next())
            else {
                return;
            };
            let Some(resume) = identity.resume else { return };
            let session = moment.before.session(resume.session).unwrap();
            assert!(!session.is_open() && (resume.adopt || !session.observed));
            let mut transports = moment.before.open_records().filter_map(|r| r.opening.transport);
            assert!(transports.all(|transport| transport.session != session.id));
        });
    }

    #[test]
    fn r10_a_retry_saves_nothing_and_other_content_conflicts(story in story()) {
        walk(&story, |moment| {
            let Attempt { caller, request, at, .. } = moment.attempt;
            if request.id.is_none() || moment.events().next().is_none() {
                return;
            }
            let retry = match moment.after.decide(caller, request, *at) {
                Err(Refusal::CredentialRevoked) => return,
                retry => retry.unwrap(),
            };
            assert_eq!(retry.entries(), []);
            let mut command = request.command.clone();
            match &mut command {
                Command::Send { text, .. } | Command::Post { text, .. } => text.push('!'),
                Command::Answer { revision, .. } => *revision = Some(99),
                Command::Begin { identity, .. } => identity.profile.folder.push('!'),
                Command::Reconcile { findings, .. } => {
                    findings.push(delegator_core::Evidence::direct(Fact::Ran, "another row"))
                }
                Command::Observe { evidence, .. } => evidence.detail.push('!'),
                Command::CreditTerminal(crediting) => crediting.evidence.detail.push('!'),
                Command::Exit { detail } => detail.push('!'),
                Command::ExitWithCause(exiting) => exiting.detail.push('!'),
                other => *other = Command::Gap { bytes: 5 },
            }
            let other = Request { id: request.id.clone(), command };
            assert_eq!(moment.after.decide(caller, &other, *at), Err(Refusal::IdConflict));
        });
    }

    #[test]
    fn r11_cancel_prevents_a_write_before_the_claim_and_undoes_nothing_after(story in story()) {
        walk(&story, |moment| {
            let (Command::Cancel { record }, Some(event)) = (moment.command(), moment.events().next())
            else {
                return;
            };
            let [was, is] = [moment.before, moment.after].map(|state| state.record(*record).unwrap());
            let again = Request::from(moment.command().clone());
            let repeat = moment.after.decide(&moment.attempt.caller, &again, moment.attempt.at);
            assert!(repeat.iter().all(|repeat| repeat.entries().is_empty()));
            match was.stage {
                Stage::Pending => assert!(matches!(is.reply, Some(Reply::Decline | Reply::Deny { .. }))),
                Stage::Answered => assert_eq!((is.stage, &is.reply), (Stage::Pending, &None)),
                Stage::Saved if was.read_bytes == 0 => assert_eq!((is.stage, is.open), (Stage::Cancelled, false)),
                _ => {
                    assert!(matches!(event, Event::Record { change: RecordChange::CancelRequested, .. }));
                    assert_eq!((is.stage, &is.reply, is.open), (was.stage, &was.reply, true));
                }
            }
        });
    }

    #[test]
    fn r12_replay_is_exact_and_the_owner_can_close_everything(story in story()) {
        let mut log = Vec::new();
        let mut state = walk(&story, |moment| {
            assert!(moment.changed().all(|(was, is)| !is.open || was.is_none_or(|was| was.open)));
            if let Ok((decision, _)) = moment.result {
                log.push(serde_json::to_string(decision.entries()).unwrap());
            }
        });
        let mut replayed = State::default();
        for entries in log {
            let entries: Vec<_> = serde_json::from_str(&entries).unwrap();
            entries.iter().for_each(|entry| replayed.apply(entry));
        }
        assert_eq!(replayed, state);
        close_everything(&mut state, story.last().unwrap().at);
        assert_eq!(state.open_records().next(), None);
    }

    #[test]
    fn r13_the_owner_is_shown_all_that_was_asked_and_it_never_changes(story in story()) {
        let (mut asked, mut whole) = (BTreeMap::new(), WorkingSet::default());
        walk(&story, |moment| {
            moment.result.iter().flat_map(|(made, _)| made.entries()).for_each(|e| whole.apply(e));
            if let (Command::AskPermission(asking), Some(_)) = (moment.command(), moment.events().next()) {
                asked.insert(asking.record, asking.circumstances.clone());
            }
            for (_, is) in moment.changed().filter(|(_, is)| is.kind() == Kind::Permission) {
                let view = whole.query(&owner(), &Query::Record { id: is.id }, moment.attempt.at);
                let view = RecordView::try_from(view.unwrap()).unwrap().permission.unwrap();
                let shown = &view.circumstances;
                let environment = shown.environment.iter().cloned().map(Circumstance::Environment);
                let warnings = shown.warnings.iter().cloned().map(Circumstance::Warning);
                let said = asked.get(&is.id).cloned().unwrap_or_default();
                assert_eq!(environment.chain(warnings).collect::<Vec<_>>(), said);
                // No story's command names its folder, and the session's must not stand in for it.
                assert!(shown.folder.as_ref().is_some_and(|folder| !folder.known && folder.path.is_none()));
                assert_eq!(view.result == Some(ActionResult::Failed), saw(is, Fact::Failed));
                assert_eq!(view.what_happened().contains("failed"), saw(is, Fact::Failed));
                assert!(view.result != Some(ActionResult::Succeeded) || saw(is, Fact::Succeeded));
            }
        });
    }

    #[test]
    fn r14_no_turn_and_no_generation_ends_in_silence(story in story()) {
        let mut log = Vec::new();
        walk(&story, |moment| {
            log.extend(moment.result.iter().flat_map(|(made, _)| made.entries()).cloned());
            let changes = || moment.events().filter_map(|event| match event {
                Event::Session { id, change } => Some((*id, change)),
                _ => None,
            });
            let Some((id, _)) = changes().next() else { return };
            let (Some(was), Some(is)) = (moment.before.session(id), moment.after.session(id)) else {
                return;
            };
            let stop = || stops(&log, moment.attempt.at).into_iter().find(|stop| stop.session.id == id);
            if was.is_open() && !is.is_open() {
                assert!(changes().any(|(_, change)| matches!(change, SessionChange::Departed(_))));
                if matches!(moment.command(), Command::ProcessGone { .. }) {
                    let was_fenced = was.generations.last().unwrap().liveness == Liveness::Fenced;
                    assert_eq!(stop().map(|stop| stop.reason), (!was_fenced).then_some(StopReason::Lost));
                }
            }
            if was.is_open() && is.is_open() && (was.status, is.status) == (Status::Working, Status::Idle) {
                let since_it_began = log.iter().rev().filter_map(|entry| match &entry.event {
                    Event::Session { id: of, change } if *of == id => Some(change),
                    _ => None,
                });
                let mut in_this_turn = since_it_began.skip(1).take_while(|change| {
                    !matches!(change, SessionChange::Seen { status: Status::Idle, .. })
                });
                let is_turn_end = |change: &SessionChange| matches!(change, SessionChange::TurnEnded(_));
                assert!(changes().any(|(_, change)| is_turn_end(change)) || in_this_turn.any(is_turn_end));
            }
        });
    }

    #[test]
    fn r15_the_inbox_and_the_terminal_are_never_both_credited(story in story()) {
        for record in walk(&story, |_| {}).records() {
            let lost = saw(record, Fact::AnsweredInTerminal);
            assert!(lost || record.in_terminal.is_none());
            assert!(!lost || !record.has_reached(Stage::NativeAcknowledged));
            assert!(!lost || (!record.open && record.kind() != Kind::Message));
        }
    }

    #[test]
    fn r15_a_receipt_names_the_person_whose_credential_caused_it(story in story()) {
        let state = walk(&story, |_| {});
        for receipt in state.records().flat_map(|record| &record.receipts) {
            let credential = receipt.by.credential.and_then(|id| state.credential(id));
            assert_eq!(receipt.person, credential.and_then(|credential| credential.person.clone()));
        }
    }

    #[test]
    fn r16_an_erasure_spares_what_is_open_and_changes_no_fact(story in story()) {
        let mut log: Vec<Entry> = Vec::new();
        let state = walk(&story, |moment| {
            for entry in moment.result.iter().flat_map(|(decision, _)| decision.entries()) {
                if let Event::Erased(erasure) = &entry.event {
                    log.iter_mut().for_each(|earlier| erasure.apply_to(earlier));
                    let erased = replayed(&log);
                    assert!(moment.before.open_records().eq(erased.open_records()));
                }
                log.push(entry.clone());
            }
        });
        // With every text gone, the log still gives each record the same trail.
        log.iter_mut().flat_map(|entry| entry.event.texts_mut()).for_each(|text| *text = Erasure::MARKER.into());
        let facts = |record: &Record| {
            let trail = record.receipts.iter().map(|line| (line.stage, line.at, line.by.clone()));
            (record.id, record.open, record.outcome, trail.collect::<Vec<_>>())
        };
        assert!(state.records().map(facts).eq(replayed(&log).records().map(facts)));
    }
}

proptest! {
    #![proptest_config(seeded(4096))]

    #[test]
    fn a_verdict_never_claims_more_than_its_evidence(delivery in delivery(), evidence in evidence()) {
        let after = delivery.after(judge(&delivery, &evidence));
        assert!(delivery.open || !after.open);
        assert!(after.stage != Stage::Completed || delivery.acknowledged);
        assert!(delivery.stage != Stage::Completed || after.stage == Stage::Completed);
        if evidence.source == Source::Bridge && evidence.fact != Fact::NotWritten {
            assert_eq!(after, delivery);
        }
        if evidence.fact == Fact::Absent && !delivery.exited {
            assert_eq!(after, delivery);
        }
    }
}

/// A property holds of nothing if the stories never get anywhere.
#[test]
fn stories_reach_every_stage_and_carry_out_every_command() {
    let seen = std::cell::RefCell::new((BTreeSet::new(), BTreeSet::new()));
    proptest!(seeded(96), |(story in story())| {
        let (stages, commands) = &mut *seen.borrow_mut();
        walk(&story, |moment| {
            stages.extend(moment.changed().map(|(_, is)| is.stage));
            commands.extend(moment.events().next().map(|_| tag(moment.command())));
        });
    });
    let (stages, commands) = seen.into_inner();
    assert_eq!(Vec::from_iter(stages), Stage::ALL);
    assert_eq!(commands, crate::json::variants::<Command>(r#"{"type":"?"}"#));
}
