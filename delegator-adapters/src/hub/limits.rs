//! How much of a hub one client may take, so that none can keep the others out.

use std::{
    collections::{HashMap, hash_map::Entry},
    hash::Hash,
    net::{IpAddr, Ipv6Addr},
    num::NonZeroUsize,
    sync::{Arc, Mutex, PoisonError},
};

use axum::http::StatusCode;
use delegator_core::CredentialId;

use super::rejection::Rejection;
use crate::{os::open_files, problem::code::Code};

/// A bridge uses up to two.
const CONNECTIONS_MAX: usize = 16_384;
/// Room for the store's files and the like, within what the system lets this process have open.
const OTHER_FILES: usize = 124;
/// Release 0.1.0 had this many in all, and one proxy may have been using them.
const PER_CLIENT_MIN: usize = 900;
/// Behind a proxy every client has one address, and only their credentials tell them apart.
const REQUESTS_PER_CREDENTIAL_MAX: usize = 1024;

pub(super) struct Limits {
    pub(super) connections_max: usize,
    addresses: Shares<IpAddr>,
    credentials: Shares<CredentialId>,
}

impl Limits {
    pub(super) fn new(per_client: Option<NonZeroUsize>) -> Self {
        let connections_max =
            open_files::limit().saturating_sub(OTHER_FILES).clamp(16, CONNECTIONS_MAX);
        let per_client = per_client.map_or((connections_max / 4).max(PER_CLIENT_MIN), usize::from);
        Self {
            connections_max,
            addresses: Shares::of(per_client),
            credentials: Shares::of(REQUESTS_PER_CREDENTIAL_MAX),
        }
    }

    pub(super) fn admit_connection(&self, from: IpAddr) -> Result<Share<IpAddr>, Rejection> {
        // One machine usually has a whole /64 of IPv6 addresses to choose from.
        let client = match from.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        self.addresses.take(client).ok_or_else(|| too_many("this address", self.addresses.most))
    }

    pub(super) fn admit_request(&self, by: CredentialId) -> Result<Share<CredentialId>, Rejection> {
        self.credentials.take(by).ok_or_else(|| too_many("this credential", self.credentials.most))
    }
}

/// Not 429, which a bridge of release 0.1.0 would take as final.
fn too_many(who: &str, most: usize) -> Rejection {
    let why = format!("{who} has {most} connections to the hub already");
    let hint = "Nothing was saved. Close some, and try again.";
    Rejection::new(StatusCode::SERVICE_UNAVAILABLE, Code::TooManyConnections, why, hint)
}

struct Shares<Client> {
    most: usize,
    held: Arc<Mutex<HashMap<Client, usize>>>,
}

/// Counts against its client until it is dropped.
pub(super) struct Share<Client: Copy + Eq + Hash>(Client, Arc<Mutex<HashMap<Client, usize>>>);

impl<Client: Copy + Eq + Hash> Shares<Client> {
    fn of(most: usize) -> Self {
        Self { most, held: Arc::default() }
    }

    fn take(&self, client: Client) -> Option<Share<Client>> {
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        *Some(held.entry(client).or_default()).filter(|count| **count < self.most)? += 1;
        Some(Share(client, Arc::clone(&self.held)))
    }
}

impl<Client: Copy + Eq + Hash> Drop for Share<Client> {
    fn drop(&mut self) {
        match self.1.lock().unwrap_or_else(PoisonError::into_inner).entry(self.0) {
            Entry::Occupied(last) if *last.get() == 1 => drop(last.remove()),
            others => drop(others.and_modify(|count| *count -= 1)),
        }
    }
}
