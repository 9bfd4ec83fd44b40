//! One property of a form as one field of a question.

use std::collections::BTreeSet;

use delegator_core::{Field, FieldKind, FieldOption};
use serde_json::{Number, Value};

use super::schema::Property;
use crate::provider::shared::parse::shown;

/// The field, and the native value of each of its options.
pub(super) fn field(name: &str, property: &Property) -> Result<(Field, Vec<Value>), String> {
    let many = property.kind.as_deref() == Some("array");
    let listed = if many { property.items.as_deref() } else { Some(property) };
    let mut choices = listed.map(choices).unwrap_or_default();
    let kind = match property.kind.as_deref() {
        Some("string") if is_secret(property) && choices.is_empty() => FieldKind::Secret,
        _ if is_secret(property) => {
            return Err(format!("the form's secret field {name:?} is not plain text"));
        }
        _ if !choices.is_empty() && many => FieldKind::Many,
        _ if !choices.is_empty() => FieldKind::One,
        Some("boolean") => {
            choices = vec![(option("Yes"), true.into()), (option("No"), false.into())];
            FieldKind::One
        }
        Some("string") => FieldKind::Text,
        Some("integer") => FieldKind::Integer,
        Some("number") => FieldKind::Number,
        _ => return Err(format!("the form's field {name:?} is of a kind that is not carried")),
    };
    let (options, values) = choices.into_iter().unzip();
    let (header, prompt) = match &property.description {
        Some(description) => (heading(name, property), description.clone()),
        None => (String::new(), heading(name, property)),
    };
    Ok((Field { header, options, ..Field::new(kind, prompt + &hints(property)) }, values))
}

pub(super) fn heading(name: &str, property: &Property) -> String {
    property.title.as_deref().unwrap_or(name).to_owned()
}

/// Limits that a field cannot enforce, so the owner is shown them instead.
pub(super) fn hints(property: &Property) -> String {
    let number = |limit: &Option<Number>| limit.as_ref().map(Number::to_string);
    let hints = [
        ("format", property.format.clone()),
        ("pattern", property.pattern.clone()),
        ("minimum", number(&property.minimum)),
        ("maximum", number(&property.maximum)),
        ("minLength", number(&property.min_length)),
        ("maxLength", number(&property.max_length)),
        ("minItems", number(&property.min_items)),
        ("maxItems", number(&property.max_items)),
        ("default", property.default.as_ref().filter(|_| !is_secret(property)).map(shown)),
    ];
    let hints: Vec<_> =
        hints.into_iter().filter_map(|(name, hint)| Some(format!("{name} {}", hint?))).collect();
    if hints.is_empty() { String::new() } else { format!(" ({})", hints.join(", ")) }
}

pub(super) fn option(label: &str) -> FieldOption {
    FieldOption { label: label.to_owned(), description: String::new() }
}

fn is_secret(property: &Property) -> bool {
    property.format.as_deref() == Some("password") || property.write_only == Some(true)
}

fn choices(property: &Property) -> Vec<(FieldOption, Value)> {
    let titled = property.one_of.iter().chain(&property.any_of).flatten().filter_map(|entry| {
        Some((entry.value.as_ref()?, entry.title.as_ref(), entry.description.as_ref()))
    });
    let name =
        |index: usize| property.enum_names.as_ref()?.get(index).filter(|name| !name.is_empty());
    let listed = property.values.iter().flatten().enumerate();
    let listed = listed.map(|(index, value)| (value, name(index), None));
    let entries: Vec<_> = titled.chain(listed).collect();
    // An answer names its option by label, so titles serve only where no two are alike.
    let titles: BTreeSet<_> = entries.iter().filter_map(|(_, title, _)| *title).collect();
    let distinct = titles.len() == entries.len();
    entries
        .into_iter()
        .map(|(value, title, description)| {
            let label = title.filter(|_| distinct).cloned().unwrap_or_else(|| shown(value));
            let description = description.cloned().unwrap_or_default();
            (FieldOption { label, description }, value.clone())
        })
        .collect()
}
