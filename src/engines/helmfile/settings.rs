//! The language of `--state-values-set`, which is simpler than that of Helm's `--set`.

use super::data::empty_map;
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::yaml::{Kind, MAX_DEPTH, Node, Tag};

const MAX_INDEX: usize = 65_536;
const NOWHERE: Origin = Origin::UNKNOWN;

/// The tree that lists such as `a.b=1,c[0]=x` make; `None` if there are none.
pub fn parse_settings(lists: &[String]) -> Result<Option<Node>> {
    let mut root = empty_map();
    for assignment in lists.iter().flat_map(|list| list.split(',')) {
        // Without a `=` the text may be the rest of a password.
        let error = |problem: String| {
            Diagnostic::error(NOWHERE, format!("`--state-values-set` {problem}"))
                .hint("write `a.b=1,c[0]=x`; for a value with a comma, use `--state-values-file`")
        };
        let (path, value) =
            assignment.split_once('=').ok_or_else(|| error("has a part with no `=`".into()))?;
        let keys = path.replace(r"\.", "\0");
        let keys: Vec<&str> = keys.split_terminator('.').collect();
        let slot =
            keys.iter().try_fold(&mut root, |node, key| child(node, &key.replace('\0', ".")));
        *slot
            .filter(|_| (1..MAX_DEPTH / 2).contains(&keys.len()))
            .ok_or_else(|| error(format!("cannot set `{path}`")))? = typed(value);
    }
    Ok((!lists.is_empty()).then_some(root))
}

/// What `key` or `key[index]` names in `node`, made if need be.
fn child<'a>(node: &'a mut Node, key: &str) -> Option<&'a mut Node> {
    let grown = |node: &mut Node, kind| {
        if node.is_null() {
            *node = Node::empty(kind, NOWHERE);
        }
    };
    let indexed = key.strip_suffix(']').and_then(|rest| rest.split_once('['));
    grown(node, Kind::Map);
    let value = node
        .as_map_mut()?
        .get_or_insert_with(indexed.map_or(key, |(key, _)| key), || Node::null(NOWHERE));
    let Some((_, index)) = indexed else { return Some(value) };
    let index = index.parse().ok().filter(|index| *index <= MAX_INDEX)?;
    grown(value, Kind::Seq);
    let items = value.as_seq_mut()?;
    items.extend((items.len()..=index).map(|_| Node::null(NOWHERE)));
    items.make_mut().get_mut(index)
}

fn typed(text: &str) -> Node {
    match (text.to_ascii_lowercase().as_str(), text.parse::<i64>()) {
        (word @ ("true" | "false"), _) => Node::bool(word == "true", NOWHERE),
        ("null", _) => Node::null(NOWHERE),
        (_, Ok(number)) if text == "0" || !text.starts_with('0') => {
            Node::plain(number.to_string(), Tag::Int, NOWHERE)
        }
        _ => Node::string(text, NOWHERE),
    }
}
