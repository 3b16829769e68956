//! Where a controller finds the tree.

use std::path::Path;

use serde_json::{Value as Json, json};

use crate::config::Config;
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::{Files, paths};
use crate::kube::schema::Syntax;
use crate::store::registry::Reference;
use crate::store::tree::layout::manifest_dir;

const OCI: &str = "OCIRepository";
const GIT: &str = "GitRepository";
const BUCKET: &str = "Bucket";

/// The source as the flags name it.
pub struct SourceSpec<'a> {
    pub source: &'a str,
    pub revision: Option<&'a str>,
    pub path: Option<&'a str>,
}

pub struct Source {
    place: Location,
    /// The directory that holds the environments; `None` where each has an artifact of its own.
    root: Option<String>,
}

enum Location {
    Oci(Reference),
    Git {
        url: String,
        revision: Option<String>,
    },
    Bucket {
        name: String,
        is_google: bool,
    },
    /// A source that Flux has already.
    Existing {
        kind: &'static str,
        name: String,
        namespace: Option<String>,
    },
}

/// The flag's value stays out of sight: it may hold a token.
fn refusal(message: &str, hint: &str) -> Diagnostic {
    Diagnostic::error(Origin::UNKNOWN, message).hint(hint)
}

impl Source {
    pub fn new(spec: &SourceSpec, files: &Files, project: &Config) -> Result<Self> {
        let (place, within) = Location::parse(spec)?;
        if spec.revision.is_some() && !matches!(place, Location::Git { .. }) {
            return Err(refusal(
                "`--revision` is for the URL of a git repository",
                "remove it; an artifact's tag or digest goes after its `oci://` URL",
            ));
        }
        let root = match (place.kind(), spec.path) {
            (OCI, Some(_)) => {
                let message = "`--path` is not for an artifact, which holds one environment";
                return Err(refusal(message, "remove it"));
            }
            (OCI, None) => None,
            (GIT, None) => Some(from_checkout(files, project)?),
            (_, path) => Some(
                inside(&Path::new(within).join(path.unwrap_or_default())).ok_or_else(|| {
                    refusal("the path leads out of the source", "write it from the source's root")
                })?,
            ),
        };
        Ok(Self { place, root })
    }

    pub(super) fn check_count(&self, environments: usize) -> Result<()> {
        let is_for_one = match &self.place {
            Location::Oci(reference) => reference.tag().or(reference.digest()).is_some(),
            other => other.kind() == OCI,
        };
        if is_for_one && environments > 1 {
            return Err(refusal(
                "`--source` names one artifact, which holds one environment",
                "choose it with `-e`, or name a repository with no tag",
            ));
        }
        Ok(())
    }

    /// The manifest's directory, from the root of the source.
    pub(super) fn path(&self, environment: &str, manifest: &str) -> String {
        let manifest = manifest_dir(manifest);
        match self.root.as_deref() {
            None => manifest,
            Some("") => format!("{environment}/{manifest}"),
            Some(root) => format!("{root}/{environment}/{manifest}"),
        }
    }

    pub(super) fn flux_kind(&self) -> &'static str {
        self.place.kind()
    }

    /// The name, and perhaps the namespace, of a source that is not to be printed.
    pub(super) fn existing(&self) -> Option<(&str, Option<&str>)> {
        let Location::Existing { name, namespace, .. } = &self.place else { return None };
        Some((name, namespace.as_deref()))
    }

    pub(super) fn flux_spec(&self, environment: &str) -> Json {
        let mut spec = match &self.place {
            Location::Oci(reference) => {
                let version = match reference.digest() {
                    Some(digest) => json!({"digest": digest}),
                    None => json!({"tag": reference.tag().unwrap_or(environment)}),
                };
                json!({"url": reference.repository(), "ref": version})
            }
            Location::Git { url, revision } => {
                let revision = revision.as_deref().unwrap_or("main");
                let is_hash = matches!(revision.len(), 40 | 64)
                    && revision.bytes().all(|b| b.is_ascii_hexdigit());
                let field = match revision.starts_with("refs/") {
                    _ if is_hash => "commit",
                    true => "name",
                    false => "branch",
                };
                // Flux does not take git's short form.
                let url = match url.split_once(':').filter(|_| !url.contains("://")) {
                    Some((host, path)) => format!("ssh://{host}/{}", path.trim_start_matches('/')),
                    None => url.clone(),
                };
                json!({"url": url, "ref": {field: revision}})
            }
            Location::Bucket { name, is_google } => {
                let (endpoint, provider) = match is_google {
                    true => ("storage.googleapis.com", "gcp"),
                    false => ("s3.amazonaws.com", "generic"),
                };
                let prefix = self.path(environment, "");
                json!({"bucketName": name, "endpoint": endpoint, "provider": provider, "prefix": prefix})
            }
            Location::Existing { .. } => json!({}),
        };
        spec["interval"] = "1m".into();
        spec
    }

    /// Argo CD's `repoURL` and `targetRevision`.
    pub(super) fn argocd(&self, environment: &str) -> Result<[String; 2]> {
        match &self.place {
            Location::Oci(reference) => {
                let revision = reference.digest().or(reference.tag()).unwrap_or(environment);
                Ok([reference.repository(), revision.to_owned()])
            }
            Location::Git { url, revision } => {
                Ok([url.clone(), revision.as_deref().unwrap_or("HEAD").to_owned()])
            }
            _ => Err(refusal(
                "Argo CD reads neither buckets nor Flux's sources",
                "give `--source` an `oci://` URL, or that of a git repository",
            )),
        }
    }
}

