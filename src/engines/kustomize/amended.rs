//! A kustomization as Flux builds it: with further fields merged into its file.

use std::path::PathBuf;

use super::file::{Kustomization, PatchSpec};
use crate::diagnostic::Origin;
use crate::kube::manifest::SelectorSpec;
use crate::kube::transform::image::ImageRule;
use crate::yaml::{At, Text};

pub struct Amended {
    pub dir: PathBuf,
    /// Where the directory was named.
    pub origin: Origin,
    /// The resources of the kustomization to make up, if the directory has none.
    pub generated: Option<Vec<At<Text>>>,
    /// The namespace, the prefix and the suffix each replace the file's, unless empty.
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
