//! URLs as Go's `net/url` takes them apart and puts them together, which is not as browsers do.

use bstr::ByteSlice;

use crate::engines::gotemplate::Param::{self, Str};
use crate::engines::gotemplate::{Context, Dict, Function, Result, Value};

/// The punctuation that each part may hold without an escape, besides `-_.~`.
const IN_USER: &[u8] = b"$&+,;=";
const IN_HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const IN_PATH: &[u8] = b"$&+,/:;=@";
const IN_FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "urlParse" => Function::new(&[Str], |_, args| {
            Ok(parse(args[0].bytes()).map_err(|reason| format!("invalid URL: {reason}"))?.into())
        }),
        "urlJoin" => Function::new(&[Param::Dict], join),
        _ => return None,
    })
}

type Parsed<T> = Result<T, &'static str>;

fn cut(text: &[u8], mark: u8) -> (&[u8], &[u8]) {
    text.split_once_str(&[mark]).unwrap_or((text, b""))
}

fn parse(url: &[u8]) -> Parsed<Dict> {
    let (url, fragment) = cut(url, b'#');
    if url.iter().any(u8::is_ascii_control) {
        return Err("it holds a control character");
    }
    let (scheme, rest) =
        url.split_once_str(":").filter(|(head, _)| is_scheme(head)).unwrap_or((b"", url));
    let (mut path, query) = cut(rest, b'?');
    let (mut opaque, mut authority): (&[u8], &[u8]) = (b"", b"");
    if !scheme.is_empty() && !path.starts_with(b"/") {
        opaque = std::mem::take(&mut path);
    } else if cut(path, b'/').0.contains(&b':') {
        return Err("it has a colon before any slash, but no scheme");
    } else if path.starts_with(b"//") && !(scheme.is_empty() && path.starts_with(b"///")) {
        authority = cut(&path[2..], b'/').0;
        path = &path[2 + authority.len()..];
    }
    let (user, host) = match authority.rsplit_once_str("@") {
        Some((user, host)) => (userinfo(user)?, host),
        None => (Vec::new(), authority),
    };
    let scheme = scheme.to_ascii_lowercase();
    let hostname = unescape(hostname(host, matches!(&scheme[..], b"http" | b"https"))?)?;
    let parts = [
        ("scheme", scheme),
        ("userinfo", user),
        ("host", unescape(host)?),
        ("hostname", hostname),
        ("path", unescape(path)?),
        ("opaque", opaque.to_vec()),
        ("query", query.to_vec()),
        ("fragment", unescape(fragment)?),
    ];
    Ok(parts.into_iter().map(|(name, text)| (name, text.into())).collect())
}

fn is_scheme(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_alphabetic)
        && text.iter().all(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b))
}

/// `user:password`, with its escapes made uniform.
fn userinfo(text: &[u8]) -> Parsed<Vec<u8>> {
    if !text.iter().all(|b| is_plain(*b, b":!$&'()*+,;=%@")) {
        return Err("the user or password holds a character that needs an escape");
    }
    let parts = text.splitn_str(2, ":").map(|part| Ok(escape(&unescape(part)?, IN_USER)));
    Ok(parts.collect::<Parsed<Vec<_>>>()?.join(&b':'))
}

/// The host without its brackets and port. Only a web URL may not list several hosts.
fn hostname(host: &[u8], is_web: bool) -> Parsed<&[u8]> {
    const BAD_ADDRESS: &str = "its brackets do not hold an IPv6 address";
    let (name, port) = if let Some(rest) = host.strip_prefix(b"[") {
        let (name, port) = rest.rsplit_once_str("]").ok_or(BAD_ADDRESS)?;
        let address = name.split_str("%25").next().unwrap_or_default();
        address.to_str_lossy().parse::<std::net::Ipv6Addr>().map_err(|_| BAD_ADDRESS)?;
        (name, port)
    } else {
        let colon = if is_web { host.find_byte(b':') } else { host.rfind_byte(b':') };
        let escapes_ascii =
            |at: usize| !matches!(host[at + 1..], [b'2', b'5', ..] | [b'8'..=b'f', ..]);
        if host.contains(&b'[') || host.find_iter("%").any(escapes_ascii) {
            return Err("its host holds a bracket or an escape");
        }
        host.split_at(colon.unwrap_or(host.len()))
    };
    if !name.iter().all(|b| !b.is_ascii() || *b == b'%' || is_plain(*b, IN_HOST)) {
        return Err("its host holds a character that no host may");
    }
    match port {
        [] => Ok(name),
        [b':', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => Ok(name),
        _ => Err("its port is not a number"),
    }
}

fn is_plain(b: u8, punctuation: &[u8]) -> bool {
    b.is_ascii_alphanumeric() || b"-_.~".contains(&b) || punctuation.contains(&b)
}

fn escape(text: &[u8], punctuation: &[u8]) -> Vec<u8> {
    let spelled =
        |b: &u8| if is_plain(*b, punctuation) { vec![*b] } else { format!("%{b:02X}").into() };
    text.iter().flat_map(spelled).collect()
}

fn unescape(text: &[u8]) -> Parsed<Vec<u8>> {
    let mut pieces = text.split_str("%");
    let mut out = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let byte =
            piece.get(..2).and_then(|hex| data_encoding::HEXLOWER_PERMISSIVE.decode(hex).ok());
        out.extend(byte.ok_or("a `%` lacks its two hexadecimal digits")?);
        out.extend(&piece[2..]);
    }
    Ok(out)
}

fn join(_: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    let part = |name: &str| match args[0].dict().get(name) {
        None => Ok(Vec::new()),
        Some(Value::Str(text)) => Ok(text.to_vec()),
        Some(other) => Err(format!("`{name}` must be a string, not {}", other.type_name())),
    };
    let marked = |before: &str, text: Vec<u8>, after: &str| match text.is_empty() {
        true => text,
        false => [before.as_bytes(), &text, after.as_bytes()].concat(),
    };
    // Sprig checks the user by reading it back from a URL, and so drops one that holds a `/`.
    let user = parse(&[b"proto://", &part("userinfo")?[..], b"@host"].concat())?.get("userinfo");
    let (user, host) = (user.unwrap_or_default().bytes().to_vec(), escape(&part("host")?, IN_HOST));
    let path = part("path").map(|path| if path == b"*" { path } else { escape(&path, IN_PATH) })?;
    let (mut out, opaque) = (marked("", part("scheme")?, ":"), part("opaque")?);
    if opaque.is_empty() {
        if !user.is_empty() || !host.is_empty() || !(out.is_empty() || path.is_empty()) {
            out.extend(b"//");
        }
        out.extend(marked("", user, "@"));
        out.extend(&host);
        if !host.is_empty() && path.first().is_some_and(|b| *b != b'/') {
            out.push(b'/');
        } else if out.is_empty() && cut(&path, b'/').0.contains(&b':') {
            out.extend(b"./");
        }
        out.extend(path);
    }
    out.extend(opaque);
    out.extend(marked("?", part("query")?, ""));
    out.extend(marked("#", escape(&part("fragment")?, IN_FRAGMENT), ""));
    Ok(out.into())
}
