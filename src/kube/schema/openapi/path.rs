//! Where in an object a walk is. It lives on the stack, and becomes text only for a message.

use std::fmt;

use super::schema::Schema;

#[derive(Clone, Copy)]
pub enum Path<'a> {
    Root,
    /// The path and the schema of a map, and a key in it.
    Field(&'a Path<'a>, &'a Schema, &'a str),
    Item(&'a Path<'a>, usize),
}

impl Path<'_> {
    /// The nearest map around this place whose schema has `field`.
    pub fn outer_map_with(&self, field: &str) -> Option<&Path<'_>> {
        match self {
            Path::Root => None,
            Path::Field(map, schema, _) if schema.fields.contains_key(field) => Some(map),
            Path::Field(outer, ..) | Path::Item(outer, _) => outer.outer_map_with(field),
        }
    }

    fn spell(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Path::Root => Ok(()),
            Path::Item(list, at) => list.spell(f).and_then(|()| write!(f, "[{at}]")),
            Path::Field(Path::Root, _, key) => f.write_str(key),
            Path::Field(map, _, key) if key.contains(['.', ' ', '[']) => {
                map.spell(f).and_then(|()| write!(f, "[{key:?}]"))
            }
            Path::Field(map, _, key) => map.spell(f).and_then(|()| write!(f, ".{key}")),
        }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Path::Root = self {
            return f.write_str("the object");
        }
        f.write_str("`").and_then(|()| self.spell(f)).and_then(|()| f.write_str("`"))
    }
}
