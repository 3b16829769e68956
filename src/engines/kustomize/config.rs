//! Which fields each transformer writes to.

use std::borrow::Borrow;

use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Result};
use crate::kube::manifest::{Gvk, compare_types};
use crate::kube::transform::FieldSpec;
use crate::yaml::Text;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub name_prefix: Vec<FieldSpec>,
    pub name_suffix: Vec<FieldSpec>,
    pub namespace: Vec<FieldSpec>,
    pub common_labels: Vec<FieldSpec>,
    pub labels: Vec<FieldSpec>,
    pub template_labels: Vec<FieldSpec>,
    pub common_annotations: Vec<FieldSpec>,
    pub var_reference: Vec<FieldSpec>,
    pub images: Vec<FieldSpec>,
    pub replicas: Vec<FieldSpec>,
    pub name_reference: Vec<NameReference>,
}

/// The fields that name objects of one type.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "WrittenReference")]
pub struct NameReference {
    pub target: Gvk,
    pub referrers: Vec<FieldSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WrittenReference {
    group: Text,
    version: Text,
    kind: Text,
    field_specs: Vec<FieldSpec>,
}

impl From<WrittenReference> for NameReference {
    fn from(WrittenReference { group, version, kind, field_specs }: WrittenReference) -> Self {
        Self { target: Gvk { group, version, kind }, referrers: field_specs }
    }
}

impl Config {
    pub fn with(&self, more: &Config) -> Result<Config> {
        let (mut merged, mut more) = (self.clone(), more.clone());
        for (own, theirs) in merged.lists().into_iter().zip(more.lists()) {
            extend(own, theirs.drain(..))?;
        }
        for reference in more.name_reference {
            match merged.name_reference.iter_mut().find(|known| known.target == reference.target) {
                Some(known) => extend(&mut known.referrers, reference.referrers)?,
                None => merged.name_reference.push(reference),
            }
        }
        Ok(merged.sorted())
    }

    /// The order decides which of two overlapping specs is kept, and which reference is tried first.
    pub(super) fn sorted(mut self) -> Self {
        for list in self.lists() {
            list.sort_by(|a, b| compare_types(&a.gvk, &b.gvk));
        }
        self.name_reference.sort_by(|a, b| compare_types(&a.target, &b.target));
        self
    }

    fn lists(&mut self) -> [&mut Vec<FieldSpec>; 10] {
        [
            &mut self.name_prefix,
            &mut self.name_suffix,
            &mut self.namespace,
            &mut self.common_labels,
            &mut self.labels,
            &mut self.template_labels,
            &mut self.common_annotations,
            &mut self.var_reference,
            &mut self.images,
            &mut self.replicas,
        ]
    }
}

/// As in kustomize, a spec is dropped if the list has its path already for the same or fewer types.
pub fn extend<S: Borrow<FieldSpec>>(
    list: &mut Vec<S>,
    more: impl IntoIterator<Item = S>,
) -> Result<()> {
    for item in more {
        let spec = item.borrow();
        match list
            .iter()
            .map(Borrow::borrow)
            .find(|known| known.path == spec.path && spec.gvk.covers(&known.gvk))
        {
            Some(known) if known.create != spec.create => {
                let (blamed, other) =
                    if spec.origin.is_known() { (spec, known) } else { (known, spec) };
                return Err(Diagnostic::error(
                    blamed.origin,
                    format!("field specs for `{}` disagree about `create`", spec.path),
                )
                .related(other.origin, "the other one")
                .hint(format!("set `create: {}`, or remove this spec", other.create)));
            }
            Some(_) => {}
            None => list.push(item),
        }
    }
    Ok(())
}
