//! Manifests of type `helm`, and the cluster that any manifest's charts are rendered for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Project;
use super::render::Purpose;
use super::stage::Stage;
use crate::diagnostic::{Diagnostic, Origin, Result, Source};
use crate::engines::helm::{
    self, ApiView, Chart, Document, Hooks, Lacks, Lookup, Observer, Release, Target, Typing, Values,
};
use crate::engines::plain;
use crate::inputs::remote::{Expect, is_url};
use crate::inputs::{Files, Found, Memo};
use crate::kube::manifest::Resource;
use crate::kube::schema::Scopes;
use crate::yaml::{At, Node, Text};

/// That of the bundled schemas.
const DEFAULT_KUBE_VERSION: &str = "1.34.0";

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

/// One release of a chart.
pub struct ChartInput {
    pub chart: At<Found>,
    name: At<Text>,
    namespace: At<Text>,
    values: Values,
    include_crds: bool,
}

/// Its text and its documents.
type ValuesFile = (Arc<Source>, Vec<Node>);

/// What releases read besides their charts, each file once.
#[derive(Default)]
pub struct ChartFiles {
    values: Memo<PathBuf, Result<ValuesFile>>,
    texts: Memo<PathBuf, Result<Arc<Source>>>,
    objects: Memo<(PathBuf, Text), Result<Vec<Resource>>>,
}

impl Project<'_> {
    /// The cluster of an environment, for a manifest that says nothing of hooks and lookups.
    pub(super) fn target(
        &self,
        Stage { environment, scope, .. }: &Stage,
        purpose: Purpose,
    ) -> Result<Target> {
        let version = environment
            .kube_version
            .as_ref()
            .map(|version| scope.expand_text(version))
            .transpose()?;
        version.iter().try_for_each(super::environments::check_version)?;
        let (mut present, mut absent) = (Vec::new(), Vec::new());
        for api in &environment.api_versions {
            let api = scope.expand_text(api)?;
            match api.strip_prefix('!') {
                Some(api) => absent.push(api.to_owned()),
                None => present.push(api.to_string()),
            }
        }
        if let Some(path) = &environment.api_versions_file {
            let path = scope.expand_text(path)?;
            let found = self.files.find(&self.dir, path.as_str(), path.origin)?;
            let read = || self.files.text(&found.path, path.origin);
            let listed = api_versions(&*self.chart_files.texts.get_or_make(&found.path, read)?)?;
            let is_absent = |api: &str| absent.iter().any(|absent| absent == api);
            present.extend(
                listed
                    .into_iter()
                    .filter(|api| !is_absent(api) && !is_absent(helm::split_api(api).0)),
            );
        }
        let kube_version =
            version.map_or(DEFAULT_KUBE_VERSION.into(), |version| version.to_string());
        let helm_version = match &environment.helm_version {
            Some(version) => super::environments::helm_version(&scope.expand_text(version)?)?,
            None => Default::default(),
        };
        let lacks = Lacks { apis: absent, all_unlisted: environment.api_versions_file.is_some() };
        Ok(Target {
            key: format!("{kube_version} {helm_version} {present:?} {lacks:?}"),
            kube_version,
            helm_version,
            api_versions: present,
            apis: ApiView { lacks: Arc::new(lacks), ..ApiView::default() },
            lookup: Lookup { objects: Vec::new(), refuses_others: true },
            hooks: None,
            is_upgrade: None,
            observer: match purpose {
                Purpose::Check => Some(Observer::Effects(self.effects.clone())),
                Purpose::Explain => Some(Observer::Traces(self.chart_traces.clone())),
                _ => None,
            },
        })
    }

    /// `target` with a manifest's own settings.
    pub(super) fn target_with(
        &self,
        mut target: Target,
        spec: &HelmSpec,
        dir: &Path,
    ) -> Result<Target> {
        let entries = spec
            .lookup
            .iter()
            .flat_map(|lookup| lookup.as_seq().map_or(std::slice::from_ref(lookup), |list| list));
        for entry in entries {
            let path: At<Text> = super::file::decode(entry)?;
            target.key += &format!(" {dir:?} {:?}", path.value);
            if *path == "absent" {
                target.lookup.refuses_others = false;
                continue;
            }
            let read = || plain::load(self.files, dir, &path, Origin::UNKNOWN, false);
            let objects =
                self.chart_files.objects.get_or_make(&(dir.to_owned(), path.value.clone()), read);
            target.lookup.objects.extend(
                objects
                    .map_err(|error| error.or_at(path.origin))?
                    .into_iter()
                    .map(|object| object.root),
            );
        }
        (target.hooks, target.is_upgrade) = (spec.hooks, spec.is_upgrade);
        target.key += &format!(" {:?} {:?}", spec.hooks, spec.is_upgrade);
        Ok(target)
    }

    fn values(&self, entries: &[Node], dir: &Path) -> Result<Values> {
        let mut values = Values::default();
        for entry in entries {
            if entry.as_scalar().is_none() || entry.is_null() {
                entry.refuse_repeats()?;
                values.add_tree(entry.clone(), Typing::File)?;
                continue;
            }
            let path = entry.text().strip_suffix('?');
            if path.filter(|path| !is_url(path)).is_some_and(|path| {
                self.files
                    .try_find(dir, Path::new(path))
                    .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
            }) {
                continue;
            }
            let path = At::new(path.unwrap_or(entry.text()).into(), entry.origin);
            let found = self.files.find_anywhere(dir, &path, Expect::File)?;
            let read = || {
                let source = self.files.text(&found.path, Origin::UNKNOWN)?;
                let documents = helm::values::documents(&source)?;
                Ok((source, documents))
            };
            let file = self.chart_files.values.get_or_make(&found.path, read);
            let (source, documents) = file.map_err(|error| error.or_at(entry.origin))?;
            values.add_parsed_file(source, documents);
        }
        Ok(values)
    }
}

