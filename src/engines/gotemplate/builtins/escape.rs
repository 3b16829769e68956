//! `html`, `js` and `urlquery`.

use crate::engines::gotemplate::fmt::{is_print, runes, sprint};
use crate::engines::gotemplate::{NO_VALUE, Result, Value};

/// Prints the arguments, and gives each character with its bytes to `escape`.
pub fn all(args: &[Value], escape: fn(char, &[u8]) -> Option<String>) -> Result<Value> {
    let shown = |arg: &Value| if arg.is_nil() { NO_VALUE.into() } else { arg.clone() };
    let text = sprint(&args.iter().map(shown).collect::<Vec<_>>())?;
    let (mut out, mut at) = (Vec::with_capacity(text.len()), 0);
    for (rune, size) in runes(&text) {
        let bytes = &text[at..at + size];
        out.extend_from_slice(escape(rune, bytes).as_ref().map_or(bytes, |text| text.as_bytes()));
        at += size;
    }
    Ok(out.into())
}

pub fn html(rune: char, _: &[u8]) -> Option<String> {
    let escaped = match rune {
        '"' => "&#34;",
        '\'' => "&#39;",
        '&' => "&amp;",
        '<' => "&lt;",
        '>' => "&gt;",
        '\0' => "\u{fffd}",
        _ => return None,
    };
    Some(escaped.to_owned())
}

pub fn js(rune: char, _: &[u8]) -> Option<String> {
    match rune {
        '\\' | '\'' | '"' => Some(format!("\\{rune}")),
        '\x7f' => None,
        _ if "<>&=".contains(rune) || !is_print(rune) => {
            Some(format!("\\u{:04X}", u32::from(rune)))
        }
        _ => None,
    }
}

pub fn query(rune: char, bytes: &[u8]) -> Option<String> {
    match rune {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '-' | '_' | '.' | '~' => None,
        ' ' => Some("+".to_owned()),
        _ => Some(bytes.iter().map(|byte| format!("%{byte:02X}")).collect()),
    }
}
