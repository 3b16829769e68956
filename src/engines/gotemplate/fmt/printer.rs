//! One value under one verb.

use super::float::format_float;
use super::quote::{can_backquote, is_print, quote_with, runes};
use crate::engines::gotemplate::{Kind, MAX_TEXT, Object, Result, Type, Value, deeper};

/// Go prints where a value lies in memory; any address will do, if it is always the same.
const ADDRESS: &[u8] = b"0xc000010000";

/// Each byte in decimal, with a space after it, and the length of that.
const DECIMALS: [([u8; 4], u8); 256] = {
    let (mut all, mut at) = ([([0; 4], 0); 256], 0);
    while at < 256 {
        let [a, b, c] = [b'0' + at as u8 / 100, b'0' + at as u8 / 10 % 10, b'0' + at as u8 % 10];
        all[at] = match at {
            0..10 => ([c, b' ', 0, 0], 2),
            10..100 => ([b, c, b' ', 0], 3),
            _ => ([a, b, c, b' '], 4),
        };
        at += 1;
    }
    all
};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Flags {
    pub plus: bool,
    pub minus: bool,
    pub sharp: bool,
    pub space: bool,
    pub zero: bool,
    /// Whether the verb is `%#v`.
    pub go_syntax: bool,
    /// Whether the verb is `%+v`.
    pub field_names: bool,
    pub width: usize,
    pub precision: Option<usize>,
}

pub struct Printer<'a> {
    pub out: &'a mut Vec<u8>,
    pub flags: Flags,
}

