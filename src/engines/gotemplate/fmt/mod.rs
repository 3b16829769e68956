//! Go's `fmt`: `Sprint`, `Sprintf` and their complaints, which charts print and even rely on.

mod float;
mod printer;
mod quote;

pub use float::format_float;
pub use quote::{is_print, quote, runes};

use super::{Result, Str, Value};
use printer::{Flags, Printer};

/// Appends `%v` of `value`.
pub fn write_value(out: &mut Vec<u8>, value: &Value) -> Result<()> {
    Printer { out, flags: Flags::default() }.value(value, 'v', 0)
}

/// `%v` of `value`.
pub fn to_text(value: &Value) -> Result<Str> {
    sprint(std::slice::from_ref(value))
}

/// Go's `Sprint`, which puts a space between two operands if neither is a string.
pub fn sprint(args: &[Value]) -> Result<Str> {
    if let [Value::Str(text)] = args {
        return Ok(text.clone());
    }
    let mut out = Vec::new();
    for (at, arg) in args.iter().enumerate() {
        if at > 0 && arg.as_str().is_none() && args[at - 1].as_str().is_none() {
            out.push(b' ');
        }
        write_value(&mut out, arg)?;
    }
    Ok(out.into())
}

pub fn sprintf(format: &[u8], args: &[Value]) -> Result<Str> {
    let mut out = Vec::with_capacity(format.len() + 48);
    let mut scan = Scan { rest: format, args, next: 0, reordered: false, bad_index: false };
    while let Some(percent) = memchr::memchr(b'%', scan.rest) {
        out.extend_from_slice(&scan.rest[..percent]);
        scan.rest = &scan.rest[percent + 1..];
        scan.directive(&mut out)?;
    }
    out.extend_from_slice(scan.rest);
    if !scan.reordered && scan.next < args.len() {
        for (at, arg) in args[scan.next..].iter().enumerate() {
            out.extend_from_slice(if at == 0 { b"%!(EXTRA " } else { b", " });
            Printer { out: &mut out, flags: Flags::default() }.typed(arg)?;
        }
        out.push(b')');
    }
    Ok(out.into())
}

/// Go's limit on widths, precisions and indexes.
const MAX_NUMBER: usize = 1_000_000;

struct Scan<'a> {
    rest: &'a [u8],
    args: &'a [Value],
    next: usize,
    reordered: bool,
    bad_index: bool,
}

impl Scan<'_> {
    /// Reads and prints what follows a `%`.
    fn directive(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.bad_index = false;
        let mut flags = self.flags();
        let mut indexed = self.index();
        if self.eat(b'*') {
            match self.star() {
                Some(width) => {
                    flags.width = width.unsigned_abs() as usize;
                    flags.minus |= width < 0;
                }
                None => out.extend_from_slice(b"%!(BADWIDTH)"),
            }
            indexed = false;
        } else if let Some(width) = self.number() {
            flags.width = width;
            self.bad_index |= indexed;
        }
        if self.rest.len() > 1 && self.eat(b'.') {
            self.bad_index |= indexed;
            indexed = self.index();
            if self.eat(b'*') {
                flags.precision = self.star().and_then(|digits| digits.try_into().ok());
                if flags.precision.is_none() {
                    out.extend_from_slice(b"%!(BADPREC)");
                }
                indexed = false;
            } else {
                flags.precision = Some(self.number().unwrap_or(0));
            }
        }
        if !indexed {
            self.index();
        }
        let Some((verb, size)) = runes(self.rest).next() else {
            out.extend_from_slice(b"%!(NOVERB)");
            return Ok(());
        };
        self.rest = &self.rest[size..];
        match self.args.get(self.next) {
            _ if verb == '%' => out.push(b'%'),
            _ if self.bad_index => out.extend(format!("%!{verb}(BADINDEX)").bytes()),
            None => out.extend(format!("%!{verb}(MISSING)").bytes()),
            Some(arg) => {
                self.next += 1;
                if verb == 'v' {
                    flags.go_syntax = std::mem::take(&mut flags.sharp);
                    flags.field_names = std::mem::take(&mut flags.plus);
                }
                Printer { out, flags }.value(arg, verb, 0)?;
            }
        }
        Ok(())
    }

    fn flags(&mut self) -> Flags {
        let mut flags = Flags::default();
        loop {
            match self.rest.first() {
                Some(b'#') => flags.sharp = true,
                Some(b'0') => flags.zero = true,
                Some(b'+') => flags.plus = true,
                Some(b'-') => flags.minus = true,
                Some(b' ') => flags.space = true,
                _ => return flags,
            }
            self.rest = &self.rest[1..];
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// An absurd number swallows the rest of the format.
    fn number(&mut self) -> Option<usize> {
        let mut number = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            if number > Some(MAX_NUMBER) {
                self.rest = &[];
                return None;
            }
            number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
            self.rest = rest;
        }
        number
    }

    /// A width or precision that an argument gives.
    fn star(&mut self) -> Option<i64> {
        let arg = self.args.get(self.next)?;
        self.next += 1;
        let Value::Int(number, _) = arg else { return None };
        (number.unsigned_abs() <= MAX_NUMBER as u64).then_some(*number)
    }

    /// Reads `[n]`, and says whether it was there and well formed.
    fn index(&mut self) -> bool {
        if !self.eat(b'[') {
            return false;
        }
        self.reordered = true;
        let Some(close) = memchr::memchr(b']', self.rest).filter(|_| self.rest.len() > 1) else {
            self.bad_index = true;
            return false;
        };
        let after = &self.rest[close + 1..];
        self.rest = &self.rest[..close];
        let number = self.number().filter(|_| self.rest.is_empty());
        self.rest = after;
        match number {
            Some(number) if (1..=self.args.len()).contains(&number) => self.next = number - 1,
            _ => self.bad_index = true,
        }
        number.is_some()
    }
}
