//! Numbers as Go reads them from YAML and writes them again.

use ecow::eco_format;

use super::{Tag, Text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Anything that fits Go's `int64` or `uint64`.
    Int(i128),
    Float(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let (sign, unsigned) = split_sign(text);
        match unsigned {
            ".inf" | ".Inf" | ".INF" => return Some(Self::Float(f64::from(sign) * f64::INFINITY)),
            ".nan" | ".NaN" | ".NAN" if unsigned == text => return Some(Self::Float(f64::NAN)),
            _ => {}
        }
        if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
            return None;
        }
        if text.contains('_') {
            let stray = text.starts_with('.') && (text.starts_with("._") || text.ends_with('_'));
            return if stray { None } else { Self::parse_digits(&text.replace('_', "")) };
        }
        Self::parse_digits(text)
    }

    fn parse_digits(text: &str) -> Option<Self> {
        let (sign, unsigned) = split_sign(text);
        let (radix, digits) = split_radix(unsigned);
        if !digits.starts_with('+')
            && let Ok(magnitude) = u64::from_str_radix(digits, radix)
        {
            let value = i128::from(sign) * i128::from(magnitude);
            if unsigned.len() == text.len() || i64::try_from(value).is_ok() {
                return Some(Self::Int(value));
            }
        }
        let float: f64 = is_decimal(text).then(|| text.parse().ok())??;
        float.is_finite().then_some(Self::Float(float))
    }

    pub fn tag(self) -> Tag {
        match self {
            Self::Int(_) => Tag::Int,
            Self::Float(_) => Tag::Float,
        }
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The number after a trip through JSON, where a whole float becomes an integer. JSON has no
    /// infinity or NaN.
    pub fn through_json(self) -> Option<Self> {
        match self {
            Self::Float(value) if value.is_finite() => Self::parse(&self.json_text()),
            Self::Float(_) => None,
            int => Some(int),
        }
    }

    /// Go's `%v`, which YAML output uses too.
    pub fn yaml_text(self) -> Text {
        self.format(-4..6, 2)
    }

    pub fn json_text(self) -> Text {
        self.format(-6..21, 1)
    }

    /// The shortest digits that read back the same, with an exponent outside the `plain` range.
    fn format(self, plain: std::ops::Range<i32>, exponent_width: usize) -> Text {
        let value = match self {
            Self::Int(value) => return eco_format!("{value}"),
            Self::Float(value) => value,
        };
        let scientific = eco_format!("{value:e}");
        let parts = scientific
            .split_once('e')
            .and_then(|(digits, e)| Some((digits, e.parse::<i32>().ok()?)));
        match parts {
            Some((digits, exponent)) if !plain.contains(&exponent) => {
                let sign = if exponent < 0 { '-' } else { '+' };
                eco_format!("{digits}e{sign}{:0exponent_width$}", exponent.abs())
            }
            _ => eco_format!("{value}"),
        }
    }
}

/// The base that Go reads from the start of an integer, and the digits after that.
pub fn split_radix(unsigned: &str) -> (u32, &str) {
    match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    }
}

fn split_sign(text: &str) -> (i8, &str) {
    match text.as_bytes().first() {
        Some(b'-') => (-1, &text[1..]),
        Some(b'+') => (1, &text[1..]),
        _ => (1, text),
    }
}

/// `1`, `-1.`, `.5`, `1.5e3`: YAML 1.2's shape of a float, whatever its size.
pub(super) fn is_decimal(text: &str) -> bool {
    let all_digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit());
    let unsigned = split_sign(text).1;
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = split_sign(exponent).1;
    whole.len() + fraction.len() > 0
        && !exponent.is_empty()
        && [whole, fraction, exponent].into_iter().all(all_digits)
}
