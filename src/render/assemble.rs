//! Puts the manifests of an environment together: scopes, paths, and the index.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Project;
use super::accept::{Acceptances, Site};
use super::file::MatchMode;
use super::findings::Findings;
use super::job::Rendered;
use super::secrets::{Allowlist, Refusals};
use super::settings;
use super::stage::Stage;
use crate::diagnostic::{Diagnostic, Result, Rule, Sources};
use crate::kube::manifest::{Resource, go_regex, split_api_version};
use crate::kube::schema::{Scope, Scopes};
use crate::store::index::{Index, ManifestEntry};
use crate::store::tree::{self, File, Mac, layout};
use crate::yaml::{At, Text};

pub struct Assembly<'a> {
    project: &'a Project<'a>,
    stage: &'a Stage<'a>,
    parts: Vec<Rendered>,
    scopes: Scopes,
}

/// An environment, and what is wrong with it as a whole.
pub struct Assembled {
    pub environment: tree::Environment,
    errors: Vec<Diagnostic>,
    /// The positions of the files of kinds whose scope nothing states.
    of_unknown_kinds: Vec<usize>,
}

impl Assembled {
    pub fn report(&mut self, findings: &mut Findings, sources: &Sources) {
        let tree::Environment { index, files, .. } = &self.environment;
        for error in self.errors.drain(..) {
            findings.add(error.in_files(sources), Some(&index.environment), None);
        }
        let site = Site { environment: Some(&index.environment), ..Site::default() };
        for (file, warning) in files.iter().filter_map(|file| Some((file, broken_mac(file)?))) {
            let site = Site { manifest: Some(&file.entry.manifest), ..site };
            findings.add_about(warning.in_files(sources), site, file);
        }
    }
}

/// One warning for each kind, at the first of its objects that is not accepted.
pub fn report_unknown_kinds(all: &[Assembled], accepted: &Acceptances, findings: &mut Findings) {
    let mut warnings = BTreeMap::new();
    for Assembled { environment, of_unknown_kinds, .. } in all {
        for file in of_unknown_kinds.iter().map(|at| &environment.files[*at]) {
            let [group, kind, ..] = file.entry.identity();
            if accepted.is_empty() && warnings.contains_key(&(group, kind)) {
                continue;
            }
            let message = format!(
                "the scope of `{kind}.{group}` is unknown, so it is taken to be namespaced"
            );
            let warning = Diagnostic::warning(Rule::UNKNOWN_SCOPE, file.origin, message)
                .hint("list a file with its CustomResourceDefinition under `spec.crds`");
            let site = Site {
                environment: Some(&environment.index.environment),
                manifest: Some(&file.entry.manifest),
                objects: &Vec::from_iter(&file.object),
            };
            if !accepted.silences(&warning, site) {
                warnings.entry((group, kind)).or_insert(warning);
            }
        }
    }
    warnings.into_values().for_each(|warning| findings.add(warning, None, None));
}

impl<'a> Assembly<'a> {
    pub fn new(
        project: &'a Project,
        stage: &'a Stage,
        results: Vec<Option<Rendered>>,
        findings: &mut Findings,
    ) -> Self {
        let parts: Vec<Rendered> = results.into_iter().flatten().collect();
        let mut scopes = Scopes::default();
        for path in &stage.environment.crds {
            match stage.scope.expand_text(path).and_then(|path| project.crd_file(&path)) {
                Ok(file) => scopes.extend(&file.scopes),
                Err(error) => findings.add(error, Some(&stage.environment.name), None),
            }
        }
        parts.iter().for_each(|part| scopes.extend(&part.scopes));
        Self { project, stage, parts, scopes }
    }

