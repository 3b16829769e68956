//! One manifest in one environment: what to build, and what came of it.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::apis::Survey;
use super::engines::{Engines, Input};
use super::environments::Declared;
use super::file::{ManifestSpec, decode};
use super::genesis::Generated;
use super::manifests::Manifest;
use super::overlay::Overlay;
use super::post_build::Holders;
use super::render::Purpose;
use super::secrets::Plaintext;
use super::settings::Ignored;
use super::slips::note_misspelt;
use super::stage::Stage;
use super::{Project, ciphertext, filter};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, in_order};
use crate::engines::flux::is_flux_group;
use crate::engines::helm::Target;
use crate::engines::kustomize::Misses;
use crate::engines::template::Scope;
use crate::kube::manifest::{Cause, Lineage, Predicate, Resource, Revision, Seeded};
use crate::kube::schema::{self, CustomSchemas, Scopes};
use crate::store::index::ManifestEntry;
use crate::store::tree::{Expanded, File};
use crate::yaml::{At, Node, Text};

pub struct Job<'a> {
    manifest: &'a Manifest,
    scope: &'a Scope,
    pub target: Arc<Target>,
    pub input: Input,
    /// The manifest's own, those of the groups around it, and then the environment's.
    pub overlays: Vec<Arc<Overlay>>,
    own_filters: Vec<Predicate>,
    environment_filters: Vec<Predicate>,
    /// All those filters as they are written, if the run looks for slips in them.
    written_filters: Vec<Node>,
    ignored: Ignored,
    allow_empty: bool,
    default_namespace: Option<Arc<At<Text>>>,
}

/// What an environment does to all its manifests, parents first.
pub struct Common {
    target: Arc<Target>,
    overlays: Vec<Arc<Overlay>>,
    filters: Vec<Predicate>,
    /// The kinds of its `crds` files.
    custom: Arc<CustomSchemas>,
    /// Set if the run looks for slips in filters.
    written_filters: Option<Vec<Node>>,
    ignored: Ignored,
}

/// A manifest's objects before `postBuild`.
pub struct Built {
    pub resources: Vec<Resource>,
    scopes: Scopes,
    pub report: Report,
}

#[derive(Clone, Default)]
pub struct Report {
    /// Warnings, and errors that did not stop the work.
    pub diagnostics: Vec<Diagnostic>,
    /// For each overlay that other manifests share, its id and what its rules matched here.
    pub shared_rules: Vec<(Origin, Misses)>,
    /// The manifests that a `flux` one becomes, its entry first, and what was found in each.
    pub parts: Vec<At<ManifestEntry>>,
    pub of_parts: Vec<(Text, Diagnostic)>,
    pub expanded: Vec<Expanded>,
    /// The Secrets whose plain values Flux has read into other objects.
    pub secrets_read: Vec<Plaintext>,
    pub survey: Arc<Survey>,
}

impl Report {
    /// For what was found in an object that belongs to `part`.
    fn add(&mut self, part: &Option<Text>, found: impl IntoIterator<Item = Diagnostic>) {
        match part {
            Some(part) => self.of_parts.extend(found.into_iter().map(|it| (part.clone(), it))),
            None => self.diagnostics.extend(found),
        }
    }

    pub fn has_failed_parts(&self) -> bool {
        self.of_parts.iter().any(|(_, found)| found.is_error())
    }
}

/// Objects as text, so that their trees can be freed while other jobs still run.
#[derive(Clone, Default)]
pub struct Rendered {
    pub files: Vec<File>,
    pub scopes: Scopes,
    pub plaintext: Vec<Plaintext>,
    pub generated: Vec<Generated>,
    pub report: Report,
}

impl Common {
    pub fn new(project: &Project, stage: &Stage, purpose: Purpose) -> Result<Self> {
        let Stage { environment, scope, .. } = stage;
        let mut custom = CustomSchemas::default();
        // The assembly reports a file that cannot be read.
        let paths = environment.crds.iter().flat_map(|path| scope.expand_text(path));
        paths.flat_map(|path| project.crd_file(&path)).for_each(|file| custom.learn(&file.objects));
        let custom = Arc::new(custom);
        let overlay = |declared: &Arc<Declared>| {
            let (spec, id) = (declared.spec.overlay.as_ref()?, declared.name.origin);
            Some(
                Overlay::new(id, spec, (project.files, &project.dir), scope, &custom).map(Arc::new),
            )
        };
        let filters = environment.lineage.iter().filter_map(|it| it.spec.filter.as_ref());
        Ok(Self {
            target: Arc::new(project.target(stage, purpose)?),
            overlays: environment.lineage.iter().filter_map(overlay).collect::<Result<_>>()?,
            written_filters: (purpose == Purpose::Check)
                .then(|| filters.clone().map(|spec| spec.node.clone()).collect()),
            filters: filters.map(|spec| filter::predicate(spec, scope)).collect::<Result<_>>()?,
            custom,
            ignored: Ignored::default()
                .and(environment.lineage.iter().filter_map(|it| it.spec.apply.as_ref()), scope)?,
        })
    }
}

