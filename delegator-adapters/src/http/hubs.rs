//! Which hub a call goes to: the only one, or whichever of a team's is active.

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use async_trait::async_trait;
use futures::{StreamExt, stream::FuturesUnordered};
use reqwest::{StatusCode, Url};
use tokio::time::{Instant, sleep};

use super::wire;
use crate::link::LinkError;

const HUBS_MAX: usize = 8;
/// A hub that is paused, or whose machine is gone, neither replies nor refuses. So while a reply is awaited,
/// the others are asked whether one has taken over: first after this long, and then this often.
const FIRST_LOOK: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_secs(3);
/// A hub's lease, and the time that a load balancer may take to find its successor.
const TAKEOVER_WAIT: Duration = Duration::from_secs(8);
const TAKEOVER_PAUSE: Duration = Duration::from_millis(200);

/// Finds a hub on this machine, whose port may change when it restarts.
#[async_trait]
pub trait Locate: Send + Sync {
    /// Its base URL. `needed` is false for a call that only waits for a change.
    ///
    /// # Errors
    ///
    /// If there is no hub, and none could or should be started.
    async fn url(&self, needed: bool) -> Result<String, LinkError>;
}

struct Fixed(Url);

#[async_trait]
impl Locate for Fixed {
    async fn url(&self, _needed: bool) -> Result<String, LinkError> {
        Ok(self.0.to_string())
    }
}

pub(super) struct Hubs {
    all: Vec<Arc<dyn Locate>>,
    /// The one to try first.
    likeliest: AtomicUsize,
    /// When a call first found none of them serving, unless one has served since.
    failing_since: Mutex<Option<Instant>>,
    is_remote: bool,
    pub(super) has_plain: bool,
    #[cfg_attr(not(feature = "tls"), allow(dead_code, reason = "only TLS loads certificates"))]
    pub(super) has_secure: bool,
}

impl Hubs {
    pub(super) fn local(hub: Arc<dyn Locate>) -> Self {
        let (likeliest, failing_since) = Default::default();
        Self {
            all: vec![hub],
            likeliest,
            failing_since,
            is_remote: false,
            has_plain: true,
            has_secure: false,
        }
    }

    pub(super) fn at(urls: &str, allow_plain_http: bool) -> Result<Self, LinkError> {
        // A path may have a comma of its own.
        let is_list = urls.matches("://").count() > 1
            || !urls.split_once("://").is_some_and(|(_, rest)| rest.contains('/'));
        let urls = urls.split(|character| is_list && character == ',').map(str::trim);
        let urls: Vec<_> =
            urls.map(|url| parse(url, allow_plain_http)).collect::<Result<_, _>>()?;
        if urls.len() > HUBS_MAX {
            return Err(LinkError::Rejected(format!("a team has at most {HUBS_MAX} addresses")));
        }
        let [has_plain, has_secure] =
            ["http", "https"].map(|it| urls.iter().any(|url| url.scheme() == it));
        let all = urls.into_iter().map(|url| Arc::new(Fixed(url)) as _).collect();
        let (likeliest, failing_since) = Default::default();
        Ok(Self { all, likeliest, failing_since, is_remote: true, has_plain, has_secure })
    }

    /// If it fails in the middle of a takeover, it says so only once that is over, so that the caller's next
    /// try finds a hub. Only the caller knows whether a command is safe to send again.
    pub(super) async fn call<T, Reply: Future<Output = Result<T, LinkError>>>(
        &self,
        http: &reqwest::Client,
        needed: bool,
        saves: bool,
        ask: impl Fn(String) -> Reply,
    ) -> Result<T, LinkError> {
        let result = self.ask_in_turn(http, needed, saves, ask).await;
        let failing_since = {
            let mut since = self.failing_since.lock().unwrap_or_else(PoisonError::into_inner);
            let is_failing = self.is_remote && result.as_ref().is_err_and(LinkError::is_transient);
            *since = is_failing.then(|| since.unwrap_or_else(Instant::now));
            *since
        };
        while failing_since.is_some_and(|since| since.elapsed() < TAKEOVER_WAIT)
            && self.only_stand_by(http).await
        {
            sleep(TAKEOVER_PAUSE).await;
        }
        result
    }

