//! Strategic merge of the lists that have merge keys.
//!
//! With one key, the patch's items come first. With several, its new items come first and the rest
//! keep their places. kustomize has odd answers when items lack a key; they are kept, because a
//! repository's output must not change, and `merge_loss` finds those that lose something.

use rustc_hash::{FxHashMap, FxHashSet};

use super::merge::{DIRECTIVE, Directive, Merger, Outcome};
use super::write::expect;
use crate::diagnostic::Result;
use crate::kube::schema::Shape;
use crate::yaml::{Kind, Node, Text};

/// An item's values for the merge keys; empty where it has none.
type Identity = Vec<Text>;

fn identity(item: &Node, keys: &[&str]) -> Identity {
    keys.iter().map(|key| item.text_of(key).into()).collect()
}

impl<'a> Merger<'a> {
    pub(super) fn lists(
        &self,
        old: Option<&Node>,
        patch: Option<&Node>,
        keys: &[&str],
        shape: Option<Shape<'a>>,
    ) -> Result<Outcome> {
        let Some(template) = old.or(patch) else { return Ok(Outcome::Gone) };
        let mut changes: Vec<&Node> = patch.map_or(&[][..], Node::items).iter().collect();
        let mut directive = None;
        // In a list that is added to an old map, kustomize takes the directive for an item.
        if let Some(marker) = changes.iter().copied().find(|item| item.get(DIRECTIVE).is_some())
            && marker.entries().len() == 1
            && (old.is_some()
                || self.in_new_content
                || (keys.is_empty() && marker.text_of(DIRECTIVE) != "delete"))
        {
            directive = Directive::of(marker)?;
            changes.retain(|item| {
                item.text_of(DIRECTIVE) != marker.text_of(DIRECTIVE) && !item.is_void()
            });
        }
        let existing = match directive {
            Some(Directive::Delete) => return Ok(Outcome::Gone),
            Some(Directive::Replace) => None,
            _ => old.map(Node::items),
        };
        let items = match keys {
            [] => by_value(existing.unwrap_or_default(), &changes)?,
            _ => self.by_key(existing, &changes, keys, shape)?,
        };
        let mut list = Node::seq(items.into(), template.origin);
        list.set_flow(template.is_flow() && !template.is_void());
        Ok(Outcome::New(list))
    }

    /// With no `existing` list, the patch's own items stand in for it.
    fn by_key(
        &self,
        existing: Option<&[Node]>,
        changes: &[&Node],
        keys: &[&str],
        shape: Option<Shape<'a>>,
    ) -> Result<Vec<Node>> {
        let mut old: Vec<Node> =
            existing.map_or_else(|| changes.iter().copied().cloned().collect(), <[Node]>::to_vec);
        old.iter().try_for_each(|item| expect(item, Kind::Map))?;
        let mut seen = FxHashSet::default();
        let everything = changes.iter().copied().chain(&old);
        let mut identities: Vec<Identity> = everything
            .map(|item| identity(item, keys))
            .filter(|id| seen.insert(id.clone()))
            .collect();
        // A key that no item has does not count, unless none has any.
        let in_use = |at: &usize| identities.iter().any(|id| !id[*at].is_empty());
        let mut used: Vec<usize> = (0..keys.len()).filter(in_use).collect();
        if used.is_empty() {
            used.extend(0..keys.len());
        }
        let is_regular = identities.iter().all(|id| used.iter().all(|at| !id[*at].is_empty()));
        if !is_regular && keys.len() > 1 {
            complete_each_other(&mut identities);
        }
        identities.iter_mut().for_each(|id| *id = used.iter().map(|at| id[*at].clone()).collect());
        let all_keys = keys;
        let keys: &[&str] = &used.iter().map(|at| keys[*at]).collect::<Vec<_>>();

        let merge_item =
            |old: Option<&Node>, change: Option<&Node>| -> Result<Option<(Node, bool)>> {
                let old = old.filter(|_| existing.is_some());
                let replaces = change.is_some_and(|change| change.text_of(DIRECTIVE) == "replace");
                let merged =
                    self.merge(old, change, shape)?.or_keep(old).filter(|item| !item.is_void());
                // The old item outlives a `$patch: replace` in one of the patch's items.
                Ok(merged.map(|item| (item, old.is_none() || !replaces)))
            };
        let given = (existing.unwrap_or_default(), changes);
        if is_regular {
            let merged = all_keyed(&old, changes, &identities, keys, merge_item)?;
            // An item that is repeated, or that the patch replaces, stays as it was.
            let may_be_odd = !changes.is_empty()
                && existing.is_some()
                && (has_repeats(&old, keys)
                    || changes.iter().any(|it| it.text_of(DIRECTIVE) == "replace"));
            return if may_be_odd {
                self.audited(merged, given, all_keys, shape)
            } else {
                Ok(merged)
            };
        }

        let mut changes: Vec<Node> = changes.iter().copied().cloned().collect();
        let mut merged = Vec::new();
        for id in &identities {
            let is_it = |item: &Node| has_identity(item, keys, id);
            let at = old.iter().position(is_it);
            let source = if existing.is_some() { &mut changes } else { &mut old };
            let change = source.iter_mut().find(|item| is_it(item)).map(|item| {
                // A directive is used up, even if the item's turn comes twice.
                let change = item.clone();
                item.remove(DIRECTIVE);
                change
            });
            match merge_item(at.map(|at| &old[at]), change.as_ref())? {
                Some((item, in_place)) => {
                    if let Some(at) = at.filter(|_| in_place) {
                        old[at] = item.clone();
                    }
                    put(&mut merged, keys, id, Some(item));
                }
                None => put(&mut old, keys, id, None),
            }
        }
        for item in old.into_iter().filter(|item| !item.is_void()) {
            let id: Identity = keys
                .iter()
                .filter_map(|key| item.get(key))
                .map(|value| value.text().into())
                .collect();
            if id.is_empty() {
                merged.clear();
                merged.push(item);
                continue;
            }
            if id.len() < keys.len() {
                merged.push(item.clone());
            }
            if keys.len() > 1 {
                put(&mut merged, keys, &id, None);
            }
            put(&mut merged, keys, &id, Some(item));
        }
        self.audited(merged, given, all_keys, shape)
    }
}

