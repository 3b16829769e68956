//! TOML, laid out as Go's BurntSushi library does, which no crate can be told to copy.

use std::io::Write;

use jiff::tz::TimeZone;

use crate::engines::gotemplate::sprig::parse_time;
use crate::engines::gotemplate::{Dict, List, MAX_TEXT, Result, Str, Value, deeper, fmt};

/// The text, or Go's error.
pub fn print(value: &Value) -> Result<Result<Vec<u8>, &'static str>> {
    if value.is_nil() {
        return Err("TOML cannot hold nil".into());
    }
    let mut printer = Printer { out: Vec::new(), path: Vec::new(), go_error: None };
    match value {
        _ if is_table(value) => printer.table(value, 0)?,
        _ if is_table_list(value) => {
            printer.go_error = Some("toml: top-level values must be Go maps or structs")
        }
        _ => printer.inline(value, 0)?,
    }
    Ok(printer.go_error.map_or(Ok(printer.out), Err))
}

fn is_table(value: &Value) -> bool {
    match value {
        Value::Object(object) => object.json().is_none(),
        _ => value.as_dict().is_some_and(|dict| !dict.is_nil()),
    }
}

fn is_table_list(value: &Value) -> bool {
    !value.items().is_empty() && value.items().iter().all(is_table)
}

fn is_absent(value: &Value) -> bool {
    value.is_nil()
        || value.as_list().is_some_and(List::is_nil)
        || value.as_dict().is_some_and(Dict::is_nil)
}

/// A table's entries: plain values first, then those that hold tables.
fn entries(table: &Value) -> Vec<(Str, Value)> {
    let mut entries = match table {
        Value::Object(object) => {
            object.json_fields().into_iter().map(|(name, value)| (name.into(), value)).collect()
        }
        _ => table.dict().snapshot(),
    };
    entries.sort_by_key(|(_, value)| is_table(value) || is_table_list(value));
    entries
}

struct Printer {
    out: Vec<u8>,
    path: Vec<Str>,
    go_error: Option<&'static str>,
}

impl Printer {
    fn put(&mut self, text: &str) {
        self.out.extend(text.bytes());
    }

    fn indent(&mut self) {
        self.put(&"  ".repeat(self.path.len() - 1));
    }

    fn table(&mut self, table: &Value, depth: usize) -> Result<()> {
        for (key, value) in entries(table).into_iter().filter(|(_, value)| !is_absent(value)) {
            self.path.push(key.clone());
            if is_table(&value) {
                self.header("[", "]", self.path.len() == 1)?;
                self.table(&value, deeper(depth)?)?;
            } else if is_table_list(&value) {
                for item in value.items() {
                    self.header("[[", "]]", true)?;
                    self.table(item, deeper(depth)?)?;
                }
            } else {
                self.indent();
                self.pair(&key, &value, depth)?;
                self.put("\n");
            }
            self.path.pop();
        }
        Ok(())
    }

    fn header(&mut self, open: &str, close: &str, stands_apart: bool) -> Result<()> {
        self.check_size()?;
        self.put(if stands_apart && !self.out.is_empty() { "\n" } else { "" });
        self.indent();
        for (at, key) in self.path.clone().iter().enumerate() {
            self.put(if at == 0 { open } else { "." });
            self.key(key);
        }
        self.out.extend(close.bytes().chain([b'\n']));
        Ok(())
    }

    fn check_size(&self) -> Result<()> {
        let too_long = || format!("the text would be longer than {} MiB", MAX_TEXT >> 20).into();
        (self.out.len() <= MAX_TEXT).then_some(()).ok_or_else(too_long)
    }

    fn pair(&mut self, key: &[u8], value: &Value, depth: usize) -> Result<()> {
        self.key(key);
        self.put(" = ");
        self.inline(value, deeper(depth)?)
    }

    fn key(&mut self, key: &[u8]) {
        if !key.is_empty() && key.iter().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(b)) {
            self.out.extend(key);
        } else {
            self.string(key);
        }
    }

    fn string(&mut self, text: &[u8]) {
        self.put("\"");
        for b in text {
            match b"\"\\\x08\t\n\x0c\r".iter().position(|special| special == b) {
                Some(at) => self.out.extend([b'\\', b"\"\\btnfr"[at]]),
                None if b.is_ascii_control() => drop(write!(self.out, "\\u{b:04x}")),
                None => self.out.push(*b),
            }
        }
        self.put("\"");
    }

    fn inline(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.check_size()?;
        match value {
            _ if depth > 0 && is_absent(value) => {
                self.go_error = Some("toml: cannot encode array with nil element")
            }
            _ if is_table(value) => {
                let entries = entries(value);
                self.put("{");
                for (at, (key, value)) in
                    entries.iter().enumerate().filter(|(_, entry)| !is_absent(&entry.1))
                {
                    self.pair(key, value, depth)?;
                    self.put(if at + 1 < entries.len() { ", " } else { "" });
                }
                self.put("}");
            }
            Value::List(items) => {
                self.put("[");
                for (at, item) in items.iter().enumerate() {
                    self.put(if at > 0 { ", " } else { "" });
                    self.inline(item, deeper(depth)?)?;
                }
                self.put("]");
            }
            Value::Str(text) | Value::Bytes(text) => self.string(text),
            Value::Float(number) => {
                let text = fmt::to_text(value)?.lossy().to_lowercase();
                self.put(text.trim_start_matches('+'));
                self.put(if number.is_finite() && !text.contains(['.', 'e']) { ".0" } else { "" });
            }
            Value::Object(object) => {
                match (object.json().unwrap_or_default(), object.type_name()) {
                    (time, "time.Time") => self.out.extend(time.bytes()),
                    (text, _) => self.string(text.bytes()),
                }
            }
            Value::Dict(_) => {}
            _ => fmt::write_value(&mut self.out, value)?,
        }
        Ok(())
    }
}

/// A time that names no zone is in `local`.
pub fn parse(bytes: &[u8], local: &TimeZone) -> Result<Value, String> {
    let table: toml::Table =
        toml::from_slice(bytes).map_err(|error| format!("toml: {}", error.message()))?;
    Ok(convert(table.into(), local))
}

fn convert(value: toml::Value, local: &TimeZone) -> Value {
    const TIME_LAYOUTS: [&str; 4] =
        ["2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02", "15:04:05"];
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => Value::int64(number),
        toml::Value::Float(number) => Value::Float(number),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => {
            let text = time.to_string();
            TIME_LAYOUTS
                .iter()
                .find_map(|layout| parse_time(layout, &text, local))
                .unwrap_or_else(|| text.into())
        }
        toml::Value::Array(items) => {
            items.into_iter().map(|item| convert(item, local)).collect::<List>().into()
        }
        toml::Value::Table(entries) => entries
            .into_iter()
            .map(|(key, value)| (key, convert(value, local)))
            .collect::<Dict>()
            .into(),
    }
}
