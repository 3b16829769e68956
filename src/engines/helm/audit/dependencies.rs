//! Subcharts that are not the ones that `Chart.yaml` and the values ask for.

use super::editable::{file_name, is_in_archive};
use super::subject::Audit;
use crate::diagnostic::{Diagnostic, Rule};
use crate::engines::gotemplate::Value;
use crate::engines::helm::chart::{Chart, Dependency};
use crate::engines::helm::subcharts::ChartInstance;
use crate::engines::helm::values::{leaf, table};
use crate::yaml::Text;

impl Audit<'_> {
    pub(super) fn dependencies(&self, member: &ChartInstance, path: &[Text]) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for dependency in member.chart.metadata.dependencies.iter().flatten() {
            self.check_switches(dependency, path, &mut warnings);
        }
        for dependency in &member.dependencies {
            warnings.extend(idle_imports(member.chart, dependency));
        }
        warnings.extend(member.children.iter().filter_map(|it| self.stale(member.chart, it.chart)));
        warnings
    }

    /// Helm passes over a condition or a tag that is not a boolean.
    fn check_switches(&self, dependency: &Dependency, path: &[Text], found: &mut Vec<Diagnostic>) {
        let conditions = dependency.condition.trim().split(',').filter_map(|condition| {
            let keys = [path, &keys(condition)].concat();
            Some(("condition", leaf(self.all, &keys.join("."))?, keys))
        });
        let is_flag = |value: &Value| matches!(value, Value::Bool(_));
        let tags = dependency.tags.iter().filter_map(|tag| {
            let value = table(self.all, "tags")?.get(tag.as_bytes())?;
            Some(("tag", value, vec!["tags".into(), tag.clone()]))
        });
        let ignored = conditions.take_while(|it| !is_flag(&it.1));
        for (what, _, keys) in ignored.chain(tags.filter(|it| !is_flag(&it.1))) {
            let message = format!(
                "`{}` is not a boolean, so Helm ignores it as a {what} of the subchart `{}`",
                keys.join("."),
                dependency.key()
            );
            let origin = self.origin_of(&keys).or(dependency.origin);
            found.push(
                Diagnostic::warning(Rule::CONDITION_NOT_BOOLEAN, origin, message)
                    .hint("write `true` or `false`, without quotes"),
            );
        }
    }

    /// Helm renders whatever is in `charts/`, whether or not `parent` still asks for it.
    fn stale(&self, parent: &Chart, subchart: &Chart) -> Option<Diagnostic> {
        let (name, version) = (subchart.name(), subchart.version());
        let declared = parent.metadata.dependencies.iter().flatten();
        let mut named = declared.filter(|dependency| dependency.name == name);
        let fits = |it: &&Dependency| it.version.is_empty() || it.is_met_by(&subchart.metadata);
        // A directory is put there by hand, and an archive by `helm dependency update`.
        let is_packed = file_name(subchart.metadata.origin_of("name"), self.files)
            .is_some_and(|file| is_in_archive(&file));
        let (rule, origin, problem) = match (named.clone().find(fits), named.next()) {
            (Some(wanted), _) if subchart.is_outdated => {
                let problem = "its source has changed since it was packed".to_owned();
                (Rule::STALE_SUBCHART, wanted.origin, problem)
            }
            (Some(wanted), _) if is_packed => {
                let locked =
                    parent.locked_version(wanted, self.files).filter(|it| it != version)?;
                let problem = format!("the chart's lock asks for `{locked}`");
                (Rule::STALE_SUBCHART, wanted.origin, problem)
            }
            (None, Some(wanted)) => {
                let rule = if is_packed { Rule::STALE_SUBCHART } else { Rule::UNDECLARED_SUBCHART };
                (rule, wanted.origin, format!("this asks for `{}`", wanted.version))
            }
            (None, None) if is_packed => {
                let origin = parent.metadata.origin_of("dependencies");
                (Rule::UNDECLARED_SUBCHART, origin, "no dependency names it".to_owned())
            }
            _ => return None,
        };
        let message = format!("`{name}` `{version}` is rendered from `charts/`, though {problem}");
        Some(Diagnostic::warning(rule, origin, message).hint(
            "run `helm dependency update`; or delete it from `charts/`, and run `drench vendor`",
        ))
    }
}

/// Helm imports only maps, and only from the defaults.
fn idle_imports(chart: &Chart, dependency: &Dependency) -> impl Iterator<Item = Diagnostic> {
    dependency.imports.iter().filter_map(move |import| {
        let path = format!("{}.{}", dependency.key(), import.child);
        if chart.defaults_at(&keys(&path)).iter().any(|node| node.as_map().is_some()) {
            return None;
        }
        let message = format!("nothing is imported from `{path}`: the defaults have no such map");
        let warning = Diagnostic::warning(Rule::IDLE_IMPORT, dependency.origin, message);
        Some(warning.hint("in `import-values`, name a map of the subchart's `values.yaml`"))
    })
}

fn keys(path: &str) -> Vec<Text> {
    path.split('.').map(Text::from).collect()
}
