//! `drench.hint.yaml`: defaults for vars, and rules that they must keep.

mod check;
mod compile;
mod file;
mod find;
mod formats;
mod pointer;
mod tazuna;

use std::sync::Arc;

use jsonschema::Validator;
use rustc_hash::FxHashSet;

#[cfg(test)]
pub use file::HintFile;
pub use file::Rule;
pub use find::HintFiles;
pub use tazuna::for_tazuna;

use super::vars;
use crate::diagnostic::{Diagnostic, Origin, Sources};
use crate::yaml::{At, Node, Tag, Text};
use file::VarHint;

const FILE_NAMES: [&str; 2] = ["drench.hint.yaml", "drench.hint.yml"];

/// One hint file, compiled.
pub struct Hints {
    vars: Vec<Var>,
    demands: Vec<Demand>,
    validator: Validator,
    defaults: Node,
    /// What optional vars are where nothing sets them, not even a default. These are not checked.
    blanks: Node,
    /// Where the vars are named, which is where their blanks come from.
    names: FxHashSet<Origin>,
    pub warnings: Vec<Diagnostic>,
}

struct Var {
    name: At<Text>,
    hint: VarHint,
    /// The hint as it was written, for the lines of its fields.
    fields: Node,
}

/// A reason that a var must be set, with the var's position in its file.
enum Demand {
    Always(usize),
    With(usize),
    Without(usize),
    OneOf(At<Rule>),
}

/// `given` over the defaults of `files`, of which a later one wins.
pub fn with_defaults(files: &[Arc<Hints>], given: &Node) -> Node {
    let blanks = files.iter().map(|hints| &hints.blanks);
    let defaults = files.iter().map(|hints| &hints.defaults);
    blanks.chain(defaults).chain([given]).fold(vars::none(), |all, next| vars::merge(&all, next))
}

impl Hints {
    /// Whether it adds to the vars.
    pub fn has_defaults(&self) -> bool {
        !self.defaults.is_void() || !self.blanks.is_void()
    }

    /// The values among `vars` that break a rule. `files` are all that gave `vars` defaults.
    pub fn violations(
        &self,
        vars: &Node,
        files: &[Arc<Hints>],
        sources: &Sources,
    ) -> Vec<Diagnostic> {
        let dotted = self.dotted(vars);
        let Some(vars) = vars.as_map().map(|vars| vars.finder()) else { return Vec::new() };
        let is_blank = |value: &Node| files.iter().any(|hints| hints.names.contains(&value.origin));
        let values = self.vars.iter().enumerate().filter_map(|(at, Var { name, .. })| {
            let value = vars.get(name)?;
            (!is_blank(value) && !has_expression(value)).then_some((at, value))
        });
        [dotted, self.bad_values(&values.collect::<Vec<_>>(), sources)].concat()
    }
}

/// Whether a part of the value is still to be worked out.
pub fn has_expression(value: &Node) -> bool {
    value.tag() == Some(Tag::Open) || value.children().any(has_expression)
}
