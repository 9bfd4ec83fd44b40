//! `board post|list`.

use delegator_core::{NoteView, Query, limits::PAGE_ITEMS_MAX};

use super::{listing::point_to_earlier, messages::Place};
use crate::{
    app::App,
    hints::Done,
    output::{record, text},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Put a note on the project's board
    Post {
        #[command(flatten)]
        place: Place,
        /// What to say, up to 64 KiB
        text: String,
    },
    /// List the latest 200 notes, oldest first
    List {
        #[command(flatten)]
        place: Place,
        /// Only notes before this position, to page back
        #[arg(long, value_name = "SEQ")]
        before: Option<u64>,
    },
}

pub(crate) async fn run(app: &App, command: Command) -> Done {
    let hub = app.connect().await?;
    match command {
        Command::Post { place: Place { project, task }, text } => {
            let project = hub.project(project).await?;
            let posted: NoteView =
                hub.submit(delegator_core::Command::Post { project, task, text }).await?;
            app.out.show(&posted, |posted| {
                format!("Posted to the board of {}. It wakes no session.", posted.note.project)
            });
        }
        Command::List { place: Place { project, task }, before } => {
            let project = hub.project(project).await?;
            let notes: Vec<NoteView> =
                hub.read(Query::Board { project: project.clone(), task, before }).await?;
            app.out.show(&notes, |notes| {
                if notes.is_empty() {
                    format!("The board of {project} has no such notes.")
                } else {
                    notes.iter().map(note).collect()
                }
            });
            let is_full = notes.len() == PAGE_ITEMS_MAX;
            point_to_earlier(app, notes.first().map(|note| note.seq).filter(|_| is_full));
        }
    }
    Ok(())
}

fn note(NoteView { seq, at, note, person, .. }: &NoteView) -> String {
    let task = note.task.as_ref().map(|task| format!(", on {task}")).unwrap_or_default();
    format!(
        "#{seq}  {}  {}{task}\n{}",
        text::minute(*at),
        record::sender(&note.from, person.as_ref()),
        text::quoted(&note.text)
    )
}
