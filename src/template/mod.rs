//! minijinja, with strict undefined values and no clock, randomness or environment.

mod jinja;
mod strings;
mod value;

pub use strings::{Scope, is_template, mark_templates};