    pub fn learn_scopes<'r>(&mut self, others: impl Iterator<Item = &'r Rendered>) {
        others.for_each(|part| self.scopes.extend(&part.scopes));
    }

    fn scope(&self, file: &File) -> Option<Scope> {
        self.scopes.get(split_api_version(&file.entry.api_version).0, &file.entry.kind)
    }

    pub fn has_unknown_kinds(&self) -> bool {
        self.parts.iter().flat_map(|part| &part.files).any(|file| self.scope(file).is_none())
    }

    pub fn check_secrets(&self, refusals: &mut Refusals, findings: &mut Findings) {
        let name = &self.stage.environment.name;
        let patterns: Result<Vec<_>> = self
            .project
            .allow_plaintext
            .iter()
            .map(|pattern| self.stage.scope.expand_text(pattern))
            .collect();
        match patterns.and_then(|patterns| Allowlist::new(&patterns)) {
            Ok(allowed) => self
                .parts
                .iter()
                .flat_map(|part| &part.plaintext)
                .filter(|secret| !allowed.allows(secret))
                .for_each(|secret| refusals.add(secret, name)),
            Err(error) => findings.add(error, Some(name), None),
        }
    }

    pub fn finish(mut self, only: Option<Vec<Text>>) -> Assembled {
        let generated = self.parts.iter_mut().flat_map(|part| part.generated.drain(..)).collect();
        let expanded =
            self.parts.iter_mut().flat_map(|part| part.report.expanded.drain(..)).collect();
        let of_flux: Vec<_> =
            self.parts.iter_mut().map(|part| std::mem::take(&mut part.report.parts)).collect();
        let mut files: Vec<File> =
            std::mem::take(&mut self.parts).into_iter().flat_map(|part| part.files).collect();
        let mut of_unknown_kinds = Vec::new();
        for (at, file) in files.iter_mut().enumerate() {
            let scope = self.scope(file).unwrap_or_else(|| {
                of_unknown_kinds.push(at);
                Scope::Namespaced
            });
            if scope == Scope::Cluster {
                self.drop_release_namespace(file);
                file.entry.namespace = Text::new();
            }
            file.entry.path = layout::path(&file.entry, scope);
        }
        let mut diagnostics = clashes(&files);
        let mut index = self.index(&of_flux).unwrap_or_else(|error| {
            diagnostics.push(error);
            Index { environment: self.stage.environment.name.value.clone(), ..Index::default() }
        });
        diagnostics.extend(super::genesis::add_to(&mut index, generated, &files));
        let environment =
            tree::Environment { index, files, only, expanded, credentials: Vec::new() };
        Assembled { environment, errors: diagnostics, of_unknown_kinds }
    }

    fn drop_release_namespace(&self, file: &mut File) {
        let is_assumed = |object: &&Resource| object.lineage.release_namespace.is_some();
        let Some(mut object) = file.object.as_ref().filter(is_assumed).cloned() else { return };
        crate::engines::helm::settle_namespaces(std::slice::from_mut(&mut object), &self.scopes);
        if let Ok(mut printed) = File::new(&object, &file.entry.manifest) {
            printed.entry.sensitive = file.entry.sensitive;
            printed.entry.ignore = std::mem::take(&mut file.entry.ignore);
            printed.entry.placeholders = std::mem::take(&mut file.entry.placeholders);
            *file = File { object: Some(object), ..printed };
        }
    }

    fn index(&self, of_flux: &[Vec<At<ManifestEntry>>]) -> Result<Index> {
        let (project, Stage { environment, scope, manifests }) = (self.project, self.stage);
        let is_enabled = |at: &usize| !matches!(manifests[*at], Ok(None));
        let entry = |at: usize| {
            let manifest = &project.manifests[at];
            let own_scope = manifests[at].as_ref().ok().and_then(Option::as_ref).unwrap_or(scope);
            let blocks = manifest.levels.iter().filter_map(|level| level.spec.apply.as_ref());
            Ok(ManifestEntry {
                name: manifest.name.value.clone(),
                tags: manifest.tags.clone(),
                depends_on: project
                    .needs(at, |at| is_enabled(&at))
                    .into_iter()
                    .map(|at| project.manifests[at].name.value.clone())
                    .collect(),
                parallel: manifest.parallel_group().cloned().unwrap_or_default(),
                apply: settings::apply(blocks, own_scope, project.sources())?,
                tests: settings::tests(&manifest.own().spec.tests, own_scope, project.sources())?,
                ..ManifestEntry::default()
            })
        };
        let guard = |pattern| {
            scope
                .expand_text(pattern)
                .and_then(|pattern| go_regex(&pattern, pattern.origin).map(|_| pattern.value))
        };
        let tests = project.variant(&environment.name).map_or(&project.tests, |own| &own.tests);
        Ok(Index {
            project: project.name.clone(),
            environment: environment.name.value.clone(),
            context_matches: environment
                .context_matches
                .iter()
                .map(guard)
                .collect::<Result<_>>()?,
            context_match_mode: if environment.context_match_mode == Some(MatchMode::And) {
                "and".into()
            } else {
                Text::new()
            },
            apply: settings::apply(
                environment.lineage.iter().filter_map(|declared| declared.spec.apply.as_ref()),
                scope,
                project.sources(),
            )?,
            is_partial: project.is_unnamed(),
            tests: settings::tests(tests, scope, project.sources())?,
            manifests: super::flux::open_out(
                (0..manifests.len()).filter(is_enabled).map(entry).collect::<Result<_>>()?,
                of_flux,
            )?,
            ..Index::default()
        })
    }
}