impl<'a> Job<'a> {
    pub fn new(
        project: &Project,
        manifest: &'a Manifest,
        scope: &'a Scope,
        common: &Common,
    ) -> Result<Self> {
        let own = manifest.own();
        let expanded = scope
            .expand(&own.settings)?
            .map(|settings| decode::<ManifestSpec>(&settings))
            .transpose()?;
        let spec = expanded.as_ref().unwrap_or(&own.spec);
        let delegated = spec.oras.as_ref().map(|oras| oras.delegated(spec));
        let spec = delegated.as_ref().unwrap_or(spec);
        let (mut overlays, mut own_filters) = (Vec::new(), Vec::new());
        for level in manifest.levels.iter().rev() {
            if let Some(overlay) = &level.spec.overlay {
                let (id, files) = (level.settings.origin, project.files);
                overlays.push(Arc::new(Overlay::new(
                    id,
                    overlay,
                    (files, &level.dir),
                    scope,
                    &common.custom,
                )?));
            }
            own_filters.extend(
                level
                    .spec
                    .filter
                    .as_ref()
                    .map(|spec| filter::predicate(spec, scope))
                    .transpose()?,
            );
        }
        overlays.extend(common.overlays.iter().cloned());
        let namespace = overlays.iter().rev().find_map(|overlay| overlay.edits.namespace.as_ref());
        let input = Input::new(project, manifest, (spec, scope), namespace)?;
        let target = match &spec.helm {
            Some(helm) => {
                Arc::new(project.target_with(Target::clone(&common.target), helm, &own.dir)?)
            }
            None => common.target.clone(),
        };
        let written_filters = common.written_filters.iter().flat_map(|of_environment| {
            let own = manifest.levels.iter().filter_map(|level| level.spec.filter.as_ref());
            own.map(|spec| &spec.node).chain(of_environment).cloned()
        });
        Ok(Self {
            written_filters: written_filters.collect(),
            target,
            manifest,
            scope,
            input,
            overlays,
            own_filters,
            environment_filters: common.filters.clone(),
            ignored: common
                .ignored
                .clone()
                .and(manifest.levels.iter().filter_map(|it| it.spec.apply.as_ref()), scope)?,
            allow_empty: spec.allow_empty,
            default_namespace: spec
                .default_namespace
                .clone()
                .filter(|name| !name.is_empty())
                .map(Arc::new),
        })
    }

    pub fn kustomizations(&self) -> impl Iterator<Item = &PathBuf> {
        let components = self.overlays.iter().flat_map(|overlay| overlay.edits.components());
        self.input.kustomization().into_iter().chain(components)
    }

    /// `target` is its own, with what its charts see of the other manifests.
    pub fn build(&self, engines: &Engines, target: &Arc<Target>) -> Result<Built> {
        let mut report = Report::default();
        let edits: Vec<_> = self.overlays.iter().map(|overlay| &overlay.edits).collect();
        let is_edited = edits.iter().any(|overlay| !overlay.is_empty());
        let base = engines.base(&self.input, (self.scope, target), is_edited, &mut report);
        let base = match base.map_err(|error| error.or_rule(self.input.rule())) {
            // What Tazuna passes over in silence is often the cause.
            Err(error) if self.manifest.tazuna.is_some() => {
                report.diagnostics.push(error);
                return Ok(Built { resources: Vec::new(), scopes: Scopes::default(), report });
            }
            base => base?,
        };
        let (mut resources, rules) =
            (engines.kustomize(&self.input).overlaid(base, &edits, target))
                .map_err(|error| error.or_rule(Rule::KUSTOMIZE_ERROR))?;
        let mut rules = self.overlays.iter().map(|overlay| overlay.id).zip(rules);
        if let Some((_, own)) = self.manifest.own().spec.overlay.as_ref().and_then(|_| rules.next())
            && !report.has_failed_parts()
        {
            report.diagnostics.extend(own.into_iter().flatten().map(|miss| miss.error));
        }
        report.shared_rules = rules.collect();

        if let Some(entry) = report.parts.first() {
            // A component of an overlay may have added objects.
            resources
                .iter_mut()
                .for_each(|it| _ = it.lineage.part.get_or_insert(entry.name.clone()));
        }

        let passes = |filters: &[Predicate], resource: &Resource| {
            filters.iter().all(|filter| filter.matches(resource))
        };
        for filter in &self.written_filters {
            note_misspelt(filter, &resources, &engines.project.effects);
        }
        let had_objects = !resources.is_empty();
        resources.retain(|resource| passes(&self.own_filters, resource));
        if resources.is_empty() && !self.allow_empty && !report.has_failed_parts() {
            let cause =
                if had_objects { "its `filter` keeps none; " } else { self.input.hint_if_empty() };
            let name = &self.manifest.name;
            return Err(Diagnostic::error(
                name.origin,
                format!("the manifest `{}` has no objects", name.value),
            )
            .rule(Rule::EMPTY_MANIFEST)
            .hint(format!("{cause}if that is meant, set `allowEmpty: true` on it")));
        }
        resources.retain(|resource| passes(&self.environment_filters, resource));
        if let Some(extras) = &self.manifest.tazuna {
            extras.place(&self.manifest.name, &mut resources, &mut report.diagnostics);
        }
        if let Some(namespace) = &self.default_namespace {
            for resource in resources.iter_mut().filter(|resource| resource.namespace().is_empty())
            {
                resource.lineage.release_namespace = Some(namespace.clone());
            }
        }
        for resource @ Resource { lineage: Lineage { doubts, part, .. }, .. } in &resources {
            report.add(part, doubts.iter().cloned().chain(Seeded::findings(resource)));
        }
        let mut scopes = Scopes::of(&resources);
        self.assume_target_namespace(&mut resources, &scopes);
        let of_flux =
            resources.iter().filter(|it| it.lineage.part.is_some() && is_flux_group(it.group()));
        of_flux.for_each(|it| scopes.declare(it.group(), it.kind(), schema::Scope::Namespaced));
        crate::engines::helm::settle_namespaces(&mut resources, &scopes);
        Ok(Built { resources, scopes, report })
    }

