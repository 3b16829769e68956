//! Lists, which never change: each function makes a new one.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::arguments::to_string;
use super::logic::equal;
use super::numbers::to_int;
use super::strings;
use crate::engines::gotemplate::Param::{Any, Int, Str};
use crate::engines::gotemplate::{Context, Function, Kind, List, Result, Type, Value};

const CHUNKS: Type = Type::plain("[][]interface {}", Kind::Slice);

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "list" | "tuple" => Function::variadic(&[], Any, |_, args| list(args.to_vec())),
        "append" | "push" | "mustAppend" | "mustPush" => {
            Function::new(&[Any, Any], |_, args| list([&items(&args[0])?, &args[1..]].concat()))
        }
        "prepend" | "mustPrepend" => {
            Function::new(&[Any, Any], |_, args| list([&args[1..], &items(&args[0])?].concat()))
        }
        "concat" => Function::variadic(&[], Any, |cx, args| {
            let lists = args.iter().map(items).collect::<Result<Vec<_>>>()?;
            cx.reserve(lists.iter().map(|list| size_of_val::<[Value]>(list)).sum())?;
            let all = lists.concat();
            list_or_nil((!all.is_empty()).then_some(&all))
        }),
        "first" | "mustFirst" => Function::new(&[Any], |_, args| {
            Ok(items(&args[0])?.first().cloned().unwrap_or_default())
        }),
        "last" | "mustLast" => Function::new(&[Any], |_, args| {
            Ok(items(&args[0])?.last().cloned().unwrap_or_default())
        }),
        "rest" | "mustRest" => {
            Function::new(&[Any], |_, args| list_or_nil(items(&args[0])?.get(1..)))
        }
        "initial" | "mustInitial" => Function::new(&[Any], |_, args| {
            list_or_nil(items(&args[0])?.split_last().map(|(_, initial)| initial))
        }),
        "reverse" | "mustReverse" => {
            Function::new(&[Any], |_, args| list(items(&args[0])?.iter().rev().cloned().collect()))
        }
        "compact" | "mustCompact" => {
            Function::new(&[Any], |_, args| filtered(&args[0], |item| Ok(item.is_true())))
        }
        "without" | "mustWithout" => Function::variadic(&[Any], Any, |cx, args| {
            filtered(&args[0], |item| Ok(!holds(cx, &args[1..], item)?))
        }),
        "uniq" | "mustUniq" => Function::new(&[Any], uniq),
        "has" | "mustHas" => Function::new(&[Any, Any], |cx, args| {
            Ok((!args[1].is_nil() && holds(cx, &items(&args[1])?, &args[0])?).into())
        }),
        "slice" | "mustSlice" => Function::variadic(&[Any], Any, slice),
        "chunk" | "mustChunk" => Function::new(&[Int, Any], |_, args| {
            let size = usize::try_from(args[0].integer()).ok().filter(|size| *size > 0);
            let (items, size) = (items(&args[1])?, size.ok_or("the size must be at least 1")?);
            let chunks = items.chunks(size).map(|chunk| list(chunk.to_vec()));
            Ok(List::new(&CHUNKS, chunks.collect::<Result<_>>()?).into())
        }),
        "toStrings" => Function::new(&[Any], |_, args| Ok(to_strings(&args[0])?.into())),
        "join" => Function::new(&[Str, Any], |cx, args| {
            let texts = to_strings(&args[1])?;
            strings::join(cx, &texts.iter().map(Value::bytes).collect::<Vec<_>>(), args[0].bytes())
        }),
        "sortAlpha" => Function::new(&[Any], |_, args| {
            if args[0].is_nil() {
                return Ok(List::strings(["<nil>"]).into());
            }
            let mut texts = to_strings(&args[0])?.to_vec();
            texts.sort_unstable_by(|a, b| a.bytes().cmp(b.bytes()));
            Ok(List::new(&Type::STRINGS, texts).into())
        }),
        _ => return None,
    })
}

fn items(value: &Value) -> Result<Cow<'_, [Value]>> {
    match value {
        Value::List(list) => Ok(Cow::Borrowed(list)),
        Value::Bytes(bytes) => {
            Ok(bytes.iter().map(|b| Value::Int((*b).into(), &Type::UINT8)).collect())
        }
        _ => Err(format!("it needs a list, not {}", value.type_name()).into()),
    }
}

fn list(items: Vec<Value>) -> Result<Value> {
    Ok(List::new(&Type::LIST, items).into())
}

fn list_or_nil(items: Option<&[Value]>) -> Result<Value> {
    items.map_or_else(|| Ok(List::nil(&Type::LIST).into()), |items| list(items.to_vec()))
}

fn filtered(value: &Value, mut keeps: impl FnMut(&Value) -> Result<bool>) -> Result<Value> {
    let mut kept = Vec::new();
    for item in items(value)?.iter() {
        kept.extend(keeps(item)?.then(|| item.clone()));
    }
    list(kept)
}

fn holds(cx: &mut Context<'_>, items: &[Value], wanted: &Value) -> Result<bool> {
    items
        .iter()
        .map(|item| equal(cx, item, wanted, 0))
        .find(|same| !matches!(same, Ok(false)))
        .unwrap_or(Ok(false))
}

fn uniq(cx: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    // Equal values print alike, so only those that print alike are compared.
    let mut seen: FxHashMap<_, Vec<Value>> = FxHashMap::default();
    filtered(&args[0], |item| {
        let alike = seen.entry(to_string(item)?).or_default();
        let is_new = !holds(cx, alike, item)?;
        alike.extend(is_new.then(|| item.clone()));
        Ok(is_new)
    })
}

fn slice(_: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    let items = items(&args[0])?;
    if items.is_empty() {
        return Ok(Value::Nil);
    }
    // A negative index, cast, lies beyond any list.
    let index = |at: usize| args.get(at).map(|index| to_int(index) as usize);
    let range = index(1).unwrap_or(0)..index(2).unwrap_or(items.len());
    let part = items.get(range.clone()).ok_or("the range lies outside the list")?;
    Ok(match &args[0] {
        Value::List(list) => List::new(list.ty, part.to_vec()).into(),
        bytes => Value::Bytes(bytes.bytes()[range].into()),
    })
}

/// The text of each item other than nil. What is not a list counts as one item.
fn to_strings(value: &Value) -> Result<List> {
    if let Some(list) = value.as_list().filter(|list| *list.ty == Type::STRINGS) {
        return Ok(list.clone());
    }
    let items = if value.kind() == Kind::Slice {
        items(value)?
    } else {
        std::slice::from_ref(value).into()
    };
    let texts = items.iter().filter(|item| !item.is_nil()).map(to_string);
    Ok(List::strings(texts.collect::<Result<Vec<_>>>()?))
}
