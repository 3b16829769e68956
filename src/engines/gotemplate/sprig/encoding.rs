//! Base 64, base 32 and checksums.

use data_encoding::{BASE32, BASE64, Encoding, HEXLOWER};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use crate::engines::gotemplate::Param::Str;
use crate::engines::gotemplate::{Context, Function, Result, Value};

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "b64enc" => Function::new(&[Str], |cx, args| encode(cx, &BASE64, args[0].bytes())),
        "b32enc" => Function::new(&[Str], |cx, args| encode(cx, &BASE32, args[0].bytes())),
        "b64dec" => Function::new(&[Str], |_, args| Ok(or_complaint(64, base64(args[0].bytes())))),
        "b32dec" => Function::new(&[Str], |_, args| Ok(or_complaint(32, base32(args[0].bytes())))),
        "sha1sum" => Function::new(&[Str], checksum::<Sha1>),
        "sha256sum" => Function::new(&[Str], checksum::<Sha256>),
        "sha512sum" => Function::new(&[Str], checksum::<Sha512>),
        "adler32sum" => Function::new(&[Str], |_, args| {
            Ok(adler2::adler32_slice(args[0].bytes()).to_string().into())
        }),
        _ => return None,
    })
}

fn checksum<D: Digest>(_: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    Ok(HEXLOWER.encode(&D::digest(args[0].bytes())).into())
}

fn encode(cx: &mut Context<'_>, encoding: &Encoding, bytes: &[u8]) -> Result<Value> {
    cx.reserve(encoding.encode_len(bytes.len()))?;
    Ok(encoding.encode(bytes).into())
}

/// Sprig gives Go's complaint as if it were the decoded text.
fn or_complaint(base: u8, decoded: Result<Vec<u8>, usize>) -> Value {
    decoded
        .map_or_else(|at| format!("illegal base{base} data at input byte {at}").into(), Value::from)
}

fn is_line_break(b: &u8) -> bool {
    matches!(b, b'\r' | b'\n')
}

/// The bytes, or the position that Go blames.
pub(super) fn base64(text: &[u8]) -> Result<Vec<u8>, usize> {
    let is_symbol = |b: &u8| b.is_ascii_alphanumeric() || b"+/".contains(b) || is_line_break(b);
    let end = text.iter().take_while(|b| is_symbol(b)).count();
    let symbols: Vec<u8> = text[..end].iter().filter(|b| !is_line_break(b)).copied().collect();
    let mut tail = text.iter().enumerate().skip(end).filter(|(_, b)| !is_line_break(b));
    match (symbols.len() % 4, tail.next()) {
        (0, None) | (3, Some((_, b'='))) => {}
        (extra, None) => return Err(text.len() - extra),
        (2, Some((_, b'='))) => match tail.next() {
            Some((_, b'=')) => {}
            other => return Err(other.map_or(text.len(), |(at, _)| at - 1)),
        },
        _ => return Err(end),
    }
    tail.next().map_or_else(|| decode(&BASE64, &symbols), |(at, _)| Err(at))
}

fn base32(text: &[u8]) -> Result<Vec<u8>, usize> {
    let text: Vec<u8> = text.iter().filter(|b| !is_line_break(b)).copied().collect();
    let end = text.iter().take_while(|b| matches!(b, b'A'..=b'Z' | b'2'..=b'7')).count();
    let (extra, tail) = (end % 8, &text[end..]);
    let stray = tail.iter().take(8 - extra).position(|b| *b != b'=');
    match (extra, stray) {
        (0, _) if tail.is_empty() => decode(&BASE32, &text),
        _ if tail.is_empty() => Err(end - extra),
        (0 | 1, _) | (_, Some(0)) => Err(end),
        _ if tail.len() > 8 => Err(end),
        _ if tail.len() < 8 - extra => Err(text.len()),
        (_, Some(at)) => Err(end + at - 1),
        (3 | 6, None) => Err(end),
        _ => decode(&BASE32, &text[..end]),
    }
}

/// Go ignores the bits left over in the last symbol.
fn decode(encoding: &Encoding, symbols: &[u8]) -> Result<Vec<u8>, usize> {
    let mut lenient = encoding.specification();
    (lenient.check_trailing_bits, lenient.padding) = (false, None);
    lenient.encoding().map_err(|_| 0usize)?.decode(symbols).map_err(|error| error.position)
}
