//! Finds Applications in files, in kustomizations, in charts, and in what other Applications render.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::application::{Application, is_application, read};
use super::repository::Repository;
use super::source::{self, Converted};
use super::{Outcome, helm};
use crate::diagnostic::Origin;
use crate::edit::init::kustomizations::Leaf;
use crate::edit::init::scan::{CHART_FILE, Scan, join, listed, split};
use crate::engines::helm::Values;
use crate::engines::kustomize::FILE_NAMES;
use crate::engines::plain;
use crate::kube::manifest::Resource;
use crate::yaml::Node;

const GROUP: &str = "argoproj.io/";
/// A chart can render an Application of itself under a new name, for ever.
const MAX_APPLICATIONS: usize = 10_000;

#[derive(Default)]
struct Search {
    /// Each with whether a parent renders it.
    all: Vec<(Application, bool)>,
    by_name: BTreeMap<String, Vec<usize>>,
}

impl Search {
    fn add(&mut self, application: Application, is_child: bool) {
        let namesakes = self.by_name.entry(application.name.clone()).or_default();
        let is_same = |at: &usize| {
            let (known, is_known_child) = &self.all[*at];
            known.root.get("spec") == application.root.get("spec")
                && (known.environment == application.environment || (is_child && !is_known_child))
        };
        if !namesakes.iter().any(is_same) {
            namesakes.push(self.all.len());
            self.all.push((application, is_child));
        }
    }

    fn add_all(&mut self, objects: &[Resource], home: &str) {
        for object in objects.iter().filter(|object| is_application(object)) {
            self.add(Application::new(object, home, None), false);
        }
    }

    /// Whether an earlier one has the name, namespace and environment of the one `at`.
    fn is_repeat(&self, at: usize) -> bool {
        let key = |at: usize| {
            let Application { environment, root, .. } = &self.all[at].0;
            (environment, root.get("metadata").map(|metadata| metadata.text_of("namespace")))
        };
        self.by_name[&self.all[at].0.name].iter().any(|other| *other < at && key(*other) == key(at))
    }
}

/// Each with a manifest for each of its sources. Marks what they use.
pub fn applications(
    scan: &mut Scan,
    leaves: &[Leaf],
) -> Vec<(Application, Outcome<Vec<Converted>>)> {
    let mut search = Search::default();
    leaves.iter().for_each(|leaf| search.add_all(&leaf.applications, &leaf.dir));
    in_files(scan, leaves, &mut search);
    let charts: BTreeSet<String> = (scan.named(&[CHART_FILE]).iter())
        .map(|path| split(path).0.to_owned())
        .filter(|dir| has_application_template(scan, dir))
        .collect();

    let is_whole = |leaf: &Leaf| leaf.objects.iter().flatten().count() == leaf.applications.len();
    let mut holders: Vec<(String, bool)> = (leaves.iter())
        .filter(|leaf| !leaf.applications.is_empty())
        .map(|leaf| (leaf.dir.clone(), is_whole(leaf)))
        .collect();
    // A kustomization with a remote base does not build yet, so go by where Applications lie.
    for leaf in leaves.iter().filter(|leaf| leaf.objects.is_none()) {
        if search.all.iter().any(|(one, _)| Path::new(&one.home).starts_with(&leaf.dir)) {
            holders.push((leaf.dir.clone(), false));
        }
    }
    let (mut outcomes, mut waiting) = (Vec::new(), charts.iter());
    let mut repository = Repository::new(scan);
    loop {
        repository.recognise(scan, search.all.iter().map(|(application, _)| application));
        while outcomes.len() < search.all.len() {
            let at = outcomes.len();
            let parent = &search.all[at].0;
            let outcome = match search.is_repeat(at) {
                _ if at >= MAX_APPLICATIONS => Err(format!("there are over {MAX_APPLICATIONS}")),
                true => Err("another one of its environment has its name".into()),
                false => source::convert_all(scan, &repository, parent, &charts),
            };
            let children: Vec<Application> = (outcome.iter().flatten())
                .flat_map(|part| part.objects.iter().map(move |object| (part, object)))
                .filter(|(_, object)| is_application(object))
                .map(|(part, child)| {
                    Application::new(child, &part.shown, parent.environment.as_ref())
                })
                .collect();
            children.into_iter().for_each(|child| search.add(child, true));
            outcomes.push(outcome);
        }
        // A chart that no Application names is installed by hand, perhaps with its own values.
        let Some(dir) = waiting.find(|dir| !scan.used.contains(*dir)) else { break };
        let rendered = helm::render(scan, dir, &Values::default(), ["release-name", "argocd"]);
        if let Some(objects) = rendered.ok().filter(|all| all.iter().any(is_application)) {
            search.add_all(&objects, dir);
            holders.push((dir.clone(), objects.iter().all(is_application)));
        }
    }
    for (dir, has_nothing_else) in holders {
        if !has_nothing_else {
            scan.with_applications.insert(dir);
        } else if scan.used.insert(dir.clone()) {
            scan.left_out.insert(dir, "it holds Applications, which are adopted in its place");
        }
    }
    search.all.into_iter().map(|(application, _)| application).zip(outcomes).collect()
}

