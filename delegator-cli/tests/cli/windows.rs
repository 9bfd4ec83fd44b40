//! What only Windows can get wrong: jobs, consoles, handles, paths, access lists and `cmd`.

#![allow(unsafe_code, reason = "the standard library can see no console, and mark no handle")]

use std::{
    fs::{self, File},
    io::Read,
    os::windows::{io::AsRawHandle, process::CommandExt},
    path::Path,
    process::Command,
    sync::mpsc,
    thread,
    time::Duration,
};

use delegator_core::Id;
use serde_json::Value;
use sysinfo::{ProcessesToUpdate, System};
use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::{
        Console::{AttachConsole, GetConsoleWindow},
        Threading::DETACHED_PROCESS,
    },
};

use crate::{
    scripts::{agent, ask, question},
    support::{DELEGATOR, Running, World, eventually, is_running, open_to_all, signal},
};

/// How many processes run a program of this name.
fn processes_named(name: &str) -> usize {
    let mut system = System::new().unwrap();
    system.refresh_processes(ProcessesToUpdate::All, true);
    system.processes_by_exact_name(name.as_ref()).count()
}

/// A command that runs for ten minutes, whatever becomes of its input, and the name that only it has.
fn endless(world: &World) -> (String, String) {
    let name =
        format!("{}.exe", Id::derive(&[world.folder.as_os_str().as_encoded_bytes()]).short());
    let system = std::env::var_os("SystemRoot").unwrap();
    fs::copy(Path::new(&system).join(r"system32\ping.exe"), world.path(&name)).unwrap();
    (format!("{} -n 600 127.0.0.1", world.path(&name).display()), name)
}

/// A session whose agent is a batch file, with a descendant whose own parent has exited.
fn with_an_orphan(world: &World) -> (Running, String) {
    let ((endless, name), launcher) = (endless(world), world.path("agent.cmd"));
    fs::write(world.path("orphan.cmd"), format!("@start /b \"\" {endless} >NUL <NUL\r\n")).unwrap();
    let orphan = world.path("orphan.cmd");
    let lines = [
        format!("@if not \"%~1\"==\"--version\" cmd /c {} <NUL", orphan.display()),
        format!("@\"{DELEGATOR}\" %*\r\n"),
    ];
    fs::write(&launcher, lines.join("\r\n")).unwrap();
    let run = agent(world, &[], &["--exe", launcher.to_str().unwrap()]);
    eventually("the orphan", || (processes_named(&name) == 1).then_some(()));
    (run, name)
}

#[test]
fn an_agents_whole_tree_ends_with_its_killed_bridge() {
    let world = World::new();
    let (run, orphan) = with_an_orphan(&world);
    // No hub is left to tidy up, so it is the job that ends them.
    let first = world.session("scripted")["agent_process"].take();
    world.json(&["serve", "--stop"]);
    signal("KILL", run.pid());
    eventually("the tree to end", || {
        (processes_named(&orphan) == 0 && !is_running(&first)).then_some(())
    });
}

#[test]
fn an_agents_whole_tree_is_gone_once_its_session_has_ended() {
    let world = World::new();
    let (mut run, orphan) = with_an_orphan(&world);
    world.json(&["sessions", "end", "scripted"]);
    run.succeeds();
    assert_eq!(processes_named(&orphan), 0);
}

/// A process with no console would open a window for each console program that it starts.
#[test]
fn the_hub_a_bridge_and_an_agent_each_have_a_console_with_no_window() {
    // Only a process with no console can join another's, so this test runs itself again as one.
    if let Ok(pid) = std::env::var("CONSOLE_OF") {
        let is_hidden =
            unsafe { AttachConsole(pid.parse().unwrap()) != 0 && GetConsoleWindow().is_null() };
        std::process::exit(if is_hidden { 7 } else { 1 });
    }
    let world = World::new();
    world.json(&["run", "scripted", "--detach"]);
    let session = world.session("scripted");
    for process in [&world.hub()["process"], &session["bridge_process"], &session["agent_process"]]
    {
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", thread::current().name().unwrap()]);
        again.env("CONSOLE_OF", process["pid"].to_string()).creation_flags(DETACHED_PROCESS);
        assert_eq!(again.output().unwrap().status.code(), Some(7), "{process}");
    }
}

