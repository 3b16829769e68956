//! A kustomization as Flux builds it: with further fields merged into its file.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::build::Builder;
use super::charts::Mode;
use super::file::{Kustomization, PatchSpec};
use super::layer::Layer;
use super::reader::Context;
use super::{Finish, LoadRestrictor, Options, Watch};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::{Files, Memo};
use crate::kube::manifest::{Resource, SelectorSpec};
use crate::kube::transform::image::ImageRule;
use crate::yaml::{At, Node, Text};

pub struct Amended {
    pub dir: PathBuf,
    /// Where the directory was named.
    pub origin: Origin,
    /// For a directory with no kustomization, the resources of the one to make up.
    pub generated: Option<Vec<At<Text>>>,
    /// These three replace the file's, unless they are empty.
    pub namespace: At<Text>,
    pub name_prefix: At<Text>,
    pub name_suffix: At<Text>,
    pub patches: Vec<At<(At<Text>, Option<SelectorSpec>)>>,
    pub components: Vec<At<Text>>,
    pub images: Vec<ImageRule>,
    /// Whether each takes the place of the file's entry of its name, or is merged with it.
    pub replaces_images: bool,
    pub build_metadata: Vec<At<Text>>,
}

/// What builds over the same files have read, for those that follow.
#[derive(Default)]
pub struct Shelf {
    pub(super) layers: Memo<PathBuf, Result<Arc<Layer>>>,
    /// The kustomizations that are amended, and files of objects.
    pub(super) settings: Memo<PathBuf, Result<Node>>,
    pub(super) objects: Memo<PathBuf, Result<Vec<Resource>>>,
    warnings: Mutex<Vec<Diagnostic>>,
}

impl Shelf {
    /// In no fixed order.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The typed objects of each root. Any file may be loaded, and Helm is off.
pub fn build_amended(
    files: &Files,
    shelf: &Shelf,
    watch: &Watch,
    roots: Vec<Amended>,
) -> Vec<Result<Vec<Resource>>> {
    // Several may amend one directory, so each goes by a name that no file can have.
    let keys: Vec<PathBuf> =
        roots.iter().enumerate().map(|(at, root)| root.dir.join(format!("\0{at}"))).collect();
    let origins: Vec<Origin> = roots.iter().map(|root| root.origin).collect();
    let options = Options { restrictor: LoadRestrictor::None, strict: false, watch: watch.clone() };
    let mut context = Context::new(files, options);
    context.shelf = Some(shelf);
    context.amended = keys.iter().cloned().zip(roots).collect::<FxHashMap<_, _>>();
    let mut builder = Builder::new(context, &keys);
    builder.mode = Mode::Flux;
    let build = |(key, origin): (&PathBuf, Origin)| {
        let finish = |(bundle, layer)| Finish::default().apply(bundle, Some(layer));
        let output = builder.unfinished(key).and_then(finish);
        output.map(|output| output.resources).map_err(|error| error.or_at(origin))
    };
    let results = keys.par_iter().zip(origins).map(build).collect();
    let warnings = builder.context.take_warnings();
    shelf.warnings.lock().unwrap_or_else(PoisonError::into_inner).extend(warnings);
    results
}

impl Amended {
    pub(super) fn merge_into(&self, file: &mut Kustomization) {
        match &self.generated {
            Some(resources) => file.resources = resources.clone(),
            // That is how Flux keeps kustomize from refusing a file that says nothing.
            None if file.resources.is_empty() => {
                file.build_metadata = vec![At::new("originAnnotations".into(), self.origin)];
            }
            None => {}
        }
        for (own, given) in [
            (&mut file.namespace, &self.namespace),
            (&mut file.name_prefix, &self.name_prefix),
            (&mut file.name_suffix, &self.name_suffix),
        ] {
            if !given.is_empty() {
                *own = given.clone();
            }
        }
        file.patches.extend(self.patches.iter().map(|At { value: (patch, target), origin }| {
            let (patch, target) = (patch.clone(), target.clone());
            At::new(PatchSpec { patch, target, ..PatchSpec::default() }, *origin)
        }));
        file.components.extend(self.components.iter().cloned());
        for given in &self.images {
            let Some(own) = file.images.iter_mut().find(|own| own.name.value == given.name.value)
            else {
                file.images.push(given.clone());
                continue;
            };
            if self.replaces_images {
                *own = given.clone();
            }
            if !given.new_name.is_empty() {
                own.new_name = given.new_name.clone();
            }
            if !given.new_tag.is_empty() || !given.digest.is_empty() {
                (own.new_tag, own.digest) = (given.new_tag.clone(), given.digest.clone());
            }
        }
        if !self.build_metadata.is_empty() {
            file.build_metadata = self.build_metadata.clone();
        }
    }
}
