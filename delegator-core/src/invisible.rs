//! The characters that are spelled out wherever an agent's text is shown, so that what the owner reads
//! is what is there (R13). The terminal and the page both go by this list.

use std::ops::RangeInclusive;

/// Unicode's controls, format characters, line separators and default-ignorable code points, less
/// the three below. They show as nothing, or hide, reorder or restyle their neighbours.
const ANYWHERE: &[RangeInclusive<char>] = &[
    '\0'..='\u{1f}',
    '\u{7f}'..='\u{9f}',
    '\u{ad}'..='\u{ad}',
    '\u{34f}'..='\u{34f}',
    '\u{600}'..='\u{605}',
    '\u{61c}'..='\u{61c}',
    '\u{6dd}'..='\u{6dd}',
    '\u{70f}'..='\u{70f}',
    '\u{890}'..='\u{891}',
    '\u{8e2}'..='\u{8e2}',
    '\u{115f}'..='\u{1160}',
    '\u{17b4}'..='\u{17b5}',
    '\u{180b}'..='\u{180f}',
    '\u{200b}'..='\u{200b}',
    '\u{200e}'..='\u{200f}',
    '\u{2028}'..='\u{202e}',
    '\u{2060}'..='\u{206f}',
    '\u{3164}'..='\u{3164}',
    '\u{fe00}'..='\u{fe0e}',
    '\u{feff}'..='\u{feff}',
    '\u{ffa0}'..='\u{ffa0}',
    '\u{fff0}'..='\u{fffb}',
    '\u{110bd}'..='\u{110bd}',
    '\u{110cd}'..='\u{110cd}',
    '\u{13430}'..='\u{1343f}',
    '\u{1bca0}'..='\u{1bca3}',
    '\u{1d173}'..='\u{1d17a}',
    '\u{e0000}'..='\u{e0fff}',
];

/// The two joiners and the selector that emoji and some scripts need, and every unusual blank.
const IN_CODE_ONLY: &[RangeInclusive<char>] = &[
    '\u{a0}'..='\u{a0}',
    '\u{1680}'..='\u{1680}',
    '\u{2000}'..='\u{200a}',
    '\u{200c}'..='\u{200d}',
    '\u{202f}'..='\u{202f}',
    '\u{205f}'..='\u{205f}',
    '\u{2800}'..='\u{2800}',
    '\u{3000}'..='\u{3000}',
    '\u{fe0f}'..='\u{fe0f}',
];

/// What a piece of text is, which decides how much of it is spelled out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextKind {
    /// Words for a person to read.
    Prose,
    /// A command, a path or a diff, in which even a joiner or an unusual space changes what happens.
    Code,
}

impl TextKind {
    /// The characters to spell out. Line feeds and tabs are among them: where text may take several
    /// lines, handle those two first.
    pub fn invisible(self) -> impl Iterator<Item = &'static RangeInclusive<char>> {
        ANYWHERE.iter().chain(if self == Self::Code { IN_CODE_ONLY } else { &[] })
    }

    /// Whether a character is one of those.
    pub fn is_invisible(self, character: char) -> bool {
        let is_plain = character == ' ' || character.is_ascii_graphic();
        !is_plain && self.invisible().any(|range| range.contains(&character))
    }
}
