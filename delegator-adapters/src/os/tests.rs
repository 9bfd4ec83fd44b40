//! What macOS and Windows use, run on whichever system this is.

use std::fs;

use super::npm::launched_by;

/// The same questions of both process tables, so that Linux runs the one that macOS has.
#[cfg(unix)]
macro_rules! table_tests {
    ($name:ident, $file:literal) => {
        #[allow(dead_code, clippy::duplicate_mod, reason = "this copy is only tested")]
        #[path = $file]
        mod $name;

        mod tests {
            use std::{
                io::{BufRead, BufReader},
                os::unix::process::{CommandExt, ExitStatusExt},
                process::{Command, Stdio},
                time::Duration,
            };

            use super::$name as table;

            #[test]
            fn a_process_is_named_found_by_its_mark_and_seen_to_go() -> std::io::Result<()> {
                let value = format!("{}-{}", $file, std::process::id());
                let mark = format!("DELEGATOR_TEST={value}");
                let mut shell = Command::new("/bin/sh");
                shell.args(["-c", "echo; read line"]).env("DELEGATOR_TEST", value).process_group(0);
                let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
                let (pid, own) = (child.id(), std::process::id());
                BufReader::new(child.stdout.take().expect("it is piped"))
                    .read_line(&mut String::new())?;

                let row = table::row(pid).expect("it runs");
                assert_eq!((row.parent, row.group), (own, pid));
                assert!(row.name.contains("sh") && !table::is_gone(pid, row.started));
                assert_eq!(table::row(pid).map(|again| again.started), Some(row.started));
                assert_eq!(table::marked(&mark), [pid]);
                assert!(table::is_marked(pid, &mark) && !table::is_marked(own, &mark));

                // It is not reaped yet, and a zombie has to count as gone.
                table::signal(pid, false);
                let has_gone = |_| {
                    std::thread::sleep(Duration::from_millis(10));
                    table::row(pid).is_none()
                };
                assert!((0..9000).any(has_gone) && table::is_gone(pid, row.started));
                assert_eq!(child.wait()?.signal(), Some(15));
                assert!(table::is_gone(pid, row.started) && table::marked(&mark).is_empty());
                Ok(())
            }
        }
    };
}

#[cfg(unix)]
#[path = "."]
mod on_macos {
    table_tests!(portable, "portable.rs");

    #[test]
    fn a_process_from_before_this_boot_is_gone_whoever_has_its_pid() {
        assert!(portable::is_gone(std::process::id(), 1));
    }
}

#[cfg(target_os = "linux")]
#[path = "."]
mod on_linux {
    table_tests!(linux, "linux.rs");
}

#[test]
fn only_a_launcher_that_adds_nothing_is_looked_through() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let root = super::path::real(folder.path())?;
    fs::create_dir(root.join(".bin"))?;
    ["a.exe", "a.js"].iter().try_for_each(|name| fs::write(root.join(name), ""))?;
    let head = "@ECHO off\r\nGOTO start\r\n:find_dp0\r\nSET dp0=%~dp0\r\nEXIT /b\r\n:start\r\nSETLOCAL\r\nCALL :find_dp0\r\n";
    let node =
        "\r\nIF EXIST \"%dp0%\\node.exe\" (\r\n)\r\n\r\nendLocal & title %COMSPEC% & \"%_prog%\"";
    let (program, script) = (r#""%dp0%\..\a.exe""#, r#""%dp0%\..\a.js""#);
    for (text, launched) in [
        (format!("{head}{program}   %*\r\n"), Some("a.exe")),
        (format!("{head}{node}  {script} %*\r\n"), Some("a.js")),
        (format!("{head}{node} --no-warnings {script} %*\r\n"), None),
        (format!("{head}@SET MODE=x\r\n{node}  {script} %*\r\n"), None),
        (format!("{head}{program} --yolo %*\r\n"), None),
        (format!("{head}\"%dp0%\\..\\gone.exe\" %*\r\n"), None),
        (format!("@set KEY=mine\r\n{program} %*\r\n"), None),
    ] {
        let launcher = root.join(".bin").join("agent.CMD");
        fs::write(&launcher, &text)?;
        assert_eq!(launched_by(&launcher), launched.map(|name| root.join(name)), "{text}");
    }
    Ok(())
}
