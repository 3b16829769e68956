//! The language of `--set`: `a.b[0].c=1,d={x,y}`.

use crate::diagnostic::{self, Diagnostic, Origin, Result};
use crate::engines::gotemplate::sprig::json::from_json;
use crate::engines::gotemplate::{Dict, List, Type, Value};
use crate::inputs::Files;

/// Helm's limits on an index, and on the dots in a key.
const MAX_INDEX: usize = 65_536;
const MAX_DOTS: usize = 30;
/// Indexes nest too.
const MAX_SEGMENTS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SetForm {
    Json,
    /// `--set`: integers, booleans and null are typed.
    Typed,
    String,
    /// Each value names a file, from the working directory.
    File,
    /// One assignment, with no escapes.
    Literal,
}

enum Segment {
    Key(String),
    Index(usize),
}

pub fn apply(form: SetForm, text: &str, values: &Dict, files: &Files) -> Result<()> {
    let mut parser = SetParser { rest: text, form, files, key: "" };
    if form == SetForm::Json && text.trim_start().starts_with('{') {
        let json = serde_json::from_str(text).map_err(|error| parser.not_json(&error))?;
        super::dicts::merge(values, &from_json(json).dict());
        return Ok(());
    }
    while !parser.rest.is_empty() {
        let path = parser.path()?;
        // Helm meets the end of the text below a key, and returns without the items that it made.
        let adds_items = !parser.rest.is_empty()
            || matches!(form, SetForm::Json | SetForm::Literal)
            || matches!(path.last(), Some(Segment::Index(_)));
        let value = parser.value()?;
        assign(Some(values.clone().into()), &path, value, adds_items).ok_or_else(|| {
            parser.error("goes through a value that is not a map or a list", "set that value whole")
        })?;
    }
    Ok(())
}

/// What `old` becomes with `value` at `path`.
fn assign(old: Option<Value>, path: &[Segment], value: Value, adds_items: bool) -> Option<Value> {
    match path {
        [] => Some(value),
        [Segment::Key(key), rest @ ..] => {
            let dict = old.map_or(Some(Dict::default()), |old| old.as_dict().cloned())?;
            if !key.is_empty() {
                dict.insert(key.as_str(), assign(dict.get(key), rest, value, adds_items)?);
            }
            Some(dict.into())
        }
        [Segment::Index(index), rest @ ..] => {
            let mut items = old.map_or(Some(Vec::new()), |old| Some(old.as_list()?.to_vec()))?;
            let lacks_item = items
                .get(*index)
                .is_none_or(|item| item.is_nil() && matches!(rest, [Segment::Index(_), ..]));
            if adds_items || !lacks_item {
                items.resize(items.len().max(index + 1), Value::Nil);
                let is_kept = |item: &Value| match rest {
                    [Segment::Key(_), ..] => item.as_dict().is_some(),
                    _ => !item.is_nil(),
                };
                let old = Some(items[*index].clone()).filter(is_kept);
                items[*index] = assign(old, rest, value, adds_items)?;
            }
            Some(List::new(&Type::LIST, items).into())
        }
    }
}

struct SetParser<'a> {
    rest: &'a str,
    form: SetForm,
    files: &'a Files,
    /// The key being set, for messages; empty until its `=` shows that it is no part of a value.
    key: &'a str,
}

