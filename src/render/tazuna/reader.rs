//! Reads `tazuna.yaml` as one environment sees it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::entries::{self, Translator};
use super::file::{Spec, TazunaFile, field, list, map};
use super::outside::Outside;
use super::template::{STUB, Templates};
use super::{Variant, guard, lenient};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, Source};
use crate::inputs::Files;
use crate::render::file::decode;
use crate::render::manifests::{self, Manifest};
use crate::render::stores::{StateSpec, Stores};
use crate::render::vars;
use crate::yaml::{At, Node, Text};

const API_VERSION: &str = "tazuna.pepabo.com/v1";

pub struct Reader<'a> {
    pub files: &'a Files,
    /// The project file, and its directory.
    path: &'a Path,
    pub dir: PathBuf,
    pub outside: Arc<Outside>,
    /// Each included file is read once, so that a mistake in it has one place.
    sources: RefCell<FxHashMap<PathBuf, Result<Arc<Source>>>>,
}

/// One environment's reading, as parts of a `drench.yaml`.
pub struct Parts {
    /// Without its environments and manifests.
    pub project: Node,
    pub environment: Node,
    pub manifests: Vec<Manifest>,
}

impl<'a> Reader<'a> {
    pub fn new(files: &'a Files, path: &'a Path) -> Self {
        let dir = path.parent().unwrap_or(path).to_owned();
        let outside = Arc::new(Outside::new(&dir));
        Self { files, path, dir, outside, sources: RefCell::default() }
    }

    pub fn source(&self, path: &Path, origin: Origin) -> Result<Arc<Source>> {
        let mut sources = self.sources.borrow_mut();
        sources.entry(path.to_owned()).or_insert_with(|| self.files.text(path, origin)).clone()
    }

