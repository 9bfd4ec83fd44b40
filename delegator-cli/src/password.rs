//! Keeping a database's password out of the list of processes, and out of errors about the command line.

use std::{env, ffi::OsString};

use delegator_store::DatabaseUrl;

use crate::output::Output;

const FLAG: &str = "--store";

/// Any user can read a process's arguments, but not its environment. So if the URL that counts was typed
/// with a password, this process becomes the same command with that URL in `DELEGATOR_STORE` instead.
pub(crate) fn hide(out: Output, store: Option<&str>) {
    let has_password = |url: &&str| url.parse().is_ok_and(|url: DatabaseUrl| url.has_password());
    let Some(url) = store.filter(has_password) else { return };
    let mut words: Vec<OsString> = env::args_os().collect();
    let joined = format!("{FLAG}={url}");
    let apart =
        words.windows(2).position(|pair| pair[0] == FLAG && pair[1] == url).map(|at| at..at + 2);
    let Some(typed) = apart.or(words.iter().position(|word| *word == *joined).map(|at| at..at + 1))
    else {
        return;
    };
    words.drain(typed);
    #[cfg(unix)]
    if let Ok(program) = env::current_exe() {
        use std::os::unix::process::CommandExt;
        // It returns only if it fails.
        let _ = std::process::Command::new(program)
            .arg0(&words[0])
            .args(&words[1..])
            .env("DELEGATOR_STORE", url)
            .exec();
    }
    out.warn("other users can see the password on this command line; give the URL in DELEGATOR_STORE instead");
}

/// A message in which any database's URL from the command line is replaced, as when `--store` was forgotten.
pub(crate) fn left_out_of(message: &str) -> String {
    let words = env::args_os().filter_map(|word| word.into_string().ok());
    words.fold(message.into(), |message, word| {
        let start = ["postgres://", "postgresql://"].iter().find_map(|scheme| word.find(scheme));
        start.map_or(message.clone(), |start| message.replace(&word[start..], "postgres://…"))
    })
}
