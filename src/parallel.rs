//! Work over a list: on every core with the `render` feature, and in turn without it, so that the
//! applier links no rayon.

/// Trees and templates are walked recursively, to limits that this leaves ample room for.
pub const STACK_BYTES: usize = 64 << 20;

#[cfg(feature = "render")]
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    use rayon::prelude::*;
    items.par_iter().map(work).collect()
}

#[cfg(not(feature = "render"))]
pub fn map<T, U>(items: &[T], work: impl Fn(&T) -> U) -> Vec<U> {
    items.iter().map(work).collect()
}
