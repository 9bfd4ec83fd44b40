//! Sessions, for people.

use console::style;
use delegator_core::{Doing, Liveness, SessionView, TerminalRoute, TurnOutcome};

use super::{stop, table, text};

const HEADING: [&str; 8] = ["ID", "NAME", "AGENT", "PROJECT", "STATE", "DOING", "SEEN", "FOLDER"];

/// Each has a row, and under it a line that tells it from its neighbours.
pub(crate) fn listing(sessions: &[SessionView], empty: &str) -> String {
    let table = table::listing(HEADING, sessions.iter().map(row), empty);
    let mut rows = table.lines();
    let mut page = format!("{}\n", rows.next().unwrap_or_default());
    for (row, session) in rows.zip(sessions) {
        page += &format!("{row}\n");
        let marks: Vec<_> =
            marks(session).map(|(name, value)| format!("{name}: {value}")).collect();
        if !marks.is_empty() {
            let line = table::fitted(&format!("{:10}{}", "", text::line(&marks.join("  "))));
            page += &format!("{}\n", style(line).dim());
        }
    }
    sessions.iter().filter_map(trouble).fold(page, |page, line| page + &line + "\n")
}

pub(crate) fn full(session: &SessionView) -> String {
    let names = ["Name", "Agent", "Project", "State", "Doing", "Seen", "Folder"];
    let own = names.map(String::from).into_iter().zip(row(session).into_iter().skip(1));
    let marks = marks(session).map(|(name, value)| (text::capitalized(name), text::line(&value)));
    let unknown =
        session.blind_spots.iter().map(|spot| ("Not known".into(), spot.explanation().into()));
    let rows = table::columns(own.chain(marks).chain(unknown).map(|(name, value)| [name, value]));
    let stop =
        session.stop.as_ref().map(|it| format!("\n{}\nNext: {}", stop::body(it), stop::next(it)));
    let rest = stop.or(trouble(session)).unwrap_or_default();
    format!("{} {}\n{rows}{rest}", style("SESSION").bold(), session.id)
}

fn marks(session: &SessionView) -> impl Iterator<Item = (&'static str, String)> {
    let marks = [
        ("native id", session.native.as_ref().map(ToString::to_string)),
        ("branch", session.branch.clone()),
        ("prompt", session.first_prompt.clone()),
    ];
    marks.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

fn row(session: &SessionView) -> [String; 8] {
    let profile = &session.profile;
    let state = match session.generation.zip(session.state) {
        Some((number, state)) if session.terminal.is_some() => {
            format!("owned #{number}, {state}, UI open")
        }
        Some((number, state)) => format!("owned #{number}, {state}"),
        None => "observed".into(),
    };
    let task = profile.task.as_ref().map(|task| format!("/{task}")).unwrap_or_default();
    [
        session.id.0.short(),
        session.name.to_string(),
        profile.provider.to_string(),
        format!("{}{task}", profile.project),
        state,
        doing(session),
        format!("{} ago", text::age(session.active_at)),
        text::line(&format!("{}:{}", profile.device, profile.folder)),
    ]
}

fn doing(session: &SessionView) -> String {
    let mut doing = match session.doing {
        _ if session.pending > 0 => format!("asks you ({})", session.pending),
        Some(Doing::Failed)
            if session.open && session.last_turn == Some(TurnOutcome::Interrupted) =>
        {
            "interrupted".into()
        }
        Some(doing @ (Doing::Failed | Doing::Lost)) => style(doing).red().to_string(),
        Some(doing) => text::spaced(doing),
        None => session.status.to_string(),
    };
    if session.gaps > 0 {
        doing += &format!(", {} unread line(s)", session.gaps);
    }
    if session.skipped_texts > 0 {
        doing += &format!(", {} not captured", text::count(session.skipped_texts, "text"));
    }
    doing
}

/// Says that a turn cannot reach its model, or that it has gone quiet, for which it guesses at no cause.
pub(crate) fn trouble(session: &SessionView) -> Option<String> {
    let what = match &session.retrying {
        _ if session.state != Some(Liveness::Live) => return None,
        Some(why) => format!("It cannot reach its model, and is retrying ({})", text::line(why)),
        None if session.quiet => format!("No activity since {}", text::minute(session.active_at)),
        None => return None,
    };
    let interrupt = match session.terminal {
        Some(TerminalRoute::Hooks) => "press Esc in its terminal".into(),
        _ => text::command(format!("sessions interrupt {}", session.id.0.short())),
    };
    Some(format!("{}: {what}. To interrupt it: {interrupt}", session.name))
}
