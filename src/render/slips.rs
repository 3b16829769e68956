//! Finds the mistakes that would leave objects out of a tree without an error.

use std::collections::BTreeSet;

use super::findings::Findings;
use super::stage::Stage;
use crate::config::{Config, IfEmpty};
use crate::diagnostic::{Diagnostic, Effect, Effects, Origin, Rule, closest};
use crate::kube::filter::stable_name;
use crate::kube::manifest::Resource;
use crate::store::tree;
use crate::yaml::Node;

/// A tree with nothing in it would read as the deletion of all that the cluster has.
pub fn report_emptied(
    config: &Config,
    stages: &[Stage],
    environments: &[tree::Environment],
    findings: &mut Findings,
) {
    for (stage, tree::Environment { index, files, .. }) in stages.iter().zip(environments) {
        let manifests = config.manifests.iter().zip(&stage.manifests);
        let mut enabled = manifests.filter(|(_, scope)| !matches!(scope, Ok(None))).peekable();
        let (name, lineage) = (&stage.environment.name, &stage.environment.lineage);
        let has_manifests = enabled.peek().is_some();
        let has_secrets = index.manifests.iter().any(|manifest| !manifest.secrets.is_empty());
        let may_be_empty =
            has_manifests && enabled.all(|(it, _)| it.source.if_empty != IfEmpty::Fail);
        if !files.is_empty() || has_secrets || may_be_empty || stage.environment.may_be_empty {
            continue;
        }
        let filter = lineage.iter().rev().find_map(|declared| declared.spec.filter.as_ref());
        let (origin, cause) = match filter.filter(|_| has_manifests) {
            Some(filter) => (filter.node.origin, "its `filter` keeps none"),
            None => (name.origin, "`when` leaves out every manifest"),
        };
        let message = format!("the environment `{}` has no objects, as {cause}", name.value);
        let finding = Diagnostic::warning(Rule::EMPTY_ENVIRONMENT, origin, message)
            .hint("correct that, or its tree would read as the deletion of everything");
        findings.add(finding, Some(name), None);
    }
}

/// Notes each kind and name in `filter` that no object has, but that one nearly has. A term that is
/// near to nothing is most likely a precaution, as `not: {kind: Secret}` is.
pub fn note_misspelt(filter: &Node, objects: &[Resource], effects: &Effects) {
    for entry in filter.entries() {
        let terms = entry.value.as_seq().map_or(std::slice::from_ref(&entry.value), |it| it);
        let of: fn(&Resource) -> [&str; 2] = match entry.key.text.as_str() {
            "all" | "any" | "not" => {
                terms.iter().for_each(|inner| note_misspelt(inner, objects, effects));
                continue;
            }
            "kind" => |object| [object.kind(); 2],
            "name" => |object| [object.name(), stable_name(object)],
            _ => continue,
        };
        let known: BTreeSet<&str> = objects.iter().flat_map(of).collect();
        for term in terms {
            if let Some(effect) = judge(&entry.key.text, term.text(), term.origin, &known) {
                effects.note(term.origin, effect);
            }
        }
    }
}

fn judge(role: &str, term: &str, origin: Origin, known: &BTreeSet<&str>) -> Option<Effect> {
    if known.contains(term) {
        return Some(Effect::Some);
    }
    // `web-2` beside `web-1` is a sibling, and `ClusterRole` beside `Role` another kind.
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "").to_lowercase();
    let is_typo = |near: &&&str| {
        near.eq_ignore_ascii_case(term) || strsim::osa_distance(&letters(term), &letters(near)) == 1
    };
    let near = closest(term, known).filter(is_typo)?;
    let message = format!("no object has the {role} `{term}` that this filter names");
    let warning = Diagnostic::warning(Rule::MISSPELT_FILTER, origin, message);
    Some(Effect::Unused(warning.hint(format!("did you mean `{near}`?"))))
}
