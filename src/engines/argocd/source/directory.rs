//! A directory source: files of YAML, JSON and Jsonnet.

use std::path::{Path, PathBuf};

use super::context::Source;
use super::jsonnet;
use crate::diagnostic::{self, Diagnostic, Origin, Result, Rule};
use crate::engines::argocd::spec::{DirectoryOptions, given};
use crate::engines::argocd::{objects, pattern};
use crate::engines::helm::Glob;
use crate::engines::plain;
use crate::inputs::{FileType, Files, is_git_dir};
use crate::kube::manifest::Resource;
use crate::yaml::{self, At, Text};

pub const SKIP_MARKER: &str = "+argocd:skip-file-rendering";
const JSONNET: &str = ".jsonnet";

/// The files that Argo CD would read below a directory, in its order.
pub struct Listing<'a> {
    files: &'a Files,
    hidden: &'a [PathBuf],
    options: &'a DirectoryOptions,
    /// These are `include` and `exclude`. One that does not compile matches nothing.
    patterns: [Option<Option<Glob>>; 2],
    origin: Origin,
    pub paths: Vec<PathBuf>,
    /// These are drench's own files, which Argo CD would read as well.
    passed_over: Vec<String>,
}

impl<'a> Listing<'a> {
    pub fn new(
        files: &'a Files,
        dir: &At<PathBuf>,
        options: &'a DirectoryOptions,
        hidden: &'a [PathBuf],
    ) -> Result<Self> {
        let patterns =
            [&options.include, &options.exclude].map(|it| given(it).map(|it| pattern::compile(it)));
        let (paths, passed_over) = Default::default();
        let mut listing =
            Self { files, hidden, options, patterns, origin: dir.origin, paths, passed_over };
        listing.add(dir, "").map(|()| listing)
    }

    fn add(&mut self, dir: &Path, prefix: &str) -> Result<()> {
        for name in self.files.list(dir, self.origin)?.iter().filter(|name| !is_git_dir(name)) {
            let (path, way) = (dir.join(name), format!("{prefix}{}", name.to_string_lossy()));
            let is_dir = matches!(self.files.inputs().file_type(&path), Ok(FileType::Dir));
            if self.hidden.contains(&path) {
                let is_read = match is_dir {
                    true => self.options.recurse && self.takes(&format!("{way}/a/b.yaml")),
                    false => self.takes(&way),
                };
                self.passed_over.extend(is_read.then(|| way + if is_dir { "/*" } else { "" }));
            } else if is_dir && self.options.recurse {
                self.add(&path, &format!("{way}/"))?;
            } else if !is_dir && self.takes(&way) {
                // A link that dangles, or that leads to a directory, is skipped.
                let found = self.files.find_if_there(dir, name, self.origin)?;
                self.paths.extend(found.filter(|found| !found.is_dir).map(|found| found.path));
            }
        }
        Ok(())
    }

    fn takes(&self, way: &str) -> bool {
        let [include, exclude] = (self.patterns.each_ref())
            .map(|it| it.as_ref().map(|glob| glob.as_ref().is_some_and(|glob| glob.matches(way))));
        let has_ending = plain::ENDINGS.iter().chain([&JSONNET]).any(|end| way.ends_with(end));
        (has_ending || self.options.disable_extension_filter)
            && exclude != Some(true)
            && include != Some(false)
    }

    fn warning(&self) -> Option<Diagnostic> {
        let own = given(&self.options.exclude).map(|own| own.to_string());
        let patterns: Vec<_> = own.into_iter().chain(self.passed_over.iter().cloned()).collect();
        let message =
            "Argo CD takes every file below this path for objects, and so drench's own too";
        let warning = Diagnostic::warning(Rule::ARGOCD_READS_OWN_FILES, self.origin, message);
        let hint = format!(
            "before you commit them, set `directory.exclude` to `{{{}}}`",
            patterns.join(",")
        );
        (!self.passed_over.is_empty()).then(|| warning.hint(hint))
    }
}

pub fn render(
    source: &Source,
    options: &DirectoryOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Resource>> {
    let (files, Source { repository, environment, dir, .. }) = (source.renderer.files(), source);
    let listing = Listing::new(files, dir, options, &source.renderer.checkout.hidden)?;
    warnings.extend(listing.warning());
    let mut settings = options.jsonnet.clone();
    for variable in settings.ext_vars.iter_mut().chain(&mut settings.tlas) {
        variable.value = environment.expand(&variable.value);
    }
    let library =
        |path: &At<Text>| Ok(repository.root.join(repository.locate(&repository.root, path)?));
    let libraries = settings.libs.iter().rev().map(library).chain([Ok(dir.value.clone())]);
    let program = jsonnet::Settings {
        root: &repository.root,
        libraries: libraries.collect::<Result<_>>()?,
        variables: &settings.ext_vars,
        arguments: &settings.tlas,
    };
    read(files, &listing.paths, &program, &source.seed).map_err(|error| error.or_at(dir.origin))
}

pub fn read(
    files: &Files,
    paths: &[PathBuf],
    settings: &jsonnet::Settings,
    seed: &str,
) -> Result<Vec<Resource>> {
    let mut all = Vec::new();
    for path in paths {
        let text = files.text(path, Origin::UNKNOWN)?;
        if text.text.contains(SKIP_MARKER) {
            continue;
        }
        if !text.name().ends_with(JSONNET) {
            add_file(&text, seed, &mut all)?;
            continue;
        }
        let result = jsonnet::evaluate(files, (path, &text), settings)?;
        let documents = result.as_seq().map_or(std::slice::from_ref(&result), |list| list);
        documents.iter().try_for_each(|document| objects::add(document, seed, &mut all))?;
    }
    Ok(all)
}

/// Argo CD is more lenient than a project's own files are read, and few files need that.
fn add_file(file: &diagnostic::Source, seed: &str, all: &mut Vec<Resource>) -> Result<()> {
    let error = match plain::read(file) {
        Ok(objects) => {
            all.extend(objects);
            return Ok(());
        }
        Err(error) => error,
    };
    let is_manifest = file.name().ends_with(".json")
        || ["apiVersion:", "kind:", "metadata:"].iter().all(|key| file.text.contains(key));
    let Ok(documents) = yaml::parse_documents(file) else {
        return if is_manifest { Err(error) } else { Ok(()) };
    };
    let mut roots = documents.iter().map(|it| &it.root).filter(|root| !root.is_null()).peekable();
    if !is_manifest && roots.peek().is_some_and(|first| first.text_of("kind").is_empty()) {
        return Ok(());
    }
    roots.try_for_each(|root| objects::add(root, seed, all))
}
