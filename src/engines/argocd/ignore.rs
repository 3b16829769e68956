//! `ignoreDifferences`, as the paths of fields that the applier leaves to others.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::pattern;
use super::spec::IgnoreRule;
use crate::diagnostic::{Diagnostic, Origin, Rule};
use crate::kube::manifest::Resource;
use crate::store::index::parse_field_path;
use crate::yaml::Text;

/// This is one step of a jq path: a field, a quoted field, an index, every item, or a `select`.
static STEP: LazyLock<Regex> = LazyLock::new(|| {
    let steps = r#"\.([A-Za-z_]\w*)|\.?\[?"([^"\\]+)"\]?|\.?\[(\d*)\]|select\(\s*\.(\w+)\s*==\s*"([^"\\\]]*)"\s*\)"#;
    Regex::new(&format!(r"^[\s|]*(?:{steps})\??\s*")).expect("the pattern is valid")
});

/// Notes the paths on the objects that each rule is for.
pub fn mark(objects: &mut [Resource], rules: &[IgnoreRule], warnings: &mut Vec<Diagnostic>) {
    for rule in rules {
        let mut chosen = objects.iter_mut().filter(|object| is_for(rule, object)).peekable();
        if chosen.peek().is_some() {
            let paths = paths(rule, warnings);
            chosen.for_each(|object| object.lineage.ignored.extend(paths.iter().cloned()));
        }
    }
}

fn is_for(rule: &IgnoreRule, object: &Resource) -> bool {
    pattern::matches(&rule.group, object.group())
        && pattern::matches(&rule.kind, object.kind())
        && (rule.name.is_empty() || rule.name == object.name())
        && (rule.namespace.is_empty() || rule.namespace == object.namespace())
}

fn paths(rule: &IgnoreRule, warnings: &mut Vec<Diagnostic>) -> Vec<Text> {
    let pointers = rule.json_pointers.iter().map(|it| (Some(it.value.clone()), it.origin));
    let expressions = rule.jq_path_expressions.iter().map(|it| (from_jq(it), it.origin));
    let managers = rule.managed_fields_managers.iter().map(|it| (None, it.origin));
    let mut paths = Vec::new();
    for (path, origin) in pointers.chain(expressions).chain(managers) {
        match path.filter(|path| parse_field_path(path).is_ok()) {
            Some(path) => paths.push(path),
            None => warnings.push(not_carried(origin)),
        }
    }
    paths
}

fn not_carried(origin: Origin) -> Diagnostic {
    let message = "`drench-apply` cannot tell which fields this ignores, and would reset them";
    Diagnostic::warning(Rule::DROPPED_ARGOCD_SETTING, origin, message)
        .note("`drench export argocd` keeps the rule")
        .hint("name the fields under `jsonPointers`, or under the manifest's `apply.ignore`")
}

/// `None` for an expression that is more than a path.
fn from_jq(mut rest: &str) -> Option<Text> {
    let mut path = String::new();
    while !rest.is_empty() {
        let step = STEP.captures(rest)?;
        let part = |at| step.get(at).map(|part| part.as_str());
        match (part(1), part(2), part(3)) {
            (Some(field), ..) => path += &format!(".{field}"),
            (_, Some(field), _) => path += &format!("[\"{field}\"]"),
            (_, _, Some("")) => path += "[*]",
            (_, _, Some(index)) => path += &format!("[{index}]"),
            _ => path = format!("{}[{}={}]", path.strip_suffix("[*]")?, part(4)?, part(5)?),
        }
        rest = &rest[step[0].len()..];
    }
    Some(path.trim_start_matches('.').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jq_path_becomes_the_path_of_a_field() {
        for (expression, path) in [
            (".webhooks[]?.clientConfig.caBundle", Some("webhooks[*].clientConfig.caBundle")),
            (r#".data["tls.crt"]"#, Some(r#"data["tls.crt"]"#)),
            (r#".metadata.labels."a.io/b""#, Some(r#"metadata.labels["a.io/b"]"#)),
            (r#".spec.env[] | select(.name == "A") | .value"#, Some("spec.env[name=A].value")),
            (".spec.ports[0].port", Some("spec.ports[0].port")),
            (r#".spec | select(.name == "A")"#, None),
            (r#".rules[] | select(.name | test("a"))"#, None),
        ] {
            assert_eq!(from_jq(expression).as_deref(), path, "{expression}");
        }
    }
}
