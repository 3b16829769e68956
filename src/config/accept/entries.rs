//! Matches findings against the entries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use rustc_hash::FxHashSet;

use crate::config::environments::Environment;
use crate::config::file::AcceptSpec;
use crate::diagnostic::{Class, Diagnostic, Origin, Result, Rule, Sources, closest};
use crate::inputs::{Files, paths};
use crate::kube::filter;
use crate::kube::manifest::{Predicate, Resource};
use crate::store::index::matching;
use crate::yaml::{At, Text};

/// The positions of the entries that have silenced something.
pub type Used = BTreeSet<usize>;

pub struct Acceptances {
    entries: Vec<Entry>,
    sources: Sources,
    /// Sources are named from the working directory, and `file` is from the project's.
    working_dir: PathBuf,
    project_dir: PathBuf,
    /// How many environments have a tree.
    pub(super) environments: usize,
}

struct Entry {
    origin: Origin,
    rule: Rule,
    filter: Option<Predicate>,
    environments: Option<FxHashSet<Text>>,
    manifests: Option<Vec<GlobMatcher>>,
    file: Option<GlobMatcher>,
    /// The name, in backticks as messages quote it.
    about: Option<String>,
}

/// Where a finding arose, as far as that is known.
#[derive(Clone, Copy, Default)]
pub struct Site<'a> {
    pub environment: Option<&'a Text>,
    pub manifest: Option<&'a Text>,
    /// The object that it is about, or else all those of the manifest that it is about.
    pub objects: &'a [&'a Resource],
}

