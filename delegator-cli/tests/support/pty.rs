//! A command on a real terminal device.

#![allow(dead_code, reason = "each suite uses its own share")]

use std::{
    fs::File,
    io::{Read, Write},
    os::unix::fs::OpenOptionsExt,
    process::{Child, Command, ExitStatus},
    sync::{Arc, Mutex},
};

use rustix::{
    fs::OFlags,
    pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt},
    termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize},
};

use crate::support::eventually;

const SIZE: Winsize = Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };

/// The side that a person has, and the side that a program has.
pub(crate) fn open() -> (File, File) {
    let keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::CLOEXEC).unwrap());
    grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
    let terminal = File::options()
        .read(true)
        .write(true)
        .custom_flags(OFlags::NOCTTY.bits().cast_signed())
        .open(ptsname(&keyboard, []).unwrap().to_str().unwrap())
        .unwrap();
    (keyboard, terminal)
}

/// Dropping it kills the command.
pub(crate) struct Terminal {
    keyboard: File,
    child: Child,
    shown: Arc<Mutex<vt100::Parser>>,
}

impl Terminal {
    pub(crate) fn run(command: Command) -> Self {
        let (keyboard, terminal) = open();
        tcsetwinsize(&keyboard, SIZE).unwrap();
        // In a session of its own, this terminal is its only one, whichever the tests run in.
        let mut own_session = Command::new("setsid");
        own_session.arg("--ctty").arg(command.get_program()).args(command.get_args()).env_clear();
        own_session.env("TERM", "xterm");
        own_session.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let [input, output] = [(); 2].map(|()| terminal.try_clone().unwrap());
        let child = own_session
            .current_dir(command.get_current_dir().unwrap())
            .stdin(input)
            .stdout(output)
            .stderr(terminal)
            .spawn()
            .unwrap();
        let [rows, columns] = [SIZE.ws_row, SIZE.ws_col].map(|count| count.try_into().unwrap());
        let shown = Arc::new(Mutex::new(vt100::Parser::new(rows, columns, 0)));
        let (mut output, screen) = (keyboard.try_clone().unwrap(), Arc::clone(&shown));
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                let mut screen = screen.lock().unwrap();
                screen.process(&bytes[..length]);
                let (row, column) = screen.screen().cursor_position();
                let place = format!("\x1b[{};{}R", row + 1, column + 1);
                // An agent's UI asks where the cursor is, and what the terminal is.
                for (query, reply) in [("\x1b[6n", &*place), ("\x1b[c", "\x1b[?62c")] {
                    if bytes[..length].windows(query.len()).any(|part| part == query.as_bytes()) {
                        let _ = output.write_all(reply.as_bytes());
                    }
                }
            }
        });
        Self { keyboard, child, shown }
    }

    pub(crate) fn screen(&self) -> String {
        self.shown.lock().unwrap().screen().contents()
    }

    /// The screen, once it holds this text.
    #[track_caller]
    pub(crate) fn shows(&self, text: &str) -> String {
        eventually(text, || Some(self.screen()).filter(|screen| screen.contains(text)))
    }

    pub(crate) fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub(crate) fn resize(&self, columns: u16) {
        self.shown
            .lock()
            .unwrap()
            .screen_mut()
            .set_size(SIZE.ws_row.try_into().unwrap(), columns.try_into().unwrap());
        tcsetwinsize(&self.keyboard, Winsize { ws_col: columns, ..SIZE }).unwrap();
    }

    pub(crate) fn pid(&self) -> u64 {
        self.child.id().into()
    }

    #[track_caller]
    pub(crate) fn status(&mut self) -> ExitStatus {
        eventually("the command to exit", || self.child.try_wait().unwrap())
    }

    /// Whether it is as a shell needs it.
    pub(crate) fn is_as_found(&self) -> bool {
        let modes = tcgetattr(&self.keyboard).unwrap().local_modes;
        let shown = self.shown.lock().unwrap();
        modes.contains(LocalModes::ECHO | LocalModes::ICANON) && !shown.screen().alternate_screen()
    }

    /// Waits for the command to succeed, and to have left the terminal as it found it.
    #[track_caller]
    pub(crate) fn succeeds(&mut self) {
        let status = self.status();
        assert!(status.success(), "{status}: {}", self.screen());
        eventually("the terminal to be put back", || self.is_as_found().then_some(()));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The screen:\n{}", self.screen());
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
