//! What a job takes from the loaded project, to tell whether its result outlives a reload.

use crate::config::Config;
use crate::diagnostic::Origin;
use crate::render::stage::Stage;
use crate::yaml::{Node, Value};

/// A watch gives equal texts of a file one source, so equal origins mean an unchanged file.
pub struct Basis {
    /// The manifest's entry and those around it. The outermost stands for the project file.
    entries: Vec<Origin>,
    /// The environment's, and the manifest's. They stand for var files and hints.
    vars: [Node; 2],
}

impl Basis {
    /// Gives `None` if it cannot be told, since the project file is itself a template.
    pub fn of(config: &Config, stage: &Stage, manifest: usize) -> Option<Self> {
        let scope = stage.manifests[manifest].as_ref().ok()?.as_ref()?;
        let levels = config.manifests[manifest].levels.iter();
        config.manifests[manifest].only_in.is_none().then(|| Self {
            entries: levels.map(|level| level.origin).collect(),
            vars: [stage.scope.vars.clone(), scope.vars.clone()],
        })
    }
}

impl PartialEq for Basis {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
            && self.vars.iter().zip(&other.vars).all(|(ours, theirs)| is_identical(ours, theirs))
    }
}

/// Stricter than `==`: a template can see the order of keys, and a message the origins.
fn is_identical(a: &Node, b: &Node) -> bool {
    a.origin == b.origin
        && match (&a.value, &b.value) {
            (Value::Scalar(_), Value::Scalar(_)) => a == b,
            (Value::Seq { items: a, .. }, Value::Seq { items: b, .. }) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_identical(a, b))
            }
            (Value::Map { entries: a, .. }, Value::Map { entries: b, .. }) => {
                a.len() == b.len()
                    && a.iter()
                        .zip(b.iter())
                        .all(|(a, b)| a.key.text == b.key.text && is_identical(&a.value, &b.value))
            }
            _ => false,
        }
}
