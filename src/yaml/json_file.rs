//! JSON that a user wrote. The tree is the one that the YAML parser would give: each node has its
//! line, numbers keep their spelling, and a repeated key is still there to be refused.

use super::typing::resolve;
use super::{Entry, Key, Node, Scalar, Style, Tag, Text, Value, json};
use crate::diagnostic::{Origin, Result, Source};

/// Unlike YAML, this takes a character that is escaped as a surrogate pair, and a key of any length.
pub fn parse_json_file(source: &Source) -> Result<Node> {
    // serde_json checks the syntax and bounds the depth, but it knows no positions.
    json::parse(&source.text, source.origin(0))?;
    Ok(Cursor { source, rest: &source.text }.node())
}

/// A place in valid JSON.
struct Cursor<'a> {
    source: &'a Source,
    rest: &'a str,
}

impl Cursor<'_> {
    fn next_token(&mut self) -> Origin {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        self.source.origin(self.source.text.len() - self.rest.len())
    }

    fn takes(&mut self, bracket: char) -> bool {
        self.next_token();
        self.rest.strip_prefix(bracket).map(|rest| self.rest = rest).is_some()
    }

    fn node(&mut self) -> Node {
        let origin = self.next_token();
        if self.takes('[') {
            let items = std::iter::from_fn(|| (!self.takes(']')).then(|| self.node())).collect();
            Node { value: Value::Seq { items, flow: true }, origin }
        } else if self.takes('{') {
            let entries = std::iter::from_fn(|| (!self.takes('}')).then(|| self.entry())).collect();
            Node { value: Value::Map { entries, flow: true }, origin }
        } else if self.rest.starts_with('"') {
            Scalar::new(self.string(), Tag::Str, Style::Double).at(origin)
        } else {
            let end = self.rest.find([' ', '\t', '\r', '\n', ',', ']', '}']);
            let (text, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
            self.rest = rest;
            Node::plain(text, resolve(text), origin)
        }
    }

    fn entry(&mut self) -> Entry {
        let origin = self.next_token();
        let key = Key { style: Style::Double, ..Key::new(self.string(), origin) };
        Entry { key, value: self.node() }
    }

    fn string(&mut self) -> Text {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        let text = strings.next().and_then(Result::ok).expect("the syntax has been checked");
        self.rest = &self.rest[strings.byte_offset()..];
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::diagnostic::Sources;
    use crate::yaml::parse_one;
    use crate::yaml::print::arbitrary::{seeded, typed_node};
    use crate::yaml::typing::as_kubernetes;

    #[test]
    fn each_node_has_the_place_and_the_text_that_the_yaml_parser_gives_it() {
        fn places(node: &Node) -> Vec<(u32, String)> {
            let keys =
                node.entries().iter().map(|it| (it.key.origin.offset, it.key.text.to_string()));
            let own = (node.origin.offset, node.text().to_owned());
            keys.chain([own]).chain(node.children().flat_map(places)).collect()
        }
        let text = "{\"a\": [1.10, -0,{}, [], null],\r\n \"a\":{\"y\":\"\\\"]\"}, \"\": true}\n";
        let source = Sources::default().add_file(String::new(), text.into());
        assert_eq!(
            places(&parse_json_file(&source).unwrap()),
            places(&parse_one(&source).unwrap())
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn printed_json_reads_back(node in typed_node(), indented: bool) {
            let text = json::to_string(&node, json::Options { indented, floats_only: false });
            let source = Sources::default().add_file(String::new(), text);
            prop_assert_eq!(as_kubernetes(&parse_json_file(&source).unwrap()).unwrap(), node);
        }
    }
}
