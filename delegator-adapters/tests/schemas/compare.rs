//! Walks a published schema beside the schema of our own types.

use std::collections::{BTreeMap, BTreeSet};

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::shape::{Shape, shapes};

/// A reason, and the requests or fields that are left unread for it.
///
/// A path reads `method.field[].inner`, with `(type=diff)` for one variant of a value and `*` for
/// each value of a map. It covers everything beneath it. `**.name` is that field anywhere.
pub(crate) type Ignored = (&'static str, &'static [&'static str]);

/// Schemas by the name of their request, and the document that their references point into.
pub(crate) struct Requests {
    pub(crate) document: Value,
    pub(crate) by_name: BTreeMap<String, Value>,
}

/// Collects the schemas of our own types.
#[derive(Default)]
pub(crate) struct Ours {
    generator: SchemaGenerator,
    by_name: BTreeMap<String, Value>,
}

impl Ours {
    /// Each variant of an enum of requests, under the name that serde knows it by.
    pub(crate) fn variants<T: JsonSchema>(mut self) -> Self {
        let schema = self.generator.subschema_for::<T>().to_value();
        let variants = shapes(&self.document(), &schema);
        self.by_name.extend(variants.into_iter().flat_map(|variant| variant.fields));
        self
    }

    /// A type that each of the requests so far is also parsed as.
    pub(crate) fn each_also<T: JsonSchema>(mut self) -> Self {
        let also = self.generator.subschema_for::<T>();
        self.by_name.values_mut().for_each(|schema| *schema = json!({"allOf": [schema, also]}));
        self
    }

    /// A type that a request rests on, and that is parsed apart from it.
    pub(crate) fn part<T: JsonSchema>(mut self, name: &str) -> Self {
        self.by_name.insert(name.into(), self.generator.subschema_for::<T>().to_value());
        self
    }

    /// One line for each thing that someone has to decide or mend.
    pub(crate) fn problems(&self, published: &Requests, ignored: &[Ignored]) -> Vec<String> {
        let mut walk = Walk {
            their_document: &published.document,
            our_document: &self.document(),
            unread: BTreeSet::new(),
            problems: BTreeSet::new(),
        };
        for (name, theirs) in &published.by_name {
            match self.by_name.get(name) {
                Some(ours) => walk.value(name, theirs, ours),
                None => drop(walk.unread.insert(name.clone())),
            }
        }
        let Walk { unread, mut problems, .. } = walk;
        for name in self.by_name.keys().filter(|name| !published.by_name.contains_key(*name)) {
            problems.insert(format!("{name}: we read it, and the schema has no such request"));
        }
        let patterns = || ignored.iter().flat_map(|(_, patterns)| *patterns);
        for path in unread.iter().filter(|path| !patterns().any(|pattern| covers(pattern, path))) {
            problems.insert(format!("{path}: neither read nor listed as ignored"));
        }
        for pattern in patterns().filter(|pattern| !unread.iter().any(|path| covers(pattern, path)))
        {
            problems
                .insert(format!("{pattern}: listed as ignored, but read or no longer published"));
        }
        problems.into_iter().collect()
    }

    #[track_caller]
    pub(crate) fn assert_fits(&self, published: &Requests, ignored: &[Ignored]) {
        let problems = self.problems(published, ignored);
        assert!(
            problems.is_empty(),
            "the types and the published schema differ; docs/providers.md says what to do:\n{}",
            problems.join("\n")
        );
    }

    fn document(&self) -> Value {
        json!({"$defs": self.generator.definitions()})
    }
}

fn covers(pattern: &str, path: &str) -> bool {
    match pattern.strip_prefix("**") {
        Some(ending) => path.ends_with(ending),
        None => path
            .strip_prefix(pattern)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', '('])),
    }
}

struct Walk<'a> {
    their_document: &'a Value,
    our_document: &'a Value,
    unread: BTreeSet<String>,
    problems: BTreeSet<String>,
}

impl Walk<'_> {
    fn value(&mut self, path: &str, theirs: &Value, ours: &Value) {
        let ours = shapes(self.our_document, ours);
        // A `Value` is shown or sent back whole, so nothing in it can be passed over.
        if ours.iter().any(|shape| shape.types.is_none() && shape.fields.is_empty()) {
            return;
        }
        let theirs = shapes(self.their_document, theirs);
        let has_variants = theirs.iter().filter(|shape| !shape.fields.is_empty()).count() > 1;
        for shape in &theirs {
            for kind in shape.types.iter().flatten() {
                if !ours.iter().any(|our| our.takes(kind)) {
                    self.problems
                        .insert(format!("{path}: the schema allows {kind}, and we do not"));
                }
            }
            if let Some(elements) = &shape.elements
                && let Some(ours) = ours.iter().find_map(|our| our.elements.as_ref())
            {
                self.value(&format!("{path}[]"), elements, ours);
            }
            if shape.takes("object") {
                self.variant(path, shape, &ours, has_variants);
            }
        }
    }

    /// Finds the struct, or the variant of our enum, that one of their objects is parsed as.
    fn variant(&mut self, path: &str, theirs: &Shape, ours: &[Shape], has_variants: bool) {
        let tag = theirs.tag(self.their_document);
        let path = match &tag {
            Some((name, Value::String(value))) if has_variants => format!("{path}({name}={value})"),
            _ => path.to_owned(),
        };
        let fits = |our: &&Shape| {
            our.takes("object") && our.tag(self.our_document).is_none_or(|ours| Some(ours) == tag)
        };
        match ours.iter().find(fits) {
            Some(ours) => self.object(&path, theirs, ours),
            None if theirs.fields.is_empty() => {}
            None => drop(self.unread.insert(path)),
        }
    }

    fn object(&mut self, path: &str, theirs: &Shape, ours: &Shape) {
        for name in ours.required.difference(&theirs.required) {
            self.problems.insert(format!("{path}.{name}: we require it, and the schema does not"));
        }
        for (name, field) in &theirs.fields {
            let path = format!("{path}.{name}");
            match ours.fields.get(name).or(ours.entries.as_ref()) {
                Some(ours) => self.value(&path, field, ours),
                None => drop(self.unread.insert(path)),
            }
        }
        if let (Some(theirs), Some(ours)) = (&theirs.entries, &ours.entries) {
            self.value(&format!("{path}.*"), theirs, ours);
        }
    }
}
