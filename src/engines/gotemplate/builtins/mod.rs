//! The functions that Go's templates always have. `and` and `or` are part of the syntax.

mod compare;
mod escape;

use super::Param::{Any, Str};
use super::fmt::{sprint, sprintf, write_value};
use super::{Function, List, Result, Type, Value};

pub fn lookup(name: &str) -> Option<Function> {
    const TWO: &[super::Param] = &[Any, Any];
    Some(match name {
        "not" => Function::new(&[Any], |_, args| Ok((!args[0].is_true()).into())),
        "len" => Function::new(&[Any], |_, args| length(&args[0]).map(|n| Value::int(n as i64))),
        "index" => Function::variadic(&[Any], Any, |_, args| match args {
            [Value::Nil] => Err("nil cannot be indexed".into()),
            _ => args[1..].iter().try_fold(args[0].clone(), |item, key| index(&item, key)),
        }),
        "slice" => Function::variadic(&[Any], Any, |_, args| slice(&args[0], &args[1..])),
        "call" => Function::variadic(&[Any], Any, |_, args| {
            Err(format!("a value of type {} is not a function", args[0].type_name()).into())
        }),
        "print" => Function::variadic(&[], Any, |_, args| Ok(sprint(args)?.into())),
        "printf" => Function::variadic(&[Str], Any, |_, args| {
            Ok(sprintf(args[0].bytes(), &args[1..])?.into())
        }),
        "println" => Function::variadic(&[], Any, |_, args| line(args)),
        "html" => Function::variadic(&[], Any, |_, args| escape::all(args, escape::html)),
        "js" => Function::variadic(&[], Any, |_, args| escape::all(args, escape::js)),
        "urlquery" => Function::variadic(&[], Any, |_, args| escape::all(args, escape::query)),
        "eq" => Function::variadic(&[Any], Any, |_, args| {
            compare::equals_any(&args[0], &args[1..]).map(Value::Bool)
        }),
        "ne" => Function::new(TWO, |_, args| Ok((!compare::equal(&args[0], &args[1])?).into())),
        "lt" => Function::new(TWO, |_, args| Ok(compare::less(&args[0], &args[1])?.into())),
        "ge" => Function::new(TWO, |_, args| Ok((!compare::less(&args[0], &args[1])?).into())),
        "le" => Function::new(TWO, |_, args| Ok(compare::at_most(&args[0], &args[1])?.into())),
        "gt" => Function::new(TWO, |_, args| Ok((!compare::at_most(&args[0], &args[1])?).into())),
        _ => return None,
    })
}

fn length(value: &Value) -> Result<usize> {
    match value {
        Value::Str(text) | Value::Bytes(text) => Ok(text.len()),
        Value::List(list) => Ok(list.len()),
        Value::Dict(dict) => Ok(dict.len()),
        Value::Nil => Err("nil has no length".into()),
        _ => Err(format!("a value of type {} has no length", value.type_name()).into()),
    }
}

/// `index` as a position below `end`.
fn position(index: &Value, end: usize) -> Result<usize> {
    let Value::Int(index, _) = index else {
        return Err(format!("an index must be an integer, not {}", index.type_name()).into());
    };
    let position = usize::try_from(*index).ok().filter(|position| *position < end);
    position.ok_or_else(|| "the index is out of range".into())
}

fn index(item: &Value, key: &Value) -> Result<Value> {
    match (item, key) {
        (Value::Dict(dict), Value::Str(key)) => Ok(dict.get(key).unwrap_or_else(dict.ty.zero)),
        (Value::Dict(_), _) => {
            Err(format!("a key must be a string, not {}", key.type_name()).into())
        }
        (Value::List(list), _) => Ok(list[position(key, list.len())?].clone()),
        (Value::Str(text) | Value::Bytes(text), _) => {
            Ok(Value::Int(text[position(key, text.len())?].into(), &Type::UINT8))
        }
        (Value::Nil, _) => Err("nil cannot be indexed".into()),
        _ => Err(format!("a value of type {} cannot be indexed", item.type_name()).into()),
    }
}

fn slice(item: &Value, indexes: &[Value]) -> Result<Value> {
    let length = length(item)?;
    let bounds = indexes.iter().map(|index| position(index, length + 1));
    let bounds = bounds.collect::<Result<Vec<_>>>()?;
    if bounds.len() > if item.as_str().is_some() { 2 } else { 3 } || !bounds.is_sorted() {
        return Err("there are too many indexes, or they are out of order".into());
    }
    let range = *bounds.first().unwrap_or(&0)..*bounds.get(1).unwrap_or(&length);
    match item {
        Value::Str(text) => Ok(text[range].into()),
        Value::Bytes(bytes) => Ok(Value::Bytes(bytes[range].into())),
        Value::List(list) => Ok(List::new(list.ty, list[range].to_vec()).into()),
        _ => Err("a map cannot be sliced".into()),
    }
}

fn line(args: &[Value]) -> Result<Value> {
    let mut out = Vec::new();
    for (at, arg) in args.iter().enumerate() {
        out.extend((at > 0).then_some(b' '));
        write_value(&mut out, arg)?;
    }
    out.push(b'\n');
    Ok(out.into())
}
