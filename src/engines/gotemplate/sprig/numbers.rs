//! Arithmetic. Any value counts as a number: 0, if it does not look like one.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Zero};

use crate::engines::gotemplate::Param::{Any, Float, Int, Str};
use crate::engines::gotemplate::{Context, Function, List, Result, Type, Value, fmt};

const DIVISION_PLACES: i64 = 16;
const BY_ZERO: &str = "division by zero";

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "int" => Function::new(&[Any], |_, args| Ok(Value::int(to_int(&args[0])))),
        "int64" => Function::new(&[Any], |_, args| Ok(Value::int64(to_int(&args[0])))),
        "float64" => Function::new(&[Any], |_, args| Ok(Value::Float(to_float(&args[0])))),
        "atoi" => Function::new(&[Str], |_, args| Ok(Value::int(clamped(args[0].bytes())))),
        "toDecimal" => Function::new(&[Any], |_, args| {
            Ok(Value::int64(i64::from_str_radix(&fmt::to_text(&args[0])?.lossy(), 8).unwrap_or(0)))
        }),
        "add1" => {
            Function::new(&[Any], |_, args| Ok(Value::int64(to_int(&args[0]).wrapping_add(1))))
        }
        "add" => Function::variadic(&[], Any, |_, args| ints(args, i64::wrapping_add)),
        "sub" => Function::new(&[Any, Any], |_, args| ints(args, i64::wrapping_sub)),
        "mul" => Function::variadic(&[Any], Any, |_, args| ints(args, i64::wrapping_mul)),
        "div" => Function::new(&[Any, Any], |_, args| divided(args, i64::wrapping_div)),
        "mod" => Function::new(&[Any, Any], |_, args| divided(args, i64::wrapping_rem)),
        "max" | "biggest" => Function::variadic(&[Any], Any, |_, args| ints(args, i64::max)),
        "min" => Function::variadic(&[Any], Any, |_, args| ints(args, i64::min)),
        "maxf" => Function::variadic(&[Any], Any, |_, args| Ok(extreme(args, 1.0))),
        "minf" => Function::variadic(&[Any], Any, |_, args| Ok(extreme(args, -1.0))),
        "add1f" => Function::new(&[Any], |_, args| {
            decimals(&[args[0].clone(), Value::int(1)], |a, b| Ok(a + b))
        }),
        "addf" => Function::variadic(&[], Any, |_, args| decimals(args, |a, b| Ok(a + b))),
        "subf" => Function::variadic(&[Any], Any, |_, args| decimals(args, |a, b| Ok(a - b))),
        "mulf" => Function::variadic(&[Any], Any, |_, args| decimals(args, |a, b| Ok(a * b))),
        "divf" => Function::variadic(&[Any], Any, |_, args| decimals(args, quotient)),
        "floor" => Function::new(&[Any], |_, args| Ok(Value::Float(to_float(&args[0]).floor()))),
        "ceil" => Function::new(&[Any], |_, args| Ok(Value::Float(to_float(&args[0]).ceil()))),
        "round" => Function::variadic(&[Any, Int], Float, |_, args| {
            let scale = power_of_ten(args[1].integer().clamp(-400, 400));
            let scaled = to_float(&args[0]) * scale;
            let goes_up = scaled.fract() >= args.get(2).map_or(0.5, Value::float);
            Ok(Value::Float(if goes_up { scaled.ceil() } else { scaled.floor() } / scale))
        }),
        "until" => Function::new(&[Int], |cx, args| {
            let end = args[0].integer();
            Ok(steps(cx, 0, end, end.signum())?.into())
        }),
        "untilStep" => Function::new(&[Int, Int, Int], |cx, args| {
            Ok(steps(cx, args[0].integer(), args[1].integer(), args[2].integer())?.into())
        }),
        "seq" => Function::variadic(&[], Int, seq),
        _ => return None,
    })
}

/// This works by squaring, as Go does. The last bit of `powi` differs between platforms.
fn power_of_ten(exponent: i64) -> f64 {
    let (mut power, mut square, mut bits) = (1.0, 10.0, exponent.unsigned_abs());
    while bits > 0 {
        if bits & 1 == 1 {
            power *= square;
        }
        (square, bits) = (square * square, bits >> 1);
    }
    if exponent < 0 { 1.0 / power } else { power }
}

/// The named types that count as numbers. A duration does not.
fn is_countable(ty: &Type) -> bool {
    ty.name == ty.underlying || matches!(ty.name, "time.Month" | "time.Weekday")
}

pub(super) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Int(number, ty) if is_countable(ty) => *number,
        Value::Float(number) if number.abs() < i64::MAX as f64 => *number as i64,
        // Go leaves this to the processor; this is x86's answer.
        Value::Float(_) => i64::MIN,
        Value::Bool(flag) => (*flag).into(),
        Value::Str(text) => parse_int(&text.lossy()).unwrap_or(0),
        _ => 0,
    }
}

