//! The process table on macOS and Windows.

use sysinfo::{
    Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

/// How far the time of the boot may have moved since, as the clock was corrected.
const CLOCK_SLACK_SECONDS: u64 = 60;

pub(super) struct Row {
    pub(super) started: u64,
    pub(super) group: u32,
    pub(super) parent: u32,
    pub(super) name: String,
}

fn table(which: ProcessesToUpdate<'_>, environment: UpdateKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(
        which,
        true,
        ProcessRefreshKind::nothing().with_environ(environment),
    );
    Some(system)
}

/// A living process. A zombie is not one. Nor is another user's, whose start is hidden and reads as zero:
/// taken for a different start, that would prove a running agent gone.
pub(super) fn row(pid: u32) -> Option<Row> {
    let system = table(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), UpdateKind::Never)?;
    let process = system
        .process(Pid::from_u32(pid))
        .filter(|process| process.status() != ProcessStatus::Zombie && process.start_time() != 0)?;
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

/// Whether a process with no row is really gone, rather than hidden or the table being unreadable.
pub(super) fn is_gone(pid: u32, started: u64) -> bool {
    let pid = Pid::from_u32(pid);
    let lacks_it = |system: System| {
        system.process(pid).is_none_or(|process| process.status() == ProcessStatus::Zombie)
    };
    // After a restart, its pid may well be that of one of the system's own processes.
    let is_of_earlier_boot = |boot: u64| started < boot.saturating_sub(CLOCK_SLACK_SECONDS);
    table(ProcessesToUpdate::Some(&[pid]), UpdateKind::Never).is_some_and(lacks_it)
        || System::boot_time().is_ok_and(is_of_earlier_boot)
}

/// The processes that were started with this `NAME=value` in their environment.
pub(super) fn marked(variable: &str) -> Vec<u32> {
    marked_among(ProcessesToUpdate::All, variable)
}

/// Whether this process is one of those.
pub(super) fn is_marked(pid: u32, variable: &str) -> bool {
    marked_among(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), variable).contains(&pid)
}

fn marked_among(which: ProcessesToUpdate<'_>, variable: &str) -> Vec<u32> {
    let Some(system) = table(which, UpdateKind::Always) else { return Vec::new() };
    let marked = system
        .processes()
        .values()
        .filter(|process| process.environ().iter().any(|one| one == variable));
    marked.map(|process| process.pid().as_u32()).collect()
}

/// Windows has no gentle way, so there only `force` does anything.
pub(super) fn signal(pid: u32, force: bool) {
    let system = table(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), UpdateKind::Never);
    if let Some(process) = system.as_ref().and_then(|system| system.process(Pid::from_u32(pid))) {
        process.kill_with(if force { Signal::Kill } else { Signal::Term });
    }
}

/// Start times here are absolute, so no boot needs naming.
pub(super) fn realm() -> [String; 3] {
    Default::default()
}
