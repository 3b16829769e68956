//! Projects: `drench.yaml`, its environments and manifests, and rendering them all in parallel.

mod accept;
mod apis;
mod assemble;
mod batch;
mod charts;
mod checks;
mod ciphertext;
mod crd_files;
mod credentials;
mod dead;
mod delivery;
mod embedded;
mod engines;
mod environments;
mod file;
mod filter;
mod findings;
mod flux;
mod genesis;
mod helmfiles;
mod hints;
mod inspect;
mod job;
mod manifests;
mod names;
mod oras;
mod overlay;
mod overlay_file;
mod post_build;
mod probe;
pub mod promote;
mod remote;
mod render;
mod run;
mod schemas;
mod secrets;
mod selection;
mod settings;
mod shard;
mod slips;
mod stage;
mod stores;
mod tazuna;
mod vars;
pub mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use accept::{Acceptances, Site};
pub use checks::{Cluster, Demands, PolicySpec};
pub use delivery::{Deliveries, Delivery};
pub use inspect::{Listed, Settings};
pub use probe::Probe;
pub use render::{Progress, Purpose};
pub use selection::Selection;
pub use shard::Shard;
pub use tazuna::SecretVars;
pub use vars::merge;

use crate::diagnostic::{Diagnostic, Effects, Origin, Result, Rule, Sources};
use crate::engines::helm::Traces;
use crate::engines::template::{Reads, is_template};
use crate::inputs::{FileType, Files, Found, Memo, ProjectFiles, paths};
use crate::store::index::{self, Index, ObjectEntry};
use crate::yaml::{At, Node, Text};
use environments::Environment;
use file::ProjectFile;
use hints::HintFiles;
use manifests::Manifest;

const FILE_NAMES: [&str; 2] = ["drench.yaml", "drench.yml"];

/// A clone is cheap, and shares what has been read.
#[derive(Clone)]
pub struct Project<'a> {
    pub files: &'a Files,
    /// The project file, and its directory.
    pub path: PathBuf,
    pub dir: PathBuf,
    pub name: Text,
    pub output: At<Text>,
    /// The tree that `-o` names. Like that of `output`, it is no input.
    pub other_tree: Option<PathBuf>,
    /// With the abstract ones, in the order of their declaration.
    environments: Arc<[Environment]>,
    manifests: Arc<[Manifest]>,
    /// `spec.vars`, and the values of `--set`.
    vars: Node,
    overrides: Node,
    hints: Arc<HintFiles>,
    allow_plaintext: Vec<At<Text>>,
    allows_placeholders: bool,
    policies: Arc<[PolicySpec]>,
    pub accepted: Arc<Acceptances>,
    mirrors: BTreeMap<Text, At<Text>>,
    delivery: Option<Node>,
    tests: Vec<Node>,
    stores: Arc<stores::Stores>,
    /// Set if the project file is a `tazuna.yaml`.
    tazuna: Option<Arc<tazuna::Tazuna>>,
    warnings: Vec<Diagnostic>,
    /// What renders for `check` and `explain` have noted.
    reads: Arc<Reads>,
    effects: Arc<Effects>,
    pub chart_traces: Arc<Traces>,
    chart_files: Arc<charts::ChartFiles>,
    crd_files: Arc<Memo<Text, Result<Arc<crd_files::CrdFile>>>>,
    /// Set in a watch.
    recall: Option<Arc<watch::Recall>>,
}

impl<'a> Project<'a> {
    /// `overrides` are `name=value` settings.
    pub fn load(found: &'a ProjectFiles, overrides: &[String]) -> Result<Self, Vec<Diagnostic>> {
        let named = |error: Diagnostic| error.or_rule(Rule::INVALID_PROJECT);
        Self::read(found, overrides).map_err(|all| all.into_iter().map(named).collect())
    }

    fn read(found: &'a ProjectFiles, overrides: &[String]) -> Result<Self, Vec<Diagnostic>> {
        let files = &found.files;
        let dir = found.path.parent().unwrap_or(&found.path).to_owned();
        let mut warnings = Vec::new();
        let source = files.text(&found.path, Origin::UNKNOWN).map_err(|error| vec![error])?;
        let (file, manifests, tazuna) = if tazuna::is_project(&found.path, &source) {
            let loaded = tazuna::load(files, &found.path, &source)?;
            (loaded.file, Some(Ok(loaded.manifests)), Some(loaded.tazuna))
        } else {
            (ProjectFile::read(&source).map_err(|error| vec![error])?, None, None)
        };
        let mut reader = vars::Reader { files, warnings: &mut warnings };

        let name = file.name();
        let environments = environments::load(&file.spec, &dir, &mut reader);
        let manifests =
            manifests.unwrap_or_else(|| manifests::load(&file, &found.path, &mut reader));
        let vars = reader.declared(file.spec.vars.as_ref());
        let overrides = reader.overrides(overrides);
        let hints = HintFiles::load(files, &dir, manifests.as_deref().unwrap_or_default());
        match (name, environments, manifests, vars, overrides, hints) {
            (Ok(name), Ok(environments), Ok(manifests), Ok(vars), Ok(overrides), Ok(hints)) => {
                let spec = file.value.spec.value;
                let output =
                    spec.output.unwrap_or_else(|| At::new("rendered".into(), Origin::UNKNOWN));
                let accepted = Acceptances::new(&spec.accept, &environments, files, &dir)?;
                let stores = stores::Stores::new(&spec.providers, &spec.tfstates);
                Ok(Self {
                    files,
                    path: found.path.clone(),
                    dir,
                    name,
                    output,
                    other_tree: None,
                    environments: environments.into(),
                    manifests: manifests.into(),
                    vars,
                    overrides,
                    hints: hints.into(),
                    allow_plaintext: spec.secrets.allow_plaintext,
                    allows_placeholders: spec.secrets.allow_placeholders,
                    policies: spec.policies.into(),
                    accepted: accepted.into(),
                    mirrors: spec.mirrors,
                    delivery: spec.delivery,
                    tests: spec.tests,
                    stores: stores.map_err(|error| vec![error])?.into(),
                    tazuna: tazuna.map(Arc::new),
                    warnings,
                    reads: Arc::default(),
                    effects: Arc::default(),
                    chart_traces: Arc::default(),
                    chart_files: Arc::default(),
                    crd_files: Arc::default(),
                    recall: None,
                })
            }
            (name, environments, manifests, vars, overrides, hints) => {
                let singles = [name.err(), vars.err(), overrides.err()].into_iter().flatten();
                Err(singles
                    .chain(environments.err().into_iter().flatten())
                    .chain(manifests.err().into_iter().flatten())
                    .chain(hints.err().into_iter().flatten())
                    .collect())
            }
        }
    }

