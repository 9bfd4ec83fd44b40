//! `sessions log`: a timeline of any length, printed as it is read.

use delegator_core::{SessionView, TimelineEntry};
use futures::TryStreamExt;

use crate::{
    app::{App, Hub},
    hints::Done,
    output::{self, text, timeline},
};

/// People are shown the end of a long timeline, so that it opens at once.
const SHOWN_BY_DEFAULT: usize = 150;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The session's name or id
    name: String,
    /// Keep printing as more happens, until it ends
    #[arg(long)]
    follow: bool,
    /// With --json, give every entry rather than only what the agent said. People always see them all
    #[arg(long)]
    timeline: bool,
    /// Only the last N entries [default: 150, or with --json all]
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// From its first entry, however long it is
    #[arg(long, conflicts_with = "last")]
    all: bool,
}

pub(super) async fn run(app: &App, hub: &Hub, args: Args) -> Done {
    let session = hub.session(&args.name, None).await?;
    let after = match args.last.or((!args.all && !app.out.json).then_some(SHOWN_BY_DEFAULT)) {
        Some(count) => hub.timeline_start(session.id, count).await?,
        None => 0,
    };
    if after > 0 {
        app.out.say("There are earlier entries: add --all, or --last N.\n");
    }
    let mut entries = match args.follow {
        true => hub.follow_timeline(session.id, after),
        false => hub.timeline(session.id, after),
    };
    let (mut narrator, mut printed) = (timeline::Narrator::default(), 0_u64);
    let is_array = app.out.json && !args.follow;
    let result = async {
        while let Some(entry) = entries.try_next().await? {
            let row = if app.out.json {
                json(app, &entry, args.timeline)
            } else {
                Some(narrator.tell(&entry))
            };
            let Some(row) = row else { continue };
            let went_out = match (is_array, printed) {
                (true, 0) => output::print_part(format_args!("[{row}")),
                (true, _) => output::print_part(format_args!(",{row}")),
                (false, _) => output::print(row.trim_end_matches('\n')),
            };
            printed += 1;
            if !went_out {
                break;
            }
        }
        Done::Ok(())
    };
    let result = result.await;
    match (&result, printed) {
        (Ok(()), 0) if is_array => _ = output::print("[]"),
        (Ok(()), _) if is_array => _ = output::print("]"),
        // The array is left open, so that nothing takes it for the whole, and the error gets a line.
        (Err(_), 1..) if is_array => _ = output::print(""),
        (Ok(()), _) if !app.out.json => {
            // It may have gained a blind spot while it was followed.
            app.out.show(&hub.session_by_id(session.id).await?, |it| closing_words(it, printed));
        }
        _ => {}
    }
    result
}

/// Without `--timeline`, a script gets only what the agent said.
fn json(app: &App, entry: &TimelineEntry, whole: bool) -> Option<String> {
    if whole {
        return Some(text::json(entry));
    }
    entry.gap.iter().for_each(|gap| app.out.warn(&timeline::missing(gap)));
    entry.said().map(|said| text::json(&said))
}

fn closing_words(session: &SessionView, printed: u64) -> String {
    let mut reasons: Vec<_> = session.blind_spots.iter().map(|spot| spot.explanation()).collect();
    reasons
        .extend(session.doing.is_none().then_some("the hub is of a release that keeps no actions"));
    let mut words = Vec::from_iter((printed == 0).then(|| "Nothing is recorded.".to_owned()));
    words.extend(
        (!reasons.is_empty())
            .then(|| format!("This may not be all that it did: {}.", reasons.join("; "))),
    );
    if session.observed && session.first_prompt.is_none() {
        words.push("Its hooks need `report --history` to capture prompts and replies.".into());
    }
    words.join(" ")
}
