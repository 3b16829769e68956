//! Finds the clusters of a Flux repository, and where the paths in them start.

use std::collections::{BTreeMap, BTreeSet};

use super::scan::{Scan, ancestors, join, split};
use super::{App, Pattern, Source};
use crate::manifest::Resource;
use crate::yaml;

const HOLDER: &str = "clusters";
/// What `flux bootstrap` calls its directory, its namespace and its source.
const BOOTSTRAP: &str = "flux-system";
/// Where a repository with one cluster mostly has its entry.
const SINGLE: [&str; 3] = ["flux", "cluster", "flux-system"];

/// What a `flux` manifest needs besides its path.
#[derive(Default)]
pub struct Settings {
    pub root: String,
    /// Empty if the usual one is the only one.
    pub selves: BTreeSet<String>,
}

/// A Flux Kustomization: its source as `namespace/name`, and its path.
struct Mention {
    source: String,
    path: String,
}

/// Flux deploys all that it finds below the top of its source, so all there is marked as used.
pub fn find(scan: &mut Scan) -> Vec<App> {
    let is_yaml = |path: &&String| path.ends_with(".yaml") || path.ends_with(".yml");
    let is_near =
        |path: &&String| path.split('/').any(|part| part == HOLDER || SINGLE.contains(&part));
    let read =
        |path: &String| Some((path.clone(), mentions(scan, path))).filter(|it| !it.1.is_empty());
    let files: BTreeMap<_, _> =
        scan.paths.iter().filter(is_yaml).filter(is_near).filter_map(read).collect();

    let mut apps: BTreeMap<Pattern, App> = BTreeMap::new();
    for entry in entries(scan, &files) {
        let parts: Vec<&str> = entry.split('/').collect();
        let start = parts.iter().position(|part| *part == HOLDER).map(|at| at + 1);
        let span = start.filter(|start| *start < parts.len()).map(|start| start..parts.len());
        let path =
            span.clone().map_or(Pattern::fixed(&entry), |span| Pattern::around(&parts, span));
        let source = Source::Flux(Settings::default());
        let app =
            apps.entry(path.clone()).or_insert(App { source, path, environments: BTreeSet::new() });
        app.environments.extend(span.map(|span| parts[span].join("/")));
        let own = files.iter().filter(|(file, _)| ancestors(file).any(|above| above == entry));
        if let Source::Flux(settings) = &mut app.source {
            settings.learn(scan, &entry, own.flat_map(|(_, mentions)| mentions).collect());
        }
    }
    for app in apps.values_mut() {
        let Source::Flux(Settings { root, selves }) = &mut app.source else { continue };
        if selves.iter().all(|name| *name == join(BOOTSTRAP, BOOTSTRAP)) {
            selves.clear();
        }
        let below: Vec<String> = scan.below(root).map(|way| join(root, way)).collect();
        scan.used.extend(below.iter().flat_map(|path| [path.clone(), split(path).0.to_owned()]));
    }
    apps.into_values().collect()
}

fn mentions(scan: &Scan, path: &str) -> Vec<Mention> {
    let text = Some(scan.text(path)).filter(|text| text.contains("kustomize.toolkit.fluxcd.io/"));
    let parse =
        |text| yaml::parse_documents(&scan.files.sources.add_file(String::new(), text)).ok();
    let mention = |document: yaml::Document| {
        let object = Resource::new(document.root);
        let spec =
            object.root.get("spec").filter(|_| object.group() == "kustomize.toolkit.fluxcd.io")?;
        let source = spec.get("sourceRef")?;
        let namespaces = [source.text_of("namespace"), object.namespace(), BOOTSTRAP];
        let namespace = namespaces.into_iter().find(|name| !name.is_empty())?;
        let is_generated = source.text_of("kind") == "ExternalArtifact";
        let path =
            if is_generated { "" } else { spec.text_of("path").trim_start_matches(['.', '/']) };
        Some(Mention { source: join(namespace, source.text_of("name")), path: path.into() })
    };
    text.and_then(parse).into_iter().flatten().filter_map(mention).collect()
}

/// Where `flux bootstrap` has run; each other directory in `clusters` with Kustomizations of its
/// own; and failing both, the one directory that is named like an entry.
fn entries(scan: &Scan, files: &BTreeMap<String, Vec<Mention>>) -> BTreeSet<String> {
    let synced = scan.named(&["gotk-sync.yaml"]);
    let dirs =
        synced.iter().map(|file| split(split(file).0)).filter(|(_, name)| *name == BOOTSTRAP);
    let mut entries: BTreeSet<String> = dirs.map(|(entry, _)| entry.to_owned()).collect();
    let mut others = BTreeSet::new();
    for file in files.keys() {
        let dirs = || ancestors(split(file).0);
        let cluster = dirs().filter(|dir| split(split(dir).0).1 == HOLDER).last();
        let overlaps = |dir: &&str| {
            dirs().any(|above| entries.contains(above))
                || entries.iter().any(|entry| ancestors(entry).any(|above| above == *dir))
        };
        let is_shared = |dir: &&str| super::kustomizations::is_base(dir);
        others.extend(cluster.filter(|dir| !overlaps(dir) && !is_shared(dir)).map(str::to_owned));
    }
    // Beside clusters that were bootstrapped, a directory that they name is one that they share.
    let is_named = |dir: &String| {
        let named = files.values().flatten().map(|mention| mention.path.trim_end_matches('/'));
        named.into_iter().any(|path| ancestors(path).any(|above| above == dir))
    };
    let was_bootstrapped = !entries.is_empty();
    entries.extend(others.into_iter().filter(|dir| !was_bootstrapped || !is_named(dir)));
    if entries.is_empty() {
        let dirs =
            files.keys().map(|file| split(file).0).filter(|dir| SINGLE.contains(&split(dir).1));
        entries.extend(dirs.min_by_key(|dir| dir.split('/').count()).map(str::to_owned));
    }
    entries
}

impl Settings {
    /// The top is the highest directory from which most paths exist, and the sources that give those
    /// paths are the checkout.
    fn learn(&mut self, scan: &Scan, entry: &str, mentions: Vec<&Mention>) {
        let exists = |root: &str, mention: &Mention| {
            !mention.path.is_empty() && scan.resolve(root, &mention.path).is_some()
        };
        let count = |root: &&str| mentions.iter().filter(|mention| exists(root, mention)).count();
        let root = ancestors(entry).max_by_key(count).unwrap_or_default();
        let local = mentions.iter().filter(|mention| exists(root, mention));
        self.selves.extend(local.map(|mention| mention.source.clone()));
        if count(&root) > 0 {
            self.root = root.into();
        }
    }
}
