//! The objects of a kustomization, with the settings that travel with them.

use std::sync::Arc;

use super::charts::ChartSettings;
use super::config::Config;
use super::set::ResourceSet;
use super::vars::{self, Var};
use crate::diagnostic::Result;
use crate::kube::schema::{MergeSchema, OpenApi};

/// What a kustomization hands to the one that mentions it.
#[derive(Clone, Default)]
pub struct Bundle {
    pub set: ResourceSet,
    pub config: Option<Arc<Config>>,
    pub vars: Vec<Var>,
    /// kustomize has one schema for a whole build: that of the first layer to choose one.
    pub(super) schema_is_chosen: bool,
    /// If the built-in schema was needed before that choice, it stays beside the chosen one.
    pub used_builtin_schema: bool,
    pub charts: ChartSettings,
}

impl Bundle {
    /// An empty bundle for a base of this one.
    pub(super) fn for_base(&self) -> Self {
        let set = ResourceSet::new(self.set.schema.clone(), self.set.recording.clone());
        Self {
            set,
            schema_is_chosen: self.schema_is_chosen,
            used_builtin_schema: self.used_builtin_schema,
            charts: self.charts.clone(),
            ..Self::default()
        }
    }

    pub(super) fn absorb(&mut self, base: Bundle) -> Result<()> {
        if base.schema_is_chosen && !self.schema_is_chosen {
            self.schema_is_chosen = true;
            self.set.schema = base.set.schema.clone();
        }
        self.used_builtin_schema |= base.used_builtin_schema;
        base.config.iter().try_for_each(|config| self.extend_config(config))?;
        vars::extend(&mut self.vars, base.vars)?;
        self.set.extend(base.set.into_resources());
        Ok(())
    }

    pub(super) fn extend_config(&mut self, more: &Arc<Config>) -> Result<()> {
        self.config = Some(Config::merge(self.config.as_ref(), more)?);
        Ok(())
    }

    pub(super) fn choose_schema(&mut self, choice: Option<&SchemaChoice>) {
        let Some(choice) = choice.filter(|_| !self.schema_is_chosen) else { return };
        self.schema_is_chosen = true;
        if let SchemaChoice::Custom(document) = choice {
            self.note_unknown_kinds();
            self.set.schema = MergeSchema {
                own: None,
                custom: Some(document.clone()),
                replaces_builtin: !self.used_builtin_schema,
            };
        }
    }

    /// Asking for the scope of an unknown kind is one of the things that need the built-in schema.
    pub(super) fn note_unknown_kinds(&mut self) {
        self.used_builtin_schema |= self
            .set
            .iter()
            .any(|resource| !MergeSchema::is_builtin_kind(resource.api_version(), resource.kind()));
    }
}

pub enum SchemaChoice {
    Builtin,
    Custom(Arc<OpenApi>),
}
