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
mod reader;
mod template;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;
use rustc_hash::FxHashMap;

pub use file::map;
pub use helmfile::Helmfile;
pub use outside::SecretVars;

use super::file::{ProjectFile, decode};
use super::manifests::Manifest;
use super::stores::Stores;
use super::{Project, vars};
use crate::diagnostic::{Diagnostic, Result, Rule, Source};
use crate::inputs::Files;
use crate::store::index::UNNAMED_PROJECT;
use crate::yaml::{At, Entry, Node, Text};
use file::field;
use outside::Outside;
use reader::{Parts, Reader, is_unnamed};

pub const FILE_NAMES: [&str; 2] = ["tazuna.yaml", "tazuna.yml"];
/// The environment that stands for running Tazuna without `-e`.
const DEFAULT: &str = "default";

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

    /// Whether this refuses what a build with secrets allows. The project file is read before any
    /// command can ask for one.
    pub(super) fn waives(&self, finding: &Diagnostic) -> bool {
        finding.broken_rule() == Rule::SENSITIVE_VAR
            && self.tazuna.as_ref().is_some_and(|own| own.outside.is_resolving())
    }

    /// The environment variables that renders have read, sorted.
    pub fn variables_read(&self) -> Vec<Text> {
        self.tazuna.as_ref().map(|own| own.outside.variables_read()).unwrap_or_default()
    }

    /// The secret values that vars have brought in, in each of their spellings.
    pub(super) fn secrets_read(&self) -> Vec<String> {
        self.tazuna.as_ref().map(|own| own.outside.secrets_read()).unwrap_or_default()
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
    let reader = Reader::new(files, path);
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
    reader.outside.end_project_file();
    let redact = |error| reader.outside.redact(error);
    let mut project = first.ok_or_else(|| failures.into_iter().map(redact).collect::<Vec<_>>())?;
    let is_unnamed = is_unnamed(project.get("metadata"));
    let origin = project.origin;
    let rest = map(
        origin,
        [
            (
                "metadata",
                is_unnamed
                    .then(|| map(origin, [("name", Some(Node::string(UNNAMED_PROJECT, origin)))])),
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
