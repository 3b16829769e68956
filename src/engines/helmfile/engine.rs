//! Manifests of type `helmfile`.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Content, Options, Plan, Release, default_names, plan};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule};
use crate::engines::helm::respelling::{self, Quoted, Suspect};
use crate::engines::helm::{self, Charts, Document, Target};
use crate::engines::kustomize::Recording;
use crate::engines::template::Scope;
use crate::engines::units::Unit;
use crate::engines::{Declaration, Engine, Job};
use crate::inputs::Files;
use crate::kube::manifest::Resource;
use crate::kube::schema::Scopes;
use crate::yaml::{At, Text};

/// Settings for a helmfile. The manifest's vars are its state values.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmfileSpec {
    /// The helmfile's environment. Default: this one's name if it declares that, or `default`.
    pub environment: Option<At<Text>>,
    /// Takes only the releases that match one of these, such as `tier=web,name!=proxy`.
    pub selectors: Vec<At<Text>>,
    /// The namespace of every release, in place of its own.
    pub namespace: Option<At<Text>>,
    /// Whether to take the files of each chart's `crds/`. Default: `true`.
    #[serde(rename = "includeCRDs")]
    pub include_crds: Option<bool>,
    /// Whether to take also the releases that the selected ones need.
    pub include_needs: bool,
}

/// Another tool's way of running a helmfile.
pub trait Preset: Send + Sync {
    fn adjust(
        &self,
        options: Options,
        files: &Files,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Options>;

    /// Drops what the tool leaves out of a release that is declared at `origin`.
    fn drop_documents(
        &self,
        documents: &mut Vec<Document>,
        origin: Origin,
        files: &Files,
        warnings: &mut Vec<Diagnostic>,
    );

    /// Whether `adjust` has given the helmfile a secret value.
    fn has_secret_values(&self) -> bool;
}

pub struct Helmfile {
    /// A helmfile, or a directory.
    path: At<PathBuf>,
    spec: HelmfileSpec,
    /// The namespace of a release that names none.
    namespace: Option<At<Text>>,
    preset: Option<Arc<dyn Preset>>,
}

impl Engine for Helmfile {
    fn build(&self, job: &Job) -> Result<Vec<Unit>> {
        let mut unit = Unit::default();
        match self.render(job, &mut unit.diagnostics).map_err(|it| it.or_at(self.path.origin)) {
            Ok(objects) => unit.objects = objects,
            // The warnings tell what the other tool passes over in silence, which is often the cause.
            Err(error) if self.preset.is_some() => unit.diagnostics.push(error),
            Err(error) => return Err(error),
        }
        unit.is_sensitive = self.preset.as_ref().is_some_and(|preset| preset.has_secret_values());
        Ok(vec![unit])
    }

    fn rule(&self) -> Rule {
        Rule::HELMFILE_ERROR
    }

    fn hint_if_empty(&self) -> &'static str {
        "its selectors and conditions may leave no release; "
    }
}

impl Helmfile {
    pub fn new(
        declared: &Declaration,
        spec: &HelmfileSpec,
        preset: Option<Arc<dyn Preset>>,
    ) -> Result<Self> {
        let path = At::new(declared.find_source()?.value.path, declared.path.origin);
        Ok(Self { path, spec: spec.clone(), namespace: declared.namespace.cloned(), preset })
    }

    fn render(&self, job: &Job, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Resource>> {
        let &Job { files, scope, target, recording, caches, .. } = job;
        let charts = &*caches.get::<Charts>();
        scope.note_all_read();
        let mut options =
            Options { recording: recording.clone(), ..self.options(files, scope, target) };
        if let Some(preset) = &self.preset {
            options = preset.adjust(options, files, warnings)?;
        }
        let mut plan = plan(files, &options)?;
        warnings.append(&mut plan.warnings);
        if let Some(why) = plan.skipped.first().filter(|_| !plan.has_match) {
            return Err(why.clone());
        }
        let passed_over = |why: &Diagnostic| {
            why.clone()
                .into_warning(Rule::SKIPPED_HELMFILE)
                .note("helmfile passes over such a file")
        };
        warnings.extend(plan.skipped.iter().map(passed_over));
        let render = |plan: &Plan, warnings: &mut Vec<Diagnostic>| {
            let objects = |release: &Release, warnings: &mut Vec<Diagnostic>| {
                objects((release, self.preset.as_deref()), files, charts, target, warnings)
            };
            let of_releases = plan.render_all(files, charts, warnings, objects)?;
            let mut resources: Vec<_> = of_releases.into_iter().flatten().collect();
            let scopes = Scopes::of(&resources);
            helm::settle_namespaces(&mut resources, &scopes);
            Ok(resources)
        };
        let resources = render(&plan, warnings)?;
        if !plan.suspects.is_empty() {
            let roots = |all: &[Resource]| all.iter().map(|it| it.root.clone()).collect::<Vec<_>>();
            options.recording = Recording::default();
            let try_quoted = |some: &[&Suspect]| {
                options.helm = options.helm.trial(Quoted::with_copies(some));
                options.quoted = some.iter().copied().cloned().collect();
                Some(roots(&render(&super::plan(files, &options).ok()?, &mut Vec::new()).ok()?))
            };
            let (suspects, usual) = (&plan.suspects, roots(&resources));
            warnings.extend(respelling::warnings(suspects, &usual, &files.sources, try_quoted));
        }
        Ok(resources)
    }

    fn options(&self, files: &Files, scope: &Scope, target: &Target) -> Options {
        let (spec, usual) = (&self.spec, target.release());
        let namespace = self.namespace.as_ref().filter(|name| !name.is_empty());
        Options {
            path: self.path.clone(),
            looks_for_default: default_names(files, &self.path).next().is_some(),
            environment: spec
                .environment
                .clone()
                .unwrap_or_else(|| At::new(scope.env.clone(), self.path.origin)),
            falls_back_to_default: spec.environment.is_none(),
            selectors: spec.selectors.clone(),
            includes_needs: spec.include_needs,
            builds_dependencies: true,
            state_values: vec![scope.vars.clone()],
            namespace: spec.namespace.clone().unwrap_or_default(),
            helm: helm::Release {
                namespace: namespace.map_or(usual.namespace.clone(), |name| name.to_string()),
                include_crds: spec.include_crds.unwrap_or(true),
                ..usual
            },
            ..Options::default()
        }
    }
}

/// A release's objects. Those that name no namespace get the release's only after its patches,
/// which in helmfile see them without one.
fn objects(
    (release, preset): (&Release, Option<&dyn Preset>),
    files: &Files,
    charts: &Charts,
    target: &Arc<Target>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Resource>> {
    let namespace = release.namespace();
    let mut resources = match &*release.content {
        Content::Chart(found) => {
            let chart = release.chart(files, charts, found)?;
            let keeps = |document: &_| release.keeps(document);
            let mut documents = target.render(
                files,
                (&chart, &release.values()?),
                (&release.helm, release.origin),
                keeps,
                warnings,
            )?;
            if let Some(preset) = preset {
                preset.drop_documents(&mut documents, release.origin, files, warnings);
            }
            helm::namespaced_resources(&documents, &namespace, files)?
        }
        _ => release.plain_objects(files, Some(target), warnings)?,
    };
    let namespace = Arc::new(namespace);
    for resource in &mut resources {
        if resource.lineage.release_namespace.is_some() || resource.namespace().is_empty() {
            resource.lineage.release_namespace = Some(namespace.clone());
            resource.root.get_mut("metadata").and_then(|metadata| metadata.remove("namespace"));
        }
    }
    release.finish(files, resources, warnings)
}
