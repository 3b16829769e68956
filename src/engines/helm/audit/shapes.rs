//! Values that Helm cannot merge, because one is a map and the other is not.

use super::subject::Audit;
use crate::diagnostic::{Diagnostic, Rule};
use crate::engines::gotemplate::{Dict, Value};
use crate::engines::helm::subcharts::ChartInstance;
use crate::engines::helm::values::table;
use crate::yaml::{Node, Text};

impl Audit<'_> {
    pub(super) fn shapes(
        &self,
        member: &ChartInstance,
        own: &Dict,
        path: &[Text],
    ) -> Vec<Diagnostic> {
        // Only the user's values lie over the top chart's defaults, and they are few.
        let (winners, defaults) = match path {
            [] => (self.given, self.top_defaults()),
            _ => (own, &member.chart.values[..]),
        };
        let mut warnings = Vec::new();
        for root in defaults {
            self.compare(winners, root, &mut path.to_vec(), &mut warnings);
        }
        for child in &member.children {
            warnings.extend(self.blocked_globals(own, path, child.name));
        }
        warnings
    }

    fn compare(
        &self,
        winners: &Dict,
        defaults: &Node,
        path: &mut Vec<Text>,
        warnings: &mut Vec<Diagnostic>,
    ) {
        for entry in defaults.entries().iter().filter(|entry| !entry.value.is_null()) {
            let Some(winner) = winners.get(entry.key.text.as_bytes()) else { continue };
            path.push(entry.key.text.clone());
            match (&winner, entry.value.as_map()) {
                (Value::Dict(inner), Some(_)) => self.compare(inner, &entry.value, path, warnings),
                (Value::Nil, _) => {}
                (Value::Dict(_), None) => warnings.extend(self.mismatch(path, &entry.value)),
                // At the top, Helm takes this for a wish to replace the map.
                (_, Some(_)) if path.len() > 1 => {
                    warnings.extend(self.mismatch(path, &entry.value))
                }
                _ => {}
            }
            path.pop();
        }
    }

    fn mismatch(&self, path: &[Text], default: &Node) -> Option<Diagnostic> {
        let origin = self.origin_of(path);
        let own = if default.as_map().is_some() { "not a map" } else { "a map" };
        let message = format!(
            "`{}` is {own}, and the chart's default for it is {}",
            path.join("."),
            default.describe()
        );
        (origin.source != default.origin.source).then(|| {
            Diagnostic::warning(Rule::VALUE_SHAPE, origin, message)
                .related(default.origin, "the default, which Helm drops")
                .masked_if_credential(&path.join("."))
                .hint("give the value the form of the default")
        })
    }

    /// The globals among `own`, the values at `path`, that Helm does not pass on to a subchart.
    fn blocked_globals(&self, own: &Dict, path: &[Text], child: &str) -> Vec<Diagnostic> {
        let Some(globals) = own.get("global").filter(|it| !it.is_nil()) else { return Vec::new() };
        let passed = table(own, child).and_then(|it| it.get("global")).unwrap_or_default();
        let blocked: Vec<Vec<Text>> = match (globals.as_dict(), passed.as_dict()) {
            (Some(globals), Some(passed)) => {
                let differs = |(key, value): &(_, Value)| {
                    let is_map = |value: &Value| value.as_dict().is_some();
                    !value.is_nil()
                        && passed.get(key).is_some_and(|it| is_map(&it) != is_map(value))
                };
                let keys = globals.snapshot().into_iter().filter(differs);
                keys.map(|(key, _)| vec!["global".into(), key.lossy().into()]).collect()
            }
            (Some(globals), None) if globals.is_empty() => Vec::new(),
            _ => vec![vec!["global".into()]],
        };
        let warning = |keys: Vec<Text>| {
            let keys = [path, &keys].concat();
            let name = keys.join(".");
            let message = format!("Helm does not pass `{name}` on to the subchart `{child}`");
            Diagnostic::warning(Rule::VALUE_SHAPE, self.origin_of(&keys), message)
                .masked_if_credential(&name)
                .hint("make it a map both here and in the subchart's values, or in neither")
        };
        blocked.into_iter().map(warning).collect()
    }
}
