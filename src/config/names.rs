//! Names of projects, environments and manifests, which become directories, tags and labels.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Result};
use crate::yaml::{At, Text};

const MAX_LENGTH: usize = 100;

/// `role` is `project`, `environment` or `manifest`.
pub fn check_text(name: &str, role: &str) -> Result<()> {
    check(&At::new(name.into(), Default::default()), role)
}

pub fn check(name: &At<Text>, role: &str) -> Result<()> {
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    let is_portable = name.starts_with(is_alphanumeric)
        && name.ends_with(is_alphanumeric)
        && name.chars().all(|c| is_alphanumeric(c) || "._-".contains(c));
    let lower = name.to_ascii_lowercase();
    let hint = if !is_portable || name.len() > MAX_LENGTH {
        format!(
            "use at most {MAX_LENGTH} letters, digits, `.`, `_` and `-`, with a letter or digit at each end"
        )
    } else if [".yaml", ".yml", ".json"].iter().any(|ending| lower.ends_with(ending))
        || matches!(lower.as_str(), "drench.index" | "drench.journal")
    {
        "its directory would be taken for a file; choose another name".to_owned()
    } else if role == "environment" && crate::store::tree::layout::is_reserved(name) {
        "Windows allows no directory of this name; choose another".to_owned()
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(name.origin, format!("`{}` is not a valid {role} name", name.value))
        .hint(hint))
}

/// Case does not count, because it does not on every file system.
pub fn repeats<'a>(names: impl IntoIterator<Item = &'a At<Text>>, role: &str) -> Vec<Diagnostic> {
    let mut seen = FxHashMap::default();
    let repeat = |name: &At<Text>| {
        let first = seen.insert(name.to_ascii_lowercase(), name.origin)?;
        Some(
            Diagnostic::error(name.origin, format!("there are two {role}s named `{}`", name.value))
                .related(first, "the other one")
                .hint("give each its own name, differing by more than case"),
        )
    };
    names.into_iter().filter_map(repeat).collect()
}
