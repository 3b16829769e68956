//! Walks a release's merged values together with the trees that they came from.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{Suspect, holds_suspects};
use crate::diagnostic::Sources;
use crate::engines::gotemplate::{Dict, List, Value};
use crate::engines::helm::audit::subject::Audit;
use crate::engines::helm::chart::DefaultsAudit;
use crate::engines::helm::release::Quoted;
use crate::engines::helm::subcharts::ChartInstance;
use crate::engines::helm::values::table;
use crate::engines::helm::values::{Typing, entries};
use crate::yaml::{Entry, Node, Tag, Text, Trail};

impl Audit<'_> {
    /// The suspects that no stronger value overrides, and that the user can edit.
    pub fn suspects(&self) -> Vec<Suspect> {
        let sources = &self.files.sources;
        let mut suspects = Vec::new();
        if self.given_trees().any(|(root, _)| holds_suspects(root, sources))
            || self.defaults_hold_suspects(self.top)
        {
            let mut seen = FxHashSet::default();
            self.walk(&mut |suspect| {
                let is_new = seen.insert((suspect.origin, suspect.typed.clone()));
                suspects
                    .extend((is_new && suspect.is_editable(self.files)).then(|| suspect.clone()));
                false
            });
        }
        suspects
    }

    /// Changes the merged values, as if these had been written in quotes.
    pub fn quote(&self, quoted: &Quoted) {
        self.walk(&mut |suspect| quoted.has(suspect));
    }

    fn defaults_hold_suspects(&self, member: &ChartInstance) -> bool {
        DefaultsAudit::of(member.chart, self.files).holds_suspects
            || member.children.iter().any(|child| self.defaults_hold_suspects(child))
    }

    fn walk(&self, quotes: &mut dyn FnMut(&Suspect) -> bool) {
        let given = self.values.trees().map(|(root, _)| root);
        let layers: Vec<_> = given.chain(self.top_defaults().iter().rev()).collect();
        Walk { sources: &self.files.sources, quotes }.chart(
            self.top,
            self.all,
            &Trail::Top,
            &layers,
            &[],
        );
    }
}

/// All lists of layers have the strongest first.
struct Walk<'a> {
    sources: &'a Sources,
    /// Hears of each suspect, and says whether to put it in quotes.
    quotes: &'a mut dyn FnMut(&Suspect) -> bool,
}

impl Walk<'_> {
    /// `globals` are those of the charts above.
    fn chart<'n>(
        &mut self,
        member: &ChartInstance<'n>,
        values: &Dict,
        trail: &Trail,
        layers: &[&'n Node],
        globals: &[&'n Entry],
    ) {
        let mut by_key = by_key(values, layers);
        let own = by_key.remove("global").unwrap_or_default();
        let globals = [globals, &own].concat();
        self.entry(values, trail, "global", &globals);
        for child in &member.children {
            let above = by_key.remove(child.name).unwrap_or_default();
            let above = above.into_iter().map(|entry| &entry.value);
            let layers: Vec<_> = above.chain(child.chart.values.iter().rev()).collect();
            let own = table(values, child.name).unwrap_or_default();
            self.chart(child, &own, &Trail::Key(trail, child.name), &layers, &globals);
        }
        by_key.iter().for_each(|(key, layers)| self.entry(values, trail, key, layers));
    }

    fn entry(&mut self, values: &Dict, trail: &Trail, key: &str, layers: &[&Entry]) {
        let (Some(value), Some(strongest)) = (values.get(key), layers.first()) else { return };
        let nodes: Vec<_> = layers.iter().map(|entry| &entry.value).collect();
        if let Some(quoted) = self.value(&value, &Trail::Key(trail, &strongest.key.text), &nodes) {
            values.insert(key, quoted);
        }
        if let Some(suspect) = Suspect::of_key(&strongest.key, trail).filter(|it| it.typed != key)
            && (self.quotes)(&suspect)
            && let Some(value) = values.remove(key)
        {
            values.insert(suspect.typed.as_str(), value);
        }
    }

    /// What takes the place of `value`, if anything. A map is changed in place.
    fn value(&mut self, value: &Value, trail: &Trail, layers: &[&Node]) -> Option<Value> {
        let (strongest, weaker) = layers.split_first()?;
        match value {
            Value::Dict(dict) => {
                for (key, layers) in &by_key(dict, layers) {
                    self.entry(dict, trail, key, layers);
                }
                None
            }
            Value::List(list) if list.len() == strongest.items().len() => {
                let item = |(at, (item, node)): (usize, (&Value, &Node))| {
                    self.value(item, &Trail::Item(trail, at), &[node])
                        .unwrap_or_else(|| item.clone())
                };
                let items = list.iter().zip(strongest.items()).enumerate();
                Some(items.map(item).collect::<List>().into())
            }
            // Where the chart has `false`, a `yes` means true.
            Value::Bool(_) if weaker.iter().any(|node| node.tag() == Some(Tag::Bool)) => None,
            _ => Suspect::of(strongest, trail, self.sources)
                .filter(|suspect| suspect.became(value) && (self.quotes)(suspect))
                .map(|suspect| suspect.typed.as_str().into()),
        }
    }
}

/// The entries of the `layers`, under the keys that they have in `values`.
fn by_key<'n>(values: &Dict, layers: &[&'n Node]) -> BTreeMap<Text, Vec<&'n Entry>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for layer in layers {
        for (key, entry) in entries(layer, Typing::File).unwrap_or_default().into_iter().rev() {
            // A tool that typed the tree before Helm may have kept the key as it was.
            let typed = &entry.key.text;
            let key = if values.contains(typed.as_bytes()) { typed.clone() } else { key };
            all.entry(key).or_default().push(entry);
        }
    }
    all
}
