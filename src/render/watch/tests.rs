//! A watch against a cold render, over files in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::config;
use crate::inputs::{FileType, Inputs, Memory};
use crate::store::tree::Environment;

const PROJECT: &str = "
apiVersion: drench/v1
kind: Project
metadata: {name: shop}
spec:
  vars: {zone: north, size: 1}
  environments:
    dev: {varFiles: [dev.yaml]}
    prod:
      crds: [crds.yaml]
      overlay: {patches: [{path: prod-patch.yaml}]}
  manifests:
  - {name: web, type: kustomize, path: 'web/{{ env }}'}
  - {name: chart, type: helm, path: chart, helm: {values: ['values-{{ env }}.yaml?']}}
  - {name: pages, type: template, path: pages}
  - {name: plain, type: yaml, path: plain, yaml: {recursive: true}, allowEmpty: true}
  - includes: [{path: more.yaml}]
";

fn config_map(name: &str, value: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{at: {value}}}\n")
}

/// Each file, and the forms that it can take; the first is the one that it starts with.
fn forms() -> Vec<(&'static str, Vec<Option<String>>)> {
    let texts = |all: &[&str]| all.iter().map(|text| Some(text.to_string())).collect::<Vec<_>>();
    let two = |text: &str| texts(&[&text.replace('@', "a"), &text.replace('@', "b")]);
    let at_first_absent = |forms: Vec<_>| [vec![None], forms].concat();
    let crd = |scope: &str| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
             metadata: {{name: ovens.a.example}}\n\
             spec: {{group: a.example, scope: {scope}, names: {{kind: Oven}}}}\n"
        )
    };
    let reader = "{name: reader, type: yaml, path: reader.yaml, overlay: {postBuild: \
                  {substituteFrom: [{kind: ConfigMap, name: base}]}}}";
    let more = |entries: &str| {
        format!("apiVersion: drench/v1\nkind: Project\nspec:\n  manifests: [{entries}]\n")
    };
    let flux = "{name: flux, type: flux, path: cluster}";
    vec![
        (
            "drench.yaml",
            texts(&[
                PROJECT,
                &PROJECT.replace("north", "south"),
                &PROJECT.replace("  manifests:", "    qa: {extends: [dev]}\n  manifests:"),
                &PROJECT.replace("type: template,", "type: template, when: vars.size > 1,"),
            ]),
        ),
        ("more.yaml", texts(&[&more(reader), &more(flux), &more(&format!("{reader}, {flux}"))])),
        ("dev.yaml", texts(&["size: 2\n", "size: 3\n", "size: 1\n", "{size: 2, zone: east}\n"])),
        ("crds.yaml", texts(&[&crd("Cluster"), &crd("Namespaced")])),
        ("prod-patch.yaml", two(&config_map("page", "patched-@"))),
        ("web/base/kustomization.yaml", two("resources: [map.yaml]\ncommonAnnotations: {at: @}\n")),
        ("web/base/map.yaml", two(&config_map("base", "@"))),
        ("web/dev/kustomization.yaml", two("resources: [../base]\nnamespace: dev-@\n")),
        ("web/prod/kustomization.yaml", two("resources: [../base]\ncommonLabels: {at: @}\n")),
        ("web/qa/kustomization.yaml", two("resources: [../base]\nnamespace: qa-@\n")),
        ("chart/Chart.yaml", two("apiVersion: v2\nname: chart-@\nversion: 1.0.0\n")),
        ("chart/values.yaml", two("at: default-@\n")),
        ("chart/templates/map.yaml", two(&config_map("chart", "'@ {{ .Values.at }}'"))),
        ("chart/templates/new.yaml", at_first_absent(two(&config_map("'{{ .Chart.Name }}'", "@")))),
        ("chart/.helmignore", at_first_absent(texts(&["new.yaml\n"]))),
        ("values-dev.yaml", at_first_absent(two("at: dev-@\n"))),
        ("values-prod.yaml", two("at: prod-@\n")),
        ("pages/page.yaml.j2", two(&config_map("page", "'@{% include \"_part.txt\" %}'"))),
        ("pages/_part.txt", two("@ {{ vars.zone }} {{ vars.size }} {{ vars.tone | default(0) }}")),
        (
            "pages/drench.hint.yaml",
            at_first_absent(two("vars: {tone: {type: string, default: @}}")),
        ),
        ("plain/one.yaml", two("apiVersion: a.example/v1\nkind: Oven\nmetadata: {name: @}\n")),
        ("plain/deep/er/two.yaml", at_first_absent(two(&config_map("deep", "@")))),
        ("plain/twin.yaml", at_first_absent(texts(&[&config_map("page", "twin")]))),
        ("reader.yaml", two(&config_map("reader", "'@ ${at}'"))),
        ("cluster/map.yaml", two(&config_map("cluster", "@"))),
        ("cluster/new.yaml", at_first_absent(two(&config_map("cluster-new", "@")))),
    ]
}

