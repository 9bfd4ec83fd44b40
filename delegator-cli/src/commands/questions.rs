//! `questions answer|decline|forward`.

use std::io::Read;

use delegator_adapters::Code;
use delegator_core::{
    Answer, Field, FieldAnswer, FieldKind, Question, RecordView, Stage, limits::TEXT_BYTES_MAX,
};

use super::{bridge, picker, records::Target, secret};
use crate::{
    app::{App, failed_to},
    hints::{Done, Failure},
    output::record,
};

/// Past the limit, so that a byte order mark and line ends do not count against it.
const STDIN_BYTES_MAX: usize = 2 * TEXT_BYTES_MAX;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Answer a question. With no value, it prompts
    Answer(AnswerArgs),
    /// Tell the agent that no answer is coming
    Decline(Target),
    /// Pass an undelivered answer or message of yours to the resumed session, once
    Forward(Target),
    /// Run a bridge from a config file, once the owner grants and starts it
    Bridge(bridge::Args),
}

#[derive(clap::Args)]
pub(crate) struct AnswerArgs {
    /// The question's id
    id: String,
    /// One value for each field, or every chosen value of a single field
    #[arg(value_name = "VALUE", allow_negative_numbers = true)]
    values: Vec<String>,
    /// A value for field N, counting from 1; repeat it for several choices
    #[arg(long = "field", value_name = "N=VALUE", value_parser = numbered)]
    fields: Vec<(usize, String)>,
    /// A note for field N, where the agent takes one
    #[arg(long = "note", value_name = "N=TEXT", value_parser = numbered)]
    notes: Vec<(usize, String)>,
    /// Read the last field's value from standard input, which keeps a secret out of the process list
    #[arg(long)]
    stdin: bool,
}

fn numbered(text: &str) -> Result<(usize, String), &'static str> {
    let (number, value) = text.split_once('=').ok_or("it must be like 1=VALUE")?;
    Ok((
        number.parse().ok().filter(|number| *number > 0).ok_or("fields are numbered from 1")?,
        value.into(),
    ))
}

pub(crate) async fn run(app: App, command: Command) -> Done {
    use delegator_core::Command::{Decline, Forward};
    let (what, id) = match command {
        Command::Answer(args) => return answer(&app, args).await,
        Command::Bridge(args) => return bridge::run(app, args).await,
        Command::Decline(ref target) => ("Your refusal to answer", &target.id),
        Command::Forward(ref target) => ("A message that passes it on", &target.id),
    };
    let hub = app.connect().await?;
    let record = hub.record(id).await?.id;
    let command = if matches!(command, Command::Decline(_)) {
        Decline { record }
    } else {
        Forward { record }
    };
    app.out.show(&hub.act(record.0, command).await?, |saved| record::saved(what, saved));
    Ok(())
}

async fn answer(app: &App, mut args: AnswerArgs) -> Done {
    let hub = app.connect().await?;
    let asked = hub.record(&args.id).await?;
    if args.stdin {
        let last = asked.question.as_ref().map_or(1, |question| question.form.fields.len().max(1));
        args.fields.push((last, read_stdin()?));
    }
    let answer = match asked.question.as_ref().filter(|_| asked.stage == Stage::Pending) {
        Some(question)
            if args.values.is_empty()
                && args.fields.is_empty()
                && !question.form.fields.is_empty() =>
        {
            prompt(app, &asked, &question.form).await?
        }
        Some(question) => arrange(&question.form, args)?,
        // The rules say best why this cannot be answered.
        None => Answer::of(args.values),
    };
    let doubts = asked.question.as_ref().map(|question| near_misses(&question.form, &answer));
    let revision = asked.question.map(|question| question.revision);
    let command = delegator_core::Command::Answer { record: asked.id, revision, answer };
    app.out.show(&hub.act(asked.id.0, command).await?, |saved| record::saved("Your answer", saved));
    doubts.into_iter().flatten().for_each(|doubt| app.out.warn(&doubt));
    Ok(())
}

/// A warning for each value that looks like a way to pick an option, and is passed on as text.
fn near_misses(question: &Question, answer: &Answer) -> Vec<String> {
    let given = question.fields.iter().zip(&answer.0);
    let given = given.filter(|(field, _)| field.kind != FieldKind::Secret);
    let values =
        given.flat_map(|(field, given)| given.values.iter().map(move |value| (field, value)));
    let warning = |(field, value): (&Field, &String)| {
        let label = &field.option_resembling(value)?.label;
        Some(format!(
            "the agent gets {value:?} as your own words, not as the option {label:?}. To pick an option, give its label"
        ))
    };
    values.filter_map(warning).collect()
}

async fn prompt(app: &App, asked: &RecordView, question: &Question) -> Done<Answer> {
    if app.out.json || !picker::has_terminal() {
        return Err(Failure::new(
            Code::Usage,
            "no answer was given, and there is no terminal to ask on",
            "Give a VALUE for each field, or `--field N=VALUE`.",
        ));
    }
    picker::ask(asked, question).await
}

fn read_stdin() -> Done<String> {
    let unread = failed_to("read standard input");
    if picker::has_terminal() {
        return secret::ask("The value").map_err(unread)?.ok_or_else(picker::not_answered);
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(STDIN_BYTES_MAX as u64 + 1).read_to_end(&mut bytes).map_err(unread)?;
    if bytes.len() > STDIN_BYTES_MAX {
        let message = format!("standard input is over an answer's limit of {TEXT_BYTES_MAX} bytes");
        let hint = "It is still pending. Put long text in a file, and give its path instead.";
        return Err(Failure::new(Code::TooLarge, message, hint));
    }
    let text = String::from_utf8(bytes).map_err(|_| {
        let hint = "It is still pending. Save the value as UTF-8.";
        Failure::new(Code::InvalidAnswer, "standard input is not UTF-8 text", hint)
    })?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}

/// Puts each value in its field. Whether they make an answer is for the rules to say.
fn arrange(question: &Question, args: AnswerArgs) -> Done<Answer> {
    let count = question.fields.len();
    let positional =
        (1..).zip(args.values).map(|(number, value)| (if count == 1 { 1 } else { number }, value));
    let mut fields = vec![FieldAnswer::default(); count];
    let beyond = |number| {
        Failure::new(
            Code::InvalidAnswer,
            format!("the question has {count} field(s), so no field {number}"),
            "It is still pending. Quote a value that has spaces.",
        )
    };
    for (number, value) in positional.chain(args.fields) {
        fields.get_mut(number - 1).ok_or_else(|| beyond(number))?.values.push(value);
    }
    for (number, note) in args.notes {
        fields.get_mut(number - 1).ok_or_else(|| beyond(number))?.note = Some(note);
    }
    Ok(Answer(fields))
}
