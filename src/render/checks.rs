//! What `check` needs to know of a project, besides its objects.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::findings::Findings;
use super::overlay_file::FilterSpec;
use super::stage::Stage;
use super::{Project, Selection, filter, names};
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::template::Scope;
use crate::kube::manifest::Predicate;
use crate::kube::schema::{CustomKind, Release};
use crate::yaml::{At, Kept, Node, Text};

/// A rule that rendered objects must keep to.
#[derive(Deserialize, JsonSchema)]
pub struct PolicySpec {
    /// What findings call it.
    pub name: At<Text>,
    /// Which objects it is for. Default: all.
    #[serde(default, rename = "match")]
    filter: Option<Kept<At<FilterSpec>>>,
    /// A CEL expression over `object`, `env` and `vars` that must give true.
    pub rule: At<Text>,
    /// What to say of an object that breaks it.
    #[serde(default)]
    message: Option<At<Text>>,
}

/// What an environment says of its cluster, and asks of its objects.
pub struct Cluster {
    /// `None` if `kubeVersion` is wrong.
    pub release: Option<Release>,
    /// Those of its `crds` files.
    pub kinds: Vec<Arc<CustomKind>>,
    /// By manifest; empty in a project without policies.
    pub demands: FxHashMap<Text, Demands>,
}

/// The policies as they are for one manifest.
pub struct Demands {
    pub vars: Node,
    /// For each of the project's policies, its filter and its message; `None` if they are wrong.
    pub policies: Vec<Option<(Predicate, Option<Text>)>>,
}

impl Project<'_> {
    pub fn policies(&self) -> &[PolicySpec] {
        &self.policies
    }

    /// The selected environments by name, and the mistakes that a render does not meet.
    pub fn clusters(&self, selection: &Selection) -> (FxHashMap<Text, Cluster>, Vec<Diagnostic>) {
        let mut findings = Findings::default();
        let names = || self.policies.iter().map(|policy| &policy.name);
        let misnamed = names().filter_map(|name| names::check(name, "policy").err());
        for error in misnamed.chain(names::repeats(names(), "policy rule")) {
            findings.add(error, None, None);
        }
        let stages = self.stages(selection, &mut Findings::default()).unwrap_or_default();
        let mut crd_files = FxHashMap::default();
        let mut clusters = FxHashMap::default();
        for stage @ Stage { environment, scope, manifests } in &stages {
            let mut report = |error| findings.add(error, Some(&environment.name), None);
            let release = release(stage);
            let mut kinds = Vec::new();
            for path in environment.crds.iter().filter_map(|path| scope.expand_text(path).ok()) {
                let known = crd_files.entry(path.value.clone());
                kinds.extend_from_slice(known.or_insert_with(|| self.custom_kinds(&path)));
            }
            let mut demands = FxHashMap::default();
            for (manifest, scope) in self.manifests.iter().zip(manifests) {
                let (Ok(Some(scope)), false) = (scope, self.policies.is_empty()) else { continue };
                let expand = |policy: &PolicySpec| policy.expand(scope).map_err(&mut report).ok();
                let policies = self.policies.iter().map(expand).collect();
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
    fn custom_kinds(&self, path: &At<Text>) -> Vec<Arc<CustomKind>> {
        let Ok(file) = self.crd_file(path) else { return Vec::new() };
        file.objects.iter().filter_map(CustomKind::of).map(Arc::new).collect()
    }
}

impl PolicySpec {
    /// Whether its text mentions both `vars` and this name.
    pub(super) fn may_read(&self, var: &str) -> bool {
        let filter = self
            .filter
            .as_ref()
            .map(|filter| crate::render::vars::to_json(&filter.node).to_string());
        let texts = [
            Some(self.rule.as_str()),
            self.message.as_ref().map(|text| text.as_str()),
            filter.as_deref(),
        ];
        texts.into_iter().flatten().any(|text| text.contains("vars") && text.contains(var))
    }

    fn expand(&self, scope: &Scope) -> Result<(Predicate, Option<Text>)> {
        let filter = self.filter.as_ref().map(|spec| filter::predicate(spec, scope)).transpose()?;
        let message = self.message.as_ref().map(|text| scope.expand_text(text)).transpose()?;
        Ok((filter.unwrap_or_else(Predicate::everything), message.map(|text| text.value)))
    }
}

/// The render reports a version that is wrong.
fn release(Stage { environment, scope, .. }: &Stage) -> Option<Release> {
    let Some(version) = &environment.kube_version else { return Some(Release::BUNDLED) };
    Release::parse(&scope.expand_text(version).ok()?)
}
