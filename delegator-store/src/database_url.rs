//! A database's address, which may hold a password that must never be shown.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::error::{DatabaseFault, StoreError};

const BYTES_MAX: usize = 4096;
const PASSWORD: &str = "password=";

/// A PostgreSQL connection URL. `Display`, `Debug`, `Serialize` and every error leave its password out.
///
/// ```
/// let url: delegator_store::DatabaseUrl = "postgres://hub:s3cret@db.example.com/team".parse()?;
/// assert_eq!(url.to_string(), "postgres://hub@db.example.com/team");
/// # Ok::<(), delegator_store::StoreError>(())
/// ```
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DatabaseUrl {
    whole: String,
    shown: String,
}

impl DatabaseUrl {
    /// The URL as it was given, to hand to another process through its environment.
    pub fn expose(&self) -> &str {
        &self.whole
    }

    /// Whether it holds a password.
    pub fn has_password(&self) -> bool {
        self.whole != self.shown
    }

    /// The same URL, less its password.
    #[must_use]
    pub fn without_password(&self) -> Self {
        Self { whole: self.shown.clone(), shown: self.shown.clone() }
    }
}

pub(crate) fn invalid(why: impl fmt::Display) -> StoreError {
    DatabaseFault::InvalidUrl.error(format!("the database's URL cannot be used: {why}"))
}

impl FromStr for DatabaseUrl {
    type Err = StoreError;

    /// Whatever leaves it in doubt where the password ends is refused, or a part of it could be shown
    /// as the host.
    fn from_str(text: &str) -> Result<Self, StoreError> {
        let whole = text.trim();
        let Some((scheme @ ("postgres" | "postgresql"), rest)) = whole.split_once("://") else {
            return Err(invalid("it must start with postgres:// or postgresql://"));
        };
        if whole.len() > BYTES_MAX {
            return Err(invalid(format!("it is over {BYTES_MAX} bytes")));
        }
        let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
        if login.contains(['@', '/', '?']) || whole.contains(char::is_control) {
            return Err(invalid(
                "within a password or a value, write @ as %40, / as %2F and ? as %3F",
            ));
        }
        let (place, query) = place.split_once('?').unwrap_or((place, ""));
        let hosts = place.split('/').next().unwrap_or_default().split(',');
        let mut ports = hosts.filter_map(|host| host.rsplit(']').next()?.split_once(':'));
        if !ports.all(|(_, port)| port.bytes().all(|digit| digit.is_ascii_digit())) {
            return Err(invalid("its form is postgres://USER:PASSWORD@HOST:PORT/DATABASE"));
        }
        let settings: Vec<_> = query.split('&').filter(|it| !it.is_empty()).collect();
        if !settings.iter().all(|setting| setting.contains('=')) {
            return Err(invalid("each of its settings is NAME=VALUE; within one, write & as %26"));
        }
        if !login.contains(':') && !settings.iter().any(|it| it.starts_with(PASSWORD)) {
            return Ok(Self { whole: whole.into(), shown: whole.into() });
        }
        let user = login.split(':').next().unwrap_or_default();
        let kept: Vec<_> = settings.into_iter().filter(|it| !it.starts_with(PASSWORD)).collect();
        let (at, mark) =
            (if user.is_empty() { "" } else { "@" }, if kept.is_empty() { "" } else { "?" });
        let shown = format!("{scheme}://{user}{at}{place}{mark}{}", kept.join("&"));
        Ok(Self { whole: whole.into(), shown })
    }
}

impl TryFrom<String> for DatabaseUrl {
    type Error = StoreError;

    fn try_from(text: String) -> Result<Self, StoreError> {
        text.parse()
    }
}

impl From<DatabaseUrl> for String {
    fn from(url: DatabaseUrl) -> Self {
        url.shown
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::DatabaseUrl;

    #[test]
    fn no_part_of_a_password_is_shown_however_it_is_written() {
        for (typed, shown) in [
            ("postgres://u:Xa@h:5/d", Some("postgres://u@h:5/d")),
            (
                " postgresql://u:X%40X:X@h,[::1]:6/d?sslmode=require\r\n",
                Some("postgresql://u@h,[::1]:6/d?sslmode=require"),
            ),
            ("postgres://h/d?user=u&password=X&port=5", Some("postgres://h/d?user=u&port=5")),
            ("postgres://:X@h/d?password=X", Some("postgres://h/d")),
            ("postgres://u:X@X@h/d", None),
            ("postgres://u:X/X@h/d", None),
            ("postgres://h:5/d?password=X@X", None),
            ("postgres://h/d?password=X&X", None),
            ("postgres://u:X/d", None),
            ("host=h password=X", None),
        ] {
            let parsed = typed.parse::<DatabaseUrl>();
            assert_eq!(parsed.as_ref().ok().map(ToString::to_string).as_deref(), shown);
            let json = parsed.as_ref().map(serde_json::to_string);
            assert!(!format!("{parsed:?} {json:?}").contains('X'), "{parsed:?}");
        }
    }
}
