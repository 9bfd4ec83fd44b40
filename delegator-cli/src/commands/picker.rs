//! Answering a form at the terminal.

use std::io::IsTerminal;

use console::Term;
use delegator_adapters::Code;
use delegator_core::{Answer, Field, FieldAnswer, FieldKind, Question, RecordView};
use dialoguer::{Input, MultiSelect, Select, theme::ColorfulTheme};

use super::{secret, signals::Signals};
use crate::{
    hints::{Done, Failure},
    output::{record, text},
};

const OWN_WORDS: &str = "Something else…";
const SKIP: &str = "Leave this out";

pub(super) fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

pub(super) async fn ask(asked: &RecordView, question: &Question) -> Done<Answer> {
    let term = Term::stderr();
    let intro: String =
        asked.context.iter().chain(&question.title).map(|words| text::quoted(words)).collect();
    let _ = term.write_line(&format!("{}{intro}", record::heading(asked)));
    // Caught, so that Ctrl-C does not leave the cursor hidden.
    let mut signals = Signals::catch()?;
    let fields = question.fields.clone();
    let asking = tokio::task::spawn_blocking(move || {
        fields.iter().map(|field| ask_field(field).ok().flatten()).collect()
    });
    let answer = tokio::select! {
        fields = asking => fields.ok().flatten().map(Answer),
        _ = signals.next() => None,
    };
    let _ = term.show_cursor();
    answer.ok_or_else(not_answered)
}

pub(super) fn not_answered() -> Failure {
    Failure::new(Code::NotAnswered, "no answer was given", "It is still pending.")
}

/// None if the owner backs out.
fn ask_field(field: &Field) -> dialoguer::Result<Option<FieldAnswer>> {
    let theme = ColorfulTheme::default();
    let prompt = text::line(&field.prompt);
    let typed = |prompt: &str, optional| {
        Input::<String>::with_theme(&theme)
            .with_prompt(prompt)
            .allow_empty(optional)
            .interact_text()
    };
    let unless_empty = |text: String| Some(text).filter(|text| !text.is_empty());

    let mut values = Vec::new();
    if field.kind == FieldKind::Secret {
        let Some(text) = secret::ask(&prompt)? else { return Ok(None) };
        values.extend(unless_empty(text));
    } else if field.options.is_empty() {
        values.extend(unless_empty(typed(&prompt, field.optional)?));
    } else {
        let Some(chosen) = choose(field, &prompt, &theme)? else { return Ok(None) };
        for index in chosen {
            match field.options.get(index) {
                Some(option) => values.push(option.label.clone()),
                None if field.free_text && index == field.options.len() => {
                    values.push(typed("Your answer", false)?)
                }
                None => {}
            }
        }
    }
    let note = if field.notes {
        unless_empty(typed("A note for the agent (Enter for none)", true)?)
    } else {
        None
    };
    Ok(Some(FieldAnswer { values, note }))
}

/// Indexes into the options, which `OWN_WORDS` and `SKIP` follow.
fn choose(
    field: &Field,
    prompt: &str,
    theme: &ColorfulTheme,
) -> dialoguer::Result<Option<Vec<usize>>> {
    let described = field.options.iter().map(|option| match option.description.as_str() {
        "" => text::line(&option.label),
        description => text::line(&format!("{}: {description}", option.label)),
    });
    let mut items: Vec<_> = described.chain(field.free_text.then(|| OWN_WORDS.into())).collect();
    if field.kind != FieldKind::Many {
        items.extend(field.optional.then(|| SKIP.into()));
        return Ok(Select::with_theme(theme)
            .with_prompt(prompt)
            .items(&items)
            .default(0)
            .interact_opt()?
            .map(|index| vec![index]));
    }
    loop {
        let chosen = MultiSelect::with_theme(theme)
            .with_prompt(format!("{prompt} (Space picks, Enter confirms)"))
            .items(&items)
            .interact_opt()?;
        if field.optional || chosen.as_ref().is_none_or(|chosen| !chosen.is_empty()) {
            return Ok(chosen);
        }
    }
}
