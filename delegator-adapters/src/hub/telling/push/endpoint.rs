//! Where a push may go. A browser names the endpoint, so unchecked it would let a login make the hub
//! post to anything on its own machine or network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::{
    Url,
    dns::{Addrs, Name, Resolve, Resolving},
};

pub(super) const ENDPOINT_BYTES_MAX: usize = 2048;
/// The last parts of names that only a private network resolves.
const PRIVATE_ENDINGS: [&str; 8] =
    ["localhost", "local", "internal", "arpa", "lan", "home", "corp", "localdomain"];

/// Why the hub does not post to an endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Barred {
    #[error("the push endpoint is no URL of at most {ENDPOINT_BYTES_MAX} bytes")]
    Malformed,
    #[error("the push endpoint is not plain https on its usual port")]
    NotHttps,
    #[error("the push endpoint is not on the public internet")]
    NotPublic,
}

/// It makes no connection and looks no name up. [`PublicOnly`] checks what a name resolves to.
pub(super) fn check(endpoint: &str, stand_in: Option<u16>) -> Result<Url, Barred> {
    let url = Url::parse(endpoint).ok().filter(|_| endpoint.len() <= ENDPOINT_BYTES_MAX);
    let url = url.ok_or(Barred::Malformed)?;
    let origin = url.origin().ascii_serialization();
    if stand_in
        .is_some_and(|port| url.scheme() == "http" && origin == format!("http://127.0.0.1:{port}"))
    {
        return Ok(url);
    }
    let has_user = !url.username().is_empty() || url.password().is_some();
    if url.scheme() != "https" || url.port().is_some() || has_user {
        return Err(Barred::NotHttps);
    }
    // The parser has by now rewritten any other spelling of an address, such as `0x7f.1`.
    let host = url.host_str().unwrap_or_default();
    let is_public = match host.trim_matches(['[', ']']).parse() {
        Ok(address) => is_public(address),
        Err(_) => (host.trim_end_matches('.').rsplit_once('.'))
            .is_some_and(|(_, ending)| !PRIVATE_ENDINGS.contains(&ending)),
    };
    if is_public { Ok(url) } else { Err(Barred::NotPublic) }
}

/// The standard library's `is_global` is not yet stable.
fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // This network, carriers' shared space, protocol assignments, benchmarking, multicast and reserved.
    let is_special = matches!(
        address.octets(),
        [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18..=19, ..] | [224..=255, ..]
    );
    !(is_special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

/// Global unicast, less documentation and the ranges that tunnel to an IPv4 address.
fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

fn only_public(addresses: impl Iterator<Item = SocketAddr>) -> Result<Vec<SocketAddr>, Barred> {
    let public: Vec<_> = addresses.filter(|address| is_public(address.ip())).collect();
    if public.is_empty() { Err(Barred::NotPublic) } else { Ok(public) }
}

/// A resolver that gives only public addresses. The connection is made to those very ones, so a name
/// cannot pass the check and then point elsewhere.
pub(super) struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let public = only_public(tokio::net::lookup_host((name.as_str(), 0)).await?)?;
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_public_https_endpoint_passes() {
        let passes = |endpoint: &str| check(endpoint, None).map(drop);
        for host in ["push.example.com", "push.example.com.:443", "8.8.8.8", "[2606:4700::1]"] {
            assert_eq!(passes(&format!("https://{host}/send/a")), Ok(()), "{host}");
        }
        let private = "localhost LOCALHOST. app.localhost printer printer.local db.internal nas.home.arpa \
            127.0.0.1 127.1 0x7f.1 2130706433 017700000001 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 \
            100.64.0.1 198.18.0.1 192.0.2.1 224.0.0.1 255.255.255.255 [::1] [::] [::ffff:127.0.0.1] [fd00::1] \
            [fe80::1] [ff02::1] [64:ff9b::a00:1] [2002:a00:1::] [2001::1] [2001:db8::1]";
        for host in private.split(' ') {
            assert_eq!(passes(&format!("https://{host}/")), Err(Barred::NotPublic), "{host}");
        }
        let others = "http://push.example.com ftp://push.example.com https://push.example.com:22 \
            https://push.example.com@10.0.0.1 file:///etc/hosts";
        for endpoint in others.split(' ') {
            assert_eq!(passes(endpoint), Err(Barred::NotHttps), "{endpoint}");
        }
        let long = format!("https://push.example.com/{}", "a".repeat(ENDPOINT_BYTES_MAX));
        assert_eq!([passes(""), passes(&long)], [Err(Barred::Malformed); 2]);
    }

    #[test]
    fn a_stand_in_is_one_port_on_loopback() {
        assert!(check("http://127.0.0.1:4000/a", Some(4000)).is_ok());
        assert!(check("http://127.0.0.1:4000/a", None).is_err());
        for other in
            ["http://127.0.0.1:4001", "http://10.0.0.1:4000", "http://127.0.0.1:4000@10.0.0.1"]
        {
            assert!(check(other, Some(4000)).is_err(), "{other}");
        }
    }

    #[test]
    fn a_public_name_gives_none_of_its_private_addresses() {
        let [public, private] = [[8, 8, 8, 8], [10, 0, 0, 1]].map(|ip| SocketAddr::from((ip, 0)));
        assert_eq!(only_public([private, public].into_iter()), Ok(vec![public]));
        assert_eq!(only_public([private].into_iter()), Err(Barred::NotPublic));
    }
}
