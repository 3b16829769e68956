//! Keys, certificates, password hashes and encryption.

mod certificate;
mod key;
mod passwords;

use std::rc::Rc;

use super::encoding::base64;
use crate::engines::gotemplate::Param::{self, Int, List, Str, Uint32};
use crate::engines::gotemplate::{Context, Function, Result, Value};
use certificate::{Certificate, Request};
use key::Key;
use passwords::SLOW_STEPS;

const CA: Param = Param::Named(certificate::TYPE_NAME);

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "genPrivateKey" => Function::new(&[Str], |cx, args| {
            let kind = String::from_utf8_lossy(args[0].bytes());
            cx.step(if matches!(&*kind, "ecdsa" | "ed25519") { 100 } else { 4 * SLOW_STEPS })?;
            Ok(match Key::generate(&kind, &mut cx.key_material()?)? {
                Some(key) => key.pem()?.into(),
                None => format!("Unknown type {kind}").into(),
            })
        }),
        "genCA" => Function::new(&[Str, Int], authority),
        "genCAWithKey" => Function::new(&[Str, Int, Str], authority),
        "genSelfSignedCert" => Function::new(&[Str, List, List, Int], leaf),
        "genSelfSignedCertWithKey" => Function::new(&[Str, List, List, Int, Str], leaf),
        "genSignedCert" => Function::new(&[Str, List, List, Int, CA], leaf),
        "genSignedCertWithKey" => Function::new(&[Str, List, List, Int, CA, Str], leaf),
        "buildCustomCert" => Function::new(&[Str, Str], |_, args| {
            let cert = base64(args[0].bytes()).map_err(|_| "the certificate is not base64")?;
            let key = base64(args[1].bytes()).map_err(|_| "the key is not base64")?;
            Ok(Value::object(Certificate::read(cert, key)?))
        }),
        "bcrypt" => {
            Function::new(&[Str], |cx, args| Ok(passwords::bcrypt(cx, args[0].bytes())?.into()))
        }
        "htpasswd" => Function::new(&[Str, Str], |cx, args| {
            Ok(match args[0].bytes() {
                user if user.contains(&b':') => [b"invalid username: ", user].concat(),
                user => [user, b":", passwords::bcrypt(cx, args[1].bytes())?.as_bytes()].concat(),
            }
            .into())
        }),
        "derivePassword" => Function::new(&[Uint32, Str, Str, Str, Str], |cx, args| {
            cx.step(SLOW_STEPS).and_then(|()| passwords::derive(cx, args))
        }),
        "encryptAES" => Function::new(&[Str, Str], passwords::encrypt),
        "decryptAES" => Function::new(&[Str, Str], passwords::decrypt),
        _ => return None,
    })
}

/// The name and the days come first, then perhaps a key.
fn authority(cx: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    cx.step(SLOW_STEPS)?;
    let request = Request::new(cx, &args[0], &args[1])?.for_authority();
    request.issue(cx, args.get(2), None)
}

/// The name, the addresses, the host names and the days come first, then perhaps a CA and a key.
fn leaf(cx: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    cx.step(SLOW_STEPS)?;
    let request =
        Request::new(cx, &args[0], &args[3])?.for_hosts(args[1].items(), args[2].items())?;
    let signer = args.get(4).and_then(Value::downcast::<Certificate>).map(|ca| Rc::clone(&ca.0));
    request.issue(cx, args[4..].last().filter(|key| key.as_str().is_some()), signer)
}
