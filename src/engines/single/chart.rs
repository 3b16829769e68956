//! Manifests of type `helm`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Origin, Result, Rule, Source};
use crate::engines::helm::{self, Charts, Hooks, Release, Typing, Values};
use crate::engines::units::Unit;
use crate::engines::{Declaration, Engine, Job};
use crate::inputs::remote::{Expect, is_url};
use crate::inputs::{Found, Memo};
use crate::yaml::{At, Node, Text};

/// Settings for Helm charts. Types `kustomize` and `helmfile` take `hooks`, `isUpgrade` and `lookup`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmSpec {
    /// The release's name. Default: the manifest's.
    pub release: Option<At<Text>>,
    /// The release's namespace. Default: the last `targetNamespace` of the overlays, or `default`.
    pub namespace: Option<At<Text>>,
    /// Files and maps of values; a later one wins. A file written `name?` may be absent.
    pub values: Vec<Node>,
    /// Whether to take the files of `crds/`. Default: `true`.
    #[serde(rename = "includeCRDs")]
    pub include_crds: Option<bool>,
    /// Which hooks to keep. Default: `install`.
    pub hooks: Option<Hooks>,
    /// Whether charts see an upgrade, and not an install. Default: an install, with the hooks that
    /// only an upgrade prints.
    pub is_upgrade: Option<bool>,
    /// The answers to `lookup`: `absent`, or a list of files of objects, which may hold `absent`.
    pub lookup: Option<Node>,
    /// The repository of a remote chart, in place of `path`.
    pub repository: Option<At<Text>>,
    /// The name of a remote chart.
    pub chart: Option<At<Text>>,
    /// The version of a remote chart, or a range. Default: the highest that is no prerelease.
    pub version: Option<At<Text>>,
}

impl HelmSpec {
    /// The first field that says where a remote chart is.
    pub fn remote(&self) -> Option<Origin> {
        [&self.repository, &self.chart, &self.version]
            .into_iter()
            .flatten()
            .next()
            .map(|field| field.origin)
    }
}

/// One release of a chart.
pub struct ChartRelease {
    chart: At<Found>,
    name: At<Text>,
    namespace: At<Text>,
    values: Values,
    include_crds: bool,
}

/// The text and the documents of each values file.
type ValuesFiles = Memo<PathBuf, Result<(Arc<Source>, Vec<Node>)>>;

impl ChartRelease {
    pub fn new(declared: &Declaration, spec: &HelmSpec) -> Result<Self> {
        let namespace = spec.namespace.as_ref().or(declared.namespace).filter(|it| !it.is_empty());
        let default = || At::new("default".into(), declared.name.origin);
        Ok(Self {
            chart: declared.find_source()?,
            name: spec.release.as_ref().unwrap_or(declared.name).clone(),
            namespace: namespace.cloned().unwrap_or_else(default),
            values: values(declared, &spec.values)?,
            include_crds: spec.include_crds.unwrap_or(true),
        })
    }
}

impl Engine for ChartRelease {
    fn build(&self, Job { files, target, caches, .. }: &Job) -> Result<Vec<Unit>> {
        let chart = caches.get::<Charts>().load(files, &self.chart, self.chart.origin)?;
        let release = Release {
            name: self.name.to_string(),
            namespace: self.namespace.to_string(),
            include_crds: self.include_crds,
            ..target.release()
        };
        let (release, mut warnings) = ((&release, self.name.origin), Vec::new());
        let objects = target
            .render(files, (&chart, &self.values), release, |_| true, &mut warnings)
            .and_then(|documents| helm::namespaced_resources(&documents, &self.namespace, files));
        Ok(Unit::only(objects.map_err(|error| error.or_at(self.chart.origin))?, warnings))
    }

    fn rule(&self) -> Rule {
        Rule::HELM_ERROR
    }

    fn chart(&self) -> Option<&At<Found>> {
        Some(&self.chart)
    }
}

/// The layers that the entries of `helm.values` give.
pub fn values(
    Declaration { files, dir, caches, .. }: &Declaration,
    entries: &[Node],
) -> Result<Values> {
    let mut values = Values::default();
    for entry in entries {
        if entry.as_scalar().is_none() || entry.is_null() {
            entry.refuse_repeats()?;
            values.add_tree(entry.clone(), Typing::File)?;
            continue;
        }
        let path = entry.text().strip_suffix('?');
        if path.filter(|path| !is_url(path)).is_some_and(|path| {
            files
                .try_find(dir, Path::new(path))
                .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
        }) {
            continue;
        }
        let path = At::new(path.unwrap_or(entry.text()).into(), entry.origin);
        let found = files.find_anywhere(dir, &path, Expect::File)?;
        let read = || {
            let source = files.text(&found.path, Origin::UNKNOWN)?;
            let documents = helm::values::documents(&source)?;
            Ok((source, documents))
        };
        let file = caches.get::<ValuesFiles>().get_or_make(&found.path, read);
        let (source, documents) = file.map_err(|error| error.or_at(entry.origin))?;
        values.add_parsed_file(source, documents);
    }
    Ok(values)
}
