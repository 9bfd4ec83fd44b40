//! Shows a change of text as a unified diff.

use similar::TextDiff;

/// Comparing costs up to the square of this. Longer texts are shown removed and added whole.
const COMPARED_LINES_MAX: usize = 10_000;

pub(crate) fn diff(old: &str, new: &str) -> String {
    let too_long = || old.lines().count() + new.lines().count() > COMPARED_LINES_MAX;
    if old.is_empty() || new.is_empty() || too_long() {
        let marked = |sign, text: &str| -> String {
            text.split_terminator('\n').map(|line| format!("{sign}{line}\n")).collect()
        };
        return marked('-', old) + &marked('+', new);
    }
    TextDiff::from_lines(old, new).unified_diff().missing_newline_hint(false).to_string()
}
