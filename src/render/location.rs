//! Where a manifest's files are, which may be in a remote input.

use std::path::{Path, PathBuf};

use crate::config::file::OrasSpec;
use crate::config::{Location, Source, SourceType};
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::single::HelmSpec;
use crate::inputs::remote::{Access, ArtifactRef, Expect, Layer, Remote};
use crate::inputs::{Files, paths};
use crate::store::registry::Reference;
use crate::yaml::{At, Text};

/// A local directory, and the source's path from there. `dir` is that of the file that names it.
pub fn locate(files: &Files, dir: &Path, source: &Source) -> Result<(PathBuf, At<Text>)> {
    let path = match &source.location {
        Location::Path(path) => path,
        Location::Artifact(oras) => return artifact(files, oras),
        Location::RemoteChart => {
            let At { value: chart, origin } = chart(&source.helm.clone().unwrap_or_default())?;
            let (dir, name) = files.remote(&chart, origin)?.place(".".into());
            return Ok((dir, At::new(name, origin)));
        }
    };
    if path.is_empty() {
        return Err(Diagnostic::error(path.origin, "the path is empty")
            .hint("write `.` for the directory of this file"));
    }
    let is_dir = matches!(source.kind, SourceType::Kustomize(_));
    let (dir, inside) = files.place(dir, path, if is_dir { Expect::Dir } else { Expect::File })?;
    Ok((dir, At::new(inside, path.origin)))
}

/// The chart that a manifest names in place of a `path`.
fn chart(helm: &HelmSpec) -> Result<At<Remote>> {
    let refuse =
        |origin, message: &str, hint: &str| Err(Diagnostic::error(origin, message).hint(hint));
    let first = helm.remote().unwrap_or_default();
    let version = helm.version.as_ref().map_or("", |version| version.as_str());
    let Some(chart) = helm.chart.as_ref().filter(|chart| !chart.is_empty()) else {
        return refuse(first, "a remote chart needs `chart`", "add its name in the repository");
    };
    let remote = match &helm.repository {
        Some(repository) => Remote::chart(repository, chart, version),
        None if chart.starts_with("oci://") => Remote::chart_at(chart, version),
        None => {
            let hint = "add its `https://` or `oci://` address; a local chart is named by `path`";
            return refuse(chart.origin, "a remote chart needs `repository`", hint);
        }
    };
    Ok(At::new(remote, chart.origin))
}

/// The artifact's directory, and the target's path from there.
fn artifact(files: &Files, oras: &OrasSpec) -> Result<(PathBuf, At<Text>)> {
    let At { value: text, origin } = &oras.reference;
    let whole = if text.contains("://") { text.to_string() } else { format!("oci://{text}") };
    let reference = Reference::parse(&whole)
        .map_err(|error| error.or_at(*origin).masked_if(text.contains('@')))?;
    let version = reference.version().filter(|_| whole.starts_with("oci://")).ok_or_else(|| {
        Diagnostic::error(*origin, "the reference needs a registry, and a tag or a digest")
            .hint("write it as `ghcr.io/acme/base:v1`; `spec.mirrors` can map it to a layout")
    })?;
    let target = oras.target.clone().filter(|target| !target.is_empty());
    let At { value: target, origin: at } = target.unwrap_or_else(|| At::new(".".into(), *origin));
    let target = target.trim_start_matches('/');
    if paths::clean(target.as_ref()).starts_with("..") {
        return Err(Diagnostic::error(at, "the target leads out of the artifact")
            .hint("name a path inside it"));
    }
    let login = oras.auth.clone().map(|auth| (auth.username.value, auth.password.value));
    let access = Access {
        login: login.filter(|(user, password)| !user.is_empty() || !password.is_empty()),
        expands_login: true,
        plain_http: oras.plain_http,
        skips_tls_verify: oras.insecure_skip_verify,
        ..Access::default()
    };
    let remote = Remote::artifact(&reference.repository(), ArtifactRef::Tag(version), Layer::Only);
    let dir = files.remote(&remote.with_access(access), *origin)?.found.path;
    Ok((dir, At::new(target.into(), at)))
}
