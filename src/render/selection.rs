//! Which environments and manifests a command is about.

use super::environments::Environment;
use super::flux::may_name_part;
use super::{Project, Shard};
use crate::diagnostic::{Diagnostic, Result};
use crate::store::index::{matching, select_manifests};
use crate::yaml::Text;

/// An empty list means all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Globs.
    pub environments: Vec<String>,
    pub manifests: Vec<String>,
    /// A manifest needs one of these.
    pub tags: Vec<String>,
    /// Of the environments that are left.
    pub shard: Option<Shard>,
}

impl Selection {
    pub fn has_all_environments(&self) -> bool {
        self.environments.is_empty() && self.shard.is_none()
    }

    /// Whether it falls to this run to report on the project's environments as a whole.
    pub fn speaks_for_all_environments(&self) -> bool {
        self.environments.is_empty() && self.shard.is_none_or(Shard::is_first)
    }

    pub fn has_all_manifests(&self) -> bool {
        self.manifests.is_empty() && self.tags.is_empty()
    }
}

impl Project<'_> {
    pub(super) fn select_environments(&self, selection: &Selection) -> Result<Vec<&Environment>> {
        if let Some(named) = self.environments.iter().find(|one| {
            one.is_abstract && selection.environments.iter().any(|name| one.name.value == *name)
        }) {
            return Err(Diagnostic::error(
                named.name.origin,
                format!("the environment `{}` is abstract, so it has no tree", named.name.value),
            )
            .hint("name one that extends it"));
        }
        let is_offered = |name: &str| {
            !self.is_spare(name) || selection.environments.iter().any(|named| named == name)
        };
        let concrete = self.environments.iter().filter(|one| !one.is_abstract);
        let concrete: Vec<&Environment> = concrete.filter(|one| is_offered(&one.name)).collect();
        if concrete.is_empty() {
            return Err(Diagnostic::error(
                self.environments[0].name.origin,
                "every environment is abstract",
            )
            .hint("add one that extends them"));
        }
        let names: Vec<Vec<&Text>> = concrete.iter().map(|one| vec![&one.name.value]).collect();
        let chosen = matching(&selection.environments, &names, "environment")?;
        let chosen = concrete.into_iter().zip(chosen).filter(|(_, chosen)| *chosen).enumerate();
        let is_ours = |at: usize| selection.shard.is_none_or(|shard| shard.holds(at));
        Ok(chosen.filter(|(at, _)| is_ours(*at)).map(|(_, (one, _))| one).collect())
    }

    /// For each manifest, whether it is selected.
    pub(super) fn select_manifests(&self, selection: &Selection) -> Result<Vec<bool>> {
        // Whether such a pattern does name a part is known only after the render.
        let of_parts = selection.manifests.iter().filter(|pattern| may_name_part(pattern));
        let of_parts: Vec<Text> = of_parts.map(Text::from).collect();
        let subjects = self.manifests.iter().map(|one| {
            (one.names().chain(of_parts.iter().filter(|_| one.is_flux())), one.tags.iter())
        });
        select_manifests(&selection.manifests, &selection.tags, subjects)
    }
}
