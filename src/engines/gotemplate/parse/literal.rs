//! Go's number, character and string constants.

use crate::engines::gotemplate::Str;
use crate::engines::gotemplate::ast::Number;
use crate::engines::gotemplate::fmt::runes;

/// The length of the number that `text` starts with, well formed or not.
pub fn number_length(text: &[u8]) -> usize {
    let is_hex = text.windows(2).take(2).any(|pair| pair.eq_ignore_ascii_case(b"0x"));
    let exponent = if is_hex { b'p' } else { b'e' };
    let continues = |pair: &[u8]| match pair[1] {
        b'+' | b'-' => pair[0].to_ascii_lowercase() == exponent,
        byte => byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.',
    };
    1 + text.windows(2).take_while(|pair| continues(pair)).count()
}

pub fn number(text: &str) -> Option<Number> {
    let lower = text.to_ascii_lowercase();
    let unsigned = lower.strip_prefix(['+', '-']).unwrap_or(&lower);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let is_hex = unsigned.starts_with("0x");
    let is_digit = |c: char| if is_hex { c.is_ascii_hexdigit() } else { c.is_ascii_digit() };
    let parts_digits = |(at, _)| {
        let after_prefix = at == 2 && ["0x", "0o", "0b"].contains(&&unsigned[..2]);
        (after_prefix || unsigned[..at].ends_with(is_digit))
            && unsigned[at + 1..].starts_with(is_digit)
    };
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        || !unsigned.match_indices('_').all(parts_digits)
    {
        return None;
    }
    let bare = unsigned.replace('_', "");
    let (radix, digits) = match bare.as_bytes() {
        [b'0', b'x', ..] => (16, &bare[2..]),
        [b'0', b'o', ..] => (8, &bare[2..]),
        [b'0', b'b', ..] => (2, &bare[2..]),
        [b'0', ..] => (8, &bare[..]),
        _ => (10, &bare[..]),
    };
    if let Ok(size) = u64::from_str_radix(digits, radix) {
        let huge = (unsigned.len() == text.len()).then_some(Number::Huge(size));
        return i64::try_from(sign * i128::from(size)).ok().map(Number::Int).or(huge);
    }
    let size = match is_hex {
        true => hexadecimal_float(digits)?,
        false => bare.contains(['.', 'e']).then(|| bare.parse().ok())??,
    };
    size.is_finite().then_some(Number::Float(size * sign as f64))
}

fn hexadecimal_float(digits: &str) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    Some(mantissa as f64 * 2f64.powi(exponent))
}

/// The length of the quoted constant that `text` starts with, if it ends where it must.
pub fn quoted_length(text: &[u8]) -> Option<usize> {
    if text[0] == b'`' {
        return Some(memchr::memchr(b'`', &text[1..])? + 2);
    }
    let mut at = 1;
    loop {
        match *text.get(at)? {
            b'\n' => return None,
            b'\\' => at += 2,
            byte if byte == text[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The value of a string constant, given with its quotes.
pub fn string(quoted: &[u8]) -> Option<Str> {
    let mut rest = &quoted[1..quoted.len() - 1];
    if quoted[0] == b'`' && rest.contains(&b'\r') {
        return Some(rest.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<_>>().into());
    }
    if quoted[0] == b'`' || !rest.contains(&b'\\') {
        return Some(rest.into());
    }
    let mut text = Vec::new();
    while !rest.is_empty() {
        match unit(&mut rest, b'"')? {
            Unit::Byte(byte) => text.push(byte),
            Unit::Char(rune) => text.extend_from_slice(rune.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Some(text.into())
}

/// The value of a character constant, given with its quotes.
pub fn character(quoted: &[u8]) -> Option<i64> {
    let mut rest = &quoted[1..quoted.len() - 1];
    let code = match unit(&mut rest, b'\'')? {
        Unit::Byte(byte) => byte.into(),
        Unit::Char(rune) => u32::from(rune).into(),
    };
    rest.is_empty().then_some(code)
}

enum Unit {
    Byte(u8),
    Char(char),
}

/// Takes one character or escape from `rest`.
fn unit(rest: &mut &[u8], mark: u8) -> Option<Unit> {
    let code = |digits: std::ops::Range<usize>, radix| {
        let add = |code: u32, digit: &u8| Some(code * radix + char::from(*digit).to_digit(radix)?);
        rest.get(digits)?.iter().try_fold(0, add)
    };
    let (unit, size) = match **rest {
        [b'\\', b'x', ..] => (Unit::Byte(code(2..4, 16)? as u8), 4),
        [b'\\', b'0'..=b'7', ..] => (Unit::Byte(code(1..4, 8)?.try_into().ok()?), 4),
        [b'\\', b'u', ..] => (Unit::Char(char::from_u32(code(2..6, 16)?)?), 6),
        [b'\\', b'U', ..] => (Unit::Char(char::from_u32(code(2..10, 16)?)?), 10),
        [b'\\', byte, ..] if byte == mark || byte == b'\\' => (Unit::Byte(byte), 2),
        [b'\\', letter, ..] => {
            (Unit::Byte(7 + b"abtnvfr".iter().position(|known| *known == letter)? as u8), 2)
        }
        _ => runes(rest).next().map(|(rune, size)| (Unit::Char(rune), size))?,
    };
    *rest = &rest[size..];
    Some(unit)
}
