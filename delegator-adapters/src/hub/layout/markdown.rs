//! Laying one text out. People act on what they read here, so a layout may drop marks, and never a word:
//! HTML and images stay as they were typed, and a link shows where it leads.

use std::ops::Range;

use delegator_core::limits::TEXT_BYTES_MAX;
use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};
use schemars::JsonSchema;
use serde::Serialize;

/// A text that nests deeper than this is shown as it is.
const DEPTH_MAX: usize = 24;

/// One part of a layout.
#[derive(Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::hub) enum Piece {
    Text(String),
    Code(String),
    /// An http or https address, which is also all that it shows.
    Link(String),
    CodeBlock {
        language: String,
        code: String,
    },
    Group {
        shape: Shape,
        pieces: Vec<Piece>,
    },
}

/// What a group of pieces is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::hub) enum Shape {
    Paragraph,
    Heading,
    Quote,
    Bullets,
    /// Each of its items starts with its own number, as a text.
    Numbers,
    Item,
    Emphasis,
    Strong,
    Rule,
    Table,
    HeadRow,
    Row,
    Cell,
}

/// None if the text is best shown as it is: it has no Markdown, is too long or deep, or would lose a word.
pub(super) fn lay_out(source: &str) -> Option<Vec<Piece>> {
    if source.len() > TEXT_BYTES_MAX {
        return None;
    }
    let mut events = Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter();
    let pieces = Reader { source, events: &mut events }.pieces(0)?;
    let is_plain = match &pieces[..] {
        [Piece::Group { shape: Shape::Paragraph, pieces }] => {
            matches!(pieces[..], [Piece::Text(_)])
        }
        _ => false,
    };
    (!is_plain && keeps_every_word(source, &pieces)).then_some(pieces)
}

/// Markdown has several ways to hold text that is never shown, such as a link's title, a reference
/// definition and a table's extra cells. This catches them all.
fn keeps_every_word(source: &str, pieces: &[Piece]) -> bool {
    let shown = text_of(pieces);
    let mut shown = shown.chars();
    source.chars().filter(|it| it.is_alphanumeric()).all(|wanted| shown.any(|it| it == wanted))
}

fn text_of(pieces: &[Piece]) -> String {
    let text = |piece: &Piece| match piece {
        Piece::Text(text) | Piece::Code(text) | Piece::Link(text) => text.clone(),
        Piece::CodeBlock { language, code } => format!("{language}{code}"),
        Piece::Group { pieces, .. } => text_of(pieces),
    };
    pieces.iter().map(text).collect()
}

struct Reader<'a> {
    source: &'a str,
    events: &'a mut dyn Iterator<Item = (Event<'a>, Range<usize>)>,
}

impl<'a> Reader<'a> {
    /// Reads to the end of the present group.
    fn pieces(&mut self, depth: usize) -> Option<Vec<Piece>> {
        if depth > DEPTH_MAX {
            return None;
        }
        let mut pieces = Vec::new();
        let mut read_to = 0;
        while let Some((event, range)) = self.events.next() {
            let typed = self.source.get(range.clone())?;
            match event {
                Event::End(_) => break,
                Event::Start(tag) => pieces.extend(self.group(tag, range.clone(), depth)?),
                Event::Code(code) => pieces.push(Piece::Code(code.into_string())),
                Event::Rule => pieces.push(Piece::Group { shape: Shape::Rule, pieces: Vec::new() }),
                Event::SoftBreak => pieces.push(Piece::Text("\n".into())),
                // As typed, because a backslash or an `&amp;` may be part of a command outside backticks.
                _ => {
                    let is_escaped =
                        range.start > read_to && self.source[..range.start].ends_with('\\');
                    pieces.push(Piece::Text(format!(
                        "{}{typed}",
                        if is_escaped { "\\" } else { "" }
                    )));
                }
            }
            read_to = range.end;
        }
        Some(with_links(pieces))
    }

