//! Arguments that Codex's terminal UI takes, and that its app-server does not.
//!
//! Codex would end with only a usage error. A flag that is unknown here is passed on, since a newer
//! version may take it.

/// The spellings of a flag, and what to do in its place.
const NOT_TAKEN: &[(&[&str], &str)] = &[
    (
        &["--profile", "-p"],
        "it has no profiles. Pass the profile's settings one by one as -c KEY=VALUE, or keep them \
         in the config.toml of another CODEX_HOME",
    ),
    (&["--model", "-m"], "set the run's own model instead"),
    (&["--sandbox", "-s"], "set the run's own mode instead"),
    (&["--cd", "-C"], "set the run's own folder instead"),
    (&["--worktree"], "make the worktree first, and set the run's own folder to it"),
    (&["--ask-for-approval", "-a"], "pass -c approval_policy=POLICY instead"),
    (
        &["--dangerously-bypass-approvals-and-sandbox", "--yolo"],
        "set the run's own mode to danger-full-access, and pass -c approval_policy=never",
    ),
    (&["--approve-for-me"], "pass -c approvals_reviewer=auto_review instead"),
    (&["--add-dir"], "pass -c 'sandbox_workspace_write.writable_roots=[\"FOLDER\"]' instead"),
    (&["--search"], "pass -c web_search=live instead"),
    (&["--oss", "--local-provider"], "pass -c model_provider=PROVIDER instead"),
    (&["--image", "-i"], "name the image's path in the prompt instead"),
    (
        &[
            "--cloud",
            "--env",
            "--remote",
            "--remote-auth-token-env",
            "--no-alt-screen",
            "--no-daemon",
            "--dangerously-bypass-hook-trust",
            "--version",
            "-V",
        ],
        "leave it out",
    ),
];

/// With one of these the app-server starts, and takes no session on its standard input.
const NO_SESSION: [&str; 4] = ["--help", "-h", "--print-startup-config", "--startup-oauth"];

/// Gives the reason to refuse the first argument that cannot work.
pub(super) fn check(arguments: &[String]) -> Result<(), String> {
    let mut may_be_a_value = false;
    for (index, argument) in arguments.iter().enumerate() {
        let Some((flag, value)) = flag_and_value(argument) else {
            if !std::mem::take(&mut may_be_a_value) {
                // It is not quoted, because a stray word may be a piece of a key.
                return Err(format!(
                    "Codex runs as its app-server, which takes no prompt or subcommand, and its \
                     argument number {} is no flag; set the run's own prompt, or the session to \
                     resume, instead",
                    index + 1
                ));
            }
            continue;
        };
        may_be_a_value = value.is_none();
        if let Some((_, instead)) = NOT_TAKEN.iter().find(|(flags, _)| flags.contains(&flag)) {
            return Err(format!(
                "Codex runs as its app-server, which does not take {flag}; {instead}"
            ));
        }
        let value = value.or(arguments.get(index + 1).map(String::as_str));
        if NO_SESSION.contains(&flag) || (flag == "--listen" && value != Some("stdio://")) {
            return Err(format!(
                "given {flag}, Codex's app-server takes no session on its standard input; leave it out"
            ));
        }
    }
    Ok(())
}

/// Splits `--flag=VALUE` and `-fVALUE`. None for an argument that is no flag.
pub(super) fn flag_and_value(argument: &str) -> Option<(&str, Option<&str>)> {
    if argument.starts_with("--") {
        let split = argument.split_once('=');
        return Some(split.map_or((argument, None), |(flag, value)| (flag, Some(value))));
    }
    let (flag, value) = argument.split_at_checked(2).filter(|_| argument.starts_with('-'))?;
    Some((flag, Some(value).filter(|value| !value.is_empty())))
}
