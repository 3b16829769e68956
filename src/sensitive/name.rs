//! What the name of a key, a variable or a flag says about its value.

use std::cell::RefCell;

use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::secret::is_string_data;
use super::slices::is_among;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspicion {
    #[default]
    None,
    /// A name such as `key`, which as often holds the name of something. The value decides.
    Possible,
    /// A name such as `adminSecret` holds a credential, unless the value reads as a Secret's name.
    Likely,
    /// A name such as `password` always holds a credential.
    Certain,
    /// Under a name such as `passwords`, the values of a map are credentials too.
    Throughout,
}

/// Words that only say how a value is spelt, as in `tokenBase64`.
const ENCODINGS: &str = "value values val data default b base enc encoded plain plaintext clear \
    raw string str text txt json pem content contents hash hashed sha checksum literal inline";

/// Words for something about a credential, as in `secretName` and `tokenTTL`.
const ATTRIBUTES: &str = "name names namespace namespaces ref refs reference selector from file \
    files filename path paths dir directory location mount volume url uri endpoint host hostname \
    server address port domain id ids arn ttl timeout expiry expiration expires lifetime duration \
    interval period seconds minutes hours days age length len size count limit min max type kind \
    mode method format encoding encoder encryption algorithm scheme policy strategy provider \
    source store backend engine class driver plugin manager header param parameter field property \
    attribute claim prefix suffix pattern regex rule env var variable label labels annotation \
    annotations description title message prompt hint enabled enable disabled required optional \
    version audience audiences issuer scope scopes role user username account email region \
    command cmd stdin template image repository tag digest bundle ca cert crt certificate pub \
    usage usages rotation reset complexity authentication yaml yml toml ini conf cfg config xml \
    properties sh py js lua sql html tpl tmpl";

/// Words before `key` that make it a key to a lock, and not to a map.
const KEY_QUALIFIERS: &str = "api access secret sec private priv encryption encrypt crypto cipher signing sign \
    master license licence ssh tls ssl auth app application shared preshared account client hmac \
    jwt session deploy service integration admin root fernet gossip unseal recovery subscription \
    consumer write ingest gpg pgp";

/// Words before `secret` that make it the name of a Secret, in most charts.
const SECRET_OBJECTS: &str = "pull tls ssl cert certs certificate ca external sealed kubernetes \
    k s config env from extra target source storage registry";

/// Words before `secret` that make it a credential, however its value reads.
const SHARED_SECRETS: &str = "client consumer jwt api app application session cookie csrf shared \
    hmac signing encryption webhook oauth oidc";

/// Attributes that may as well say whose the credential is, as in `DB_PASSWORD_USER`.
const OWNERS: &str = "user username account email role";

/// Attributes that may as well say what a password opens, as in `PASSWORD_REGISTRY`.
const SYSTEMS: &str = "server host domain store backend engine manager provider source registry \
    repository cert certificate ca";

const BOUNDS: &str = "max min num";

#[derive(Clone, Copy, PartialEq)]
enum Keyword {
    Password,
    Passwords,
    Token,
    Secret,
    Key,
    Weak,
}

/// Endings count where names run words together, as in `PGPASSWORD`.
fn keyword(word: &str) -> Option<Keyword> {
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    Some(match word {
        "pass" | "pw" | "pwd" | "passcode" | "psk" | "requirepass" | "masterauth" | "rootpw"
        | "bindpw" | "storepass" | "keypass" | "dbpass" | "sshpass" | "pgpass" => Keyword::Password,
        "passwords" | "tokens" | "apikeys" => Keyword::Passwords,
        "pin" | "credential" | "credentials" | "creds" | "authorization" | "bearer"
        | "dockerconfigjson" | "dockercfg" => Keyword::Token,
        "key" | "keys" => Keyword::Key,
        "secrets" | "auth" | "salt" | "pepper" | "cookie" | "jwt" | "sig" | "signature" | "dsn"
        | "pat" | "sas" | "hmac" => Keyword::Weak,
        _ if word.len() < 5 => return None,
        _ if ends(&["password", "passwd", "passphrase"]) => Keyword::Password,
        _ if word.ends_with("secret") => Keyword::Secret,
        _ if word.ends_with("token") => Keyword::Token,
        _ if word.strip_suffix("key").is_some_and(|lock| is_among(lock, KEY_QUALIFIERS)) => {
            Keyword::Token
        }
        _ => return None,
    })
}

/// The words of `camelCase`, `snake_case`, `APIKey` and the like, without digits.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = &rest[rest.bytes().position(|byte| byte.is_ascii_alphabetic())?..];
        let upper = rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let lower = rest.bytes().skip(upper).take_while(u8::is_ascii_lowercase).count();
        let word;
        (word, rest) =
            rest.split_at(if upper > 1 && lower > 0 { upper - 1 } else { upper + lower });
        Some(word)
    })
}

fn lower(word: &str) -> EcoString {
    EcoString::from(word).to_ascii_lowercase()
}

pub fn is_credential_name(name: &str) -> bool {
    suspicion(name) >= Suspicion::Likely
}

/// A diff asks about each key of each object, and a few hundred keys are nearly all of them.
pub fn suspicion(name: &str) -> Suspicion {
    const MOST_KNOWN: usize = 4096;
    thread_local!(static KNOWN: RefCell<FxHashMap<String, Suspicion>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        known.get(name).copied().unwrap_or_else(|| {
            let verdict = judge(name);
            known.extend((known.len() < MOST_KNOWN).then(|| (name.to_owned(), verdict)));
            verdict
        })
    })
}

