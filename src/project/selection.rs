//! Which environments and manifests a command is about.

use globset::Glob;

use super::Project;
use super::environments::Environment;
use crate::diagnostic::{Diagnostic, Origin, Result, choices};
use crate::yaml::Text;

/// An empty list means all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Globs.
    pub environments: Vec<String>,
    pub manifests: Vec<String>,
    /// A manifest needs one of these.
    pub tags: Vec<String>,
}

impl Selection {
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
        Ok(concrete
            .into_iter()
            .zip(chosen)
            .filter(|(_, chosen)| *chosen)
            .map(|(one, _)| one)
            .collect())
    }

    /// For each manifest, whether it is selected.
    pub(super) fn select_manifests(&self, selection: &Selection) -> Result<Vec<bool>> {
        let names: Vec<Vec<&Text>> =
            self.manifests.iter().map(|manifest| manifest.names().collect()).collect();
        let tags: Vec<Vec<&Text>> =
            self.manifests.iter().map(|manifest| manifest.tags.iter().collect()).collect();
        let (by_name, by_tag) = (
            matching(&selection.manifests, &names, "manifest")?,
            matching(&selection.tags, &tags, "tag")?,
        );
        let chosen: Vec<bool> = by_name.into_iter().zip(by_tag).map(|(a, b)| a && b).collect();
        if !chosen.contains(&true) {
            return Err(Diagnostic::error(
                Origin::UNKNOWN,
                "no manifest fits both `-m` and `--tags`",
            )
            .hint("leave one of them out"));
        }
        Ok(chosen)
    }
}

/// For each subject, whether a pattern matches one of its names. A pattern that matches nothing is
/// most likely a slip, and would make a check pass for nothing.
fn matching(patterns: &[String], subjects: &[Vec<&Text>], role: &str) -> Result<Vec<bool>> {
    let mut chosen = vec![patterns.is_empty(); subjects.len()];
    for pattern in patterns {
        let glob = Glob::new(pattern).map_err(|error| {
            Diagnostic::error(Origin::UNKNOWN, error.to_string())
                .hint("write a name, with `*` for any text")
        })?;
        let glob = glob.compile_matcher();
        let hits: Vec<usize> = (0..subjects.len())
            .filter(|at| {
                subjects[*at].iter().any(|name| *name == pattern || glob.is_match(name.as_str()))
            })
            .collect();
        if hits.is_empty() {
            let known: std::collections::BTreeSet<&Text> =
                subjects.iter().flatten().copied().collect();
            return Err(Diagnostic::error(
                Origin::UNKNOWN,
                format!("no {role} matches `{pattern}`"),
            )
            .hint(choices(pattern, known)));
        }
        hits.into_iter().for_each(|at| chosen[at] = true);
    }
    Ok(chosen)
}