#[test]
fn the_hub_holds_no_handle_of_the_command_that_started_it() {
    let world = World::new();
    let (mut reader, writer) = std::io::pipe().unwrap();
    let flag = HANDLE_FLAG_INHERIT;
    assert_ne!(unsafe { SetHandleInformation(writer.as_raw_handle(), flag, flag) }, 0);
    let mut first = world.start(&["inbox"]);
    drop(writer);
    first.succeeds();
    let (closed, closing) = mpsc::channel();
    thread::spawn(move || closed.send(reader.read_to_end(&mut Vec::new()).unwrap()));
    assert_eq!(closing.recv_timeout(Duration::from_secs(90)), Ok(0));
    let hub: Value =
        serde_json::from_slice(&fs::read(world.path("data/hub.json")).unwrap()).unwrap();
    assert!(is_running(&hub["process"]));
}

#[test]
fn a_folder_and_an_executable_have_their_ordinary_names() {
    let world = World::new();
    let verbatim = world.folder.canonicalize().unwrap();
    assert!(verbatim.to_str().unwrap().starts_with(r"\\?\"));
    let _run = agent(&world, &[], &["--cwd", verbatim.to_str().unwrap(), "--exe", DELEGATOR]);
    let session = world.session("scripted");
    assert_eq!(session["folder"], verbatim.to_str().unwrap()[4..]);
    let receipt = world.text(&["show", session["launch"].as_str().unwrap()]);
    assert!(receipt.contains("delegator.exe") && !receipt.contains(r"\\?\"), "{receipt}");
}

#[test]
fn a_token_and_the_log_are_private_and_a_token_that_is_not_is_refused() {
    let world = World::new();
    world.json(&["board", "post", "Hello"]);
    let why_not = |path: &Path| delegator_store::os::why_not_private(&File::open(path)?);
    for name in ["owner.token", "hub.json", "store/journal"] {
        assert_eq!(why_not(&world.home().join(name)).unwrap(), None, "{name}");
    }
    let copy = world.path("token");
    fs::copy(world.home().join("owner.token"), &copy).unwrap();
    open_to_all(&copy);
    let error = world.refused(&["--token-file", copy.to_str().unwrap(), "inbox"]);
    assert!(error["message"].as_str().unwrap().contains("others can read"), "{error}");
}

#[test]
fn an_agents_text_stays_text_in_cmd_and_in_a_batch_file() {
    let world = World::new();
    let batch = world.folder.join("tell me.cmd");
    let said = world.path("said");
    let lines = [
        format!("@echo %DELEGATOR_SUMMARY%>> \"{}\"", said.display()),
        format!("@echo %~1>> \"{}\"\r\n", said.display()),
    ];
    fs::write(&batch, lines.join("\r\n")).unwrap();
    let line = format!("\"{}\" \"%DELEGATOR_SUMMARY%\"", batch.display());
    world.json(&["serve", "--detach", "--notify", &line]);
    let ran = world.path("ran");
    let text = format!("a & mkdir {0} & \" & mkdir {0} ) | %PATH% !OS! ^ > b \\", ran.display());
    let _run = agent(&world, &[ask(question(&text))], &[]);
    // `cmd` writes in its code page, so only the lines and their plain words are compared.
    let said = eventually("both lines", || {
        let said = String::from_utf8_lossy(&fs::read(&said).ok()?).into_owned();
        (said.matches('\n').count() == 2).then_some(said)
    });
    for line in said.lines() {
        assert!(line.matches("mkdir").count() == 2 && line.contains("PATH"), "{said}");
    }
    assert!(!ran.exists());
}

#[test]
fn a_notify_command_that_hangs_ends_with_the_hub_and_so_does_what_it_started() {
    let world = World::new();
    let (endless, name) = endless(&world);
    world.json(&["serve", "--detach", "--notify", &endless]);
    world.json(&["messages", "send", "--to", "owner", "Hello"]);
    eventually("the command", || (processes_named(&name) > 0).then_some(()));
    world.json(&["serve", "--stop"]);
    eventually("the command to be killed", || (processes_named(&name) == 0).then_some(()));
}

#[test]
fn the_terminal_route_is_refused_by_name_with_its_alternative() {
    let world = World::new();
    for (args, alternative) in [
        (&["codex"][..], "`delegator run codex`"),
        (&["claude"], "`delegator run claude`"),
        (&["attach", "codex"], "`delegator sessions log NAME --follow`"),
    ] {
        let error = world.refused(args);
        let named = format!("`delegator {}` does not work on Windows", args[0]);
        assert!(error["message"].as_str().unwrap().starts_with(&named), "{error}");
        assert!(error["hint"].as_str().unwrap().contains(alternative), "{error}");
    }
}
