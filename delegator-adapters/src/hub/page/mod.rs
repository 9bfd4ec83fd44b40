//! The inbox page's files, embedded as they are written. They hold no data, so they need no login.

use axum::{Router, body::Bytes, http::header, routing::get};
use delegator_core::TextKind;

/// Each file at its own path, and two that belong at the root: a service worker serves only what is under it.
macro_rules! embedded {
    ($($name:literal,)*) => {[
        ("/", &include_bytes!("index.html")[..]),
        ("/worker.js", include_bytes!("worker/worker.js")),
        $((concat!("/", $name), include_bytes!($name)),)*
    ]};
}

pub(super) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let files = embedded![
        "alerts.js",
        "api.js",
        "attempts.js",
        "base.css",
        "cards.css",
        "cards/action.js",
        "cards/bridge.js",
        "cards/composer.js",
        "cards/entry.js",
        "cards/field.js",
        "cards/frame.js",
        "cards/permission.js",
        "cards/question.js",
        "cards/receipts.js",
        "cards/record.js",
        "cards/row.js",
        "cards/sent.js",
        "cards/session.js",
        "cards/start.js",
        "cards/steps.js",
        "cards/stop.js",
        "commands.js",
        "dom.js",
        "drafts.js",
        "feed.js",
        "icon-192.png",
        "icon-512.png",
        "icon.svg",
        "input/fields.js",
        "input/guard.js",
        "input/keys.js",
        "input/steady.js",
        "machine.js",
        "main.js",
        "manifest.json",
        "push.js",
        "text/markdown.js",
        "text/text.css",
        "text/verbatim.js",
        "views/board.js",
        "views/conversation.js",
        "views/history.js",
        "views/inbox.js",
        "views/notifications.js",
        "views/queue.js",
        "views/sessions.js",
        "views/settings.js",
        "views/transcript.js",
        "views/views.css",
        "words.js",
    ];
    let written = files.map(|(path, bytes)| (path, Bytes::from_static(bytes)));
    let generated = ("/invisible.js", invisible_characters().into());
    written.into_iter().chain([generated]).fold(Router::new(), |router, (path, bytes)| {
        let kind = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("json") => "application/manifest+json",
            Some("png") => "image/png",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], bytes.clone())))
    })
}

/// The module that `invisible.d.ts` declares, so that the page goes by the core's own list.
fn invisible_characters() -> String {
    let export = |name: &str, kind: TextKind| {
        let ranges = kind.invisible().map(|range| {
            format!("{}-{}", range.start().escape_unicode(), range.end().escape_unicode())
        });
        format!("export const {name} = /((?:(?![\\n\\t])[{}])+)/u;\n", ranges.collect::<String>())
    };
    export("HIDDEN_IN_PROSE", TextKind::Prose) + &export("HIDDEN_IN_CODE", TextKind::Code)
}
