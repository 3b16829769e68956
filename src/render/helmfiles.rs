//! Manifests of type `helmfile`.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{charts, tazuna};
use crate::diagnostic::{Diagnostic, Result, Rule};
use crate::engines::helm::respelling::{self, Quoted, Suspect};
use crate::engines::helm::{self, Charts, Target};
use crate::engines::helmfile::{self, Content, Options, Plan, Release};
use crate::engines::kustomize::Watch;
use crate::engines::template::Scope;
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

pub struct HelmfileInput {
    /// A helmfile, or a directory.
    pub path: At<PathBuf>,
    pub spec: HelmfileSpec,
    /// For a release that names none.
    pub namespace: Option<At<Text>>,
    pub tazuna: Option<Arc<tazuna::Helmfile>>,
}

impl HelmfileInput {
    pub fn render(
        &self,
        files: &Files,
        (charts, watch): (&Charts, &Watch),
        (scope, target): (&Scope, &Target),
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        scope.note_all_read();
        let mut options = Options { watch: watch.clone(), ..self.options(files, scope, target) };
        if let Some(tazuna) = &self.tazuna {
            options = tazuna.adjust(options, files, warnings)?;
        }
        let mut plan = helmfile::plan(files, &options)?;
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
        let target = Arc::new(target.clone());
        let render = |plan: &Plan, warnings: &mut Vec<Diagnostic>| {
            let objects = |release: &Release, warnings: &mut Vec<Diagnostic>| {
                objects((release, self.tazuna.as_deref()), files, charts, &target, warnings)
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
            options.watch = Watch::default();
            let try_quoted = |some: &[&Suspect]| {
                options.helm = options.helm.trial(Quoted::with_copies(some));
                options.quoted = some.iter().copied().cloned().collect();
                Some(roots(&render(&helmfile::plan(files, &options).ok()?, &mut Vec::new()).ok()?))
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
            looks_for_default: helmfile::default_names(files, &self.path).next().is_some(),
            environment: spec
                .environment
                .clone()
                .unwrap_or_else(|| At::new(scope.env.clone(), self.path.origin)),
            falls_back_to_default: spec.environment.is_none(),
            selectors: spec.selectors.clone(),
            includes_needs: spec.include_needs,
            // Tazuna renders a chart as it finds it.
            builds_dependencies: self.tazuna.is_none(),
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
    (release, tazuna): (&Release, Option<&tazuna::Helmfile>),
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
            if let Some(tazuna) = tazuna {
                tazuna.thin(&mut documents, release.origin, files, warnings);
            }
            charts::objects(&documents, &namespace, files)?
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
