//! What the pipeline asks of an engine, and what it gives one to work with.

use std::any::{Any, TypeId};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::helm::Target;
use super::kustomize::{LoadRestrictor, Watch};
use super::template::Scope;
use super::units::Unit;
use crate::diagnostic::{Diagnostic, Result, Rule};
use crate::inputs::{Files, Found, Memo};
use crate::kube::manifest::Resource;
use crate::store::index::SecretRef;
use crate::yaml::{At, Text};

/// One manifest's source in one environment, ready to be built.
pub trait Engine: Send + Sync {
    /// Gives at least one unit. It is called again if a chart's answers about APIs change.
    fn build(&self, job: &Job) -> Result<Vec<Unit>>;

    /// The rule of the errors that have no narrower one.
    fn rule(&self) -> Rule;

    /// What else to try when there are no objects. It ends in `; `.
    fn hint_if_empty(&self) -> &'static str {
        ""
    }

    /// A kustomization to start from. Overlays are further steps of its build, so the pipeline runs it.
    fn kustomization(&self) -> Option<(&At<PathBuf>, LoadRestrictor)> {
        None
    }

    /// A chart to load before any job starts, so that it is loaded once.
    fn chart(&self) -> Option<&At<Found>> {
        None
    }

    /// Whether the kinds of an API group are known to be namespaced, with no definition in sight.
    fn is_namespaced(&self, _group: &str) -> bool {
        false
    }

    /// Takes the Secrets that the applier makes out of the finished objects.
    fn take_secret_refs(&self, _objects: &mut Vec<Resource>) -> Result<Vec<At<SecretRef>>> {
        Ok(Vec::new())
    }

    /// Takes the warnings that belong to no one job out of the caches, once all jobs have ended.
    fn take_warnings(&self, _caches: &Caches) -> Vec<Diagnostic> {
        Vec::new()
    }
}

/// A manifest's entry in the project file, from which an engine is made.
pub struct Declaration<'a> {
    pub name: &'a At<Text>,
    /// The directory of the file that holds the entry.
    pub dir: &'a Path,
    /// The source is at `path` from `start`, which is `dir` unless the source is remote.
    pub start: &'a Path,
    pub path: &'a At<Text>,
    /// The last `targetNamespace` of the overlays.
    pub namespace: Option<&'a At<Text>>,
    pub scope: &'a Scope,
    pub files: &'a Files,
    pub own_files: &'a OwnFiles,
    pub caches: &'a Caches,
}

impl Declaration<'_> {
    pub fn find_source(&self) -> Result<At<Found>> {
        let At { value: path, origin } = self.path;
        Ok(At::new(self.files.find(self.start, path.as_str(), *origin)?, *origin))
    }
}

/// What one build may use.
pub struct Job<'a> {
    pub scope: &'a Scope,
    /// The cluster that charts are rendered for.
    pub target: &'a Arc<Target>,
    pub watch: &'a Watch,
    pub files: &'a Files,
    pub own_files: &'a OwnFiles,
    pub caches: &'a Caches,
}

/// Where drench's own files lie among the sources. No engine takes them for a source.
pub struct OwnFiles {
    pub project_file: PathBuf,
    pub project_dir: PathBuf,
    /// The tree's path from the project's directory, and the tree that `-o` names.
    pub output: Text,
    pub other_tree: Option<PathBuf>,
    /// The environments that have a directory in the tree.
    pub environments: Vec<Text>,
}

impl OwnFiles {
    pub const NAMES: [&'static str; 4] =
        ["drench.yaml", "drench.yml", "drench.hint.yaml", "drench.hint.yml"];
}

/// What the jobs of a run share, so that each file is read once. It holds one value of each type.
#[derive(Default)]
pub struct Caches(Memo<TypeId, Arc<dyn Any + Send + Sync>>);

impl Caches {
    pub fn get<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let cache = self.0.get_or_make(&TypeId::of::<T>(), || Arc::new(T::default()));
        cache.downcast().expect("each is kept under the id of its type")
    }
}
