//! Findings, with each that repeats across objects and environments told once.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Sources};
use crate::index::ObjectEntry;
use crate::yaml::Text;

const OBJECTS_SHOWN: usize = 3;

/// What made a finding.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Rule {
    /// Loading or rendering the project.
    Project,
    Api,
    Schema,
    Policy(Text),
}

pub struct Finding {
    pub rule: Rule,
    pub diagnostic: Diagnostic,
    pub objects: BTreeSet<Object>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Object {
    kind: Text,
    #[serde(skip_serializing_if = "str::is_empty")]
    namespace: Text,
    name: Text,
}

#[derive(Default)]
pub struct Groups {
    positions: FxHashMap<(Rule, Diagnostic), usize>,
    groups: Vec<Group>,
}

struct Group {
    finding: Finding,
    environments: Vec<Text>,
    manifests: Vec<Text>,
}

impl Finding {
    pub fn new(rule: Rule, diagnostic: Diagnostic) -> Self {
        Self { rule, diagnostic, objects: BTreeSet::new() }
    }
}

impl Groups {
    pub fn add(
        &mut self,
        rule: Rule,
        problem: Diagnostic,
        environment: &Text,
        object: &ObjectEntry,
    ) {
        let at = *self.positions.entry((rule, problem)).or_insert_with_key(|(rule, problem)| {
            let finding = Finding::new(rule.clone(), problem.clone());
            self.groups.push(Group { finding, environments: Vec::new(), manifests: Vec::new() });
            self.groups.len() - 1
        });
        let Group { finding, environments, manifests } = &mut self.groups[at];
        let ObjectEntry { manifest, kind, namespace, name, .. } = object;
        environments.push(environment.clone());
        manifests.push(manifest.clone());
        let [kind, namespace, name] = [kind, namespace, name].map(Text::clone);
        finding.objects.insert(Object { kind, namespace, name });
    }

    /// By file and line.
    pub fn into_findings(mut self, sources: &Sources) -> impl Iterator<Item = Finding> {
        self.groups.sort_by_cached_key(|group| {
            let place = sources.locate(group.finding.diagnostic.origin());
            place.map(|at| (at.file.name().to_owned(), at.offset))
        });
        self.groups.into_iter().map(|Group { finding, environments, manifests }| {
            let shown: Vec<_> =
                finding.objects.iter().take(OBJECTS_SHOWN).map(Object::to_string).collect();
            let note = match finding.objects.len() - shown.len() {
                0 => format!("in {}", shown.join(", ")),
                rest => format!("in {} and {rest} more", shown.join(", ")),
            };
            let diagnostic = finding.diagnostic.note(note).within(&environments, &manifests);
            Finding { diagnostic, ..finding }
        })
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} `{}{slash}{}`", self.kind, self.namespace, self.name)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Rule::Project => f.write_str("project"),
            Rule::Api => f.write_str("api"),
            Rule::Schema => f.write_str("schema"),
            Rule::Policy(name) => write!(f, "policy/{name}"),
        }
    }
}
