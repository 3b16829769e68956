//! How templates call functions and methods.

use super::ast::Number;
use super::{Context, Dict, List, Result, Type, Value};

/// The engine checks the count and types of the arguments as Go does, so `call` may index them.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub params: &'static [Param],
    /// The type of any further arguments.
    pub rest: Option<Param>,
    pub call: Call,
}

pub type Call = fn(&mut Context<'_>, &[Value]) -> Result<Value>;

impl Function {
    pub const fn new(params: &'static [Param], call: Call) -> Self {
        Self { params, rest: None, call }
    }

    pub const fn variadic(params: &'static [Param], rest: Param, call: Call) -> Self {
        Self { params, rest: Some(rest), call }
    }

    /// A function that the render's `Host` answers, by name.
    pub const fn hosted(params: &'static [Param], rest: Option<Param>) -> Self {
        Self { params, rest, call: |context, args| context.ask_host(args) }
    }
}

/// A parameter's Go type. Only constants are converted: `1` may be an `Int` or a `Float`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Param {
    /// Go's `interface{}`.
    Any,
    Bool,
    Int,
    Uint32,
    Float,
    Str,
    /// `map[string]interface{}`; the function sees that type, whatever the argument's name for it.
    Dict,
    /// Go's `[]interface{}`.
    List,
    /// Any other type, by the name that `%T` prints.
    Named(&'static str),
}

impl Param {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::Bool => "bool",
            Self::Int => Type::INT.name,
            Self::Uint32 => Type::UINT32.name,
            Self::Float => "float64",
            Self::Str => "string",
            Self::Dict => Type::DICT.name,
            Self::List => Type::LIST.name,
            Self::Named(name) => name,
        }
    }

    /// What nil becomes, if the type has a nil.
    pub(super) fn nil(self) -> Option<Value> {
        match self {
            Self::Any => Some(Value::Nil),
            Self::Dict => Some(Dict::nil(&Type::DICT).into()),
            Self::List => Some(List::nil(&Type::LIST).into()),
            Self::Named(name) => name.starts_with('*').then_some(Value::Nil),
            _ => None,
        }
    }

    /// A constant as this type, if it can be one.
    pub(super) fn number(self, number: Number) -> Option<Value> {
        let (whole, float) = match number {
            Number::Int(whole) => (Some(whole), whole as f64),
            Number::Huge(huge) => (None, huge as f64),
            Number::Float(float) => (Some(float as i64).filter(|n| *n as f64 == float), float),
        };
        match (self, number) {
            (Self::Float, _) | (Self::Any, Number::Float(_)) => Some(Value::Float(float)),
            (Self::Int | Self::Any, _) => whole.map(Value::int),
            (Self::Named("time.Duration"), _) => whole.map(Value::int64),
            (Self::Uint32, _) => {
                whole.filter(|n| *n >= 0).map(|n| Value::Int((n as u32).into(), &Type::UINT32))
            }
            _ => None,
        }
    }

    /// Makes `value` this type, if Go would pass it.
    pub(super) fn admit(self, value: &mut Value) -> bool {
        let assign = |ty: &mut &'static Type, to: &'static Type| {
            let fits = ty.is_assignable(to);
            if fits {
                *ty = to;
            }
            fits
        };
        match (self, value) {
            (_, value @ Value::Missing) => self.nil().map(|nil| *value = nil).is_some(),
            (Self::Any, _) | (Self::Str, Value::Str(_)) => true,
            (Self::Dict, Value::Dict(dict)) => assign(&mut dict.ty, &Type::DICT),
            (Self::List, Value::List(list)) => assign(&mut list.ty, &Type::LIST),
            (_, value) => value.type_name() == self.name(),
        }
    }
}
