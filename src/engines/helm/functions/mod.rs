//! Helm's functions that convert data to and from YAML, JSON and TOML.
//!
//! Those that read never fail: they give Go's complaint, which charts test for and may print.

pub(super) mod older;
mod toml;
mod yaml;

pub use yaml::{to_indented_yaml, to_yaml};

use crate::engines::gotemplate::Param::{Any, Str};
use crate::engines::gotemplate::sprig::json;
use crate::engines::gotemplate::{Dict, Function, List, Type, Value};

const THROUGH_JSON: &str = "error unmarshaling JSON: while decoding JSON: ";

pub fn lookup(name: &str) -> Option<Function> {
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
    let complaint = match parsed {
        Ok(Value::Nil) => return for_null().into(),
        Ok(dict @ Value::Dict(_)) => return dict,
        Ok(other) => mismatch(stage, &other, &Type::DICT),
        Err(complaint) => complaint,
    };
    Dict::from_iter([("Error", complaint.into())]).into()
}

fn as_list(parsed: Result<Value, String>, stage: &str, for_null: fn() -> List) -> Value {
    let complaint = match parsed {
        Ok(Value::Nil) => return for_null().into(),
        Ok(list @ Value::List(_)) => return list,
        Ok(other) => mismatch(stage, &other, &Type::LIST),
        Err(complaint) => complaint,
    };
    List::from_iter([complaint.into()]).into()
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
