//! From a URL and libpq's variables to a connection's settings.

use std::{collections::BTreeMap, env, fmt, path::PathBuf};

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{failure, passfile, tls};
use crate::{
    database_url::{DatabaseUrl, invalid},
    error::{DatabaseFault, Result, StoreError},
};

/// The settings that libpq has and tokio-postgres lacks, each with the variable that stands for it.
const OWN_SETTINGS: [(&str, &str); 5] = [
    ("passfile", "PGPASSFILE"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
];

pub(super) struct Server {
    pub(super) url: DatabaseUrl,
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
}

impl Server {
    pub(super) fn at(url: &DatabaseUrl) -> Result<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let mut own: BTreeMap<_, _> = OWN_SETTINGS
            .iter()
            .filter_map(|(name, from)| Some((*name, variable(*from)?)))
            .collect();
        let (place, query) = url.expose().split_once('?').unwrap_or((url.expose(), ""));
        let mut others = Vec::new();
        for (name, value) in query.split('&').filter_map(|setting| setting.split_once('=')) {
            match OWN_SETTINGS.iter().any(|(known, _)| *known == name) {
                true => {
                    drop(own.insert(name, percent_decode_str(value).decode_utf8_lossy().into()))
                }
                false => others.push(format!("{name}={value}")),
            }
        }
        let mut config: Config = format!("{place}?{}", others.join("&"))
            .parse()
            .map_err(|error| invalid(failure::cause(&error)))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(invalid("it names no host; for a socket, add ?host=FOLDER"));
        }
        if config.get_application_name().is_none() {
            config.application_name("delegator");
        }
        let file = |name| own.get(name).map(PathBuf::from);
        if config.get_password().is_none() {
            let password = match variable("PGPASSWORD") {
                None => passfile::password(file("passfile"), &config)?,
                given => given,
            };
            password.into_iter().for_each(|password| _ = config.password(password));
        }
        let files =
            tls::Files { roots: file("sslrootcert"), cert: file("sslcert"), key: file("sslkey") };
        let (mode, tls) = tls::connector(own.get("sslmode").map(String::as_str), files)?;
        config.ssl_mode(mode);
        Ok(Self { url: url.clone(), config, tls })
    }

    pub(super) fn explain(&self, error: &tokio_postgres::Error) -> StoreError {
        let (fault, words) = failure::classify(error);
        self.fault(fault, words)
    }

    /// `words` go on from "the database at URL".
    pub(super) fn fault(&self, fault: DatabaseFault, words: impl fmt::Display) -> StoreError {
        fault.error(format!("the database at {} {words}", self.url))
    }
}
