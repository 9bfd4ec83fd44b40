//! Free text that starts with a hyphen, such as the prompt `- fix it`.
//!
//! Clap takes any such word for a flag. Its `allow_hyphen_values` would take a mistyped flag for text,
//! and send it to an agent. So a word counts as text only if no flag could be spelled that way.

use std::{any::TypeId, convert::Infallible, ffi::OsString};

use clap::{
    Arg, ArgMatches, Command,
    error::{ContextKind, ContextValue, ErrorKind},
};

/// The arguments, of any command, that hold a person's own words.
const FREE_TEXT: [&str; 7] = ["abandon", "answer", "message", "prompt", "reason", "text", "values"];
/// Hides a word's hyphen from clap. No real argument can hold it.
const MARK: char = '\0';

/// Parses a command line. One that clap accepts as it stands is never read in any other way.
pub(crate) fn parse(
    command: fn() -> Command,
    words: &[OsString],
) -> Result<ArgMatches, clap::Error> {
    let as_written = match command().try_get_matches_from(words) {
        Ok(matches) => return Ok(matches),
        Err(error) => error,
    };
    let error = match unmarking(command()).try_get_matches_from(marked(words)) {
        Ok(matches) if !has_stray_mark(&matches) => return Ok(matches),
        Err(error) if !error.context().any(|(_, value)| value.to_string().contains(MARK)) => error,
        _ => as_written,
    };
    Err(with_working_tip(error, &command(), words))
}

fn marked(words: &[OsString]) -> Vec<OsString> {
    let mut words = words.to_vec();
    for word in words.iter_mut().skip(1).take_while(|word| *word != "--") {
        if let Some(text) = word.to_str().filter(|word| is_no_flag(word)) {
            *word = format!("{MARK}{text}").into();
        }
    }
    words
}

/// After its one or two hyphens, a flag has a name that starts with a letter and has no space in it.
fn is_no_flag(word: &str) -> bool {
    let Some(rest) = word.strip_prefix("--").or(word.strip_prefix('-')) else { return false };
    let name = rest.split('=').next().unwrap_or_default();
    let is_name = name.starts_with(char::is_alphabetic) && !name.contains(char::is_whitespace);
    !rest.is_empty() && !is_name
}

fn unmarking(command: Command) -> Command {
    let unmark = |text: &str| Ok::<_, Infallible>(text.trim_start_matches(MARK).to_owned());
    command
        .mut_args(
            |argument| {
                if is_free_text(&argument) { argument.value_parser(unmark) } else { argument }
            },
        )
        .mut_subcommands(unmarking)
}

fn is_free_text(argument: &Arg) -> bool {
    FREE_TEXT.contains(&argument.get_id().as_str())
        && argument.get_value_parser().type_id() == TypeId::of::<String>()
}

/// Whether a marked word went to something else, such as an id or a path.
fn has_stray_mark(matches: &ArgMatches) -> bool {
    let others = matches.ids().filter(|id| !FREE_TEXT.contains(&id.as_str()));
    let mut values = others.filter_map(|id| matches.try_get_raw(id.as_str()).ok()?).flatten();
    values.any(|value| value.to_string_lossy().contains(MARK))
        || matches.subcommand().is_some_and(|(_, matches)| has_stray_mark(matches))
}

/// Clap's tip is to put the word after `--`. That is wrong for a flag's value, and for a prompt, because
/// there `--` starts the agent's own arguments.
fn with_working_tip(mut error: clap::Error, root: &Command, words: &[OsString]) -> clap::Error {
    let (ErrorKind::UnknownArgument, Some(ContextValue::String(unknown)), None) =
        (error.kind(), error.get(ContextKind::InvalidArg), error.get(ContextKind::SuggestedArg))
    else {
        return error;
    };
    if !unknown.starts_with('-') {
        return error;
    }
    let words = words.iter().map(|word| word.to_string_lossy());
    let before: Vec<_> = words.take_while(|word| !word.starts_with(unknown)).collect();
    let command = before
        .iter()
        .fold(root, |command, word| command.find_subcommand(&**word).unwrap_or(command));
    let last_flag = before.last().and_then(|word| word.strip_prefix("--"));
    let wants_value = |flag: &&str| {
        let mut arguments = command.get_arguments().chain(root.get_arguments());
        arguments.any(|one| one.get_long() == Some(flag) && one.get_action().takes_values())
    };
    let tip = if let Some(flag) = last_flag.filter(wants_value) {
        format!("to give --{flag} a value that looks like a flag, write '--{flag}=VALUE'")
    } else if command.get_arguments().any(Arg::is_last_set) {
        "the agent's own flags go after '--'; a prompt that looks like a flag needs a space before it".into()
    } else {
        return error;
    };
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}
