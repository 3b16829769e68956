//! A chart with the subcharts that one release enables, and the values that each of them sees.

use super::chart::{Chart, Dependency};
use super::values::{self, leaf, table};
use crate::diagnostic::{Diagnostic, Result};
use crate::gotemplate::{Dict, List, Value};
use crate::yaml::Node;

/// Aliases repeat a subchart with all that it holds.
const MAX_MEMBERS: usize = 10_000;

pub struct Member<'a> {
    pub chart: &'a Chart,
    /// Its alias, if it has one.
    pub name: &'a str,
    /// Those that are enabled, once `resolve` has run.
    pub dependencies: Vec<&'a Dependency>,
    pub children: Vec<Member<'a>>,
    defaults: Dict,
}

/// What becomes of nulls when defaults fill the gaps in values.
#[derive(Clone, Copy, PartialEq)]
enum Filling {
    /// A null among the defaults is dropped, and one in the values deletes its default.
    SettleNulls,
    KeepNulls,
}

impl<'a> Member<'a> {
    /// Applies aliases, conditions, tags and `import-values`.
    pub fn resolve(chart: &'a Chart, defaults: Option<&[Node]>, given: &Dict) -> Result<Self> {
        let mut top = Self::new(chart)?;
        if let Some(documents) = defaults {
            top.defaults = values::defaults(documents)?;
        }
        top.select(given, "", &mut 0)?;
        top.import()?;
        Ok(top)
    }

    /// All values: those given over the defaults, with each subchart's under its name.
    pub fn values(&self, given: &Dict) -> Result<Dict> {
        let values = copy(&given.clone().into(), Filling::KeepNulls).dict();
        self.fill(&values, Filling::SettleNulls).map(|()| values)
    }

    fn new(chart: &'a Chart) -> Result<Self> {
        Ok(Self {
            chart,
            name: chart.name(),
            dependencies: chart.metadata.dependencies.iter().flatten().collect(),
            children: chart.subcharts.iter().map(Self::new).collect::<Result<_>>()?,
            defaults: values::defaults(&chart.values)?,
        })
    }

    /// `prefix` is this chart's path in `outer`, the values of the chart above it.
    fn select(&mut self, outer: &Dict, prefix: &str, members: &mut usize) -> Result<()> {
        *members += 1;
        if *members > MAX_MEMBERS {
            let message = format!("the release has more than {MAX_MEMBERS} subcharts");
            let origin = self.chart.metadata.origin_of("dependencies");
            return Err(Diagnostic::error(origin, message).hint("use fewer aliases"));
        }
        if self.chart.metadata.dependencies.is_none() {
            return Ok(());
        }
        let is_declared =
            |child: &Self| self.dependencies.iter().any(|it| it.is_met_by(&child.chart.metadata));
        let (declared, mut children): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.children).into_iter().partition(is_declared);
        for dependency in &self.dependencies {
            if let Some(child) =
                declared.iter().find(|child| dependency.is_met_by(&child.chart.metadata))
            {
                children.push(Self { name: dependency.key(), ..child.duplicate() });
            }
        }
        self.children = children;

        let values = self.values(outer)?;
        let (enabled, disabled): (Vec<&Dependency>, Vec<_>) = self
            .dependencies
            .iter()
            .partition(|dependency| is_enabled(dependency, &values, prefix));
        self.children
            .retain(|child| !disabled.iter().any(|dependency| dependency.key() == child.name));
        self.dependencies = enabled;
        self.children.iter_mut().try_for_each(|child| {
            child.select(&values, &format!("{prefix}{}.", child.name), members)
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

    /// Even with nothing to import, this folds the subcharts' defaults into their parent's.
    fn import(&mut self) -> Result<()> {
        self.children.iter_mut().try_for_each(Self::import)?;
        if self.dependencies.is_empty() {
            return Ok(());
        }
        let (mut defaults, imported) = (Dict::default(), Dict::default());
        self.fill(&defaults, Filling::KeepNulls)?;
        for dependency in &self.dependencies {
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
                    &copy(&placed.into(), Filling::KeepNulls).dict(),
                    Filling::KeepNulls,
                );
            }
        }
        if !imported.is_empty() {
            defaults = copy(&defaults.into(), Filling::KeepNulls).dict();
            fill_gaps(&defaults, &imported, Filling::KeepNulls);
        }
        self.defaults = defaults;
        Ok(())
    }

    fn fill(&self, values: &Dict, filling: Filling) -> Result<()> {
        let settles = filling == Filling::SettleNulls;
        for (key, default) in self.defaults.read().iter() {
            match (values.get(key), default) {
                (None, Value::Nil) if settles => {}
                (None, _) => values.insert(key.clone(), copy(default, filling)),
                (Some(Value::Nil), _) if settles => drop(values.remove(key)),
                (Some(Value::Dict(inner)), Value::Dict(default)) => {
                    // The subchart needs these nulls, to delete its own defaults.
                    let is_child =
                        self.children.iter().any(|child| child.name.as_bytes() == &**key);
                    fill_gaps(&inner, default, if is_child { Filling::KeepNulls } else { filling });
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
            child.fill(&own, filling)?;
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
                fill_gaps(&map, &own.unwrap_or_default().dict(), Filling::KeepNulls);
                to.insert(key, map.into());
            }
            (Value::Dict(_), _) | (_, Some(Value::Dict(_))) => {}
            (value, _) => to.insert(key, value),
        }
    }
    child.insert("global", to.into());
}

fn fill_gaps(values: &Dict, defaults: &Dict, filling: Filling) {
    let settles = filling == Filling::SettleNulls;
    for (key, default) in defaults.snapshot() {
        match (values.get(&key), &default) {
            (_, Value::Nil) if settles => {}
            (None, _) => values.insert(key, copy(&default, filling)),
            (Some(Value::Nil), _) if settles => drop(values.remove(key)),
            (Some(Value::Dict(inner)), Value::Dict(default)) => fill_gaps(&inner, default, filling),
            _ => {}
        }
    }
}

fn copy(value: &Value, filling: Filling) -> Value {
    match value {
        Value::List(list)
            if list.iter().any(|item| matches!(item, Value::Dict(_) | Value::List(_))) =>
        {
            List::from_iter(list.iter().map(|item| copy(item, Filling::KeepNulls))).into()
        }
        Value::Dict(dict) => {
            let entries = dict.read();
            let kept =
                entries.iter().filter(|entry| filling == Filling::KeepNulls || !entry.1.is_nil());
            Value::Dict(kept.map(|(key, value)| (key.clone(), copy(value, filling))).collect())
        }
        _ => value.clone(),
    }
}
