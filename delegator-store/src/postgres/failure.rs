//! The driver's errors, as faults that name their cause.

use std::{error::Error, io, iter};

use tokio_postgres::error::{Severity, SqlState};

use crate::error::DatabaseFault;

/// The server's own words, or else the innermost cause.
pub(super) fn cause(error: &tokio_postgres::Error) -> String {
    let causes = iter::successors(Some(error as &dyn Error), |error| (*error).source());
    match error.as_db_error() {
        Some(refusal) => refusal.message().into(),
        None => causes.last().map(ToString::to_string).unwrap_or_default(),
    }
}

/// Whether the server said that it rolled the statement back. After any other error it may have committed.
pub(super) fn is_rolled_back(error: &tokio_postgres::Error) -> bool {
    error.as_db_error().is_some_and(|refusal| refusal.parsed_severity() == Some(Severity::Error))
}

/// The fault, and words that go on from "the database at URL".
pub(super) fn classify(error: &tokio_postgres::Error) -> (DatabaseFault, String) {
    use DatabaseFault::{Full, Login, Other, Privilege, Tls, Unreachable, Unsuitable};
    let (why, class) = (cause(error), error.code().map(|code| &code.code()[..2]));
    let inner = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    let is_tls = inner.and_then(io::Error::get_ref).is_some_and(|it| it.is::<rustls::Error>());
    // The driver has no type for these, only its words.
    let (fault, words) = match error.code() {
        None if why == "password missing" => (Login, "wants a password, and none was given"),
        None if is_tls || why.contains("TLS") => (Tls, "cannot be reached securely"),
        None if why.contains("does not allow writes") => (Unsuitable, "is a read-only replica"),
        Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => (Unsuitable, "takes no writes"),
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
            (Privilege, "gives this role too few privileges")
        }
        Some(&SqlState::INVALID_CATALOG_NAME) => (Login, "is not there"),
        Some(&SqlState::DISK_FULL) => (Full, "has a full disk"),
        _ if class == Some("28") => (Login, "refused the login"),
        _ if is_rolled_back(error) => (Other, "refused"),
        _ => (Unreachable, "cannot be reached"),
    };
    let why = if why == "password missing" { String::new() } else { format!(": {why}") };
    (fault, format!("{words}{why}"))
}