/// Those that no kustomization builds. It also names each ApplicationSet.
fn in_files(scan: &mut Scan, leaves: &[Leaf], search: &mut Search) {
    let files = scan.files;
    let file_of = |object: &Resource| {
        Some(files.sources.locate(object.root.get("kind")?.origin)?.file.name().to_owned())
    };
    let built: BTreeSet<String> =
        leaves.iter().flat_map(|leaf| &leaf.applications).filter_map(file_of).collect();
    let is_manifest = |path: &&String| plain::ENDINGS.iter().any(|ending| path.ends_with(ending));
    let may_hold = |text: &str| text.contains(GROUP) && text.contains("Application");
    // By its directory, each kustomization's text, and whether it lists an Application's file.
    let (mut listed_files, mut kustomizations) = (BTreeSet::new(), BTreeMap::new());
    for path in scan.named(&FILE_NAMES) {
        let (dir, text) = (split(&path).0, scan.text(&path));
        let file = scan.parse(text.clone());
        let entries = listed(&file, "resources").iter();
        let own: Vec<String> = entries.filter_map(|it| scan.resolve(dir, it.text())).collect();
        let lists_some = own.iter().any(|path| may_hold(&scan.text(path)));
        kustomizations.insert(dir.to_owned(), (text, lists_some));
        listed_files.extend(own);
    }
    let mut notes = Vec::new();
    for path in scan.paths.iter().filter(is_manifest) {
        let Ok(source) = files.text(&scan.absolute(path), Origin::UNKNOWN) else { continue };
        if !may_hold(&source.text) {
            continue;
        }
        let (dir, name) = split(path);
        let beside = kustomizations.get(dir).filter(|_| !listed_files.contains(path));
        let is_unlisted = beside.is_some();
        let is_turned_off = |application: &Application| {
            let is_here =
                |source: &Node| !dir.is_empty() && Path::new(source.text_of("path")).ends_with(dir);
            beside.is_some_and(|(text, lists_some)| {
                text.split(|c: char| !is_in_names(c)).any(|word| word == name)
                    || (*lists_some && !application.sources().iter().any(is_here))
            })
        };
        let objects = read(&source).unwrap_or_else(|error| {
            let is_kind = |line: &str| line.contains("kind") && line.contains("Application");
            if !is_unlisted && source.text.lines().any(is_kind) {
                notes.push(format!("Left out the Applications of `{path}`: {error}"));
            }
            Vec::new()
        });
        for object in objects.iter().filter(|object| object.group() == "argoproj.io") {
            if object.kind() == "ApplicationSet" {
                notes.push(format!(
                    "Left out the ApplicationSet `{}` of `{path}`: generators are not run",
                    object.name()
                ));
            }
            let application = Application::new(object, path, None);
            if !is_application(object) || built.contains(source.name()) {
                continue;
            }
            // One with parts missing is a patch. A whole one that is not turned off is applied by
            // hand, and often delivers the very kustomization that it lies beside.
            let is_whole =
                application.spec("destination").is_some() && !application.sources().is_empty();
            if !is_unlisted || (is_whole && !is_turned_off(&application)) {
                search.add(application, false);
            } else if is_whole {
                notes.push(format!(
                    "Left out the Application `{}` of `{path}`: its kustomization does not list it",
                    application.name
                ));
            }
        }
    }
    scan.notes.extend(notes);
}

fn is_in_names(c: char) -> bool {
    c.is_alphanumeric() || "._-".contains(c)
}

fn has_application_template(scan: &Scan, chart: &str) -> bool {
    let templates = scan.absolute(&join(chart, "templates"));
    let files = scan.files.walk(&templates, usize::MAX, Origin::UNKNOWN).unwrap_or_default();
    let mut sources =
        files.iter().filter_map(|(_, found)| scan.files.text(&found.path, Origin::UNKNOWN).ok());
    sources.any(|source| source.text.contains(GROUP) && source.text.contains("kind: Application"))
}
