//! `.Files`.

use base64::Engine;

use crate::diagnostic::{self, Diagnostic, Rule};
use crate::engines::gotemplate::{
    Context, Dict, Function, Kind, List, Param, Result, Str, Type, Value,
};
use crate::engines::helm::glob::{Dialect, Glob};
use crate::engines::helm::{Chart, functions};
use crate::inputs::is_lfs_pointer;

const FILES: Type = Type {
    name: "engine.files",
    zero: || Value::Bytes(Str::default()),
    method,
    ..Type::plain("map[string][]uint8", Kind::Map)
};

pub fn of(chart: &Chart) -> Value {
    let files =
        chart.files.iter().map(|file| (file.name.as_str(), Value::Bytes(file.content.clone())));
    Dict::from_iter(files).typed(&FILES).into()
}

fn method(name: &str) -> Option<Function> {
    Some(match name {
        "Get" => Function::new(&[Param::Str], |cx, args| {
            Ok(content(cx, args)?.unwrap_or_default().into())
        }),
        "GetBytes" => Function::new(&[Param::Str], |cx, args| {
            Ok(Value::Bytes(content(cx, args)?.unwrap_or_default()))
        }),
        "Lines" => Function::new(&[Param::Str], |cx, args| match content(cx, args)? {
            None => Ok(List::new(&Type::STRINGS, Vec::new()).into()),
            Some(text) if text.is_empty() => Err("an empty file has no lines".into()),
            Some(text) => Ok(List::strings(
                text.strip_suffix(b"\n").unwrap_or(&text).split(|byte| *byte == b'\n'),
            )
            .into()),
        }),
        "Glob" => Function::new(&[Param::Str], |cx, args| {
            // In Helm a malformed pattern matches every file.
            let glob = Glob::new(&String::from_utf8_lossy(args[1].bytes()), Dialect::Files);
            let mut files = args[0].dict().snapshot();
            files.retain(|(name, _)| glob.as_ref().is_none_or(|glob| glob.matches(&name.lossy())));
            // A `range` over the result reads each file.
            for (name, content) in &files {
                refuse_lfs_pointer(cx, name, content.bytes())?;
            }
            Ok(Dict::from_iter(files).typed(&FILES).into())
        }),
        "AsConfig" => {
            Function::new(&[], |_, args| by_base_name(&args[0], |content| content.into()))
        }
        "AsSecrets" => Function::new(&[], |_, args| {
            by_base_name(&args[0], |content| {
                base64::prelude::BASE64_STANDARD.encode(content).into()
            })
        }),
        _ => return None,
    })
}

fn content(context: &Context<'_>, args: &[Value]) -> Result<Option<Str>> {
    let Some(Value::Bytes(content)) = args[0].dict().get(args[1].bytes()) else { return Ok(None) };
    refuse_lfs_pointer(context, args[1].bytes(), &content).map(|()| Some(content))
}

/// The stand-in reads whatever Helm reads.
fn refuse_lfs_pointer(context: &Context<'_>, name: &[u8], content: &[u8]) -> Result<()> {
    if context.is_pure() && is_lfs_pointer(content) {
        return Err(pointer_error(&String::from_utf8_lossy(name)).into());
    }
    Ok(())
}

fn by_base_name(files: &Value, encode: fn(&[u8]) -> Value) -> Result<Value> {
    let entry = |(path, content): (Str, Value)| {
        (
            Str::from(path.rsplit(|byte| *byte == b'/').next().unwrap_or_default()),
            encode(content.bytes()),
        )
    };
    let entries = Dict::from_iter(files.dict().snapshot().into_iter().map(entry));
    Ok(functions::to_yaml(&entries.into())?.into())
}

pub fn pointer_error(name: &str) -> Diagnostic {
    diagnostic::error(format!("the chart's `{name}` is a Git LFS pointer, not the file"))
        .rule(Rule::UNREADABLE_FILE)
        .hint("run `git lfs pull` in the chart's source, and package it again")
}
