//! The placeholders of the Vault plugin, which pass through for review.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::kube::manifest::Resource;
use crate::yaml::{At, Node};

/// This is their name among an object's placeholders.
pub const NAME: &str = "<vault>";
/// On an object with this annotation, any `<key>` is a placeholder.
const PATH: &str = "avp.kubernetes.io/path";
const IGNORE: &str = "avp.kubernetes.io/ignore";

/// Notes on the object that it is unfit to apply, if it has a placeholder.
pub fn mark(object: &mut Resource) {
    if object.annotation(IGNORE).is_some_and(|flag| flag.text() == "true") {
        return;
    }
    let start = if object.annotation(PATH).is_some() { "<" } else { "<path:" };
    let holds = |text: &str| text.split_once(start).is_some_and(|(_, rest)| rest.contains('>'));
    let is_secret = object.is_secret();
    let found = find(&object.root, &|text| holds(text) || (is_secret && holds(&decoded(text))));
    let origin = found.map(|node| node.origin);
    object.lineage.placeholders.extend(origin.map(|origin| At::new(NAME.into(), origin)));
}

/// Whether a Secret's value, in base64 or not, is one placeholder and nothing else.
pub fn is_whole_value(value: &str) -> bool {
    let is_one = |text: &str| {
        let inner = text.trim_end().strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
        inner.is_some_and(|inner| !inner.contains(['<', '>', '\n']))
    };
    is_one(value) || is_one(&decoded(value))
}

fn decoded(text: &str) -> String {
    String::from_utf8(BASE64_STANDARD.decode(text).unwrap_or_default()).unwrap_or_default()
}

fn find<'a>(node: &'a Node, holds: &dyn Fn(&str) -> bool) -> Option<&'a Node> {
    if holds(node.text()) { Some(node) } else { node.children().find_map(|it| find(it, holds)) }
}
