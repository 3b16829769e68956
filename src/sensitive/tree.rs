//! The view of a tree that masking needs, so that it serves both YAML and JSON.

use std::borrow::Cow;

use serde_json::Value;

/// The renderer's nodes and the applier's JSON.
pub trait Tree: Clone {
    /// The text of a string, a number or a boolean.
    fn scalar(&self) -> Option<Cow<'_, str>>;
    /// A list's items have no key.
    fn children(&self) -> impl Iterator<Item = (Option<&str>, &Self)>;
    /// Panics unless `children` gives that many.
    fn child_mut(&mut self, at: usize) -> &mut Self;
    fn set_text(&mut self, text: String);
    /// A text that is equal for equal data.
    fn to_json(&self) -> String;

    fn field(&self, key: &str) -> Option<&Self> {
        self.children().find(|(own, _)| *own == Some(key)).map(|(_, child)| child)
    }

    fn text_at(&self, key: &str) -> Cow<'_, str> {
        self.field(key).and_then(Self::scalar).unwrap_or_default()
    }
}

impl Tree for Value {
    fn scalar(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::String(text) => Some(text.into()),
            Self::Number(_) | Self::Bool(_) => Some(self.to_string().into()),
            _ => None,
        }
    }

    fn children(&self) -> impl Iterator<Item = (Option<&str>, &Self)> {
        let entries = self.as_object().into_iter().flatten();
        let items = self.as_array().into_iter().flatten().map(|item| (None, item));
        entries.map(|(key, value)| (Some(key.as_str()), value)).chain(items)
    }

    fn child_mut(&mut self, at: usize) -> &mut Self {
        match self {
            Self::Object(entries) => entries.values_mut().nth(at).expect("it has that child"),
            list => &mut list[at],
        }
    }

    fn set_text(&mut self, text: String) {
        *self = text.into();
    }

    fn to_json(&self) -> String {
        self.to_string()
    }
}
