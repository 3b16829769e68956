//! Go's `strconv.FormatFloat`.

/// No float has more digits than this; further ones are zeros.
const EXACT_DIGITS: usize = 1100;

/// `verb` is one of `beEfgGxX`. Without a precision, the fewest digits that read back the same.
pub fn format_float(number: f64, verb: char, precision: Option<usize>) -> String {
    if !number.is_finite() {
        let name = if number > 0.0 { "+Inf" } else { "-Inf" };
        return if number.is_nan() { "NaN" } else { name }.to_owned();
    }
    let size = number.abs();
    let mut text = match verb.to_ascii_lowercase() {
        'e' => {
            let (digits, exponent) = scientific(size, precision);
            with_exponent(&digits, exponent)
        }
        'f' => match precision {
            Some(places) => format!("{size:.0$}", places.min(EXACT_DIGITS)) + &zeros_past(places),
            None => size.to_string(),
        },
        'g' => general(size, precision),
        'b' => {
            let (mantissa, exponent) = binary(size);
            format!("{mantissa}p{exponent:+}")
        }
        _ => hexadecimal(size, precision),
    };
    if verb.is_ascii_uppercase() {
        text.make_ascii_uppercase();
    }
    if number.is_sign_negative() {
        text.insert(0, '-');
    }
    text
}

fn zeros_past(places: usize) -> String {
    "0".repeat(places.saturating_sub(EXACT_DIGITS))
}

/// The digits, without a point, and the power of ten of the first.
fn scientific(size: f64, places: Option<usize>) -> (String, i32) {
    let text = match places {
        Some(places) => format!("{size:.0$e}", places.min(EXACT_DIGITS)),
        None => format!("{size:e}"),
    };
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.replace('.', "") + &zeros_past(places.unwrap_or(0)), exponent.parse().unwrap_or(0))
}

fn with_exponent(digits: &str, exponent: i32) -> String {
    let (first, rest) = digits.split_at(1);
    format!("{first}{}{rest}e{exponent:+03}", if rest.is_empty() { "" } else { "." })
}

fn general(size: f64, precision: Option<usize>) -> String {
    if precision.is_none() && size < 1e6 && size.fract() == 0.0 {
        return (size as u32).to_string();
    }
    let precision = precision.map(|digits| digits.max(1));
    let (digits, exponent) = scientific(size, precision.map(|digits| digits - 1));
    let digits = &digits[..digits.trim_end_matches('0').len().max(1)];
    if exponent < -4 || exponent >= precision.map_or(6, |digits| digits as i32) {
        return with_exponent(digits, exponent);
    }
    let Ok(whole) = usize::try_from(exponent).map(|exponent| exponent + 1) else {
        return format!("0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1));
    };
    match digits.split_at_checked(whole) {
        Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
        _ => format!("{digits:0<whole$}"),
    }
}

/// `size` as an integer times a power of two.
fn binary(size: f64) -> (u64, i32) {
    let (exponent, fraction) = ((size.to_bits() >> 52) as i32, size.to_bits() & ((1 << 52) - 1));
    if exponent == 0 { (fraction, -1074) } else { (fraction | 1 << 52, exponent - 1075) }
}

fn hexadecimal(size: f64, precision: Option<usize>) -> String {
    let (mut mantissa, mut exponent) = binary(size);
    if mantissa == 0 {
        exponent = 0;
    } else {
        let shift = mantissa.leading_zeros() - 11;
        (mantissa, exponent) = (mantissa << shift, exponent + 52 - shift as i32);
    }
    if let Some(places @ 0..13) = precision {
        let unit = (1u64 << (52 - 4 * places)) as f64;
        mantissa = ((mantissa as f64 / unit).round_ties_even() * unit) as u64;
        if mantissa >> 53 == 1 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let mut fraction = format!("{:013x}", mantissa & ((1 << 52) - 1));
    fraction.truncate(fraction.trim_end_matches('0').len());
    fraction += &"0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len()));
    let point = if fraction.is_empty() { "" } else { "." };
    format!("0x{}{point}{fraction}p{exponent:+03}", mantissa >> 52)
}
