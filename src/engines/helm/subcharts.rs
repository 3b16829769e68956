//! A chart with the subcharts that one release enables, and the values that each of them sees.

use rustc_hash::FxHashSet;

use super::chart::{Chart, Dependency, File};
use super::values::{leaf, table};
use super::{HelmVersion, Release, values};
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::gotemplate::{Dict, List, Value};

/// Aliases repeat a subchart with all that it holds.
const MAX_MEMBERS: usize = 10_000;

pub struct ChartInstance<'a> {
    pub chart: &'a Chart,
    /// The chart's alias, or else its name.
    pub name: &'a str,
    /// The chart's dependencies. Once `resolve` has run, only the enabled ones are left.
    pub dependencies: Vec<&'a Dependency>,
    pub children: Vec<ChartInstance<'a>>,
    /// Under Helm 3, a later alias of the parent shares this copy of the chart, and only that alias
    /// renders it.
    pub is_shadowed: bool,
    defaults: Dict,
}

/// What `select` keeps from one chart to the next.
struct Selection {
    version: HelmVersion,
    members: usize,
    /// The addresses of the charts so far.
    seen: FxHashSet<usize>,
}

/// What becomes of nulls when defaults fill the gaps in values.
#[derive(Clone, Copy, PartialEq)]
enum NullHandling {
    /// A null in the values deletes its default. The rest depends on the version.
    SettleNulls(HelmVersion),
    KeepNulls,
}

impl NullHandling {
    fn settles(self, rule: impl Fn(HelmVersion) -> bool) -> bool {
        matches!(self, Self::SettleNulls(version) if rule(version))
    }

    fn drops_default_nulls(self) -> bool {
        self.settles(|version| !version.keeps_default_nulls())
    }
}

