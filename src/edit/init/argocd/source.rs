//! One source of an Application, as the fields of a manifest.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde::Deserialize;

use super::application::Application;
use super::repository::{Repository, address};
use super::{Outcome, directory, helm, kustomize, remote};
use crate::config::vars::merge;
use crate::edit::init::names;
use crate::edit::init::project_file::{or_dot, text};
use crate::edit::init::scan::{CHART_FILE, Scan, join, split};
use crate::engines::kustomize::FILE_NAMES;
use crate::kube::manifest::Resource;
use crate::yaml::{Decoder, Node, Rules, typing};

/// In a path among the fields, it stands for the directory of the generated files.
pub const HOME: &str = "\u{fdef}";
const BRANCHES: [&str; 4] = ["", "HEAD", "main", "master"];

type Field = (&'static str, Node);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    #[serde(rename = "repoURL")]
    pub url: String,
    pub path: String,
    pub chart: String,
    pub target_revision: String,
    #[serde(rename = "ref")]
    reference: String,
    #[serde(rename = "name")]
    _name: String,
    helm: Option<helm::Options>,
    kustomize: Option<kustomize::Options>,
    directory: Option<directory::Options>,
    plugin: Option<Node>,
}

pub struct Context<'a> {
    pub scan: &'a Scan<'a>,
    pub repository: &'a Repository,
    pub application: &'a Application,
    pub spec: &'a Spec,
    /// The source's directory, from the project; `None` if it is elsewhere.
    pub dir: Option<&'a str>,
    /// The manifest's `path`; empty for a remote chart.
    pub path: &'a str,
}

