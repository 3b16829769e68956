//! minijinja, with strict undefined values and no clock, randomness or environment.

mod ambiguous;
mod documents;
mod errors;
mod files;
mod filters;
mod guard;
mod jinja;
mod namespaces;
mod reads;
mod strings;
mod tags;
mod value;

pub use files::Templates;
pub use reads::Reads;
pub use strings::{Scope, is_template, mark_templates};
