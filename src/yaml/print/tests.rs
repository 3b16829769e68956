//! What is printed reads back equal.

use proptest::prelude::*;

use super::{Layout, to_string};
use crate::yaml::print::arbitrary::{parse, seeded, typed_node};
use crate::yaml::{Entry, Node, Tag, json, typing};

/// Numbers are left as they are written, so only their spelling is made the same.
fn as_yaml_1_2(node: &Node) -> Node {
    let respell = &|node: &Node| match node.tag() {
        Some(Tag::Int | Tag::Float) => typing::as_kubernetes(node).unwrap(),
        Some(_) => node.clone(),
        None => as_yaml_1_2(node),
    };
    let copy = node.with_children(|child| Ok::<_, ()>(Some(respell(child)))).unwrap();
    assert!(node.entries().iter().all(|entry| entry.key.is_string));
    copy.unwrap_or_else(|| node.clone())
}

fn object() -> impl Strategy<Value = Node> {
    typed_node().prop_map(|node| {
        Node::map([Entry::new("spec", node)].into_iter().collect(), Default::default())
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn our_layouts_read_back_as_yaml_1_1_and_1_2(object in object()) {
        for layout in [Layout::Review, Layout::Unsorted] {
            let text = to_string(&object, layout);
            let parsed = parse(&text);
            prop_assert_eq!(&typing::as_kubernetes(&parsed).unwrap(), &object, "{}", text);
            prop_assert_eq!(&as_yaml_1_2(&parsed), &object, "{}", text);
            prop_assert!(!text.contains('\r'));
            prop_assert!(!text.lines().any(|line| line.starts_with("<<<<<<<")));
        }
    }

    #[test]
    fn gos_layouts_read_back(object in object()) {
        for layout in [Layout::Kustomize, Layout::Indented].into_iter().filter(|it| !it.garbles(&object)) {
            let text = to_string(&object, layout);
            prop_assert_eq!(&typing::as_kubernetes(&parse(&text)).unwrap(), &object, "{}", text);
        }
    }

    #[test]
    fn json_reads_back(object in object(), indented: bool) {
        let text = json::to_string(&object, json::Options { indented, floats_only: false });
        prop_assert_eq!(&json::parse(&text, object.origin).unwrap(), &object, "{}", text);
    }
}
