//! Which item of an old list is which item of a new one.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::kube::schema::Shape;
use crate::yaml::{Node, Text, json};

/// Fields that name an item, for lists with no merge key: custom resources, alerts, dashboards.
const NAMES: [&str; 6] = ["name", "alert", "record", "job_name", "id", "key"];

pub struct Alignment {
    /// For each new item, the old one that it continues.
    pub former: Vec<Option<usize>>,
    /// For each old and each new item, its key as in `name=web`, if the list has keys.
    pub labels: Option<[Vec<Text>; 2]>,
}

impl Alignment {
    /// Matches items by their merge keys, or by a field that names them, or else by their content.
    pub fn of(old: &[Node], new: &[Node], shape: Option<Shape>) -> Self {
        let merge_keys = shape.and_then(Shape::merge_keys).filter(|keys| !keys.is_empty());
        let mut candidates = merge_keys.into_iter().chain(NAMES.map(|name| vec![name]));
        match candidates.find_map(|keys| Some([labels(old, &keys)?, labels(new, &keys)?])) {
            Some(labels) => Self::by_label(labels),
            None => Self { former: by_content(old, new), labels: None },
        }
    }

    /// No two items of one side may have the same label.
    pub fn by_label(labels: [Vec<Text>; 2]) -> Self {
        let places: FxHashMap<&Text, usize> = labels[0].iter().zip(0..).collect();
        let former = labels[1].iter().map(|label| places.get(label).copied()).collect();
        Self { former, labels: Some(labels) }
    }

    pub fn by_position(length: usize) -> Self {
        Self { former: (0..length).map(Some).collect(), labels: None }
    }
}

/// `None` unless each item has the first key, and no two have the same keys.
fn labels(items: &[Node], keys: &[&str]) -> Option<Vec<Text>> {
    let label = |item: &Node| {
        item.get(keys[0])?.as_scalar()?;
        // TCP is what a port without a protocol has.
        let given = keys.iter().filter_map(|key| Some((*key, item.get(key)?.text())));
        let parts = given.filter(|part| *part != ("protocol", "TCP"));
        Some(
            parts.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",").into(),
        )
    };
    let labels: Vec<Text> = items.iter().map(label).collect::<Option<_>>()?;
    (labels.iter().collect::<FxHashSet<_>>().len() == labels.len()).then_some(labels)
}

/// Equal items first; between them, items that look alike; between those, runs of one length.
fn by_content(old: &[Node], new: &[Node]) -> Vec<Option<usize>> {
    let prints = [old, new].map(|items| items.iter().map(fingerprint).collect::<Vec<_>>());
    if let Some(former) = permutation(&prints[0], &prints[1]) {
        return former;
    }
    let looks = [old, new].map(|items| items.iter().map(likeness).collect::<Vec<_>>());
    let mut former = vec![None; new.len()];
    for gap in link(&prints, [0..old.len(), 0..new.len()], &mut former) {
        for [from, to] in link(&looks, gap, &mut former) {
            if from.len() == to.len() {
                from.zip(to).for_each(|(from, to)| former[to] = Some(from));
            }
        }
    }
    former
}

fn permutation(old: &[String], new: &[String]) -> Option<Vec<Option<usize>>> {
    let mut places: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    old.iter().enumerate().rev().for_each(|(at, print)| places.entry(print).or_default().push(at));
    let take = |print: &String| places.get_mut(print.as_str())?.pop().map(Some);
    new.iter().map(take).collect::<Option<_>>().filter(|_| old.len() == new.len())
}

/// Links the items in the two ranges that have equal keys in one order. Returns the runs between
/// them that have items on both sides.
fn link(
    [old, new]: &[Vec<String>; 2],
    [from, to]: [Range<usize>; 2],
    former: &mut [Option<usize>],
) -> Vec<[Range<usize>; 2]> {
    let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
    let mut gaps = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old[from.clone()], &new[to.clone()]) {
        let (tag, old, new) = operation.as_tag_tuple();
        let (old, new) = (shift(old, from.start), shift(new, to.start));
        match tag {
            DiffTag::Equal => old.zip(new).for_each(|(from, to)| former[to] = Some(from)),
            DiffTag::Replace => gaps.push([old, new]),
            DiffTag::Delete | DiffTag::Insert => {}
        }
    }
    gaps
}

/// What stays when an item is edited: the flag of `--flag=value`, or what names a map.
fn likeness(item: &Node) -> String {
    let mut naming = NAMES.iter().chain(&["title", "host", "path", "resources"]);
    match naming.find_map(|name| item.get(name)) {
        Some(name) => fingerprint(name),
        None => item.text().split('=').next().unwrap_or_default().to_owned(),
    }
}

/// A text that is equal for equal data, whatever the order of its keys.
pub fn fingerprint(node: &Node) -> String {
    json::to_string(node, json::Options::default())
}
