//! `Chart.yaml`.

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::engines::gotemplate::fmt::is_print;
use crate::engines::gotemplate::sprig::semver::{Constraints, Version};
use crate::engines::gotemplate::{Dict, List, Type, Value};
use crate::engines::helm::fields;
use crate::yaml::{Kind, Node, Text};

/// The fields that only templates read, as `.Chart` names them.
const OTHER_TEXTS: [&str; 6] = ["Home", "Description", "Icon", "Condition", "Tags", "AppVersion"];

pub struct Metadata {
    pub name: Text,
    pub version: Text,
    pub api_version: Text,
    pub kube_version: Text,
    kind: Text,
    /// Having none differs from having an empty list in how nulls merge.
    pub dependencies: Option<Vec<Dependency>>,
    other_texts: Vec<Text>,
    sources: Vec<Text>,
    keywords: Vec<Text>,
    maintainers: Vec<[Text; 3]>,
    annotations: Option<Vec<(Text, Text)>>,
    deprecated: bool,
    pub(in crate::engines::helm) root: Node,
}

pub struct Dependency {
    pub name: Text,
    pub alias: Text,
    pub version: Text,
    pub repository: Text,
    pub condition: Text,
    pub tags: Vec<Text>,
    pub imports: Vec<Import>,
    pub origin: Origin,
}

/// Paths of values, in the subchart and in its parent.
pub struct Import {
    pub child: String,
    pub parent: String,
}

impl Metadata {
    pub fn read(root: Node) -> Result<Self> {
        fields::expect(&root, Kind::Map, "Chart.yaml")?;
        let maintainer = |node: &Node| {
            fields::expect(node, Kind::Map, "maintainers")?;
            Ok([line(node, "name")?, line(node, "email")?, line(node, "url")?])
        };
        let annotations = fields::entries(&root, "annotations")?.map(|entries| {
            let texts = entries.iter().map(|entry| {
                Ok((entry.key.text.clone(), fields::as_text(&entry.value, &entry.key.text)?))
            });
            texts.collect::<Result<_>>()
        });
        let dependencies = fields::items(&root, "dependencies")?;
        let api_version = fields::text(&root, "apiVersion")?;
        let metadata = Self {
            name: line(&root, "name")?,
            version: fields::text(&root, "version")?,
            api_version: if api_version.is_empty() { "v1".into() } else { api_version },
            kube_version: line(&root, "kubeVersion")?,
            kind: fields::text(&root, "type")?,
            dependencies: dependencies
                .map(|all| all.iter().map(Dependency::read).collect())
                .transpose()?,
            other_texts: OTHER_TEXTS.iter().map(|key| line(&root, key)).collect::<Result<_>>()?,
            sources: lines(&root, "sources")?,
            keywords: lines(&root, "keywords")?,
            maintainers: fields::items(&root, "maintainers")?
                .unwrap_or_default()
                .iter()
                .map(maintainer)
                .collect::<Result<_>>()?,
            annotations: annotations.transpose()?,
            deprecated: fields::text(&root, "deprecated")? == "true",
            root,
        };
        metadata.check().map(|()| metadata)
    }

    fn check(&self) -> Result<()> {
        let refuse = |key: &str, rule: &str| {
            let problem =
                if fields::get(&self.root, key).is_some() { "is not valid" } else { "is missing" };
            Err(Diagnostic::error(self.origin_of(key), format!("the chart's `{key}` {problem}"))
                .hint(rule))
        };
        if matches!(self.name.as_str(), "" | "." | "..") || self.name.contains('/') {
            return refuse("name", "give it a name without `/`");
        }
        if Version::parse(&self.version).is_none() {
            return refuse("version", "give it a version such as `1.2.3`");
        }
        if !matches!(self.kind.as_str(), "" | "application" | "library") {
            return refuse("type", "use `application` or `library`");
        }
        let mut seen = rustc_hash::FxHashMap::default();
        for dependency in self.dependencies.iter().flatten() {
            if let Some(first) = seen.insert(dependency.key(), dependency.origin) {
                let message = format!("two dependencies are called `{}`", dependency.key());
                return Err(Diagnostic::error(dependency.origin, message)
                    .related(first, "the first")
                    .hint("give one of them an `alias`"));
            }
        }
        Ok(())
    }

