//! Where a hub listens. A team's hub keeps its door open from one term to the next, and between them.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
};

use tokio::net::{TcpListener, TcpSocket};

use super::{HubOptions, guard::Hosts, limits::Limits, metrics::Meters};

/// After a takeover every bridge connects at once. The system may allow fewer.
const WAITING_CONNECTIONS_MAX: u32 = 4096;

pub(crate) struct Door {
    pub(super) listener: TcpListener,
    /// Where programs on this machine reach it.
    pub(crate) url: String,
    /// Where browsers reach it: the public URL, if there is one.
    pub(super) page_url: String,
    pub(super) hosts: Hosts,
    pub(super) limits: Limits,
    pub(super) meters: Meters,
}

impl Door {
    pub(crate) fn open(options: &HubOptions) -> io::Result<Self> {
        let hosts =
            Hosts::new(options).map_err(|why| io::Error::new(io::ErrorKind::InvalidInput, why))?;
        let loopback = |port| listen(SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        let listener = match options.listen {
            Some(address) => listen(address)
                .map_err(|error| io::Error::new(error.kind(), format!("{address}: {error}")))?,
            None => loopback(options.preferred_port.unwrap_or(0)).or_else(|_| loopback(0))?,
        };
        let mut address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        let url = format!("http://{address}");
        let page_url =
            options.public_url.as_deref().unwrap_or(&url).trim_end_matches('/').to_owned();
        let limits = Limits::new(options.connections_per_client);
        Ok(Self { listener, url, page_url, hosts, limits, meters: Meters::default() })
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let it take a port that another program is listening on.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(WAITING_CONNECTIONS_MAX)
}
