//! Where a value is set, and which of the user's values nothing reads.

use rustc_hash::FxHashSet;

use super::chart::Chart;
use super::value_trace::{Path, Unread};
use super::values::{Typing, Values, entries};
use crate::diagnostic::{Origin, closest};
use crate::yaml::{Node, Text};

impl Chart {
    /// Every node that sets the value at `path`, the weakest first: the defaults of subcharts and
    /// of their parents, then the user's trees. A global is set at each level above its chart too.
    pub fn layers(&self, values: &Values, path: &[Text]) -> Vec<Node> {
        let layers = |path: &Path| {
            let given =
                values.trees().rev().filter_map(|(root, typing)| node_at(root, typing, path));
            self.defaults_at(path).into_iter().chain(given).cloned().collect::<Vec<_>>()
        };
        let (charts, own) = self.split(path);
        let levels = if own.first().is_some_and(|key| key == "global") { 0 } else { charts.len() };
        (levels..=charts.len())
            .rev()
            .flat_map(|level| layers(&[&charts[..level], own].concat()))
            .collect()
    }

    fn subchart(&self, key: &str) -> Option<&Self> {
        let declared = self.metadata.dependencies.iter().flatten().find(|it| it.key() == key);
        let name = declared.map_or(key, |it| &it.name);
        self.subcharts.iter().find(|chart| chart.name() == name)
    }

