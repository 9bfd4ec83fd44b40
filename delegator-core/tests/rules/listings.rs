//! A listing is narrowed first and limited afterwards, and pages back to the first row.

use delegator_core::{
    Command, Listed, Listing, Page, Query, Refusal, SessionView,
    limits::PAGE_ITEMS_MAX,
    testing::{self, Running, Scenario},
};

use crate::scene::*;

const BUSY: usize = PAGE_ITEMS_MAX + 30;

/// Runs a session named `api`, which asks once, writes to the owner and ends.
fn run_api(scene: &mut Scenario, project: &str) -> Running {
    let mut identity = testing::identity("api");
    identity.profile.project = project.parse().unwrap();
    let api = scene.begin(identity).unwrap();
    scene.ask(&api, testing::question());
    let mut mail = send("done", "owner", false);
    if let Command::Send { project: sent_in, .. } = &mut mail.command {
        *sent_in = project.parse().unwrap();
    }
    scene.given(&api.agent, mail);
    scene.given(&api.bridge, exit());
    api
}

fn quiet_blog_and_busy_shop() -> (Scenario, Running) {
    let mut scene = Scenario::default();
    let quiet = run_api(&mut scene, "blog");
    (0..BUSY).for_each(|_| drop(run_api(&mut scene, "shop")));
    (scene, quiet)
}

fn named(project: &str) -> Query {
    Query::Session { name: "api".into(), project: project.parse().ok() }
}

#[test]
fn a_busy_project_hides_nothing_of_a_quiet_one() {
    let (mut scene, quiet) = quiet_blog_and_busy_shop();
    let blog = issue(&mut scene, &owner(), "blog", Some("blog")).1;
    let id = quiet.transport.session;

    assert_eq!(read::<SessionView>(&scene, &owner(), named("blog")).unwrap().id, id);
    let elsewhere = read::<SessionView>(&scene, &owner(), named("docs"));
    assert!(matches!(elsewhere, Err(Refusal::AmbiguousSession { .. })), "{elsewhere:?}");
    let sessions: Vec<SessionView> = read(&scene, &blog, Query::Sessions { ended: true }).unwrap();
    assert_eq!(sessions.iter().map(|session| session.id).collect::<Vec<_>>(), [id]);
    for (what, messages) in [(Listed::Requests, false), (Listed::Messages, true)] {
        let (mut of_project, mut of_session) = (Listing::of(what), Listing::of(what));
        of_project.project = "blog".parse().ok();
        of_session.session = Some(id);
        let queries = [
            (&blog, Query::Recent { messages, before: None }),
            (&owner(), Query::List(of_project)),
            (&owner(), Query::List(of_session)),
        ];
        for (caller, query) in queries {
            let page: Page = read(&scene, caller, query).unwrap();
            let listed = page.records.iter().map(|record| record.session.as_ref().unwrap().id);
            assert_eq!((listed.collect(), page.earlier), (vec![id], None));
        }
    }
}

#[test]
fn paging_back_lists_each_session_once_however_often_it_was_resumed() {
    let (mut scene, _) = quiet_blog_and_busy_shop();
    let ada = scene.start("ada");
    scene.given(&ada.bridge, exit());
    for _ in 0..BUSY {
        let again = scene.begin(resuming(&ada)).unwrap();
        scene.given(&again.bridge, exit());
    }
    let (mut listing, mut sizes) = (Listing::of(Listed::Sessions), Vec::new());
    loop {
        let page: Vec<SessionView> = read(&scene, &owner(), Query::List(listing.clone())).unwrap();
        let Some(lowest) = page.iter().map(|session| session.seq).min() else { break };
        listing.before = Some(lowest);
        sizes.push(page.len());
    }
    assert_eq!(sizes, [PAGE_ITEMS_MAX, BUSY + 2 - PAGE_ITEMS_MAX]);
}

#[test]
fn a_credential_lists_no_other_project() {
    let mut scene = Scenario::default();
    let blog = issue(&mut scene, &owner(), "blog", Some("blog")).1;
    for what in Listed::ALL {
        let mut listing = Listing::of(*what);
        listing.project = "shop".parse().ok();
        let listed = read::<delegator_core::View>(&scene, &blog, Query::List(listing));
        assert_eq!(listed, Err(Refusal::OutsideProject { project: "blog".parse().unwrap() }));
    }
}
