//! What a fresh render changes against a base, in a form that people can review.
//!
//! `base` reads the files that differ, and `pair` matches them with the new objects. `mask` hides
//! secret values before anything else sees them. `kube::diff` then finds each object's edits,
//! `impact` judges them, `group` makes one change of equal edits, and `print` writes the formats.

mod applications;
mod base;
mod digests;
mod group;
mod image;
mod impact;
mod mask;
mod pair;
pub mod print;
mod rbac;
mod settings;

use rayon::prelude::*;

pub use base::Base;

use crate::diagnostic::{Diagnostic, Origin, Result, Sources};
use crate::inputs::Files;
use crate::kube::diff::{Delta, Difference, Kind, Operation, Path, fingerprint};
use crate::kube::manifest::split_api_version;
use crate::store::tree;
use crate::yaml::{Node, Text};
use base::Stored;
use group::Change;
use impact::Impact;
use mask::Masks;

pub struct Diff {
    project: Text,
    /// What the render was compared with, for people.
    base: String,
    environments: Vec<Environment>,
    /// The objects that differ, by environment and then by path.
    objects: Vec<Object>,
    /// The most urgent first.
    changes: Vec<Change>,
}

struct Environment {
    name: Text,
    status: Status,
    /// The manifests that have objects in it, on either side.
    manifests: Vec<Text>,
    /// The digest of the environment's artifact, if that was asked for.
    digest: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Status {
    Added,
    Removed,
    /// It is on both sides.
    Kept,
}

/// An object that differs. At least one side is there.
struct Object {
    environment: usize,
    old: Option<Side>,
    new: Option<Side>,
    edits: Vec<Edit>,
    patch: Vec<Operation>,
}

/// An object as the base or the render has it.
struct Side {
    manifest: Text,
    id: Id,
    root: Node,
    /// The hash of the object's file. It is never printed, since it may be the hash of a secret.
    sha256: Text,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Id {
    api_version: Text,
    kind: Text,
    namespace: Text,
    name: Text,
}

/// One difference in one object.
#[derive(Clone)]
struct Edit {
    action: Action,
    /// The path is empty for an edit of the object as a whole.
    path: Path,
    old: Option<Node>,
    new: Option<Node>,
    /// What wrote the new value.
    origin: Origin,
    impact: Impact,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Action {
    Add,
    Remove,
    Replace,
    Reorder,
    /// The object went to another manifest.
    Move,
    /// The name's hash changed.
    Rename,
    /// A reference took the new name of a renamed object.
    Follow,
}

/// What is compared with the base.
pub struct Render<'a> {
    pub project: &'a Text,
    /// Their files must have their `object`.
    pub environments: &'a [tree::Environment],
    /// No environment was left out, so one that only the base has is gone.
    pub is_whole: bool,
    /// How the names of the project's units start.
    pub unit_prefixes: &'a [&'a str],
}

impl Diff {
    /// The diff, and warnings about the base.
    pub fn new(render: &Render, base: &Base, files: &Files) -> Result<(Self, Vec<Diagnostic>)> {
        let (stored, warnings) = base.read(render, files)?;
        let compare = |(at, stored): (usize, Stored)| {
            let environment = Environment {
                name: stored.name.clone(),
                status: stored.status,
                manifests: stored.manifests.clone(),
                digest: None,
            };
            (environment, objects(at, stored, render.environments.get(at), &files.sources))
        };
        let (environments, objects): (Vec<_>, Vec<Vec<_>>) =
            stored.into_par_iter().enumerate().map(compare).unzip();
        let objects: Vec<Object> = objects.into_iter().flatten().collect();
        let changes = group::changes(&environments, &objects, render, &files.sources);
        let (project, base) = (render.project.clone(), base.label.clone());
        Ok((Self { project, base, environments, objects, changes }, warnings))
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }
}

fn objects(
    environment: usize,
    mut stored: Stored,
    rendered: Option<&tree::Environment>,
    sources: &Sources,
) -> Vec<Object> {
    let files = rendered.map_or(&[][..], |rendered| &rendered.files);
    let settings = rendered.and_then(|rendered| settings::sides(&stored, rendered));
    let mut pairs = pair::pairs(std::mem::take(&mut stored.differing), &stored.current, files);
    let masks = Masks::new(&pairs, files);
    let known = rendered.map_or(&[][..], |rendered| &rendered.credentials);
    let hides = !sources.shows_secrets();
    let is_masked: Vec<bool> = pairs
        .par_iter_mut()
        .with_min_len(16)
        .map(|pair| hides && masks.apply(pair, known))
        .collect();
    let renames = pair::renames(&pairs);
    let object = |((old, new), hides_change): (pair::Pair, bool)| {
        let mut object = Object { environment, old, new, edits: Vec::new(), patch: Vec::new() };
        object.compare(&renames, hides_change, sources);
        (!object.edits.is_empty()).then_some(object)
    };
    let settings = settings.map(|(old, new)| {
        let mut pair = (Some(old), Some(new));
        let is_masked = hides && masks.apply(&mut pair, known);
        (pair, is_masked)
    });
    let pairs = pairs.into_par_iter().zip(is_masked).with_min_len(16);
    pairs.chain(settings).filter_map(object).collect()
}

impl Object {
    /// The new side, or else the old.
    fn side(&self) -> &Side {
        self.new.as_ref().or(self.old.as_ref()).expect("an object has a side")
    }

