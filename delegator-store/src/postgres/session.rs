//! One connection, with a heartbeat that notices a silent server.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, OnceLock, PoisonError, Weak},
    thread,
    time::{Duration, SystemTime},
};

use tokio::{
    runtime::{self, Handle},
    sync::watch,
    time::{sleep, timeout},
};
use tokio_postgres::{Client, Row, Statement, config::TargetSessionAttrs, types::ToSql};

use super::{failure, server::Server};
use crate::error::{DatabaseFault, Result, StoreError};

/// How long the active handle may be silent before the database ends its session, and another takes over.
pub const LEASE: Duration = Duration::from_secs(5);
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A server that has not replied by then counts as gone.
const REPLY_WAIT: Duration = Duration::from_secs(10);
/// For each host, unless the URL has a `connect_timeout`.
const CONNECT_WAIT: Duration = Duration::from_secs(5);

/// Every statement here looks a few rows up by key. Without these, the planner would plan each call anew,
/// compile some to machine code, and scan a table that was small when it last looked.
const PLANNER: &str =
    "SET jit = off; SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off";

/// The first of the server's settings under which a commit might not outlast a power cut.
const UNSAFE_SETTING: &str =
    "SELECT min(name) FROM unnest(ARRAY['fsync', 'full_page_writes', 'synchronous_commit']) name
    WHERE current_setting(name) = 'off'";

pub(super) type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Any server will do.
    Auditing,
    /// For the active handle's reads, which a replica might answer from the past.
    Reading,
    /// It may come to hold the lock, and so has a lease.
    Leading,
}

/// Dropping it hangs up.
pub(super) struct Session {
    server: Arc<Server>,
    client: Client,
    statements: Mutex<HashMap<&'static str, Statement>>,
    ended: Ended,
    /// The server's process for it, and when that started, since process ids are used again.
    pub(super) backend: (i32, SystemTime),
    /// Where its connection and its heartbeat run.
    pub(super) runtime: Handle,
}

/// Why a session ended, once it has.
#[derive(Clone)]
pub(super) struct Ended(watch::Receiver<Option<StoreError>>);

impl Ended {
    pub(super) fn now(&self) -> Option<StoreError> {
        self.0.borrow().clone()
    }

    pub(super) async fn wait(mut self) -> StoreError {
        let why = self.0.wait_for(Option::is_some).await.ok().and_then(|why| why.clone());
        why.unwrap_or_else(|| DatabaseFault::Unreachable.error("the connection has ended"))
    }
}

/// The runtime of a thread that connections share, so that they work whatever their callers run on or block.
pub(super) fn shared_runtime() -> Result<&'static Handle> {
    static RUNTIME: OnceLock<io::Result<Handle>> = OnceLock::new();
    let start = || {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let run = move || runtime.block_on(std::future::pending::<()>());
        thread::Builder::new().name("delegator-postgres".into()).spawn(run).map(|_| handle)
    };
    RUNTIME.get_or_init(start).as_ref().map_err(|error| StoreError::other(error.to_string()))
}

impl Session {
    pub(super) async fn connect(server: &Arc<Server>, purpose: Purpose) -> Result<Arc<Self>> {
        Self::connect_on(shared_runtime()?, server, purpose).await
    }

    pub(super) async fn connect_on(
        runtime: &Handle,
        server: &Arc<Server>,
        purpose: Purpose,
    ) -> Result<Arc<Self>> {
        let each = server.config.get_connect_timeout().copied().unwrap_or(CONNECT_WAIT);
        let hosts = u32::try_from(server.config.get_hosts().len()).unwrap_or(u32::MAX);
        let (server, all) = (Arc::clone(server), each.saturating_mul(hosts.max(1)));
        let connecting = async move {
            let connected = timeout(all, Self::start(&server, purpose, each)).await;
            connected.unwrap_or_else(|_| Err(silent(&server, all)))
        };
        runtime.spawn(connecting).await.map_err(StoreError::other)?
    }