    fn group(&mut self, tag: Tag<'a>, range: Range<usize>, depth: usize) -> Option<Vec<Piece>> {
        let typed = self.source.get(range.clone())?;
        if let Tag::CodeBlock(kind) = tag {
            return Some(vec![self.code_block(kind)]);
        }
        let mut pieces = self.pieces(depth + 1)?;
        let shape = match tag {
            Tag::Emphasis if self.is_meant_as_emphasis(&range) => {
                // Nothing tells `*really*` from the glob in `rm *cache*`, so one word keeps its marks.
                if !typed.contains(char::is_whitespace) && !typed.starts_with("**") {
                    pieces = vec![Piece::Text(typed.into())];
                }
                Shape::Emphasis
            }
            Tag::Strong if self.is_meant_as_emphasis(&range) => Shape::Strong,
            // `handlers[name](args)` is code.
            Tag::Link { link_type: LinkType::Inline, dest_url, .. }
                if !self.source[..range.start]
                    .ends_with(|it: char| it.is_ascii_alphanumeric() || "_)]".contains(it)) =>
            {
                if text_of(&pieces) != *dest_url {
                    pieces.push(Piece::Text(format!(" ({dest_url})")));
                }
                return Some(pieces);
            }
            Tag::Paragraph => Shape::Paragraph,
            Tag::Heading { .. } => Shape::Heading,
            Tag::BlockQuote(_) if typed.trim_start().starts_with("> ") => Shape::Quote,
            // `>= 5` and `>100 ms` are comparisons.
            Tag::BlockQuote(_) => return None,
            Tag::List(None) => Shape::Bullets,
            Tag::List(Some(_)) => Shape::Numbers,
            Tag::Item => {
                // Markdown would count on from the first number, and an owner replies "do 3".
                let marker = typed.split_whitespace().next().unwrap_or_default();
                if marker.starts_with(|first: char| first.is_ascii_digit()) {
                    pieces.insert(0, Piece::Text(marker.into()));
                } else if marker == "+" {
                    // It is far more often a diff outside a fence, whose signs are its meaning.
                    return None;
                }
                Shape::Item
            }
            Tag::Table(_) => Shape::Table,
            Tag::TableHead => Shape::HeadRow,
            Tag::TableRow => Shape::Row,
            Tag::TableCell => Shape::Cell,
            Tag::HtmlBlock => Shape::Paragraph,
            _ => return Some(vec![Piece::Text(typed.into())]),
        };
        Some(vec![Piece::Group { shape, pieces }])
    }

    fn code_block(&mut self, kind: CodeBlockKind<'a>) -> Piece {
        let mut code = String::new();
        while let Some((Event::Text(line), _)) = self.events.next() {
            code += &line;
        }
        let language = match kind {
            CodeBlockKind::Fenced(language) => language.into_string(),
            CodeBlockKind::Indented => String::new(),
        };
        Piece::CodeBlock { language, code }
    }

    /// `a*b*c`, `src/*/mod/*` and `__init__` are emphasis to Markdown, and a glob or a name to their writer.
    fn is_meant_as_emphasis(&self, range: &Range<usize>) -> bool {
        let typed = &self.source[range.clone()];
        let before = self.source[..range.start].trim_end_matches(['*', '_', '(', '[', '"', '“']);
        let after = self.source[range.end..].trim_start_matches(|it| "*_)]\"”.,:;!?".contains(it));
        let is_apart = |neighbour: Option<char>| {
            neighbour.is_none_or(|it| it.is_whitespace() || it == '|' || !it.is_ascii())
        };
        let inner = typed.trim_matches(['*', '_']);
        is_apart(before.chars().next_back())
            && is_apart(after.chars().next())
            && !typed.starts_with("__")
            && !inner.starts_with(['.', '/'])
            && !inner.ends_with('/')
    }
}

/// Joins neighbouring texts, and makes a link of each address in them that can be read for what it is.
fn with_links(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut joined = Vec::new();
    for piece in pieces {
        match (joined.last_mut(), piece) {
            (Some(Piece::Text(text)), Piece::Text(more)) => *text += &more,
            (_, piece) => joined.push(piece),
        }
    }
    let mut finder = LinkFinder::new();
    finder.kinds(&[LinkKind::Url]);
    let mut linked = Vec::new();
    for piece in joined {
        let Piece::Text(text) = &piece else {
            linked.push(piece);
            continue;
        };
        linked.extend(finder.spans(text).map(|span| match span.as_str() {
            address if span.kind().is_some() && is_honest(address) => Piece::Link(address.into()),
            text => Piece::Text(text.into()),
        }));
    }
    linked
}

/// `https://bank.example@evil.example` does not lead where it seems to, nor does a name in look-alike letters.
fn is_honest(address: &str) -> bool {
    let rest = address.strip_prefix("https://").or(address.strip_prefix("http://"));
    let host = rest.and_then(|rest| rest.split(['/', '?', '#']).next()).unwrap_or_default();
    let is_plain = |it: char| it.is_ascii_alphanumeric() || ".-:".contains(it);
    address.is_ascii() && !host.is_empty() && host.chars().all(is_plain)
}

