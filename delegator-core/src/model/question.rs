//! Questions and their answers.

use std::{collections::BTreeSet, fmt, fmt::Write};

use serde::{Deserialize, Serialize};

use crate::{
    limits::TEXT_BYTES_MAX,
    model::{
        message::{LINE_BREAKS, quoted},
        refusal::Refusal,
    },
    name::is_deceptive,
};

/// A form of one or more fields, as an agent asked it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Question {
    /// Words that introduce the whole form, if any.
    pub title: Option<String>,
    /// The fields, in order.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::LIST_ITEMS_MAX)))]
    pub fields: Vec<Field>,
    /// How the answer gets back.
    pub route: Route,
    /// The most that the provider passes whole: all values and notes, as JSON strings, in bytes.
    pub answer_bytes_max: u32,
}

super::words! {
    /// How an answer reaches the agent.
    Route, "a route" {
        /// As the reply to a native request, which the agent waits for.
        Reply = "reply",
        /// As a message. The question outlives its turn.
        Message = "message",
    }
}

/// One thing that a form asks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Field {
    /// A short heading; may be empty.
    pub header: String,
    /// The question itself.
    pub prompt: String,
    /// What it takes.
    pub kind: FieldKind,
    /// The options on offer.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::LIST_ITEMS_MAX)))]
    pub options: Vec<FieldOption>,
    /// Whether a choice field also takes text that is none of its options.
    pub free_text: bool,
    /// Whether it may be left without a value.
    pub optional: bool,
    /// Whether a note may go with the value.
    pub notes: bool,
}

impl Field {
    /// A required field with no options.
    pub fn new(kind: FieldKind, prompt: impl Into<String>) -> Self {
        Self {
            header: String::new(),
            prompt: prompt.into(),
            kind,
            options: Vec::new(),
            free_text: false,
            optional: false,
            notes: false,
        }
    }

    /// Whether this is the label of one of its options.
    pub(crate) fn lists(&self, value: &str) -> bool {
        self.options.iter().any(|option| option.label == value)
    }

    /// The owner's own words in an answer to it: each value that is no option, and the note.
    pub(crate) fn typed<'a>(&self, given: &'a FieldAnswer) -> impl Iterator<Item = &'a String> {
        given.values.iter().filter(|value| !self.lists(value)).chain(&given.note)
    }

    /// The option that someone may have meant by text which is passed on as their own words: the one
    /// at that number, counting from 1, or the one that differs only in case or outer spaces.
    pub fn option_resembling(&self, value: &str) -> Option<&FieldOption> {
        let typed = value.trim().to_lowercase();
        let numbered = || self.options.get(typed.parse::<usize>().ok()?.checked_sub(1)?);
        let spelled = self.options.iter().find(|option| option.label.to_lowercase() == typed);
        spelled.or_else(numbered).filter(|_| !self.lists(value))
    }

    fn restate(&self, given: &FieldAnswer) -> String {
        let mut text = String::new();
        for value in &given.values {
            // An option's label is the agent's text too, and its later lines would pass for the owner's.
            let _ = match self.lists(value) && value.contains(LINE_BREAKS) {
                true => write!(text, "\nAnswer, which is one of your options:{}", quoted(value)),
                false => write!(text, "\nAnswer: {value}"),
            };
        }
        text.extend(given.note.iter().flat_map(|note| ["\nNote: ", note]));
        text
    }

    fn check(&self, answer: &FieldAnswer) -> Result<(), String> {
        let values = &answer.values;
        if answer.note.is_some() && !self.notes {
            return Err("this agent takes no note here".into());
        }
        if values.is_empty() {
            return if self.optional { Ok(()) } else { Err("it has no answer".into()) };
        }
        if values.iter().chain(&answer.note).any(|text| is_blank(text)) {
            return Err("the answer is blank".into());
        }
        if values.len() > 1 && self.kind != FieldKind::Many {
            return Err(format!("it takes one value, not {}", values.len()));
        }
        if values.iter().collect::<BTreeSet<_>>().len() < values.len() {
            return Err("a value is given twice".into());
        }
        values.iter().try_for_each(|value| self.check_value(value))
    }

    fn check_value(&self, value: &str) -> Result<(), String> {
        let labels = || self.options.iter().map(|option| option.label.as_str());
        match self.kind {
            FieldKind::One | FieldKind::Many if !self.free_text && !self.lists(value) => {
                Err(format!("it takes only: {}", labels().collect::<Vec<_>>().join(", ")))
            }
            FieldKind::Integer if value.parse::<i64>().is_err() => {
                Err("it takes a whole number".into())
            }
            FieldKind::Number if !value.parse().is_ok_and(f64::is_finite) => {
                Err("it takes a number".into())
            }
            _ => Ok(()),
        }
    }
}

/// Whether text would show as nothing.
pub(crate) fn is_blank(text: &str) -> bool {
    text.chars().all(|character| character.is_whitespace() || is_deceptive(character))
}

super::words! {
    /// What a field takes.
    FieldKind, "a field kind" {
        /// One of the options.
        One = "one",
        /// One or more of the options.
        Many = "many",
        /// Free text.
        Text = "text",
        /// Free text that never enters the log.
        Secret = "secret",
        /// A whole number.
        Integer = "integer",
        /// Any number.
        Number = "number",
    }
}

