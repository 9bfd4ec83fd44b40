//! libpq's password file, whose lines are `host:port:database:user:password`.

use std::{env, fs, path::PathBuf};

use tokio_postgres::{Config, config::Host};

use crate::{database_url::invalid, error::Result};

const BYTES_MAX: u64 = 1 << 20;

/// The password on the first line that fits the first host. With no file named, it is `~/.pgpass`.
pub(super) fn password(named: Option<PathBuf>, config: &Config) -> Result<Option<String>> {
    let usual = || env::home_dir().map(|home| home.join(".pgpass")).filter(|path| path.exists());
    let Some(path) = named.or_else(usual) else { return Ok(None) };
    let unusable = |why: &dyn ToString| {
        invalid(format!("its password file, {}: {}", path.display(), why.to_string()))
    };
    let found = fs::metadata(&path).map_err(|error| unusable(&error))?;
    if !found.is_file() || found.len() > BYTES_MAX {
        return Err(unusable(&"it is no regular file of up to 1 MiB"));
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&found) & 0o077 != 0 {
        return Err(unusable(&"others can read it (`chmod 600` makes it private)"));
    }
    let text = fs::read_to_string(&path).map_err(|error| unusable(&error))?;
    Ok(find(&text, config))
}

fn find(text: &str, config: &Config) -> Option<String> {
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(name)) => name,
        _ => "localhost",
    };
    let port = config.get_ports().first().unwrap_or(&5432).to_string();
    let user = config.get_user().unwrap_or_default();
    let wanted = [host, &port, config.get_dbname().unwrap_or(user), user];
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
    lines.map(fields).find_map(|fields| {
        let fits = fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
        fields.into_iter().nth(wanted.len()).filter(|_| fits)
    })
}

/// A backslash makes the next character stand for itself.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut characters) = (Vec::new(), String::new(), line.chars());
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.extend(characters.next()),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_line_that_fits_gives_the_password() {
        let file = "\u{feff}# *:*:*:*:no\r\ndb:1:team:hub:no\r\ndb\r\ndb:5432:*:hub:a\\:b\\\\\r\n*:*:*:*:any";
        let find = |url: &str| super::find(file, &url.parse().unwrap()).unwrap();
        assert_eq!(find("postgres://hub@db/team"), "a:b\\");
        assert_eq!(find("postgres://auditor@db/team"), "any");
    }
}
