//! Reads vars, and merges them. Each value keeps the line that supplied it.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Origin, Result, Sources};
use crate::engines::template::mark_templates;
use crate::inputs::Files;
use crate::kube::transform::field_path::split_escaped;
use crate::sensitive::suggests_credential;
use crate::yaml::{self, Entry, Kind, Node, Tag, Text, Trail, typing};

/// The name of the source that each `--set` has.
pub const OVERRIDES: &str = "--set";

pub fn none() -> Node {
    Node::empty(Kind::Map, Origin::UNKNOWN)
}

/// Maps merge; anything else, a list too, replaces.
pub fn merge(lower: &Node, higher: &Node) -> Node {
    match (lower.as_map(), higher.as_map()) {
        (Some(old), Some(new)) if new.is_empty() && !old.is_empty() => lower.clone(),
        (Some(old), Some(new)) if !old.is_empty() => {
            let finder = old.finder();
            let merged = |Entry { key, value }: &Entry| Entry {
                key: key.clone(),
                value: finder.get(&key.text).map_or_else(|| value.clone(), |old| merge(old, value)),
            };
            Node::map(old.overlaid(&new.iter().map(merged).collect()), higher.origin)
        }
        _ => higher.clone(),
    }
}

pub fn to_json(value: &Node) -> serde_json::Value {
    // Only a repeated key could fail, and those are refused when vars are read.
    yaml::decode(value).unwrap_or_default()
}

/// The keys in `outer.inner`, where `\.` is a dot inside a key. `None` if it names no var.
pub fn keys(name: &str) -> Option<Vec<Text>> {
    let keys = split_escaped(name, '.');
    let is_sound = !name.starts_with('.') && !keys.iter().any(Text::is_empty);
    (is_sound && keys.len() <= yaml::MAX_DEPTH / 2).then_some(keys)
}

/// The inverse of `keys`.
pub fn name(keys: &[Text]) -> String {
    keys.iter().map(|key| key.replace(".", "\\.")).collect::<Vec<_>>().join(".")
}

/// A var's line may not say what it is, as when it is an item of a list or a hint's default.
pub fn mask_credential(name: &str, origin: Origin, sources: &Sources) {
    if let Some(at) = sources.locate(origin).filter(|_| suggests_credential(name)) {
        at.file.mark_secret();
    }
}

pub struct Reader<'a, 'w> {
    pub files: &'a Files,
    pub warnings: &'w mut Vec<Diagnostic>,
}

impl Reader<'_, '_> {
    /// A `vars` field of a project file, whose strings may hold expressions.
    pub fn declared(&mut self, vars: Option<&Node>) -> Result<Node> {
        vars.map_or_else(|| Ok(none()), |vars| Ok(mark_templates(&self.map(vars)?)))
    }

    /// A var file, which is data.
    pub fn file(&mut self, path: &Path, origin: Origin) -> Result<Node> {
        self.map(&crate::engines::plain::document(&*self.files.text(path, origin)?)?)
    }

    /// `a.b=value`. A value in brackets or quotes is YAML; any other is one scalar, as it is typed.
    pub fn overrides(&mut self, settings: &[String]) -> Result<Node> {
        let mut all = none();
        for setting in settings {
            let source = self.files.sources.add_file(OVERRIDES.into(), setting.clone());
            // Pipelines pass secrets this way, and their logs keep what errors show.
            source.mark_secret();
            let (keys, text) = setting
                .split_once('=')
                .and_then(|(name, text)| Some((keys(name)?, text)))
                .ok_or_else(|| {
                    Diagnostic::error(source.origin(0), "`--set` needs a name and a value")
                        .hint("write `--set name=value` or `--set outer.inner=value`")
                })?;
            if keys.iter().any(|key| key.ends_with(']') || key.trim() != key) {
                return Err(Diagnostic::error(
                    source.origin(0),
                    "the name in `--set` has an index or a stray space",
                )
                .hint(
                    "write `--set name=value`; a list is set whole, as in `--set 'name=[a, b]'`",
                ));
            }
            let origin = source.origin(setting.len() - text.len());
            let value = if text.starts_with(['[', '{', '"', '\'']) && !text.starts_with("{{") {
                let value = yaml::parse_one(&self.files.sources.add_scalar(origin, text))?;
                self.typed(&value, &Trail::Key(&Trail::Top, &name(&keys)))?
            } else {
                let tag = match typing::resolve(text) {
                    tag @ (Tag::Int | Tag::Float) if yaml::is_plain_number(text) => tag,
                    tag @ (Tag::Bool | Tag::Null) if !text.is_empty() => tag,
                    _ => Tag::Str,
                };
                let value = Node::plain(text, tag, origin);
                yaml::refuse_misreadings(&value).map(|()| value)?
            };
            all = merge(
                &all,
                &keys.into_iter().rfold(value, |value, key| {
                    Node::map([Entry::new(key, value)].into_iter().collect(), origin)
                }),
            );
        }
        Ok(all)
    }

    fn map(&mut self, vars: &Node) -> Result<Node> {
        match vars.kind() {
            Kind::Map => self.typed(vars, &Trail::Top),
            _ if vars.is_null() => Ok(none()),
            _ => Err(Diagnostic::error(
                vars.origin,
                format!("vars must be a map, not {}", vars.describe()),
            )
            .hint(vars.how_to_make_a_map())),
        }
    }

    /// `trail` leads to `node` among the vars.
    pub fn typed(&mut self, node: &Node, trail: &Trail) -> Result<Node> {
        node.refuse_repeats()?;
        yaml::refuse_misreadings(node)?;
        Ok(yaml::as_spelled(node, trail, self.warnings))
    }
}