impl<'a> ChartInstance<'a> {
    /// The `.Files` of this chart and of its subcharts.
    pub fn files(&self) -> Vec<&'a File> {
        let own = self.chart.files.iter().map(|file| &**file);
        own.chain(self.children.iter().flat_map(Self::files)).collect()
    }

    /// Applies aliases, conditions, tags and `import-values`. Also gives all values: those given
    /// over the defaults, with each subchart's under its name.
    pub fn resolve(chart: &'a Chart, release: &Release, given: &Dict) -> Result<(Self, Dict)> {
        let version = release.helm_version;
        let mut top = Self::new(chart, version)?;
        if let Some(documents) = &release.default_values {
            top.defaults = values::defaults(documents)?;
        }
        top.select(given, "", &mut Selection { version, members: 0, seen: FxHashSet::default() })?;
        if version.is_three() {
            top.shadow(&mut FxHashSet::default());
        }
        top.import(version, &mut FxHashSet::default())?;
        top.values(given, version).map(|values| (top, values))
    }

    fn values(&self, given: &Dict, version: HelmVersion) -> Result<Dict> {
        let values = copy(&given.clone().into(), NullHandling::KeepNulls).dict();
        self.fill(&values, NullHandling::SettleNulls(version)).map(|()| values)
    }

    fn new(chart: &'a Chart, version: HelmVersion) -> Result<Self> {
        let defaults = match chart.values_file().filter(|_| version.is_three()) {
            Some(source) => values::defaults(values::first_of(source, &chart.values)?.as_slice()),
            None => values::defaults(&chart.values),
        };
        let children = chart.subcharts.iter().map(|chart| Self::new(chart, version));
        Ok(Self {
            chart,
            name: chart.name(),
            dependencies: chart.metadata.dependencies.iter().flatten().collect(),
            children: children.collect::<Result<_>>()?,
            is_shadowed: false,
            defaults: defaults?,
        })
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self.chart).addr()
    }

    /// `prefix` is this chart's path in `outer`, the values of the chart above it.
    fn select(&mut self, outer: &Dict, prefix: &str, selection: &mut Selection) -> Result<()> {
        selection.members += 1;
        if selection.members > MAX_MEMBERS {
            let message = format!("the release has more than {MAX_MEMBERS} subcharts");
            let origin = self.chart.metadata.origin_of("dependencies");
            return Err(Diagnostic::error(origin, message).hint("use fewer aliases"));
        }
        if self.chart.metadata.dependencies.is_none() {
            return Ok(());
        }
        // Helm 3 renames a dependency in place, so a chart's second alias no longer finds it.
        let is_repeat = selection.version.is_three() && !selection.seen.insert(self.address());
        let meets = |child: &Self, dependency: &Dependency| {
            dependency.is_met_by(&child.chart.metadata)
                && (!is_repeat || *dependency.key() == dependency.name)
        };
        let is_declared = |child: &Self| self.dependencies.iter().any(|it| meets(child, it));
        let (declared, mut children): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.children).into_iter().partition(is_declared);
        for dependency in &self.dependencies {
            if let Some(child) = declared.iter().find(|child| meets(child, dependency)) {
                children.push(Self { name: dependency.key(), ..child.duplicate() });
            }
        }
        self.children = children;

        let values = self.values(outer, selection.version)?;
        let (enabled, disabled): (Vec<&Dependency>, Vec<_>) = self
            .dependencies
            .iter()
            .partition(|dependency| is_enabled(dependency, &values, prefix));
        self.children
            .retain(|child| !disabled.iter().any(|dependency| dependency.key() == child.name));
        self.dependencies = enabled;
        self.children.iter_mut().try_for_each(|child| {
            child.select(&values, &format!("{prefix}{}.", child.name), selection)
        })
    }

    /// Defaults are only ever copied from or replaced, so duplicates share them.
    fn duplicate(&self) -> Self {
        let children = self.children.iter().map(Self::duplicate).collect();
        Self {
            dependencies: self.dependencies.clone(),
            children,
            defaults: self.defaults.clone(),
            ..*self
        }
    }

    /// Helm 3 copies only the subcharts that a chart declares, so its aliases share the others.
    fn shadow(&mut self, shared: &mut FxHashSet<usize>) {
        for child in self.children.iter_mut().rev() {
            let is_own =
                |it: &&Dependency| it.key() == child.name && it.is_met_by(&child.chart.metadata);
            child.is_shadowed = self.is_shadowed
                || !(self.dependencies.iter().any(is_own) || shared.insert(child.address()));
            child.shadow(shared);
        }
    }

    /// Even with nothing to import, this folds the subcharts' defaults into their parent's.
    /// `used` are the addresses of the dependencies so far: in Helm 3 each imports only once.
    fn import(&mut self, version: HelmVersion, used: &mut FxHashSet<usize>) -> Result<()> {
        self.children.iter_mut().try_for_each(|child| child.import(version, used))?;
        if self.dependencies.is_empty() {
            return Ok(());
        }
        let (mut defaults, imported) = (Dict::default(), Dict::default());
        self.fill(&defaults, NullHandling::KeepNulls)?;
        for dependency in &self.dependencies {
            if version.is_three() && !used.insert(std::ptr::from_ref(*dependency).addr()) {
                continue;
            }
            for import in &dependency.imports {
                let Some(found) =
                    table(&defaults, &format!("{}.{}", dependency.key(), import.child))
                else {
                    continue;
                };
                let keys = import
                    .parent
                    .rsplit('.')
                    .filter(|_| import.parent != ".")
                    .take(crate::yaml::MAX_DEPTH);
                let placed = keys.fold(found, |inner, key| Dict::from_iter([(key, inner.into())]));
                // Helm lets a second import to one place add to the map that the first came from.
                for (key, value) in placed.snapshot() {
                    if !imported.contains(&key) {
                        imported.insert(key, value);
                    }
                }
                fill_gaps(
                    &imported,
                    &copy(&placed.into(), NullHandling::KeepNulls).dict(),
                    NullHandling::KeepNulls,
                );
            }
        }
        if !imported.is_empty() {
            defaults = copy(&defaults.into(), NullHandling::KeepNulls).dict();
            fill_gaps(&defaults, &imported, NullHandling::KeepNulls);
        }
        self.defaults = defaults;
        Ok(())
    }

    fn fill(&self, values: &Dict, null_handling: NullHandling) -> Result<()> {
        let settles = null_handling != NullHandling::KeepNulls;
        for (key, default) in self.defaults.read().iter() {
            match (values.get(key), default) {
                (None, Value::Nil) if null_handling.drops_default_nulls() => {}
                (None, _) => values.insert(key.clone(), copy(default, null_handling)),
                (Some(Value::Nil), _) if settles => drop(values.remove(key)),
                (Some(Value::Dict(inner)), Value::Dict(default)) => {
                    // The subchart needs these nulls, to delete its own defaults.
                    let is_child = null_handling.settles(HelmVersion::passes_nulls_to_subcharts)
                        && self.children.iter().any(|child| child.name.as_bytes() == &**key);
                    fill_gaps(
                        &inner,
                        default,
                        if is_child { NullHandling::KeepNulls } else { null_handling },
                    );
                }
                _ => {}
            }
        }
        for child in &self.children {
            let own = match values.get(child.name) {
                None => Dict::default(),
                Some(Value::Dict(own)) => own,
                Some(other) => {
                    let message = format!(
                        "the value `{}` must be a map, not {}: it is a subchart's",
                        child.name,
                        other.type_name()
                    );
                    return Err(Diagnostic::error(child.chart.metadata.origin_of("name"), message)
                        .hint("to turn a subchart off, set the value that its `condition` names"));
                }
            };
            values.insert(child.name, own.clone().into());
            pass_globals(values, &own);
            child.fill(&own, null_handling)?;
        }
        Ok(())
    }
}

