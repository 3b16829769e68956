//! A bare value that Helm would print another way than it was typed.

use super::changes::Change;
use crate::diagnostic::{Diagnostic, Origin, Rule, Sources};
use crate::engines::gotemplate::Value;
use crate::engines::helm::audit::editable::is_editable;
use crate::engines::helm::fields::scalar_text;
use crate::inputs::Files;
use crate::yaml::typing::{old_bool, resolve};
use crate::yaml::{Key, Meaning, Node, Number, Scalar, Style, Tag, Text, Trail};

/// Above this, a float64 does not hold every whole number.
const EXACT_LIMIT: f64 = (1_u64 << 53) as f64;

#[derive(Clone)]
pub struct Suspect {
    pub origin: Origin,
    pub typed: Text,
    /// The value's dotted path among the values.
    path: String,
    meaning: Meaning,
}

/// Whether the tree has a suspect, be it overridden or not.
pub fn holds_suspects(node: &Node, sources: &Sources) -> bool {
    Suspect::of(node, &Trail::Top, sources).is_some()
        || node.entries().iter().any(|entry| Suspect::of_key(&entry.key, &Trail::Top).is_some())
        || node.children().any(|child| holds_suspects(child, sources))
}

impl Suspect {
    pub fn of(node: &Node, trail: &Trail, sources: &Sources) -> Option<Self> {
        let Scalar { text, tag, style, .. } = node.as_scalar()?;
        let may_be_one = match tag {
            // kustomize has made `false` of a `NO` before Helm sees it.
            Tag::Int | Tag::Float | Tag::Timestamp | Tag::Bool => true,
            Tag::Str if text.as_bytes().get(10) == Some(&b'T') => true,
            Tag::Str => *style == Style::Plain && old_bool(text).is_some(),
            _ => false,
        };
        let meaning = may_be_one.then(|| Meaning::of(text))??;
        let typed = meaning.as_typed_at(node.origin, sources).unwrap_or_else(|| text.clone());
        let suspect = Self { origin: node.origin, typed, path: String::new(), meaning };
        // A whole number that is printed with an exponent has a warning of its own.
        let gains_exponent = matches!(suspect.meaning, Meaning::Number(number)
            if number.fract() != 0.0 && Number::Float(number).yaml_text() != suspect.typed);
        (gains_exponent || suspect.respelled() != suspect.typed)
            .then(|| Self { path: trail.to_string(), ..suspect })
    }

    /// `trail` leads to the map that has the key.
    pub(super) fn of_key(key: &Key, trail: &Trail) -> Option<Self> {
        if key.style != Style::Plain || (key.is_string && old_bool(&key.text).is_none()) {
            return None;
        }
        let read = scalar_text(&Scalar::new(key.text.clone(), resolve(&key.text), Style::Plain));
        let meaning = Meaning::of(&key.text).filter(|_| read != key.text)?;
        let path = Trail::Key(trail, &key.text).to_string();
        Some(Self { origin: key.origin, typed: key.text.clone(), path, meaning })
    }

    /// Whether both are one value, though its file may have been read twice.
    pub fn is_same(&self, other: &Self, sources: &Sources) -> bool {
        self.typed == other.typed && sources.position(self.origin) == sources.position(other.origin)
    }

    pub fn is_editable(&self, files: &Files) -> bool {
        is_editable(self.origin, files)
    }

    /// Whether this is what `value` was read from.
    pub(super) fn became(&self, value: &Value) -> bool {
        match (&self.meaning, value) {
            (Meaning::Number(own), Value::Float(number)) => own == number,
            (Meaning::Number(own), Value::Int(number, _)) => *own == *number as f64,
            (Meaning::Bool(own), Value::Bool(flag)) => own == flag,
            (Meaning::Date(own), Value::Str(text)) => own.as_bytes() == &**text,
            _ => false,
        }
    }

    pub(super) fn is_falsy(&self) -> bool {
        self.meaning == Meaning::Bool(false) || self.meaning == Meaning::Number(0.0)
    }

    fn respelled(&self) -> Text {
        match &self.meaning {
            Meaning::Number(number) => Number::Float(*number).json_text(),
            Meaning::Bool(flag) => flag.to_string().into(),
            Meaning::Date(date) => date.clone(),
        }
    }

    fn is_rounded(&self) -> bool {
        matches!(self.meaning, Meaning::Number(number) if number.abs() >= EXACT_LIMIT)
    }

    /// Whether the change is this value's spelling. Quotes also change checksums, and which
    /// branches a template takes, and that is no harm of the bare value.
    pub(super) fn explains(&self, Change { usual, quoted, is_text, .. }: &Change) -> bool {
        let has_more =
            |a: &str, b: &str, part: &str| a.matches(part).count() > b.matches(part).count();
        let gains = || has_more(quoted, usual, &self.typed);
        let loses = |part: &str| has_more(usual, quoted, part);
        // A template may replace the dots of a version, or pass an id through `int64`.
        let digits = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let gains_digits = || {
            let (quoted, usual) = (digits(quoted), digits(usual));
            // A checksum can gain a few digits by chance, but it keeps its length.
            (quoted.len() != usual.len() || self.is_rounded())
                && has_more(&quoted, &usual, &digits(&self.typed))
        };
        let is_id = self.typed.bytes().all(|b| b.is_ascii_digit());
        (*is_text || self.is_rounded())
            && match self.meaning {
                Meaning::Bool(_) => gains() && loses(&self.respelled()),
                Meaning::Date(_) => gains() || loses("00:00:00"),
                Meaning::Number(_) if self.is_falsy() => gains(),
                Meaning::Number(_) => {
                    gains() || gains_digits() || (is_id && loses(&self.respelled()))
                }
            }
    }

    pub(super) fn warning(&self, change: &Change, sources: &Sources) -> Diagnostic {
        let (kind, fix) = match self.meaning {
            Meaning::Number(_) if self.is_rounded() => ("a number", ""),
            Meaning::Number(_) => ("a number", ", or write the number plainly"),
            Meaning::Bool(_) => ("a boolean", ", or write `true` or `false`"),
            Meaning::Date(_) => ("a date", ""),
        };
        let outcome = if self.is_rounded() { "rounded" } else { "spelled another way" };
        let object = change.object.describe();
        let subject = match self.path.as_str() {
            "" => "this".to_owned(),
            path => format!("`{path}`"),
        };
        let message = format!("{subject} is read as {kind}, and reaches {object} {outcome}");
        let is_quoted = sources.locate(self.origin).is_some_and(|at| {
            at.file.text[at.offset..].trim_start_matches(['"', '\'']).starts_with(&*self.typed)
                && at.file.text[at.offset..].starts_with(['"', '\''])
        });
        Diagnostic::warning(Rule::RESPELLED_VALUE, self.origin, message)
            .related(change.origin, "printed here")
            .masked_if(change.object.is_secret())
            .masked_if_credential(&self.path)
            .hint(match is_quoted {
                true => "move it from `set` to `setString`".to_owned(),
                false => format!("put it in quotes{fix}"),
            })
    }
}
