//! A path splits as it was joined, and its two readers, `lookup` and `Matcher`, agree.

use super::read;
use crate::diagnostic::{Origin, Result};
use crate::kube::transform::field_path::{Matcher, Part, lookup, parse, split, split_escaped};
use crate::yaml::{Kind, Node, Text};

const AT: Origin = Origin::UNKNOWN;
const OBJECT: &str = "
a: {b: c, d.e/f: 1, '-': 2, '': 3, z: null}
l: [{name: web, env: [{name: A, value: '1'}, {name: B}]}, {name: a.b, l: [x, 5, null, []]}]
";

/// `text` is the path of a replacement.
pub fn field_path(text: &str) {
    for separator in ['.', '/'] {
        splits_as_joined(text, separator);
    }
    let Ok(path) = parse(split(text), AT) else { return };
    let object = read(OBJECT);
    let mut copy = object.clone();
    let mut matches = Vec::new();
    let count = visit(&mut copy, &path, None, &mut |node| matches.push(node.clone()));
    assert_eq!(copy, object, "a search changes nothing");
    assert!(count.iter().all(|count| *count == matches.len()));

    let found = lookup(&object, &path);
    // `lookup` trims keys and takes `-` for the last item, and `Matcher` does neither.
    let is_common = |part: &Part| match part {
        Part::Key(key) => key.trim() == key && !["", "-"].contains(&key.as_str()),
        part => matches!(part, Part::Index(_)),
    };
    let is_exact = path.iter().all(is_common);
    if is_exact && let Ok(found) = found {
        assert_eq!(matches.first(), found);
    }

    let mark = Node::string("mark", AT);
    let made = visit(&mut copy, &path, Some(Kind::Scalar), &mut |node| *node = mark.clone());
    if is_exact && made.is_ok() && copy != object {
        // What is written below a null or inside a string is not kept.
        assert!(lookup(&copy, &path).ok().flatten().is_none_or(|found| *found == mark));
    }
}

fn visit(
    root: &mut Node,
    path: &[Part],
    create: Option<Kind>,
    edit: &mut dyn FnMut(&mut Node),
) -> Result<usize> {
    let edit = &mut |node: &mut Node| {
        edit(node);
        Ok(())
    };
    Matcher { create, by: AT, edit, parse: &|_| Ok(Node::null(AT)) }.visit(root, path)
}

fn splits_as_joined(text: &str, separator: char) {
    let parts = split_escaped(text, separator);
    let escaped = |part: &Text| part.replace(&separator.to_string(), &format!("\\{separator}"));
    let joined: String = parts.iter().map(|part| format!("{separator}{}", escaped(part))).collect();
    assert_eq!(joined[1..], *text.strip_prefix(separator).unwrap_or(text));
}
