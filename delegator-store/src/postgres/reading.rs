//! The statements that read frames. Each frame is checked against its hash as it comes.

use delegator_core::{Id, IdPrefix, Key, Span};
use tokio_postgres::Row;

use super::session::{Session, column, signed};
use crate::{
    error::{Result, StoreError},
    hash::ChainHash,
    head::Head,
    journal::Frame,
    segment::PAGE_BYTES_MAX,
};

const LAST: &str = "SELECT seq, previous, frame FROM delegator.frames ORDER BY seq DESC LIMIT 1";
const AT: &str =
    "SELECT seq, previous, frame FROM delegator.frames WHERE seq = ANY($1) ORDER BY seq";
const PAGE: &str = "SELECT seq, previous, frame FROM (
        SELECT *, sum(octet_length(frame)) OVER (ORDER BY seq) - octet_length(frame) AS bytes_before
        FROM (SELECT * FROM delegator.frames WHERE seq > $1 ORDER BY seq LIMIT $2) counted
    ) weighed WHERE bytes_before < $3::int8 ORDER BY seq";
const FIND: &str = "SELECT f.*, found.lookup FROM (
        SELECT w.lookup, p.seq
        FROM unnest($1::int8[], $2::bytea[], $3::int8[], $4::int8[], $5::int8[], $6::bool[]) w(lookup, key, after, before, most, newest),
        LATERAL (
            (SELECT seq FROM delegator.postings
                WHERE NOT w.newest AND key = w.key AND seq > w.after AND seq < w.before ORDER BY seq LIMIT w.most)
            UNION ALL
            (SELECT seq FROM delegator.postings
                WHERE w.newest AND key = w.key AND seq > w.after AND seq < w.before ORDER BY seq DESC LIMIT w.most)
        ) p
        UNION ALL SELECT * FROM unnest($7::int8[], $8::int8[])
    ) found, LATERAL (
        (SELECT seq, previous, frame FROM delegator.frames WHERE seq = found.seq)
        UNION ALL SELECT found.seq, '', '' LIMIT 1
    ) f";
const SUBJECTS: &str =
    "SELECT DISTINCT key FROM delegator.postings WHERE key BETWEEN $1 AND $2 ORDER BY key LIMIT $3";

/// From a row that starts with the columns of `delegator.frames`.
fn frame(row: &Row) -> Result<Frame> {
    let (seq, bytes) = (column::<i64>(row, 0)?.unsigned_abs(), column::<Vec<u8>>(row, 2)?);
    if bytes.is_empty() {
        return Err(StoreError::missing(seq));
    }
    let frame = Frame::from_bytes(seq, bytes)?;
    match column::<&[u8]>(row, 1)?.try_into() {
        Ok(previous) if frame.borrowed()?.is_sound(ChainHash(previous)) => Ok(frame),
        _ => Err(StoreError::unsound(seq)),
    }
}

pub(super) async fn head(session: &Session) -> Result<Head> {
    let last = session.rows(LAST, &[]).await?;
    last.first().map_or(Ok(Head::default()), |row| Ok(frame(row)?.head()))
}

pub(super) async fn frames_at(session: &Session, seqs: &[i64]) -> Result<Vec<Frame>> {
    session.rows(AT, &[&seqs]).await?.iter().map(frame).collect()
}

/// A page ends before a damaged frame, so that an export saves all that precedes one.
pub(super) async fn page(session: &Session, after: u64, limit: usize) -> Result<Vec<Frame>> {
    let rows =
        session.rows(PAGE, &[&signed(after), &signed(limit), &signed(PAGE_BYTES_MAX)]).await?;
    let mut frames = Vec::with_capacity(rows.len());
    for row in &rows {
        match frame(row) {
            Ok(sound) => frames.push(sound),
            Err(damage) if frames.is_empty() => return Err(damage),
            Err(_) => break,
        }
    }
    Ok(frames)
}

/// What some lookups need of the database. Each part names its lookup by number.
#[derive(Default)]
pub(super) struct Fetch {
    pub(super) postings: Vec<(usize, Key, Span)>,
    pub(super) positions: Vec<(usize, u64)>,
}

impl Fetch {
    pub(super) fn is_empty(&self) -> bool {
        self.postings.is_empty() && self.positions.is_empty()
    }

    /// In one round trip, and in no order.
    pub(super) async fn run(&self, session: &Session) -> Result<Vec<(usize, Frame)>> {
        let of_spans =
            |part: fn(&Span) -> i64| Vec::from_iter(self.postings.iter().map(|it| part(&it.2)));
        let (lookups, keys): (Vec<_>, Vec<_>) =
            self.postings.iter().map(|(lookup, key, _)| (signed(*lookup), key.to_bytes())).unzip();
        let (after, before) = (of_spans(|it| signed(it.after)), of_spans(|it| signed(it.before)));
        let most = of_spans(|it| signed(it.limit));
        let newest = Vec::from_iter(self.postings.iter().map(|(.., span)| span.newest));
        let (others, seqs): (Vec<_>, Vec<_>) =
            self.positions.iter().map(|(lookup, seq)| (signed(*lookup), signed(*seq))).unzip();
        let rows = session
            .rows(FIND, &[&lookups, &keys, &after, &before, &most, &newest, &others, &seqs])
            .await?;
        rows.iter().map(|row| Ok((column::<i64>(row, 3)? as usize, frame(row)?))).collect()
    }
}

/// The lowest of the subjects that have been filed.
pub(super) async fn subjects(
    session: &Session,
    prefix: &IdPrefix,
    limit: usize,
) -> Result<Vec<Id>> {
    let [first, last] = [prefix.first(), prefix.last()].map(|id| Key::Subject(id).to_bytes());
    let rows = session.rows(SUBJECTS, &[&first, &last, &signed(limit)]).await?;
    let id = |row| Ok(column::<&[u8]>(row, 0)?.last_chunk().copied().map(Id::from_bytes));
    rows.iter().filter_map(|row| id(row).transpose()).collect()
}
