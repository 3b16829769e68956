//! Go's types, as far as a template can tell them apart.

use std::any::Any;

use super::{Function, Str, Value};

/// Go's `reflect.Kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Invalid,
    Bool,
    Int,
    Int64,
    Uint8,
    Uint32,
    Uint64,
    Float64,
    String,
    Slice,
    Map,
    Struct,
    Ptr,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Bool => "bool",
            Self::Int => "int",

            Self::Int64 => "int64",
            Self::Uint8 => "uint8",
            Self::Uint32 => "uint32",
            Self::Uint64 => "uint64",
            Self::Float64 => "float64",
            Self::String => "string",
            Self::Slice => "slice",
            Self::Map => "map",
            Self::Struct => "struct",
            Self::Ptr => "ptr",
        }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Uint8 | Self::Uint32 | Self::Uint64)
    }
}

/// The type of an integer, list or dict. A named type is a further constant:
/// `Type { name: "time.Duration", method, string: Some(text), ..Type::INT64 }`.
#[derive(Debug)]
pub struct Type {
    /// The type's name, as `%T` prints it.
    pub name: &'static str,
    /// The name of the plain type beneath a named one.
    pub underlying: &'static str,
    pub kind: Kind,
    /// What a dict gives for a key that it lacks.
    pub zero: fn() -> Value,
    /// A method gets its receiver as `args[0]`, which its `params` do not list.
    pub method: fn(&str) -> Option<Function>,
    /// The type's `String` method, which `%v` and `%s` print.
    pub string: Option<fn(&Value) -> Str>,
}

impl Type {
    pub const INT: Self = Self::plain("int", Kind::Int);
    pub const INT64: Self = Self::plain("int64", Kind::Int64);
    pub const UINT8: Self = Self::plain("uint8", Kind::Uint8);
    pub const UINT32: Self = Self::plain("uint32", Kind::Uint32);
    pub const UINT64: Self = Self::plain("uint64", Kind::Uint64);
    pub const LIST: Self = Self::plain("[]interface {}", Kind::Slice);
    pub const STRINGS: Self = Self::plain("[]string", Kind::Slice);
    pub const INTS: Self = Self::plain("[]int", Kind::Slice);
    pub const DICT: Self = Self::plain("map[string]interface {}", Kind::Map);
    pub const STRING_DICT: Self =
        Self { zero: || Value::from(""), ..Self::plain("map[string]string", Kind::Map) };

    pub const fn plain(name: &'static str, kind: Kind) -> Self {
        Self { name, underlying: name, kind, zero: || Value::Nil, method: |_| None, string: None }
    }

    /// Whether Go lets a value of this type be passed where the plain type `to` is wanted.
    pub fn is_assignable(&self, to: &Self) -> bool {
        let name =
            if matches!(self.kind, Kind::Slice | Kind::Map) { self.underlying } else { self.name };
        std::ptr::eq(name, to.name) || name == to.name
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.name, other.name) || self.name == other.name
    }
}

/// A Go struct, or a pointer to one.
pub trait Object: Any {
    /// The type's name, as `%T` prints it. A pointer's starts with `*`.
    fn type_name(&self) -> &'static str;

    fn kind(&self) -> Kind {
        if self.type_name().starts_with('*') { Kind::Ptr } else { Kind::Struct }
    }

    /// The fields, in the order declared. Templates can read those that start with a capital.
    fn fields(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    fn field(&self, name: &str) -> Option<Value> {
        let exported = name.starts_with(char::is_uppercase);
        self.fields().into_iter().find(|field| exported && field.0 == name).map(|field| field.1)
    }

    /// A cheaper value for `.name` in `.name.next`, if `next` needs less than the whole field.
    fn field_before(&self, _name: &str, _next: &str) -> Option<Value> {
        None
    }

    /// A method gets its receiver as `args[0]`, which its `params` do not list.
    fn method(&self, _name: &str) -> Option<Function> {
        None
    }

    /// What the object's `String` method gives, which `%v` and `%s` print.
    fn string(&self) -> Option<Str> {
        None
    }

    /// What an action prints for it. Unlike `%v`, that can be a `String` method of its pointer.
    fn printed(&self) -> Option<Str> {
        self.string()
    }

    /// What `encoding/json` writes in place of the fields: the result of a `MarshalJSON` method.
    fn json(&self) -> Option<Value> {
        None
    }

    /// The fields as `encoding/json` names, orders and omits them, when `json` gives nothing.
    fn json_fields(&self) -> Vec<(&'static str, Value)> {
        let mut fields = self.fields();
        fields.retain(|field| field.0.starts_with(char::is_uppercase));
        fields
    }
}
