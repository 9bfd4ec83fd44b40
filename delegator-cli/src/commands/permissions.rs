//! `permissions allow|deny`.

use delegator_adapters::Code;
use delegator_core::{RecordView, Reply};

use crate::{
    app::App,
    hints::{Done, Failure},
    output::{record, text},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Allow the action that `delegator show` gives, once
    Allow {
        /// The permissions' ids
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// A wider choice, as `delegator show` numbers them
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        choice: Option<u32>,
    },
    /// Deny the action
    Deny {
        /// The permissions' ids
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

pub(crate) async fn run(app: &App, command: Command) -> Done {
    use delegator_core::Command::{Allow, Deny};
    let hub = app.connect().await?;
    let (Command::Allow { ids, .. } | Command::Deny { ids, .. }) = &command;
    // A mistyped id is found before anything is decided.
    let mut records: Vec<RecordView> = Vec::new();
    for id in ids {
        let record = hub.record(id).await?;
        if records.iter().all(|earlier| earlier.id != record.id) {
            records.push(record);
        }
    }
    if let Command::Allow { choice: Some(number), .. } = command {
        let reach = |record: &RecordView| {
            Some(record.permission.as_ref()?.request.choices.get(number as usize - 1)?.reach)
        };
        if records.iter().any(|record| reach(record) != reach(&records[0])) {
            return Err(Failure::new(
                Code::Usage,
                format!("choice {number} does not reach equally far in each"),
                "Nothing was saved. Allow them one at a time.",
            ));
        }
    }

    let mut decided: Vec<RecordView> = Vec::new();
    for record in records.into_iter().map(|record| record.id) {
        let decision = match &command {
            Command::Allow { choice, .. } => {
                Allow { record, choice: choice.map(|number| number - 1) }
            }
            Command::Deny { reason, .. } => Deny { record, reason: reason.clone() },
        };
        let saved = hub.act(record.0, decision).await.map_err(|Failure(mut problem)| {
            if ids.len() > 1 {
                let saved = match &decided[..] {
                    [] => "none".into(),
                    saved => text::list(saved.iter().map(|saved| saved.id.0.short())),
                };
                problem.message = format!(
                    "{}: {}\nSaved before it: {saved}. None after it was tried.",
                    record.0.short(),
                    problem.message
                );
            }
            Failure(problem)
        })?;
        app.out.say(format!("{}\n{}", record::summary(&saved), saved_decision(&saved)));
        decided.push(saved);
    }
    match &decided[..] {
        [one] if ids.len() == 1 => app.out.show(one, |_| String::new()),
        several => app.out.show(several, |_| String::new()),
    }
    Ok(())
}

fn saved_decision(saved: &RecordView) -> String {
    record::saved(&decision(saved), saved)
}

/// It in words, to start a sentence.
pub(super) fn decision(saved: &RecordView) -> String {
    match saved
        .permission
        .as_ref()
        .map(|permission| (&permission.decision, permission.request.passes_reason))
    {
        Some((Some(Reply::Allow { reach, .. }), _)) => format!("Your allow (reach: {reach})"),
        Some((Some(Reply::Deny { reason: Some(_) }), false)) => {
            "This agent takes no reason, so yours is only recorded. Your denial".into()
        }
        _ => "Your denial".into(),
    }
}
