//! A manifest: one source of objects, with what the entries around it add.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use super::fields::Fields;
use super::file::OverlaySpec;
use super::hints::Hints;
use super::source::Source;
use crate::diagnostic::{Origin, Result};
use crate::engines::template::Scope;
use crate::kube::filter::FilterSpec;
use crate::yaml::{At, Kept, Node, Text, decode};

pub struct Manifest {
    pub name: At<Text>,
    /// The entries that enclose it, outermost first, and then its own.
    pub levels: Vec<Arc<Level>>,
    /// The source as it is written.
    pub source: Source,
    /// The fields of the source, if they hold expressions.
    pub template: Option<Node>,
    pub tags: Vec<Text>,
    /// Positions in the project's list.
    pub depends_on: Vec<usize>,
    /// The project's hints, those beside the included files that lead to it, and those in its own
    /// directory, unless its path is an expression.
    pub hints: Vec<Arc<Hints>>,
    /// The one environment that has it, if the project file is read once for each.
    pub only_in: Option<Text>,
}

/// What any entry of a `manifests` list can say, whether it is a manifest or a group of them.
pub struct Level {
    pub origin: Origin,
    /// The directory of its file.
    pub dir: PathBuf,
    pub name: Option<At<Text>>,
    pub is_parallel: bool,
    pub tags: Vec<At<Text>>,
    pub depends_on: Vec<At<Text>>,
    pub when: Option<At<Text>>,
    pub vars: Node,
    pub overlay: Option<Kept<OverlaySpec>>,
    pub filter: Option<Kept<At<FilterSpec>>>,
    pub apply: Option<Node>,
    pub tests: Vec<Node>,
    pub delivery: Option<Node>,
}

impl Manifest {
    pub fn own(&self) -> &Level {
        &self.levels[self.levels.len() - 1]
    }

    /// The source, with its expressions worked out.
    pub fn source_in(&self, scope: &Scope) -> Result<Cow<'_, Source>> {
        let Some(node) = self.template.as_ref().map_or(Ok(None), |it| scope.expand(it))? else {
            return Ok(Cow::Borrowed(&self.source));
        };
        let mut spec = decode(&node)?;
        let mut fields = Fields::new(&node, &spec);
        Source::read(&mut spec, &mut fields).map(Cow::Owned)
    }

    /// The outermost `parallel` manifest that holds it.
    pub fn parallel_group(&self) -> Option<&Text> {
        self.levels.iter().find(|level| level.is_parallel)?.name.as_deref()
    }

    /// Its own name, and those of the groups that hold it.
    pub fn names(&self) -> impl Iterator<Item = &Text> + Clone {
        self.levels.iter().filter_map(|level| level.name.as_deref())
    }

    pub fn has_vars(&self) -> bool {
        self.levels.iter().any(|level| !level.vars.is_void())
    }

    pub fn is_enabled(&self, scope: &Scope) -> Result<bool> {
        for condition in self.levels.iter().filter_map(|level| level.when.as_ref()) {
            if !scope.test(condition)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
