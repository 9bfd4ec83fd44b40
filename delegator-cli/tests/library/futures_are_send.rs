//! Every public future can be given to `tokio::spawn`. Most of this test is that it compiles.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use delegator_adapters::{
    Link,
    bridge::{self, Bridge, Lease},
    client::HubClient,
    doctor::{self, Rehearsal},
    home::{Installation, Serving, TeamHub},
    hooks::HookReport,
    hub::Hub,
    mcp,
    start::{Candidate, Machine, Resumption, Started},
};
use delegator_core::{Command, RecordView};
use delegator_store::{
    Ledger, LedgerBuilder, MemoryStore,
    postgres::{Database, PostgresStore, Standby},
};

fn any<T>() -> T {
    unreachable!("these calls are only compiled")
}

fn spawnable(_: impl Future + Send) {}

/// Each call is awaited inside another future, because that is where a higher-ranked lifetime in
/// its own makes the compiler give up on `Send`.
macro_rules! calls {
    ($($(@[$only:meta])? $call:expr;)*) => {
        #[allow(dead_code, deprecated, reason = "it is only compiled, and covers every name")]
        fn compile() {
            $($(#[$only])? spawnable(async { let _ = $call.await; });)*
        }
        const CALLS: &[&str] = &[$(stringify!($call)),*];
    };
}

calls! {
    Ledger::open(MemoryStore::new());
    LedgerBuilder::open(any(), MemoryStore::new());
    Ledger::execute(any(), any(), any::<Command>());
    Ledger::query(any(), any(), any());
    Ledger::changed(any(), any(), any(), any());
    Ledger::wait(any(), any(), any(), any());
    Ledger::prove(any(), any(), any(), any());
    Ledger::close(any());
    Lease::open(any(), any());
    Bridge::attach(any(), tokio::io::empty(), tokio::io::sink(), async { String::new() });
    bridge::last_config(any(), any());
    bridge::reap(any(), any());
    bridge::reconcile(any(), any(), any(), any());
    Candidate::inspect(any(), any(), any());
    Candidate::present(any(), any(), any());
    Candidate::await_signal(any(), any(), |_| {});
    Candidate::start(any(), any(), |_| Ok(None));
    Candidate::start_as_owner(any(), any());
    Started::run(any(), drop);
    Machine::inspect(any(), any());
    Machine::start(any(), any(), any());
    Machine::reconcile(any(), any(), any());
    Machine::recover(any(), any());
    Machine::resume(any(), any(), any());
    Machine::lost(any(), any());
    Machine::settings_like(any(), any(), any());
    doctor::check(any(), any());
    @[cfg(unix)] doctor::check_terminal(any(), any(), any());
    Resumption::make_way(any(), any());
    Rehearsal::candidate(any(), any(), any());
    delegator_adapters::scripted_model::ScriptedModel::requested(any(), any());
    HookReport::send(any(), any(), any(), any(), any());
    mcp::serve_stdio(any());
    Hub::bind(any(), any());
    Hub::serve(any(), async {});
    HubClient::page_link(any(), any(), any(), any());
    HubClient::prove(any(), any());
    HubClient::stop_hub(any());
    Installation::connect(any());
    Installation::settings_like(any(), any(), any());
    Installation::start_on_request(any(), any(), any());
    Installation::client(any(), any());
    Installation::serve(any(), any());
    Installation::serve_in_background(any());
    Installation::restart_hub(any(), any());
    Installation::remove_spent_tokens(any(), any());
    Installation::stop_hub(any());
    Installation::run(any(), any(), any());
    Installation::run_in_background(any(), any());
    Installation::approve(any(), any(), any());
    Installation::start(any(), any(), any());
    Installation::resume_in_background(any(), any(), any(), any());
    @[cfg(unix)] Installation::run_in_terminal(any(), any(), any(), async { String::new() });
    @[cfg(unix)] Installation::run_alone(any(), any(), any(), async { String::new() });
    @[cfg(unix)] Installation::attach(any(), any(), any(), async { String::new() });
    Installation::await_release(any(), any());
    Installation::serve_mail_tools(any());
    Installation::preview_erasure(any(), any(), any(), any());
    Installation::erase(any(), any(), any(), any());
    Installation::rechain(any(), any());
    Serving::until(any(), async {});
    Installation::join_team(any(), any());
    Installation::join_team_in_background(any());
    TeamHub::until(any(), async {});
    HubClient::page_link_for(any(), any());
    Database::open(any());
    Standby::try_lead(any());
    Standby::lead(any());
    PostgresStore::open_ledger(any());
    PostgresStore::deposed(any());
    PostgresStore::keep_sealed(any(), any(), any());
    PostgresStore::sealed(any(), any());
    PostgresStore::keep_note(any(), any(), any());
    PostgresStore::note(any(), any());
    delegator_store::testing::conformance_of_two_handles(any::<[MemoryStore; 2]>());
    any::<Arc<dyn Link>>().read::<RecordView>(any());
    any::<Arc<dyn Link>>().find::<RecordView>(any(), any());
    any::<Arc<dyn Link>>().record(any());
    any::<Arc<dyn Link>>().read_until(any(), |_: &RecordView| true);
    any::<Arc<dyn Link>>().read_mail(any());
    any::<Arc<dyn Link>>().next_pending();
    any::<Arc<dyn Link>>().recipient(any(), any(), any());
    any::<Arc<dyn Link>>().candidates(any());
    any::<Arc<dyn Link>>().submit::<RecordView>(any());
    any::<Arc<dyn Link>>().submit_under::<RecordView>(any(), any());
    any::<Arc<dyn Link>>().execute_with_retries(any(), any());
    any::<Arc<dyn Link>>().settle(any(), any());
    any::<Arc<dyn Link>>().session_by_id(any());
    any::<Arc<dyn Link>>().stops();
    any::<Arc<dyn Link>>().queued_stops();
    any::<Arc<dyn Link>>().stop(any());
    any::<Arc<dyn Link>>().wake(any(), any());
    any::<Arc<dyn Link>>().timeline_start(any(), any());
    delegator_store::testing::assert_holds(any::<&MemoryStore>(), any());
    delegator_store::testing::conformance(async || MemoryStore::new());
}

#[test]
fn every_public_async_function_is_among_the_calls() {
    let calls: Vec<String> = CALLS.iter().map(|call| call.split_whitespace().collect()).collect();
    let mut names = BTreeSet::new();
    for library in ["store", "adapters"] {
        let listing = format!("../.ci/api/delegator-{library}.txt");
        let listing = Path::new(env!("CARGO_MANIFEST_DIR")).join(listing);
        for item in std::fs::read_to_string(listing).unwrap().split("pub async fn ").skip(1) {
            let path: Vec<_> =
                item.split(['(', '<']).next().unwrap().rsplit("::").take(2).collect();
            names.insert(match path[..] {
                [function, owner] => format!("{owner}::{function}"),
                _ => format!(".{}", path[0]),
            });
        }
    }
    assert!(names.contains("Hub::serve") && names.contains(".submit"), "{names:?}");
    names.retain(|name| {
        let starts = [format!("{name}("), format!("{name}::<")];
        !calls.iter().any(|call| starts.iter().any(|start| call.contains(start)))
    });
    assert!(names.is_empty(), "add a call of each: {names:?}");
}
