//! Password hashes, derived passwords and AES.

use std::cell::Cell;

use aes::Aes256;
use cbc::cipher::block_padding::{NoPadding, Pkcs7};
use cbc::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::engines::gotemplate::sprig::{encoding, random};
use crate::engines::gotemplate::{Context, Result, Value};

const BCRYPT_COST: u32 = 10;
const BCRYPT_MAX_BYTES: usize = 72;

/// What a password hash or a certificate's key counts as: a render can make 200.
pub const SLOW_STEPS: usize = 250_000;

pub fn bcrypt(cx: &mut Context<'_>, password: &[u8]) -> Result<String> {
    if password.len() > BCRYPT_MAX_BYTES {
        return Ok(
            "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into(),
        );
    }
    cx.step(SLOW_STEPS)?;
    let hash = bcrypt::hash_with_salt(password, BCRYPT_COST, random::bytes(cx)?);
    Ok(hash.map_err(|error| error.to_string())?.format_for_version(bcrypt::Version::TwoA))
}

/// The shapes of password that the Master Password algorithm offers under each name.
fn shapes(name: &[u8]) -> Option<&'static str> {
    Some(match name {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv \
             CvccCvcvCvcvno CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc \
             CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno \
             CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc \
             CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return None,
    })
}

fn alphabet(class: u8) -> &'static [u8] {
    const ALL: &[u8] = b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()";
    match class {
        b'v' => &ALL[5..10],
        b'C' => &ALL[10..31],
        b'c' => &ALL[31..52],
        b'a' => &ALL[..52],
        b'n' => &ALL[52..62],
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        _ => ALL,
    }
}

pub fn derive(_: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    let [kind, password, user, site] = [1, 2, 3, 4].map(|at| args[at].bytes());
    let Some(shapes) = shapes(kind) else {
        return Ok([b"cannot find password template ", kind].concat().into());
    };
    let scoped = |name: &[u8]| {
        [&b"com.lyndir.masterpassword"[..], &(name.len() as u32).to_be_bytes(), name].concat()
    };
    let key = master_key(password, &scoped(user))?;
    let counter = (args[0].integer() as u32).to_be_bytes();
    let mac = Hmac::<Sha256>::new(&key.into()).chain_update(scoped(site)).chain_update(counter);
    let seed = mac.finalize().into_bytes();
    let shapes: Vec<&str> = shapes.split(' ').collect();
    let classes = shapes[usize::from(seed[0]) % shapes.len()].bytes().map(alphabet);
    let picked = classes.zip(&seed[1..]).map(|(class, b)| class[usize::from(*b) % class.len()]);
    Ok(Vec::from_iter(picked).into())
}

/// It is slow by design, and a template often derives many passwords from one, so the last is kept.
fn master_key(password: &[u8], salt: &[u8]) -> Result<[u8; 64]> {
    thread_local! {
        static LAST: Cell<(Vec<u8>, Vec<u8>, [u8; 64])> = const { Cell::new((Vec::new(), Vec::new(), [0; 64])) };
    }
    let (last_password, last_salt, mut key) = LAST.replace((Vec::new(), Vec::new(), [0; 64]));
    if last_password != password || last_salt != salt {
        let cost = scrypt::Params::new(15, 8, 2).map_err(|error| error.to_string())?;
        scrypt::scrypt(password, salt, &cost, &mut key).map_err(|error| error.to_string())?;
    }
    LAST.set((password.to_vec(), salt.to_vec(), key));
    Ok(key)
}

/// The password itself, cut or filled with zeros.
fn aes_key(password: &Value) -> [u8; 32] {
    std::array::from_fn(|at| password.bytes().get(at).copied().unwrap_or(0))
}

pub fn encrypt(cx: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    if args[1].bytes().is_empty() {
        return Ok("".into());
    }
    let start: [u8; 16] = random::bytes(cx)?;
    let cipher = cbc::Encryptor::<Aes256>::new(&aes_key(&args[0]).into(), &start.into());
    let blocks = cipher.encrypt_padded_vec::<Pkcs7>(args[1].bytes());
    Ok(data_encoding::BASE64.encode(&[&start[..], &blocks].concat()).into())
}

pub fn decrypt(_: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    if args[1].bytes().is_empty() {
        return Ok("".into());
    }
    let decrypted = || {
        let bytes = encoding::base64(args[1].bytes()).ok()?;
        let (start, blocks) = bytes.split_first_chunk::<16>()?;
        let cipher = cbc::Decryptor::<Aes256>::new(&aes_key(&args[0]).into(), start.into());
        let mut text = cipher.decrypt_padded_vec::<NoPadding>(blocks).ok()?;
        // Sprig trusts the last byte, and checks no other padding.
        text.truncate(text.len().checked_sub((*text.last()?).into())?);
        Some(text)
    };
    Ok(decrypted().ok_or("the text is not from `encryptAES`, or the password is wrong")?.into())
}
