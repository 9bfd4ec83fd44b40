//! Creating and migrating the tables, and checking that a role can use them.

use delegator_core::WireVersion;

use super::session::{Session, column};
use crate::error::{DatabaseFault, Result};

/// Each takes the schema from the version before it. Add one at the end, and never change one.
const MIGRATIONS: [&str; 1] = [include_str!("1.sql")];

/// The catalog shows every table to every role, so this works before any privilege is known.
const TABLES: &str = "SELECT c.relname::text, c.relpersistence = 'p', has_schema_privilege(n.oid, 'USAGE'),
        ARRAY(SELECT p FROM unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) p WHERE NOT has_table_privilege(c.oid, p))
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = 'delegator' AND c.relkind = 'r' ORDER BY 1";

const MAY_CREATE: &str = "SELECT CASE WHEN to_regnamespace('delegator') IS NULL
        THEN has_database_privilege(current_database(), 'CREATE')
        ELSE has_schema_privilege('delegator', 'CREATE') END";

struct Table {
    name: String,
    is_logged: bool,
    /// What the role may not do to it, in SQL's words.
    lacks: Vec<String>,
}

async fn tables(session: &Session) -> Result<Vec<Table>> {
    let mut tables = Vec::new();
    for row in session.rows(TABLES, &[]).await? {
        if !column::<bool>(&row, 2)? {
            return Err(session.fault(
                DatabaseFault::Privilege,
                "does not give this role the privilege USAGE on schema delegator",
            ));
        }
        tables.push(Table {
            name: column(&row, 0)?,
            is_logged: column(&row, 1)?,
            lacks: column(&row, 3)?,
        });
    }
    Ok(tables)
}

/// Zero if there are no tables yet.
async fn version(session: &Session, tables: &[Table]) -> Result<usize> {
    if !tables.iter().any(|table| table.name == "version") {
        return Ok(0);
    }
    let found: Option<i32> = session.value("SELECT schema FROM delegator.version", &[]).await?;
    match found.and_then(|found| usize::try_from(found).ok()) {
        Some(newer) if newer > MIGRATIONS.len() => Err(session.fault(
            DatabaseFault::NewerSchema,
            format!("has schema version {newer}, from a newer release of Delegator; this one knows version {}", MIGRATIONS.len()),
        )),
        Some(known @ 1..) => Ok(known),
        _ => Err(session.fault(DatabaseFault::Other, "has lost the row of delegator.version")),
    }
}

pub(super) async fn require_readable(session: &Session) -> Result<()> {
    match version(session, &tables(session).await?).await? {
        0 => Err(session.fault(DatabaseFault::NoLog, "holds no log")),
        _ => Ok(()),
    }
}

/// Finds now whatever would stop this session from serving, so that a standby does not find it only
/// once it is needed. It gives the schema's version.
pub(super) async fn require_writable(session: &Session) -> Result<usize> {
    let tables = tables(session).await?;
    let version = version(session, &tables).await?;
    if version == 0 && session.value(MAY_CREATE, &[]).await? != Some(true) {
        let words =
            "does not give this role the privilege CREATE, which it needs to make its tables";
        return Err(session.fault(DatabaseFault::Privilege, words));
    }
    if let Some(Table { name, lacks, .. }) = tables.iter().find(|table| !table.lacks.is_empty()) {
        let words = format!(
            "does not give this role the privilege {} on delegator.{name}",
            lacks.join(", ")
        );
        return Err(session.fault(DatabaseFault::Privilege, words));
    }
    if let Some(Table { name, .. }) = tables.iter().find(|table| !table.is_logged) {
        let words = format!("has delegator.{name} as an unlogged table, which a crash would empty");
        return Err(session.fault(DatabaseFault::Unsuitable, words));
    }
    Ok(version)
}

/// For the session that holds the lock, so that no other hub is using the tables meanwhile. Statements that
/// are sent together are one transaction.
pub(super) async fn migrate(session: &Session) -> Result<()> {
    for (migration, version) in MIGRATIONS.iter().zip(1..).skip(require_writable(session).await?) {
        // `IF NOT EXISTS` would need the right to create one even where an administrator has done so.
        let is_there =
            session.value("SELECT to_regnamespace('delegator') IS NOT NULL", &[]).await?;
        let schema = if is_there == Some(true) { "" } else { "CREATE SCHEMA delegator;" };
        session
            .run(&format!("{schema} {migration} UPDATE delegator.version SET schema = {version}"))
            .await?;
    }
    let filer = WireVersion::CURRENT.to_string();
    if session.value::<String>("SELECT filed_by FROM delegator.version", &[]).await?
        != Some(filer.clone())
    {
        session
            .run(&format!("{FORGET_INDEX}; UPDATE delegator.version SET filed_by = '{filer}'"))
            .await?;
    }
    Ok(())
}

/// The next handle to be active files the log again.
pub(super) const FORGET_INDEX: &str = "TRUNCATE delegator.tiles, delegator.postings";