    pub fn origin_of(&self, key: &str) -> Origin {
        fields::get(&self.root, key).unwrap_or(&self.root).origin
    }

    pub fn is_library(&self) -> bool {
        self.kind == "library"
    }

    /// `.Chart`, but for `Name`, `Dependencies` and `IsRoot`, which depend on the release.
    pub fn to_dict(&self) -> Dict {
        let text = |text: &Text| Value::from(text.as_str());
        let maintainer = |parts: &[Text; 3]| {
            Value::Dict(["Name", "Email", "URL"].into_iter().zip(parts.iter().map(text)).collect())
        };
        let annotations = self.annotations.as_ref().map_or_else(
            || Dict::nil(&Type::STRING_DICT),
            |all| all.iter().map(|(key, value)| (key.as_str(), text(value))).collect(),
        );
        let own = [
            ("Version", text(&self.version)),
            ("APIVersion", text(&self.api_version)),
            ("KubeVersion", text(&self.kube_version)),
            ("Type", text(&self.kind)),
            ("Sources", list(&self.sources)),
            ("Keywords", list(&self.keywords)),
            ("Maintainers", Value::List(self.maintainers.iter().map(maintainer).collect())),
            ("Annotations", annotations.typed(&Type::STRING_DICT).into()),
            ("Deprecated", self.deprecated.into()),
        ];
        OTHER_TEXTS.into_iter().zip(self.other_texts.iter().map(text)).chain(own).collect()
    }
}

impl Dependency {
    fn read(node: &Node) -> Result<Self> {
        fields::expect(node, Kind::Map, "dependencies")?;
        let alias = fields::text(node, "alias")?;
        if !alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            let origin = fields::get(node, "alias").unwrap_or(node).origin;
            return Err(Diagnostic::error(origin, "this `alias` is not valid")
                .hint("use letters, digits, `_` and `-`"));
        }
        let import = |node: &Node| match node.kind() {
            Kind::Map => Import {
                child: node.text_of("child").into(),
                parent: node.text_of("parent").into(),
            },
            _ => Import { child: format!("exports.{}", node.text()), parent: ".".into() },
        };
        Ok(Self {
            name: line(node, "name")?,
            alias,
            version: line(node, "version")?,
            repository: line(node, "repository")?,
            condition: line(node, "condition")?,
            tags: lines(node, "tags")?,
            imports: fields::items(node, "import-values")?
                .unwrap_or_default()
                .iter()
                .map(import)
                .collect(),
            origin: node.origin,
        })
    }

    /// What its values and templates go under.
    pub fn key(&self) -> &Text {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }

    pub fn is_met_by(&self, chart: &Metadata) -> bool {
        self.name == chart.name && is_in_range(&chart.version, &self.version)
    }

    /// An item of `.Chart.Dependencies`, which lists only those that are enabled.
    pub fn to_value(&self) -> Value {
        let import = |import: &Import| {
            let paths = [
                ("child", import.child.as_str().into()),
                ("parent", import.parent.as_str().into()),
            ];
            Value::Dict(Dict::from_iter(paths).typed(&Type::STRING_DICT))
        };
        Value::Dict(Dict::from_iter([
            ("Name", self.key().as_str().into()),
            ("Alias", self.alias.as_str().into()),
            ("Version", self.version.as_str().into()),
            ("Repository", self.repository.as_str().into()),
            ("Condition", self.condition.as_str().into()),
            ("Tags", list(&self.tags)),
            ("Enabled", true.into()),
            ("ImportValues", Value::List(self.imports.iter().map(import).collect())),
        ]))
    }
}

pub fn is_in_range(version: &str, range: &str) -> bool {
    Version::parse(version)
        .zip(Constraints::parse(range))
        .is_some_and(|(version, range)| range.allows(&version))
}

fn list(texts: &[Text]) -> Value {
    List::from_iter(texts.iter().map(|text| text.as_str().into())).into()
}

fn line(map: &Node, key: &str) -> Result<Text> {
    fields::text(map, key).map(on_one_line)
}

fn lines(map: &Node, key: &str) -> Result<Vec<Text>> {
    let items = fields::items(map, key)?.unwrap_or_default();
    items.iter().map(|item| fields::as_text(item, key).map(on_one_line)).collect()
}

fn on_one_line(text: Text) -> Text {
    text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).filter(|c| is_print(*c)).collect()
}
