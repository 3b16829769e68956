//! Applies image rules to all objects, and tells what each rule did.

use std::sync::atomic::{AtomicU8, Ordering};

use super::set::ResourceSet;
use crate::diagnostic::{Result, closest};
use crate::transform::FieldSpec;
use crate::transform::image::{self, ImageRules};

/// For each rule, whether it changed an image; `None` if it matched none.
pub fn set(
    set: &mut ResourceSet,
    rules: &ImageRules,
    specs: &[FieldSpec],
) -> Result<Vec<Option<bool>>> {
    let most: Vec<AtomicU8> = rules.names().map(|_| AtomicU8::new(0)).collect();
    let note = |rule: usize, changed: bool| {
        most[rule].fetch_max(1 + u8::from(changed), Ordering::Relaxed);
    };
    set.edit_all(|resource, _| rules.apply(&mut resource.root, specs, &note))?;
    Ok(most
        .into_iter()
        .map(|most| most.into_inner().checked_sub(1).map(|changed| changed > 0))
        .collect())
}

/// A hint for a rule that matched nothing.
pub fn near(set: &ResourceSet, name: &str, specs: &[FieldSpec]) -> Option<String> {
    let present = set
        .iter()
        .take(super::set::MAX_SUGGESTED)
        .flat_map(|resource| image::names(&resource.root, specs));
    closest(name, present).map(|near| format!("did you mean `{near}`?"))
}