    /// The keys that name subcharts, and the path in the last of them.
    fn split<'a>(&self, path: &'a [Text]) -> (&'a [Text], &'a [Text]) {
        let charts =
            path.iter().scan(self, |chart, key| chart.subchart(key).map(|inner| *chart = inner));
        path.split_at(charts.count())
    }

    /// The weakest first.
    pub(super) fn defaults_at(&self, path: &[Text]) -> Vec<&Node> {
        let below = |key: &str, path: &[Text]| {
            self.subchart(key).map_or(Vec::new(), |it| it.defaults_at(path))
        };
        let keys = |path: &str| {
            path.split('.').filter(|key| !key.is_empty()).map(Text::from).collect::<Path>()
        };
        let mut nodes = Vec::new();
        for dependency in self.metadata.dependencies.iter().flatten() {
            for import in &dependency.imports {
                if let Some(rest) = path.strip_prefix(&keys(&import.parent)[..]) {
                    nodes.extend(below(dependency.key(), &[&keys(&import.child), rest].concat()));
                }
            }
        }
        if let [key, rest @ ..] = path {
            nodes.extend(below(key, rest));
        }
        nodes.extend(self.values.iter().filter_map(|root| node_at(root, Typing::File, path)));
        nodes
    }

    /// Like `defaults_at`, but a global counts wherever a chart has it.
    fn known_at(&self, path: &[Text]) -> Vec<&Node> {
        fn everywhere<'a>(chart: &'a Chart, path: &[Text], nodes: &mut Vec<&'a Node>) {
            nodes.extend(chart.defaults_at(path));
            chart.subcharts.iter().for_each(|inner| everywhere(inner, path, nodes));
        }
        let mut nodes = self.defaults_at(path);
        if let own @ [first, ..] = self.split(path).1
            && first == "global"
        {
            everywhere(self, own, &mut nodes);
        }
        nodes
    }

    /// Globals are copied from chart to chart, so each goes by its path from `global` on.
    fn canonical<'a>(&self, path: &'a [Text]) -> &'a [Text] {
        match self.split(path).1 {
            own @ [first, ..] if first == "global" => own,
            _ => path,
        }
    }

    /// The paths that conditions and tags consult.
    fn switches(&self, prefix: &[Text], all: &mut FxHashSet<Path>) {
        for dependency in self.metadata.dependencies.iter().flatten() {
            for condition in dependency.condition.trim().split(',') {
                all.insert(
                    prefix.iter().cloned().chain(condition.split('.').map(Text::from)).collect(),
                );
            }
            all.extend(dependency.tags.iter().map(|tag| vec!["tags".into(), tag.clone()]));
            if let Some(inner) = self.subchart(dependency.key()) {
                inner.switches(&[prefix, std::slice::from_ref(dependency.key())].concat(), all);
            }
        }
    }

    /// `read` are the paths that templates read.
    pub(super) fn unread<'a>(
        &self,
        values: &Values,
        read: impl Iterator<Item = &'a Path>,
    ) -> Vec<Unread> {
        let mut switches = FxHashSet::default();
        self.switches(&[], &mut switches);
        let mut paths: FxHashSet<&[Text]> = read.map(|path| self.canonical(path)).collect();
        paths.extend(switches.iter().map(|path| self.canonical(path)));

        let mut leaves = Vec::new();
        for (root, typing) in values.trees().rev() {
            collect_leaves(root, typing, &mut Vec::new(), &mut leaves);
        }
        let is_read = |leaf: &&UserValue| paths.contains(self.canonical(&leaf.path));
        // An anchor is in use if any alias of it is.
        let in_use: FxHashSet<_> = leaves.iter().filter(is_read).map(|leaf| leaf.value).collect();
        let (used, idle): (Vec<_>, Vec<_>) =
            leaves.iter().partition(|leaf| in_use.contains(&leaf.value));
        let busy: FxHashSet<_> = used
            .iter()
            .flat_map(|leaf| (1..=leaf.path.len()).map(|end| &leaf.path[..end]))
            .collect();
        let mut reported = FxHashSet::default();
        let reports = idle.into_iter().map(|leaf| self.report(leaf, &busy));
        reports.filter(|report| reported.insert(report.origin)).collect()
    }

    /// Names the highest key that the defaults lack and that holds nothing in use, or else the leaf.
    fn report(&self, leaf: &UserValue, busy: &FxHashSet<&[Text]>) -> Unread {
        let path = &leaf.path;
        let is_known = |end: &usize| {
            !self.known_at(&path[..*end]).is_empty() || self.split(&path[..*end]).1.is_empty()
        };
        let known = (1..=path.len()).take_while(is_known).count();
        let around = self.known_at(&path[..known]);
        let is_open =
            self.split(path).0.len() < known && around.iter().all(|node| node.entries().is_empty());
        let is_known = known == path.len() || is_open;
        let idle = (known + 1..path.len()).find(|end| !is_known && !busy.contains(&path[..*end]));
        let end = idle.unwrap_or(path.len());
        let beside = around.iter().flat_map(|node| entries(node, Typing::File).unwrap_or_default());
        let near = (!is_known && end == known + 1)
            .then(|| closest(&path[known], beside.map(|entry| entry.0)));
        Unread {
            path: path[..end].join("."),
            origin: leaf.keys[end - 1],
            is_known,
            near: near.flatten(),
        }
    }
}

/// A leaf of one of the user's trees.
struct UserValue {
    path: Path,
    keys: Vec<Origin>,
    value: Origin,
}

/// Nulls are left out: they work by deleting, and are never read.
fn collect_leaves(
    map: &Node,
    typing: Typing,
    way: &mut Vec<(Text, Origin)>,
    all: &mut Vec<UserValue>,
) {
    for (key, entry) in entries(map, typing).unwrap_or_default() {
        way.push((key, entry.key.origin));
        if entry.value.as_map().is_some() {
            collect_leaves(&entry.value, typing, way, all);
        } else if !entry.value.is_null() {
            let (path, keys) = way.iter().cloned().unzip();
            all.push(UserValue { path, keys, value: entry.value.origin });
        }
        way.pop();
    }
}

fn node_at<'a>(root: &'a Node, typing: Typing, path: &[Text]) -> Option<&'a Node> {
    path.iter().try_fold(root, |node, key| {
        Some(&entries(node, typing).ok()?.into_iter().rfind(|entry| entry.0 == *key)?.1.value)
    })
}
