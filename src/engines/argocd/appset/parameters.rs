//! What a generator gives. Each value keeps its Go type, which templates can tell, and its line.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::diagnostic::{Diagnostic, Origin, Result, Source};
use crate::engines::gotemplate::{Dict, List, Type, Value, fmt};
use crate::engines::helm::values::{Typing, from_node};
use crate::kube::transform::write::expect;
use crate::yaml::{self, Node, Tag, Text};

#[derive(Clone)]
pub enum Parameter {
    Scalar(Node),
    /// One that has not been through JSON, and so is no float.
    Integer(i64, Origin),
    List {
        items: Rc<[Parameter]>,
        ty: &'static Type,
        origin: Origin,
    },
    Map(Parameters),
}

/// The parameters of one Application, or a map among them.
#[derive(Clone)]
pub struct Parameters {
    entries: Rc<BTreeMap<Text, Parameter>>,
    pub ty: &'static Type,
    pub origin: Origin,
}

impl Parameter {
    pub fn string(text: impl Into<Text>, origin: Origin) -> Self {
        Self::Scalar(Node::string(text, origin))
    }

    pub fn strings(items: impl IntoIterator<Item = Self>, origin: Origin) -> Self {
        Self::List { items: items.into_iter().collect(), ty: &Type::STRINGS, origin }
    }

    /// A typed tree, as Go reads it from JSON.
    pub fn from_json(node: &Node) -> Self {
        match &node.value {
            yaml::Value::Scalar(_) => Self::Scalar(node.clone()),
            yaml::Value::Seq { items, .. } => {
                let items = items.iter().map(Self::from_json).collect();
                Self::List { items, ty: &Type::LIST, origin: node.origin }
            }
            yaml::Value::Map { .. } => Self::Map(Parameters::from_json(node)),
        }
    }

    pub fn origin(&self) -> Origin {
        match self {
            Self::Scalar(Node { origin, .. })
            | Self::Integer(_, origin)
            | Self::List { origin, .. }
            | Self::Map(Parameters { origin, .. }) => *origin,
        }
    }

    pub fn as_string(&self) -> Option<&Node> {
        let Self::Scalar(node) = self else { return None };
        matches!(node.tag(), Some(Tag::Str | Tag::Open | Tag::Timestamp)).then_some(node)
    }

    pub fn to_value(&self) -> Value {
        match self {
            // A typed tree holds no number that this would refuse.
            Self::Scalar(node) => from_node(node, Typing::Typed).unwrap_or_default(),
            Self::Integer(number, _) => Value::int64(*number),
            Self::List { items, ty, .. } => {
                List::new(ty, items.iter().map(Self::to_value).collect()).into()
            }
            Self::Map(map) => {
                let entry = |(key, value): (&Text, &Self)| (key.clone().into(), value.to_value());
                Dict::new(map.ty, map.iter().map(entry).collect()).into()
            }
        }
    }

    /// As Go's `%v` prints it.
    pub fn to_text(&self) -> Text {
        match self.as_string() {
            Some(node) => node.text().into(),
            None => fmt::to_text(&self.to_value()).unwrap_or_default().lossy().into(),
        }
    }

    pub fn as_text(&self) -> Self {
        Self::string(self.to_text(), self.origin())
    }

    fn flatten_into(&self, key: &str, flat: &mut Parameters) {
        match self {
            Self::Map(map) => {
                map.iter().for_each(|(inner, it)| it.flatten_into(&format!("{key}.{inner}"), flat))
            }
            Self::List { items, ty, .. } if **ty == Type::LIST => (items.iter().enumerate())
                .for_each(|(at, item)| item.flatten_into(&format!("{key}.{at}"), flat)),
            _ => flat.insert(key, self.as_text()),
        }
    }
}

impl Parameters {
    pub fn new(origin: Origin) -> Self {
        Self { entries: Rc::default(), ty: &Type::DICT, origin }
    }

    /// Go's `map[string]string`, which Sprig's functions for dicts refuse.
    pub fn of_strings(origin: Origin) -> Self {
        Self { ty: &Type::STRING_DICT, ..Self::new(origin) }
    }

    /// The entries of a typed map; none for anything else.
    pub fn from_json(node: &Node) -> Self {
        let entries = node.entries().iter();
        let entries = entries.map(|it| (it.key.text.clone(), Parameter::from_json(&it.value)));
        Self { entries: Rc::new(entries.collect()), ..Self::new(node.origin) }
    }

    pub fn insert(&mut self, key: impl Into<Text>, value: Parameter) {
        Rc::make_mut(&mut self.entries).insert(key.into(), value);
    }

    /// Puts `inner` under `key`: as a map, or for flat templates as `key.NAME`.
    pub fn nest(&mut self, key: &str, inner: Parameters, is_flat: bool) {
        match is_flat {
            true => inner.iter().for_each(|(it, value)| {
                self.insert(format!("{key}.{it}"), value.clone());
            }),
            false => self.insert(key, Parameter::Map(inner)),
        }
    }

    /// With keys such as `a.b.0`, and strings for values.
    pub fn flattened(&self) -> Self {
        let mut flat = Self::new(self.origin);
        self.iter().for_each(|(key, value)| value.flatten_into(key, &mut flat));
        flat
    }

    /// Maps merge at any depth, and all else of `other` replaces.
    pub fn override_deeply(&mut self, other: &Self) -> Result<()> {
        if *self.ty == Type::STRING_DICT && *other.ty == Type::DICT && !other.is_empty() {
            let message = "Argo CD cannot merge this map into a generator's own map of strings";
            return Err(Diagnostic::error(other.origin, message)
                .related(self.origin, "the map of strings")
                .hint("give these parameters another key, or swap the two generators"));
        }
        for (key, new) in other.iter() {
            match (Rc::make_mut(&mut self.entries).get_mut(key), new) {
                (Some(Parameter::Map(old)), Parameter::Map(new)) => old.override_deeply(new)?,
                _ => self.insert(key.clone(), new.clone()),
            }
        }
        Ok(())
    }
}

impl std::ops::Deref for Parameters {
    type Target = BTreeMap<Text, Parameter>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

/// The maps of a parsed list, which Go also lets be null.
pub fn maps(list: &Node) -> Result<Vec<Parameters>> {
    expect(list, yaml::Kind::Seq)?;
    let map = |item: &Node| match item.is_null() {
        true => Ok(Parameters::new(item.origin)),
        false => expect(item, yaml::Kind::Map).map(|()| Parameters::from_json(item)),
    };
    list.items().iter().map(map).collect()
}

/// The first document of a text, as Argo CD types it.
pub fn parse(source: &Source) -> Result<Option<Node>> {
    let Some(root) = yaml::parse_first(source)? else { return Ok(None) };
    // An object would lose the sign of a zero, which a parameter keeps.
    let mut negative_zeros = Vec::new();
    root.map_scalars(|scalar, origin| {
        let is_one = scalar.tag == Tag::Float
            && scalar.text.parse().map(f64::to_bits) == Ok((-0.0_f64).to_bits());
        negative_zeros.extend(is_one.then_some(origin));
        None
    });
    Ok(Some(yaml::typing::as_kubernetes(&root)?.map_scalars(|_, origin| {
        negative_zeros.contains(&origin).then(|| Node::plain("-0.0", Tag::Float, origin))
    })))
}
