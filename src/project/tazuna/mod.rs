//! `tazuna.yaml`: a second front end, which yields the same model as `drench.yaml`.
//!
//! The file is a template over the environment, so it is read once for each, and each gets
//! manifests of its own. They are rewritten as the entries of a `drench.yaml`, with the origins that
//! they had. The little that has no field there travels beside each manifest, as `Extras`.

mod entries;
mod file;
mod guard;
mod helmfile;
pub mod lenient;
mod objects;
mod outside;
mod template;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;
use rustc_hash::FxHashMap;

pub use file::map;
pub use helmfile::Helmfile;
pub use outside::SecretVars;

use super::file::{ProjectFile, decode};
use super::manifests::{self, Manifest};
use super::stores::{StateSpec, Stores};
use super::{Project, vars};
use crate::diagnostic::{Diagnostic, Origin, Result, Source};
use crate::inputs::Files;
use crate::yaml::{At, Entry, Node, Text};
use entries::Translator;
use file::{Spec, TazunaFile, field, list};
use outside::Outside;
use template::{STUB, Templates};

pub const FILE_NAMES: [&str; 2] = ["tazuna.yaml", "tazuna.yml"];
const API_VERSION: &str = "tazuna.pepabo.com/v1";
/// The environment that stands for running Tazuna without `-e`.
const DEFAULT: &str = "default";
/// The name of every project that has no `metadata.name`.
const UNNAMED: &str = "tazuna";

/// What a Tazuna project has that the model has no place for.
pub struct Tazuna {
    variants: FxHashMap<Text, Variant>,
    outside: Arc<Outside>,
    pub is_unnamed: bool,
    /// `default` is there beside the declared environments, for those who name it.
    has_spare_default: bool,
}

/// The project as one environment sees it.
#[derive(Default)]
pub struct Variant {
    pub tests: Vec<Node>,
    /// They count only if the environment is selected.
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Extras {
    /// The one environment that has this manifest.
    pub environment: Text,
    pub stores: Arc<Stores>,
    default_namespace: Option<At<Text>>,
    pub helmfile: Option<Arc<Helmfile>>,
}

impl Project<'_> {
    pub fn is_tazuna(&self) -> bool {
        self.tazuna.is_some()
    }

    pub(super) fn variant(&self, environment: &str) -> Option<&Variant> {
        self.tazuna.as_ref()?.variants.get(environment)
    }

    /// Whether the environment is rendered only when it is named.
    pub(super) fn is_spare(&self, environment: &str) -> bool {
        environment == DEFAULT && self.tazuna.as_ref().is_some_and(|own| own.has_spare_default)
    }

    /// Only the first choice counts.
    pub fn choose_secret_vars(&self, choice: SecretVars) {
        if let Some(own) = &self.tazuna {
            own.outside.secret_vars.get_or_init(|| choice);
        }
    }

    /// The environment variables that renders have read, sorted.
    pub fn variables_read(&self) -> Vec<Text> {
        self.tazuna.as_ref().map(|own| own.outside.variables_read()).unwrap_or_default()
    }

    /// The diagnostic without any secret value that a var has brought in.
    pub(super) fn redact(&self, diagnostic: Diagnostic) -> Diagnostic {
        match &self.tazuna {
            Some(own) => own.outside.redact(diagnostic),
            None => diagnostic,
        }
    }
}

/// Tazuna asks for neither `apiVersion` nor `kind`, and its file may not be YAML until it has run.
pub fn is_project(path: &Path, source: &Source) -> bool {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?m)^[\s{]*["']?(?:apiVersion|kind)["']?\s*:\s*["']?(drench/|tazuna\.|Tazuna\b)?"#,
        )
        .expect("valid pattern")
    });
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut heads = HEAD.captures_iter(&source.text);
    match heads.find_map(|head| head.get(1)).map(|mark| mark.as_str()) {
        Some(mark) => mark != "drench/",
        None if name.starts_with("drench.") => false,
        None => {
            let has_head =
                |line: &str| line.starts_with("apiVersion:") || line.starts_with("kind:");
            name.starts_with("tazuna")
                || (!source.text.lines().any(has_head) && source.text.contains("manifests"))
        }
    }
}

pub struct Loaded {
    pub file: At<ProjectFile>,
    pub manifests: Vec<Manifest>,
    pub tazuna: Tazuna,
}