impl Printer<'_> {
    pub fn value(&mut self, value: &Value, verb: char, depth: usize) -> Result<()> {
        if self.out.len() > MAX_TEXT {
            return Err(format!("the text is longer than {} MiB", MAX_TEXT >> 20).into());
        }
        if verb == 'T' && !value.is_nil() {
            self.string(value.type_name().as_bytes(), 's');
            return Ok(());
        }
        if !self.flags.go_syntax
            && matches!(verb, 'v' | 's' | 'x' | 'X' | 'q')
            && let Some(text) = value.stringer()
        {
            self.string(&text, verb);
            return Ok(());
        }
        match (value, verb) {
            (Value::Nil | Value::Missing, _) if depth > 0 && self.flags.go_syntax => {
                self.put("interface {}(nil)");
            }
            (Value::Nil | Value::Missing, _) if depth > 0 => self.put("<nil>"),
            (Value::Nil | Value::Missing, 'v' | 'T') => self.pad(b"<nil>"),
            (Value::Bool(flag), 't' | 'v') => self.pad(if *flag { b"true" } else { b"false" }),
            (Value::Int(number, ty), 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X') => {
                self.integer(*number, ty, verb);
            }
            (Value::Int(number, _), 'c' | 'q' | 'U') => self.character(*number, verb),
            (Value::Float(number), 'v' | 'b' | 'e'..='g' | 'E'..='G' | 'x' | 'X') => {
                self.float(*number, verb);
            }
            (Value::Str(text), 'v')
            | (Value::Str(text) | Value::Bytes(text), 's' | 'q' | 'x' | 'X') => {
                self.string(text, verb);
            }
            (Value::List(_) | Value::Dict(_) | Value::Bytes(_), 'p') => self.pad(ADDRESS),
            // Charts print all of `.`, and so `.Files`, to search it for `{{`.
            (Value::Bytes(bytes), 'v') if self.flags == Flags::default() => self.byte_list(bytes),
            (Value::Bytes(bytes), _) => {
                let items = bytes.iter().map(|byte| Value::Int((*byte).into(), &Type::UINT8));
                self.items("[]byte", false, items, verb, depth)?;
            }
            (Value::List(list), _) => {
                self.items(list.ty.name, list.is_nil(), list.iter().cloned(), verb, depth)?;
            }
            (Value::Dict(dict), _) => {
                self.group(dict.ty.name, dict.is_nil(), "map[", dict.snapshot(), |this, entry| {
                    this.value(&Value::Str(entry.0), verb, depth + 1)?;
                    this.put(":");
                    this.value(&entry.1, verb, deeper(depth)?)
                })?;
            }
            (Value::Object(object), _) => self.object(&**object, verb, depth)?,
            _ => {
                self.put(&format!("%!{verb}("));
                self.typed(value)?;
                self.put(")");
            }
        }
        Ok(())
    }

    /// `type=value`, as complaints show an argument.
    pub fn typed(&mut self, value: &Value) -> Result<()> {
        if value.is_nil() {
            self.put("<nil>");
            return Ok(());
        }
        self.put(value.type_name());
        self.put("=");
        match value {
            Value::Int(number, ty) => self.integer(*number, ty, 'v'),
            _ => self.value(value, 'v', 0)?,
        }
        Ok(())
    }

    fn byte_list(&mut self, bytes: &[u8]) {
        let start = self.out.len();
        self.out.resize(start + bytes.len() * 4 + 2, b'[');
        let (room, mut length) = (&mut self.out[start..], 1);
        for byte in bytes {
            let (digits, count) = DECIMALS[usize::from(*byte)];
            room[length..length + 4].copy_from_slice(&digits);
            length += usize::from(count);
        }
        self.out.truncate(start + length - usize::from(!bytes.is_empty()));
        self.put("]");
    }

    fn items(
        &mut self,
        name: &str,
        is_nil: bool,
        items: impl Iterator<Item = Value>,
        verb: char,
        depth: usize,
    ) -> Result<()> {
        self.group(name, is_nil, "[", items, |this, item| this.value(&item, verb, deeper(depth)?))
    }

    fn object(&mut self, object: &dyn Object, verb: char, depth: usize) -> Result<()> {
        if object.kind() == Kind::Ptr {
            if depth > 0 || verb == 'p' {
                self.pad(ADDRESS);
                return Ok(());
            }
            self.put("&");
        }
        let name = object.type_name().trim_start_matches('*');
        self.group(name, false, "{", object.fields(), |this, (name, value)| {
            if this.flags.go_syntax || this.flags.field_names {
                this.put(name);
                this.put(":");
            }
            this.value(&value, verb, deeper(depth)?)
        })
    }

    fn group<T>(
        &mut self,
        type_name: &str,
        is_nil: bool,
        open: &str,
        members: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let go_syntax = self.flags.go_syntax;
        if go_syntax {
            self.put(type_name);
            if is_nil {
                self.put("(nil)");
                return Ok(());
            }
        }
        self.put(if go_syntax { "{" } else { open });
        for (at, member) in members.into_iter().enumerate() {
            if at > 0 {
                self.put(if go_syntax { ", " } else { " " });
            }
            print(self, member)?;
        }
        self.put(if go_syntax || open == "{" { "}" } else { "]" });
        Ok(())
    }

    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn pad(&mut self, text: &[u8]) {
        self.pad_with(text, if self.flags.zero { b'0' } else { b' ' });
    }

    fn pad_with(&mut self, text: &[u8], filler: u8) {
        let width = self.flags.width;
        let missing = if width == 0 { 0 } else { width.saturating_sub(runes(text).count()) };
        let (before, after) = if self.flags.minus { (0, missing) } else { (missing, 0) };
        self.out.extend(std::iter::repeat_n(filler, before));
        self.out.extend_from_slice(text);
        self.out.extend(std::iter::repeat_n(b' ', after));
    }

    fn sign(&self, negative: bool) -> &'static str {
        match self.flags {
            _ if negative => "-",
            Flags { plus: true, .. } => "+",
            Flags { space: true, .. } => " ",
            _ => "",
        }
    }

    /// How many zeros go between a number's sign and its `length` other characters.
    fn zeros(&self, length: usize) -> usize {
        let Flags { zero, minus, width, .. } = self.flags;
        if zero && !minus { width.saturating_sub(length) } else { 0 }
    }

    fn string(&mut self, text: &[u8], verb: char) {
        let Flags { precision, sharp, space, plus, go_syntax, .. } = self.flags;
        if let 'x' | 'X' = verb {
            let mut hex = String::new();
            for (at, byte) in text.iter().take(precision.unwrap_or(usize::MAX)).enumerate() {
                hex += if space && at > 0 { " " } else { "" };
                hex += if sharp && (space || at == 0) { "0x" } else { "" };
                hex += &format!("{byte:02x}");
            }
            return self.pad(if verb == 'X' { hex.to_ascii_uppercase() } else { hex }.as_bytes());
        }
        let end = precision.map(|count| runes(text).take(count).map(|(_, size)| size).sum());
        let text = &text[..end.unwrap_or(text.len())];
        if verb == 'q' && sharp && can_backquote(text) {
            self.pad(&[b"`", text, b"`"].concat());
        } else if verb == 'q' || go_syntax {
            let mut quoted = Vec::new();
            quote_with(&mut quoted, text, b'"', plus);
            self.pad(&quoted);
        } else {
            self.pad(text);
        }
    }

    fn integer(&mut self, number: i64, ty: &Type, verb: char) {
        let unsigned = ty.kind.is_unsigned();
        let size = if unsigned { number as u64 } else { number.unsigned_abs() };
        let as_hex = unsigned && self.flags.go_syntax;
        let (digits, prefix) = match verb {
            'b' => (format!("{size:b}"), "0b"),
            'o' | 'O' => (format!("{size:o}"), "0"),
            'X' => (format!("{size:X}"), "0X"),
            _ if verb == 'x' || as_hex => (format!("{size:x}"), "0x"),
            _ => (size.to_string(), ""),
        };
        if size == 0 && self.flags.precision == Some(0) {
            return self.pad_with(b"", b' ');
        }
        let sign = self.sign(number < 0 && !unsigned);
        let zeros = match self.flags.precision {
            Some(least) => least.saturating_sub(digits.len()),
            None => self.zeros(sign.len() + digits.len()),
        };
        let has_prefix = prefix == "0" && (zeros > 0 || size == 0);
        let prefix = if (self.flags.sharp || as_hex) && !has_prefix { prefix } else { "" };
        let octal = if verb == 'O' { "0o" } else { "" };
        self.pad_with([sign, octal, prefix, &"0".repeat(zeros), &digits].concat().as_bytes(), b' ');
    }

    fn character(&mut self, code: i64, verb: char) {
        let valid = u32::try_from(code).ok().and_then(char::from_u32);
        let text = valid.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        match verb {
            'c' => self.pad(text.as_bytes()),
            'q' => {
                let mut quoted = Vec::new();
                quote_with(&mut quoted, text.as_bytes(), b'\'', self.flags.plus);
                self.pad(&quoted);
            }
            _ => {
                let digits = format!("{code:04X}");
                let zeros = self.flags.precision.unwrap_or(0).saturating_sub(digits.len());
                let mut name = format!("U+{}{digits}", "0".repeat(zeros));
                if self.flags.sharp && valid.is_some_and(is_print) {
                    name += &format!(" '{text}'");
                }
                self.pad_with(name.as_bytes(), b' ');
            }
        }
    }

    fn float(&mut self, number: f64, verb: char) {
        let verb = match verb {
            'v' => 'g',
            'F' => 'f',
            verb => verb,
        };
        let precision = self.flags.precision.or("eEf".contains(verb).then_some(6));
        let text = format_float(number, verb, precision);
        let mut digits = text.trim_start_matches(['+', '-']).to_owned();
        let mut sign = self.sign(text.starts_with('-'));
        if !number.is_finite() {
            if sign.is_empty() && !number.is_nan() {
                sign = "+";
            }
            return self.pad_with([sign, &digits].concat().as_bytes(), b' ');
        }
        if self.flags.sharp && verb != 'b' {
            let least = if "gGx".contains(verb) { precision.unwrap_or(6) } else { 0 };
            digits = with_point(&digits, least);
        }
        let zeros = "0".repeat(self.zeros(sign.len() + digits.len()));
        self.pad_with([sign, &zeros, &digits].concat().as_bytes(), b' ');
    }
}

/// The `#` flag keeps the decimal point, and trailing zeros up to `least` significant digits.
fn with_point(number: &str, least: usize) -> String {
    let marks = if number.contains(['x', 'X']) { ['p', 'P'] } else { ['e', 'E'] };
    let (digits, exponent) = number.split_at(number.find(marks).unwrap_or(number.len()));
    let significant = digits.replace('.', "").trim_start_matches('0').len().max(1);
    let point = if digits.contains('.') { "" } else { "." };
    [digits, point, &"0".repeat(least.saturating_sub(significant)), exponent].concat()
}
