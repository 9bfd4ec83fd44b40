//! Running the owner's command for each new thing in their inbox.

use std::time::Duration;

use delegator_core::Need;
use delegator_store::{Ledger, LedgerError};

use super::{news::News, notice::Notice};
use crate::os::shell;

const COMMAND_WAIT: Duration = Duration::from_secs(30);

pub(in crate::hub) struct Notifier {
    news: News,
    command: String,
    needs: Vec<Need>,
    url: String,
}

impl Notifier {
    pub(in crate::hub) async fn new(
        ledger: &Ledger,
        command: String,
        needs: Vec<Need>,
        url: &str,
    ) -> Result<Self, LedgerError> {
        Ok(Self { news: News::from_now(ledger).await?, command, needs, url: url.into() })
    }

    pub(in crate::hub) async fn run_during(self, serving: impl Future<Output = ()>) {
        let Self { news, command, needs, url } = self;
        let choose = move |item: &_| Notice::of(item, &url).filter(|it| needs.contains(&it.need));
        news.tell_during(serving, choose, move |notice| tell(command.clone(), notice)).await;
    }
}

/// It owns its command: a future that borrows from a closure cannot be shown to be `Send`.
async fn tell(command: String, notice: Notice) {
    let variables = [
        ("DELEGATOR_TITLE", &*shell::as_value(&notice.title)),
        ("DELEGATOR_SUMMARY", &shell::as_value(&notice.summary)),
        ("DELEGATOR_URL", &notice.url),
    ];
    let input = format!("{}\n", serde_json::json!(notice));
    match tokio::time::timeout(COMMAND_WAIT, shell::run(&command, &variables, input.as_bytes()))
        .await
    {
        Ok(Ok(status)) if status.success() => {}
        Ok(Ok(status)) => tracing::warn!("the notify command failed: {status}"),
        Ok(Err(error)) => tracing::warn!("the notify command cannot start: {error}"),
        Err(_) => tracing::warn!("the notify command was killed after {COMMAND_WAIT:?}"),
    }
}
