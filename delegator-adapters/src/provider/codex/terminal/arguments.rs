//! The arguments of Codex's terminal UI, and those that its app-server needs too.

use std::path::Path;

use crate::provider::{
    agent::{RunSettings, TerminalArguments},
    codex::arguments::flag_and_value,
};

/// The UI passes only some of these on, so the server is given them itself.
const SETTINGS: [&str; 4] = ["-c", "--config", "--enable", "--disable"];

/// The spellings of a flag that the proxy cannot serve, and why.
const NOT_TAKEN: &[(&[&str], &str)] = &[
    (
        &["--profile", "-p"],
        "its app-server has no profiles, so most of one would be left out. Pass its settings as \
         -c KEY=VALUE, or keep them in the config.toml of another CODEX_HOME",
    ),
    (&["--cd", "-C"], "set the run's own folder instead"),
    (&["--worktree"], "make the worktree first, and set the run's own folder to it"),
    (
        &["--remote", "--remote-auth-token-env", "--cloud", "--env"],
        "Delegator would not be between it and its server",
    ),
];

/// Sorts the arguments that a user would give to `codex`, or gives the reason to refuse one.
pub(crate) fn sort(given: &[String]) -> Result<TerminalArguments, String> {
    let mut sorted = TerminalArguments::default();
    let mut given = given.iter();
    while let Some(argument) = given.next() {
        let (flag, joined) = flag_and_value(argument).unwrap_or_default();
        if let Some((_, why)) = NOT_TAKEN.iter().find(|(flags, _)| flags.contains(&flag)) {
            return Err(format!("Codex's terminal cannot be given {flag}: {why}"));
        }
        let mut value = || {
            let value = joined.or_else(|| given.next().map(String::as_str));
            value.map(str::to_owned).ok_or(format!("Codex's {flag} needs a value"))
        };
        match flag {
            "--" => sorted.only_there.extend([argument].into_iter().chain(&mut given).cloned()),
            _ if SETTINGS.contains(&flag) => sorted.lasting.extend([flag.into(), value()?]),
            "-m" | "--model" => sorted.model = Some(value()?),
            "-s" | "--sandbox" => sorted.mode = Some(value()?),
            "-a" | "--ask-for-approval" => {
                sorted.lasting.extend(["-c".into(), format!("approval_policy={}", value()?)]);
            }
            _ => sorted.only_there.push(argument.clone()),
        }
    }
    Ok(sorted)
}

/// What the UI is started with. With no socket, it runs by itself.
pub(crate) fn of_terminal(
    settings: &RunSettings,
    only_there: &[String],
    prompt: Option<&str>,
    socket: Option<&Path>,
) -> Vec<String> {
    let mut args = Vec::from_iter(socket.map(|path| format!("--remote=unix://{}", path.display())));
    // Without it, the UI would work in a folder that its user was never asked to trust.
    args.push(format!("--cd={}", settings.folder.display()));
    args.extend(settings.model.iter().map(|model| format!("--model={model}")));
    args.extend(settings.mode.iter().map(|mode| format!("--sandbox={mode}")));
    let pairs = settings.args.windows(2).filter(|pair| SETTINGS.contains(&pair[0].as_str()));
    // There is no shared server behind the proxy in any case.
    let only_there = only_there.iter().filter(|arg| socket.is_none() || *arg != "--no-daemon");
    args.extend(pairs.flatten().chain(only_there).cloned());
    args.extend(settings.resume.iter().flat_map(|thread| ["resume".into(), thread.to_string()]));
    args.extend(prompt.into_iter().flat_map(|prompt| ["--".into(), prompt.into()]));
    args
}
