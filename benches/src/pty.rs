//! A command on a pseudo-terminal, timed until its screen shows some text.

use std::{
    fs::File,
    io::{Read, Write},
    os::unix::fs::OpenOptionsExt,
    process::{Child, Command},
    sync::mpsc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use rustix::{
    fs::OFlags,
    process::{Pid, Signal, kill_process},
    pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt},
    termios::{Winsize, tcsetwinsize},
};

const ROWS: u16 = 45;
const COLUMNS: u16 = 130;
/// Where the cursor is, what the terminal is, and its two colours. A UI waits for each reply.
const QUERIES: [(&str, &str); 4] = [
    ("\x1b[6n", "\x1b[1;1R"),
    ("\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"),
    ("\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"),
    ("\x1b[c", "\x1b[?62c"),
];

/// Dropping it ends the command.
pub struct Terminal {
    child: Child,
    pub started: Instant,
    shown: mpsc::Receiver<Instant>,
}

impl Terminal {
    pub fn run(command: &Command, awaited: &'static str) -> Result<Self> {
        let mut keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::CLOEXEC)?);
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard))?;
        tcsetwinsize(
            &keyboard,
            Winsize { ws_row: ROWS, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 },
        )?;
        let mut device = File::options();
        device.read(true).write(true).custom_flags(OFlags::NOCTTY.bits().cast_signed());
        let device = device.open(ptsname(&keyboard, [])?.to_str()?)?;
        let mut session = Command::new("setsid");
        session.arg("--ctty").arg(command.get_program()).args(command.get_args()).env_clear();
        session.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        session.current_dir(command.get_current_dir().context("it has no folder")?);
        session.stdin(device.try_clone()?).stdout(device.try_clone()?).stderr(device);

        let (rows, columns) = (ROWS.try_into()?, COLUMNS.try_into()?);
        let (show, shown) = mpsc::channel();
        std::thread::spawn(move || {
            let (mut screen, mut bytes, mut show) =
                (vt100::Parser::new(rows, columns, 0), [0; 16384], Some(show));
            while let Ok(length @ 1..) = keyboard.read(&mut bytes) {
                let text = String::from_utf8_lossy(&bytes[..length]);
                for (_, reply) in QUERIES.iter().filter(|(query, _)| text.contains(query)) {
                    let _ = keyboard.write_all(reply.as_bytes());
                }
                if show.is_some() {
                    screen.process(&bytes[..length]);
                    show.take_if(|_| screen.screen().contents().contains(awaited))
                        .map(|show| show.send(Instant::now()));
                }
            }
        });
        let started = Instant::now();
        Ok(Self { child: session.spawn()?, started, shown })
    }

    /// The seconds from its start until it showed that text.
    pub fn shown_after(&self) -> Result<f64> {
        let shown =
            self.shown.recv_timeout(Duration::from_secs(60)).context("the UI was never ready")?;
        Ok((shown - self.started).as_secs_f64())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        let _ = self.child.wait();
    }
}
