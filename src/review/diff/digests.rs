//! The digests that tie a review to what is later applied.

use rayon::prelude::*;

use super::{Diff, Render};
use crate::diagnostic::{Diagnostic, Origin, Rule, listing};
use crate::store::registry::Artifact;
use crate::store::tree;
use crate::yaml::Text;

impl Diff {
    /// Every manifest must have been rendered. Warns of environments that can have no artifact.
    pub fn add_digests(&mut self, render: &Render) -> Option<Diagnostic> {
        let rendered = self.environments.par_iter_mut().zip(render.environments);
        rendered.for_each(|(environment, rendered)| environment.digest = digest(rendered));
        let rendered = &self.environments[..render.environments.len()];
        let unfit = rendered.iter().filter(|one| one.digest.is_none()).map(|one| &one.name);
        Some(listing(unfit, 5)).filter(|names| !names.is_empty()).map(|names| {
            Diagnostic::warning(
                Rule::NO_DIGEST,
                Origin::UNKNOWN,
                format!("there is no digest for {names}"),
            )
            .hint("a tree with placeholders is for review only, and `push` refuses it")
        })
    }

    pub(super) fn digests(&self) -> Vec<(&Text, &str)> {
        self.environments
            .iter()
            .filter_map(|one| Some((&one.name, one.digest.as_deref()?)))
            .collect()
    }
}

fn digest(rendered: &tree::Environment) -> Option<String> {
    let objects = || rendered.files.iter().map(|file| &file.entry);
    if objects().any(|entry| !entry.placeholders.is_empty()) {
        return None;
    }
    let index_text = rendered.index.text_with(objects());
    let files = rendered.files.iter().map(|file| (&*file.entry.path, file.text.as_bytes()));
    Some(Artifact::new(&index_text, files).digest)
}