fn is_enabled(dependency: &Dependency, values: &Dict, prefix: &str) -> bool {
    let flag =
        |value: Option<Value>| if let Value::Bool(flag) = value? { Some(flag) } else { None };
    let mut paths = dependency.condition.trim().split(',').filter(|path| !path.is_empty());
    let by_condition = paths.find_map(|path| flag(leaf(values, &format!("{prefix}{path}"))));
    let by_tags = || {
        dependency
            .tags
            .iter()
            .filter_map(|tag| flag(table(values, "tags")?.get(tag.as_bytes())))
            .max()
    };
    by_condition.or_else(by_tags).unwrap_or(true)
}

/// The parent's globals win. Maps below the second level are shared, as in Helm, where a
/// subchart's defaults can so show in its parent.
fn pass_globals(parent: &Dict, child: &Dict) {
    let globals = |values: &Dict| {
        values.get("global").map_or(Some(Dict::default()), |it| it.as_dict().cloned())
    };
    let (Some(from), Some(to)) = (globals(parent), globals(child)) else { return };
    for (key, value) in from.snapshot() {
        match (value, to.get(&key)) {
            (Value::Dict(map), own @ (None | Some(Value::Dict(_)))) => {
                let map: Dict = map.snapshot().into_iter().collect();
                fill_gaps(&map, &own.unwrap_or_default().dict(), NullHandling::KeepNulls);
                to.insert(key, map.into());
            }
            (Value::Dict(_), _) | (_, Some(Value::Dict(_))) => {}
            (value, _) => to.insert(key, value),
        }
    }
    child.insert("global", to.into());
}

fn fill_gaps(values: &Dict, defaults: &Dict, null_handling: NullHandling) {
    let settles = null_handling != NullHandling::KeepNulls;
    if null_handling.settles(HelmVersion::deletes_nulls_without_default) {
        let nulls = values.snapshot().into_iter().filter(|(_, value)| value.is_nil());
        nulls
            .filter(|(key, _)| !defaults.contains(key))
            .for_each(|(key, _)| drop(values.remove(key)));
    }
    for (key, default) in defaults.snapshot() {
        match (values.get(&key), &default) {
            (None, Value::Nil) if null_handling.drops_default_nulls() => {}
            (Some(_), Value::Nil) if null_handling.settles(HelmVersion::keeps_null_over_null) => {}
            (None, _) => values.insert(key, copy(&default, null_handling)),
            (Some(Value::Nil), _) if settles => drop(values.remove(key)),
            (Some(Value::Dict(inner)), Value::Dict(default)) => {
                fill_gaps(&inner, default, null_handling)
            }
            _ => {}
        }
    }
}

fn copy(value: &Value, null_handling: NullHandling) -> Value {
    match value {
        Value::List(list)
            if list.iter().any(|item| matches!(item, Value::Dict(_) | Value::List(_))) =>
        {
            List::from_iter(list.iter().map(|item| copy(item, NullHandling::KeepNulls))).into()
        }
        Value::Dict(dict) => {
            let entries = dict.read();
            let kept = entries
                .iter()
                .filter(|entry| !(entry.1.is_nil() && null_handling.drops_default_nulls()));
            Value::Dict(
                kept.map(|(key, value)| (key.clone(), copy(value, null_handling))).collect(),
            )
        }
        _ => value.clone(),
    }
}