/// One option of a choice field.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct FieldOption {
    /// The value that choosing it gives.
    pub label: String,
    /// What it means; may be empty.
    pub description: String,
}

/// The owner's answer: one entry for each field, in order. `Debug` hides the text.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Answer(pub Vec<FieldAnswer>);

/// The answer to one field.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct FieldAnswer {
    /// The chosen labels or the typed text.
    pub values: Vec<String>,
    /// A remark for the agent, where the field takes one.
    pub note: Option<String>,
}

impl Answer {
    /// Stands for a secret value wherever one would be stored or shown.
    pub const SECRET: &str = "[secret]";

    /// An answer with one value for each field.
    pub fn of<T: Into<String>>(values: impl IntoIterator<Item = T>) -> Self {
        Self(
            values
                .into_iter()
                .map(|value| FieldAnswer { values: vec![value.into()], note: None })
                .collect(),
        )
    }

    pub(crate) fn texts_mut(&mut self) -> Vec<&mut String> {
        self.0.iter_mut().flat_map(|field| field.values.iter_mut().chain(&mut field.note)).collect()
    }

    /// The size that providers count: each text as a JSON string, with its quotes and a comma.
    fn wire_bytes(&self) -> usize {
        let escaped = |byte| match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
            ..0x20 => 6,
            _ => 1,
        };
        let texts = self.0.iter().flat_map(|field| field.values.iter().chain(&field.note));
        texts.map(|text| text.bytes().map(escaped).sum::<usize>() + 3).sum()
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Answer({} fields)", self.0.len())
    }
}

impl Question {
    /// A form that is answered by a native reply, with no limit but Delegator's own.
    pub fn new(fields: Vec<Field>) -> Self {
        Self { title: None, fields, route: Route::Reply, answer_bytes_max: TEXT_BYTES_MAX as u32 }
    }

    /// A form with one field of free text.
    pub fn text(prompt: impl Into<String>) -> Self {
        Self::new(vec![Field::new(FieldKind::Text, prompt)])
    }

    /// Whether any field is secret.
    pub fn has_secret(&self) -> bool {
        self.fields.iter().any(|field| field.kind == FieldKind::Secret)
    }

    /// The question together with its answer, as one message; `None` says that the owner declined.
    ///
    /// Nothing native links such a message to its question, so it has to stand alone. It arrives as the
    /// owner's word, so the agent's own words are quoted, and are shortened to keep it within
    /// [`TEXT_BYTES_MAX`]. The answer is never shortened.
    pub fn restate(&self, answer: Option<&Answer>) -> String {
        self.restate_within(answer, TEXT_BYTES_MAX)
    }

    pub(crate) fn restate_within(&self, answer: Option<&Answer>, bytes_max: usize) -> String {
        const CUT: &str = "\n(The rest of your question is left out.)";
        let heading = match answer {
            Some(_) => "The owner answered your earlier question.",
            None => "The owner declined to answer your earlier question.",
        };
        let given = |(index, field): (usize, &Field)| {
            let given = answer.and_then(|answer| answer.0.get(index));
            given.map(|given| field.restate(given)).unwrap_or_default()
        };
        let answers: Vec<String> = self.fields.iter().enumerate().map(given).collect();
        let fixed: usize = answers.iter().map(|one| 1 + CUT.len() + one.len()).sum();
        let share = bytes_max.saturating_sub(heading.len() + fixed) / answers.len().max(1);
        let mut text = String::from(heading);
        for (field, answer) in self.fields.iter().zip(answers) {
            let prompt = quoted(&format!("Question: {}", field.prompt));
            let kept = &prompt[..prompt.floor_char_boundary(share)];
            text.extend(["\n", kept, if kept == prompt { "" } else { CUT }, &answer]);
        }
        text
    }

    /// Providers pass blank, partial and unoffered answers on unchecked, so they stop here.
    pub(crate) fn check(&self, answer: &Answer) -> Result<(), Refusal> {
        if answer.0.len() != self.fields.len() {
            return Err(Refusal::IncompleteAnswer {
                fields: self.fields.len(),
                given: answer.0.len(),
            });
        }
        let limit = TEXT_BYTES_MAX.min(self.answer_bytes_max as usize);
        let bytes = answer.wire_bytes();
        if bytes > limit {
            return Err(Refusal::AnswerTooLong { bytes, limit });
        }
        for (number, (field, given)) in (1..).zip(self.fields.iter().zip(&answer.0)) {
            field
                .check(given)
                .map_err(|reason| Refusal::InvalidAnswer { field: number, reason })?;
        }
        Ok(())
    }

    /// The answer as the log may hold it.
    pub(crate) fn conceal(&self, answer: &Answer) -> Answer {
        let mut concealed = answer.clone();
        for (field, given) in self.fields.iter().zip(&mut concealed.0) {
            if field.kind == FieldKind::Secret {
                given
                    .values
                    .iter_mut()
                    .chain(&mut given.note)
                    .for_each(|text| *text = Answer::SECRET.into());
            }
        }
        concealed
    }

    pub(crate) fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::from_iter(&mut self.title);
        for field in &mut self.fields {
            texts.extend([&mut field.header, &mut field.prompt]);
            texts.extend(
                field
                    .options
                    .iter_mut()
                    .flat_map(|option| [&mut option.label, &mut option.description]),
            );
        }
        texts
    }
}
