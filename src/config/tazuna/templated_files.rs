//! Reads the project file and its includes, which are templates over the environment.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::file::{TazunaFile, field};
use super::template::{STUB, Templates};
use crate::config::outside::{Outside, SecretVars};
use crate::diagnostic::{Diagnostic, Origin, Result, Source};
use crate::engines::genesis::stores::{StateSpec, Stores};
use crate::inputs::Files;
use crate::yaml::{Node, lenient};

const API_VERSION: &str = "tazuna.pepabo.com/v1";

pub struct TemplatedFiles<'a> {
    pub files: &'a Files,
    /// The project file, and its directory.
    pub path: &'a Path,
    pub dir: PathBuf,
    pub outside: Arc<Outside>,
    /// Each included file is read once, so that a mistake in it has one place.
    sources: RefCell<FxHashMap<PathBuf, Result<Arc<Source>>>>,
}

impl<'a> TemplatedFiles<'a> {
    pub fn new(files: &'a Files, path: &'a Path, secret_vars: SecretVars) -> Self {
        let dir = path.parent().unwrap_or(path).to_owned();
        let outside = Arc::new(Outside::new(&dir, secret_vars));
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

    pub fn states(&self, source: &Arc<Source>, environment: &str) -> Result<Stores> {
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
}
