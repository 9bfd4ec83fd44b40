//! Drawing the live queue.

use std::io::{self, Write};

use console::{AnsiCodeIterator, measure_text_width, style};
use crossterm::{
    cursor::{Hide, MoveTo, Show},
    event::{DisableBracketedPaste, EnableBracketedPaste},
    execute, queue,
    style::Print,
    terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen},
};
use delegator_core::InboxItem;

use super::{
    actions::{self, ENTER},
    queue::{Queue, Seen, Shown},
};
use crate::output::{inbox, table, text};

/// Starts the rest of a line that was too long, so that an agent's text never starts one.
const GOES_ON: &str = "  ┆ ";
/// The most lines that the latest news takes from the item.
const NEWS_LINES_MAX: usize = 6;

/// The whole terminal, with keys read one by one. Dropping it gives the terminal back as it was.
pub(super) struct Screen {
    /// How many of the item's lines fit, as last drawn.
    pub(super) page_lines: usize,
}

impl Screen {
    pub(super) fn take() -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let screen = Self { page_lines: 1 };
        execute!(io::stdout(), EnterAlternateScreen, Hide)?;
        // A paste then comes as one event, and not as keys. An old console lacks this.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        Ok(screen)
    }

    /// It notes in the queue how much of the item has now been in view.
    pub(super) fn draw(&mut self, queue: &mut Queue, news: &str) -> io::Result<()> {
        let (columns, rows) =
            terminal::size().ok().filter(|size| size.0 > 0 && size.1 > 0).unwrap_or((80, 24));
        let (width, rows) = (usize::from(columns) - 1, usize::from(rows));
        let alone = |words: &str| [words.into(), String::new()];
        let (parts, mut keys) = match queue.shown() {
            Shown::Item(item) => (inbox::whole(item), keys(item)),
            Shown::Settled => (
                alone("That one was settled elsewhere, or has changed. No key applies to it."),
                vec!["Tab next".into()],
            ),
            Shown::Nothing => {
                (alone("Nothing needs you. Whatever comes is shown here."), Vec::new())
            }
        };
        keys.push("q quit".into());
        let [mut body, rest] = parts.map(|part| wrapped(&part, width));
        let matter_lines = body.len();
        body.extend(rest);
        let mut foot = packed(news.split_inclusive(' ').map(String::from), width);
        foot.truncate(NEWS_LINES_MAX.min(rows / 4));
        let bar = packed(keys.into_iter().map(|key| key + "  "), width);
        foot.extend(bar.into_iter().map(|line| style(line).reverse().to_string()));
        // The heading, and the line that says whether there is more.
        let room = rows.saturating_sub(foot.len() + 2);
        self.page_lines = room.max(1);
        queue.top = queue.top.min(body.len().saturating_sub(room));
        let below = body.len().saturating_sub(queue.top + room);
        queue.seen = queue.seen.max(match below {
            _ if room == 0 => Seen::Start,
            0 => Seen::All,
            _ if queue.top + room >= matter_lines => Seen::Matter,
            _ => Seen::Start,
        });
        let more = match below {
            0 => String::new(),
            below => style(format!("↓ {} more: Space", text::count(below as u64, "line")))
                .yellow()
                .to_string(),
        };
        let shown =
            body.into_iter().skip(queue.top).chain(std::iter::repeat(String::new())).take(room);
        let heading = table::shortened(&heading(queue), width);
        let mut out = Vec::new();
        for (row, line) in
            (0..).zip([heading].into_iter().chain(shown).chain([more]).chain(foot).take(rows))
        {
            queue!(out, MoveTo(0, row), Print(line), Clear(ClearType::UntilNewLine))?;
        }
        io::stdout().write_all(&out)?;
        io::stdout().flush()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = execute!(io::stdout(), Show, LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}

fn heading(queue: &Queue) -> String {
    let count = queue.items().len();
    let place =
        queue.position().map_or(format!("{count} waiting"), |at| format!("{} of {count}", at + 1));
    style(format!("Inbox: {place}")).bold().to_string()
}

fn keys(item: &InboxItem) -> Vec<String> {
    let named = |(keys, words, _): (&str, &str, _)| match keys.chars().next().unwrap_or_default() {
        ENTER => format!("Enter {words}"),
        key => format!("{key} {words}"),
    };
    let mut keys: Vec<_> = actions::offered(item).into_iter().map(named).collect();
    if let choices @ 2.. = actions::choices(item) {
        keys.push(format!("1-{choices} allow by that choice"));
    }
    keys.push("Tab next".into());
    keys
}

/// Lines that hold as many whole pieces as fit. Only a piece that is too wide by itself is broken.
fn packed(pieces: impl Iterator<Item = String>, width: usize) -> Vec<String> {
    let mut text = String::new();
    for piece in pieces {
        let line = text.rsplit('\n').next().unwrap_or_default();
        let next = piece.lines().next().unwrap_or_default().trim_end();
        if !line.is_empty() && measure_text_width(line) + measure_text_width(next) > width {
            text.push('\n');
        }
        text += &piece;
    }
    text.lines().flat_map(|line| wrapped(line.trim_end(), width)).collect()
}

/// Its lines, each broken so that none is wider than this. Nothing is left out.
fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for whole in text.lines() {
        let (mut line, mut used) = (String::new(), 0);
        for (part, is_code) in AnsiCodeIterator::new(whole) {
            for character in part.chars() {
                let columns = if is_code {
                    0
                } else {
                    measure_text_width(character.encode_utf8(&mut [0; 4]))
                };
                if columns > 0 && used + columns > width {
                    lines.push(std::mem::replace(&mut line, GOES_ON.into()));
                    used = measure_text_width(GOES_ON);
                }
                line.push(character);
                used += columns;
            }
        }
        lines.push(line);
    }
    lines
}
