//! Nodes, as the rule for secrets reads and masks them.

use std::borrow::Cow;

use super::{Node, Value, json};
use crate::sensitive::Tree;

impl Tree for Node {
    fn scalar(&self) -> Option<Cow<'_, str>> {
        self.as_scalar().filter(|_| !self.is_null()).map(|scalar| scalar.text.as_str().into())
    }

    fn children(&self) -> impl Iterator<Item = (Option<&str>, &Self)> {
        let entries = self.entries().iter().map(|it| (Some(it.key.text.as_str()), &it.value));
        entries.chain(self.items().iter().map(|item| (None, item)))
    }

    fn child_mut(&mut self, at: usize) -> &mut Self {
        match &mut self.value {
            Value::Seq { items, .. } => &mut items.make_mut()[at],
            Value::Map { entries, .. } => &mut entries.make_mut()[at].value,
            Value::Scalar(_) => unreachable!("a scalar has no children"),
        }
    }

    fn set_text(&mut self, text: String) {
        *self = Self::string(text, self.origin);
    }

    fn to_json(&self) -> String {
        json::to_string(self, json::Options::default())
    }

    fn field(&self, key: &str) -> Option<&Self> {
        self.get(key)
    }
}
