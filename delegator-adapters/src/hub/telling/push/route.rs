//! The route by which a login turns its pushes on and off. Each login has one subscription at most.

use std::{io, sync::Arc};

use axum::{Json, extract::State, http::StatusCode};
use delegator_core::{Credential, CredentialId, Need, Query};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Pusher,
    subscriptions::{PushChoices, PushMessage, SUBSCRIPTIONS_MAX, Subscriber, Subscription},
};
use crate::{
    hub::{
        Shared,
        extract::{Bearer, Body},
        rejection::Rejection,
    },
    link::typed,
    problem::code::Code,
};

const BODY_BYTES_MAX: usize = 64 * 1024;

/// What to do about the caller's pushes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(in crate::hub) enum PushRequest {
    /// Only say how they stand.
    Look {},
    /// Push to this browser, in place of any other that the caller had.
    Subscribe(Subscription),
    /// Push no more.
    Unsubscribe {},
    /// Send one now, to show that they arrive.
    Test {},
}

/// How the caller's pushes stand.
#[derive(Serialize, JsonSchema)]
pub(in crate::hub) struct PushStatus {
    /// The hub's public key, in base64url, for the browser to subscribe with.
    key: String,
    /// Where they go; none if they are off.
    endpoint: Option<String>,
    /// What the owner chose; none if they are off.
    choices: Option<PushChoices>,
    /// Why the last one failed, if it did.
    failure: Option<String>,
}

fn refuse(why: impl ToString, hint: &str) -> Rejection {
    Rejection::new(StatusCode::CONFLICT, Code::PushRefused, why, hint)
}

pub(in crate::hub) async fn manage(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Body(request): Body<PushRequest, BODY_BYTES_MAX>,
) -> Result<Json<PushStatus>, Rejection> {
    shared.ledger.query(&caller, Query::Replier).await?;
    let Credential { id: login, .. } = typed(shared.ledger.query(&caller, Query::Caller).await?)?;
    let pusher = shared.pusher.as_ref().ok_or_else(|| {
        refuse("this hub keeps no push subscriptions", "Its program can name a file for them.")
    })?;
    let unusable = |error| pusher.unusable(&error);
    match request {
        PushRequest::Look {} => {}
        PushRequest::Subscribe(subscription) => pusher.subscribe(login, subscription).await?,
        PushRequest::Unsubscribe {} => {
            let removed =
                pusher.change(|kept| kept.all.extract_if(.., |it| it.login == login).count() > 0);
            removed.await.map_err(unusable)?;
        }
        PushRequest::Test {} => {
            let kept = pusher.subscribers().await.map_err(unusable)?;
            let own =
                kept.of(login).ok_or_else(|| refuse("pushes are off", "Turn them on first."))?;
            let (card, title, body) =
                (String::new(), "Pushes reach this device".into(), String::new());
            pusher.push(&kept.key, own, PushMessage { card, title, body }).await;
        }
    }
    let kept = pusher.subscribers().await.map_err(unusable)?;
    let own = kept.of(login);
    Ok(Json(PushStatus {
        key: kept.key.public(),
        endpoint: own.map(|own| own.subscription.endpoint.clone()),
        choices: own.map(|own| own.subscription.choices.clone()),
        failure: own.and_then(|own| own.failure.clone()),
    }))
}

impl Pusher {
    async fn subscribe(
        &self,
        login: CredentialId,
        mut subscription: Subscription,
    ) -> Result<(), Rejection> {
        let prepared = self.services.prepare(&subscription, Vec::new());
        prepared.map_err(|why| refuse(why, "Nothing was saved. Try another browser."))?;
        let needs = &mut subscription.choices.needs;
        *needs = Need::ALL.iter().copied().filter(|need| needs.contains(need)).collect();
        self.forget_ended_logins().await.map_err(|error| self.unusable(&error))?;
        self.begin_watching().await?;
        let kept = self.change(|kept| {
            // A browser that has signed in anew must not be told everything twice.
            let endpoint = &subscription.endpoint;
            kept.all.retain(|it| it.login != login && it.subscription.endpoint != *endpoint);
            let has_room = kept.all.len() < SUBSCRIPTIONS_MAX;
            kept.all.extend(has_room.then_some(Subscriber { login, subscription, failure: None }));
            has_room
        });
        kept.await.map_err(|error| self.unusable(&error))?.of(login).map(drop).ok_or_else(|| {
            let why = format!("{SUBSCRIPTIONS_MAX} browsers get pushes already");
            refuse(why, "Nothing was saved. Revoke the logins that are unused.")
        })
    }

    fn unusable(&self, error: &io::Error) -> Rejection {
        let why = format!("the hub cannot use {}: {error}", self.kept);
        refuse(why, "Put that right, or remove it and turn pushes on again in each browser.")
    }
}
