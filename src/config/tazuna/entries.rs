//! Tazuna's `manifests`, as those of a `drench.yaml`.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{Entry, HelmfileOptions, KustomizeOptions, OrasOptions, field, list, map, text};
use super::helmfile::Helmfile;
use super::templated_files::TemplatedFiles;
use crate::config::manifests::Manifest;
use crate::config::source::{IfEmpty, SourceType};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, choices};
use crate::engines::genesis::stores::Stores;
use crate::store::index::{Test, TestType};
use crate::yaml::{At, Node, Text, json, lenient};

const TYPES: [&str; 5] = ["kustomize", "helmfile", "genesissecret", "oras", "parallel"];
const DEFAULT_TIMEOUT_SECONDS: u32 = 300;

pub struct Translator<'a> {
    pub inputs: &'a TemplatedFiles<'a>,
    pub stores: Arc<Stores>,
    pub warnings: &'a mut Vec<Diagnostic>,
    /// Each is kept under the name of its manifest.
    pub extras: FxHashMap<Text, Extras>,
    pub names: FxHashSet<Text>,
    /// The project has no `metadata.name`.
    pub is_unnamed: bool,
}

/// What a manifest has that no field of a `drench.yaml` can say.
pub struct Extras {
    stores: Arc<Stores>,
    default_namespace: Option<At<Text>>,
    helmfile: Option<Arc<Helmfile>>,
}

impl Extras {
    pub fn add_to(self, Manifest { source, template, .. }: &mut Manifest) {
        // The file has been expanded already, as a Go template.
        *template = None;
        source.default_namespace = self.default_namespace;
        source.ignores_release_namespace = true;
        if source.if_empty == IfEmpty::Allow {
            source.if_empty = IfEmpty::Warn;
        }
        match (&mut source.kind, self.helmfile) {
            (SourceType::Helmfile(_, preset), Some(helmfile)) => *preset = Some(helmfile),
            (SourceType::GenesisSecret { stores, is_lenient }, _) => {
                (*stores, *is_lenient) = (Some(self.stores), true)
            }
            _ => {}
        }
    }
}

/// The options of an entry, or of its delegate.
type Options<'a> = (&'a Option<At<KustomizeOptions>>, &'a Option<At<HelmfileOptions>>);

