//! Random text and numbers.

use data_encoding::{BASE64, HEXLOWER};
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::Rng;

use super::arguments::{chars, count};
use crate::engines::gotemplate::Param::{Int, Str};
use crate::engines::gotemplate::{Context, Function, Result, Value};

/// Far more than any password, and little enough to make in an instant.
const MAX_RANDOM: usize = 1 << 20;

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "randAlphaNum" => {
            Function::new(&[Int], |cx, args| text(cx, args, u8::is_ascii_alphanumeric))
        }
        "randAlpha" => Function::new(&[Int], |cx, args| text(cx, args, u8::is_ascii_alphabetic)),
        "randNumeric" => Function::new(&[Int], |cx, args| text(cx, args, u8::is_ascii_digit)),
        "randAscii" => Function::new(&[Int], |cx, args| text(cx, args, |_| true)),
        "randBytes" => Function::new(&[Int], |cx, args| {
            let length = allowed(cx, count(&args[0])?)?;
            let bytes = cx.draw(|random| {
                let mut bytes = vec![0; length];
                random.fill_bytes(&mut bytes);
                bytes
            })?;
            Ok(BASE64.encode(&bytes).into())
        }),
        "randInt" => Function::new(&[Int, Int], |cx, args| {
            let (least, end) = (args[0].integer(), args[1].integer());
            let span = end.checked_sub(least).filter(|span| *span > 0);
            let span = span.ok_or("the second number must be greater than the first")?;
            Ok(Value::int(least + cx.draw(|random| below(random, span as usize))? as i64))
        }),
        "shuffle" => Function::new(&[Str], |cx, args| {
            let all = cx.draw(|random| {
                let mut all = Vec::from_iter(chars(args[0].bytes()));
                for last in 1..all.len() {
                    all.swap(last, below(random, last + 1));
                }
                all
            })?;
            Ok(String::from_iter(all).into())
        }),
        "uuidv4" => Function::new(&[], |cx, _| {
            let mut bytes: [u8; 16] = bytes(cx)?;
            (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
            let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|at| HEXLOWER.encode(&bytes[at]));
            Ok(groups.join("-").into())
        }),
        _ => return None,
    })
}

pub(super) fn bytes<const N: usize>(cx: &mut Context<'_>) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    cx.random()?.fill_bytes(&mut bytes);
    Ok(bytes)
}

fn allowed(cx: &mut Context<'_>, length: usize) -> Result<usize> {
    if length > MAX_RANDOM {
        return Err(format!("the limit is {MAX_RANDOM} random characters").into());
    }
    cx.reserve(length).map(|()| length)
}

/// Draws again when a number falls in the uneven remainder, so that none is favoured.
fn below(random: &mut ChaCha20Rng, end: usize) -> usize {
    let even = u64::MAX - u64::MAX % end as u64;
    let number = std::iter::repeat_with(|| random.next_u64()).find(|number| *number < even);
    (number.unwrap_or_default() % end as u64) as usize
}

fn text(cx: &mut Context<'_>, args: &[Value], fits: fn(&u8) -> bool) -> Result<Value> {
    let length = allowed(cx, count(&args[0]).unwrap_or(0))?;
    if length == 0 {
        return Ok("".into());
    }
    let alphabet = Vec::from_iter((b' '..=b'~').filter(fits));
    Ok(cx
        .draw(|random| {
            Vec::from_iter((0..length).map(|_| alphabet[below(random, alphabet.len())]))
        })?
        .into())
}
