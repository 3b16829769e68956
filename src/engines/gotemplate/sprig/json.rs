//! JSON as Go reads and writes it.

use serde_json::Value as Json;

use super::tree::{self, Encoder};
use crate::engines::gotemplate::Param::{Any, Str};
use crate::engines::gotemplate::{Dict, Function, List, Result, Value, fmt};
use crate::yaml::json::{self, Options};

const NOT_FINITE: &str = "JSON cannot hold infinity or NaN";

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "toJson" => {
            Function::new(&[Any], |_, args| Ok(print(&args[0], false)?.unwrap_or_default().into()))
        }
        "mustToJson" => {
            Function::new(&[Any], |_, args| Ok(print(&args[0], false)?.ok_or(NOT_FINITE)?.into()))
        }
        "toPrettyJson" => {
            Function::new(&[Any], |_, args| Ok(print(&args[0], true)?.unwrap_or_default().into()))
        }
        "mustToPrettyJson" => {
            Function::new(&[Any], |_, args| Ok(print(&args[0], true)?.ok_or(NOT_FINITE)?.into()))
        }
        "toRawJson" | "mustToRawJson" => Function::new(&[Any], |_, args| {
            let text = print(&args[0], false)?.ok_or(NOT_FINITE)?;
            // Cutting at escaped backslashes leaves only real escapes in each piece.
            let bare = |piece: &str| {
                piece.replace(r"\u003c", "<").replace(r"\u003e", ">").replace(r"\u0026", "&")
            };
            Ok(text.split(r"\\").map(bare).collect::<Vec<_>>().join(r"\\").into())
        }),
        "fromJson" => Function::new(&[Str], |cx, args| {
            Ok(parse(cx.reserve_tree(args[0].bytes())?).unwrap_or_default())
        }),
        "mustFromJson" => Function::new(&[Str], |cx, args| {
            Ok(parse(cx.reserve_tree(args[0].bytes())?)
                .map_err(|_| "the text is not valid JSON")?)
        }),
        _ => return None,
    })
}

fn print(value: &Value, indented: bool) -> Result<Option<String>> {
    Ok(tree::build(value, Encoder::Json)?.map(|tree| {
        let text = json::in_given_order(&tree.root, Options { indented, floats_only: false });
        if !tree.replaced.contains(&true) {
            return text;
        }
        let marks =
            tree.replaced.iter().map(|escaped| if *escaped { r"\ufffd" } else { "\u{fffd}" });
        text.split('\u{fffd}').zip(marks.chain([""])).flat_map(<[&str; 2]>::from).collect()
    }))
}

/// Every number is a float. The error is in Go's words, as charts can print it.
pub fn parse(bytes: &[u8]) -> Result<Value, String> {
    let text = String::from_utf8_lossy(bytes);
    serde_json::from_str(&text).map(from_json).map_err(|_| {
        // At the end of the text Go tries a space, and may complain of that.
        complaint(format!("{text} ").as_bytes())
    })
}

pub fn from_json(json: Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(flag) => flag.into(),
        Json::Number(number) => Value::Float(number.as_f64().unwrap_or_default()),
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(from_json).collect::<List>().into(),
        Json::Object(entries) => {
            entries.into_iter().map(|(key, value)| (key, from_json(value))).collect::<Dict>().into()
        }
    }
}

fn complaint(text: &[u8]) -> String {
    let Err(error) = serde_json::from_slice::<Json>(text) else { return String::new() };
    let lines = text.split_inclusive(|b| *b == b'\n').take(error.line().saturating_sub(1));
    let at = (lines.map(<[u8]>::len).sum::<usize>() + error.column()).saturating_sub(1);
    let Some(byte) = text.get(at).filter(|_| !error.is_eof()) else {
        return "unexpected end of JSON input".into();
    };
    let reason = error.to_string();
    let place = match reason.split(" at line ").next().unwrap_or_default() {
        "expected ident" => {
            let cut = |word: &'static str| {
                let length =
                    (1..word.len()).rev().find(|n| text[..at].ends_with(&word.as_bytes()[..*n]))?;
                Some(format!("in literal {word} (expecting '{}')", &word[length..=length]))
            };
            &["true", "false", "null"].into_iter().find_map(cut).unwrap_or_default()
        }
        "key must be a string" => "looking for beginning of object key string",
        "trailing comma" if *byte == b'}' => "looking for beginning of object key string",
        "expected value" | "trailing comma" => "looking for beginning of value",
        "expected `:`" => "after object key",
        "expected `,` or `}`" => "after object key:value pair",
        "expected `,` or `]`" => "after array element",
        "trailing characters" => "after top-level value",
        "invalid escape" => "in string escape code",
        "invalid number" => match text[..at] {
            [.., b'.'] => "after decimal point in numeric literal",
            [.., b'e' | b'E'] | [.., b'e' | b'E', b'+' | b'-'] => "in exponent of numeric literal",
            // To Go a leading zero is a whole number, which this digit follows.
            [.., b'0'] => {
                let after_number = complaint(&[&text[..at], b"x"].concat());
                return after_number.replacen("'x'", &format!("'{}'", char::from(*byte)), 1);
            }
            _ => "in numeric literal",
        },
        control if control.starts_with("control character") => "in string literal",
        _ => return reason,
    };
    let quoted = fmt::sprintf(b"%q", &[Value::int((*byte).into())]).unwrap_or_default();
    format!("invalid character {quoted} {place}")
}
