//! Manifests of type `flux`, each of which becomes a manifest for every Kustomization and HelmRelease.

mod entries;
mod graph;
mod narrow;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

pub use entries::open_out;
pub use narrow::may_name_part;

use super::job::Report;
use super::manifests::Manifest;
use super::overlay_file::FilterSpec;
use super::secrets::Plaintext;
use super::{FILE_NAMES, Project, filter};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, counted, listing};
use crate::engines::flux::{Cluster, Distribution, Expansion, FeatureGates, Flux, Id, Part};
use crate::engines::helm::Target;
use crate::engines::plain;
use crate::inputs::paths;
use crate::inputs::remote::{VENDOR_DIR, hash_in_name};
use crate::kube::manifest::{Predicate, Resource};
use crate::store::tree::{Environment, Expanded, File};
use crate::yaml::{At, Node, Text};

const NAMES_SHOWN: usize = 12;

/// Settings for a Flux repository.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FluxSpec {
    /// The directory that Flux's paths start from. Default: that of the project file.
    pub root: Option<At<Text>>,
    /// The source that is this directory, as `namespace/name`, or a list of them. Default:
    /// `flux-system/flux-system`.
    #[serde(rename = "self")]
    pub selves: Option<Node>,
    /// The Kustomizations and HelmReleases to leave as they are, for Flux to expand.
    pub keep: Option<At<FilterSpec>>,
    /// Objects that only the cluster has, or files of them. They are read, and never rendered.
    pub stand_ins: Vec<Node>,
    /// The cluster's Flux, such as `2.7.5` or `2.7.x`. Default: what the repository shows.
    pub version: Option<At<Text>>,
    /// Those of Flux's controllers. Default: what the repository shows.
    pub feature_gates: FeatureGates,
}

/// The cluster whose entry is at `path` from `start`, which may be a repository that was fetched.
pub fn cluster(
    project: &Project,
    manifest: &Manifest,
    spec: &FluxSpec,
    (start, path): (&Path, &At<Text>),
) -> Result<Cluster> {
    let (files, dir) = (project.files, &manifest.own().dir);
    let directory =
        |from: &Path, path: &At<Text>| match files.find(from, path.as_str(), path.origin)? {
            found if found.is_dir => Ok(found.path),
            _ => Err(Diagnostic::error(path.origin, format!("`{}` is a file", path.value))
                .hint("name a directory")),
        };
    let checkout = match &spec.root {
        Some(root) => directory(start, root)?,
        None if start == dir => project.dir.clone(),
        None => start.to_owned(),
    };
    let entry = directory(start, path)?;
    if !entry.starts_with(&checkout) {
        let message = format!("`{}` is outside `{}`", path.value, files.display(&checkout));
        return Err(Diagnostic::error(path.origin, message)
            .hint("name the top of the repository as `flux.root`"));
    }
    let mut stand_ins = Vec::new();
    for entry in &spec.stand_ins {
        match entry.as_scalar() {
            Some(_) => {
                stand_ins.extend(plain::load(files, dir, entry.text(), entry.origin, false)?)
            }
            None => plain::add_objects(entry, &mut stand_ins)?,
        }
    }
    stand_ins.iter().try_for_each(check_stand_in)?;
    let own = FILE_NAMES.into_iter().chain(["drench.hint.yaml", "drench.hint.yml"]);
    let hidden = own.chain([project.output.as_str()]).map(|name| project.dir.join(name));
    let hidden = hidden.chain(project.other_tree.clone().filter(|it| !project.dir.starts_with(it)));
    Ok(Cluster {
        name: manifest.name.value.clone(),
        entry: At::new(entry, path.origin),
        checkout,
        hidden: hidden
            .chain(vendored(project)?)
            .chain([project.path.clone()])
            .map(|path| paths::clean(&path))
            .collect(),
        tree: paths::clean(&project.dir.join(project.output.as_str())),
        vendor: project.dir.join(VENDOR_DIR),
        selves: spec
            .selves
            .as_ref()
            .map_or(Ok(vec![["flux-system"; 2].map(Text::from)]), selves)?,
        keep: spec.keep.as_ref().map_or(Ok(Predicate::nothing()), filter::build)?,
        stand_ins,
        gates: spec.feature_gates,
        version: spec.version.as_ref().map(distribution).transpose()?,
    })
}

