//! Saving a commit in one statement, and finding out what became of one whose reply was lost.

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use futures_timer::Delay;
use tokio_postgres::error::SqlState;

use super::{
    election::LOCK,
    failure, reading,
    server::Server,
    session::{Purpose, Session, signed},
};
use crate::{
    error::{Cause, DatabaseFault, Result},
    hash::ChainHash,
    head::Head,
    journal::{Commit, FrameRef},
};

/// The session that holds the lock is granted its shared form too, and any other only while none holds it.
const INSERT_ONE: &str =
    "INSERT INTO delegator.frames SELECT $2, $3, $4 WHERE pg_try_advisory_xact_lock_shared($1)";
const INSERT_MANY: &str =
    "INSERT INTO delegator.frames SELECT * FROM unnest($2::int8[], $3::bytea[], $4::bytea[])
    WHERE (SELECT pg_try_advisory_xact_lock_shared($1))";

/// Ends the old session if it lives on, and says whether it did. Until it is gone it might still commit.
const END_SESSION: &str =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND backend_start = $2";

/// How long a database that is out of reach is waited for, before an outcome is given as unknown.
const LOOK_UP_WAIT: Duration = Duration::from_secs(5);
const LOOK_UP_PAUSE: Duration = Duration::from_millis(20);

/// Frames as the columns of `delegator.frames`.
#[derive(Default)]
pub(super) struct Columns<Bytes> {
    pub(super) seqs: Vec<i64>,
    pub(super) previous: Vec<[u8; 32]>,
    pub(super) frames: Vec<Bytes>,
}

impl<Bytes> Columns<Bytes> {
    pub(super) fn push<'a>(&mut self, previous: &mut ChainHash, frame: FrameRef<'a>)
    where
        Bytes: From<&'a [u8]>,
    {
        self.seqs.push(signed(frame.seq));
        self.previous.push(std::mem::replace(previous, frame.head().hash).0);
        self.frames.push(frame.bytes.into());
    }
}

/// For a commit that follows what was the log's head a moment ago. The primary key turns it down if a rival
/// has come first since.
pub(super) async fn append(server: &Arc<Server>, session: &Session, commit: &Commit) -> Result<()> {
    let (mut columns, mut previous) = (Columns::<&[u8]>::default(), commit.follows().hash);
    commit.frame_refs().for_each(|frame| columns.push(&mut previous, frame));
    let Columns { seqs, previous, frames } = &columns;
    let statement =
        session.prepared(if seqs.len() == 1 { INSERT_ONE } else { INSERT_MANY }).await?;
    if let Some(why) = session.ended().now() {
        return Err(why);
    }
    let written = match seqs.len() {
        1 => session.try_write(&statement, &[&LOCK, &seqs[0], &previous[0], &frames[0]]).await,
        _ => session.try_write(&statement, &[&LOCK, seqs, previous, frames]).await,
    };
    match written {
        Ok(0) => Err(session.fault(DatabaseFault::NotActive, "has another hub as its active one")),
        Ok(_) => Ok(()),
        Err(error) if error.code() == Some(&SqlState::UNIQUE_VIOLATION) => {
            let actual = reading::head(session).await?.seq;
            Err(Cause::Conflict { expected: commit.follows().seq, actual }.into())
        }
        Err(error) if failure::is_rolled_back(&error) => Err(session.explain(&error)),
        Err(error) => match look_up(server, session.backend, commit.head()).await {
            Ok(true) => Ok(()),
            Ok(false) => Err(session.explain(&error)),
            Err(_) => Err(session.explain(&error).with_unknown_outcome()),
        },
    }
}

/// Whether the log passes through this head, once the session that was to save it can do no more.
async fn look_up(server: &Arc<Server>, backend: (i32, SystemTime), head: Head) -> Result<bool> {
    let deadline = Instant::now() + LOOK_UP_WAIT;
    let look = async || {
        let session = Session::connect(server, Purpose::Reading).await?;
        while !session.rows(END_SESSION, &[&backend.0, &backend.1]).await?.is_empty() {
            if Instant::now() > deadline {
                return Err(session.fault(DatabaseFault::Other, "is still at work on that commit"));
            }
            Delay::new(LOOK_UP_PAUSE).await;
        }
        let found = reading::frames_at(&session, &[signed(head.seq)]).await?;
        Ok(found.first().is_some_and(|frame| frame.head() == head))
    };
    loop {
        match look().await {
            Err(_) if Instant::now() < deadline => Delay::new(LOOK_UP_PAUSE * 5).await,
            found => return found,
        }
    }
}