    fn status(&self) -> Status {
        match (&self.old, &self.new) {
            (None, _) => Status::Added,
            (_, None) => Status::Removed,
            _ => Status::Kept,
        }
    }

    fn former_name(&self) -> Option<&Text> {
        self.old.as_ref().map(|old| &old.id.name).filter(|name| **name != self.side().id.name)
    }

    /// `must_differ` says that the sides differed before they were masked.
    fn compare(&mut self, renames: &pair::Renames, must_differ: bool, sources: &Sources) {
        let whole = |action, old, new, origin| Edit::new(action, Path::default(), old, new, origin);
        let text = |text: &Text| Some(Node::string(text.clone(), Origin::UNKNOWN));
        let mut edits = Vec::new();
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => {
                let Delta { differences, patch } = Delta::between(&old.root, &new.root, sources);
                (edits, self.patch) = (differences.into_iter().map(Edit::from).collect(), patch);
                edits.iter_mut().for_each(|edit| pair::note_rename(edit, renames));
                if must_differ && edits.is_empty() {
                    let [old, new] = mask::WHOLE.differing.map(|hidden| text(&hidden.into()));
                    edits.push(whole(Action::Replace, old, new, Origin::UNKNOWN));
                }
                if old.manifest != new.manifest {
                    let (old, new) = (text(&old.manifest), text(&new.manifest));
                    edits.push(whole(Action::Move, old, new, Origin::UNKNOWN));
                }
            }
            (Some(old), None) => {
                edits.push(whole(Action::Remove, Some(old.root.clone()), None, Origin::UNKNOWN));
            }
            (None, _) => {
                let root = &self.side().root;
                edits.push(whole(Action::Add, None, Some(root.clone()), root.origin));
            }
        }
        edits.iter_mut().for_each(|edit| edit.impact = Impact::of(edit, self));
        // A new name is told with the change of content that caused it.
        if edits.iter().any(|edit| edit.action != Action::Rename && !edit.impact.is_folded) {
            edits.retain(|edit| edit.action != Action::Rename);
        }
        self.edits = edits;
    }
}

impl Side {
    fn new(manifest: Text, root: Node, sha256: Text) -> Self {
        Self { manifest, id: Id::of(&root), root, sha256 }
    }
}

impl Id {
    fn of(root: &Node) -> Self {
        let metadata = |field| root.get("metadata").map_or("", |metadata| metadata.text_of(field));
        Self {
            api_version: root.text_of("apiVersion").into(),
            kind: root.text_of("kind").into(),
            namespace: metadata("namespace").into(),
            name: metadata("name").into(),
        }
    }

    fn group_kind(&self) -> (&str, &str) {
        (split_api_version(&self.api_version).0, &self.kind)
    }
}

impl From<Difference> for Edit {
    fn from(Difference { kind, path, old, new, origin }: Difference) -> Self {
        let action = match kind {
            Kind::Add => Action::Add,
            Kind::Remove => Action::Remove,
            Kind::Replace => Action::Replace,
            Kind::Reorder => Action::Reorder,
        };
        Self::new(action, path, old, new, origin)
    }
}

impl Edit {
    fn new(
        action: Action,
        path: Path,
        old: Option<Node>,
        new: Option<Node>,
        origin: Origin,
    ) -> Self {
        Self { action, path, old, new, origin, impact: Impact::default() }
    }

    /// Whether it adds or removes an object.
    fn is_whole(&self) -> bool {
        self.path.is_empty() && matches!(self.action, Action::Add | Action::Remove)
    }
}

/// The node at the end of keys that dots part.
fn field<'a>(root: &'a Node, keys: &str) -> Option<&'a Node> {
    keys.split('.').try_fold(root, Node::get)
}
