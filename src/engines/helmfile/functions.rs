//! The functions that helmfile adds to Sprig's, or changes.

use crate::engines::gotemplate::Param::{self, Any, Str};
use crate::engines::gotemplate::{Function, Result, Value, sprig};
use crate::engines::helm::functions::to_indented_yaml;

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "env" | "expandenv" | "requiredEnv" | "isFile" | "isDir" | "readFile" | "readDir"
        | "readDirEntries" | "fromYaml" | "fetchSecretValue" => Function::hosted(&[Str], None),
        "expandSecretRefs" => Function::hosted(&[Param::Dict], None),
        "exec" => Function::hosted(&[Str, Param::List], Some(Str)),
        "envExec" => Function::hosted(&[Param::Dict, Str, Param::List], Some(Str)),
        "getHostByName" => Function::new(&[Str], |_, _| {
            Err("drench never looks up a host; pass its address as a state value".into())
        }),
        "include" => {
            Function::new(&[Str, Any], |cx, args| Ok(cx.include(args[0].bytes(), &args[1])?.into()))
        }
        "tpl" => Function::new(&[Str, Any], |cx, args| {
            Ok(cx.tpl(&args[0].bytes().into(), &args[1])?.into())
        }),
        "fail" => Function::new(&[Str], |_, args| Err(text(&args[0]).into())),
        "required" => Function::new(&[Str, Any], |_, args| match &args[1] {
            value if value.is_nil() || value.as_str().is_some_and(|text| text.is_empty()) => {
                Err(text(&args[0]).into())
            }
            value => Ok(value.clone()),
        }),
        "toYaml" => Function::new(&[Any], |_, args| Ok(to_indented_yaml(&args[0])?.into())),
        "sprigGet" => sprig::lookup("get")?,
        "get" => Function::variadic(&[Str], Any, |_, args| match (&args[1..], get(args)) {
            ([] | [_, _, _, ..], _) => Err("it takes a path, perhaps a default, and a map".into()),
            ([fallback, _], Err(PathError::NoKey(_))) => Ok(fallback.clone()),
            (_, found) => Ok(found?),
        }),
        "getOrNil" => Function::new(&[Str, Any], |_, args| Ok(get(args).unwrap_or_default())),
        "setValueAtPath" => Function::new(&[Str, Any, Param::Dict], |_, args| {
            let path = text(&args[0]);
            let (parents, key) = path.rsplit_once('.').unwrap_or(("", &path));
            let parent = get(&[parents.into(), args[2].clone()])?;
            parent.as_dict().ok_or(PathError::NoMap(key.into()))?.insert(key, args[1].clone());
            Ok(args[2].clone())
        }),
        _ => return sprig::lookup(name),
    })
}

pub fn text(value: &Value) -> String {
    String::from_utf8_lossy(value.bytes()).into_owned()
}

/// Why a path stopped at a key.
enum PathError {
    NoKey(String),
    NoMap(String),
}

impl From<PathError> for crate::engines::gotemplate::Error {
    fn from(error: PathError) -> Self {
        match error {
            PathError::NoKey(key) => format!("there is no key `{key}`").into(),
            PathError::NoMap(key) => {
                format!("what should hold the key `{key}` is not a map").into()
            }
        }
    }
}

/// Follows the dotted path that is the first argument from the last.
fn get(args: &[Value]) -> Result<Value, PathError> {
    let start = args.last().cloned().unwrap_or_default();
    text(&args[0]).split_terminator('.').try_fold(start, |value, key| {
        let found = match &value {
            Value::Dict(dict) => dict.get(key),
            Value::Object(object) => object.field(key),
            _ => return Err(PathError::NoMap(key.into())),
        };
        found.ok_or_else(|| PathError::NoKey(key.into()))
    })
}
