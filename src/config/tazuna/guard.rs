//! The context guard of one environment.

use super::file::{Spec, list, text};
use crate::diagnostic::{Diagnostic, Rule};
use crate::yaml::Node;

/// `context_matches` and `context_match_mode`. A declared environment's patterns replace the
/// project's even if it has none, and it inherits the mode.
pub fn fields(spec: &Spec, environment: &str, warnings: &mut Vec<Diagnostic>) -> [Option<Node>; 2] {
    let own = spec.environments.get(environment);
    let patterns = own.map_or(&spec.context_matches, |own| &own.context_matches);
    if let Some(unused) = spec.context_matches.first().filter(|_| patterns.is_empty()) {
        let message =
            format!("`{environment}` has no `context_matches`, so it may go to any cluster");
        warnings.push(
            Diagnostic::warning(Rule::TAZUNA_UNGUARDED_ENVIRONMENT, unused.origin, message)
                .note("as in Tazuna, an environment does not inherit these patterns")
                .hint("repeat them in the environment"),
        );
    }
    warnings.extend(patterns.iter().filter(|pattern| seems_partial(pattern)).map(|pattern| {
        Diagnostic::warning(
            Rule::TAZUNA_CONTEXT_PATTERN,
            pattern.origin,
            "this pattern must match the whole name of a context",
        )
        .note("the newer Tazuna does the same, though the older matched any part")
        .hint("add `.*` where other text may stand")
    }));
    let nodes = patterns.iter().map(|pattern| Node::string(pattern.value.clone(), pattern.origin));
    let mode = own.and_then(|own| text(&own.context_match_mode));
    [list(Default::default(), nodes), mode.or_else(|| text(&spec.context_match_mode))]
}

/// Whether it is anchored at one end only, or has a dangling separator, as `^kind-` has.
fn seems_partial(pattern: &str) -> bool {
    let is_open_start = !pattern.starts_with(['^', '.']);
    let is_open_end = !pattern.ends_with(['$', '*', '+']);
    (pattern.starts_with('^') && is_open_end)
        || (pattern.ends_with('$') && is_open_start)
        || pattern.starts_with(['-', '_'])
        || pattern.ends_with(['-', '_'])
}
