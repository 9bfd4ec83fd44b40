//! The way from one client to the database, on which a test can strike at a chosen commit.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

use crate::support::eventually;

/// The lock's number, which every commit names.
const COMMIT: &[u8] = b"delegato";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    /// The database has not seen the commit.
    Sent,
    /// The database has saved it, and the client has not heard so.
    Saved,
}

struct Trap {
    commits_to_pass: usize,
    moment: Moment,
    strike: Box<dyn FnOnce(&Connection) + Send>,
}

pub(crate) struct Connection {
    client: TcpStream,
    server: TcpStream,
    /// What to do once the database replies, before the client is told.
    at_reply: Mutex<Option<Trap>>,
    is_silent: AtomicBool,
}

impl Connection {
    pub(crate) fn cut(&self) {
        for end in [&self.client, &self.server] {
            let _ = end.shutdown(Shutdown::Both);
        }
    }

    /// The client hears that it is cut, and the database does not.
    pub(crate) fn cut_client(&self) {
        self.is_silent.store(true, SeqCst);
        let _ = self.client.shutdown(Shutdown::Both);
    }

    /// The database hears that it is cut, and the client hears nothing more.
    pub(crate) fn cut_server(&self) {
        self.is_silent.store(true, SeqCst);
        let _ = self.server.shutdown(Shutdown::Both);
    }
}

#[derive(Default)]
struct Shared {
    trap: Mutex<Option<Trap>>,
    connections: Mutex<Vec<Arc<Connection>>>,
    is_closed: AtomicBool,
    requests: AtomicUsize,
}

pub(crate) struct Line {
    pub(crate) port: u16,
    shared: Arc<Shared>,
}

impl Line {
    pub(crate) fn to(database: u16) -> Self {
        let (listener, shared) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Shared>::default());
        let line = Self { port: listener.local_addr().unwrap().port(), shared: shared.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten().filter(|_| !shared.is_closed.load(SeqCst)) {
                let Ok(server) = TcpStream::connect(("127.0.0.1", database)) else { continue };
                [&client, &server]
                    .map(|end| end.set_nodelay(true))
                    .into_iter()
                    .for_each(Result::unwrap);
                let connection = Arc::new(Connection {
                    client,
                    server,
                    at_reply: None.into(),
                    is_silent: false.into(),
                });
                shared.connections.lock().unwrap().push(connection.clone());
                let (replying, shared) = (connection.clone(), shared.clone());
                thread::spawn(move || pass_replies(&replying));
                thread::spawn(move || pass_requests(&connection, &shared));
            }
        });
        line
    }

    /// Lets this many commits pass, and calls `strike` at the next. It gives a function that waits for that.
    pub(crate) fn arm<Strike: FnOnce(&Connection) + Send + 'static>(
        &self,
        commits_to_pass: usize,
        moment: Moment,
        strike: Strike,
    ) -> impl FnOnce() + use<Strike> {
        let has_struck = Arc::new(AtomicBool::new(false));
        let noted = has_struck.clone();
        let strike = Box::new(move |connection: &Connection| {
            strike(connection);
            noted.store(true, SeqCst);
        });
        *self.shared.trap.lock().unwrap() = Some(Trap { commits_to_pass, moment, strike });
        move || eventually("the commit to strike at", || has_struck.load(SeqCst).then_some(()))
    }

    /// Takes no new connection, or takes them again.
    pub(crate) fn set_closed(&self, is_closed: bool) {
        self.shared.is_closed.store(is_closed, SeqCst);
    }

    pub(crate) fn each_connection(&self, strike: fn(&Connection)) {
        self.shared.connections.lock().unwrap().iter().for_each(|connection| strike(connection));
    }

    /// How often the client has written, which is once for each round trip.
    pub(crate) fn requests(&self) -> usize {
        self.shared.requests.load(SeqCst)
    }
}

fn pass_requests(connection: &Connection, shared: &Shared) {
    pass(connection, &connection.client, &connection.server, |bytes| {
        shared.requests.fetch_add(1, SeqCst);
        // A frame's hashes alone are longer than all else that names the lock.
        let is_commit = bytes.len() > 128
            && bytes[0] == b'B'
            && bytes.windows(COMMIT.len()).any(|part| part == COMMIT);
        let is_due = |trap: &mut Trap| {
            let left = trap.commits_to_pass;
            trap.commits_to_pass = left.saturating_sub(is_commit.into());
            is_commit && left == 0
        };
        let due = shared.trap.lock().unwrap().take_if(is_due);
        match due {
            Some(Trap { moment: Moment::Sent, strike, .. }) => strike(connection),
            Some(later) => *connection.at_reply.lock().unwrap() = Some(later),
            None => {}
        }
    });
}

fn pass_replies(connection: &Connection) {
    pass(connection, &connection.server, &connection.client, |bytes| {
        let is_saved = bytes.windows(6).any(|part| part == b"INSERT");
        let due = connection.at_reply.lock().unwrap().take_if(|_| is_saved);
        due.into_iter().for_each(|trap| (trap.strike)(connection));
    });
}

fn pass(
    connection: &Connection,
    mut from: &TcpStream,
    mut to: &TcpStream,
    mut look: impl FnMut(&[u8]),
) {
    let mut buffer = vec![0; 1 << 20];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        look(&buffer[..length]);
        let _ = to.write_all(&buffer[..length]);
    }
    if !connection.is_silent.load(SeqCst) {
        connection.cut();
    }
}
