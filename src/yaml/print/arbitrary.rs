//! Random text and trees, for property tests.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::diagnostic::{Origin, Sources};
use crate::yaml::{Entry, Map, Node, Tag, parse_one, typing};

/// Every run tries the same cases. `PROPTEST_CASES` asks for more.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[track_caller]
pub fn parse(text: &str) -> Node {
    let source = Sources::default().add_file("t".into(), text.into());
    parse_one(&source).unwrap_or_else(|error| panic!("{error}: {text:?}"))
}

/// Text made of the pieces that mean something to YAML. Some is long enough to be folded, or too
/// long for a simple key.
pub fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &str = " ¦  ¦\n¦\n\n¦\t¦\r¦\r\n¦:¦: ¦#¦ #¦-¦- ¦---¦...¦?¦|¦>¦'¦\"¦\\¦{¦}¦[¦,¦&¦*¦!¦%¦@¦`¦~¦=¦\
        <<¦<<<<<<<¦a¦y¦No¦on¦null¦true¦0¦1¦30¦0x¦0o¦0b¦e¦E¦.¦_¦+¦.inf¦.nan¦2031-04-05¦T¦Z¦é¦🍞¦\0¦\
        \u{7f}¦\u{85}¦\u{a0}¦\u{2028}¦\u{feff}";
    let piece = prop_oneof![
        20 => prop::sample::select(PIECES.split('¦').collect::<Vec<_>>()).prop_map(String::from),
        2 => (70..90usize).prop_map(|length| "a bc ".repeat(18)[..length].into()),
        1 => prop_oneof![120..130usize, 995..1030usize].prop_map(|length| "k".repeat(length)),
    ];
    prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

pub fn typed_node() -> impl Strategy<Value = Node> {
    const AT: Origin = Origin::UNKNOWN;
    let number = |text: String| typing::as_kubernetes(&parse(&text)).unwrap();
    let scalar = prop_oneof![
        6 => awkward_text().prop_map(|text| Node::string(text, AT)),
        1 => any::<i64>().prop_map(move |value| number(value.to_string())),
        1 => prop::num::f64::NORMAL.prop_map(move |value| number(format!("{value:e}"))),
        1 => any::<bool>().prop_map(|value| Node::bool(value, AT)),
        1 => Just(Node::plain("null", Tag::Null, AT)),
    ];
    scalar.prop_recursive(3, 24, 4, |inner| {
        let map = |entries: BTreeMap<String, Node>| {
            let entries = entries.into_iter().map(|(key, value)| Entry::new(key, value));
            Node::map(entries.collect::<Map>(), AT)
        };
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4)
                .prop_map(|items| Node::seq(items.into(), AT)),
            prop::collection::btree_map(awkward_text(), inner, 0..4).prop_map(map),
        ]
    })
}