impl Project<'_> {
    /// What a manifest waits for. One that `when` leaves out passes on what it would wait for.
    pub(super) fn needs(
        &self,
        manifest: usize,
        is_enabled: impl Fn(usize) -> bool,
    ) -> BTreeSet<usize> {
        let (mut pending, mut seen) = (vec![manifest], BTreeSet::new());
        while let Some(at) = pending.pop() {
            let needs = self.manifests[at].depends_on.iter().copied();
            pending.extend(needs.filter(|need| seen.insert(*need) && !is_enabled(*need)));
        }
        seen.retain(|need| is_enabled(*need));
        seen
    }
}

fn clashes<'a>(files: &'a [File]) -> Vec<Diagnostic> {
    let (mut identities, mut paths) = (FxHashMap::default(), FxHashMap::default());
    let clash = |file: &'a File| {
        let File { entry, origin, .. } = file;
        let first: &File =
            identities.insert(entry.identity(), file).or(paths.insert(&entry.path, file))?;
        let message = match first.entry.manifest == entry.manifest {
            _ if first.entry.identity() != entry.identity() => format!(
                "{} and {} would both be written to `{}`",
                first.entry.describe(),
                entry.describe(),
                entry.path
            ),
            true => format!("the manifest `{}` emits {} twice", entry.manifest, entry.describe()),
            false => format!(
                "the manifests `{}` and `{}` both emit {}",
                first.entry.manifest,
                entry.manifest,
                entry.describe()
            ),
        };
        Some(
            Diagnostic::error(*origin, message)
                .rule(Rule::DUPLICATE_OBJECT)
                .related(first.origin, "the other one")
                .hint("remove one, or give it another name or namespace"),
        )
    };
    files.iter().filter_map(clash).collect()
}

fn broken_mac(file: &File) -> Option<Diagnostic> {
    let (cause, hint) = match file.mac? {
        Mac::Intact => return None,
        Mac::BrokenByTransform => (
            "a transform changes it",
            "make the change before encrypting, or encrypt with `--mac-only-encrypted`",
        ),
        Mac::BrokenBySplit => {
            ("it shares its file with other documents", "encrypt each object in a file of its own")
        }
    };
    Some(
        Diagnostic::warning(
            Rule::SOPS_MAC,
            file.origin,
            format!(
                "the SOPS MAC of {} no longer verifies, because {cause}",
                file.entry.describe()
            ),
        )
        .hint(hint),
    )
}