/// All of `vendor/`, unless it also holds files of the user's, which Flux may well apply.
fn vendored(project: &Project) -> Result<Vec<PathBuf>> {
    let dir = project.dir.join(VENDOR_DIR);
    let names = match project.files.try_find(&project.dir, Path::new(VENDOR_DIR)) {
        Ok(found) if found.is_dir => project.files.list(&found.path, Origin::UNKNOWN)?,
        _ => Vec::new(),
    };
    let is_own = |name: &&OsString| hash_in_name(&name.to_string_lossy()).is_some();
    Ok(match names.iter().all(|name| is_own(&name) || name == ".gitattributes") {
        true => vec![dir],
        false => names.iter().filter(is_own).map(|name| dir.join(name)).collect(),
    })
}

fn distribution(version: &At<Text>) -> Result<Distribution> {
    Distribution::parse(version).ok_or_else(|| {
        Diagnostic::error(version.origin, format!("`{}` is not a version of Flux", version.value))
            .hint("write the `distribution` that `flux version` prints, such as `2.7.5`")
    })
}

fn selves(given: &Node) -> Result<Vec<[Text; 2]>> {
    let one = |node: &Node| match node.text().split('/').collect::<Vec<_>>()[..] {
        [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
            Ok([namespace, name].map(Text::from))
        }
        _ => Err(Diagnostic::error(node.origin, "this does not name a source")
            .hint("write `namespace/name`, as in `flux-system/flux-system`")),
    };
    given.as_seq().map_or(std::slice::from_ref(given), |list| list).iter().map(one).collect()
}

fn check_stand_in(object: &Resource) -> Result<()> {
    let error = |problem| {
        Diagnostic::error(
            object.name_origin(),
            format!("{} in `flux.standIns` {problem}", object.describe()),
        )
        .masked_if(object.is_secret())
    };
    match Id::of(object) {
        None => Err(error("is nothing that Flux reads").hint(
            "list ConfigMaps, Secrets and Flux's own objects, each with its `apiVersion`; a chart's `lookup` reads `helm.lookup`",
        )),
        Some(_) if object.namespace().is_empty() => {
            Err(error("has no namespace").hint("give it that of what reads it"))
        }
        Some(_) => Ok(()),
    }
}

/// The objects of all parts, each marked with its own. `is_edited` says that overlays will follow.
pub fn expand(
    flux: &Flux,
    (cluster, target): (&Cluster, &Target),
    is_edited: bool,
    report: &mut Report,
) -> Vec<Resource> {
    let Expansion { mut parts, secrets, diagnostics } = flux.expand(cluster, target);
    report.of_parts = diagnostics;
    report.secrets_read = secrets.iter().filter_map(Plaintext::of).collect();
    let mut all = Vec::with_capacity(parts.iter().map(|part| part.objects.len()).sum());
    for part in &mut parts {
        for mut object in std::mem::take(&mut part.objects) {
            object.lineage.part = Some(part.name.clone());
            // Each build has settled its own references, and none may follow another's renames.
            if is_edited {
                let lineage = &mut object.lineage;
                (lineage.former, lineage.prefixes, lineage.suffixes) = Default::default();
            }
            all.push(object);
        }
    }
    let expanded =
        |part: &Part| Some(Expanded { manifest: part.name.clone(), object: part.written.clone()? });
    report.expanded = parts.iter().filter_map(expanded).collect();
    report.parts = entries::ordered(&parts, &cluster.name, &mut report.of_parts);
    all
}

/// One error for all the placeholders of a run.
pub fn refuse_placeholders(environments: &[Environment]) -> Option<Diagnostic> {
    let is_marked = |file: &&File| !file.entry.placeholders.is_empty();
    let all = environments.iter().flat_map(|environment| &environment.files).filter(is_marked);
    let names: std::collections::BTreeSet<_> =
        all.clone().flat_map(|it| &it.entry.placeholders).collect();
    let origin = all.clone().next()?.origin;
    let message = format!(
        "{} would hold placeholders for values that only the cluster knows: {}",
        counted(all.count(), "object"),
        listing(names, NAMES_SHOWN)
    );
    let within = environments.iter().filter(|it| it.files.iter().any(|file| is_marked(&file)));
    let within: Vec<_> = within.map(|environment| &environment.index.environment).collect();
    let hint = "give the values in `flux.standIns`, or leave what reads them to Flux with `flux.keep`; \
                or, for a tree that is only to be reviewed, put this under `spec:` in the project file";
    let error = Diagnostic::error(origin, message).rule(Rule::PLACEHOLDER_IN_TREE);
    let error = error.within(&within, &[]).hint(hint);
    Some(error.paste("  secrets:\n    allowPlaceholders: true\n".into()))
}
