//! Says what this release knows in the terms of the first, for a client or a hub of that release.

use crate::{
    command::{Command, arguments::Asking, progress::Exiting},
    limits::shortened,
    model::{
        authority::Scope,
        evidence::{Evidence, Fact},
        permission::Permission,
        receipt::Receipt,
        record::Ask,
        stop::EndCause,
    },
    query::{
        Query,
        listing::{Listed, Listing},
        permission::Circumstances,
        record::RecordView,
    },
};

pub(super) fn has_scope(scope: Scope) -> bool {
    scope <= Scope::Owner
}

pub(super) fn restrict_record(record: &mut RecordView) {
    record.offers = None;
    record.resolution = None;
    record.resolved_by = None;
    restrict_trail(record.receipts.iter_mut().chain(&mut record.remarks));
    if let Some(permission) = &mut record.permission {
        tell_in_reason(&mut permission.request, &permission.circumstances);
    }
}

pub(super) fn restrict_trail<'a>(lines: impl Iterator<Item = &'a mut Receipt>) {
    lines.filter_map(|line| line.evidence.as_mut()).for_each(restrict_evidence);
}

/// The first release knows no results and no terminal, so each goes into the detail of a fact that claims no more.
fn restrict_evidence(evidence: &mut Evidence) {
    let (fact, words) = match evidence.fact {
        Fact::Succeeded => (Fact::Ran, "the action succeeded"),
        Fact::Failed => (Fact::Inconclusive, "the action failed"),
        Fact::AnsweredInTerminal => {
            (Fact::Discarded, "it was answered in the agent's own terminal")
        }
        _ => return,
    };
    evidence.fact = fact;
    evidence.detail = shortened(&format!("{words}: {}", evidence.detail)).into();
}

/// The first release shows no circumstances, but it shows a reason, and the owner must see them (R13).
fn tell_in_reason(permission: &mut Permission, circumstances: &Circumstances) {
    let told = circumstances.lines_beside(&permission.action);
    let told = told.into_iter().map(|(label, text)| format!("{label}: {text}"));
    let lines: Vec<_> = permission.reason.take().into_iter().chain(told).collect();
    permission.reason = (!lines.is_empty()).then(|| lines.join("\n"));
}

pub(super) fn command(command: &Command) -> Option<Command> {
    let mut command = command.clone();
    Some(match command {
        Command::AskPermission(mut asking) => {
            let circumstances = Circumstances::gather(&std::mem::take(&mut asking.circumstances));
            if let Ask::Permission(permission) = &mut asking.native.ask {
                tell_in_reason(permission, &circumstances);
            }
            Asking::into(*asking)
        }
        Command::Observe { ref mut evidence, .. } => {
            restrict_evidence(evidence);
            command
        }
        Command::CreditTerminal(mut crediting) => {
            restrict_evidence(&mut crediting.evidence);
            Command::Observe { record: crediting.record, evidence: crediting.evidence }
        }
        Command::Reconcile { ref mut findings, .. } => {
            findings.iter_mut().for_each(restrict_evidence);
            command
        }
        Command::PresentWithSettings(presenting) => Command::Present {
            launch: presenting.launch,
            identity: Box::new(presenting.identity),
            approve: None,
        },
        Command::SkipHistory(skipping) => Command::Gap { bytes: skipping.bytes },
        Command::ExitWithCause(exiting) => Command::Exit { detail: exiting.detail },
        Command::ObservedGone(missing) => Command::End { session: missing.session, force: true },
        Command::ReportWithNews(report) => Command::Report {
            profile: Box::new(report.profile),
            native: report.native,
            history: report.history,
            status: report.status,
            process: report.process,
        },
        _ => return None,
    })
}

/// A plain exit has no cause. The first release's bridge gives it only by how its words begin. A bridge
/// with words of its own is taken to have lost its agent only if that left work undone.
pub(crate) fn exiting(detail: &str, is_work_undone: bool) -> Exiting {
    let cause = match detail {
        _ if detail.starts_with("its bridge stopped it") => EndCause::Asked,
        _ if detail.starts_with("the agent could not be started") => EndCause::Failed,
        _ if detail.starts_with("the agent exited") || is_work_undone => EndCause::Lost,
        _ => EndCause::Asked,
    };
    Exiting::new(cause, detail)
}

pub(super) fn query(query: &Query) -> Option<Query> {
    match query {
        Query::List(listing)
            if [Listed::InboxWithStops, Listed::Queue].map(Listing::of).contains(listing) =>
        {
            Some(Query::Inbox)
        }
        Query::Timeline(timeline) if timeline.before.is_none() => {
            Some(Query::History { session: timeline.session, after: timeline.after })
        }
        _ => None,
    }
}