impl Translator<'_> {
    /// `template` is what the files see as `.Environment`.
    pub fn all(
        &mut self,
        entries: Vec<At<Entry>>,
        template: &str,
    ) -> Result<Vec<Node>, Vec<Diagnostic>> {
        let (mut opened, mut errors) = (Vec::new(), Vec::new());
        for entry in entries {
            match entry.includes.is_empty() {
                true => opened.push(entry),
                false => errors.extend(self.include(&entry, template, &mut opened).err()),
            }
        }
        opened.iter().for_each(|entry| note_names(entry, &mut self.names));
        let mut nodes = Vec::new();
        for entry in &opened {
            self.entry(entry, entry.tags.clone(), &entry.tests)
                .map_or_else(|error| errors.push(error), |node| nodes.push(node));
        }
        if errors.is_empty() { Ok(nodes) } else { Err(errors) }
    }

    fn ignore(&mut self, origin: Origin, what: &str, hint: &str) {
        let warning = Diagnostic::warning(
            Rule::TAZUNA_IGNORED_FIELD,
            origin,
            format!("{what} has no effect, as in Tazuna"),
        );
        self.warnings.push(warning.hint(hint));
    }

    fn include(
        &mut self,
        entry: &Entry,
        template: &str,
        opened: &mut Vec<At<Entry>>,
    ) -> Result<()> {
        let set = |node: &Option<Node>| {
            node.as_ref().filter(|node| !node.is_void()).map(|node| node.origin)
        };
        let own = [
            ("tags", set(&entry.tags)),
            ("dependsOn", set(&entry.depends_on)),
            ("tests", entry.tests.first().map(|test| test.origin)),
            ("type", set(&text(&entry.kind))),
            ("path", set(&text(&entry.path))),
            ("apply", set(&entry.apply)),
            ("filter", set(&entry.filter)),
            ("helm", set(&entry.helm)),
        ];
        for (name, origin) in own.into_iter().chain(blocks(entry)) {
            let Some(origin) = origin else { continue };
            self.ignore(
                origin,
                &format!("`{name}` beside `includes`"),
                "set it on the included manifests",
            );
        }
        for include in &entry.includes {
            let path = self.relative(&include.path);
            let found = self.inputs.files.find(&self.inputs.dir, path.as_str(), path.origin)?;
            let source = self.inputs.source(&found.path, path.origin)?;
            let (root, file) = self.inputs.file(&source, template, &self.stores, self.warnings)?;
            let rest = field(&root, "spec").map_or(&[][..], Node::entries).iter();
            for other in rest.filter(|other| !other.key.text.eq_ignore_ascii_case("manifests")) {
                if !other.value.is_void() {
                    let what = format!("`{}` in an included file", other.key.text);
                    self.ignore(other.key.origin, &what, "move it to the project's own file");
                }
            }
            let entries = file.spec.value.manifests;
            if let Some(nested) = entries.iter().find_map(|entry| entry.includes.first()) {
                return Err(
                    nested_include(nested.path.origin).related(path.origin, "included here")
                );
            }
            opened.extend(entries);
        }
        Ok(())
    }

    /// Tazuna joins every path onto the project's directory.
    fn relative(&mut self, path: &At<Text>) -> At<Text> {
        if !path.starts_with('/') {
            return path.clone();
        }
        let message = "as in Tazuna, this path starts at the project's directory, despite its `/`";
        self.warnings.push(
            Diagnostic::warning(Rule::TAZUNA_ROOTED_PATH, path.origin, message)
                .hint("remove the `/`"),
        );
        At::new(format!(".{}", path.value).into(), path.origin)
    }

    /// `tags` and `tests` are those that count for it.
    fn entry(&mut self, entry: &At<Entry>, tags: Option<Node>, tests: &[Node]) -> Result<Node> {
        let (origin, kind) = (entry.origin, entry.kind.as_str());
        if let Some(nested) = entry.includes.first() {
            return Err(nested_include(nested.path.origin));
        }
        check_type(&entry.kind, origin, &TYPES)?;
        let name = self.name(entry);
        for (block, origin) in blocks(entry) {
            if let Some(origin) = origin.filter(|_| !block.eq_ignore_ascii_case(kind)) {
                self.ignore(origin, &format!("`{block}` in a `{kind}` manifest"), "remove it");
            }
        }
        let (mut path, mut parallel, mut oras) = (None, None, None);
        let mut options = (kind, (&entry.kustomize, &entry.helmfile));
        match kind {
            "parallel" => parallel = Some(self.parallel(entry, tests)?),
            "oras" => {
                let block = entry.oras.as_ref().ok_or_else(|| needs(origin, kind, "oras"))?;
                oras = Some(self.oras(block)?);
                let delegate = &block.delegate;
                options = (delegate.kind.as_str(), (&delegate.kustomize, &delegate.helmfile));
            }
            _ => {
                path = Some(
                    text(&self.relative(&entry.path)).ok_or_else(|| needs(origin, kind, "path"))?,
                )
            }
        }
        let is_leaf = parallel.is_none();
        let has_charts = options.0 == "helmfile";
        let apply = self.extras(entry, &name, options)?;
        // Tazuna renders charts without a cluster, so `lookup` finds nothing.
        let helm =
            has_charts.then(|| map(origin, [("lookup", Some(Node::string("absent", origin)))]));
        let tests = tests.iter().filter(|_| is_leaf).map(|node| test(node, self.warnings));
        let tests = tests.collect::<Result<Vec<_>>>()?;
        Ok(map(
            origin,
            [
                ("name", text(&name)),
                ("type", text(&entry.kind)),
                ("path", path),
                ("tags", tags),
                ("dependsOn", entry.depends_on.clone()),
                ("tests", list(origin, tests).filter(|tests| !tests.is_void())),
                ("parallel", parallel),
                ("oras", oras),
                ("apply", overlaid(apply, &entry.apply)),
                ("helm", overlaid(helm, &entry.helm)),
                ("filter", entry.filter.clone()),
                (
                    "allowEmpty",
                    (is_leaf && kind != "genesissecret").then(|| Node::bool(true, origin)),
                ),
            ],
        ))
    }

    /// An unnamed entry gets the name that `tazuna check --fix` would give it.
    fn name(&mut self, entry: &At<Entry>) -> At<Text> {
        if !entry.name.is_empty() {
            return entry.name.clone();
        }
        let base = Path::new(entry.path.as_str()).file_name().unwrap_or_default().to_string_lossy();
        let stem = format!("{}-{base}", entry.kind.value).to_ascii_lowercase();
        let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let stem = stem.trim_end_matches('-');
        let mut name = Text::from(stem);
        for number in 2.. {
            if self.names.insert(name.clone()) {
                break;
            }
            name = format!("{stem}-{number}").into();
        }
        let message = format!("this manifest has no name, so it is called `{name}`");
        let warning = Diagnostic::warning(Rule::TAZUNA_UNNAMED_MANIFEST, entry.origin, message);
        self.warnings.push(match self.is_unnamed {
            true => warning
                .note("the project has no name either, so it cannot share a cluster with another such project that has a manifest of this name")
                .hint(format!("add `name: {name}`, and `metadata: {{name: …}}` at the top of the file")),
            false => warning.hint(format!("add `name: {name}`")),
        });
        At::new(name, entry.origin)
    }

    /// A group takes no tests, so its last child runs them.
    fn parallel(&mut self, entry: &At<Entry>, tests: &[Node]) -> Result<Node> {
        let group = entry.parallel.as_ref().filter(|group| !group.children.is_empty());
        let group = group.ok_or_else(|| needs(entry.origin, "parallel", "parallel.children"))?;
        let mut children = Vec::new();
        for (at, child) in group.children.iter().enumerate() {
            if let Some(tags) = child.tags.as_ref().filter(|tags| !tags.is_void()) {
                self.ignore(
                    tags.origin,
                    "`tags` on a child",
                    "set them on the `parallel` manifest",
                );
            }
            if let Some(test) = child.tests.first() {
                self.ignore(test.origin, "a child's test", "move it to the `parallel` manifest");
            }
            let is_last = at + 1 == group.children.len();
            children.push(self.entry(child, None, if is_last { tests } else { &[] })?);
        }
        Ok(map(group.origin, [("children", list(group.origin, children))]))
    }

    fn oras(&mut self, block: &At<OrasOptions>) -> Result<Node> {
        let delegate = &block.delegate;
        check_type(&delegate.kind, delegate.origin, &TYPES[..2])?;
        let options = [
            ("kustomize", delegate.kustomize.as_ref().map(|options| options.origin)),
            ("helmfile", delegate.helmfile.as_ref().map(|options| options.origin)),
        ];
        for (name, origin) in options.into_iter().filter(|(name, _)| delegate.kind.value != *name) {
            let Some(origin) = origin else { continue };
            self.ignore(
                origin,
                &format!("`{name}` in a `{}` delegate", delegate.kind.value),
                "remove it",
            );
        }
        let auth = block.auth.as_ref().map(|login| {
            map(
                login.origin,
                [("username", text(&login.username)), ("password", text(&login.password))],
            )
        });
        Ok(map(
            block.origin,
            [
                ("reference", Some(block.reference.clone())),
                (
                    "target",
                    block
                        .target
                        .clone()
                        .filter(|target| target.as_scalar().is_none() || !target.text().is_empty()),
                ),
                ("plainHTTP", block.plain_http.clone()),
                ("insecureSkipVerify", block.insecure_skip_verify.clone()),
                ("auth", auth.filter(|auth| !auth.is_void())),
                ("delegate", Some(map(delegate.origin, [("type", text(&delegate.kind))]))),
            ],
        ))
    }

    /// Notes what has no field in a `drench.yaml`, and gives the `apply` block.
    fn extras(
        &mut self,
        entry: &Entry,
        name: &Text,
        (kind, (kustomize, helmfile)): (&str, Options),
    ) -> Result<Option<Node>> {
        let mut extras =
            Extras { stores: self.stores.clone(), default_namespace: None, helmfile: None };
        let mut apply = None;
        if kind == "kustomize" {
            extras.default_namespace =
                kustomize.as_ref().map(|options| options.default_namespace.clone());
        } else if kind == "helmfile" {
            let At { value: options, origin } = helmfile.clone().unwrap_or_default();
            let timeout = &options.timeout_seconds;
            if options.wait {
                let seconds = Some(timeout.value).filter(|seconds| *seconds > 0);
                let length = format!("{}s", seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS));
                let timeout = Some(Node::string(length, timeout.origin.or(origin)));
                apply = Some(map(
                    origin,
                    [("wait", Some(Node::bool(true, origin))), ("timeout", timeout)],
                ));
            } else if timeout.value > 0 {
                self.ignore(
                    timeout.origin,
                    "`timeoutSeconds` without `wait`",
                    "add `wait: true`, or remove it",
                );
            }
            extras.default_namespace = Some(options.default_namespace.clone());
            let helmfile = Helmfile {
                options,
                stores: self.stores.clone(),
                outside: self.inputs.outside.clone(),
                chooses_hooks: entry.helm.as_ref().is_some_and(|helm| helm.get("hooks").is_some()),
            };
            helmfile.check(self.warnings)?;
            extras.helmfile = Some(Arc::new(helmfile));
        }
        extras.default_namespace.take_if(|namespace| namespace.is_empty());
        self.extras.insert(name.clone(), extras);
        Ok(apply)
    }
}

