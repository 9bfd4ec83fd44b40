//! Web Push: telling a browser that has no tab open.

mod endpoint;
pub(in crate::hub) mod route;
mod sealing;
mod service;
mod subscriptions;

use std::{io, pin::pin};

use delegator_core::{Credential, CredentialId, Query};
use delegator_store::{Ledger, LedgerError};
use futures::future::join_all;
use tokio::sync::{Mutex, Notify};

use self::{
    sealing::HubKey,
    service::{Failure, Services},
    subscriptions::{PushMessage, Subscriber, Subscribers},
};
use super::{news::News, notice::Notice};
use crate::{
    hub::{HubOptions, as_hub, keeping::Kept},
    link::mint,
};

pub(in crate::hub) struct Pusher {
    ledger: Ledger,
    kept: Box<dyn Kept>,
    services: Services,
    /// None until they have been read, or a key has been made.
    subscribers: Mutex<Option<Subscribers>>,
    /// Watching the inbox costs each commit a little, so that begins only with the first subscriber.
    news: Mutex<Watching>,
    has_news: Notify,
}

enum Watching {
    NotYet,
    Due(News),
    Begun,
}

impl Pusher {
    pub(in crate::hub) async fn new(
        ledger: &Ledger,
        kept: Box<dyn Kept>,
        options: &HubOptions,
    ) -> Self {
        // A damaged file must not keep the hub from serving. It is left as it is, and the page says so.
        let subscribers = Subscribers::load(&*kept)
            .await
            .inspect_err(|error| tracing::warn!("nothing is pushed: {kept}: {error}"))
            .unwrap_or_default();
        let has_subscribers = subscribers.as_ref().is_some_and(|found| !found.all.is_empty());
        let pusher = Self {
            ledger: ledger.clone(),
            kept,
            services: Services::new(options),
            subscribers: Mutex::new(subscribers),
            news: Watching::NotYet.into(),
            has_news: Notify::new(),
        };
        if has_subscribers && let Err(error) = pusher.begin_watching().await {
            tracing::warn!("nothing is pushed: {error}");
        }
        pusher
    }

    async fn begin_watching(&self) -> Result<(), LedgerError> {
        let mut watching = self.news.lock().await;
        if matches!(*watching, Watching::NotYet) {
            *watching = Watching::Due(News::from_now(&self.ledger).await?);
            self.has_news.notify_one();
        }
        Ok(())
    }

    pub(in crate::hub) async fn run_during(&self, serving: impl Future<Output = ()>) {
        let mut serving = pin!(serving);
        tokio::select! {
            biased;
            () = self.has_news.notified() => {}
            () = &mut serving => return,
        }
        let due = std::mem::replace(&mut *self.news.lock().await, Watching::Begun);
        let Watching::Due(news) = due else { return serving.await };
        news.tell_during(serving, |item| Notice::of(item, ""), |notice| self.tell(notice)).await;
    }

    /// The subscribers as they stand. The very first call makes the hub's key.
    async fn subscribers(&self) -> io::Result<Subscribers> {
        self.change(|_| false).await
    }

    /// `edit` says whether they are to be saved. If that fails, nothing changes.
    async fn change(&self, edit: impl FnOnce(&mut Subscribers) -> bool) -> io::Result<Subscribers> {
        let mut held = self.subscribers.lock().await;
        let kept = match held.clone() {
            None => Subscribers::load(&*self.kept).await?,
            held => held,
        };
        let is_new = kept.is_none();
        let mut next =
            kept.unwrap_or_else(|| Subscribers { key: HubKey::generate(), all: Vec::new() });
        if edit(&mut next) || is_new {
            next.save(&*self.kept).await?;
        }
        Ok(held.insert(next).clone())
    }

    /// Forgets those whose logins are revoked or have expired, and gives the credentials that still hold.
    async fn forget_ended_logins(&self) -> io::Result<Vec<Credential>> {
        // Whoever subscribes after this has a login that the listing below may lack.
        let before: Vec<_> = self.subscribers().await?.all.iter().map(|it| it.login).collect();
        let listed =
            self.ledger.query(&as_hub(), Query::Credentials).await.map_err(io::Error::other)?;
        let mut valid = Vec::<Credential>::try_from(listed).unwrap_or_default();
        valid.retain(|login| login.terms.expires.is_none_or(|expires| expires > mint::now()));
        let has_ended =
            |id: CredentialId| before.contains(&id) && valid.iter().all(|it| it.id != id);
        self.change(|kept| kept.all.extract_if(.., |it| has_ended(it.login)).count() > 0).await?;
        Ok(valid)
    }

    async fn tell(&self, notice: Notice) {
        // Just before each push, so that none leaves after a revocation.
        let found = async {
            io::Result::Ok((self.forget_ended_logins().await?, self.subscribers().await?))
        };
        let (logins, Subscribers { key, all }) = match found.await {
            Ok(found) => found,
            Err(error) => return tracing::warn!("a push was not sent: {error}"),
        };
        let may_see = |subscriber: &&Subscriber| {
            let login = logins.iter().find(|login| login.id == subscriber.login);
            login.is_some_and(|it| {
                it.terms.project.as_ref().is_none_or(|own| *own == notice.project)
            })
        };
        let mut pushes = Vec::new();
        for subscriber in all.iter().filter(may_see) {
            let message = subscriber.subscription.choices.message_for(&notice);
            pushes.extend(message.map(|message| self.push(&key, subscriber, message)));
        }
        join_all(pushes).await;
    }

    /// A push is tried once. A second try could reach the browser twice, and the inbox has everything.
    async fn push(&self, key: &HubKey, to: &Subscriber, message: PushMessage) {
        let failure = self.services.post(key, &to.subscription, &message).await.err();
        failure.iter().for_each(|failure| tracing::warn!("a push failed: {failure}"));
        let is_it = |kept: &Subscriber| kept.subscription.endpoint == to.subscription.endpoint;
        let noted = self.change(|kept| {
            let is_gone = matches!(failure, Some(Failure::Gone));
            if is_gone {
                kept.all.retain(|kept| !is_it(kept));
            } else if let Some(kept) = kept.all.iter_mut().find(|kept| is_it(kept)) {
                kept.failure = failure.as_ref().map(ToString::to_string);
            }
            is_gone
        });
        if let Err(error) = noted.await {
            tracing::warn!("cannot write {}: {error}", self.kept);
        }
    }
}