#[derive(Default)]
pub struct Converted {
    pub kind: &'static str,
    /// Its directory, or its chart.
    pub shown: String,
    pub fields: Vec<(&'static str, Node)>,
    /// By their paths from `HOME`.
    pub files: Vec<(&'static str, String)>,
    /// Other directories that it renders.
    pub used: Vec<String>,
    /// Where it may differ from what Argo CD renders.
    pub notes: Vec<String>,
    /// What it renders, as far as that is needed to find Applications.
    pub objects: Vec<Resource>,
}

impl Converted {
    /// What tells it from the other sources of its Application.
    pub fn label(&self) -> String {
        if self.kind == "helm" {
            "chart".into()
        } else {
            names::tidy(split(self.shown.split('?').next().unwrap_or_default()).1)
        }
    }

    /// The fields, and the files to write, which go in the directory that `home` gives.
    pub fn finish(self, home: impl FnOnce() -> String) -> (Vec<Field>, Vec<(String, String)>) {
        let home = if self.files.is_empty() { String::new() } else { home() };
        let settle = |(key, value): Field| {
            let settled = value.map_scalars(|scalar, _| {
                scalar.text.strip_prefix(HOME).map(|rest| text(format!("{home}{rest}")))
            });
            (key, settled)
        };
        let files = self.files.into_iter().map(|(name, text)| (join(&home, name), text));
        (self.fields.into_iter().map(settle).collect(), files.collect())
    }
}

/// `charts` are those that may render Applications.
pub fn convert_all(
    scan: &mut Scan,
    repository: &Repository,
    application: &Application,
    charts: &BTreeSet<String>,
) -> Outcome<Vec<Converted>> {
    // Also what cannot be adopted is marked, lest it be adopted without the Application's settings.
    for source in application.sources().iter().filter(|one| !one.text_of("path").is_empty()) {
        let is_own = repository.is_own(source.text_of("repoURL"));
        let dir = repository.find(scan, source.text_of("path")).filter(|_| is_own);
        dir.into_iter().for_each(|dir| scan.claim(dir));
    }
    if application.sources().is_empty() {
        return Err("it has no `source`".into());
    }
    let each = application.sources().iter();
    let parts = each.map(|source| convert(scan, repository, application, source, charts));
    let parts: Vec<Converted> = parts.filter_map(Result::transpose).collect::<Outcome<_>>()?;
    if parts.is_empty() {
        return Err("none of its sources has a `path` or a `chart`".into());
    }
    parts.iter().flat_map(|part| &part.used).for_each(|dir| scan.claim(dir.clone()));
    Ok(parts)
}

/// `None` for a source that only lends files to the others.
fn convert(
    scan: &Scan,
    repository: &Repository,
    application: &Application,
    source: &Node,
    charts: &BTreeSet<String>,
) -> Outcome<Option<Converted>> {
    let (plain, _) = read(source)?;
    if plain.path.is_empty() && plain.chart.is_empty() && !plain.reference.is_empty() {
        return Ok(None);
    }
    let is_chart =
        !plain.chart.is_empty() || (plain.url.starts_with("oci://") && plain.helm.is_some());
    let dir = match repository.find(scan, &plain.path) {
        _ if is_chart => None,
        _ if !repository.is_own(&plain.url) => None,
        None => return Err(format!("there is no `{}` in this directory", plain.path)),
        found => found,
    };
    let overridden = dir
        .iter()
        .try_fold(source.clone(), |source, dir| overridden(scan, source, dir, application))?;
    let (spec, mut notes) = read(&overridden)?;
    let spec = Spec {
        url: plain.url,
        path: plain.path,
        chart: plain.chart,
        target_revision: plain.target_revision,
        ..spec
    };
    if dir.is_some() && !BRANCHES.contains(&spec.target_revision.as_str()) {
        notes.push(format!(
            "it is rendered from this checkout, not from `{}`",
            spec.target_revision
        ));
    }
    let stated = [spec.helm.is_some(), spec.kustomize.is_some(), spec.directory.is_some()];
    match stated.into_iter().filter(|is_stated| *is_stated).count() {
        _ if spec.plugin.is_some() => {
            return Err("it needs a plugin, and drench runs no other program".into());
        }
        0 | 1 => {}
        _ => return Err("it has more than one of `helm`, `kustomize` and `directory`".into()),
    }
    let path = match &dir {
        Some(dir) => or_dot(dir).to_owned(),
        None if is_chart => String::new(),
        None => remote::git(&spec)?,
    };
    let context =
        Context { scan, repository, application, spec: &spec, dir: dir.as_deref(), path: &path };
    let is_open = stated == [false; 3] && !is_chart;
    let has = |name: &str| {
        is_open && context.dir.is_some_and(|dir| scan.find(&join(dir, name)).is_some())
    };
    let mut converted =
        if (spec.kustomize.is_some() && !is_chart) || FILE_NAMES.into_iter().any(has) {
            kustomize::convert(&context, spec.kustomize.as_ref().unwrap_or(&Default::default()))?
        } else if is_chart || spec.helm.is_some() || has(CHART_FILE) {
            let may_have_children = context.dir.is_some_and(|dir| charts.contains(dir));
            helm::convert(
                &context,
                spec.helm.as_ref().unwrap_or(&Default::default()),
                may_have_children,
            )?
        } else {
            directory::convert(&context, spec.directory.as_ref().unwrap_or(&Default::default()))?
        };
    if !is_chart {
        converted.shown = path.clone();
    }
    if is_open && dir.is_none() {
        notes.push(format!(
            "correct its `type` if `{}` has a kustomization or a chart there",
            address(&spec.url)
        ));
    }
    converted.notes.append(&mut notes);
    Ok(Some(converted))
}

/// With a note for each field that is not known.
fn read(source: &Node) -> Outcome<(Spec, Vec<String>)> {
    let decoder =
        Decoder::new(Rules { unknown_fields: true, bare_strings: true, ..Rules::default() });
    let spec = decoder.decode(source).map_err(|error| format!("in its source, {error}"))?;
    let ignored =
        decoder.into_warnings().into_iter().map(|warning| format!("in its source, {warning}"));
    Ok((spec, ignored.collect()))
}

/// Argo CD merges these files into the source. Its Image Updater writes them.
fn overridden(
    scan: &Scan,
    mut source: Node,
    dir: &str,
    application: &Application,
) -> Outcome<Node> {
    for name in [".argocd-source.yaml".into(), format!(".argocd-source-{}.yaml", application.name)]
    {
        let path = join(dir, &name);
        if scan.is_file(&path) {
            let changes =
                parse(scan, &scan.text(&path)).map_err(|error| format!("in `{path}`, {error}"))?;
            if changes.as_map().is_some() {
                source = merge(&source, &changes);
            }
        }
    }
    Ok(source)
}

/// One YAML document, typed as Kubernetes and Helm type it.
pub fn parse(scan: &Scan, text: &str) -> crate::diagnostic::Result<Node> {
    let source = scan.files.sources.add_file(String::new(), text.to_owned());
    typing::as_kubernetes(&crate::yaml::parse_one(&source)?.without_repeats())
}

impl Context<'_> {
    /// `text` with the variables of Argo CD's build environment. Any other is empty there too.
    pub fn substitute(&self, text: &str) -> Outcome<String> {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$(\$|\d|\w+|\{[^}]*\})").expect("the pattern is valid"));
        let Self { application, spec, .. } = self;
        let mut unknowable = None;
        let replaced = VARIABLE.replace_all(text, |found: &Captures| {
            match found[1].trim_matches(['{', '}']) {
                "$" => "$",
                "ARGOCD_APP_NAME" => &application.name,
                "ARGOCD_APP_NAMESPACE" => application.destination("namespace"),
                "ARGOCD_APP_PROJECT_NAME" => application.spec("project").map_or("", Node::text),
                "ARGOCD_APP_SOURCE_PATH" => &spec.path,
                "ARGOCD_APP_SOURCE_REPO_URL" => &spec.url,
                "ARGOCD_APP_SOURCE_TARGET_REVISION" => &spec.target_revision,
                name if name.starts_with("ARGOCD_APP_REVISION") => {
                    unknowable = Some(name.to_owned());
                    ""
                }
                _ => "",
            }
            .to_owned()
        });
        match unknowable {
            Some(name) => Err(format!("it reads `${name}`, and a tree holds no commit")),
            None => Ok(replaced.into_owned()),
        }
    }

    /// Where a path from the source's directory leads, if that is here.
    pub fn resolve(&self, path: &str) -> Option<String> {
        self.scan.resolve(self.dir?, path)
    }

    /// The field for objects that name no namespace.
    pub fn default_namespace(&self) -> Option<(&'static str, Node)> {
        let namespace = self.application.destination("namespace");
        (!namespace.is_empty()).then(|| ("defaultNamespace", text(namespace)))
    }
}
