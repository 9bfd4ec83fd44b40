//! Finding this machine's hub, and starting it in the background when there is none.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use delegator_adapters::{
    LinkError, Problem,
    client::Locate,
    os::{private, process},
};
use delegator_core::Process;
use serde::{Deserialize, Serialize};

use crate::{Done, app::failed_to, home::Home, output::Output};

/// The hub's log starts afresh once it is this long.
const LOG_BYTES_MAX: u64 = 1024 * 1024;

/// What a running hub notes in the data folder.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Address {
    pub(crate) url: String,
    /// Checked before any token is sent, because a dead hub's port may be someone else's by now.
    pub(crate) process: Process,
    pub(crate) background: bool,
}

/// What a starting hub tells whoever started it, a line at a time.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Starting {
    Rebuilding {
        done: u64,
        total: u64,
    },
    Repaired {
        message: String,
    },
    Ready(Address),
    #[serde(untagged)]
    Failed {
        error: Problem,
    },
}

/// This process's note that it is the folder's hub.
pub(crate) struct Noted {
    home: Home,
    pub(crate) address: Address,
    _lock: File,
}

impl Noted {
    pub(crate) fn write(home: &Home, address: Address) -> Done<Self> {
        let lock = lock(&home.hub_lock())?;
        private::write(&home.hub_address(), &serde_json::json!(address).to_string())
            .map_err(failed_to("note the hub's address"))?;
        Ok(Self { home: home.clone(), address, _lock: lock })
    }

    pub(crate) fn withdraw(self) {
        // If the folder was removed and made again, the note is another hub's.
        if noted_address(&self.home).is_some_and(|noted| noted.process == self.address.process) {
            let _ = std::fs::remove_file(self.home.hub_address());
        }
    }
}

fn noted_address(home: &Home) -> Option<Address> {
    serde_json::from_slice(&std::fs::read(home.hub_address()).ok()?).ok()
}

fn lock(path: &Path) -> Done<File> {
    File::create(path)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(failed_to(format!("lock {}", path.display())))
}

#[derive(Clone)]
pub(crate) struct LocalHub {
    home: Home,
    out: Output,
}

impl LocalHub {
    pub(crate) fn new(home: Home, out: Output) -> Self {
        Self { home, out }
    }

    pub(crate) fn running(&self) -> Option<Address> {
        let address = noted_address(&self.home)?;
        // A copy of the folder has the note of the original's hub, but not its lock.
        if File::open(self.home.hub_lock()).is_ok_and(|lock| lock.try_lock_shared().is_ok()) {
            return None;
        }
        // A sandboxed MCP server may be unable to see the process, which is no reason to doubt it.
        (process::is_running(&address.process) != Some(false)).then_some(address)
    }

    pub(crate) async fn find_or_start(&self) -> Done<Address> {
        if let Some(address) = self.running().filter(|address| {
            process::is_running(&address.process).is_some() || is_listening(address)
        }) {
            return Ok(address);
        }
        let hub = self.clone();
        tokio::task::spawn_blocking(move || hub.start())
            .await
            .map_err(failed_to("start the hub"))?
    }

    /// Blocks until no one else is starting a hub. The lock lasts as long as the file.
    pub(crate) fn lock(&self) -> Done<File> {
        self.home.create()?;
        lock(&self.home.start_lock())
    }

    fn start(&self) -> Done<Address> {
        let _starting = self.lock()?;
        if let Some(address) = self.running().filter(is_listening) {
            return Ok(address);
        }
        let path = self.home.hub_log();
        let is_long = path.metadata().is_ok_and(|log| log.len() > LOG_BYTES_MAX);
        let log =
            File::options().create(true).write(true).append(!is_long).truncate(is_long).open(&path);
        let mut command = detached_self(&self.home)?;
        command
            .args(["serve", "--background"])
            .current_dir(self.home.path())
            .stderr(log.map_err(failed_to(format!("open {}", path.display())))?);
        for name in
            ["DELEGATOR_TOKEN", "DELEGATOR_TOKEN_FILE", "DELEGATOR_HUB", process::LAUNCH_VARIABLE]
        {
            command.env_remove(name);
        }
        let mut progress = self.out.progress("Rebuilding the index");
        for line in spawn_and_read(command)? {
            match serde_json::from_str(&line) {
                Ok(Starting::Rebuilding { done, total }) => progress.show(done, total),
                Ok(Starting::Repaired { message }) => self.out.warn(&message),
                Ok(Starting::Ready(address)) => return Ok(address),
                Ok(Starting::Failed { error }) => return Err(error),
                Err(_) => {}
            }
        }
        Err(Problem::new(
            "unavailable",
            "the hub stopped as it was starting",
            format!("See {}.", path.display()),
        ))
    }
}

fn is_listening(address: &Address) -> bool {
    std::net::TcpStream::connect(address.url.trim_start_matches("http://")).is_ok()
}

/// This program again, on the same data folder, speaking JSON, and outliving this terminal.
pub(crate) fn detached_self(home: &Home) -> Done<Command> {
    let mut command = Command::new(own_executable()?);
    command
        .arg("--home")
        .arg(home.path())
        .arg("--json")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    process::detach(&mut command);
    Ok(command)
}

pub(crate) fn own_executable() -> Done<std::path::PathBuf> {
    let path = std::env::current_exe().map_err(failed_to("find this program"))?;
    // Linux says this of a program that was upgraded while it ran.
    Ok(path
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"))
        .map_or(path.clone(), Into::into))
}

/// Starts a command and gives its output's lines. It runs on after they are dropped.
pub(crate) fn spawn_and_read(mut command: Command) -> Done<impl Iterator<Item = String>> {
    let mut child = command.spawn().map_err(failed_to("start this program again"))?;
    let stdout = child.stdout.take();
    std::thread::spawn(move || child.wait());
    Ok(stdout.into_iter().flat_map(|stdout| BufReader::new(stdout).lines().map_while(Result::ok)))
}

#[async_trait::async_trait]
impl Locate for LocalHub {
    async fn url(&self, needed: bool) -> Result<String, LinkError> {
        // Mere waiting brings back a hub that crashed, but not one that the owner stopped.
        if !needed && !self.home.hub_address().exists() {
            return Err(LinkError::Unavailable("the hub has been stopped".into()));
        }
        self.find_or_start()
            .await
            .map(|address| address.url)
            .map_err(|problem| LinkError::Unavailable(problem.message))
    }
}
