//! What the charts of one job see of the APIs that their environment installs, and what they ask.
//!
//! A job is built again when an answer changes. Of its releases, only those that asked render again.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::discovery::{Apis, Asked, Discovery, Lacks, installed_by};
use super::{Chart, Document, Release, Target, Values, ignored_documents};
use crate::diagnostic::{Diagnostic, Origin, Place, Result, Rule};
use crate::inputs::Files;
use crate::yaml::Text;

/// By cluster. The environment's own is `""`, and any other goes by the Secret of its kubeconfig.
pub type Installed = BTreeMap<Text, Arc<Apis>>;

#[derive(Clone, Debug, Default)]
pub struct Sight {
    pub installed: Arc<Installed>,
    /// What a release installs only while the cluster lacks it, and so must not see.
    pub hidden: BTreeMap<ReleaseId, BTreeSet<Text>>,
}

/// One release among those of a job.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReleaseId {
    /// The name of its unit.
    pub unit: Text,
    place: Place,
    name: [String; 2],
    pub cluster: Text,
}

impl Sight {
    pub fn of(&self, release: &ReleaseId) -> Arc<Apis> {
        let all = self.installed.get(&release.cluster).cloned().unwrap_or_default();
        match self.hidden.get(release) {
            Some(hidden) => Arc::new(all.difference(hidden).cloned().collect()),
            None => all,
        }
    }
}

/// A release that has asked for APIs which the environment may install.
#[derive(Clone)]
pub struct Inquiry {
    pub release: ReleaseId,
    pub origin: Origin,
    pub asked: Asked,
    /// Its own APIs; `None` if it failed.
    pub installs: Option<Apis>,
}

/// What the charts of one build have to report, in no fixed order.
#[derive(Clone, Default)]
pub struct Notes {
    pub inquiries: Vec<Inquiry>,
    /// Those of charts inside kustomizations. They go when the build is superseded.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Default)]
pub struct Notebook(Arc<Mutex<Notes>>);

impl Notebook {
    pub fn open(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn copy_from(&self, other: &Self) {
        let Notes { inquiries, warnings } = other.open().clone();
        let mut own = self.open();
        own.inquiries.extend(inquiries);
        own.warnings.extend(warnings);
    }
}

/// The releases that the builds of one job have rendered so far.
#[derive(Clone, Default)]
pub struct Renders(Arc<Mutex<BTreeMap<ReleaseId, Vec<Arc<Render>>>>>);

impl Renders {
    fn open(&self) -> MutexGuard<'_, BTreeMap<ReleaseId, Vec<Arc<Render>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A release's inputs, and what came of them. Flux can give one release other inputs in each build.
struct Render {
    chart: Arc<Chart>,
    values: Values,
    release: Release,
    /// Each document, and whether the release wanted it.
    choices: Vec<(Document, bool)>,
    inquiry: Inquiry,
    documents: Vec<Document>,
    warnings: Vec<Diagnostic>,
}

/// The part of a `Target` that concerns APIs.
#[derive(Clone, Default)]
pub struct ApiView {
    pub lacks: Arc<Lacks>,
    pub sight: Sight,
    /// These two are set for a release that is one of several units.
    pub unit: Text,
    pub cluster: Text,
    pub notebook: Notebook,
    /// `None` where no render could be used again.
    pub renders: Option<Renders>,
}

impl Target {
    /// The documents to keep of a release that is declared at `origin`. `is_wanted` is the
    /// release's own choice among them.
    pub fn render(
        &self,
        files: &Files,
        (chart, values): (&Arc<Chart>, &Values),
        (release, origin): (&Release, Origin),
        is_wanted: impl Fn(&Document) -> bool,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Document>> {
        let ApiView { lacks, sight, renders, .. } = &self.apis;
        let values = &values.as_read_by(release.helm_version)?;
        if release.helm_version.is_three() {
            let all = values.files().chain(chart.values_file().map(|source| &**source));
            warnings.extend(all.filter_map(|source| ignored_documents(source, "Helm 3", files)));
        }
        let id = self.apis.identify(release, origin, files);
        let installed = sight.of(&id);
        let earlier = renders.as_ref().and_then(|renders| renders.open().get(&id).cloned());
        let is_alike = |render: &&Arc<Render>| {
            render.inquiry.asked.changed(&installed).is_empty()
                && render.has_inputs(chart, values, release, files)
                && render.choices.iter().all(|(document, choice)| is_wanted(document) == *choice)
        };
        if let Some(render) = earlier.iter().flatten().find(is_alike) {
            self.apis.note(&render.inquiry);
            warnings.extend_from_slice(&render.warnings);
            return Ok(render.documents.clone());
        }

        let listed = release.api_versions.clone();
        let discovery = Discovery::new(&release.kube_version, listed, lacks.clone(), installed);
        let discovery = Arc::new(discovery);
        let release = Release { discovery: Some(discovery.clone()), ..release.clone() };
        let (choices, first) = (RefCell::new(Vec::new()), warnings.len());
        let choose = |document: &Document| {
            let choice = is_wanted(document);
            choices.borrow_mut().extend(renders.as_ref().map(|_| (document.clone(), choice)));
            choice
        };
        let outcome =
            self.render_once(files, (chart, values), (&release, origin), choose, warnings);
        let asked = discovery.asked().clone();
        let installs = outcome.as_ref().ok().map(|documents| match asked.is_empty() {
            true => Apis::new(),
            false => installs(documents, files),
        });
        let inquiry = Inquiry { release: id.clone(), origin, asked, installs };
        self.apis.note(&inquiry);
        let documents = outcome?;
        warnings.extend(inquiry.doubts());
        if let Some(renders) = renders {
            let render = Render {
                chart: chart.clone(),
                values: values.clone(),
                release,
                choices: choices.into_inner(),
                inquiry,
                documents: documents.clone(),
                warnings: warnings[first..].to_vec(),
            };
            renders.open().entry(id).or_default().push(Arc::new(render));
        }
        Ok(documents)
    }
}

impl ApiView {
    fn identify(&self, release: &Release, origin: Origin, files: &Files) -> ReleaseId {
        // A helmfile is read anew for each build, so its origins differ and only its places agree.
        let location = files.sources.locate(origin);
        ReleaseId {
            unit: self.unit.clone(),
            place: location.map(|it| (it.file.name().to_owned(), it.offset)).unwrap_or_default(),
            name: [release.namespace.clone(), release.name.clone()],
            cluster: self.cluster.clone(),
        }
    }

