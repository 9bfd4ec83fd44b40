//! The routes that concern the machine that the hub runs on.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use axum::{Json, extract::State, http::StatusCode};
use delegator_core::{CredentialId, Device, LaunchId, SessionView};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Semaphore;

use super::{
    Shared,
    extract::{Bearer, Body},
    rejection::Rejection,
};
use crate::{
    link::{Link, LinkError, direct::Direct},
    problem::{Problem, code::Code},
    start::StartRequest,
};

/// Agents that start at the same time. Further requests wait their turn.
const STARTING_MAX: usize = 4;

/// The starts that are under way, or wait their turn.
pub(super) struct Starts {
    turns: Semaphore,
    launches: Mutex<Vec<LaunchId>>,
}

impl Starts {
    pub(super) fn new() -> Self {
        Self { turns: Semaphore::new(STARTING_MAX), launches: Mutex::default() }
    }

    fn launches(&self) -> MutexGuard<'_, Vec<LaunchId>> {
        self.launches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn run<T>(&self, launch: LaunchId, start: impl Future<Output = T>) -> T {
        self.launches().push(launch);
        let _turn = self.turns.acquire().await;
        let result = start.await;
        // Only one of them, since a retry may be under way too.
        self.launches().extract_if(.., |listed| *listed == launch).next();
        result
    }
}

/// What only a hub with a data folder knows and can do.
#[async_trait]
pub(crate) trait Host: Send + Sync {
    fn owner_credential(&self) -> Option<CredentialId>;

    fn allows_start(&self) -> bool;

    async fn start(
        &self,
        link: Arc<dyn Link>,
        request: StartRequest,
    ) -> Result<SessionView, Problem>;
}

/// The machine that the hub runs on.
#[derive(Serialize, JsonSchema)]
pub(super) struct HubMachine {
    /// Its name in the log.
    device: Device,
    /// Whether `/v1/start` is turned on.
    allows_start: bool,
    /// The credential in `owner.token`, as which the commands on that machine act.
    owner_credential: Option<CredentialId>,
    /// The `launch` of each start that is under way. One that is neither here nor in the log was not made.
    starting: Vec<LaunchId>,
}

pub(super) async fn describe(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
) -> Result<Json<HubMachine>, Rejection> {
    shared.require_owner(&caller).await?;
    Ok(Json(HubMachine {
        device: shared.machine.device.clone(),
        allows_start: shared.host.as_ref().is_some_and(|host| host.allows_start()),
        owner_credential: shared.host.as_ref().and_then(|host| host.owner_credential()),
        starting: shared.starts.launches().clone(),
    }))
}

pub(super) async fn start(
    State(shared): State<Arc<Shared>>,
    Bearer(caller): Bearer,
    Body(request): Body<StartRequest>,
) -> Result<Json<SessionView>, Rejection> {
    shared.require_owner(&caller).await?;
    let Some(host) = shared.host.clone().filter(|host| host.allows_start()) else {
        return Err(Rejection::new(
            StatusCode::FORBIDDEN,
            Code::StartNotAllowed,
            "this hub does not start agents",
            "Nothing was started. Its owner can turn on `allow_start` in its settings.",
        ));
    };
    // A phone's connection may drop at any moment, which must not leave a start half done.
    let starting = tokio::spawn(async move {
        let link = Direct::link(&shared.ledger, caller);
        shared.starts.run(request.launch, host.start(link, request)).await
    });
    let started = starting.await.map_err(|failure| LinkError::Unknown(failure.to_string()))?;
    started.map(Json).map_err(Rejection::of)
}
