//! The kind that a CustomResourceDefinition defines.

use std::sync::OnceLock;

use super::schema::{Schema, Type};
use crate::diagnostic::Origin;
use crate::kube::manifest::Resource;
use crate::yaml::{Node, Text};

pub struct CustomKind {
    pub group: Text,
    pub kind: Text,
    pub origin: Origin,
    /// The versions that are served.
    pub(super) versions: Vec<Version>,
}

pub(super) struct Version {
    pub name: Text,
    /// An object's `status` is then dropped when it is applied.
    pub has_status_subresource: bool,
    source: Option<Node>,
    schema: OnceLock<Schema>,
}

impl CustomKind {
    /// `None` for any object but a CustomResourceDefinition.
    pub fn of(resource: &Resource) -> Option<Self> {
        if resource.kind() != "CustomResourceDefinition"
            || resource.api_version() != "apiextensions.k8s.io/v1"
        {
            return None;
        }
        let spec = resource.root.get("spec")?;
        let version = |version: &Node| Version {
            name: version.text_of("name").into(),
            has_status_subresource: version
                .get("subresources")
                .and_then(|all| all.get("status"))
                .is_some_and(|status| !status.is_null()),
            source: version.get("schema").and_then(|s| s.get("openAPIV3Schema")).cloned(),
            schema: OnceLock::new(),
        };
        let versions = spec.get("versions")?.items().iter();
        Some(Self {
            group: spec.text_of("group").into(),
            kind: spec.get("names")?.text_of("kind").into(),
            origin: resource.name_origin(),
            versions: versions.filter(|v| v.text_of("served") != "false").map(version).collect(),
        })
    }
}

impl Version {
    pub fn schema(&self) -> Option<&Schema> {
        let source = self.source.as_ref()?;
        let read = || Schema { kind: Some(Type::Map), is_resource: true, ..Schema::read(source) };
        Some(self.schema.get_or_init(read))
    }
}