/// A file, and its new text; `None` removes it.
type Edit = (&'static str, Option<String>);

#[derive(Clone)]
struct Shared(Arc<RwLock<Memory>>);

impl Inputs for Shared {
    fn file_type(&self, path: &Path) -> io::Result<FileType> {
        self.0.read().unwrap().file_type(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read().unwrap().read(path)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        self.0.read().unwrap().list(dir)
    }
}

/// Each environment's index and files, or else the errors.
type Verdict = Result<BTreeMap<Text, String>, BTreeSet<String>>;

fn verdict(outcome: Result<Rendered, Failure>, files: &Files) -> Verdict {
    let text = |Environment { index, files, .. }: Environment| {
        let all = files.iter().flat_map(|file| [file.entry.path.as_str(), &file.text]);
        (index.environment.clone(), index.to_text() + &all.collect::<String>())
    };
    match outcome {
        Ok(Rendered { environments: all, .. }) => Ok(all.into_iter().map(text).collect()),
        Err(Failure(diagnostics)) => {
            let errors = diagnostics.iter().filter(|it| it.is_error());
            Err(errors.map(|error| error.render(&files.sources, false)).collect())
        }
    }
}

/// Makes each burst of edits in turn, and holds the watch to a cold render after every one.
struct Editor {
    texts: BTreeMap<&'static str, String>,
    inputs: Shared,
    snapshot: Snapshot,
    selection: Selection,
    bursts: std::vec::IntoIter<Vec<Edit>>,
    tree: BTreeMap<Text, String>,
    errors: Option<BTreeSet<String>>,
    /// The jobs that were built at the start, and after each burst.
    built: Vec<usize>,
}

impl Editor {
    fn run(selection: Selection, bursts: Vec<Vec<Edit>>) -> Self {
        let inputs = Shared(Arc::default());
        let mut editor = Self {
            texts: BTreeMap::new(),
            snapshot: Snapshot::new(inputs.clone()),
            inputs,
            selection: selection.clone(),
            bursts: bursts.into_iter(),
            tree: BTreeMap::new(),
            errors: None,
            built: Vec::new(),
        };
        editor.edit(forms().into_iter().map(|(path, forms)| (path, forms[0].clone())).collect());
        let (files, snapshot) = (editor.files(), editor.snapshot.clone());
        watch(&files, &snapshot, &selection, &mut editor);
        editor
    }

    fn files(&self) -> Files {
        Files::new(self.inputs.clone(), "/project".into())
    }

    /// Gives the paths that the system would report, a directory that comes or goes among them.
    fn edit(&mut self, burst: Vec<Edit>) -> BTreeSet<PathBuf> {
        let whole = |path: &str| Path::new("/project").join(path);
        let edited: Vec<PathBuf> = burst.iter().map(|(path, _)| whole(path)).collect();
        for (path, text) in burst {
            self.texts.remove(path);
            self.texts.extend(text.map(|text| (path, text)));
        }
        let mut new = Memory::default();
        self.texts.iter().for_each(|(path, text)| new.insert(whole(path), text.as_str()));
        let old = std::mem::replace(&mut *self.inputs.0.write().unwrap(), new);
        self.built.push(0);
        let comes_or_goes =
            |dir: &&Path| old.file_type(dir).is_ok() != self.inputs.file_type(dir).is_ok();
        let reported = |path: &PathBuf| {
            path.ancestors().filter(comes_or_goes).last().unwrap_or(path).to_owned()
        };
        edited.iter().map(reported).collect()
    }

    fn render(&self, files: &Files) -> Result<Rendered, Failure> {
        let (config, files) = self.load(files)?;
        let rendered = crate::render::render(&config, &files, Request::tree(&self.selection, &()));
        rendered.succeeded(&config).map_err(Failure)
    }

    fn compare(&self) {
        let files = self.files();
        match verdict(self.render(&files), &files) {
            Ok(cold) => {
                assert_eq!(self.errors, None);
                cold.iter().for_each(|(name, text)| assert_eq!(self.tree.get(name), Some(text)));
            }
            Err(errors) => assert_eq!(self.errors, Some(errors)),
        }
    }
}

impl Host for Editor {
    fn load(&self, files: &Files) -> Result<(Config, Files), Failure> {
        let found = config::open(files, None)?;
        Ok((config::load(&found, &Default::default()).map_err(Failure)?, found.files))
    }

    fn progress(&self) -> &dyn Progress {
        &()
    }

    fn finish(&mut self, round: Result<Round, Failure>, files: &Files) -> bool {
        *self.built.last_mut().unwrap() += round.as_ref().map_or(0, |round| round.built);
        let outcome = verdict(round.and_then(|round| round.rendered.map_err(Failure)), files);
        self.errors = outcome.map(|written| self.tree.extend(written)).err();
        self.errors.is_none()
    }

    fn wait(&mut self) -> bool {
        loop {
            self.compare();
            let Some(burst) = self.bursts.next() else { return false };
            let paths = self.edit(burst);
            if self.snapshot.refresh(&paths) {
                return true;
            }
        }
    }
}

/// The edit that gives a file one of its forms.
fn form(path: &'static str, at: usize) -> Edit {
    (path, forms().into_iter().find(|(own, _)| *own == path).unwrap().1[at].clone())
}

#[test]
fn only_the_jobs_that_read_a_file_are_built_again() {
    // `reader` has a `substituteFrom`, so it is built whenever anything in its environment is.
    let steps = [
        (form("web/dev/kustomization.yaml", 1), 2),
        (form("web/base/map.yaml", 1), 4),
        (form("web/qa/kustomization.yaml", 1), 0),
        (form("web/base/map.yaml", 1), 0),
        (form("values-dev.yaml", 1), 2),
        (("values-dev.yaml", None), 2),
        (form("reader.yaml", 1), 2),
        (form("plain/deep/er/two.yaml", 1), 4),
        (form("prod-patch.yaml", 1), 5),
        // From here on the project is loaded again, and `reader` is built in both.
        (form("dev.yaml", 1), 6),
        (form("pages/drench.hint.yaml", 1), 4),
        (form("crds.yaml", 1), 2),
        (form("more.yaml", 1), 2),
        (form("drench.yaml", 1), 10),
    ];
    let (edits, expected): (Vec<_>, Vec<_>) = steps.into_iter().map(|(a, b)| (vec![a], b)).unzip();
    let editor = Editor::run(Selection::default(), edits);
    assert_eq!(editor.errors, None);
    assert_eq!(editor.built, [vec![10], expected].concat());
}

#[test]
fn what_changed_during_an_error_is_written_once_that_is_mended() {
    let bursts = vec![
        vec![("web/prod/kustomization.yaml", Some("[".into()))],
        vec![form("web/dev/kustomization.yaml", 1)],
        vec![("drench.yaml", None)],
        vec![form("drench.yaml", 0)],
        vec![form("web/prod/kustomization.yaml", 0)],
    ];
    let editor = Editor::run(Selection::default(), bursts);
    assert_eq!(editor.errors, None);
    assert!(editor.tree["dev"].contains("namespace: dev-b"));
}

/// An edit; and if it is likely to break the project, the one that mends it, which follows later.
fn edit() -> impl Strategy<Value = (Edit, Option<Edit>)> {
    (proptest::sample::select(forms()), 0..12usize).prop_map(|((path, forms), choice)| {
        let mend = Some((path, forms[0].clone()));
        match choice {
            0 => ((path, None), mend),
            1 => ((path, Some("a: [{{".into())), mend),
            _ if path == "plain/twin.yaml" => ((path, forms[1].clone()), mend),
            _ => ((path, forms[choice % forms.len()].clone()), None),
        }
    })
}

fn bursts() -> impl Strategy<Value = Vec<Vec<Edit>>> {
    proptest::collection::vec(proptest::collection::vec(edit(), 1..3), 8).prop_map(|drawn| {
        let mut bursts = vec![Vec::new(); drawn.len() + 2];
        for (at, burst) in drawn.into_iter().enumerate() {
            for (order, (edit, mend)) in burst.into_iter().enumerate() {
                bursts[at].push(edit);
                bursts[at + 1 + order].extend(mend);
            }
        }
        bursts
    })
}

fn selection() -> impl Strategy<Value = Selection> {
    let all = Selection::default();
    prop_oneof![
        4 => Just(all.clone()),
        1 => Just(Selection { manifests: vec!["plain".into(), "web".into()], ..all.clone() }),
        1 => Just(Selection { shard: "2/2".parse().ok(), ..all }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(24, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_watch_equals_a_cold_render_after_any_edits(selection in selection(), bursts in bursts()) {
        Editor::run(selection, bursts);
    }
}