fn has_repeats(items: &[Node], keys: &[&str]) -> bool {
    let mut seen = FxHashSet::default();
    items.len() > 1 && !items.iter().all(|item| seen.insert(identity(item, keys)))
}

fn by_value(old: &[Node], changes: &[&Node]) -> Result<Vec<Node>> {
    let mut seen = FxHashSet::default();
    let everything = || changes.iter().copied().chain(old).filter(|item| !item.is_void());
    everything().try_for_each(|item| expect(item, Kind::Scalar))?;
    Ok(everything().filter(|item| seen.insert(item.text())).cloned().collect())
}

/// The usual case, in linear time. Of repeated old items the last is kept, unpatched.
fn all_keyed(
    old: &[Node],
    changes: &[&Node],
    identities: &[Identity],
    keys: &[&str],
    merge_item: impl Fn(Option<&Node>, Option<&Node>) -> Result<Option<(Node, bool)>>,
) -> Result<Vec<Node>> {
    let mut spans: FxHashMap<Identity, (usize, usize)> = FxHashMap::default();
    for (at, item) in old.iter().enumerate() {
        spans.entry(identity(item, keys)).or_insert((at, at)).1 = at;
    }
    let change_of: FxHashMap<Identity, &Node> =
        changes.iter().rev().map(|item| (identity(item, keys), *item)).collect();
    let mut merged = Vec::with_capacity(identities.len());
    for id in identities {
        let span = spans.get(id).copied();
        if let Some((item, in_place)) =
            merge_item(span.map(|(first, _)| &old[first]), change_of.get(id).copied())?
        {
            let outlived = span.filter(|(first, last)| first != last || !in_place);
            merged.push((
                span.map(|(_, last)| last),
                outlived.map_or(item, |(_, last)| old[last].clone()),
            ));
        }
    }
    if keys.len() > 1 {
        merged.sort_by_key(|(old_place, _)| *old_place);
    }
    Ok(merged.into_iter().map(|(_, item)| item).collect())
}

/// Identities that agree wherever both have a value become one: port 80 is port 80/TCP.
fn complete_each_other(identities: &mut [Identity]) {
    for first in 0..identities.len() {
        let own = identities[first].clone();
        for second in 0..identities.len() {
            let pairs = || own.iter().zip(&identities[second]);
            if pairs().any(|(a, b)| a == b)
                && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty())
            {
                let union: Identity =
                    pairs().map(|(a, b)| if a.is_empty() { b } else { a }.clone()).collect();
                identities[first] = union.clone();
                identities[second] = union;
            }
        }
    }
}

/// Keys for which the identity has no value do not count, unless it has none at all.
fn has_identity(item: &Node, keys: &[&str], id: &Identity) -> bool {
    let is_blank = id.iter().all(Text::is_empty);
    let mut tests = keys.iter().zip(id).filter(|(_, value)| is_blank || !value.is_empty());
    tests.all(|(key, value)| item.get(key).is_some_and(|field| field.text() == value))
}

/// Puts `item` in the place of each match, or at the end; with no item, removes them. An empty
/// value matches any, so long as the key is there.
fn put(list: &mut Vec<Node>, keys: &[&str], id: &Identity, item: Option<Node>) {
    let matches = |old: &Node| {
        keys.iter().zip(id).all(|(key, value)| {
            old.get(key).is_some_and(|field| value.is_empty() || field.text() == value)
        })
    };
    list.retain(|old| !old.is_void() && (item.is_some() || !matches(old)));
    let Some(item) = item else { return };
    if !list.iter().any(matches) {
        return list.push(item);
    }
    list.iter_mut().filter(|old| matches(old)).for_each(|old| *old = item.clone());
}
