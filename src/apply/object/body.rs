//! An object's JSON, as text while nobody looks at it. That takes a tenth of a tree's memory.

use std::borrow::Cow;
use std::cell::OnceCell;

use serde_json::Value;

/// A body holds its text, its tree, or both. `Deref` keeps the tree until the next `pack`.
#[derive(Clone)]
pub struct Body<'a> {
    text: Option<Cow<'a, str>>,
    tree: OnceCell<Value>,
}

impl<'a> Body<'a> {
    /// `text` must be JSON.
    pub fn of_text(text: &'a str) -> Self {
        Self { text: Some(text.into()), tree: OnceCell::new() }
    }

    fn parse(&self) -> Value {
        self.text.as_deref().and_then(|text| text.parse().ok()).unwrap_or_default()
    }

    /// Gives the tree without keeping it.
    pub fn peek(&self) -> Cow<'_, Value> {
        self.tree.get().map_or_else(|| Cow::Owned(self.parse()), Cow::Borrowed)
    }

    pub fn to_mut(&mut self) -> &mut Value {
        self.tree.get_or_init(|| self.parse());
        self.text = None;
        self.tree.get_mut().expect("it was parsed just now")
    }

    pub fn pack(&mut self) {
        if let Some(tree) = self.tree.take() {
            self.text.get_or_insert_with(|| tree.to_string().into());
        }
    }
}

impl From<Value> for Body<'_> {
    fn from(tree: Value) -> Self {
        Self { text: None, tree: tree.into() }
    }
}

impl std::ops::Deref for Body<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.tree.get_or_init(|| self.parse())
    }
}
