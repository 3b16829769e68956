//! Manifests of type `oras`: an OCI artifact of sources, which another type renders.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::charts::HelmSpec;
use super::file::{FilesSpec, KustomizeSpec, ManifestSpec, ManifestType};
use super::helmfiles::HelmfileSpec;
use crate::diagnostic::{Diagnostic, Result};
use crate::inputs::remote::{Access, ArtifactRef, Layer, Remote};
use crate::inputs::{Files, paths};
use crate::store::registry::Reference;
use crate::yaml::{At, Node, Text};

/// Settings for an artifact of sources.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrasSpec {
    /// `HOST/REPOSITORY:TAG` or `HOST/REPOSITORY@sha256:…`.
    reference: At<Text>,
    /// The delegate's path inside the artifact. Default: its top.
    #[serde(default)]
    target: Option<At<Text>>,
    /// Use HTTP without TLS.
    #[serde(default, rename = "plainHTTP")]
    plain_http: bool,
    /// Accept any certificate.
    #[serde(default)]
    insecure_skip_verify: bool,
    /// A login in place of Docker's.
    #[serde(default)]
    auth: Option<OrasAuth>,
    /// How to render the files.
    delegate: Delegate,
}

/// A registry's login. In each field, `drench vendor` expands `${VARIABLE}`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct OrasAuth {
    /// The user's name.
    username: At<Text>,
    /// The password or token.
    password: At<Text>,
}

/// The type that renders an artifact's files, and its settings.
#[derive(Clone, Deserialize, JsonSchema)]
struct Delegate {
    /// `kustomize`, `helm`, `helmfile`, `template` or `yaml`.
    #[serde(rename = "type")]
    kind: At<ManifestType>,
    /// Settings for `type: kustomize`.
    #[serde(default)]
    kustomize: Option<At<KustomizeSpec>>,
    /// Settings for `type: helm`, and for the charts of other types.
    #[serde(default)]
    helm: Option<HelmSpec>,
    /// Settings for `type: helmfile`.
    #[serde(default)]
    helmfile: Option<HelmfileSpec>,
    /// Settings for `type: template`.
    #[serde(default)]
    template: Option<FilesSpec>,
    /// Settings for `type: yaml`.
    #[serde(default)]
    yaml: Option<FilesSpec>,
}

impl OrasSpec {
    /// `outer` as a manifest of the delegate's type. It keeps `oras`, which stands for its path.
    pub fn delegated(&self, outer: &ManifestSpec) -> ManifestSpec {
        let Delegate { kind, kustomize, helm, helmfile, template, yaml } = self.delegate.clone();
        let shared = outer.helm.clone().unwrap_or_default();
        let helm = helm.unwrap_or_default();
        let (hooks, lookup) = (helm.hooks.or(shared.hooks), helm.lookup.clone().or(shared.lookup));
        let helm = Some(HelmSpec { hooks, lookup, ..helm });
        ManifestSpec {
            kind: Some(kind),
            kustomize,
            helm,
            helmfile,
            template,
            yaml,
            ..outer.clone()
        }
    }

    /// The delegate as an entry of `manifests`, so that it can be held to the same rules.
    pub fn delegate_entry(&self, manifest: &Node) -> Result<Node> {
        use ManifestType::{Helm, Helmfile, Kustomize, Template, Yaml};
        let Delegate { kind, helm, .. } = &self.delegate;
        if !matches!(**kind, Kustomize | Helm | Helmfile | Template | Yaml) {
            return Err(Diagnostic::error(kind.origin, "a delegate cannot have this type")
                .hint("use `kustomize`, `helm`, `helmfile`, `template` or `yaml`"));
        }
        if let Some(origin) = helm.as_ref().and_then(HelmSpec::remote) {
            return Err(Diagnostic::error(origin, "a delegate's chart is in the artifact")
                .hint("remove this, and name the chart's directory as `target`"));
        }
        let delegate = manifest.get("oras").and_then(|oras| oras.get("delegate"));
        let mut entry = delegate.unwrap_or(manifest).clone();
        for key in ["name", "path"] {
            entry
                .as_map_mut()
                .into_iter()
                .for_each(|map| map.insert(key, Node::string(key, kind.origin)));
        }
        Ok(entry)
    }

    /// The artifact's directory, and the target's path from there.
    pub fn source(&self, files: &Files) -> Result<(PathBuf, At<Text>)> {
        let At { value: text, origin } = &self.reference;
        let whole = if text.contains("://") { text.to_string() } else { format!("oci://{text}") };
        let reference = Reference::parse(&whole)
            .map_err(|error| error.or_at(*origin).masked_if(text.contains('@')))?;
        let version =
            reference.version().filter(|_| whole.starts_with("oci://")).ok_or_else(|| {
                Diagnostic::error(*origin, "the reference needs a registry, and a tag or a digest")
                    .hint(
                        "write it as `ghcr.io/acme/base:v1`; `spec.mirrors` can map it to a layout",
                    )
            })?;
        let target = self.target.clone().filter(|target| !target.is_empty());
        let At { value: target, origin: at } =
            target.unwrap_or_else(|| At::new(".".into(), *origin));
        let target = target.trim_start_matches('/');
        if paths::clean(target.as_ref()).starts_with("..") {
            return Err(Diagnostic::error(at, "the target leads out of the artifact")
                .hint("name a path inside it"));
        }
        let login = self.auth.clone().map(|auth| (auth.username.value, auth.password.value));
        let access = Access {
            login: login.filter(|(user, password)| !user.is_empty() || !password.is_empty()),
            expands_login: true,
            plain_http: self.plain_http,
            skips_tls_verify: self.insecure_skip_verify,
            ..Access::default()
        };
        let remote =
            Remote::artifact(&reference.repository(), ArtifactRef::Tag(version), Layer::Only);
        let dir = files.remote(&remote.with_access(access), *origin)?.found.path;
        Ok((dir, At::new(target.into(), at)))
    }
}
