//! The same round trips, with the agent in its terminal UI on a pseudo-terminal that nobody sees.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    sync::Arc,
    time::Duration,
};

use delegator_core::{Provider, SessionId, StopReason};
use rustix::{
    fs::OFlags,
    io::{FdFlags, fcntl_setfd},
    pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt},
    termios::{Winsize, tcsetwinsize},
};

use super::{
    TerminalReport, causes,
    rehearsal::Rehearsal,
    round_trips::{PROMPT, RoundTrips},
};
use crate::{
    link::Link,
    problem::Problem,
    provider::registry::Providers,
    start::error::{StartError, failed_to},
    terminal::{kind::Kind, screen::Screen, sitting::Sitting},
};

const PAUSE: Duration = Duration::from_millis(50);
/// What a UI asks of its terminal and waits for, with a reply: the cursor's place, and what it is.
const QUERIES: [(&[u8], &[u8]); 2] = [(b"\x1b[6n", b"\x1b[1;1R"), (b"\x1b[c", b"\x1b[?62c")];

/// Drives an executable's terminal UI through a question, an allow and a deny, each answered from the inbox.
/// `program` is the `delegator` program, which Claude's hooks run.
///
/// # Errors
///
/// If it cannot be started at all. A failed check is no error, but part of the report.
pub async fn check_terminal(
    provider: &Provider,
    executable: Option<&Path>,
    program: &Path,
) -> Result<TerminalReport, StartError> {
    let (kind, rehearsal) = (Kind::of(provider)?, Rehearsal::new(provider)?);
    let home = rehearsal.sandbox.home();
    rehearsal.sandbox.skip_first_screens().map_err(failed_to("write the settings in", home))?;
    let screen = unseen_screen().map_err(failed_to("open", "a pseudo-terminal"))?;
    let mut candidate =
        rehearsal.candidate_among(Providers::built_in(), executable, PROMPT).await?;
    candidate.config.once = false;
    let trips = RoundTrips::new(&rehearsal).await?;
    candidate.present(&trips.link, true).await?;
    let begun = candidate.begin(&trips.link, |_| Ok(None)).await?;
    let sitting = Sitting::start(kind, begun, &home.join("door"), program, &screen).await?;
    let session = sitting.started.session().id;
    let running = async {
        let mut stopped = None;
        let leave = async {
            stopped = Some(first_stop(&trips.link, session).await);
            String::new()
        };
        let ending = sitting.run(&screen, leave, |_| async { None }, || ()).await;
        let exit = ending.exit.map_or_else(|why| why, |status| status.to_string());
        let failure = ending.result.err().map(|error| Problem::from(error).message);
        failure.or(stopped.unwrap_or(Some(format!("its terminal UI exited ({exit})"))))
    };
    let (checks, failure) = trips.judge(running).await?;
    Ok(TerminalReport { passed: causes(failure.as_ref(), &checks).is_empty(), checks, failure })
}

/// Waits for the agent to stop, and says why unless it has finished.
async fn first_stop(link: &Arc<dyn Link>, session: SessionId) -> Option<String> {
    loop {
        if let Some(stop) = link.session_by_id(session).await.ok().and_then(|session| session.stop)
        {
            return (stop.reason != StopReason::Finished)
                .then(|| stop.text.unwrap_or_else(|| stop.reason.to_string()));
        }
        tokio::time::sleep(PAUSE).await;
    }
}

fn unseen_screen() -> io::Result<Screen> {
    let mut far_side = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?);
    fcntl_setfd(&far_side, FdFlags::CLOEXEC)?;
    grantpt(&far_side).and_then(|()| unlockpt(&far_side))?;
    let path = ptsname(&far_side, [])?.to_string_lossy().into_owned();
    let device = File::options()
        .read(true)
        .write(true)
        .custom_flags(OFlags::NOCTTY.bits().cast_signed())
        .open(path)?;
    tcsetwinsize(&device, Winsize { ws_row: 45, ws_col: 130, ws_xpixel: 0, ws_ypixel: 0 })?;
    // It ends once the UI and the screen are both gone.
    std::thread::Builder::new().spawn(move || {
        let mut shown = [0; 8192];
        while let Ok(length @ 1..) = far_side.read(&mut shown) {
            for (query, reply) in QUERIES {
                if shown[..length].windows(query.len()).any(|bytes| bytes == query) {
                    let _ = far_side.write_all(reply);
                }
            }
        }
    })?;
    Screen::on(device)
}
