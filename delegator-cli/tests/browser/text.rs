//! An agent's text stays text.

use delegator_adapters::provider::scripted::Step;
use delegator_core::{Action, Ask, Choice, FileChange, Permission, Reach, is_deceptive};
use serde_json::json;

use crate::{
    driver::Browser,
    scripts::{agent, ask, permission, question},
    support::World,
};

const MARKUP: &str = r#"<img src=x onerror="window.ran=1"><script>window.ran=1</script>"#;

#[test]
fn markup_is_shown_and_cannot_run() {
    let world = World::new();
    let file = FileChange {
        path: MARKUP.into(),
        change: "update".into(),
        diff: format!("@@\n-old\n+{MARKUP}\n"),
    };
    let tool = Action::Tool { name: MARKUP.into(), input: MARKUP.into() };
    let others = [
        Action::Files(vec![file]),
        Action::Plan(MARKUP.into()),
        Action::Access(MARKUP.into()),
        tool,
    ]
    .map(|action| {
        Ask::Permission(Permission {
            action,
            reason: Some(MARKUP.into()),
            choices: Vec::new(),
            passes_reason: false,
        })
    });
    let asks = [&[question(MARKUP), permission(MARKUP)][..], &others].concat();
    let _run = agent(&world, &[Step::Say(MARKUP.into()), Step::Ask(asks)], &["--name", MARKUP]);
    world.pending(6);

    let browser = Browser::signed_in(&world);
    for place in ["h2", "blockquote", "legend", "pre", "h3", ".added"] {
        browser.find(&format!("article {place}"), MARKUP);
    }
    browser.find(".removed", "-old");
    assert_eq!(
        [
            browser.count("article"),
            browser.count("main :is(img, script)"),
            browser.eval("window.ran")
        ],
        [json!(6), json!(0), json!(null)]
    );

    // Even a mistake in the page could not make markup of a string.
    let attempt = "(() => { try { document.body.innerHTML = '<b>'; } catch (error) { return error.name; } })()";
    assert_eq!(browser.eval(attempt), "TypeError");
    assert!(
        browser.call("/se/log", json!({ "type": "browser" })).to_string().contains("TrustedHTML")
    );
}

#[test]
fn nothing_can_hide_or_reorder_part_of_a_command() {
    let world = World::new();
    let hidden: String =
        ('\0'..=char::MAX).filter(|one| is_deceptive(*one) && !"\n\t".contains(*one)).collect();
    let command =
        format!("cp אב גד \u{202e}txt.sh\u{a0}\u{200d} {hidden}{}rm -r ~", "\n".repeat(99));
    let _run = agent(&world, &[Step::Say(hidden.clone()), ask(permission(&command))], &[]);
    world.next_pending();

    let browser = Browser::signed_in(&world);
    browser.find("pre", "U+202Etxt.shU+00A0 U+200D");
    let shown = browser.eval("document.querySelector('main').textContent");
    assert!(!shown.as_str().unwrap().contains(|one| hidden.contains(one)));
    // Right-to-left words would otherwise swap places.
    let lefts = browser.eval(
        "[3, 4, 6, 7].map((at) => { const range = new Range(), text = document.querySelector('pre > span').firstChild; \
        range.setStart(text, at); range.setEnd(text, at + 1); return range.getBoundingClientRect().left; })",
    );
    assert!(
        lefts.as_array().unwrap().iter().map(|left| left.as_f64().unwrap()).is_sorted(),
        "{lefts}"
    );
    let is_whole = "((pre, allow) => pre.scrollHeight <= pre.clientHeight && pre.getBoundingClientRect().bottom < allow.getBoundingClientRect().top)\
        (document.querySelector('pre'), document.querySelector('button.primary'))";
    assert_eq!(browser.eval(is_whole), true);
}

#[test]
fn markdown_is_laid_out_with_no_image_and_no_disguised_link() {
    let world = World::new();
    let said = "**Done**, see [the docs](https://evil.example/a) ![x](https://evil.example/x.png)\n\n\
        1. run `make`\n3. *then this*\n\n```\nrm  *a* <b>\n```";
    let _run = agent(&world, &[Step::Say(said.into()), ask(permission("echo **a** `b`"))], &[]);
    world.next_pending();

    let browser = Browser::signed_in(&world);
    for (place, text) in
        [("strong", "Done"), ("li code", "make"), ("li em", "then"), ("pre", "rm  *a* <b>")]
    {
        browser.find(&format!(".markdown {place}"), text);
    }
    browser.find(".markdown li", "3. then this");
    browser.find(".markdown", "the docs (https://evil.example/a) ![x](https://evil.example/x.png)");
    browser.find("article > .stack > .stack > pre", "echo **a** `b`");
    let links = "[...document.querySelectorAll('.markdown a')].map((link) => link.href === link.textContent)";
    assert_eq!((browser.eval(links), browser.count("main img")), (json!([true, true]), json!(0)));
}

#[test]
fn on_a_phone_a_wrapped_line_cannot_pass_for_a_new_one_and_a_rule_is_no_button() {
    let world = World::new();
    let command = format!("echo {} rm -r ~\nls", "harmless ".repeat(12));
    let Ask::Permission(mut request) = permission(&command) else { unreachable!() };
    let label = format!("Always allow commands that start with: {command}");
    request.choices.push(Choice { label: label.clone(), reach: Reach::Lasting });
    let _run = agent(&world, &[ask(Ask::Permission(request))], &[]);
    world.next_pending();

    let browser = Browser::signed_in(&world);
    browser.become_phone(375);
    let lines = "[...document.querySelectorAll('pre > span')].map((line) => \
        [line.offsetHeight > 30, getComputedStyle(line, '::before').content.startsWith('counter(line)')])";
    assert_eq!(browser.eval(lines), json!([[true, true], [false, true]]));
    browser.click("summary", "Allow for longer");
    browser.find(".rule", &label);
    assert_eq!(
        browser
            .eval("[...document.querySelectorAll('button')].every((one) => one.offsetHeight < 50)"),
        true
    );
}
