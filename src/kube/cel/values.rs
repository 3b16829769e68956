//! Nodes as CEL values. A map is read in place, so a rule pays only for the fields that it reads.

use std::sync::OnceLock;

use cel::ExecutionError;
use cel::common::traits::{self, Container, Indexer, Iterable, Sizer};
use cel::common::types::{self, CelBool, CelDouble, CelInt, CelList, CelNull, CelString, Type};
use cel::common::value::{CowVal, Val};

use super::steps::{LAST_READ, spend};
use crate::diagnostic::Origin;
use crate::yaml::{Entry, Node, Number, Tag};

/// Scanning this many keys costs about as much as one step.
const KEYS_PER_STEP: usize = 128;

/// `named_at` is given for a part of the object, and not for a var.
pub fn of<'v>(node: &'v Node, named_at: Option<Origin>) -> Box<dyn Val + 'v> {
    match (node.tag(), node.as_seq()) {
        (None, None) => Box::new(Fields { node, named_at, keys: OnceLock::new() }),
        (None, Some(items)) => {
            let item = |item: &'v Node| of(item, named_at.map(|_| item.origin));
            Box::new(CelList::from(items.iter().map(item).collect::<Vec<_>>()))
        }
        (Some(Tag::Null), _) => Box::new(CelNull),
        (Some(Tag::Bool), _) => Box::new(CelBool::from(node.text().eq_ignore_ascii_case("true"))),
        (Some(Tag::Int | Tag::Float), _) => match Number::parse(node.text()) {
            Some(Number::Int(whole)) if i64::try_from(whole).is_ok() => {
                Box::new(CelInt::from(whole as i64))
            }
            number => Box::new(CelDouble::from(number.map_or(f64::NAN, Number::as_f64))),
        },
        (Some(_), _) => Box::new(CelString::from(node.text())),
    }
}

#[derive(Debug)]
struct Fields<'v> {
    node: &'v Node,
    named_at: Option<Origin>,
    keys: OnceLock<Vec<CelString<'v>>>,
}

impl<'v> Fields<'v> {
    /// The server drops an object's null fields, so a rule does not see them either.
    fn entries(&self) -> impl Iterator<Item = &'v Entry> + use<'v> {
        let is_var = self.named_at.is_none();
        self.node.entries().iter().filter(move |entry| is_var || !entry.value.is_null())
    }

    fn find(&self, key: &dyn Val) -> Result<Option<&'v Entry>, ExecutionError> {
        spend(self.node.entries().len() / KEYS_PER_STEP)?;
        let key = key.downcast_ref::<CelString>();
        let found = key.and_then(|key| self.entries().find(|entry| entry.key.text == key.inner()));
        if let Some(named_at) = self.named_at {
            LAST_READ.set(match found {
                Some(entry) if entry.value.tag().is_some() => entry.value.origin,
                Some(entry) => entry.key.origin,
                None => named_at,
            });
        }
        Ok(found)
    }
}

impl<'v> Val for Fields<'v> {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        &types::MAP_TYPE
    }

    fn as_container(&self) -> Option<&dyn Container> {
        Some(self)
    }

    fn as_indexer<'b, 'w>(&'b self) -> Option<&'b (dyn Indexer + 'w)>
    where
        Self: 'w,
    {
        Some(self)
    }

    fn as_iterable<'b, 'w>(&'b self) -> Option<&'b (dyn Iterable + 'w)>
    where
        Self: 'w,
    {
        Some(self)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(self)
    }

    fn clone_as_boxed<'w>(&self) -> Box<dyn Val + 'w>
    where
        Self: 'w,
    {
        of(self.node, self.named_at)
    }
}

impl Container for Fields<'_> {
    fn contains(&self, key: &dyn Val) -> Result<bool, ExecutionError> {
        Ok(self.find(key)?.is_some())
    }
}

impl Sizer for Fields<'_> {
    fn size(&self) -> CelInt {
        CelInt::from(self.entries().count() as i64)
    }
}

impl Indexer for Fields<'_> {
    fn get<'b, 'w>(&'b self, key: &dyn Val) -> Result<CowVal<'b, 'w>, ExecutionError>
    where
        Self: 'w,
    {
        let name = key.downcast_ref::<CelString>().map_or("\0", |key| key.inner());
        let entry = self.find(key)?.ok_or_else(|| ExecutionError::no_such_key(name))?;
        let value = of(&entry.value, self.named_at.map(|_| entry.key.origin));
        spend(super::functions::weight(value.as_ref()))?;
        Ok(CowVal::Owned(value))
    }

    fn steal<'w>(self: Box<Self>, key: &dyn Val) -> Result<Box<dyn Val + 'w>, ExecutionError>
    where
        Self: 'w,
    {
        self.get(key).map(CowVal::into_owned)
    }
}

impl Iterable for Fields<'_> {
    fn iter<'b, 'w>(&'b self) -> Box<dyn traits::Iterator<'b, 'w> + 'b>
    where
        Self: 'w,
    {
        let keys =
            || self.entries().map(|entry| CelString::from(entry.key.text.as_str())).collect();
        Box::new(Keys(self.keys.get_or_init(keys).iter()))
    }
}

struct Keys<'b, 'v>(std::slice::Iter<'b, CelString<'v>>);

impl<'b, 'v: 'w, 'w> traits::Iterator<'b, 'w> for Keys<'b, 'v> {
    fn next(&mut self) -> Option<&'b (dyn Val + 'w)> {
        self.0.next().map(|key| key as &dyn Val)
    }
}
