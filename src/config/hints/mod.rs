//! `drench.hint.yaml`: defaults for vars, and rules that they must keep.

mod check;
mod compile;
mod file;
mod find;
mod formats;
mod model;
mod pointer;

pub use compile::compile;
#[cfg(test)]
pub use file::HintFile;
pub use file::Rule;
pub use find::Finder;
pub use model::{Hints, has_expression, with_defaults};
