//! `.helmignore`.

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::engines::helm::glob::{Dialect, Glob};

#[derive(Default)]
pub struct Ignore(Vec<Rule>);

struct Rule {
    glob: Glob,
    negated: bool,
    only_directories: bool,
    /// Otherwise it is matched against the last name alone.
    whole_path: bool,
}

impl Ignore {
    pub fn parse(source: &Source) -> Result<Self> {
        let (mut rules, mut offset) = (Vec::new(), 0);
        for line in source.text.split_inclusive('\n') {
            let origin = source.origin(offset);
            offset += line.len();
            let line = line.trim();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            if line.contains("**") {
                return Err(Diagnostic::error(origin, "`.helmignore` does not know `**`")
                    .hint("a pattern without `/` matches names at any depth"));
            }
            let pattern = line.strip_prefix('!').unwrap_or(line);
            let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
            let glob = Glob::new(pattern.strip_prefix('/').unwrap_or(pattern), Dialect::Path);
            rules.push(Rule {
                glob: glob.ok_or_else(|| {
                    Diagnostic::error(origin, "this pattern is malformed")
                        .hint("close each `[`, and follow each `\\` with a character")
                })?,
                negated: line.starts_with('!'),
                only_directories: line.ends_with('/'),
                whole_path: pattern.contains('/'),
            });
        }
        Ok(Self(rules))
    }

    /// Unlike git's, a rule with `!` ignores all that it does not match.
    pub fn covers(&self, path: &str, is_dir: bool) -> bool {
        let (dir, name) = path.rsplit_once('/').unwrap_or(("", path));
        let matches = |rule: &Rule| {
            (is_dir || !rule.only_directories)
                && rule.glob.matches(if rule.whole_path { path } else { name })
        };
        (dir == "templates" && name.starts_with('.'))
            || self.0.iter().any(|rule| matches(rule) != rule.negated)
    }
}
