//! Web Push, from the page's settings to the notification. Only the push service is a stand-in: a browser
//! that is offline has none to subscribe to or to hear from.

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    driver::Browser,
    rig::Rig,
    stand_in::{AUTH, PRIVATE_KEY, PUBLIC_KEY, StandIn},
    support::World,
    web::http,
};

/// The message in section 5 of RFC 8291.
const EXAMPLE: &str = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6Tlz\
    AC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN";
const SHOWN: &str = "navigator.serviceWorker.ready.then((worker) => worker.getNotifications())\
    .then((all) => all.map(({title, body, data}) => [title, body, data]))";

/// A browser that is signed in, shows its settings, and subscribes to the stand-in.
fn with_stand_in(world: &World, stand_in: &StandIn) -> Browser {
    let browser = Browser::start();
    let subscribing = format!(
        "const subscription = {{ ...{0}, toJSON: () => ({0}), unsubscribe: async () => delete sessionStorage.subscribedKey }};
        PushManager.prototype.getSubscription = async () => sessionStorage.subscribedKey ? subscription : null;
        PushManager.prototype.subscribe = async (options) => (sessionStorage.subscribedKey = options.applicationServerKey, subscription);
        {1}",
        stand_in.subscription("/phone"),
        include_str!("push_receiver.js"),
    );
    let source = format!("(() => {{ if (window.PushManager) {{ {subscribing} }} }})()");
    browser.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source }));
    browser.devtools("Browser.grantPermissions", json!({ "permissions": ["notifications"] }));
    browser.sign_in(world);
    browser.open("settings");
    browser
}

fn open(browser: &Browser, message: Value) -> Value {
    browser.eval(&format!("openPush({message}, '{PUBLIC_KEY}', '{PRIVATE_KEY}', '{AUTH}')"))
}

#[test]
fn a_push_is_encrypted_as_the_rfc_says_arrives_once_and_is_shown_with_no_tab_open() {
    let rig = Rig::new("claude");
    let stand_in = StandIn::serving(&rig);
    let browser = with_stand_in(&rig, &stand_in);
    browser.click("label", "The agent's words too");
    browser.click("label", "Finished turns");
    browser.click("button", "Turn on pushes");
    browser.find("[role=status]", "On. This device");
    let example = open(&browser, EXAMPLE.into());
    assert_eq!(example["text"], "When I grow up, I want to be a watermelon");

    browser.go("about:blank");
    rig.model.play([Step::run("make", "touch made"), Step::run("again", "touch secret-plan")]);
    let _run = rig.ready(&["Begin."]);
    let asked = rig.next_pending();
    let push = stand_in.pushes("/phone", 1).remove(0);
    // A page that is no inbox, because WebCrypto needs one.
    browser.go(&format!("{}/manifest.json", rig.hub_url()));
    let opened = open(&browser, json!(push.body));
    assert_eq!(
        [&opened["sizes"], &opened["delimiter"]],
        [&example["sizes"], &example["delimiter"]]
    );
    assert_eq!(push.headers["content-encoding"], "aes128gcm");
    let claims = browser.eval(&format!(
        "verifyPush('{}', sessionStorage.subscribedKey)",
        push.headers["authorization"]
    ));
    assert_eq!(claims["aud"], stand_in.origin);

    browser.go("about:blank");
    browser.devtools("ServiceWorker.enable", json!({}));
    browser.devtools("ServiceWorker.stopAllWorkers", json!({}));
    let delivery =
        json!({ "origin": rig.hub_url(), "registrationId": "0", "data": opened["text"] });
    browser.devtools("ServiceWorker.deliverPushMessage", delivery);
    browser.go(&format!("{}/#inbox/{asked}", rig.hub_url()));
    browser.until(&format!("{SHOWN}.then((all) => all.length > 0)"));
    assert_eq!(browser.eval(SHOWN), json!([["Permission for claude", "touch made", asked]]));
    browser.until(&format!("document.activeElement.dataset.id === '{asked}'"));

    // From now on a push says nothing, and a new login carries that choice on.
    browser.open("settings");
    browser.click("label", "Nothing");
    browser.click("button", "Save");
    browser.find(".problem", "Saved.");
    let earlier = browser.eval("localStorage['delegator.token']");
    browser.go("about:blank");
    browser.go(&rig.link(&["--label", "again"]));
    // Until the link is traded, the check below would find the earlier login's subscription.
    browser.until(&format!("localStorage['delegator.token'] !== {earlier}"));
    browser.until("localStorage['delegator.push'] !== undefined && fetch('/v1/push', {method: 'POST', body: '{\"look\":{}}', \
        headers: {authorization: `Bearer ${localStorage['delegator.token']}`}}).then((reply) => reply.json()).then(({endpoint}) => !!endpoint)");
    rig.json(&["permissions", "allow", &asked]);
    let (next, pushes) = (rig.next_pending(), stand_in.pushes("/phone", 2));
    let said: Value =
        serde_json::from_str(open(&browser, json!(pushes[1].body))["text"].as_str().unwrap())
            .unwrap();
    assert_eq!(
        (pushes.len(), said),
        (2, json!({ "card": next, "title": "Something needs you", "body": "" }))
    );

    rig.revoke("again");
    browser.until(&format!(
        "{SHOWN}.then((all) => all.length === 0 && !sessionStorage.subscribedKey)"
    ));
}

/// No driver can press a notification, so the worker's own source is given that event.
#[test]
fn pressing_a_notification_opens_its_card() {
    let world = World::new();
    let browser = Browser::signed_in(&world);
    let source = http()
        .get(format!("{}/worker.js", world.hub_url()))
        .call()
        .unwrap()
        .into_body()
        .read_to_string()
        .unwrap();
    let press = |pages: &str| {
        browser.eval(&format!(
            "new Promise((done) => {{ const on = {{}};
            const self = {{ addEventListener: (type, handle) => on[type] = handle, clients: {{ matchAll: async () => {pages}, openWindow: done }} }};
            {source}
            on.notificationclick({{ notification: {{ data: 'abcd1234', close() {{}} }}, waitUntil() {{}} }}); }})"
        ))
    };
    assert_eq!(press("[]"), "/#inbox/abcd1234");
    browser.open("settings");
    press(
        "[{ postMessage: (data) => navigator.serviceWorker.dispatchEvent(new MessageEvent('message', { data })), focus: done }]",
    );
    browser.find("main", "What you were told of no longer needs you.");
}