/// Go's syntax for integers, and `.0` may follow.
fn parse_int(text: &str) -> Option<i64> {
    let whole = text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0'));
    let text = whole.unwrap_or(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = crate::yaml::split_radix(unsigned);
    if unsigned.split('_').any(str::is_empty) || digits.contains(['+', '-']) {
        return None;
    }
    let size = i128::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    (if text.starts_with('-') { -size } else { size }).try_into().ok()
}

/// A decimal integer, or the nearest that fits, or 0.
pub(super) fn clamped(text: &[u8]) -> i64 {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    String::from_utf8_lossy(text).parse::<i64>().unwrap_or_else(|error| match error.kind() {
        PosOverflow => i64::MAX,
        NegOverflow => i64::MIN,
        _ => 0,
    })
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Int(number, ty) if ty.kind.is_unsigned() => *number as u64 as f64,
        Value::Str(text) => parse_float(&text.lossy()).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

fn parse_float(text: &str) -> Option<f64> {
    let is_digit = |c: char| c.is_ascii_digit();
    let parts = |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    let number: f64 =
        text.replace('_', "").parse().ok().filter(|_| text.match_indices('_').all(parts))?;
    // Digits that overflow are an error; the word `inf` is not.
    (number.is_finite() || !text.contains(is_digit)).then_some(number)
}

fn ints(args: &[Value], combine: fn(i64, i64) -> i64) -> Result<Value> {
    Ok(Value::int64(args.iter().map(to_int).reduce(combine).unwrap_or(0)))
}

fn divided(args: &[Value], divide: fn(i64, i64) -> i64) -> Result<Value> {
    if to_int(&args[1]) == 0 { Err(BY_ZERO.into()) } else { ints(args, divide) }
}

/// The greatest number, or with a `sign` of -1 the least. Infinity beats NaN, which beats the rest.
fn extreme(args: &[Value], sign: f64) -> Value {
    let numbers = args.iter().map(|value| to_float(value) * sign);
    let rank = |number: &f64| (*number == f64::INFINITY, number.is_nan());
    let best = numbers.max_by(|a, b| rank(a).cmp(&rank(b)).then(a.total_cmp(b)));
    Value::Float(best.unwrap_or_default() * sign)
}

/// Works on the shortest decimal spelling of each number, so that 0.1 and 0.2 make 0.3.
fn decimals(
    args: &[Value],
    combine: fn(BigDecimal, BigDecimal) -> Result<BigDecimal>,
) -> Result<Value> {
    let mut result = None;
    for value in args {
        let number =
            format!("{:e}", to_float(value)).parse().map_err(|_| "a number is not finite")?;
        result = Some(match result {
            Some(so_far) => combine(so_far, number)?,
            None => number,
        });
    }
    let (digits, places) = result.unwrap_or_default().into_bigint_and_exponent();
    Ok(Value::Float(format!("{digits}e{}", -places).parse().unwrap_or_default()))
}

fn quotient(a: BigDecimal, b: BigDecimal) -> Result<BigDecimal> {
    if b.is_zero() {
        return Err(BY_ZERO.into());
    }
    // One more place than is kept decides the rounding.
    let scale = a.fractional_digit_count().max(b.fractional_digit_count());
    let digits = |number: BigDecimal, scale| -> BigInt {
        number.with_scale(scale).into_bigint_and_exponent().0
    };
    let exact = BigDecimal::new(
        digits(a, scale + DIVISION_PLACES + 1) / digits(b, scale),
        DIVISION_PLACES + 1,
    );
    Ok(exact.with_scale_round(DIVISION_PLACES, RoundingMode::HalfUp))
}

/// The numbers from `start` up to but without `end`. There are none if `step` leads away from it.
fn steps(cx: &mut Context<'_>, start: i64, end: i64, step: i64) -> Result<List> {
    let leads_there = step != 0 && (step > 0) == (end > start);
    let count = if leads_there { start.abs_diff(end).div_ceil(step.unsigned_abs()) } else { 0 };
    cx.reserve((count as usize).saturating_mul(size_of::<Value>()))?;
    let numbers = (0..count as i64).map(|at| Value::int(start.wrapping_add(at.wrapping_mul(step))));
    Ok(List::new(&Type::INTS, numbers.collect()))
}

fn seq(cx: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    let (start, step, last) = match args.iter().map(Value::integer).collect::<Vec<_>>()[..] {
        [last] => (1, None, last),
        [start, last] => (start, None, last),
        [start, step, last] => (start, Some(step), last),
        _ => return Ok("".into()),
    };
    let direction = if last < start { -1 } else { 1 };
    let numbers = steps(cx, start, last.wrapping_add(direction), step.unwrap_or(direction))?;
    Ok(fmt::sprint(&numbers)?.into())
}
