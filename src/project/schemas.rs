//! JSON Schemas of drench's own files, for editors.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::hints::Rule;
use crate::yaml::{At, Node, Text};

/// Gives `At<A>` the schema of `B`. No blanket impl can, because `Text` is a foreign type that
/// has no schema.
macro_rules! positioned {
    ($($inner:ty => $like:ty),* $(,)?) => {$(
        impl JsonSchema for At<$inner> {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                <$like>::schema_name()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                generator.subschema_for::<$like>()
            }
        }
    )*};
}

positioned! {
    Text => String,
    bool => bool,
    Rule => Rule,
}

/// Any value.
impl JsonSchema for Node {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Any".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        true.into()
    }
}