pub fn load(files: &Files, path: &Path, source: &Arc<Source>) -> Result<Loaded, Vec<Diagnostic>> {
    let dir = path.parent().unwrap_or(path).to_owned();
    let outside = Arc::new(Outside::new(&dir));
    let reader = Reader { files, path, dir, outside, sources: RefCell::default() };
    let outline = reader.outline(source, "").map_err(|error| vec![error])?;
    let declared = field(&outline, "spec").and_then(|spec| field(spec, "environments"));
    let declared = declared.map_or(&[][..], Node::entries).iter();
    let mut names: Vec<_> =
        declared.map(|entry| (At::new(entry.key.text.clone(), entry.key.origin), true)).collect();
    let has_default = names.iter().any(|(name, _)| name.eq_ignore_ascii_case(DEFAULT));
    let has_spare_default = !has_default && !names.is_empty();
    names.extend((!has_default).then(|| (At::new(DEFAULT.into(), outline.origin), false)));

    let (mut variants, mut manifests) = (FxHashMap::default(), Vec::new());
    let (mut environments, mut first, mut failures) = (Vec::new(), None, Vec::new());
    for (name, is_declared) in &names {
        let mut variant = Variant::default();
        let template = if *is_declared { name.as_str() } else { "" };
        let read = reader.variant(source, (name, template), &mut variant);
        let is_spare = has_spare_default && !is_declared;
        let settings = match read {
            Ok(Parts { project, environment, manifests: own }) => {
                let offset = manifests.len();
                manifests.extend(own.into_iter().map(|mut manifest: Manifest| {
                    manifest.depends_on.iter_mut().for_each(|at| *at += offset);
                    manifest
                }));
                first = first.or((!is_spare).then_some(project));
                environment
            }
            Err(errors) => {
                variant.diagnostics.extend(errors);
                failures.extend(variant.diagnostics.iter().filter(|_| !is_spare).cloned());
                Node::null(name.origin)
            }
        };
        let mut entry = Entry::new(name.value.clone(), settings);
        entry.key.origin = name.origin;
        environments.push(entry);
        for diagnostic in &mut variant.diagnostics {
            *diagnostic = diagnostic.clone().in_files(&files.sources);
        }
        variants.insert(name.value.clone(), variant);
    }
    let redact = |error| reader.outside.redact(error);
    let mut project = first.ok_or_else(|| failures.into_iter().map(redact).collect::<Vec<_>>())?;
    let is_unnamed = is_unnamed(project.get("metadata"));
    let origin = project.origin;
    let rest = map(
        origin,
        [
            (
                "metadata",
                is_unnamed.then(|| map(origin, [("name", Some(Node::string(UNNAMED, origin)))])),
            ),
            (
                "spec",
                Some(map(
                    origin,
                    [("environments", Some(Node::map(environments.into_iter().collect(), origin)))],
                )),
            ),
        ],
    );
    project = vars::merge(&project, &rest);
    let tazuna =
        Tazuna { variants, outside: reader.outside.clone(), is_unnamed, has_spare_default };
    Ok(Loaded { file: decode(&project).map_err(|error| vec![error])?, manifests, tazuna })
}

struct Reader<'a> {
    files: &'a Files,
    /// The project file, and its directory.
    path: &'a Path,
    dir: PathBuf,
    outside: Arc<Outside>,
    /// Each included file is read once, so that a mistake in it has one place.
    sources: RefCell<FxHashMap<PathBuf, Result<Arc<Source>>>>,
}

/// One environment's reading, as parts of a `drench.yaml`.
struct Parts {
    /// Without its environments and manifests.
    project: Node,
    environment: Node,
    manifests: Vec<Manifest>,
}

impl Reader<'_> {
    fn source(&self, path: &Path, origin: Origin) -> Result<Arc<Source>> {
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
    fn outline(&self, source: &Arc<Source>, environment: &str) -> Result<Node> {
        self.parse(source, environment, None, &mut Vec::new())
    }

    fn file(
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
    fn variant(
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
            let warning = Diagnostic::warning(origin, "there are no manifests to render");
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
        let Spec { output, secrets, mirrors, policies, delivery, .. } = spec;
        let shared = map(
            origin,
            [
                ("output", output),
                ("secrets", secrets),
                ("mirrors", mirrors),
                ("policies", policies),
                ("delivery", delivery),
            ],
        );
        Ok(Parts { project: project(metadata, shared), environment, manifests })
    }
}

fn is_unnamed(metadata: Option<&Node>) -> bool {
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
