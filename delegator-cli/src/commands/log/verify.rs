//! `log verify`: of a log, of a log against a head that was kept, or of a proof.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
};

use delegator_adapters::Code;
use delegator_store::{
    ChainHash,
    audit::Log,
    proof::{Proof, ProofError, PublicKey, SignedHead},
};

use super::source::Source;
use crate::{
    app::{App, failed_to},
    hints::{Done, Failure},
    output::log,
};

/// How much of a file's start is looked at, to tell what kind it is. No key or head is longer.
const START_BYTES: u64 = 64 << 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A proof, an export, a journal, a copy of a data folder, or `-` for standard input
    /// [default: this data folder's log]
    file: Option<std::path::PathBuf>,
    /// A hash that `log head` gave earlier, or a file with a signed head. Only this shows a truncation
    /// or a rewrite
    #[arg(long, value_name = "HASH")]
    head: Option<String>,
    /// The public key that signed the proof or the head, or a file with it
    /// [default: this data folder's, if it has one]
    #[arg(long, value_name = "KEY")]
    key: Option<String>,
}

/// What the named file turns out to be.
enum Named {
    Log(Box<Log<'static>>),
    Proof(Vec<u8>),
    /// It is then this data folder's log that is checked.
    Head(Vec<u8>),
}

enum Kept {
    Hash(ChainHash),
    Signed(SignedHead),
}

pub(super) fn run(app: &App, Args { file, head, key }: Args) -> Done {
    let mut kept = head.as_deref().map(kept_head).transpose()?;
    let mut source = Source { file };
    let log = match recognise(app, &source)? {
        Named::Log(log) => *log,
        _ if kept.is_some() => {
            return Err(usage(
                "`--head` is for checking a log, and FILE is a proof or a signed head",
            ));
        }
        Named::Proof(bytes) => {
            let proof = Proof::from_bytes(&bytes)?;
            let key = public_key(app, key.as_deref())?;
            app.out.show(&proof.verify(&key)?, |proven| log::proven(proven, &key));
            return Ok(());
        }
        Named::Head(bytes) => {
            (kept, source.file) = (Some(Kept::Signed(SignedHead::from_bytes(&bytes)?)), None);
            source.open(app)?
        }
    };
    let verified = match kept {
        Some(Kept::Signed(signed)) => {
            let signed = signed.verify(&public_key(app, key.as_deref())?)?;
            source.read_from(log, app, "Verifying", |log| log.verify_signed(signed))?
        }
        // Passing over it would let a forger swap a proof for a log of their own making.
        _ if key.is_some() => return Err(nothing_signed(app, &source, log)),
        Some(Kept::Hash(hash)) => {
            source.read_from(log, app, "Verifying", |log| log.verify(Some(hash)))?
        }
        None => source.read_from(log, app, "Verifying", |log| log.verify(None))?,
    };
    app.out.show(&verified, log::verified);
    Ok(())
}

/// A file that is no sound log was most likely meant as a proof, so its fault is told as one's.
fn nothing_signed(app: &App, source: &Source, log: Log<'static>) -> Failure {
    let is_log = source.file.is_none() || source.read_from(log, app, "Reading", Log::head).is_ok();
    let start =
        source.file.as_deref().filter(|_| !is_log).and_then(|file| read(file, START_BYTES).ok());
    match start.map(|start| Proof::from_bytes(&start)) {
        Some(Err(error)) => error.into(),
        _ => usage("`--key` checks a proof or a signed head, and neither was given"),
    }
}

fn recognise(app: &App, source: &Source) -> Done<Named> {
    let Some(path) = source.file.as_deref().filter(|path| !path.is_dir()) else {
        return source.open(app).map(|log| Named::Log(log.into()));
    };
    let failed = || failed_to(format!("read {}", path.display()));
    let mut input: Box<dyn Read> = match File::open(path) {
        _ if path == Path::new("-") => Box::new(io::stdin()),
        Ok(file) => Box::new(file),
        Err(_) => return source.open(app).map(|log| Named::Log(log.into())),
    };
    let mut bytes = Vec::new();
    input.by_ref().take(START_BYTES).read_to_end(&mut bytes).map_err(failed())?;
    if Proof::starts(&bytes) {
        input.take(Proof::BYTES_MAX as u64).read_to_end(&mut bytes).map_err(failed())?;
        return Ok(Named::Proof(bytes));
    }
    if SignedHead::from_bytes(&bytes).is_ok() {
        return Ok(Named::Head(bytes));
    }
    // What was read from a pipe cannot be read again.
    Ok(Named::Log(Box::new(match path.is_file() {
        true => source.open(app)?,
        false => Log::from_export(Cursor::new(bytes).chain(input)),
    })))
}

fn kept_head(typed: &str) -> Done<Kept> {
    if let Ok(hash) = typed.trim().parse() {
        return Ok(Kept::Hash(hash));
    }
    let bytes = match read(Path::new(typed), Proof::BYTES_MAX as u64) {
        Ok(bytes) => bytes,
        Err(_) if typed.contains('\n') => typed.into(),
        Err(error) => {
            return Err(usage(format!(
                "invalid value for `--head`: a hash must be 64 hex digits, and no file can be read there: {error}"
            )));
        }
    };
    Ok(Kept::Signed(match Proof::starts(&bytes) {
        true => Proof::from_bytes(&bytes)?.signed_head(),
        false => SignedHead::from_bytes(&bytes)?,
    }))
}

fn public_key(app: &App, typed: Option<&str>) -> Done<PublicKey> {
    const WHERE: &str = "`delegator log key` prints it, on the machine that has the log.";
    let Some(typed) = typed else {
        let own = app.installation.public_log_key()?;
        return own
            .ok_or_else(|| usage("it takes `--key`, to check who signed it").with_hint(WHERE));
    };
    let key = match read(Path::new(typed), START_BYTES) {
        Ok(bytes) => PublicKey::from_bytes(&bytes),
        Err(error) if !typed.contains('+') => {
            let message =
                format!("`--key` is no public key, and no file can be read there: {error}");
            return Err(Failure::new(Code::InvalidKey, message, WHERE));
        }
        Err(_) => typed.parse(),
    };
    key.map_err(|error: ProofError| Failure::new(Code::InvalidKey, error, WHERE))
}

fn read(path: &Path, bytes_max: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(bytes_max).read_to_end(&mut bytes).map(|_| bytes)
}

fn usage(message: impl ToString) -> Failure {
    Failure::new(Code::Usage, message, "`delegator log verify --help` shows the usage.")
}
