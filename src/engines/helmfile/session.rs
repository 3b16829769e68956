//! What one reading of a helmfile shares: its files, its templates and its warnings.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::functions::{self, Surroundings};
use super::spec::IfMissing;
use super::{Dialect, Options, glob, remote, subset};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, Source, Span};
use crate::engines::gotemplate::{
    self, Context, Impurity, Namespace, Output, Pure, Template, Value, Vary,
};
use crate::engines::helm::respelling::Suspect;
use crate::inputs::Files;
use crate::yaml::{At, Text};

pub struct Session<'a> {
    pub files: &'a Files,
    pub options: &'a Options,
    pub environment: At<Text>,
    /// Whether a helmfile read so far has that environment.
    pub is_declared: Cell<bool>,
    pub warnings: RefCell<Vec<Diagnostic>>,
    pub suspects: RefCell<Vec<Suspect>>,
    /// What `readFile` has given.
    pub read_files: RefCell<Vec<(PathBuf, gotemplate::Str)>>,
    /// The `_*.tpl` files of each directory.
    helpers: RefCell<FxHashMap<PathBuf, Rc<[Template]>>>,
}

impl<'a> Session<'a> {
    pub fn new(files: &'a Files, options: &'a Options, environment: At<Text>) -> Self {
        Self {
            files,
            options,
            environment,
            is_declared: Cell::default(),
            warnings: RefCell::default(),
            suspects: RefCell::default(),
            read_files: RefCell::default(),
            helpers: RefCell::default(),
        }
    }

    pub fn warn(&self, warning: Diagnostic) {
        self.warnings.borrow_mut().push(warning.demoted());
    }

    pub fn text(&self, path: &Path, origin: Origin) -> Result<Arc<Source>> {
        self.files.template(&glob::resolve(self.files, path, origin)?, origin)
    }

    /// The files that `pattern` matches. `if_missing` says whether there may be none.
    pub fn find(
        &self,
        dir: &Path,
        pattern: &At<Text>,
        if_missing: IfMissing,
    ) -> Result<Vec<PathBuf>> {
        let (dir, inside) = remote::place(self.files, dir, pattern)?;
        let (dir, pattern) = (&dir, &At::new(inside, pattern.origin));
        let found = glob::expand(self.files, dir, pattern, pattern.origin)?;
        if found.is_empty()
            && let Err(missing) = self.files.find(dir, pattern.as_str(), pattern.origin)
        {
            match if_missing {
                IfMissing::Error => return Err(missing),
                IfMissing::Warn => self.warn(missing.rule(Rule::MISSING_VALUES_FILE)),
                IfMissing::Info | IfMissing::Debug => {}
            }
        }
        Ok(found)
    }

    /// A file's text or, if its name ends in `.gotmpl`, what it prints.
    pub fn file(
        &self,
        path: &Path,
        origin: Origin,
        dot: impl FnOnce() -> Value,
    ) -> Result<Arc<Source>> {
        let source = self.text(path, origin)?;
        if is_template(path) { self.render(source, parent(path), &dot()) } else { Ok(source) }
    }

    /// What a template prints, as a source whose origins lead back to it. Paths start at `dir`.
    pub fn render(&self, template: Arc<Source>, dir: &Path, dot: &Value) -> Result<Arc<Source>> {
        if !template.text.contains("{{") {
            return Ok(template);
        }
        let origin = template.origin(0);
        let printed = self.run(template, dir, dot)?.into_source(&self.files.sources, origin)?;
        if self.options.dialect == Dialect::Subset {
            subset::missing_values(&printed).for_each(|warning| self.warn(warning));
        }
        Ok(printed)
    }

    /// What a template in a YAML string prints.
    pub fn expand(&self, text: &At<Text>, dir: &Path, dot: &Value) -> Result<At<Text>> {
        if !text.contains("{{") {
            return Ok(text.clone());
        }
        let printed = self.render(self.made_at(text.origin, text.to_string()), dir, dot)?;
        Ok(At::new(printed.text.as_str().into(), text.origin))
    }

    /// A text, all of which is blamed on `origin`.
    pub fn made_at(&self, origin: Origin, text: String) -> Arc<Source> {
        self.files.sources.add_mapped(text, vec![Span { start: 0, origin, verbatim: false }])
    }

    fn run(&self, source: Arc<Source>, dir: &Path, dot: &Value) -> Result<Output> {
        const NAME: &str = "stringTemplate";
        let is_subset = self.options.dialect == Dialect::Subset;
        let functions = if is_subset { subset::lookup } else { functions::lookup };
        let (helpers, template) = (self.helpers(dir)?, Template::parse(source, functions)?);
        let mut namespace = Namespace::default();
        helpers.iter().for_each(|helper| namespace.add("", helper));
        namespace.add(NAME, &template);
        let is_pure = self.options.helm.pure;
        let host = Surroundings { session: self, files: self.files, dir, is_pure };
        let pure = is_pure.then(|| Pure { seed: String::new(), vary: Vary::Nothing });
        let options = gotemplate::Options { functions, missing_key_fails: !is_subset, pure };
        let mut context = Context::new(&namespace, &host, options);
        let output = context.render(NAME, dot)?;
        for call in context.into_trace().impure_calls {
            let error =
                |what: &str| Diagnostic::error(call.origin, format!("`{}` {what}", call.function));
            let hint = "give the manifest a var for the value, and read it as `.Values.NAME`";
            match call.impurity {
                Impurity::Clock => self.warn(
                    error("reads the clock, which a project fixes at 2000-01-01")
                        .hint(hint)
                        .rule(Rule::FIXED_CLOCK),
                ),
                _ => {
                    return Err(
                        error("is random, and a project gives the same bytes each time").hint(hint)
                    );
                }
            }
        }
        Ok(output)
    }

    fn helpers(&self, dir: &Path) -> Result<Rc<[Template]>> {
        if let Some(known) = self.helpers.borrow().get(dir) {
            return Ok(known.clone());
        }
        let names = glob::names(self.files, dir, Origin::UNKNOWN)?.into_iter();
        let helpers: Rc<[Template]> = names
            .filter(|name| name.starts_with('_') && name.ends_with(".tpl"))
            .map(|name| {
                Template::parse(self.text(&dir.join(name), Origin::UNKNOWN)?, functions::lookup)
            })
            .collect::<Result<_>>()?;
        self.helpers.borrow_mut().insert(dir.to_owned(), helpers.clone());
        Ok(helpers)
    }
}

pub fn is_template(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "gotmpl")
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
