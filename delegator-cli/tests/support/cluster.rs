//! A PostgreSQL server of its own, in a temporary folder and on loopback. The benchmarks use it too.

#![allow(dead_code, reason = "each user takes its own share")]

use std::{
    env, fs,
    net::TcpListener,
    os::unix::{fs::chown, process::CommandExt},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::Mutex,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

pub(crate) const PASSWORD: &str = "pw-7f3a9c";

/// It has the database `team`, which the role `hub` owns, and the role `auditor`, which has no rights yet.
pub(crate) struct Cluster {
    server: Mutex<Option<Child>>,
    pub(crate) port: u16,
    root: TempDir,
}

impl Cluster {
    pub(crate) fn start() -> Self {
        Self::start_with("")
    }

    /// With these lines added to its settings.
    pub(crate) fn start_with(settings: &str) -> Self {
        // Not the system's temporary folder, which may be in memory.
        let cluster = Self {
            server: None.into(),
            port: free_port(),
            root: tempfile::tempdir_in("/var/tmp").unwrap(),
        };
        cluster.hand_over("");
        let made = cluster
            .program("initdb")
            .args([
                "--no-sync",
                "--username=admin",
                "--auth-local=trust",
                "--auth-host=scram-sha-256",
                "--no-locale",
            ])
            .output()
            .unwrap();
        assert!(made.status.success(), "{made:?}");
        let socket = cluster.root.path().display();
        let own = format!(
            "listen_addresses = '127.0.0.1'\nport = {}\nunix_socket_directories = '{socket}'\n{settings}",
            cluster.port
        );
        fs::write(cluster.path("data/postgresql.auto.conf"), own).unwrap();
        cluster.restart();
        for role in ["hub", "auditor"] {
            cluster.sql_in("postgres", &format!("CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'"));
        }
        cluster.sql_in("postgres", "CREATE DATABASE team OWNER hub");
        cluster
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Gives a file of its folder to the user that the server runs as.
    pub(crate) fn hand_over(&self, name: &str) {
        chown(self.path(name), server_user(), None).unwrap();
    }

    pub(crate) fn url(&self) -> String {
        self.url_of("hub", self.port)
    }

    pub(crate) fn url_of(&self, role: &str, port: u16) -> String {
        format!("postgres://{role}:{PASSWORD}@127.0.0.1:{port}/team")
    }

    /// Runs it as the administrator, and gives the rows as text.
    #[track_caller]
    pub(crate) fn sql(&self, sql: &str) -> String {
        self.sql_in("team", sql)
    }

    #[track_caller]
    pub(crate) fn sql_in(&self, database: &str, sql: &str) -> String {
        let output =
            self.program("psql").args(["-XAtq", "-d", database, "-c", sql]).output().unwrap();
        assert!(output.status.success(), "{sql}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// What `pg_ctl stop --mode immediate` does. The next start has to recover.
    pub(crate) fn stop_immediately(&self) {
        if let Some(mut server) = self.server.lock().unwrap().take() {
            kill_process(Pid::from_child(&server), Signal::QUIT).unwrap();
            server.wait().unwrap();
        }
    }

    /// Returns once it takes connections.
    pub(crate) fn restart(&self) {
        self.stop_immediately();
        let log = fs::File::options().create(true).append(true).open(self.path("log")).unwrap();
        *self.server.lock().unwrap() = Some(self.program("postgres").stderr(log).spawn().unwrap());
        let deadline = Instant::now() + Duration::from_secs(90);
        while !self.program("pg_isready").args(["-q", "-d", "postgres"]).status().unwrap().success()
        {
            assert!(Instant::now() < deadline, "{}", fs::read_to_string(self.path("log")).unwrap());
            std::thread::sleep(Duration::from_millis(25));
        }
    }

    /// Whether any of its files, the write-ahead log included, holds this text.
    pub(crate) fn stores(&self, text: &str) -> bool {
        self.sql("CHECKPOINT");
        let found = Command::new("grep").args(["-rqaF", "--", text]).arg(self.root.path()).status();
        found.unwrap().success()
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(programs().join(name));
        command.env_clear().current_dir(self.root.path()).stdin(Stdio::null());
        command.env("PGDATA", self.path("data")).env("PGHOST", self.root.path());
        command.env("PGPORT", self.port.to_string()).env("PGUSER", "admin");
        if let Some(user) = server_user() {
            command.uid(user);
        }
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.stop_immediately();
    }
}

/// A port that nothing listens on, and that the system will not give to anyone who asks for any port. A
/// server can therefore come back to it.
pub(crate) fn free_port() -> u16 {
    static NEXT: Mutex<u16> = Mutex::new(0);
    let mut next = NEXT.lock().unwrap();
    loop {
        *next += 1;
        let port = 10_000 + (std::process::id() % 40) as u16 * 500 + *next;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

/// `DELEGATOR_POSTGRES`, or else where Debian puts the server.
fn programs() -> PathBuf {
    let debians = || {
        Some(
            fs::read_dir("/usr/lib/postgresql")
                .ok()?
                .flatten()
                .map(|it| it.path())
                .max()?
                .join("bin"),
        )
    };
    let found = env::var_os("DELEGATOR_POSTGRES").map(PathBuf::from).or_else(debians);
    found
        .expect("install PostgreSQL's server, or name the folder of `initdb` in DELEGATOR_POSTGRES")
}

/// The server refuses to run as root, so root runs it as `nobody`.
fn server_user() -> Option<u32> {
    geteuid().is_root().then_some(65_534)
}
