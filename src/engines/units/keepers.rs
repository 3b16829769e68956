//! Several units may apply one object, and the tree has one file for it.

use rustc_hash::FxHashMap;

use crate::kube::manifest::Resource;
use crate::kube::schema::{Scope, Scopes};
use crate::yaml::{Node, Text};

/// This has the unit that keeps each object, and the object as that unit has it.
#[derive(Default)]
pub struct Keepers(FxHashMap<[Text; 4], (usize, Node)>);

impl Keepers {
    /// The unit to which `unit` leaves the object: the first to show it, if theirs is the same or
    /// if this one `yields` to any.
    pub fn other_keeper(&mut self, unit: usize, object: &Resource, yields: bool) -> Option<usize> {
        let mut identity = object.identity().map(Text::from);
        if Scopes::default().get(object.group(), object.kind()) == Some(Scope::Cluster) {
            identity[2] = Text::new();
        }
        let mut is_new = false;
        let (keeper, first) = self.0.entry(identity).or_insert_with(|| {
            is_new = true;
            (unit, object.root.clone())
        });
        (!is_new && (yields || *first == object.root)).then_some(*keeper)
    }
}
