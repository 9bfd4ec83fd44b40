//! Aligned columns.

use console::{Alignment, Term, measure_text_width, pad_str, style, truncate_str};

const GAP: &str = "  ";
/// The last column is never cut shorter than this, however narrow the terminal.
const LAST_COLUMN_MIN: usize = 24;
const WIDTH_WITHOUT_TERMINAL: usize = 200;

/// Rows under a heading, with the last column cut to fit; or `empty`, if there are none.
pub(crate) fn listing<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    empty: &str,
) -> String {
    let rows = under(heading, rows);
    if rows.len() == 1 { empty.into() } else { align(&rows, "", Some(width())) }
}

/// Rows under a heading. Only a terminal has the last column cut to fit, so that a file gets all of it.
pub(crate) fn listing_whole<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    align(&under(heading, rows), "", Term::stdout().is_term().then(width))
}

fn under<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Vec<[String; N]> {
    [heading.map(|title| style(title).dim().to_string())].into_iter().chain(rows).collect()
}

/// A cell or a line, cut to so many columns.
pub(crate) fn shortened(cell: &str, columns: usize) -> String {
    truncate_str(cell, columns, "…").into_owned()
}

/// A line, cut to fit.
pub(crate) fn fitted(line: &str) -> String {
    shortened(line, width().max(LAST_COLUMN_MIN))
}

fn width() -> usize {
    Term::stdout().size_checked().map_or(WIDTH_WITHOUT_TERMINAL, |(_, columns)| columns.into())
}

/// Indented rows, shown whole.
pub(crate) fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    align(&rows.into_iter().collect::<Vec<_>>(), GAP, None)
}

fn align<const N: usize>(rows: &[[String; N]], indent: &str, fit: Option<usize>) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let mut table = String::new();
    for (last, others) in rows.iter().filter_map(|row| row.split_last()) {
        let mut line = indent.to_owned();
        for (cell, width) in others.iter().zip(widths) {
            line.extend([&*pad_str(cell, width, Alignment::Left, None), GAP]);
        }
        let room = fit.map_or(usize::MAX, |fit| {
            fit.saturating_sub(measure_text_width(&line)).max(LAST_COLUMN_MIN)
        });
        line.push_str(&shortened(last, room));
        table.extend([line.trim_end(), "\n"]);
    }
    table
}
