//! `oci://HOST/REPOSITORY` or `oci-layout://DIRECTORY`, then `:TAG`, `@DIGEST`, both or neither.

use std::fmt;

use url::Url;

use super::error;
use crate::diagnostic::Result;

const REGISTRY: &str = "oci://";
const LAYOUT: &str = "oci-layout://";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub place: Place,
    tag: Option<String>,
    digest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Registry { host: String, name: String },
    Layout(String),
}

impl Reference {
    /// Whether `text` is meant as a reference, rather than as a path.
    pub fn is_one(text: &str) -> bool {
        text.starts_with(REGISTRY) || text.starts_with(LAYOUT)
    }

    /// Neither a registry nor a tag is ever assumed. Errors leave `text` out, which may hold a
    /// password.
    pub fn parse(text: &str) -> Result<Self> {
        let Some(rest) = text.strip_prefix(REGISTRY).or_else(|| text.strip_prefix(LAYOUT)) else {
            return Err(error(format!("a reference must start with `{REGISTRY}` or `{LAYOUT}`"))
                .hint("write it as `oci://ghcr.io/acme/config`"));
        };
        let (parents, last) = rest.split_at(rest.rfind('/').map_or(0, |at| at + 1));
        let is_registry = text.starts_with(REGISTRY);
        if is_registry && parents.contains('@') {
            return Err(error("a reference cannot hold a user name or password")
                .hint("take them out, and log in with `docker login` or `oras login`"));
        }
        if is_registry && parents.is_empty() {
            return Err(error("the reference needs both a registry and a repository")
                .hint("write it as `oci://ghcr.io/acme/config`"));
        }
        let (last, digest) = split(last, '@');
        let (last, tag) = split(last, ':');
        let path = format!("{parents}{last}");
        let place = match path.split_once('/') {
            Some((host, name)) if is_registry => registry(host, name.trim_end_matches('/'))?,
            _ if path.is_empty() => {
                return Err(error("the reference names no directory")
                    .hint("write it as `oci-layout://artifacts`"));
            }
            _ => Place::Layout(path),
        };
        let mut reference = Self { place, tag: None, digest: None };
        if let Some(tag) = tag {
            reference = reference.with_tag(tag)?;
        }
        if let Some(digest) = digest {
            reference.digest = reference.with_digest(digest)?.digest;
        }
        Ok(reference)
    }

    pub fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    pub fn digest(&self) -> Option<&str> {
        self.digest.as_deref()
    }

    /// What to ask for: a digest wins over a tag.
    pub fn version(&self) -> Option<&str> {
        self.digest().or(self.tag())
    }

    /// This repository at `tag` alone.
    pub fn with_tag(&self, tag: &str) -> Result<Self> {
        check_tag(tag)?;
        Ok(Self { place: self.place.clone(), tag: Some(tag.to_owned()), digest: None })
    }

    /// This repository at `digest` alone.
    pub fn with_digest(&self, digest: &str) -> Result<Self> {
        check_digest(digest)?;
        Ok(Self { place: self.place.clone(), tag: None, digest: Some(digest.to_owned()) })
    }

    /// The reference without its tag and digest.
    pub fn repository(&self) -> String {
        match &self.place {
            Place::Registry { host, name } => format!("{REGISTRY}{host}/{name}"),
            Place::Layout(dir) => format!("{LAYOUT}{dir}"),
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.repository())?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}

fn split(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn registry(host: &str, name: &str) -> Result<Place> {
    let is_plain = host.bytes().all(|b| b.is_ascii_alphanumeric() || b".-_:[]".contains(&b));
    if !is_plain || host.ends_with(':') || Url::parse(&format!("https://{host}")).is_err() {
        return Err(error("the reference's registry is not a host, or a host and a port")
            .hint("write it as `oci://ghcr.io/acme/config` or `oci://localhost:5000/config`"));
    }
    let part = "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*";
    let grammar = regex_lite::Regex::new(&format!("^{part}(/{part})*$")).expect("a valid pattern");
    if name.len() > 255 || !grammar.is_match(name) {
        return Err(error("the reference's repository is not a valid name").hint(
            "use up to 255 lower-case letters and digits, with `.`, `_`, `-` or `/` between them",
        ));
    }
    Ok(Place::Registry { host: host.to_ascii_lowercase(), name: name.to_owned() })
}

pub(super) fn check_tag(tag: &str) -> Result<()> {
    let is_plain = tag.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b));
    if is_plain && (1..=128).contains(&tag.len()) && !tag.starts_with(['.', '-']) {
        return Ok(());
    }
    Err(error(format!("`{}` cannot be a tag", tag.escape_debug())).hint(
        "use up to 128 letters, digits, `_`, `.` and `-`, and start with neither of the last two",
    ))
}

/// A digest becomes part of a URL or a path, whoever wrote it.
pub(super) fn check_digest(digest: &str) -> Result<()> {
    let is_hex = |hex: &str| hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    match digest.strip_prefix("sha256:") {
        Some(hex) if hex.len() == 64 && is_hex(hex) => Ok(()),
        _ => Err(error("a digest must be `sha256:` and 64 lower-case hex digits")
            .hint("copy it whole; drench reads no other kind")),
    }
}