    fn note(&self, inquiry: &Inquiry) {
        if !inquiry.asked.is_empty() {
            self.notebook.open().inquiries.push(inquiry.clone());
        }
    }
}

impl Render {
    fn has_inputs(
        &self,
        chart: &Arc<Chart>,
        values: &Values,
        release: &Release,
        files: &Files,
    ) -> bool {
        let own = &self.release;
        Arc::ptr_eq(&self.chart, chart)
            && (own.helm_version, own.include_crds, own.skip_schema)
                == (release.helm_version, release.include_crds, release.skip_schema)
            && (&own.kube_version, &own.api_versions, &own.chart_version, &own.default_values)
                == (
                    &release.kube_version,
                    &release.api_versions,
                    &release.chart_version,
                    &release.default_values,
                )
            && self.values.to_json(files) == values.to_json(files)
    }
}

impl Inquiry {
    pub fn has_installed(&self, api: &str) -> bool {
        self.installs.as_ref().is_some_and(|own| own.contains(api))
    }

    /// A chart that installs an API itself has asked only whether it must.
    fn doubts(&self) -> impl Iterator<Item = Diagnostic> {
        let unknown = self.asked.unknown.iter();
        let lacks = |api: &str| self.installs.as_ref().is_some_and(|own| !own.contains(api));
        unknown.filter(move |api| lacks(&api.value)).map(|api| {
            let message = format!(
                "the chart asks for `{}`, which the environment neither installs nor declares",
                api.value
            );
            Diagnostic::warning(Rule::UNDECLARED_API, api.origin, message).hint(
                "list it under `apiVersions`, with a `!` before it if the cluster lacks it; or give \
                 the full list as `apiVersionsFile`",
            )
        })
    }
}

/// Whoever makes objects of the documents reports those that cannot be read.
fn installs(documents: &[Document], files: &Files) -> Apis {
    let roots = documents.iter().flat_map(|it| it.roots(&files.sources).unwrap_or_default());
    roots.flat_map(|root| installed_by(&root)).collect()
}
