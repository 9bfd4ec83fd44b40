//! Reads the rows that are added to a transcript.

use std::{io::SeekFrom, path::PathBuf};

use tokio::{fs::File, io::AsyncSeekExt};

use crate::bridge::lines::{Line, Lines};

pub(super) struct Tail {
    path: PathBuf,
    /// The position after the last whole row.
    position: u64,
    /// How long the file was when it was last read.
    length: u64,
    reading: Option<(u64, Lines<File>)>,
}

impl Tail {
    /// The file need not exist yet.
    pub(super) fn new(path: PathBuf, position: u64) -> Self {
        Self { path, position, length: position, reading: None }
    }

    /// The next whole row; none if there is none yet. A file that has lost its end gives a row that was
    /// too long, since what follows may have been missed too.
    pub(super) async fn next(&mut self) -> Option<Line> {
        if self.reading.is_none() {
            let length = self.path.metadata().ok().filter(|it| it.is_file())?.len();
            if std::mem::replace(&mut self.length, length) == length {
                return None;
            }
            if length < self.position {
                self.position = length;
                return Some(Line::TooLong(0));
            }
            let mut file = File::open(&self.path).await.ok()?;
            file.seek(SeekFrom::Start(self.position)).await.ok()?;
            self.reading = Some((self.position, Lines::new(file)));
        }
        let (start, lines) = self.reading.as_mut()?;
        let row = lines.next().await;
        self.position = *start + lines.consumed;
        self.reading.take_if(|_| row.is_none());
        row
    }
}
