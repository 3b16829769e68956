//! helmfile's several ways of laying one tree over another.

use crate::yaml::{Entry, Kind, Node, Tag};

/// The keys of both maps, with `combine` deciding those that both have. Otherwise `new`.
fn by_key(old: &Node, new: &Node, combine: impl Fn(&str, &Node, &Node) -> Node) -> Node {
    let (Some(olds), Some(news)) = (old.as_map(), new.as_map()) else { return new.clone() };
    let finder = olds.finder();
    let combined = news.iter().map(|Entry { key, value }| Entry {
        key: key.clone(),
        value: finder.get(&key.text).map_or(value.clone(), |old| combine(&key.text, old, value)),
    });
    Node::map(olds.overlaid(&combined.collect()), new.origin.or(old.origin))
}

/// The entries of one `values` list: maps merge, and anything else replaces, null too.
pub fn overwrite(old: &Node, new: &Node) -> Node {
    by_key(old, new, |_, old, new| overwrite(old, new))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lists {
    /// A list replaces another, unless it has a null to say "keep this item".
    Replace,
    ByPosition,
}

/// One source of state values over another: null keeps what is there.
pub fn layer(old: &Node, new: &Node, lists: Lists) -> Node {
    let merges_items = || lists == Lists::ByPosition || new.items().iter().any(Node::is_null);
    match (old.as_seq(), new.as_seq()) {
        _ if new.is_null() => old.clone(),
        (Some(olds), Some(news)) if merges_items() => {
            let item = |at: usize| match (olds.get(at), news.get(at)) {
                (Some(old), Some(new)) if new.as_seq().is_none() => Some(layer(old, new, lists)),
                (old, new) => new.or(old).cloned(),
            };
            Node::seq((0..).map_while(item).collect(), new.origin)
        }
        _ => by_key(old, new, |_, old, new| layer(old, new, lists)),
    }
}

/// How two pieces of a helmfile came to meet.
#[derive(Clone, Copy, PartialEq)]
pub enum MergeKind {
    /// Parts of a file: a later list replaces an earlier one.
    Parts,
    /// Documents of a part, or a release and its template: lists are joined.
    Documents,
    /// Bases merge as documents do, and environments of one name are merged too.
    Bases,
}

/// Fields of a helmfile. As in Go, an empty or false one counts as not set.
pub fn fields(old: &Node, new: &Node, merge_kind: MergeKind) -> Node {
    by_key(old, new, |key, old, new| match (key, new.kind()) {
        _ if is_unset(new) => old.clone(),
        ("environments", _) if merge_kind == MergeKind::Bases => {
            by_key(old, new, |_, a, b| environment(a, b))
        }
        ("environments" | "templates" | "labels" | "commonLabels", _) => {
            by_key(old, new, |_, _, new| new.clone())
        }
        (_, Kind::Seq) if merge_kind != MergeKind::Parts => joined(old, new),
        _ => fields(old, new, merge_kind),
    })
}

fn is_unset(node: &Node) -> bool {
    match node.tag() {
        Some(Tag::Bool) => node.text().eq_ignore_ascii_case("false"),
        Some(Tag::Str) => node.text().is_empty(),
        _ => node.is_void(),
    }
}

fn joined(first: &Node, second: &Node) -> Node {
    Node::seq(first.items().iter().chain(second.items()).cloned().collect(), second.origin)
}

/// Under `fallback` the first entry wins, so the later layer's go first.
fn environment(old: &Node, new: &Node) -> Node {
    if new.is_null() {
        return old.clone();
    }
    let mut merged = fields(old, new, MergeKind::Documents);
    if merged.text_of("mergeStrategy") == "fallback"
        && let (Some(olds), Some(news), Some(values)) =
            (old.get("values"), new.get("values"), merged.get_mut("values"))
    {
        *values = joined(news, olds);
    }
    merged
}
