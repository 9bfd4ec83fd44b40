//! Running a command line that the user wrote, in the system's shell.

use std::{
    io,
    process::{Command, ExitStatus, Stdio},
    time::Duration,
};

use tokio::{io::AsyncWriteExt, process::ChildStdin};

use super::{
    environment::Environment,
    spawn::{self, Leftovers, Tree},
};

const EXIT_PAUSE: Duration = Duration::from_millis(10);

/// Runs it with this input and these extra variables. Its errors go to this process's own. If this is
/// given up before it has exited, it is killed with all that it started.
pub(crate) async fn run(
    line: &str,
    variables: &[(&str, &str)],
    input: &[u8],
) -> io::Result<ExitStatus> {
    let mut command = shell(line);
    let environment = Environment::inherited().without_database_password();
    command.env_clear().envs(environment.variables()).envs(variables.iter().copied());
    spawn::detach(command.stdin(Stdio::piped()).stdout(Stdio::null()));
    let mut running = Tree::spawn(command, Leftovers::RunOn)?;
    if let (Some(stdin), ..) = running.take_pipes() {
        // It need not read its input.
        let mut stdin = ChildStdin::from_std(stdin)?;
        let _ = stdin.write_all(input).await;
        let _ = stdin.flush().await;
    }
    loop {
        match running.try_wait()? {
            Some(status) => return Ok(status),
            None => tokio::time::sleep(EXIT_PAUSE).await,
        }
    }
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

/// `/D` skips the user's AutoRun commands. With `/S`, `cmd` takes off the outer quotes and no others.
#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/D /S /C \"{line}\""));
    command
}

/// One line of someone else's text, as a variable's value that the shell cannot take for a command.
///
/// `sh` never reads a value as syntax. `cmd` pastes `%NAME%` into the line and only then parses it, as does
/// every batch file that the line calls, and no way of escaping holds both inside and outside quotes. So
/// there each character that it acts on gives way to one that looks like it.
pub(crate) fn as_value(text: &str) -> String {
    if cfg!(unix) {
        return text.into();
    }
    let harmless = |character| match character {
        // Its own full-width form turns back into it for a program that takes ANSI arguments.
        '"' | '＂' => '\'',
        '&' => '＆',
        '|' => '｜',
        '<' => '＜',
        '>' => '＞',
        '^' => '＾',
        '%' => '％',
        '!' => '！',
        '(' => '（',
        ')' => '）',
        other => other,
    };
    // A backslash at the end would escape the quote that follows it.
    text.chars().map(harmless).chain(text.ends_with('\\').then_some(' ')).collect()
}
