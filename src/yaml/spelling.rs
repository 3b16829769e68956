//! Bare scalars that would come out spelled another way than they were typed.

use super::typing::old_bool;
use super::{Node, Number, Scalar, Style, Tag, Text, Trail, timestamp};
use crate::diagnostic::{Diagnostic, Origin, Rule, Sources};

/// What a reader of YAML 1.1 keeps of a bare scalar that it does not take for a string.
#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Number(f64),
    Bool(bool),
    /// A date, spelled as in RFC 3339.
    Date(Text),
}

impl Meaning {
    pub fn of(text: &str) -> Option<Self> {
        let flag = old_bool(text).or_else(|| text.parse().ok());
        (flag.map(Self::Bool))
            .or_else(|| Number::parse(text).map(|number| Self::Number(number.as_f64())))
            .or_else(|| timestamp::to_rfc3339(text).map(Self::Date))
    }

    /// How the file spells it at `origin`. A tree that another tool has typed no longer says.
    pub fn as_typed_at(&self, origin: Origin, sources: &Sources) -> Option<Text> {
        let source = sources.get(origin.source)?;
        let mut rest = source.text.get(origin.offset as usize..)?;
        if rest.starts_with('&') {
            rest = rest.split_once(char::is_whitespace)?.1.trim_start();
        }
        let is_end = |c: char| !c.is_ascii_alphanumeric() && !"+-._:".contains(c);
        let word = rest.trim_start_matches(['"', '\'']).split(is_end).next()?;
        (Self::of(word).as_ref() == Some(self)).then(|| word.into())
    }
}

/// Whether `text` is a number that a template prints just as it was typed. `1.10`, `007`, `+1555`
/// and `12e3` are not, and are more likely a version, a zone, a telephone number and a commit.
pub fn is_plain_number(text: &str) -> bool {
    match Number::parse(text) {
        Some(Number::Int(number)) => number.to_string() == text,
        Some(Number::Float(number)) if number.fract() == 0.0 => format!("{number}.0") == text,
        Some(Number::Float(number)) => number.to_string() == text,
        None => false,
    }
}

/// Types a tree at `trail` as YAML 1.2 does, except that no value is respelled. Each value that
/// another reader would take for something else gives a warning.
pub fn as_spelled(node: &Node, trail: &Trail, warnings: &mut Vec<Diagnostic>) -> Node {
    let typed =
        node.map_scalars_on(trail, &mut |Scalar { text, tag, style, .. }, origin, trail| {
            let as_string = || Some(Scalar::new(text.clone(), Tag::Str, *style).at(origin));
            let mut doubt = |why: &str, hint: &str| {
                let name = trail.to_string();
                let subject = if name.is_empty() { "this".to_owned() } else { format!("`{name}`") };
                let message = format!("{subject} is read as a string, {why}");
                let warning = Diagnostic::warning(Rule::AMBIGUOUS_VAR, origin, message);
                warnings.push(warning.masked_if_credential(&name).hint(hint));
            };
            match tag {
                Tag::Timestamp => as_string(),
                Tag::Int | Tag::Float if !is_plain_number(text) => {
                    doubt(
                        "because as a number it would be spelled differently",
                        "put it in quotes, or write the number plainly",
                    );
                    as_string()
                }
                Tag::Str
                    if *style == Style::Plain && text.len() > 1 && old_bool(text).is_some() =>
                {
                    doubt("not as a boolean", "write `true` or `false`, or put it in quotes");
                    None
                }
                _ => None,
            }
        });
    typed.unwrap_or_else(|| node.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_plain_only_in_its_one_spelling() {
        for text in ["0", "-7", "18446744073709551615", "1.5", "2.0", "0.0000001"] {
            assert!(is_plain_number(text), "{text}");
        }
        let others = "1.10 007 -0 +1555 1_000 0x1F 0o17 0b11 1e3 4e123 1e-7 .5 1. .inf .nan \
            18446744073709551616";
        others.split(' ').for_each(|text| assert!(!is_plain_number(text), "{text}"));
    }
}
