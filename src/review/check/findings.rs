//! Findings, with each that repeats across objects and environments told once.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Rule, Sources};
use crate::store::index::ObjectEntry;
use crate::yaml::Text;

const OBJECTS_SHOWN: usize = 3;

/// What is wrong with one object, and the policy that says so, if one does.
pub type Problem = (Option<Text>, Diagnostic);

pub struct Finding {
    /// The policy that made it, if one did.
    pub policy: Option<Text>,
    pub diagnostic: Diagnostic,
    pub objects: BTreeSet<Object>,
    /// The entry of `spec.accept` that would silence it, if one can.
    pub acceptance: Option<String>,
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
    positions: FxHashMap<Problem, usize>,
    groups: Vec<Group>,
}

struct Group {
    finding: Finding,
    environments: Vec<Text>,
    manifests: Vec<Text>,
}

impl Finding {
    pub fn new((policy, diagnostic): Problem) -> Self {
        let object = |names: &[String; 3]| {
            let [kind, namespace, name] = names.each_ref().map(Text::from);
            Object { kind, namespace, name }
        };
        let objects = diagnostic.parts().objects.iter().map(object).collect();
        Self { policy, diagnostic, objects, acceptance: None }
    }

    pub fn rule(&self) -> String {
        match self
            .policy
            .as_ref()
            .filter(|_| self.diagnostic.broken_rule() != Rule::UNMATCHED_POLICY)
        {
            Some(name) => format!("policy/{name}"),
            None => self.diagnostic.broken_rule().name().to_owned(),
        }
    }
}

impl Groups {
    pub fn add(&mut self, problem: Problem, environment: &Text, object: &ObjectEntry) {
        let at = *self.positions.entry(problem).or_insert_with_key(|problem| {
            let finding = Finding::new(problem.clone());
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

    /// The findings, sorted by file and line.
    pub fn into_findings(mut self, sources: &Sources) -> impl Iterator<Item = Finding> {
        self.groups.sort_by_cached_key(|group| sources.position(group.finding.diagnostic.origin()));
        self.groups.into_iter().map(|Group { finding, environments, manifests }| {
            let shown: Vec<_> =
                finding.objects.iter().take(OBJECTS_SHOWN).map(Object::to_string).collect();
            let note = match finding.objects.len() - shown.len() {
                0 => format!("in {}", shown.join(", ")),
                rest => format!("in {} and {rest} more", shown.join(", ")),
            };
            let names = |it: &Object| [&it.kind, &it.namespace, &it.name].map(Text::to_string);
            let diagnostic = finding.diagnostic.note(note).within(&environments, &manifests);
            let diagnostic = diagnostic.about(finding.objects.iter().map(names));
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
