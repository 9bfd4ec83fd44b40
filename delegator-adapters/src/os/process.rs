//! Naming processes, so that a reused pid is never mistaken for one, and stopping agents.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use delegator_core::{Id, LaunchId, Process};

pub use super::spawn::{detach, keep_handles_from_children};
use super::table;

/// The variable that marks an agent, and all that it starts, with its launch's id.
pub const LAUNCH_VARIABLE: &str = "DELEGATOR_LAUNCH";

/// Names the process group of a terminal UI, which is that of its job and not one of its own.
pub(super) const JOB_VARIABLE: &str = "DELEGATOR_JOB";

const KILL_WAIT: Duration = Duration::from_secs(1);

/// `machine/boot/namespace`, each hashed.
static REALM: LazyLock<String> = LazyLock::new(|| {
    let [machine, boot, namespace] = table::realm();
    [format!("{}{machine}", super::host_name()), boot, namespace]
        .map(|part| Id::derive(&[part.as_bytes()]).to_string())
        .join("/")
});

/// The living process with this pid.
pub fn identify(pid: u32) -> Option<Process> {
    Some(Process { pid, started: table::row(pid)?.started, realm: REALM.clone() })
}

/// The nearest ancestor of this process whose name holds this word: for a hook, its agent.
pub(crate) fn ancestor_named(word: &str) -> Option<Process> {
    let parent = |pid: &u32| Some(table::row(*pid)?.parent);
    let mut ancestors = std::iter::successors(parent(&std::process::id()), parent).take(4);
    identify(ancestors.find(|pid| table::row(*pid).is_some_and(|row| row.name.contains(word)))?)
}

/// Whether a process is this one, or was started by it in its own process group, as a wrapper script starts
/// its program. An agent puts its commands and its background processes in groups of their own.
#[cfg(all(feature = "terminal", unix))]
pub(crate) fn is_in_line_with(pid: u32, first: &Process) -> bool {
    let group = table::row(first.pid).map(|row| row.group);
    let parent = |pid: &u32| Some(table::row(*pid).filter(|row| Some(row.group) == group)?.parent);
    std::iter::successors(Some(pid), parent).take(4).any(|pid| pid == first.pid)
}

pub(crate) fn is_of_this_boot(process: &Process) -> bool {
    process.realm == *REALM
}

/// The machine, the boot and the namespace.
fn parts(realm: &str) -> [&str; 3] {
    let mut parts = realm.split('/');
    [(); 3].map(|()| parts.next().unwrap_or_default())
}

/// Whether it was started since this machine last booted, whatever its host name was then. Only Linux
/// names its boots.
fn shares_this_boot(process: &Process) -> bool {
    cfg!(target_os = "linux") && parts(&process.realm)[1..] == parts(&REALM)[1..]
}

/// The same process, for a caller who knows that it ran on this machine under another host name.
pub(crate) fn under_this_host_name(process: &Process) -> Process {
    let ([machine, ..], [_, boot, namespace]) = (parts(&REALM), parts(&process.realm));
    Process { realm: [machine, boot, namespace].join("/"), ..*process }
}

/// Whether that very process still runs; none if that cannot be seen from here.
pub fn is_running(process: &Process) -> Option<bool> {
    if is_of_this_boot(process) || shares_this_boot(process) {
        return match table::row(process.pid) {
            Some(row) => Some(row.started == process.started),
            None => table::is_gone(process.pid, process.started).then_some(false),
        };
    }
    let ([machine, boot, _], [this_machine, this_boot, _]) = (parts(&process.realm), parts(&REALM));
    (machine == this_machine && boot != this_boot).then_some(false)
}

/// The agent of a launch and its process group. The mark must be there too, so that a reused pid,
/// or one that a bridge made up, is never touched.
fn agent_processes(launch: LaunchId, agent: Option<&Process>) -> Vec<u32> {
    let in_group = |pid: &u32| {
        let is_theirs = |agent: &Process, group| {
            group == agent.pid || table::is_marked(*pid, &format!("{JOB_VARIABLE}={group}"))
        };
        agent.is_none_or(|agent| {
            *pid == agent.pid || table::row(*pid).is_some_and(|row| is_theirs(agent, row.group))
        })
    };
    let mut pids = table::marked(&format!("{LAUNCH_VARIABLE}={launch}"));
    pids.retain(|pid| *pid != std::process::id() && in_group(pid));
    pids
}

/// Kills a launch's agent, waits a moment, and says whether it is gone.
pub(crate) fn kill_agent(launch: LaunchId, agent: Option<&Process>) -> bool {
    let deadline = Instant::now() + KILL_WAIT;
    loop {
        let pids = agent_processes(launch, agent);
        if pids.is_empty() && agent.is_none_or(|agent| is_running(agent) == Some(false)) {
            return true;
        }
        if Instant::now() > deadline {
            return false;
        }
        pids.into_iter().for_each(|pid| table::signal(pid, true));
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Signals a child of this process, if it is still that process.
pub(crate) fn signal_child(child: &Process, force: bool) {
    if is_running(child) == Some(true) {
        table::signal(child.pid, force);
    }
}

/// Moves this process into its parent's process group, if it may.
#[cfg(all(feature = "home", feature = "mcp"))]
pub(crate) fn join_parents_group() {
    #[cfg(unix)]
    if let Ok(group) = rustix::process::getpgid(rustix::process::getppid()) {
        let _ = rustix::process::setpgid(None, Some(group));
    }
}