    /// kustomize gives a namespace to every kind that it does not know. Here the kind's definition
    /// has the last word, as it has over a release's namespace.
    fn assume_target_namespace(&self, resources: &mut [Resource], scopes: &Scopes) {
        let last = self.overlays.iter().rev().find_map(|it| it.edits.namespace.as_ref());
        let Some(namespace) = last.cloned().map(Arc::new) else { return };
        for resource in resources.iter_mut().filter(|it| namespace.value == it.namespace()) {
            if scopes.get(resource.group(), resource.kind()) != Some(schema::Scope::Namespaced) {
                resource.lineage.release_namespace = Some(namespace.clone());
            }
        }
    }

    pub fn finish(
        &self,
        Built { mut resources, scopes, mut report }: Built,
        engines: &Engines,
        holders: &Holders,
        purpose: Purpose,
    ) -> Result<Rendered> {
        let batch = if resources.len() > 16 { 1 } else { 16 };
        let mut plaintext = std::mem::take(&mut report.secrets_read);
        if let Some(substitution) = holders.substitution(&self.overlays, &mut plaintext)? {
            let substitute = |resource: &mut Resource| {
                if matches!(purpose, Purpose::Explain | Purpose::Probe) {
                    let cause = Cause { what: "postBuild", ..Cause::default() };
                    resource
                        .lineage
                        .history
                        .push(Revision { before: resource.root.clone(), cause });
                }
                let mut diagnostics = Vec::new();
                let error = substitution.apply(resource, &mut diagnostics).err();
                let error = error.map(|error| error.or_rule(Rule::SUBSTITUTION_ERROR));
                diagnostics.into_iter().chain(error)
            };
            report
                .diagnostics
                .par_extend(resources.par_iter_mut().with_min_len(batch).flat_map_iter(substitute));
        }
        let generated = match &self.input {
            Input::Secrets(input) => input.references(&self.manifest.name, &mut resources)?,
            _ => Vec::new(),
        };
        let has_findings = !report.diagnostics.is_empty() || !report.of_parts.is_empty();
        // Ciphertext that was refused among the values is also in the objects that gave them.
        let has_failed = report.has_failed_parts();
        let print = |resource: &Resource| {
            let Lineage { part, placeholders, .. } = &resource.lineage;
            let mut file = engines.print(resource, part.as_ref().unwrap_or(&self.manifest.name))?;
            let stray = ciphertext::finding(resource, &file.text).filter(|_| !has_failed);
            // Another manifest may yet show that such an object can have no namespace.
            let is_unsettled = resource.lineage.release_namespace.is_some()
                && scopes.get(resource.group(), resource.kind()).is_none();
            // `spec.accept` may ask which object a finding is about.
            let may_be_asked = engines.project.accepted.reads_objects()
                && (has_findings
                    || resource.is_encrypted()
                    || scopes.get(resource.group(), resource.kind()).is_none());
            let is_kept =
                purpose != Purpose::Write || is_unsettled || may_be_asked || stray.is_some();
            let object = is_kept.then(|| resource.clone());
            file.entry.placeholders = placeholders.iter().map(|name| name.value.clone()).collect();
            file.entry.placeholders.sort_unstable();
            file.entry.ignore = self.ignored.paths(resource);
            let plain = Plaintext::within(resource, &file.text).map(Box::new);
            Ok((File { object, ..file }, stray, plain))
        };
        let printed = in_order(resources.par_iter().with_min_len(batch).map(print).collect())?;
        let mut files = Vec::with_capacity(printed.len());
        for ((file, stray, plain), resource) in printed.into_iter().zip(&resources) {
            files.push(file);
            plaintext.extend(plain.map(|plain| *plain));
            report.add(&resource.lineage.part, stray);
        }
        if self.manifest.tazuna.as_ref().is_some_and(|extras| extras.has_secret_vars()) {
            // Such a manifest can only ever reach a pipe.
            files.iter_mut().for_each(|file| file.entry.sensitive = true);
            plaintext.clear();
        }
        Ok(Rendered { files, scopes, plaintext, generated, report })
    }
}
