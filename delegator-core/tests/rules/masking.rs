//! No part of any secret survives masking, in any order or overlap.

use delegator_core::{
    Answer, Field, FieldKind, FieldOption, Question, SecretMask, testing::seeded,
};
use proptest::{collection::vec, prelude::*, sample::Index};

fn knowing(secrets: &[impl AsRef<str>]) -> SecretMask {
    let mut mask = SecretMask::default();
    let question = Question::new(vec![Field::new(FieldKind::Secret, "Password?")]);
    secrets.iter().for_each(|secret| mask.learn(&question, &Answer::of([secret.as_ref()])));
    mask
}

fn hidden(mask: &SecretMask, text: &str) -> String {
    let mut text = text.to_owned();
    mask.hide(&mut text);
    text
}

/// The right result, worked out a byte at a time.
fn expected(secrets: &[String], text: &str) -> String {
    let covers = |start: usize, at: usize| {
        let is_there = |secret: &String| text.as_bytes()[start..].starts_with(secret.as_bytes());
        secrets.iter().any(|secret| is_there(secret) && at < start + secret.len())
    };
    let (mut shown, mut was_covered) = (String::new(), false);
    for (at, character) in text.char_indices() {
        let is_covered = (0..=at).any(|start| covers(start, at));
        match (is_covered, was_covered) {
            (false, _) => shown.push(character),
            (true, false) => shown.push_str(Answer::SECRET),
            (true, true) => {}
        }
        was_covered = is_covered;
    }
    shown
}

proptest! {
    #![proptest_config(seeded(2048))]

    /// With three letters, secrets hold each other, overlap each other and overlap themselves.
    #[test]
    fn exactly_what_secrets_cover_is_hidden(
        secrets in vec("[abé]{3,7}", 1..5),
        pieces in vec((any::<Index>(), "[abé ]{0,4}"), 0..6),
    ) {
        let text: String = pieces.iter().flat_map(|(which, glue)| [&**which.get(&secrets), glue]).collect();
        let shown = hidden(&knowing(&secrets), &text);
        prop_assert_eq!(&shown, &expected(&secrets, &text));
        prop_assert!(secrets.iter().all(|secret| !shown.contains(secret)));
        let reversed: Vec<_> = secrets.iter().rev().collect();
        prop_assert_eq!(hidden(&knowing(&reversed), &text), shown);
    }

    #[test]
    fn a_secret_is_hidden_inside_json(secret in "x[a\"\\\\\n\t\u{1}\u{8}\u{c}é]{2,6}x") {
        let input = serde_json::json!({ "key": secret }).to_string();
        prop_assert_eq!(hidden(&knowing(&[secret]), &input), r#"{"key":"[secret]"}"#);
    }
}

#[test]
fn a_secret_that_is_cut_short_or_put_in_a_diff_is_hidden() {
    let mask = knowing(&["admin-Xk93", "line one\nline two\n"]);
    assert_eq!(hidden(&mask, "+line one\n+line two\n"), "+[secret]\n+[secret]\n");
    let cases = [
        ("no match for admin-Xk…", "no match for [secret]"),
        ("no match for line …", "no match for [secret]"),
        ("it was asked by the admin", "it was asked by the admin"),
    ];
    for (detail, shown) in cases {
        let mut detail = detail.to_owned();
        mask.hide_in_excerpt(&mut detail);
        assert_eq!(detail, shown);
    }
}

#[test]
fn a_listed_option_is_public() {
    let options = vec![FieldOption { label: "prod".into(), description: String::new() }];
    let question = Question::new(vec![Field { options, ..Field::new(FieldKind::Secret, "Key?") }]);
    let mut mask = SecretMask::default();
    mask.learn(&question, &Answer::of(["prod"]));
    assert!(mask.is_empty());
}