impl SetParser<'_> {
    /// The text up to one of `stops`, and which it was.
    fn until(&mut self, stops: &[char]) -> (String, Option<char>) {
        let (mut text, mut chars) = (String::new(), self.rest.chars());
        let stop = loop {
            match chars.next() {
                Some('\\') if self.form != SetForm::Literal => text.extend(chars.next()),
                Some(next) if !stops.contains(&next) => text.push(next),
                stop => break stop,
            }
        };
        self.rest = chars.as_str();
        (text, stop)
    }

    /// Reads up to and with the `=`.
    fn path(&mut self) -> Result<Vec<Segment>> {
        let start = self.rest;
        self.key = "";
        let stops: &[char] =
            if self.form == SetForm::Literal { &['=', '[', '.'] } else { &['=', '[', '.', ','] };
        let (mut path, mut dots) = (Vec::new(), 0);
        let mut after_index = false;
        loop {
            let (name, stop) = self.until(stops);
            if !after_index {
                path.push(Segment::Key(name));
            } else if !name.is_empty() {
                return Err(self.error("has text straight after an index", "write `list[0].key`"));
            }
            after_index = stop == Some('[');
            match stop {
                Some('=') => break,
                Some('.') => dots += 1,
                Some('[') => match self.until(&[']']) {
                    (index, Some(_)) if let Ok(index @ 0..=MAX_INDEX) = index.parse() => {
                        path.push(Segment::Index(index))
                    }
                    _ => {
                        return Err(self.error(
                            "has an index that is not valid",
                            &format!("use 0 to {MAX_INDEX}"),
                        ));
                    }
                },
                _ => {
                    return Err(self.error(
                        "has a key with no `=`",
                        "write `key=value`, and `\\,` for a comma in a value",
                    ));
                }
            }
            if dots > MAX_DOTS || path.len() > MAX_SEGMENTS {
                return Err(self.error("has a key that nests too deeply", "use a values file"));
            }
        }
        self.key = &start[..start.len() - self.rest.len() - 1];
        if matches!(&path[..], [_, .., Segment::Key(last)] if last.is_empty()) {
            return Err(self.error("has an empty key", "remove the last `.`"));
        }
        Ok(path)
    }

    /// Reads the `,` after it too.
    fn value(&mut self) -> Result<Value> {
        match self.form {
            SetForm::Literal => return Ok(std::mem::take(&mut self.rest).into()),
            SetForm::Json => return self.json(),
            _ if self.rest.is_empty() => return Ok("".into()),
            _ => {}
        }
        let Some(inside) = self.rest.strip_prefix('{') else {
            let (text, _) = self.until(&[',']);
            return self.scalar(text);
        };
        self.rest = inside;
        let mut items = Vec::new();
        loop {
            let (text, Some(stop)) = self.until(&[',', '}']) else {
                return Err(
                    self.error("has a list that never ends", "end it with `}`, or write `\\{`")
                );
            };
            items.push(self.scalar(text)?);
            if stop == '}' {
                self.rest = self.rest.strip_prefix(',').unwrap_or(self.rest);
                return Ok(List::new(&Type::LIST, items).into());
            }
        }
    }

    fn scalar(&self, text: String) -> Result<Value> {
        Ok(match (self.form, text.to_ascii_lowercase().as_str()) {
            (SetForm::File, _) => {
                let found = self.files.find(self.files.working_dir(), text, Origin::UNKNOWN)?;
                self.files.bytes(&found.path, Origin::UNKNOWN)?.into()
            }
            (SetForm::String, _) => text.into(),
            (_, "true") => true.into(),
            (_, "false") => false.into(),
            (_, "null") => Value::Nil,
            (_, digits) if digits == "0" || !digits.starts_with('0') => {
                digits.parse().map_or_else(|_| text.into(), Value::int64)
            }
            _ => text.into(),
        })
    }

    fn json(&mut self) -> Result<Value> {
        self.rest = self.rest.trim_start();
        let mut value = Value::Nil;
        if !self.rest.starts_with(',') {
            let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter();
            let json = stream.next().transpose().map_err(|error| self.not_json(&error))?;
            value = json.map(from_json).unwrap_or_default();
            self.rest = self.rest[stream.byte_offset()..].trim_start();
        }
        self.rest = self.rest.strip_prefix(',').unwrap_or(self.rest);
        Ok(value)
    }

    fn not_json(&self, error: &serde_json::Error) -> Diagnostic {
        self.error(
            &format!("is not JSON: {error}"),
            "put strings in double quotes, and close each bracket",
        )
    }

    fn error(&self, problem: &str, hint: &str) -> Diagnostic {
        let flag = match self.form {
            SetForm::Json => "--set-json",
            SetForm::Typed => "--set",
            SetForm::String => "--set-string",
            SetForm::File => "--set-file",
            SetForm::Literal => "--set-literal",
        };
        let subject = format!("{flag} {}", self.key);
        diagnostic::error(format!("`{}` {problem}", subject.trim_end())).hint(hint)
    }
}
