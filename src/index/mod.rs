//! `drench.index`: what one environment's tree holds, and what the applier needs to know of it.
//!
//! It is YAML, so users' text stays text. Nothing in it depends on the whole tree, and a blank line
//! parts the entries, so changes to different objects merge cleanly.

mod conflict;
mod digest;

use serde::Deserialize;

pub use conflict::{has_conflict_markers, sides};
pub use digest::{content_hash, sha256};

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::manifest::split_api_version;
use crate::yaml::print::{self, Layout};
use crate::yaml::{self, At, Decoder, Node, Rules, Tag, Text};

pub const FILE_NAME: &str = "drench.index";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Index {
    #[serde(rename = "format")]
    pub _format: Option<u32>,
    pub project: Text,
    pub environment: Text,
    pub context_matches: Vec<Text>,
    pub context_match_mode: Text,
    /// In the order of their declaration.
    pub manifests: Vec<ManifestEntry>,
    /// Sorted by path.
    pub objects: Vec<ObjectEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManifestEntry {
    pub name: Text,
    pub tags: Vec<Text>,
    pub depends_on: Vec<Text>,
    /// The `parallel` manifest that it is a child of.
    pub parallel: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectEntry {
    /// From the environment's directory.
    pub path: Text,
    pub manifest: Text,
    pub api_version: Text,
    pub kind: Text,
    /// Empty for cluster scope, and where the object names none.
    #[serde(default)]
    pub namespace: Text,
    pub name: Text,
    pub sha256: Text,
    pub content_hash: Text,
    /// A SOPS object whose MAC no longer verifies.
    #[serde(default)]
    pub mac_broken: bool,
}

impl ObjectEntry {
    /// What makes it one object to a cluster; the version does not count.
    pub fn identity(&self) -> [&str; 4] {
        [split_api_version(&self.api_version).0, &self.kind, &self.namespace, &self.name]
    }

    pub fn describe(&self) -> String {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        format!("{} `{}{slash}{}`", self.kind, self.namespace, self.name)
    }
}

impl Index {
    /// Refuses a later format before looking at anything else.
    pub fn check_format(source: &Source) -> Result<()> {
        let Some(at) = source.text.find("\nformat: ") else { return Ok(()) };
        let format = source.text[at + 1..]
            .lines()
            .next()
            .and_then(|line| line["format: ".len()..].parse::<u32>().ok());
        if format.is_some_and(|format| format > FORMAT) {
            return Err(Diagnostic::error(
                source.origin(at + 1),
                "a later drench wrote this index",
            )
            .hint("upgrade drench"));
        }
        Ok(())
    }

    pub fn parse(source: &Source) -> Result<Self> {
        let root = yaml::parse_one(source)?;
        let index: At<Self> =
            Decoder::new(Rules { bare_strings: true, ..Rules::default() }).decode(&root)?;
        if index._format != Some(FORMAT) {
            return Err(Diagnostic::error(index.origin, "this is not a drench index"));
        }
        let entries = root.get("objects").map_or(&[][..], Node::items);
        match index.objects.iter().zip(entries).find(|(entry, _)| !is_object_path(&entry.path)) {
            Some((_, node)) => Err(Diagnostic::error(
                node.origin,
                "the index lists a path that drench would not write",
            )),
            None => Ok(index.value),
        }
    }

    pub fn to_text(&self) -> String {
        let mut out = String::with_capacity(256 + self.objects.len() * 320);
        out.push_str("# Written by `drench render`. Do not edit.\n");
        let header = Fields::default()
            .with("format", Node::plain(FORMAT.to_string(), Tag::Int, Default::default()))
            .text("project", &self.project)
            .text("environment", &self.environment)
            .list("contextMatches", &self.context_matches)
            .text("contextMatchMode", &self.context_match_mode);
        print::append(&mut out, &header.into_node(), Layout::Unsorted);

        section(&mut out, "manifests", &self.manifests, |entry| {
            Fields::default()
                .text("name", &entry.name)
                .list("tags", &entry.tags)
                .list("dependsOn", &entry.depends_on)
                .text("parallel", &entry.parallel)
        });
        section(&mut out, "objects", &self.objects, |entry| {
            let fields = Fields::default()
                .text("path", &entry.path)
                .text("manifest", &entry.manifest)
                .text("apiVersion", &entry.api_version)
                .text("kind", &entry.kind)
                .text("namespace", &entry.namespace)
                .text("name", &entry.name)
                .text("sha256", &entry.sha256)
                .text("contentHash", &entry.content_hash);
            if entry.mac_broken {
                fields.with("macBroken", Node::bool(true, Default::default()))
            } else {
                fields
            }
        });
        out
    }
}

/// `MANIFEST/NAMESPACE/FILE.yaml` in portable characters, which cannot lead out of the tree.
pub fn is_object_path(path: &str) -> bool {
    let is_name = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
    };
    path.ends_with(".yaml") && path.split('/').count() == 3 && path.split('/').all(is_name)
}

fn section<T>(out: &mut String, name: &str, entries: &[T], fields: impl Fn(&T) -> Fields) {
    out.extend(["\n", name, ":\n"]);
    for entry in entries {
        out.push('\n');
        print::append(
            out,
            &Node::seq([fields(entry).into_node()].into(), Default::default()),
            Layout::Unsorted,
        );
    }
}

/// A map that leaves out what is empty.
#[derive(Default)]
struct Fields(Vec<yaml::Entry>);

impl Fields {
    fn with(mut self, key: &str, value: Node) -> Self {
        self.0.push(yaml::Entry::new(key, value));
        self
    }

    fn text(self, key: &str, text: &Text) -> Self {
        if text.is_empty() {
            self
        } else {
            self.with(key, Node::string(text.clone(), Default::default()))
        }
    }

    fn list(self, key: &str, texts: &[Text]) -> Self {
        let items = texts.iter().map(|text| Node::string(text.clone(), Default::default()));
        if texts.is_empty() {
            self
        } else {
            self.with(key, Node::seq(items.collect(), Default::default()))
        }
    }

    fn into_node(self) -> Node {
        Node::map(self.0.into_iter().collect(), Default::default())
    }
}
