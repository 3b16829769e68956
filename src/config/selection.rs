//! Which environments and manifests a command is about.

use super::environments::Environment;
use super::project::Config;
use super::shard::Shard;
use super::source::Source;
use crate::diagnostic::{Diagnostic, Result};
use crate::store::index::{matching, select_manifests};
use crate::yaml::Text;

/// An empty list means all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// These two hold globs.
    pub environments: Vec<String>,
    pub manifests: Vec<String>,
    /// A manifest needs one of these.
    pub tags: Vec<String>,
    /// The part to take of the environments that match.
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

impl Config {
    pub fn environment_names(&self, selection: &Selection) -> Result<Vec<Text>> {
        Ok(self.select_environments(selection)?.iter().map(|one| one.name.value.clone()).collect())
    }

    pub fn select_environments(&self, selection: &Selection) -> Result<Vec<&Environment>> {
        if let Some(named) = self.environments.iter().find(|one| {
            one.is_abstract && selection.environments.iter().any(|name| one.name.value == *name)
        }) {
            return Err(Diagnostic::error(
                named.name.origin,
                format!("the environment `{}` is abstract, so it has no tree", named.name.value),
            )
            .hint("name one that extends it"));
        }
        let is_offered = |one: &&Environment| {
            !one.is_on_request || selection.environments.iter().any(|name| one.name.value == *name)
        };
        let concrete = self.environments.iter().filter(|one| !one.is_abstract);
        let concrete: Vec<&Environment> = concrete.filter(is_offered).collect();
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
    pub fn select_manifests(&self, selection: &Selection) -> Result<Vec<bool>> {
        // Whether such a pattern does name a unit is known only after the render.
        let patterns: Vec<Text> = selection.manifests.iter().map(Text::from).collect();
        let subjects = self.manifests.iter().map(|one| {
            let of_units = patterns.iter().filter(|pattern| may_name_unit(pattern, &one.source));
            (one.names().chain(of_units), one.tags.iter())
        });
        select_manifests(&selection.manifests, &selection.tags, subjects)
    }

    /// Whether a `--manifest` glob may choose among the units of some manifest.
    pub fn may_select_units(&self, Selection { manifests: patterns, .. }: &Selection) -> bool {
        self.manifests.iter().any(|one| patterns.iter().any(|it| may_name_unit(it, &one.source)))
    }
}

fn may_name_unit(pattern: &str, source: &Source) -> bool {
    let fixed = pattern.split(['*', '?', '[', '{']).next().unwrap_or_default();
    let fits = |prefix: &&str| {
        fixed.starts_with(prefix) || (fixed != pattern && prefix.starts_with(fixed))
    };
    source.kind.unit_prefixes().iter().any(fits)
}
