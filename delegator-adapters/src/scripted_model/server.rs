//! The server, and the script that it works through.

use std::{
    collections::{BTreeMap, VecDeque},
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::{StatusCode, Uri, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};

use super::{
    ModelRequest, Step,
    api::{Api, Part},
    request,
    step::{Kind, Tool},
};

const REQUEST_BYTES_MAX: usize = 64 * 1024 * 1024;

/// A running server. It has a thread of its own, needs no runtime, and stops when dropped.
pub struct ScriptedModel {
    address: SocketAddr,
    shared: Arc<Shared>,
    _stop: oneshot::Sender<()>,
}

#[derive(Default)]
struct Shared {
    /// The steps left for the main thread, and for each sub-agent under its call.
    scripts: Mutex<BTreeMap<Option<String>, VecDeque<Step>>>,
    requests: watch::Sender<Vec<ModelRequest>>,
}

/// Why a request gets no text or call.
enum Halt {
    Status(u16),
    Refusal,
}

impl ScriptedModel {
    /// Listens on a free loopback port, with an empty script.
    ///
    /// # Errors
    ///
    /// If there is no port or thread to be had.
    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let shared = Arc::<Shared>::default();
        let routes = Router::new()
            .route("/{*path}", post(respond).fallback(StatusCode::NOT_FOUND))
            .layer(DefaultBodyLimit::max(REQUEST_BYTES_MAX))
            .with_state(Arc::clone(&shared));
        let (stop, stopped) = oneshot::channel();
        std::thread::Builder::new().name("scripted-model".into()).spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
                tokio::select! {
                    served = axum::serve(tokio::net::TcpListener::from_std(listener)?, routes) => served,
                    _ = stopped => Ok(()),
                }
            })
        })?;
        Ok(Self { address, shared, _stop: stop })
    }

    /// Its address, as `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Adds steps to the end of the main thread's script, at any time.
    pub fn play(&self, steps: impl IntoIterator<Item = Step>) {
        self.shared.scripts().entry(None).or_default().extend(steps);
    }

    /// Drops every step that no request has taken yet.
    pub fn clear(&self) {
        self.shared.scripts().values_mut().for_each(VecDeque::clear);
    }

    /// Every request that took a step, oldest first. Side requests, such as for a title, take none.
    pub fn requests(&self) -> Vec<ModelRequest> {
        self.shared.requests.borrow().clone()
    }

    /// Waits until there have been this many [`requests`](Self::requests).
    pub async fn requested(&self, count: usize) {
        // It cannot fail: this model holds the sender.
        let _ = self.shared.requests.subscribe().wait_for(|seen| seen.len() >= count).await;
    }

    /// What the model was last given as the result of a tool call.
    pub fn result_of(&self, call: &str) -> Option<String> {
        self.requests().iter().rev().find_map(|request| request.result_of(call))
    }

    /// How often the main thread's last request holds this text; see [`ModelRequest::count`].
    pub fn count(&self, text: &str) -> usize {
        let last = self.requests().into_iter().rfind(|request| request.sub_agent.is_none());
        last.map_or(0, |request| request.count(text))
    }
}

impl Shared {
    fn scripts(&self) -> MutexGuard<'_, BTreeMap<Option<String>, VecDeque<Step>>> {
        self.scripts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take_step(&self, api: Api, body: Value) -> (ModelRequest, Step) {
        let mut scripts = self.scripts();
        let is_given =
            |call: &&String| api.tasks(&body).any(|given| request::count(given, &task(call)) > 0);
        let sub_agent = scripts.keys().flatten().find(is_given).cloned();
        let step = scripts.get_mut(&sub_agent).and_then(VecDeque::pop_front);
        let request = ModelRequest { api, body: Arc::new(body), sub_agent };
        self.requests.send_modify(|requests| requests.push(request.clone()));
        (request, step.unwrap_or_else(|| Step::say("Done.")))
    }

    /// The parts of the response.
    async fn perform(&self, step: Step, request: &ModelRequest) -> Result<Vec<Part>, Halt> {
        let (mut parts, mut left) = (Vec::new(), vec![step]);
        while let Some(Step(kind)) = left.pop() {
            match kind {
                Kind::Say(text) => parts.push(Part::Text(text)),
                // Claude shows the owner its plan file, and refuses a plan in the call.
                Kind::Call { call, tool: Tool::Plan(content) } if request.api == Api::Messages => {
                    let path = request::plan_file(request.body()).ok_or(Halt::Status(400))?.into();
                    let propose = Step::raw(&call, "ExitPlanMode", json!({}));
                    self.scripts()
                        .entry(request.sub_agent.clone())
                        .or_default()
                        .push_front(propose);
                    parts.push(Part::Call(format!("{call}_file"), Tool::Write { path, content }));
                }
                Kind::Call { call, tool } => parts.push(Part::Call(call, tool)),
                Kind::Spawn { call, steps } => {
                    self.scripts().insert(Some(call.clone()), steps.into());
                    let task = task(&call);
                    parts.push(Part::Call(call, Tool::Spawn { task }));
                }
                Kind::Together(steps) => left.extend(steps.into_iter().rev()),
                Kind::Fail(status) => return Err(Halt::Status(status)),
                Kind::Refuse => return Err(Halt::Refusal),
                Kind::Stall(gate, step) => {
                    gate.opened().await;
                    left.push(*step);
                }
                Kind::Compute(decide) => left.push(decide(request)),
            }
        }
        Ok(parts)
    }
}

/// A sub-agent's requests are known by the task that it was given.
fn task(call: &str) -> String {
    format!("Carry out the scripted task <{call}>.")
}

async fn respond(State(shared): State<Arc<Shared>>, uri: Uri, body: Bytes) -> Response {
    let Some(api) = Api::of(uri.path()) else { return StatusCode::NOT_FOUND.into_response() };
    let Ok(body) = serde_json::from_slice::<Value>(&body) else {
        return failure(400, "the request is not JSON");
    };
    let model = body["model"].clone();
    let parts = if api.takes_step(&body) {
        let (request, step) = shared.take_step(api, body);
        shared.perform(step, &request).await
    } else {
        Ok(vec![Part::Text("Scripted.".into())])
    };
    let events = match parts {
        Ok(parts) => api.stream(parts, &model),
        Err(Halt::Refusal) => api.refusal(),
        Err(Halt::Status(status)) => return failure(status, "scripted failure"),
    };
    match events {
        Ok(events) => ([(CONTENT_TYPE, "text/event-stream")], events).into_response(),
        Err(missing) => {
            failure(400, &format!("the script has this agent {missing}, which it cannot"))
        }
    }
}

fn failure(status: u16, message: &str) -> Response {
    let error = json!({"type": "invalid_request_error", "code": status, "message": message});
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, Json(json!({"type": "error", "error": error}))).into_response()
}