#[cfg(test)]
mod tests {
    use delegator_core::testing::seeded;
    use proptest::{collection::vec, sample::select, test_runner::TestRunner};

    use super::*;

    /// A layout in one line, or the text itself if it has none.
    fn sketch(source: &str) -> String {
        fn of(pieces: &[Piece]) -> String {
            let each = |piece: &Piece| match piece {
                Piece::Text(text) => text.clone(),
                Piece::Code(code) => format!("Code[{code}]"),
                Piece::Link(address) => format!("Link[{address}]"),
                Piece::CodeBlock { language, code } => format!("Block {language}[{code}]"),
                Piece::Group { shape: Shape::Paragraph, pieces } => of(pieces),
                Piece::Group { shape, pieces } => format!("{shape:?}[{}]", of(pieces)),
            };
            pieces.iter().map(each).collect()
        }
        lay_out(source).map_or(source.into(), |pieces| of(&pieces))
    }

    #[test]
    fn lists_code_and_emphasis_are_laid_out() {
        for (source, layout) in [
            (
                "**Done**: run `a*b`, *and then* go",
                "Strong[Done]: run Code[a*b], Emphasis[and then] go",
            ),
            ("> rm -r *cache*", "Quote[rm -r Emphasis[*cache*]]"),
            ("# Plan\n- one\n- two", "Heading[Plan]Bullets[Item[one]Item[two]]"),
            ("1. one\n3. three", "Numbers[Item[1.one]Item[3.three]]"),
            ("```sh\nrm  *.o **\n```", "Block sh[rm  *.o **\n]"),
            ("|a|\n|-|\n|b|", "Table[HeadRow[Cell[a]]Row[Cell[b]]]"),
            ("See https://example.com/a_b_c.", "See Link[https://example.com/a_b_c]."),
        ] {
            assert_eq!(sketch(source), layout);
        }
    }

    #[test]
    fn a_link_shows_where_it_leads() {
        for (source, layout) in [
            ("[the docs](https://evil.example)", "the docs (Link[https://evil.example])"),
            (
                "[https://a.example](https://b.example)",
                "Link[https://a.example] (Link[https://b.example])",
            ),
            ("`x` [go](javascript:alert(1))", "Code[x] go (javascript:alert(1))"),
            ("`x` https://a.example@b.example", "Code[x] https://a.example@b.example"),
            ("`x` https://аpple.example", "Code[x] https://аpple.example"),
        ] {
            assert_eq!(sketch(source), layout);
        }
    }

    #[test]
    fn markup_hidden_words_and_commands_outside_backticks_stay_as_typed() {
        for typed in [
            "<img src=x onerror=run()> <b>bold</b> <!-- and this -->",
            "<script>\nrun()\n</script>",
            "![a picture](pixel.png)",
            "rm src/*/gen/* a*b*c __init__.py **/*.rs *.o.*",
            "find . -name \\*.rs -exec rm {} \\; && echo '&amp;' a\\\\b",
            "make \\\nclean",
            "- old\n+ new",
            ">= 5 retries",
            "- >100 ms",
            "handlers[name](args)",
        ] {
            assert_eq!(
                sketch(&format!("`x`\n\n{typed}")).replace("`x`\n\n", "Code[x]"),
                format!("Code[x]{typed}")
            );
        }
        for hiding in
            ["*a*\n\n[also]: <delete it>", "*a* [b](c \"delete it\")", "|a|\n|-|\n|b|delete it|"]
        {
            assert_eq!(lay_out(hiding), None, "{hiding}");
        }
        assert_eq!(lay_out(&"> ".repeat(TEXT_BYTES_MAX / 2)), None);
    }

    #[test]
    fn any_text_has_a_layout_or_none_and_its_links_are_web_addresses() {
        let marks = "* ** _ ` ``` [ ]( ) ! < > \\ & ; | - # 1. é a https://a.example javascript:a \n \n\n \t \r \0";
        let parts = select(marks.split(' ').chain([" "]).collect::<Vec<_>>());
        let check = |parts: Vec<&str>| {
            let layout = serde_json::json!(lay_out(&parts.concat())).to_string();
            assert!(layout.split(r#"{"link":""#).skip(1).all(|link| link.starts_with("https://")));
            Ok(())
        };
        TestRunner::new(seeded(2000)).run(&vec(parts, 0..24), check).unwrap();
    }
}
