//! The patterns of Argo CD's settings, in which `*` crosses `/` too.

use crate::engines::helm::{Dialect, Glob};

/// `None` if it does not compile, and so matches nothing.
pub fn compile(pattern: &str) -> Option<Glob> {
    Glob::new(&pattern.replace("**", "*").replace('*', "**"), Dialect::Files)
}

pub fn matches(pattern: &str, text: &str) -> bool {
    match pattern {
        "*" => true,
        _ if !pattern.contains(['*', '?', '[', '{', '\\']) => pattern == text,
        _ => compile(pattern).is_some_and(|glob| glob.matches(text)),
    }
}