    async fn start(server: &Arc<Server>, purpose: Purpose, wait: Duration) -> Result<Arc<Self>> {
        let explain = |error| server.explain(&error);
        let mut config = server.config.clone();
        config.connect_timeout(wait);
        if purpose != Purpose::Auditing {
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
        let (client, mut connection) = config.connect(server.tls.clone()).await.map_err(explain)?;
        let prepare = async {
            let own =
                "SELECT pid, backend_start, current_setting('server_version_num')::int / 10000
                FROM pg_stat_activity WHERE pid = pg_backend_pid()";
            let own = client.query_typed_one(own, &[]).await.map_err(explain)?;
            if let version @ ..14 = own.try_get::<_, i32>(2).map_err(explain)? {
                let words = format!("is PostgreSQL {version}, and a hub needs 14 or later");
                return Err(server.fault(DatabaseFault::Unsuitable, words));
            }
            client.batch_execute(PLANNER).await.map_err(explain)?;
            Ok((own.try_get(0).map_err(explain)?, own.try_get(1).map_err(explain)?))
        };
        let backend = tokio::select! {
            backend = prepare => backend?,
            why = until_closed(server, &mut connection) => return Err(why),
        };
        let (end, ended) = watch::channel(None);
        let (server, statements) = (Arc::clone(server), Mutex::default());
        let session = Arc::new(Self {
            server: server.clone(),
            client,
            statements,
            ended: Ended(ended),
            backend,
            runtime: Handle::current(),
        });
        let beating = beat(Arc::downgrade(&session), purpose);
        tokio::spawn(async move {
            end.send_replace(Some(tokio::select! {
                why = until_closed(&server, &mut connection) => why,
                why = beating => why,
            }));
        });
        if purpose == Purpose::Leading {
            session.require_durable().await?;
            // Setting `synchronous_commit` to what it is keeps a reload of the server's settings from changing it.
            let lease = format!(
                "SET idle_session_timeout = {0}; SET idle_in_transaction_session_timeout = {0};
                SELECT set_config('synchronous_commit', current_setting('synchronous_commit'), false)",
                LEASE.as_millis()
            );
            session.run(&lease).await?;
        }
        Ok(session)
    }

    pub(super) async fn require_durable(&self) -> Result<()> {
        let Some(name) = self.value::<Option<String>>(UNSAFE_SETTING, &[]).await?.flatten() else {
            return Ok(());
        };
        let words =
            format!("has {name} = off, under which a crash can lose what was reported as saved");
        Err(self.fault(DatabaseFault::Unsuitable, words))
    }

    pub(super) fn ended(&self) -> &Ended {
        &self.ended
    }

    pub(super) fn fault(&self, fault: DatabaseFault, words: impl std::fmt::Display) -> StoreError {
        self.server.fault(fault, words)
    }

    /// Why the session ended says more than that a call found it closed.
    pub(super) fn explain(&self, error: &tokio_postgres::Error) -> StoreError {
        let ended = self.ended.now().filter(|_| error.is_closed());
        ended.unwrap_or_else(|| self.server.explain(error))
    }

    pub(super) async fn prepared(&self, sql: &'static str) -> Result<Statement> {
        let known = || self.statements.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(statement) = known().get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.client.prepare(sql).await.map_err(|error| self.explain(&error))?;
        known().insert(sql, statement.clone());
        Ok(statement)
    }

    /// With the driver's own error, for a caller who has to know whether it may have committed.
    pub(super) async fn try_write(
        &self,
        statement: &Statement,
        values: Values<'_>,
    ) -> Result<u64, tokio_postgres::Error> {
        self.client.execute(statement, values).await
    }

    pub(super) async fn rows(&self, sql: &'static str, values: Values<'_>) -> Result<Vec<Row>> {
        let statement = self.prepared(sql).await?;
        self.client.query(&statement, values).await.map_err(|error| self.explain(&error))
    }

    /// The first column of the first row.
    pub(super) async fn value<T>(&self, sql: &'static str, values: Values<'_>) -> Result<Option<T>>
    where
        T: for<'a> tokio_postgres::types::FromSql<'a>,
    {
        self.rows(sql, values).await?.first().map(|row| column(row, 0)).transpose()
    }

    /// The shortest round trip that there is.
    pub(super) async fn ping(&self) -> Result<()> {
        self.run("").await
    }

    /// Runs several statements that take no values.
    pub(super) async fn run(&self, sql: &str) -> Result<()> {
        self.client.batch_execute(sql).await.map_err(|error| self.explain(&error))
    }
}

/// The driver's own `get` would panic on a table that someone has altered.
pub(super) fn column<'a, T: tokio_postgres::types::FromSql<'a>>(
    row: &'a Row,
    index: usize,
) -> Result<T> {
    row.try_get(index).map_err(|error| {
        DatabaseFault::Other.error(format!("a table has been altered: {}", failure::cause(&error)))
    })
}

/// A position or a count as the database has it.
pub(super) fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

async fn until_closed(
    server: &Server,
    connection: impl Future<Output = Result<(), tokio_postgres::Error>>,
) -> StoreError {
    let why = connection.await.err().map(|error| format!(": {}", failure::cause(&error)));
    server.fault(
        DatabaseFault::Unreachable,
        format!("has ended the connection{}", why.unwrap_or_default()),
    )
}

/// Keeps the lease, and gives the reason to hang up. Hanging up fails every call that still waits, so no
/// call needs a timer of its own.
async fn beat(session: Weak<Session>, purpose: Purpose) -> StoreError {
    loop {
        sleep(HEARTBEAT).await;
        // Once it is dropped, the connection takes its leave by itself.
        let Some(session) = session.upgrade() else { continue };
        let check = async {
            match purpose {
                Purpose::Leading => session.require_durable().await,
                Purpose::Auditing | Purpose::Reading => session.ping().await,
            }
        };
        match timeout(REPLY_WAIT, check).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => return error,
            Err(_) => return silent(&session.server, REPLY_WAIT),
        }
    }
}

fn silent(server: &Server, waited: Duration) -> StoreError {
    let words = format!("cannot be reached: it has not replied for {} seconds", waited.as_secs());
    server.fault(DatabaseFault::Unreachable, words)
}
