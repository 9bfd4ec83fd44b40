//! libpq's `sslmode`, on rustls.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{database_url::invalid, error::Result};

/// `sslrootcert`, `sslcert` and `sslkey`.
pub(super) struct Files {
    pub(super) roots: Option<PathBuf>,
    pub(super) cert: Option<PathBuf>,
    pub(super) key: Option<PathBuf>,
}

/// How much of the server's certificate is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Check {
    Nothing,
    Issuer,
    IssuerAndName,
}

pub(super) fn connector(mode: Option<&str>, files: Files) -> Result<(SslMode, MakeRustlsConnect)> {
    let is_system = files.roots.as_deref() == Some(Path::new("system"));
    let own_roots = files.roots.filter(|_| !is_system);
    let if_given = if own_roots.is_some() { Check::Issuer } else { Check::Nothing };
    let (mode, check) = match mode.unwrap_or(if is_system { "verify-full" } else { "prefer" }) {
        "verify-full" => (SslMode::Require, Check::IssuerAndName),
        // Anyone can have a public authority sign a certificate for some other name.
        _ if is_system => return Err(invalid("sslrootcert=system goes with sslmode=verify-full")),
        "verify-ca" if own_roots.is_none() => {
            return Err(invalid("sslmode=verify-ca needs sslrootcert=FILE"));
        }
        "verify-ca" | "require" => (SslMode::Require, if_given),
        "prefer" | "allow" => (SslMode::Prefer, if_given),
        "disable" => (SslMode::Disable, Check::Nothing),
        _ => {
            return Err(invalid(
                "sslmode is one of disable, allow, prefer, require, verify-ca and verify-full",
            ));
        }
    };
    let trusted = match own_roots {
        _ if check == Check::Nothing => Vec::new(),
        Some(path) => certificates(&path)?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());

    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    let provider = Arc::new(crypto::ring::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(invalid)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { check, trusted, roots, algorithms }));
    let mut config = match (files.cert, files.key) {
        (Some(cert), Some(key)) => {
            let secret =
                PrivateKeyDer::from_pem_file(&key).map_err(|error| unreadable(&key, error))?;
            config.with_client_auth_cert(certificates(&cert)?, secret).map_err(invalid)?
        }
        (None, None) => config.with_no_client_auth(),
        _ => return Err(invalid("sslcert and sslkey go together")),
    };
    // `sslnegotiation=direct` needs it.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok((mode, MakeRustlsConnect::new(config)))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(none) if none.is_empty() => Err(unreadable(path, "it holds no certificate")),
        read => read.map_err(|error| unreadable(path, error)),
    }
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> crate::error::StoreError {
    invalid(format!("{} cannot be read as PEM: {why}", path.display()))
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        issuers: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.check == Check::Nothing {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(own)?;
        // A self-signed certificate is given as its own root, which rustls would not take as a server's.
        if !self.trusted.iter().any(|root| root == own) {
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                issuers,
                now,
                self.algorithms.all,
            )?;
        }
        if self.check == Check::IssuerAndName {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, own, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, own, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