    /// Whether none serves yet, and a standby or a load balancer is there to say so.
    async fn only_stand_by(&self, http: &reqwest::Client) -> bool {
        let mut replies: FuturesUnordered<_> =
            (0..self.all.len()).map(|index| self.health(http, index)).collect();
        let mut stands_by = false;
        while let Some(status) = replies.next().await {
            match status {
                Some(StatusCode::OK) => return false,
                status => stands_by |= status == Some(StatusCode::SERVICE_UNAVAILABLE),
            }
        }
        stands_by
    }

    async fn health(&self, http: &reqwest::Client, index: usize) -> Option<StatusCode> {
        let base = self.all[index].url(false).await.ok()?;
        let health = http.get(format!("{}{}", base.trim_end_matches('/'), wire::HEALTH));
        Some(health.timeout(FIRST_LOOK).send().await.ok()?.status())
    }

    /// Until one takes the call. One that `saves` goes no further once it may have been saved.
    async fn ask_in_turn<T, Reply: Future<Output = Result<T, LinkError>>>(
        &self,
        http: &reqwest::Client,
        needed: bool,
        saves: bool,
        ask: impl Fn(String) -> Reply,
    ) -> Result<T, LinkError> {
        let (mut index, mut reasons) = (self.likeliest.load(Relaxed), Vec::new());
        if self.all.len() == 1 {
            return ask(self.all[0].url(needed).await?).await;
        }
        for _ in &self.all {
            let base = self.all[index].url(needed).await?;
            let (error, next) = tokio::select! {
                reply = ask(base.clone()) => match reply {
                    Err(error) if error.is_transient() => (error, (index + 1) % self.all.len()),
                    settled => return settled,
                },
                successor = self.successor(http, index) => {
                    (LinkError::Unknown(format!("no reply from the hub at {base}, and another has taken over")), successor)
                }
            };
            index = next;
            self.likeliest.store(index, Relaxed);
            match error {
                LinkError::Unknown(_) if saves => return Err(error),
                _ if error.to_string().contains(&base) => reasons.push(error.to_string()),
                _ => reasons.push(format!("{base}: {error}")),
            }
        }
        Err(LinkError::Unavailable(format!("no hub is serving: {}", reasons.join("; "))))
    }

    /// Resolves once another hub says that it serves, and the awaited one does not. Both say so if two
    /// addresses lead to one hub.
    async fn successor(&self, http: &reqwest::Client, awaited: usize) -> usize {
        let serves =
            async |index| (self.health(http, index).await? == StatusCode::OK).then_some(index);
        sleep(FIRST_LOOK).await;
        loop {
            let others = (0..self.all.len()).filter(|index| *index != awaited);
            let mut replies: FuturesUnordered<_> = others.map(&serves).collect();
            while let Some(reply) = replies.next().await {
                if let Some(other) = reply
                    && serves(awaited).await.is_none()
                {
                    return other;
                }
            }
            sleep(LOOK_EVERY).await;
        }
    }
}

fn parse(url: &str, allow_plain_http: bool) -> Result<Url, LinkError> {
    let reject = |why: &str| LinkError::Rejected(format!("the hub's address {url} {why}"));
    let parsed = Url::parse(url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let parsed = parsed.ok_or_else(|| reject("must start with https:// or http://"))?;
    let is_secure = parsed.scheme() == "https";
    if !is_secure && !allow_plain_http && !parsed.host_str().is_some_and(wire::is_loopback) {
        return Err(reject(
            "is plain HTTP beyond loopback; use https, or allow plain HTTP explicitly",
        ));
    }
    if is_secure && !cfg!(feature = "tls") {
        return Err(reject("needs a build with the `tls` feature"));
    }
    Ok(parsed)
}
