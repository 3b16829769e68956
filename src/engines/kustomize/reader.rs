//! A kustomization's view of files: paths from its directory, within the load restrictor.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::recording::Recording;
use crate::diagnostic::{Diagnostic, Result, Rule, Source};
use crate::engines::helm::Charts;
use crate::inputs::remote::{Expect, is_url};
use crate::inputs::{Files, Found, Memo};
use crate::kube::manifest::Resource;
use crate::yaml::{self, At, Decoder, Node, Rules, Text, typing};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
pub enum LoadRestrictor {
    /// A kustomization reads files only in or below its own directory.
    #[default]
    #[serde(rename = "LoadRestrictionsRootOnly")]
    RootOnly,
    /// It may read any file.
    #[serde(rename = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Default)]
pub struct Options {
    pub restrictor: LoadRestrictor,
    /// Refuse a repeated key in a kustomization, where kustomize drops all but the last.
    pub strict: bool,
    pub recording: Recording,
}

/// The files that earlier builds have parsed.
#[derive(Default)]
pub struct FileCache {
    pub kustomizations: Memo<PathBuf, Result<Node>>,
    pub objects: Memo<PathBuf, Result<Vec<Resource>>>,
}

pub struct BuildContext<'a> {
    pub files: &'a Files,
    pub options: Options,
    pub charts: Charts,
    pub cache: Option<&'a FileCache>,
    /// In this directory, these settings take the place of the file of that name.
    pub edited: Option<(PathBuf, (&'static str, Node))>,
    warnings: Mutex<Vec<Diagnostic>>,
}

impl<'a> BuildContext<'a> {
    pub fn new(files: &'a Files, options: Options) -> Self {
        let (charts, warnings) = Default::default();
        Self { files, options, charts, cache: None, edited: None, warnings }
    }

    pub fn edited_in(&self, dir: &Path) -> Option<&(&'static str, Node)> {
        self.edited.as_ref().filter(|(own, _)| own == dir).map(|(_, settings)| settings)
    }

    pub fn warn(&self, warning: Diagnostic) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// How closely kustomize checks a file that configures it.
#[derive(Clone, Copy)]
pub enum Strictness {
    Kustomization,
    FieldSpecs,
    Plugin,
}

#[derive(Clone, Copy)]
pub struct FileLoader<'a> {
    pub context: &'a BuildContext<'a>,
    pub dir: &'a Path,
}

impl FileLoader<'_> {
    pub fn find(self, path: &At<Text>, expect: Expect) -> Result<Found> {
        if path.is_empty() {
            return Err(Diagnostic::error(path.origin, "the path is empty")
                .hint("name a file or a directory, or remove the entry"));
        }
        self.context.files.find_anywhere(self.dir, path, expect)
    }

    /// Requires a file that the load restrictor allows.
    pub fn allow(self, found: &Found, path: &At<Text>) -> Result<()> {
        let display = |path| self.context.files.display(path);
        if found.is_dir {
            Err(Diagnostic::error(
                path.origin,
                format!("`{}` is a directory", display(&found.path)),
            )
            .hint("name a file here"))
        } else if self.context.options.restrictor == LoadRestrictor::RootOnly
            && !is_url(path)
            && !found.path.starts_with(self.dir)
        {
            let lift = match self.context.options.strict {
                true => "set `kustomize: {loadRestrictor: LoadRestrictionsNone}` on the manifest",
                false => "pass `--load-restrictor LoadRestrictionsNone`",
            };
            Err(Diagnostic::error(path.origin, format!("`{}` is outside `{}`", display(&found.path), display(self.dir)))
                .hint(format!("move it into the kustomization's directory, list its directory as a base, or {lift}")))
        } else {
            Ok(())
        }
    }

    pub fn file(self, path: &At<Text>) -> Result<Found> {
        let found = self.find(path, Expect::File)?;
        self.allow(&found, path).map(|()| found)
    }

    pub fn text(self, path: &At<Text>) -> Result<Arc<Source>> {
        self.context.files.text(&self.file(path)?.path, path.origin)
    }

    /// The content of a string in a kustomization, as a source of its own.
    pub fn inline(self, text: &At<Text>) -> Arc<Source> {
        self.context.files.sources.add_scalar(text.origin, text)
    }

    /// kustomize reads only the first document of a file that configures it.
    pub fn first_document(self, source: &Source) -> Result<Node> {
        let mut documents =
            yaml::parse_documents(source)?.into_iter().map(|document| document.root);
        let first = documents.next().unwrap_or_else(|| Node::null(source.origin(0)));
        if let Some(second) = documents.next() {
            self.context.warn(ignored_document(&second));
        }
        Ok(first)
    }

    /// A configuration file, typed as YAML 1.1.
    pub fn settings(self, source: &Source) -> Result<Node> {
        typing::as_kubernetes(&self.first_document(source)?)
    }

    pub fn decode<T: DeserializeOwned>(self, node: &Node, strictness: Strictness) -> Result<T> {
        let decoder = Decoder::new(Rules {
            any_case: true,
            unknown_fields: matches!(strictness, Strictness::Plugin),
            repeated_keys: !self.context.options.strict
                && !matches!(strictness, Strictness::FieldSpecs),
            bare_strings: !matches!(strictness, Strictness::Kustomization),
        });
        let decoded = decoder.decode(node);
        decoder.into_warnings().into_iter().for_each(|warning| self.context.warn(warning));
        decoded
    }
}

pub fn ignored_document(document: &Node) -> Diagnostic {
    Diagnostic::warning(
        Rule::IGNORED_DOCUMENT,
        document.origin,
        "kustomize ignores every document of this file but the first",
    )
    .hint("remove the `---` before this line")
}

/// Whether an entry that may be either holds YAML, not a path.
pub fn is_inline(entry: &str) -> bool {
    entry.trim_end().contains('\n')
        || entry.trim_start().starts_with(['{', '#'])
        || entry.trim().is_empty()
}