    /// For a render that goes to a pipe, and is never stored.
    pub fn reveal_secrets(&mut self) {
        self.allow_plaintext = vec![At::new("*/*".into(), Origin::UNKNOWN)];
        self.choose_secret_vars(SecretVars::Resolve);
    }

    pub fn sources(&self) -> &Sources {
        &self.files.sources
    }

    pub fn environment_names(&self, selection: &Selection) -> Result<Vec<Text>> {
        Ok(self.select_environments(selection)?.iter().map(|one| one.name.value.clone()).collect())
    }

    /// The directory that `spec.output` names, which need not exist.
    pub fn tree_root(&self) -> Result<PathBuf> {
        let (files, origin) = (self.files, self.output.origin);
        if is_template(&self.output) {
            let message =
                "`output` is the same for every environment, so it cannot hold an expression";
            return Err(Diagnostic::error(origin, message)
                .hint("write it out; each environment gets a directory inside it"));
        }
        let root = paths::clean(&self.dir.join(self.output.as_str()));
        // A link that came with the repository could point anywhere.
        let is_link = |dir: &&Path| matches!(files.inputs().file_type(dir), Ok(FileType::Link(_)));
        let mut own = root.ancestors().take_while(|dir| !self.dir.starts_with(dir));
        match own.find(is_link).filter(|_| !files.is_allowed_by_name(&root)) {
            Some(link) => Err(crate::store::tree::Tree { root: root.clone(), files }
                .symlink(link)
                .or_at(origin)),
            None => files.permit(&root, origin).map(|()| root),
        }
    }

    /// The objects that an environment's tree lists, if it has a sound index.
    pub fn indexed(&self, environment: &str) -> Option<Vec<ObjectEntry>> {
        let path = Path::new(self.output.as_str()).join(environment).join(index::FILE_NAME);
        let found = self.files.try_find(&self.dir, &path).ok()?;
        Some(Index::parse(&*self.files.text(&found.path, Origin::UNKNOWN).ok()?).ok()?.objects)
    }

    /// Whether the project gives an environment of this name a tree.
    pub fn renders(&self, environment: &str) -> bool {
        self.environments.iter().any(|known| known.name.value == environment && !known.is_abstract)
    }
}

/// Finds the project file, and makes the reader of its project.
pub fn open(files: &Files, path: Option<&Path>) -> Result<ProjectFiles> {
    Ok(files.for_project(&locate(files, path)?.path))
}

/// `path` is a project file or its directory. Without one, the working directory and then its
/// parents are searched.
pub fn locate(files: &Files, path: Option<&Path>) -> Result<Found> {
    search(&files.unconfined(), path).map_err(|error| error.or_rule(Rule::INVALID_PROJECT))
}

fn search(files: &Files, path: Option<&Path>) -> Result<Found> {
    let start = files.find_project(files.working_dir(), path.unwrap_or(Path::new("")))?;
    if !start.is_dir {
        return Ok(start);
    }
    for dir in start.path.ancestors().take(if path.is_some() { 1 } else { usize::MAX }) {
        for names @ [long, short] in [FILE_NAMES, tazuna::FILE_NAMES] {
            let is_there = |name: &&Path| files.inputs().file_type(&dir.join(name)).is_ok();
            match names.map(|name| Some(Path::new(name)).filter(is_there)) {
                [Some(only), None] | [None, Some(only)] => return files.find_project(dir, only),
                [Some(_), Some(_)] => {
                    let message =
                        format!("`{}` has both `{long}` and `{short}`", files.display(dir));
                    return Err(Diagnostic::error(Origin::UNKNOWN, message)
                        .hint("remove one, or choose with `-f`"));
                }
                [None, None] => {}
            }
        }
    }
    let place = if path.is_some() {
        format!("`{}`", files.display(&start.path))
    } else {
        "this directory or above it".to_owned()
    };
    Err(Diagnostic::error(Origin::UNKNOWN, format!("there is no `drench.yaml` in {place}"))
        .hint("run `drench init`, or name the project file with `-f`"))
}
