//! The functions that Helm adds to Sprig's.

pub(super) mod older;
mod toml;
mod yaml;

use bstr::ByteSlice;

pub use yaml::{parse as from_yaml, to_indented_yaml, to_yaml};

use crate::diagnostic;
use crate::engines::gotemplate::Param::{Any, Str};
use crate::engines::gotemplate::sprig::{self, json};
use crate::engines::gotemplate::{self, Dict, Function, List, NO_VALUE, Type, Value};

const THROUGH_JSON: &str = "error unmarshaling JSON: while decoding JSON: ";

/// The functions of a chart's templates.
pub fn function(name: &str) -> Option<Function> {
    Some(match name {
        "include" => Function::new(&[Str, Any], |context, args| {
            Ok(context.include(args[0].bytes(), &args[1])?.into())
        }),
        "tpl" => Function::new(&[Str, Any], |context, args| {
            let text = context.tpl(&args[0].as_str().cloned().unwrap_or_default(), &args[1])?;
            Ok(match memchr::memmem::find(&text, NO_VALUE.as_bytes()) {
                Some(_) => ByteSlice::replace(&*text, NO_VALUE, "").into(),
                None => text.into(),
            })
        }),
        "required" => Function::new(&[Str, Any], |_, args| match &args[1] {
            Value::Nil => Err(chart_error(&args[0])),
            Value::Str(text) if text.is_empty() => Err(chart_error(&args[0])),
            value => Ok(value.clone()),
        }),
        "fail" => Function::new(&[Str], |_, args| Err(chart_error(&args[0]))),
        "lookup" => Function::hosted(&[Str, Str, Str, Str], None),
        "getHostByName" => Function::new(&[Str], |_, _| Ok("".into())),
        "env" | "expandenv" => return None,
        _ => return conversion(name).or_else(|| sprig::lookup(name)),
    })
}

/// An error in the chart's own words.
fn chart_error(message: &Value) -> gotemplate::Error {
    diagnostic::error(String::from_utf8_lossy(message.bytes()).trim()).into()
}

/// The functions that convert data to and from YAML, JSON and TOML. Reading never fails: it gives
/// Go's error as text, which charts test for and may print.
fn conversion(name: &str) -> Option<Function> {
    Some(match name {
        "toYaml" => Function::new(&[Any], |_, args| Ok(to_yaml(&args[0])?.into())),
        "mustToYaml" => Function::new(&[Any], |_, args| {
            let text = Some(to_yaml(&args[0])?).filter(|text| !text.is_empty());
            Ok(text.ok_or("the value holds infinity, NaN or a control character")?.into())
        }),
        "toYamlPretty" => Function::new(&[Any], |_, args| {
            let text = to_indented_yaml(&args[0])?;
            Ok(text.strip_suffix('\n').unwrap_or(&text).into())
        }),
        "fromYaml" => Function::new(&[Str], |cx, args| {
            Ok(as_dict(yaml::parse(&cx.reserve_yaml(&args[0])?), THROUGH_JSON, Dict::default))
        }),
        "fromYamlArray" => Function::new(&[Str], |cx, args| {
            Ok(as_list(yaml::parse(&cx.reserve_yaml(&args[0])?), THROUGH_JSON, || {
                List::from_iter([])
            }))
        }),
        "fromJson" => Function::new(&[Str], |cx, args| {
            Ok(as_dict(json::parse(cx.reserve_tree(args[0].bytes())?), "", || {
                Dict::nil(&Type::DICT)
            }))
        }),
        "fromJsonArray" => Function::new(&[Str], |cx, args| {
            Ok(as_list(json::parse(cx.reserve_tree(args[0].bytes())?), "", || {
                List::nil(&Type::LIST)
            }))
        }),
        "toToml" => Function::new(&[Any], |_, args| {
            Ok(toml::print(&args[0])?.unwrap_or_else(Vec::from).into())
        }),
        "mustToToml" => Function::new(&[Any], |_, args| Ok(toml::print(&args[0])??.into())),
        "fromToml" => Function::new(&[Str], |cx, args| {
            Ok(as_dict(
                toml::parse(cx.reserve_tree(args[0].bytes())?, &cx.local_zone()),
                "",
                Dict::default,
            ))
        }),
        _ => return None,
    })
}

fn as_dict(parsed: Result<Value, String>, stage: &str, for_null: fn() -> Dict) -> Value {
    let go_error = match parsed {
        Ok(Value::Nil) => return for_null().into(),
        Ok(dict @ Value::Dict(_)) => return dict,
        Ok(other) => mismatch(stage, &other, &Type::DICT),
        Err(go_error) => go_error,
    };
    Dict::from_iter([("Error", go_error.into())]).into()
}

fn as_list(parsed: Result<Value, String>, stage: &str, for_null: fn() -> List) -> Value {
    let go_error = match parsed {
        Ok(Value::Nil) => return for_null().into(),
        Ok(list @ Value::List(_)) => return list,
        Ok(other) => mismatch(stage, &other, &Type::LIST),
        Err(go_error) => go_error,
    };
    List::from_iter([go_error.into()]).into()
}

fn mismatch(stage: &str, found: &Value, wanted: &Type) -> String {
    let found = match found {
        Value::Dict(_) => "object",
        Value::List(_) => "array",
        Value::Float(_) => "number",
        other => other.type_name(),
    };
    format!("{stage}json: cannot unmarshal {found} into Go value of type {}", wanted.name)
}
