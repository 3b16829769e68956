//! Fields that a map must not have, must have, or cannot have together.

use super::path::Path;
use super::schema::{Schema, is_set};
use super::walk::{FIELDS_SHOWN, Walk, WalkMode};
use crate::diagnostic::{Diagnostic, Origin, closest, listing};
use crate::kube::schema::Release;
use crate::yaml::{Entry, Node, Text};

impl Walk {
    /// Gives the field that was probably meant.
    pub fn unknown_field<'s>(
        &mut self,
        Entry { key, .. }: &Entry,
        schema: &'s Schema,
        path: &Path,
        mode: WalkMode,
    ) -> Option<&'s str> {
        let (name, known) = (key.text.as_str(), schema.field_names());
        let near = closest(name, known.iter().copied());
        let holds_it = |field: &&&Text| {
            let field = schema.fields[**field].resolved();
            field.items.as_deref().map_or(field, Schema::resolved).fields.contains_key(name)
        };
        let inner: Vec<_> = known.iter().filter(holds_it).collect();
        let guess = match (near, path.outer_map_with(name)) {
            (Some(near), _) => Some(format!("did you mean `{near}`?")),
            _ if !inner.is_empty() => {
                Some(format!("check its indentation: it is a field of {}", listing(inner, 3)))
            }
            (_, Some(outer)) => Some(format!("check its indentation: it is a field of {outer}")),
            _ => None,
        };
        let message = format!("unknown field {}", Path::Field(path, schema, name));
        let error = Diagnostic::error(key.origin, message);
        self.problems.push(match guess {
            Some(hint) => error.hint(hint),
            None if self.is_newer && mode.is_built_in => Release::maybe_newer(error),
            None if known.is_empty() => error.hint("remove it: the schema allows no field here"),
            None => error.hint(format!("the fields here are {}", listing(known, FIELDS_SHOWN))),
        });
        near.map(|near| near.as_str())
    }

    /// The `misspelt` ones have had their error.
    pub fn required_fields(
        &mut self,
        map: &Node,
        named_at: Origin,
        schema: &Schema,
        path: &Path,
        mode: WalkMode,
        misspelt: &[&str],
    ) {
        let identity = ["apiVersion", "kind"].into_iter().filter(|_| schema.is_resource);
        for name in schema.required.iter().map(Text::as_str).chain(identity) {
            let entry = map.entries().iter().find(|entry| entry.key.text == name);
            let has_default = || schema.fields.get(name).is_some_and(|one| one.default.is_some());
            let (origin, hint) = match entry {
                Some(entry) if !mode.is_built_in || is_set(&entry.value) => continue,
                Some(entry) => (entry.key.origin.or(named_at), "give it a value"),
                None if misspelt.contains(&name) || (!mode.is_built_in && has_default()) => {
                    continue;
                }
                None => (named_at, "add it"),
            };
            self.problems
                .push(Diagnostic::error(origin, format!("{path} needs `{name}`")).hint(hint));
        }
    }

    pub fn exclusive_fields(&mut self, map: &Node, named_at: Origin, schema: &Schema, path: &Path) {
        let set = || map.entries().iter().filter(|entry| is_set(&entry.value));
        let mut exclusive =
            set().map(|entry| &entry.key).filter(|key| schema.exclusive.contains(&key.text));
        if let (Some(first), Some(second)) = (exclusive.next(), exclusive.next()) {
            let message = format!("{path} cannot have both `{}` and `{}`", first.text, second.text);
            self.problems.push(
                Diagnostic::error(second.origin, message)
                    .related(first.origin, "the other one")
                    .hint("remove one; a patch removes a field by setting it to null"),
            );
        }
        // A newer cluster may have a further choice.
        let counts = |entry: &Entry| {
            let is_empty_list = entry.value.as_seq().is_some_and(|items| items.is_empty());
            (schema.wants_one_of.contains(&entry.key.text) && !is_empty_list)
                || !schema.fields.contains_key(&entry.key.text)
        };
        if !schema.wants_one_of.is_empty() && !set().any(counts) {
            let message =
                format!("{path} needs one of {}", listing(&schema.wants_one_of, FIELDS_SHOWN));
            self.problems.push(Diagnostic::error(named_at, message).hint("add one"));
        }
    }
}