impl Location {
    /// Also gives the path that follows a bucket's name.
    fn parse<'a>(spec: &SourceSpec<'a>) -> Result<(Self, &'a str)> {
        let text = spec.source;
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let user = host.rsplit_once('@').map(|(user, _)| user);
        let is_ssh = matches!(scheme, "" | "ssh");
        if user.is_some_and(|user| user.contains(':') || !is_ssh) || text.contains('?') {
            return Err(refusal(
                "the URL of `--source` holds a login or a query, which would be printed",
                "remove it: Flux takes a `secretRef` under `delivery.flux.source.spec`, and \
                 Argo CD a repository Secret",
            ));
        }
        let is_whole = !host.is_empty() && !text.contains(char::is_whitespace);
        let git = || Self::Git { url: text.into(), revision: spec.revision.map(Into::into) };
        let place = match scheme {
            "oci" => Some(Self::Oci(Reference::parse(text)?)),
            "s3" | "gs" if is_whole => {
                return Ok((Self::Bucket { name: host.into(), is_google: scheme == "gs" }, path));
            }
            "https" | "http" | "ssh" if is_whole && !path.is_empty() => Some(git()),
            "" if is_whole && user.is_some() && host.contains(':') => Some(git()),
            "" => Self::existing(text),
            _ => None,
        };
        let hint = "write `oci://HOST/REPO`, a git URL with `https://` or `ssh://`, `s3://BUCKET`, \
                    `gs://BUCKET`, or `KIND/NAME` for a source that Flux has already";
        Ok((place.ok_or_else(|| refusal("`--source` is not a source", hint))?, ""))
    }

    /// `KIND/NAME.NAMESPACE`, as the `flux` program spells it.
    fn existing(text: &str) -> Option<Self> {
        let (kind, rest) = text.split_once('/').unwrap_or((OCI, text));
        let kind = [OCI, GIT, BUCKET].into_iter().find(|known| known.eq_ignore_ascii_case(kind))?;
        let (name, namespace) = match rest.rsplit_once('.') {
            Some((name, namespace)) => (name, Some(namespace.to_owned())),
            None => (rest, None),
        };
        Syntax::DnsSubdomain.allows(rest).then(|| Self::Existing {
            kind,
            name: name.into(),
            namespace,
        })
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Oci(_) => OCI,
            Self::Git { .. } => GIT,
            Self::Bucket { .. } => BUCKET,
            Self::Existing { kind, .. } => kind,
        }
    }
}

/// `spec.output`, from the root of the project's checkout, or else from the project.
fn from_checkout(files: &Files, project: &Config) -> Result<String> {
    let root = files.checkout_of(&project.dir).unwrap_or(&project.dir);
    let output = paths::clean(&project.dir.join(project.output.as_str()));
    output.strip_prefix(root).ok().and_then(inside).ok_or_else(|| {
        Diagnostic::error(project.output.origin, "the tree is outside this repository")
            .hint("say with `--path` where it is in the source")
    })
}

/// With `/` between its parts, unless it leads up or is absolute.
fn inside(path: &Path) -> Option<String> {
    let path = paths::clean(path);
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    (!path.has_root() && !path.starts_with("..")).then(|| parts.join("/"))
}
