//! The bridge that a sweep strikes at, with or without its agent's terminal UI.

use serde_json::Value;

use crate::{pty::Terminal, rig::Rig, support::Running, ui::Ui};

pub(super) enum Bridge {
    Headless(Running),
    InTerminal(Terminal),
}

impl Bridge {
    /// It has had a turn, since an agent saves nothing to resume from before that.
    pub(super) fn start(rig: &Rig, has_ui: bool) -> Self {
        let bridge = match has_ui {
            true => Self::InTerminal(Ui::open(rig, &["Begin."]).terminal),
            false => Self::Headless(rig.ready(&["Begin."])),
        };
        rig.session_with("last_turn", "finished");
        bridge
    }

    pub(super) fn exits(&mut self, rig: &Rig) {
        match self {
            Self::Headless(running) => {
                running.status();
            }
            Self::InTerminal(terminal) => {
                terminal.status();
                rig.leaves_no_process();
            }
        }
    }

    pub(super) fn resume(&mut self, rig: &Rig, session: &Value) {
        *self = match self {
            Self::Headless(_) => Self::Headless(rig.resume(session, &[])),
            Self::InTerminal(_) => Self::InTerminal(Ui::attach(rig).terminal),
        };
    }
}
