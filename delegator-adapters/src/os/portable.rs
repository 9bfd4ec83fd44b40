//! The process table on macOS and Windows.

use sysinfo::{
    Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

pub(super) struct Row {
    pub(super) started: u64,
    pub(super) group: u32,
    pub(super) parent: u32,
    pub(super) name: String,
}

fn table(which: ProcessesToUpdate<'_>, environment: UpdateKind) -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(
        which,
        true,
        ProcessRefreshKind::nothing().with_environ(environment),
    );
    system
}

/// A living process. A zombie is not one.
pub(super) fn row(pid: u32) -> Option<Row> {
    let system = table(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), UpdateKind::Never);
    let process = system
        .process(Pid::from_u32(pid))
        .filter(|process| process.status() != ProcessStatus::Zombie)?;
    let parent = process.parent().map_or(0, Pid::as_u32);
    let name = process.name().to_string_lossy().into_owned();
    Some(Row { started: process.start_time(), group: group(pid).unwrap_or(parent), parent, name })
}

#[cfg(unix)]
fn group(pid: u32) -> Option<u32> {
    let pid = rustix::process::Pid::from_raw(pid.try_into().ok()?)?;
    rustix::process::getpgid(Some(pid)).ok()?.as_raw_nonzero().get().try_into().ok()
}

/// Windows has no groups, so an agent's own children stand in for one.
#[cfg(not(unix))]
fn group(_pid: u32) -> Option<u32> {
    None
}

/// The processes that were started with this `NAME=value` in their environment.
pub(super) fn marked(variable: &str) -> Vec<u32> {
    let system = table(ProcessesToUpdate::All, UpdateKind::Always);
    let marked = system
        .processes()
        .values()
        .filter(|process| process.environ().iter().any(|one| one == variable));
    marked.map(|process| process.pid().as_u32()).collect()
}

pub(super) fn signal(pid: u32, force: bool) {
    let system = table(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), UpdateKind::Never);
    if let Some(process) = system.process(Pid::from_u32(pid)) {
        process.kill_with(if force { Signal::Kill } else { Signal::Term });
    }
}

/// Start times here are absolute, so no boot needs naming.
pub(super) fn realm() -> [String; 3] {
    Default::default()
}
