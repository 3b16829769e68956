//! Keeps track of the fields that a manifest's type reads, so that none is silently ignored.

use super::file::ManifestSpec;
use crate::diagnostic::{Diagnostic, Result};
use crate::yaml::Node;

pub struct Fields<'a> {
    /// The entry of `manifests`.
    pub node: &'a Node,
    /// What messages call it, such as "a `helm` manifest".
    pub role: String,
    /// All of its `helm` block is read, and not only what holds for any chart.
    pub has_own_chart: bool,
    read: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    pub fn new(node: &'a Node, spec: &ManifestSpec) -> Self {
        let (role, key) = match node.text_of("type") {
            _ if spec.includes.is_some() => ("an `includes` entry".into(), "includes"),
            "" => ("a manifest".into(), "type"),
            kind if kind.starts_with(['a', 'o']) => (format!("an `{kind}` manifest"), "type"),
            kind => (format!("a `{kind}` manifest"), "type"),
        };
        Self { node, role, has_own_chart: false, read: vec![key] }
    }

    pub fn allow(&mut self, keys: &[&'static str]) {
        self.read.extend(keys);
    }

    pub fn take<T: Default>(&mut self, key: &'static str, value: &mut Option<T>) -> T {
        self.read.push(key);
        value.take().unwrap_or_default()
    }

    pub fn need<T>(&mut self, key: &'static str, value: Option<T>) -> Result<T> {
        self.read.push(key);
        value.ok_or_else(|| self.lacks(key))
    }

    pub fn lacks(&self, key: &str) -> Diagnostic {
        Diagnostic::error(self.node.origin, format!("{} needs `{key}`", self.role))
            .hint(format!("add `{key}:` here"))
    }

    /// Refuses a field that has not been read.
    pub fn refuse_others(&self) -> Result<()> {
        let role = &self.role;
        let given = self.node.entries().iter().filter(|entry| !entry.value.is_null());
        if let Some(odd) = given.map(|it| &it.key).find(|it| !self.read.contains(&&*it.text)) {
            let message = format!("{role} takes no `{}`", odd.text);
            return Err(Diagnostic::error(odd.origin, message).hint("remove it"));
        }
        let helm = self.node.get("helm").filter(|_| !self.has_own_chart);
        let mut keys = helm.map_or(&[][..], Node::entries).iter().map(|entry| &entry.key);
        match keys.find(|key| !matches!(&*key.text, "hooks" | "isUpgrade" | "lookup")) {
            Some(odd) => Err(Diagnostic::error(
                odd.origin,
                format!("{role} takes no `helm.{}`", odd.text),
            )
            .hint(
                "set it where the chart is named; only `hooks`, `isUpgrade` and `lookup` go here",
            )),
            None => Ok(()),
        }
    }
}
