//! The arguments of Claude's terminal UI.

use std::path::Path;

use crate::provider::{
    agent::{AgentError, HistoryPlace, RunSettings, TerminalArguments},
    claude::{
        frames::responses::EffectiveSettings,
        handshake::ASKING_MODE,
        history::HOME_VARIABLE,
        settings::{Wanted, names_worktree},
    },
};

/// With one of these there would be no UI, or none of this process.
const NOT_TAKEN: &[&str] = &[
    "-p",
    "--print",
    "--bg",
    "--background",
    "--tmux",
    "--bare",
    "--cloud",
    "--environment",
    "--desktop",
];

/// The settings that a later run is given too, by the most words that can follow one as its values. No other
/// word is kept, since it may be a prompt, which each later run would send again.
const LASTING: [(usize, &str); 3] = [
    (
        0,
        "--allow-dangerously-skip-permissions --brief --chrome --dangerously-skip-permissions \
         --disable-slash-commands --exclude-dynamic-system-prompt-sections --no-chrome --restricted \
         --safe-mode --strict-mcp-config --verbose",
    ),
    (
        1,
        "--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --effort \
         --fallback-model --plugin-dir --plugin-url --setting-sources --settings --system-prompt \
         --system-prompt-file --system-prompt-snapshot",
    ),
    (
        usize::MAX,
        "--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools \
         --mcp-config --tools",
    ),
];

/// Sorts the arguments that a user would give to `claude`, or gives the reason to refuse one.
pub(crate) fn sort(given: &[String]) -> Result<TerminalArguments, String> {
    let mut sorted = TerminalArguments::default();
    let mut given = given.iter().cloned().peekable();
    while let Some(argument) = given.next() {
        let (flag, joined) = argument
            .split_once('=')
            .map_or((&*argument, None), |(flag, value)| (flag, Some(value.to_owned())));
        let values_max = LASTING.iter().find(|(_, flags)| flags.split(' ').any(|it| it == flag));
        match (flag, values_max) {
            _ if NOT_TAKEN.contains(&flag) => {
                return Err(format!(
                    "with {flag}, Claude shows no terminal UI that a bridge can follow; leave it out"
                ));
            }
            ("--model" | "--permission-mode", _) => {
                let value = joined.or_else(|| given.next());
                let value = Some(value.ok_or(format!("Claude's {flag} needs a value"))?);
                if flag == "--model" { sorted.model = value } else { sorted.mode = value }
            }
            ("--", _) => sorted.only_there.extend([argument].into_iter().chain(&mut given)),
            // It is refused with the other settings.
            _ if names_worktree(flag) => sorted.lasting.push(argument),
            (_, None) => sorted.only_there.push(argument),
            (_, Some(&(values_max, _))) => {
                // As in Claude, the first value may look like a flag.
                let first = if joined.is_none() && values_max > 0 { given.next() } else { None };
                let more = if first.is_some() { values_max - 1 } else { 0 };
                let more =
                    std::iter::from_fn(|| given.next_if(|next| !next.starts_with('-'))).take(more);
                sorted.lasting.extend([argument].into_iter().chain(first).chain(more));
            }
        }
    }
    Ok(sorted)
}

/// What the UI is started with. With no plugin, it runs by itself. `place` has its environment.
pub(crate) fn of_terminal(
    settings: &RunSettings,
    only_there: &[String],
    prompt: Option<&str>,
    plugin: Option<&Path>,
    place: &HistoryPlace,
) -> Result<Vec<String>, AgentError> {
    let wanted = Wanted::new(settings)?;
    let mut args =
        Vec::from_iter(plugin.map(|folder| format!("--plugin-dir={}", folder.display())));
    args.extend(settings.resume.iter().map(|session| format!("--resume={session}")));
    // Left to itself it may start in `auto`, where a model decides in the owner's place.
    if plugin.is_some() && wanted.mode.is_none() && !user_names_a_mode(&settings.args, place) {
        args.push(format!("--permission-mode={ASKING_MODE}"));
    }
    // These come first, since a setting that takes several values would swallow a prompt among them.
    let (flags, rest) = only_there
        .split_at(only_there.iter().position(|arg| arg == "--").unwrap_or(only_there.len()));
    args.extend(
        flags.iter().cloned().chain(wanted.arguments(settings)).chain(rest.iter().cloned()),
    );
    args.extend(prompt.into_iter().flat_map(|prompt| ["--".into(), prompt.into()]));
    Ok(args)
}

/// The flag would override such a choice, and a UI cannot be asked what its settings say.
fn user_names_a_mode(args: &[String], place: &HistoryPlace) -> bool {
    let names_one = |json: &str| {
        serde_json::from_str::<EffectiveSettings>(json.trim_start_matches('\u{feff}')).is_ok()
    };
    let given = args.windows(2).filter(|pair| pair[0] == "--settings").map(|pair| pair[1].as_str());
    let given: Vec<_> =
        given.chain(args.iter().filter_map(|arg| arg.strip_prefix("--settings="))).collect();
    let projects = [".claude/settings.json", ".claude/settings.local.json"];
    let files = given.iter().chain(&projects).map(|file| place.folder.join(file));
    let users = place.home(HOME_VARIABLE, ".claude").map(|home| home.join("settings.json"));
    // Reading a pipe would take its content from Claude.
    let mut texts = files
        .chain(users)
        .filter(|file| file.is_file())
        .filter_map(|file| std::fs::read_to_string(file).ok());
    args.iter()
        .any(|arg| arg.starts_with("--permission-mode") || arg == "--dangerously-skip-permissions")
        || given.iter().any(|json| names_one(json))
        || texts.any(|json| names_one(&json))
}