    fn parse(
        &self,
        source: &Arc<Source>,
        environment: &str,
        stores: Option<&Stores>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Node> {
        let templates =
            Templates { files: self.files, outside: &self.outside, environment, stores };
        lenient::parse(&*templates.render(source, warnings)?, warnings)
    }

    /// The first pass, which reads no Terraform state.
    pub fn outline(&self, source: &Arc<Source>, environment: &str) -> Result<Node> {
        self.parse(source, environment, None, &mut Vec::new())
    }

    pub fn file(
        &self,
        source: &Arc<Source>,
        environment: &str,
        stores: &Stores,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(Node, TazunaFile)> {
        let root = self.parse(source, environment, Some(stores), warnings)?;
        let file: TazunaFile = lenient::decode(&root, warnings)?;
        for (given, wanted) in [(&file.api_version, API_VERSION), (&file.kind, "Tazuna")] {
            if !given.is_empty() && given.value != wanted {
                return Err(Diagnostic::error(given.origin, format!("expected `{wanted}`"))
                    .hint("correct it, or remove this line"));
            }
        }
        Ok((root, file))
    }

    fn states(&self, source: &Arc<Source>, environment: &str) -> Result<Stores> {
        fn stub_in(node: &Node) -> Option<Origin> {
            node.text()
                .contains(STUB)
                .then_some(node.origin)
                .or_else(|| node.children().find_map(stub_in))
        }
        let outline = self.outline(source, environment)?;
        let Some(states) = field(&outline, "spec").and_then(|spec| field(spec, "tfstates")) else {
            return Ok(Stores::default());
        };
        if let Some(origin) = stub_in(states) {
            return Err(Diagnostic::error(origin, "`spec.tfstates` cannot read a Terraform state")
                .hint("write the value out; it may use `.Environment`"));
        }
        Stores::new(&[], &lenient::decode::<Vec<StateSpec>>(states, &mut Vec::new())?)
    }

    /// `template` is what the files see as `.Environment`.
    pub fn variant(
        &self,
        source: &Arc<Source>,
        (name, template): (&Text, &str),
        Variant { tests, diagnostics: warnings }: &mut Variant,
    ) -> Result<Parts, Vec<Diagnostic>> {
        let mut read = || {
            let (root, file) =
                self.file(source, template, &self.states(source, template)?, warnings)?;
            check_version(&file.spec.minimum_supported_tazuna_version)?;
            let stores = Stores::new(&file.spec.providers, &file.spec.tfstates)?;
            *tests = file
                .spec
                .tests
                .iter()
                .map(|test| entries::test(test, warnings))
                .collect::<Result<_>>()?;
            Ok((root, file, stores))
        };
        let (root, TazunaFile { metadata, spec, .. }, stores) =
            read().map_err(|error| vec![error])?;
        let (origin, mut spec) = (spec.origin.or(root.origin), spec.value);
        let environment = environment(&spec, template, origin, warnings);
        let mut translator = Translator {
            reader: self,
            environment: name,
            stores: Arc::new(stores),
            warnings,
            extras: FxHashMap::default(),
            names: Default::default(),
            is_unnamed: is_unnamed(metadata.as_ref()),
        };
        let entries = translator.all(std::mem::take(&mut spec.manifests), template)?;
        let extras = translator.extras;

        let project = |metadata, spec| {
            let [version, kind] =
                ["drench/v1", "Project"].map(|word| Some(Node::string(word, origin)));
            map(
                origin,
                [
                    ("apiVersion", version),
                    ("kind", kind),
                    ("metadata", metadata),
                    ("spec", Some(spec)),
                ],
            )
        };
        // Without the field, the file is more likely cut short than meant to be empty.
        let has_field = field(&root, "spec").and_then(|spec| field(spec, "manifests")).is_some();
        let mut manifests = if entries.is_empty() && has_field {
            let warning = Diagnostic::warning(
                Rule::TAZUNA_NO_MANIFESTS,
                origin,
                "there are no manifests to render",
            );
            warnings.push(warning.hint("add one under `manifests`"));
            Vec::new()
        } else {
            let listed = project(None, map(origin, [("manifests", list(origin, entries))]));
            let listed = decode(&listed).map_err(|error| vec![error])?;
            manifests::load(&listed, self.path, &mut vars::Reader { files: self.files, warnings })?
        };
        for manifest in &mut manifests {
            manifest.tazuna = extras.get(&manifest.name.value).cloned();
        }
        let Spec { output, secrets, mirrors, policies, accept, delivery, .. } = spec;
        let shared = map(
            origin,
            [
                ("output", output),
                ("secrets", secrets),
                ("mirrors", mirrors),
                ("policies", policies),
                ("accept", accept),
                ("delivery", delivery),
            ],
        );
        Ok(Parts { project: project(metadata, shared), environment, manifests })
    }
}

pub fn is_unnamed(metadata: Option<&Node>) -> bool {
    metadata.is_none_or(|metadata| metadata.get("name").is_none())
}

/// Its entry under `environments`.
fn environment(spec: &Spec, name: &str, origin: Origin, warnings: &mut Vec<Diagnostic>) -> Node {
    let [patterns, mode] = guard::fields(spec, name, warnings);
    // Tazuna takes every field that it declares, whoever owns it.
    let apply = map(origin, [("forceConflicts", Some(Node::bool(true, origin)))]);
    map(
        origin,
        [
            ("context_matches", patterns),
            ("context_match_mode", mode),
            ("apply", Some(apply)),
            ("kubeVersion", spec.kube_version.clone()),
            ("helmVersion", spec.helm_version.clone()),
            ("apiVersions", spec.api_versions.clone()),
            ("apiVersionsFile", spec.api_versions_file.clone()),
            ("crds", spec.crds.clone()),
        ],
    )
}

/// There is nothing to compare it with, as in a build of Tazuna that has no version.
fn check_version(version: &At<Text>) -> Result<()> {
    let core = version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
    let numbers: Vec<_> = core.split('.').map(str::parse::<u64>).collect();
    if version.is_empty() || (numbers.len() <= 3 && numbers.iter().all(|number| number.is_ok())) {
        return Ok(());
    }
    Err(Diagnostic::error(version.origin, format!("`{}` is not a version", version.value))
        .hint("write it like `1.4.0`"))
}
