//! Splitting an agent's output into frames, in bounded memory.

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

/// The longest line of an agent's output that is read. A longer one is skipped and recorded as a gap.
pub const LINE_BYTES_MAX: usize = 8 * 1024 * 1024;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Line {
    Frame(String),
    TooLong(u64),
}

pub(crate) struct Lines<R> {
    reader: BufReader<R>,
    kept: Vec<u8>,
    length: u64,
    bytes_max: usize,
    /// The length of all whole lines so far, with their endings.
    pub(crate) consumed: u64,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub(crate) fn new(output: R) -> Self {
        Self::up_to(LINE_BYTES_MAX, output)
    }

    pub(crate) fn up_to(bytes_max: usize, output: R) -> Self {
        let reader = BufReader::with_capacity(64 * 1024, output);
        Self { reader, kept: Vec::new(), length: 0, bytes_max, consumed: 0 }
    }

    /// The next whole line; a torn last one is no frame. Safe to cancel.
    pub(crate) async fn next(&mut self) -> Option<Line> {
        loop {
            let chunk = self.reader.fill_buf().await.ok().filter(|chunk| !chunk.is_empty())?;
            let end = chunk.iter().position(|byte| *byte == b'\n');
            let part = &chunk[..end.unwrap_or(chunk.len())];
            self.length += part.len() as u64;
            let fits = self.length <= self.bytes_max as u64;
            if fits {
                self.kept.extend_from_slice(part);
            }
            let used = part.len() + usize::from(end.is_some());
            self.reader.consume(used);
            if end.is_some() {
                let (kept, length) =
                    (std::mem::take(&mut self.kept), std::mem::take(&mut self.length));
                self.consumed += length + 1;
                return Some(if fits {
                    Line::Frame(String::from_utf8_lossy(&kept).trim_end_matches('\r').into())
                } else {
                    Line::TooLong(length)
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn a_huge_line_is_skipped_in_bounded_memory() {
        let output = tokio::io::repeat(b'x').take(100_000_000).chain(&b"\nnext\r\ntorn"[..]);
        let mut lines = Lines::new(output);
        assert_eq!(lines.next().await, Some(Line::TooLong(100_000_000)));
        assert_eq!(lines.next().await, Some(Line::Frame("next".into())));
        assert_eq!(lines.next().await, None);
    }
}
