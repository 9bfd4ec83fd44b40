//! Stops, for people.

use console::{Style, style};
use delegator_core::{StopOffer, StopReason, StopView};

use super::{table, text};

pub(crate) fn reason(&StopView { reason, resumed, .. }: &StopView) -> String {
    let look = match reason {
        _ if resumed => return "Resumed".into(),
        StopReason::Failed | StopReason::Lost => Style::new().red(),
        StopReason::InTerminal => Style::new().yellow(),
        _ => Style::new(),
    };
    look.apply_to(text::capitalized(reason.as_str())).to_string()
}

/// What has happened, on one line.
pub(crate) fn summary(stop: &StopView) -> String {
    let gist = match stop.gist() {
        _ if stop.resumed && stop.was_working => "; its last turn was cut off".into(),
        Some(gist) if !stop.resumed => format!(": {gist}"),
        _ => String::new(),
    };
    text::line(&format!("{}{gist}", stop.headline))
}

pub(crate) fn full(stop: &StopView) -> String {
    format!("{}\n{}\nNext: {}", heading(stop), body(stop), next(stop))
}

pub(crate) fn heading(stop: &StopView) -> String {
    let session = &stop.session;
    let task = stop.task.as_ref().map(|task| format!(", task {task}")).unwrap_or_default();
    let rows = [
        ("Session", format!("{} ({})", session.name, session.provider)),
        ("Started in", format!("{} on {}", session.folder, session.device)),
        ("Project", format!("{}{task}", stop.project)),
        ("Since", text::second(stop.created_at)),
    ];
    let rows = table::columns(rows.map(|(name, value)| [name.into(), text::line(&value)]));
    format!("{} {}  {}\n{rows}", style("STOP").bold(), stop.id, reason(stop))
}

pub(crate) fn body(stop: &StopView) -> String {
    if stop.resumed {
        return format!("{} {}.\n", stop.session.name, summary(stop));
    }
    let words =
        stop.text.as_deref().map_or(".\n".into(), |words| format!(":\n{}", text::quoted(words)));
    let unfinished = match &stop.unfinished[..] {
        [] => String::new(),
        ids => {
            format!("Still open when it ended: {}\n", text::list(ids.iter().map(|id| id.0.short())))
        }
    };
    format!("{} {}{words}{unfinished}", stop.session.name, stop.headline)
}

/// The command that takes over a session which was only observed.
pub(crate) fn adoption(StopView { session, .. }: &StopView) -> String {
    let (provider, id) = (text::word(&session.provider), session.id.0.short());
    text::command(format!("run {provider} --resume {id} --adopt"))
}

pub(crate) fn next(stop: &StopView) -> String {
    // By id, because a later session may have taken its name.
    let id = stop.session.id.0.short();
    let command = |offer: &StopOffer| {
        Some(text::command(match offer {
            StopOffer::Reply => format!("messages send --to {id} --wake TEXT"),
            StopOffer::ImplementPlan => format!("sessions implement {id}"),
            StopOffer::Resume => format!("sessions resume {id}"),
            StopOffer::Dismiss => format!("sessions dismiss {id}"),
            _ => return None,
        }))
    };
    let first = match stop.reason {
        StopReason::InTerminal => Some("answer it there".to_owned()),
        StopReason::Lost if !stop.resumed && !stop.offers.contains(&StopOffer::Resume) => {
            Some(adoption(stop))
        }
        _ => None,
    };
    first
        .into_iter()
        .chain(stop.offers.iter().filter_map(command))
        .collect::<Vec<_>>()
        .join(", or ")
}
