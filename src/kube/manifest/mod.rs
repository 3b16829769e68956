//! Kubernetes objects, their identities, and ways to pick them.

mod hashed;
mod label_selector;
pub mod order;
mod pattern;
mod predicate;
mod resource;
mod seeded;
mod selector;

pub use hashed::{HASH_ALPHABET, HASH_LENGTH, without_hash};
#[cfg(any(test, fuzzing, feature = "cluster"))]
pub use label_selector::LabelSelector;
pub use order::compare_types;
pub use pattern::{Pattern, go_regex, is_dotted};
pub use predicate::{Predicate, Subject};
pub use resource::{
    Cause, FormerId, Lineage, Resource, Revision, Sealed, Substituted, split_api_version,
};
pub use seeded::{Made, Seeded};
pub use selector::{Gvk, Selector, SelectorSpec};