/// The last cue counts, and then the words on either side of it.
fn judge(name: &str) -> Suspicion {
    if is_string_data(name) {
        return Suspicion::Throughout;
    }
    if name.starts_with("checksum/") {
        return Suspicion::Possible;
    }
    // The domain of a label says whose it is, and nothing of its value.
    let own = name.rsplit('/').next().unwrap_or_default();
    let keywords =
        words(own).enumerate().filter_map(|(at, word)| Some((at, keyword(&lower(word))?)));
    let Some((at, found)) = keywords.last() else {
        let is_hook = own.len() > "webhook".len() && own.ends_with(['l', 'L']) && is_hook_url(own);
        return if is_hook { Suspicion::Possible } else { Suspicion::None };
    };
    let all: Vec<EcoString> = words(own).map(lower).collect();
    let before = |back: usize| at.checked_sub(back).map_or("", |at| all[at].as_str());
    let last = all[at + 1..].iter().rfind(|word| !is_among(word, ENCODINGS));
    let follows = |list| all[..at].iter().any(|word| is_among(word, list));
    // Such a word may be about something else, as in `PUBLIC_API_DB_PASSWORD`.
    let is_qualified = follows("existing public") || follows(BOUNDS);
    let is_harmless = match found {
        Keyword::Password => false,
        Keyword::Passwords | Keyword::Weak => is_qualified,
        Keyword::Key if follows("public") => !is_among(before(1), "secret private"),
        _ => follows("existing") || before(1) == "public" || is_among(before(1), BOUNDS),
    };
    if is_harmless {
        return Suspicion::None;
    }
    let certain_if = |is_so| if is_so { Suspicion::Certain } else { Suspicion::Possible };
    match (found, last) {
        // Vault's `secret_id` is a credential, and a cloud's is not.
        (Keyword::Secret, Some(last)) if last == "id" => Suspicion::Possible,
        (_, Some(last)) if is_among(last, OWNERS) => certain_if(
            found == Keyword::Password && all.len() == at + 2 && !follows("reset forgot existing"),
        ),
        (Keyword::Password, Some(last)) if is_among(last, SYSTEMS) => Suspicion::Possible,
        (_, Some(last)) if is_among(last, ATTRIBUTES) => Suspicion::None,
        (Keyword::Key, Some(last))
            if is_among(last, "vault ring") && !is_among(before(1), KEY_QUALIFIERS) =>
        {
            Suspicion::None
        }
        (Keyword::Password, _) if is_qualified && (last.is_some() || before(1) == "secret") => {
            Suspicion::Possible
        }
        (Keyword::Token, None) if is_qualified => Suspicion::Possible,
        (Keyword::Password, _) if all[at] == "pass" => {
            certain_if(last.is_none() && !is_among(before(1), "proxy fastcgi uwsgi grpc scgi"))
        }
        (Keyword::Password, _) => Suspicion::Certain,
        (Keyword::Weak, _) | (_, Some(_)) => Suspicion::Possible,
        (Keyword::Passwords, None) => Suspicion::Throughout,
        (Keyword::Token, None) => Suspicion::Certain,
        (Keyword::Secret, None) => {
            let is_of_credential =
                keyword(before(1)).is_some_and(|keyword| keyword != Keyword::Weak);
            if own != name || is_of_credential || is_among(before(1), SECRET_OBJECTS) {
                Suspicion::Possible
            } else if all[at] != "secret" || is_among(before(1), SHARED_SECRETS) {
                Suspicion::Certain
            } else {
                Suspicion::Likely
            }
        }
        (Keyword::Key, None) => {
            // `passwordSecretKey` is the key of a password in a Secret.
            let is_in_secret = before(1) == "secret"
                && keyword(before(2)).is_some_and(|keyword| keyword != Keyword::Weak);
            certain_if(is_among(before(1), KEY_QUALIFIERS) && !is_in_secret)
        }
    }
}

/// Whoever has the URL of a webhook can use it.
fn is_hook_url(name: &str) -> bool {
    words(name).zip(words(name).skip(1)).any(|(first, second)| {
        first.eq_ignore_ascii_case("webhook") && second.eq_ignore_ascii_case("url")
    })
}

impl Suspicion {
    /// The suspicion on the value of `key`, in a map that is under this suspicion.
    pub fn below(self, key: &str) -> Self {
        let own = suspicion(key);
        if self == Self::None {
            return own;
        }
        own.max(match words(key).filter(|word| !is_among(word, ENCODINGS)).last() {
            None => self,
            Some(last) if is_among(last, ATTRIBUTES) => Self::None,
            Some(_) if self == Self::Throughout => Self::Certain,
            Some(_) => Self::Possible,
        })
    }
}

/// Whether this key's value names the `value` beside it, as in an `env` list or a JSON patch.
pub fn is_naming(key: &str) -> bool {
    ["name", "key", "path"].iter().any(|naming| naming.eq_ignore_ascii_case(key))
}

/// The suspicion on the `value` that stands beside such a name.
pub fn of_named(name: &str) -> Suspicion {
    match name.strip_prefix('/') {
        Some(pointer) => pointer.split('/').fold(Suspicion::None, Suspicion::below),
        None => suspicion(name),
    }
}

/// The suspicion on a name such as `db.password`, whose parts may be the keys of nested maps.
pub fn of_dotted(name: &str) -> Suspicion {
    let nested = name.split('.').fold(Suspicion::None, Suspicion::below);
    nested.max(suspicion(name).min(Suspicion::Certain))
}

/// The suspicion on the next argument, if `argument` is a flag with no value of its own.
pub fn after_flag(argument: &str) -> Suspicion {
    let is_flag = argument.starts_with('-') && !argument.contains(['=', ' ']);
    if is_flag { suspicion(argument) } else { Suspicion::None }
}