/// The output of `kubectl api-versions`.
fn api_versions(source: &Source) -> Result<Vec<String>> {
    let (mut offset, mut apis) = (0, Vec::new());
    for line in source.text.split_inclusive(['\n', '\r']) {
        let api = line.split('#').next().unwrap_or_default().trim();
        if !api.bytes().all(|b| b.is_ascii_alphanumeric() || b"./-".contains(&b)) {
            return Err(Diagnostic::error(
                source.origin(offset),
                "this line is not an API version",
            )
            .hint("write the file with `kubectl api-versions`: one `group/version` a line"));
        }
        apis.extend((!api.is_empty()).then(|| api.to_owned()));
        offset += line.len();
    }
    Ok(apis)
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

impl ChartInput {
    /// `namespace` is the default for the release.
    pub fn new(
        project: &Project,
        (chart, manifest): (At<Found>, &At<Text>),
        spec: &HelmSpec,
        dir: &Path,
        namespace: Option<&At<Text>>,
    ) -> Result<Self> {
        let namespace =
            spec.namespace.as_ref().or(namespace).filter(|namespace| !namespace.is_empty());
        Ok(Self {
            chart,
            name: spec.release.as_ref().unwrap_or(manifest).clone(),
            namespace: namespace
                .cloned()
                .unwrap_or_else(|| At::new("default".into(), manifest.origin)),
            values: project.values(&spec.values, dir)?,
            include_crds: spec.include_crds.unwrap_or(true),
        })
    }

    pub fn render(
        &self,
        chart: &Arc<Chart>,
        files: &Files,
        target: &Target,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        let release = Release {
            name: self.name.to_string(),
            namespace: self.namespace.to_string(),
            include_crds: self.include_crds,
            ..target.release()
        };
        let documents = target.render(
            files,
            (chart, &self.values),
            (&release, self.name.origin),
            |_| true,
            warnings,
        )?;
        objects(&documents, &self.namespace, files)
    }
}

/// A release's objects, typed, and in its namespace unless they name one or can have none.
pub fn objects(
    documents: &[Document],
    namespace: &At<Text>,
    files: &Files,
) -> Result<Vec<Resource>> {
    let mut resources = helm::resources(documents, files)?;
    helm::assume_namespace(&mut resources, &Arc::new(namespace.clone()));
    let scopes = Scopes::of(&resources);
    helm::settle_namespaces(&mut resources, &scopes);
    Ok(resources)
}
