//! One-time links, and the logins that they become. A login is a credential that is marked as one.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::{Json, extract::State, http::StatusCode};
use delegator_core::{
    Caller, Command, CredentialId, Issuing, Person, Query, Scope, Terms, Timestamp, Token, View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Shared,
    extract::{Bearer, Body},
    rejection::Rejection,
};
use crate::{
    http::wire::{LinkRequest, PageLink},
    link::{LinkError, mint},
    problem::code::Code,
};

const LINK_LIFETIME: Duration = Duration::from_secs(10 * 60);
/// One more unused link voids the oldest.
const LINKS_MAX: usize = 64;
/// Anyone may send this body.
const CODE_BODY_BYTES_MAX: usize = 1024;
const LOGIN_SCOPES: [Scope; 3] = [Scope::Owner, Scope::Message, Scope::Wake];

/// The unused links. They are only in memory, so a restart voids them.
#[derive(Default)]
pub(super) struct Links(Mutex<VecDeque<Unused>>);

struct Unused {
    /// The code's hash, so that comparing takes no time that tells anything.
    code: CredentialId,
    expires: Timestamp,
    /// The login is issued as this caller, so revoking it voids its links.
    issuer: Caller,
    terms: Terms,
    person: Option<Person>,
}

impl Links {
    fn unused(&self) -> MutexGuard<'_, VecDeque<Unused>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, link: Unused) {
        let mut unused = self.unused();
        unused.push_front(link);
        unused.truncate(LINKS_MAX);
    }

    fn take(&self, code: CredentialId, now: Timestamp) -> Option<Unused> {
        let mut unused = self.unused();
        let position = unused.iter().position(|link| link.code == code && link.expires > now)?;
        unused.remove(position)
    }
}

/// Voids the unused links in a person's name, if the caller may revoke that person. A link is not in the
/// log, so the rules cannot.
pub(super) async fn void_links_of(shared: &Shared, caller: &Caller, person: &Person) {
    if shared.ledger.query(caller, Query::Administer).await.is_ok() {
        shared.links.unused().retain(|link| link.person.as_ref() != Some(person));
    }
}

pub(super) async fn link(
    State(shared): State<Arc<Shared>>,
    Bearer(issuer): Bearer,
    Body(LinkRequest { label, seconds, local, person, scopes }): Body<LinkRequest>,
) -> Result<Json<PageLink>, Rejection> {
    shared.require_owner(&issuer).await?;
    let View::Credential(own) = shared.ledger.query(&issuer, Query::Caller).await? else {
        return Err(LinkError::Rejected("only a credential can ask for a link".into()).into());
    };
    // Refused now, rather than on the phone that opens the link.
    let person = own.person_of_issue(person.as_ref())?;
    let scopes = if scopes.is_empty() { LOGIN_SCOPES.into() } else { scopes };
    let now = mint::now();
    let wanted = now.after(Duration::from_secs(seconds));
    let login_expires = own.terms.expires.map_or(wanted, |limit| limit.min(wanted));
    let terms = Terms { label, scopes, expires: Some(login_expires), ..own.terms };
    let (code, expires) =
        (Token::new(mint::id().to_string()), now.after(LINK_LIFETIME).min(login_expires));
    shared.links.add(Unused { code: code.credential(), expires, issuer, terms, person });
    // A fragment is never sent, so no proxy's log or link preview sees the code.
    let base = if local { &shared.door.url } else { &shared.door.page_url };
    Ok(Json(PageLink { url: format!("{base}/#code={}", code.expose()), expires }))
}

/// The code from a link's fragment.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LinkCode {
    #[schemars(length(max = 64))]
    code: String,
}

/// A login.
#[derive(Serialize, JsonSchema)]
pub(super) struct Login {
    /// Its bearer token, given only now.
    token: String,
}

pub(super) async fn redeem(
    State(shared): State<Arc<Shared>>,
    Body(LinkCode { code }): Body<LinkCode, CODE_BODY_BYTES_MAX>,
) -> Result<Json<Login>, Rejection> {
    let spent = || {
        let (why, hint) = ("this link has been used, or has expired", "Ask the hub for a new one.");
        Rejection::new(StatusCode::UNAUTHORIZED, Code::LinkSpent, why, hint)
    };
    let Unused { issuer, terms, person, .. } =
        shared.links.take(Token::new(code).credential(), mint::now()).ok_or_else(spent)?;
    let token = mint::token();
    let mut login = Issuing::new(token.credential(), terms);
    login.person = person;
    shared.ledger.execute(&issuer, Command::IssueLogin(login)).await?;
    Ok(Json(Login { token: token.expose().into() }))
}