impl Acceptances {
    pub fn new(
        specs: &[At<AcceptSpec>],
        environments: &[Environment],
        files: &Files,
        dir: &Path,
    ) -> Result<Self, Vec<Diagnostic>> {
        let (mut entries, mut errors) = (Vec::new(), Vec::new());
        for spec in specs {
            match Entry::new(spec, environments) {
                Ok(entry) => entries.push(entry),
                Err(error) => errors.push(error),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        Ok(Self {
            entries,
            sources: files.sources.clone(),
            working_dir: files.working_dir().to_owned(),
            project_dir: dir.to_owned(),
            environments: environments.iter().filter(|one| !one.is_abstract).count(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether some entry has a `match`, and so needs the objects of a manifest with findings.
    pub fn reads_objects(&self) -> bool {
        self.entries.iter().any(|entry| entry.filter.is_some())
    }

    /// Every entry that fits counts as used, so that none is dead because of its place in the list.
    pub fn silences(&self, finding: &Diagnostic, site: Site, used: &mut Used) -> bool {
        if !finding.can_be_accepted() {
            return false;
        }
        let fitting =
            (0..self.entries.len()).filter(|at| self.fits(&self.entries[*at], finding, site));
        fitting.inspect(|at| _ = used.insert(*at)).count() > 0
    }

    fn fits(&self, entry: &Entry, finding: &Diagnostic, site: Site) -> bool {
        let Entry { rule, filter, environments, manifests, file, about, .. } = entry;
        let has_manifest = |globs: &Vec<GlobMatcher>| {
            site.manifest.is_some_and(|name| globs.iter().any(|glob| glob.is_match(name.as_str())))
        };
        *rule == finding.broken_rule()
            && about.as_ref().is_none_or(|name| finding.message().contains(name))
            && (environments.as_ref())
                .is_none_or(|names| site.environment.is_some_and(|name| names.contains(name)))
            && manifests.as_ref().is_none_or(has_manifest)
            && (file.as_ref())
                .is_none_or(|glob| self.file_of(finding).is_some_and(|path| glob.is_match(path)))
            && (filter.as_ref())
                .is_none_or(|filter| site.objects.iter().any(|object| filter.matches(object)))
    }

    /// The file that a finding points into. A flag is in none.
    pub(super) fn file_of(&self, finding: &Diagnostic) -> Option<PathBuf> {
        let at = self.sources.locate(finding.origin()).filter(|at| at.file.name() != "--set")?;
        let path = paths::clean(&self.working_dir.join(at.file.name()));
        Some(paths::relative(&path, &self.project_dir))
    }

    /// This holds only once the whole project has been checked without an error.
    pub fn unused(&self, used: &Used) -> impl Iterator<Item = Diagnostic> {
        self.entries.iter().enumerate().filter(|(at, _)| !used.contains(at)).map(|(_, entry)| {
            let message = format!("this entry silences no `{}` finding", entry.rule.name());
            Diagnostic::warning(Rule::UNUSED_ACCEPTANCE, entry.origin, message)
                .hint("remove it; or, if its finding is still shown, paste the lines for that")
        })
    }
}

impl Entry {
    fn new(spec: &At<AcceptSpec>, environments: &[Environment]) -> Result<Self> {
        if spec.reason.trim().is_empty() {
            return Err(Diagnostic::error(spec.reason.origin, "the `reason` is empty")
                .hint("say why the finding is no fault here"));
        }
        if spec.rule.value == Rule::SENSITIVE_VAR.name() && spec.about.is_none() {
            return Err(Diagnostic::error(
                spec.origin,
                "a secret can be accepted only by its name",
            )
            .hint("give the variable or the Terraform address as `about`"));
        }
        let globs = |names| listed(names)?.iter().map(glob).collect();
        Ok(Self {
            origin: spec.origin,
            rule: acceptable(&spec.rule)?,
            filter: spec.filter.as_ref().map(filter::build).transpose()?,
            environments: (spec.environments.as_ref())
                .map(|patterns| concrete(listed(patterns)?, environments))
                .transpose()?,
            manifests: spec.manifests.as_ref().map(globs).transpose()?,
            file: spec.file.as_ref().map(glob).transpose()?,
            about: spec.about.as_ref().map(|name| format!("`{}`", name.value)),
        })
    }
}

fn acceptable(name: &At<Text>) -> Result<Rule> {
    let error =
        |problem: &str| Diagnostic::error(name.origin, format!("`{}` {problem}", name.value));
    match Rule::named(name).map(|rule| (rule, rule.class())) {
        Some((rule, Class::Warning | Class::Refusal)) => Ok(rule),
        Some((_, Class::Error)) => Err(error("is an error, which cannot be accepted")
            .hint("mend what it finds, and remove this entry")),
        Some((_, Class::Notice)) => Err(error("is about one run, and cannot be accepted")
            .hint("do what its message says, and remove this entry")),
        None if name.starts_with("policy/") => Err(error("is an error, which cannot be accepted")
            .hint("leave the objects out of the policy's own `match`")),
        None => {
            let names = Rule::all().filter(|rule| rule.can_be_accepted()).map(Rule::name);
            Err(error("is not a rule").hint(match closest(name, names) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "remove the entry, and `drench check` prints the lines to paste".into(),
            }))
        }
    }
}

/// An empty list could be read as all, or as none.
fn listed(names: &At<Vec<At<Text>>>) -> Result<&[At<Text>]> {
    if names.is_empty() {
        return Err(Diagnostic::error(names.origin, "the list is empty")
            .hint("name some, or leave the field out for all"));
    }
    Ok(names)
}

fn glob(pattern: &At<Text>) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(|error| {
        Diagnostic::error(pattern.origin, error.to_string())
            .hint("write `*` for any name, and `**` for any directories")
    })
}

/// An abstract environment stands for those that extend it.
fn concrete(patterns: &[At<Text>], environments: &[Environment]) -> Result<FxHashSet<Text>> {
    let names: Vec<Vec<&Text>> = (environments.iter())
        .map(|one| {
            let parents = one.lineage.iter().filter(|parent| parent.spec.is_abstract);
            parents.map(|parent| &parent.name.value).chain([&one.name.value]).collect()
        })
        .collect();
    let mut chosen = FxHashSet::default();
    for pattern in patterns {
        let hits = matching(&[pattern.to_string()], &names, "environment")
            .map_err(|error| error.or_at(pattern.origin))?;
        let hit = environments.iter().zip(hits).filter(|(_, is_hit)| *is_hit);
        chosen.extend(hit.map(|(one, _)| one.name.value.clone()));
    }
    Ok(chosen)
}
