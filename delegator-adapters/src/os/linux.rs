//! The process table, read from `/proc`.

use std::fs;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

pub(super) struct Row {
    pub(super) started: u64,
    pub(super) group: u32,
    pub(super) parent: u32,
    pub(super) name: String,
}

/// A living process. A zombie is not one.
pub(super) fn row(pid: u32) -> Option<Row> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name may itself hold spaces and brackets.
    let (head, tail) = stat.rsplit_once(") ")?;
    let fields: Vec<_> = tail.split(' ').collect();
    if matches!(*fields.first()?, "Z" | "X") {
        return None;
    }
    Some(Row {
        started: fields.get(19)?.parse().ok()?,
        group: fields.get(2)?.parse().ok()?,
        parent: fields.get(1)?.parse().ok()?,
        name: head.split_once('(')?.1.to_owned(),
    })
}

/// Whether a pid with no row is really gone, rather than hidden from this user or unreadable.
pub(super) fn is_gone(pid: u32, _started: u64) -> bool {
    let Some(raw) = i32::try_from(pid).ok().and_then(Pid::from_raw) else { return true };
    let is_zombie = |stat: Vec<u8>| {
        String::from_utf8_lossy(&stat)
            .rsplit_once(") ")
            .is_some_and(|(_, tail)| tail.starts_with(['Z', 'X']))
    };
    fs::read(format!("/proc/{pid}/stat")).is_ok_and(is_zombie)
        || test_kill_process(raw) == Err(rustix::io::Errno::SRCH)
}

/// Whether a process was started with this `NAME=value` in its environment.
pub(super) fn is_marked(pid: u32, variable: &str) -> bool {
    fs::read(format!("/proc/{pid}/environ"))
        .is_ok_and(|all| all.split(|byte| *byte == 0).any(|one| one == variable.as_bytes()))
}

/// All the processes that were.
pub(super) fn marked(variable: &str) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|pid| is_marked(*pid, variable)).collect()
}

pub(super) fn signal(pid: u32, force: bool) {
    if let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) {
        // It may have exited since; the caller looks again.
        let _ = kill_process(pid, if force { Signal::KILL } else { Signal::TERM });
    }
}

/// What names the machine, its boot, and the space that pids are drawn from.
pub(super) fn realm() -> [String; 3] {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    [
        read("/etc/machine-id"),
        read("/proc/sys/kernel/random/boot_id"),
        namespace.to_string_lossy().into_owned(),
    ]
}
