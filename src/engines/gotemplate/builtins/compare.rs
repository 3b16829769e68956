//! `eq`, `lt` and the rest, which never convert: a float and an integer cannot be compared.

use crate::diagnostic;
use crate::engines::gotemplate::fmt::sprintf;
use crate::engines::gotemplate::{Error, Kind, Result, Type, Value};

pub fn equals_any(value: &Value, others: &[Value]) -> Result<bool> {
    if others.is_empty() {
        return Err("there is nothing to compare with".into());
    }
    for other in others {
        if equal(value, other)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn equal(a: &Value, b: &Value) -> Result<bool> {
    match (a, b) {
        (Value::Str(a), Value::Str(b)) => Ok(a == b),
        (Value::Bool(a), Value::Bool(b)) => Ok(a == b),
        (Value::Float(a), Value::Float(b)) => Ok(a == b),
        (Value::Int(a, a_type), Value::Int(b, b_type)) => Ok(wide(*a, a_type) == wide(*b, b_type)),
        (Value::Nil, other) | (other, Value::Nil) => Ok(is_nil(other)),
        _ if a.kind() != b.kind() => Err(mismatch(a, b)),
        _ if is_nil(a) || is_nil(b) => Ok(is_nil(a) == is_nil(b)),
        (Value::Object(a), Value::Object(b)) if a.kind() == Kind::Ptr => {
            Ok(std::rc::Rc::ptr_eq(a, b))
        }
        (Value::Object(_), Value::Object(_)) => {
            let text = |value: &Value| sprintf(b"%#[1]v %[1]v", std::slice::from_ref(value));
            Ok(text(a)? == text(b)?)
        }
        _ => Err(failure(
            format!("values of type {} cannot be compared", b.type_name()),
            "use `deepEqual`",
        )),
    }
}

pub fn less(a: &Value, b: &Value) -> Result<bool> {
    match (a, b) {
        (Value::Str(a), Value::Str(b)) => Ok(a < b),
        (Value::Float(a), Value::Float(b)) => Ok(a < b),
        (Value::Int(a, a_type), Value::Int(b, b_type)) => Ok(wide(*a, a_type) < wide(*b, b_type)),
        _ if a.kind() != b.kind() => Err(mismatch(a, b)),
        _ => Err(format!("values of type {} have no order", a.type_name()).into()),
    }
}

pub fn at_most(a: &Value, b: &Value) -> Result<bool> {
    Ok(less(a, b)? || equal(a, b)?)
}

fn wide(number: i64, ty: &Type) -> i128 {
    if ty.kind.is_unsigned() { (number as u64).into() } else { number.into() }
}

fn is_nil(value: &Value) -> bool {
    match value {
        Value::List(list) => list.is_nil(),
        Value::Dict(dict) => dict.is_nil(),
        _ => value.is_nil(),
    }
}

fn mismatch(a: &Value, b: &Value) -> Error {
    failure(
        format!("{} cannot be compared with {}", a.type_name(), b.type_name()),
        "convert one side with `int`, `float64` or `toString`; numbers from a values file are float64",
    )
}

fn failure(message: String, hint: &str) -> Error {
    diagnostic::error(message).hint(hint).into()
}
