//! What `check` needs to know of a project, besides its objects.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::context::Context;
use super::findings::Findings;
use super::settings::predicate;
use super::stage::{Stage, stages};
use crate::config::file::PolicySpec;
use crate::config::{Config, Selection, names};
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::template::Scope;
use crate::inputs::Files;
use crate::kube::manifest::Predicate;
use crate::kube::schema::{CustomKind, Release};
use crate::yaml::{At, Node, Text};

/// What an environment says of its cluster, and asks of its objects.
pub struct Cluster {
    /// The Kubernetes release, unless `kubeVersion` is wrong.
    pub release: Option<Release>,
    /// The kinds of its `crds` files.
    pub kinds: Vec<Arc<CustomKind>>,
    /// The policies of each manifest, if the project has any.
    pub demands: FxHashMap<Text, Demands>,
}

/// The policies as they are for one manifest.
pub struct Demands {
    pub vars: Node,
    /// For each of the project's policies, its filter and its message; `None` if they are wrong.
    pub policies: Vec<Option<(Predicate, Option<Text>)>>,
}

/// The selected environments by name, and the mistakes that a render does not meet.
pub fn clusters(
    config: &Config,
    files: &Files,
    selection: &Selection,
) -> (FxHashMap<Text, Cluster>, Vec<Diagnostic>) {
    let mut findings = Findings::default();
    let names = || config.policies.iter().map(|policy| &policy.name);
    let misnamed = names().filter_map(|name| names::check(name, "policy").err());
    for error in misnamed.chain(names::repeats(names(), "policy rule")) {
        findings.add(error, None, None);
    }
    let context = &Context::untraced(config, files);
    let stages = stages(context, selection, &mut Findings::default()).unwrap_or_default();
    let mut crd_files = FxHashMap::default();
    let mut clusters = FxHashMap::default();
    for stage @ Stage { environment, scope, manifests } in &stages {
        let mut report = |error| findings.add(error, Some(&environment.name), None);
        let release = release(stage);
        let mut kinds = Vec::new();
        for path in environment.crds.iter().filter_map(|path| scope.expand_text(path).ok()) {
            let known = crd_files.entry(path.value.clone());
            kinds.extend_from_slice(known.or_insert_with(|| custom_kinds(context, &path)));
        }
        let mut demands = FxHashMap::default();
        for (manifest, scope) in config.manifests.iter().zip(manifests) {
            let (Ok(Some(scope)), false) = (scope, config.policies.is_empty()) else { continue };
            let expanded = |policy: &PolicySpec| expand(policy, scope).map_err(&mut report).ok();
            let policies = config.policies.iter().map(expanded).collect();
            demands.insert(
                manifest.name.value.clone(),
                Demands { vars: scope.vars.clone(), policies },
            );
        }
        clusters.insert(environment.name.value.clone(), Cluster { release, kinds, demands });
    }
    (clusters, findings.into_diagnostics())
}

/// The render reports a file that cannot be read.
fn custom_kinds(context: &Context, path: &At<Text>) -> Vec<Arc<CustomKind>> {
    let Ok(file) = context.crd_file(path) else { return Vec::new() };
    file.objects.iter().filter_map(CustomKind::of).map(Arc::new).collect()
}

fn expand(policy: &PolicySpec, scope: &Scope) -> Result<(Predicate, Option<Text>)> {
    let filter = policy.filter.as_ref().map(|spec| predicate(spec, scope)).transpose()?;
    let message = policy.message.as_ref().map(|text| scope.expand_text(text)).transpose()?;
    Ok((filter.unwrap_or_else(Predicate::everything), message.map(|text| text.value)))
}

/// The render reports a version that is wrong.
fn release(Stage { environment, scope, .. }: &Stage) -> Option<Release> {
    let Some(version) = &environment.kube_version else { return Some(Release::BUNDLED) };
    Release::parse(&scope.expand_text(version).ok()?)
}
