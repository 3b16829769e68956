//! The stable name of each kind of finding. `spec.accept` and CI systems refer to these names, so
//! a released one never changes.

/// Declares the rules of one area, and lists them as `ALL`.
macro_rules! rules {
    ($($constant:ident = $name:literal, $class:ident, $summary:literal;)*) => {
        impl super::Rule {
            $(pub const $constant: Self =
                Self(&$crate::diagnostic::rules::Entry { name: $name, class: super::Class::$class, summary: $summary });)*
        }

        pub const ALL: &[super::Rule] = &[$(super::Rule::$constant),*];
    };
}

mod apply;
mod appset;
mod argocd;
mod flux;
mod helm;
mod project;
mod remote;
mod secrets;
mod tazuna;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rule(&'static Entry);

#[derive(Debug, PartialEq, Eq)]
struct Entry {
    name: &'static str,
    class: Class,
    summary: &'static str,
}

impl std::hash::Hash for Entry {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// What a finding does to a command, and whether `spec.accept` can silence it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// It stops the command, and has to be mended.
    Error,
    /// It is an error until the project accepts it.
    Refusal,
    /// It doubts the project's sources, and the project can accept it.
    Warning,
    /// It warns about one run of a command, so there is nothing for a project to accept.
    Notice,
}

impl Rule {
    /// The rules of each area, under the area's heading in the manual.
    pub const AREAS: [(&str, &[Self]); 9] = [
        ("Projects, kustomize and trees", project::ALL),
        ("Values, Helm and helmfile", helm::ALL),
        ("Flux", flux::ALL),
        ("Argo CD", argocd::ALL),
        ("ApplicationSets", appset::ALL),
        ("Secrets and export", secrets::ALL),
        ("Remote inputs, promotion and bases", remote::ALL),
        ("Tazuna", tazuna::ALL),
        ("Applying", apply::ALL),
    ];

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::AREAS.into_iter().flat_map(|(_, rules)| rules).copied()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|rule| rule.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    pub fn class(self) -> Class {
        self.0.class
    }

    pub fn summary(self) -> &'static str {
        self.0.summary
    }

    pub fn can_be_accepted(self) -> bool {
        matches!(self.class(), Class::Refusal | Class::Warning)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;
    use std::path::Path;

    use super::*;

    fn table((heading, rules): (&str, &[Rule])) -> String {
        let row = |rule: &Rule| {
            let class = format!("{:?}", rule.class()).to_lowercase();
            format!("| `{}` | {class} | {} |\n", rule.name(), rule.summary())
        };
        let rows: BTreeSet<String> = rules.iter().map(row).collect();
        format!(
            "\n## {heading}\n\n| Rule | Class | Finds |\n|---|---|---|\n{}",
            String::from_iter(rows)
        )
    }

    /// The page's introduction is written by hand, and the rest from the rules.
    #[test]
    fn the_page_of_rules_is_golden() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference/rules.md");
        let old = fs::read_to_string(&path).unwrap();
        let introduction = old.split("\n## ").next().unwrap();
        let areas = Rule::AREAS.into_iter().filter(|(_, rules)| !rules.is_empty());
        let new = introduction.to_owned() + &areas.map(table).collect::<String>();
        if std::env::var_os("UPDATE_GOLDENS").is_some() {
            return fs::write(path, new).unwrap();
        }
        assert!(old == new, "docs/reference/rules.md is stale; scripts/update-goldens rewrites it");
    }

    #[test]
    fn no_two_rules_share_a_name() {
        assert_eq!(BTreeSet::from_iter(Rule::all().map(Rule::name)).len(), Rule::all().count());
    }
}