fn note_names(entry: &Entry, names: &mut FxHashSet<Text>) {
    names.insert(entry.name.value.clone());
    let children = entry.parallel.iter().flat_map(|group| &group.children);
    children.for_each(|child| note_names(child, names));
}

fn blocks(entry: &Entry) -> [(&'static str, Option<Origin>); 5] {
    [
        ("kustomize", entry.kustomize.as_ref().map(|block| block.origin)),
        ("helmfile", entry.helmfile.as_ref().map(|block| block.origin)),
        ("oras", entry.oras.as_ref().map(|block| block.origin)),
        ("parallel", entry.parallel.as_ref().map(|block| block.origin)),
        ("genesisSecret", entry.genesis_secret.as_ref().map(|block| block.origin)),
    ]
}

fn overlaid(usual: Option<Node>, own: &Option<Node>) -> Option<Node> {
    usual
        .into_iter()
        .chain(own.clone())
        .reduce(|usual, own| crate::config::vars::merge(&usual, &own))
}

fn check_type(kind: &At<Text>, owner: Origin, known: &[&str]) -> Result<()> {
    match kind.as_str() {
        name if known.contains(&name) => Ok(()),
        "" => Err(Diagnostic::error(owner, "missing field `type`").hint(choices("", known))),
        name => Err(Diagnostic::error(kind.origin, format!("Tazuna has no type `{name}` here"))
            .hint(choices(name, known))),
    }
}

fn needs(origin: Origin, kind: &str, field: &str) -> Diagnostic {
    Diagnostic::error(origin, format!("`type: {kind}` needs `{field}`"))
        .hint(format!("add `{field}:` here"))
}

fn nested_include(origin: Origin) -> Diagnostic {
    Diagnostic::error(origin, "in a Tazuna project, `includes` cannot be nested")
        .hint("list this file at the top of the project's own `manifests`")
}

/// A test with its names in their one case, and without the zeros that mean "unset".
pub fn test(node: &Node, warnings: &mut Vec<Diagnostic>) -> Result<Node> {
    let mut node = node.clone();
    let kind: Option<TestType> =
        field(&node, "type").map(|kind| lenient::decode(kind, warnings)).transpose()?;
    let other = if kind == Some(TestType::WaitUntil) { "existNonExist" } else { "waitUntil" };
    if let Some(fields) = node.as_map_mut().filter(|_| kind.is_some()) {
        fields.retain(|entry| {
            let is_other = entry.key.text.eq_ignore_ascii_case(other);
            if is_other && !entry.value.is_void() {
                let message =
                    format!("`{other}` in a test of another type has no effect, as in Tazuna");
                warnings.push(
                    Diagnostic::warning(Rule::TAZUNA_IGNORED_FIELD, entry.key.origin, message)
                        .hint("remove it"),
                );
            }
            !is_other && (entry.value.text() != "0")
        });
    }
    let test: Test = lenient::decode(&node, warnings)?;
    let mut plain = json::from_value(&serde_json::json!(test), node.origin);
    let condition = field(&node, "waitUntil").and_then(|block| field(block, "condition"));
    let slot = plain.get_mut("waitUntil").and_then(|block| block.get_mut("condition"));
    if let Some((slot, condition)) = slot.zip(condition) {
        slot.origin = condition.origin;
    }
    Ok(plain)
}
