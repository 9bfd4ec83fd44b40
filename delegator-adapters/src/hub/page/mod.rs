//! The inbox page's files, embedded as they are written. They hold no data, so they need no login.

use axum::{Router, body::Bytes, http::header, routing::get};
use delegator_core::TextKind;

macro_rules! embedded {
    ($($name:literal,)*) => { [("/", include_str!("index.html")), $((concat!("/", $name), include_str!($name)),)*] };
}

pub(super) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let files = embedded![
        "alerts.js",
        "api.js",
        "base.css",
        "cards.css",
        "cards/bridge.js",
        "cards/composer.js",
        "cards/frame.js",
        "cards/permission.js",
        "cards/question.js",
        "cards/receipts.js",
        "cards/record.js",
        "cards/sent.js",
        "cards/session.js",
        "cards/steps.js",
        "cards/stop.js",
        "dom.js",
        "drafts.js",
        "feed.js",
        "icon.svg",
        "main.js",
        "views/board.js",
        "views/inbox.js",
        "views/records.js",
        "views/sessions.js",
        "views/settings.js",
        "words.js",
    ];
    let written = files.map(|(path, text)| (path, Bytes::from_static(text.as_bytes())));
    let generated = ("/invisible.js", invisible_characters().into());
    written.into_iter().chain([generated]).fold(Router::new(), |router, (path, text)| {
        let kind = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], text.clone())))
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
