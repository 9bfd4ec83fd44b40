//! Reading a secret at the terminal.

use std::io;

use console::{Key, Term, style};

/// None if the owner backs out. Key by key, because a terminal cuts a long line.
pub(super) fn ask(prompt: &str) -> io::Result<Option<String>> {
    #[cfg(unix)]
    let _hidden = unix::Hidden::start()?;
    let (term, mut text) = (Term::stderr(), String::new());
    term.write_str(&format!(
        "{} {} (hidden) ",
        style("?").yellow().for_stderr(),
        style(prompt).bold().for_stderr()
    ))?;
    let typed = loop {
        match term.read_key_raw()? {
            Key::Enter => break Some(text),
            Key::CtrlC => break None,
            Key::Char(character) => text.push(character),
            Key::Backspace => _ = text.pop(),
            _ => {}
        }
    };
    term.write_line("").map(|()| typed)
}

#[cfg(unix)]
mod unix {
    use std::io;

    use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};

    /// Keeps echo off between keys too, or the terminal would show part of a paste.
    pub(super) struct Hidden(Termios);

    impl Hidden {
        pub(super) fn start() -> io::Result<Self> {
            let before = tcgetattr(io::stdin())?;
            let mut hidden = before.clone();
            // Ctrl-C comes as a key, since its signal would leave echo off.
            hidden.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
            tcsetattr(io::stdin(), OptionalActions::Now, &hidden)?;
            Ok(Self(before))
        }
    }

    impl Drop for Hidden {
        fn drop(&mut self) {
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
        }
    }
}
