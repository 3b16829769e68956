//! `.sourceignore`, and a source's `ignore`.

use crate::engines::helm::{Dialect, Glob};

pub const FILE_NAME: &str = ".sourceignore";
/// What source-controller always leaves out, and what it leaves out where the user says nothing.
pub const ALWAYS: &str = ".git/ .gitignore .gitmodules .gitattributes";
pub const BY_DEFAULT: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ \
    .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml \
    codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml";

pub struct Rule {
    /// A part that is `None` stands for `**`.
    parts: Vec<Option<Glob>>,
    pub takes_back: bool,
    only_directories: bool,
}

/// A malformed pattern matches nothing, as in Flux.
pub fn rules<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<Rule> {
    let lines = lines.map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.filter_map(Rule::new).collect()
}

impl Rule {
    fn new(line: &str) -> Option<Self> {
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
        let anywhere = (!pattern.contains('/')).then_some("**");
        let names = anywhere.into_iter().chain(pattern.split('/').filter(|name| !name.is_empty()));
        let part = |name| match name {
            "**" => Some(None),
            _ => Glob::new(name, Dialect::Path).map(Some),
        };
        let parts: Vec<_> = names.map(part).collect::<Option<_>>()?;
        (parts.iter().any(Option::is_some) || pattern == "**").then(|| Self {
            parts,
            takes_back: line.starts_with('!'),
            only_directories: line.ends_with('/'),
        })
    }

    /// Whether it names `path`, or a directory above it.
    pub fn covers(&self, mut path: &[&str], is_dir: bool) -> bool {
        let mut may_skip = false;
        for part in &self.parts {
            if let Some(glob) = part {
                let mut names = path.iter().take(if may_skip { usize::MAX } else { 1 });
                let Some(at) = names.position(|name| glob.matches(name)) else { return false };
                path = &path[at + 1..];
            }
            may_skip = part.is_none();
        }
        is_dir || !self.only_directories || !path.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_a_path_and_all_below_it() {
        let cases = [
            ("*.md", "docs/a.md", true),
            ("/*", "apps/a.yaml", true),
            ("/apps", "clusters/apps/a.yaml", false),
            ("apps", "clusters/apps/a.yaml", true),
            ("a.yaml/", "apps/a.yaml", false),
            ("/clusters/**/secrets/", "clusters/eu/one/secrets/a.yaml", true),
            ("clusters/*/a.yaml", "clusters/eu/one/a.yaml", false),
        ];
        for (line, path, expected) in cases {
            let path: Vec<_> = path.split('/').collect();
            assert_eq!(Rule::new(line).unwrap().covers(&path, false), expected, "{line}");
        }
    }
}
