//! Makes sure that a unit which one environment leaves to another is rendered there.

use rustc_hash::FxHashSet;

use super::findings::Findings;
use super::run::Outputs;
use super::stage::Stage;
use crate::diagnostic::{Diagnostic, Rule, Sources};
use crate::engines::units::Elsewhere;

/// Only the selected environments can be asked.
pub fn report_lost(
    stages: &[Stage],
    outputs: &[Outputs],
    findings: &mut Findings,
    sources: &Sources,
) {
    let each = || stages.iter().map(|stage| &stage.environment.name.value).zip(outputs);
    let left = |outputs: &Outputs| outputs.iter().any(|output| !output.elsewhere.is_empty());
    if !outputs.iter().any(left) {
        return;
    }
    let mut rendered = FxHashSet::default();
    for (name, outputs) in each() {
        rendered.extend(outputs.iter().flat_map(|it| &it.units).map(|unit| (name, &unit.name)));
    }
    for (own, outputs) in each() {
        for Elsewhere { environment, name } in outputs.iter().flat_map(|it| &it.elsewhere) {
            if each().any(|it| it.0 == environment) && !rendered.contains(&(environment, name)) {
                let message = format!(
                    "`{}` goes to `{environment}`, and nothing leads to it in that environment",
                    name.value
                );
                let lost = Diagnostic::warning(Rule::UNPLACED_APPLICATION, name.origin, message)
                    .hint("give both the same root, or correct the destination");
                findings.add(lost.in_files(sources), Some(own), None);
            }
        }
    }
}
