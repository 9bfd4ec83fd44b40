//! A command on a real terminal device.

use std::{
    fs::File,
    io::{Read, Write},
    os::unix::fs::OpenOptionsExt,
    process::{Child, Command},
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
        own_session.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let [input, output] = [(); 2].map(|()| terminal.try_clone().unwrap());
        let child = own_session
            .env("TERM", "xterm")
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
                screen.lock().unwrap().process(&bytes[..length]);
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

    /// Waits for the command to succeed, and to have left the terminal as it found it.
    #[track_caller]
    pub(crate) fn succeeds(&mut self) {
        let status = eventually("the command to exit", || self.child.try_wait().unwrap());
        assert!(status.success(), "{status}: {}", self.screen());
        let modes = tcgetattr(&self.keyboard).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON));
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
