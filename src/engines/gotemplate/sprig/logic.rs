//! Defaults, emptiness, types and equality.

use crate::engines::gotemplate::Param::{Any, Bool, Str};
use crate::engines::gotemplate::{Context, Function, Result, Value, deeper};

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "default" => Function::variadic(&[Any], Any, |_, args| {
            Ok(args.get(1).filter(|given| given.is_true()).unwrap_or(&args[0]).clone())
        }),
        "empty" => Function::new(&[Any], |_, args| Ok((!args[0].is_true()).into())),
        "coalesce" => Function::variadic(&[], Any, |_, args| {
            Ok(args.iter().find(|value| value.is_true()).cloned().unwrap_or_default())
        }),
        "all" => Function::variadic(&[], Any, |_, args| Ok(args.iter().all(Value::is_true).into())),
        "any" => Function::variadic(&[], Any, |_, args| Ok(args.iter().any(Value::is_true).into())),
        "ternary" => Function::new(&[Any, Any, Bool], |_, args| {
            Ok(args[usize::from(!args[2].is_true())].clone())
        }),
        "typeOf" => Function::new(&[Any], |_, args| Ok(args[0].type_name().into())),
        "kindOf" => Function::new(&[Any], |_, args| Ok(args[0].kind().name().into())),
        "typeIs" => Function::new(&[Str, Any], |_, args| {
            Ok((args[0].bytes() == args[1].type_name().as_bytes()).into())
        }),
        "typeIsLike" => Function::new(&[Str, Any], |_, args| {
            let (wanted, name) = (args[0].bytes(), args[1].type_name().as_bytes());
            Ok((name == wanted || name.strip_prefix(b"*") == Some(wanted)).into())
        }),
        "kindIs" => Function::new(&[Str, Any], |_, args| {
            Ok((args[0].bytes() == args[1].kind().name().as_bytes()).into())
        }),
        "deepEqual" => {
            Function::new(&[Any, Any], |cx, args| Ok(equal(cx, &args[0], &args[1], 0)?.into()))
        }
        _ => return None,
    })
}

/// Go's `reflect.DeepEqual`: types count, and a nil list is not an empty one.
pub(super) fn equal(cx: &mut Context<'_>, a: &Value, b: &Value, depth: usize) -> Result<bool> {
    cx.step(1)?;
    if a.type_name() != b.type_name() {
        return Ok(false);
    }
    Ok(match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Int(a, _), Value::Int(b, _)) => a == b,
        (Value::Float(a), Value::Float(b)) => a == b,
        (Value::Str(a), Value::Str(b)) | (Value::Bytes(a), Value::Bytes(b)) => a == b,
        (Value::List(a), Value::List(b)) => {
            (a.is_nil(), a.len()) == (b.is_nil(), b.len())
                && (a.as_ptr() == b.as_ptr() || all_equal(cx, a.iter().zip(b.iter()), depth)?)
        }
        (Value::Dict(a), Value::Dict(b)) if a.is(b) => true,
        (Value::Dict(a), Value::Dict(b)) => {
            a.is_nil() == b.is_nil()
                && a.read().keys().eq(b.read().keys())
                && all_equal(cx, a.read().values().zip(b.read().values()), depth)?
        }
        (Value::Object(a), Value::Object(b)) => {
            let (ours, theirs) = (a.fields(), b.fields());
            a.string() == b.string()
                && all_equal(cx, ours.iter().zip(&theirs).map(|(a, b)| (&a.1, &b.1)), depth)?
        }
        _ => a.is_nil(),
    })
}

fn all_equal<'a>(
    cx: &mut Context<'_>,
    pairs: impl Iterator<Item = (&'a Value, &'a Value)>,
    depth: usize,
) -> Result<bool> {
    for (a, b) in pairs {
        if !equal(cx, a, b, deeper(depth)?)? {
            return Ok(false);
        }
    }
    Ok(true)
}
