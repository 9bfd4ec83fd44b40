//! The digest by which a config or an executable is known.

use std::io::{self, Read};

use sha2::{Digest, Sha256};

pub(crate) fn sha256(mut source: impl Read) -> io::Result<String> {
    let (mut hash, mut chunk) = (Sha256::new(), vec![0; 256 * 1024]);
    while let length @ 1.. = source.read(&mut chunk)? {
        hash.update(&chunk[..length]);
    }
    Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
