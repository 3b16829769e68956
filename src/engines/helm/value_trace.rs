//! Which values lie behind a piece of a document.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::values::to_json;
use crate::diagnostic::{Origin, Source};
use crate::engines::gotemplate::reads::{Log, ReadTracker, Reads};
use crate::engines::gotemplate::{Dict, Piece, Value};
use crate::yaml::{self, Node, Text};

/// A key among the user's values that had no effect on the render.
#[derive(Clone, Debug, PartialEq)]
pub struct Unread {
    /// The key's dotted path.
    pub path: String,
    pub origin: Origin,
    /// Whether the chart's defaults have it, or leave room for any key there. If so, other values
    /// might make the chart read it.
    pub is_known: bool,
    /// A key beside it in the defaults that it may be a misspelling of.
    pub near: Option<Text>,
}

/// Keys from the top of the values.
pub type Path = Vec<Text>;

/// A value that is not a map. A list is one leaf, since it is always set whole.
pub struct Leaf {
    pub path: Path,
    value: Json,
}

/// Makes `values` report to `log`, by position in the result.
pub fn watch(values: &Dict, log: &Log) -> Vec<Leaf> {
    fn walk(dict: &Dict, path: &mut Path, log: &Log, all: &mut Vec<Leaf>) {
        // Globals share maps.
        if dict.is_watched() {
            return;
        }
        let (mut leaves, first) = (BTreeMap::new(), all.len() as u32);
        for (key, value) in dict.snapshot() {
            path.push(key.lossy().into());
            if let Value::Dict(inner) = &value {
                walk(inner, path, log, all);
            } else {
                leaves.insert(key, all.len() as u32);
                all.push(Leaf { path: path.clone(), value: to_json(&value) });
            }
            path.pop();
        }
        dict.watch(ReadTracker { log: log.clone(), leaves, all_leaves: first..all.len() as u32 });
    }
    let mut all = Vec::new();
    walk(values, &mut Vec::new(), log, &mut all);
    all
}

/// Makes `.Release` report when a template reads whether this is an install or an upgrade.
pub fn track_is_upgrade(release: &Dict) -> Log {
    let leaves = ["IsInstall", "IsUpgrade", "Revision"].map(|key| (key.into(), 0)).into();
    let log = Log::default();
    release.watch(ReadTracker { log: log.clone(), leaves, all_leaves: 0..0 });
    log
}

pub struct ValueTrace {
    pub(super) leaves: Vec<Leaf>,
    pub(super) reads: Reads,
    /// Each printed document's text, tree and pieces.
    pub(super) documents: Vec<(Arc<Source>, Node, Vec<Piece>)>,
    /// The user's values that nothing read.
    pub unread: Vec<Unread>,
}

impl ValueTrace {
    /// The paths of the values behind the scalar at `origin` in one of the release's documents.
    ///
    /// They are among those read by the actions that printed it, also through `include`, `.` and
    /// variables. Values whose text shows in the scalar are preferred to those that only steered
    /// it, and of a block such as `toYaml` prints, only the scalar's own leaf is given.
    pub fn behind(&self, origin: Origin) -> Vec<Path> {
        self.find(origin).unwrap_or_default()
    }

    fn find(&self, origin: Origin) -> Option<Vec<Path>> {
        let (source, root, pieces) = self.documents.iter().find(|it| it.0.id == origin.source)?;
        let mut keys = Vec::new();
        let text = scalar_at(root, origin, &mut keys)?.text();
        let spans = yaml::scalar_spans(&source.text);
        let scalar = spans.into_iter().find(|span| span.start == origin.offset as usize)?;

        let ends =
            pieces.iter().skip(1).map(|piece| piece.span.start as usize).chain([source.text.len()]);
        let mut found = Vec::new();
        for (piece, end) in pieces.iter().zip(ends) {
            let start = piece.span.start as usize;
            if start.max(scalar.start) >= end.min(scalar.end) {
                continue;
            }
            let outside =
                [start..scalar.start, scalar.end..end].map(|range| source.text.get(range));
            let is_block = outside.into_iter().flatten().any(|text| !text.trim().is_empty());
            let leaves = self.reads.of(piece.reads).iter().map(|leaf| &self.leaves[*leaf as usize]);
            let rated: Vec<_> = leaves
                .map(|leaf| (match_score(&leaf.value, &mut leaf.path.clone(), text, &keys), leaf))
                .collect();
            let best = rated.iter().map(|it| it.0).max().unwrap_or(0);
            let least = if is_block || best > 1 { best.max(1) } else { best };
            for (_, leaf) in rated.into_iter().filter(|it| it.0 >= least) {
                if !found.contains(&leaf.path) {
                    found.push(leaf.path.clone());
                }
            }
        }
        Some(found)
    }
}

/// Finds the scalar at `origin`, and leaves the keys that lead to it in `keys`.
fn scalar_at<'a>(node: &'a Node, origin: Origin, keys: &mut Path) -> Option<&'a Node> {
    if node.as_scalar().is_some() {
        return (node.origin == origin).then_some(node);
    }
    let in_entries = node.entries().iter().find_map(|entry| {
        let found = scalar_at(&entry.value, origin, keys)?;
        keys.insert(0, entry.key.text.clone());
        Some(found)
    });
    in_entries.or_else(|| node.items().iter().find_map(|item| scalar_at(item, origin, keys)))
}

/// 0 if no part of `value` shows in `text`, 1 if one does, and 2 if one is the same, plus one for
/// each last key that its `path` shares with `keys`.
fn match_score(value: &Json, path: &mut Path, text: &str, keys: &[Text]) -> usize {
    let own = match value {
        Json::Array(items) => {
            return items.iter().map(|item| match_score(item, path, text, keys)).max().unwrap_or(0);
        }
        Json::Object(entries) => {
            let rate = |(key, value): (&String, &Json)| {
                path.push(key.into());
                let rating = match_score(value, path, text, keys);
                path.pop();
                rating
            };
            return entries.iter().map(rate).max().unwrap_or(0);
        }
        Json::String(own) => own.clone(),
        other => other.to_string(),
    };
    if own == text || value.as_f64().is_some_and(|number| text.parse() == Ok(number)) {
        return 2 + path.iter().rev().zip(keys.iter().rev()).take_while(|(a, b)| a == b).count();
    }
    usize::from(!own.is_empty() && text.contains(&own))
}
