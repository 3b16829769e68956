//! What a project makes of a release: the cluster that it is for, which hooks it keeps, and what
//! is worth a word.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::audit::exponents;
use super::head::label;
use super::{
    ApiView, Auditing, Chart, Document, HelmVersion, Lookup, Observer, Release, Role, Values,
};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule};
use crate::inputs::Files;

/// Which hooks become objects of the tree.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Hooks {
    /// Those that run on an install or an upgrade.
    Install,
    /// None.
    None,
    /// All, also those for tests, deletes and rollbacks.
    All,
}

/// What the charts of one manifest are rendered for, in one environment.
#[derive(Clone)]
pub struct Target {
    pub kube_version: String,
    pub helm_version: HelmVersion,
    /// Those that the project lists as there.
    pub api_versions: Vec<String>,
    pub apis: ApiView,
    pub lookup: Lookup,
    /// Unless the user chose, each dropped hook gives a warning.
    pub hooks: Option<Hooks>,
    /// Unless the user chose, a chart that asks is rendered both as an install and as an upgrade.
    pub is_upgrade: Option<bool>,
    /// Equal for two targets only if all the above is, but for `apis.sight`.
    pub key: String,
    pub observer: Option<Observer>,
}

impl Target {
    /// A pure release, which still needs its name and namespace.
    pub fn release(&self) -> Release {
        let release = Release {
            kube_version: self.kube_version.clone(),
            helm_version: self.helm_version,
            api_versions: self.api_versions.clone(),
            lookup: self.lookup.clone(),
            pure: true,
            auditing: Auditing::On,
            traces_values: self.observer.is_some(),
            ..Release::default()
        };
        if self.is_upgrade == Some(true) { release.upgraded() } else { release }
    }

    /// `render`, for a release whose `discovery` is set.
    pub(super) fn render_once(
        &self,
        files: &Files,
        (chart, values): (&Arc<Chart>, &Values),
        (release, origin): (&Release, Origin),
        is_wanted: impl Fn(&Document) -> bool,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Document>> {
        let values = &values.with_sets_shown(files);
        let render = |release: &Release| {
            let mut rendered =
                chart.render(files, values, release).map_err(|error| error.or_at(origin))?;
            if let (Some(observer), Some(trace)) = (&self.observer, rendered.values.take()) {
                observer.note(trace, chart, values);
            }
            rendered.documents.retain(&is_wanted);
            Ok(rendered)
        };
        let rendered = self.audited(files, release, &render);
        let mut rendered = rendered.map_err(Diagnostic::while_running_chart)?;
        warnings.append(&mut rendered.warnings);
        warnings.extend(exponents::warnings(&rendered, chart, (values, release), &files.sources));
        Ok(self.admit(rendered.documents, origin, warnings))
    }

    fn admit(
        &self,
        documents: Vec<Document>,
        origin: Origin,
        warnings: &mut Vec<Diagnostic>,
    ) -> Vec<Document> {
        let (kept, dropped): (Vec<_>, Vec<_>) =
            documents.into_iter().partition(|document| self.keeps(&document.role));
        let dropped = dropped.iter().filter(|_| self.hooks.is_none());
        warnings.extend(dropped.filter_map(Document::source_and_root).map(|(_, root)| {
            let message =
                format!("dropped `{}`, a hook for tests, deletes or rollbacks", label(&root));
            Diagnostic::warning(Rule::DROPPED_HOOK, origin, message)
                .hint("to drop all such hooks, set `helm: {hooks: install}` on the manifest")
        }));
        kept
    }

    pub(super) fn keeps(&self, role: &Role) -> bool {
        match (role, self.hooks.unwrap_or(Hooks::Install)) {
            (Role::Hook(_), Hooks::Install) => role.runs_in("-install") || role.runs_in("-upgrade"),
            (Role::Hook(_), Hooks::None) => false,
            _ => true,
        }
    }
}
