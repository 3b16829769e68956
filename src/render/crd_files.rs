//! The `crds` files: definitions that the clusters have, and the project does not render.

use std::sync::Arc;

use super::Project;
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::helm::installed_by;
use crate::kube::manifest::Resource;
use crate::kube::schema::Scopes;
use crate::yaml::{At, Text};

pub struct CrdFile {
    pub objects: Vec<Resource>,
    pub scopes: Scopes,
    pub apis: Vec<Text>,
}

impl Project<'_> {
    /// It is read once, however many environments name it.
    pub(super) fn crd_file(&self, path: &At<Text>) -> Result<Arc<CrdFile>> {
        let read = || {
            let objects =
                crate::engines::plain::load(self.files, &self.dir, path, path.origin, false)?;
            Scopes::check(&objects)?;
            let scopes = Scopes::of(&objects);
            if scopes.is_empty() {
                let message = format!("`{}` holds no CustomResourceDefinition", path.value);
                return Err(Diagnostic::error(path.origin, message)
                    .hint("save one with `kubectl get crd NAME -o yaml`"));
            }
            let apis = objects.iter().flat_map(|object| installed_by(&object.root)).collect();
            Ok(Arc::new(CrdFile { objects, scopes, apis }))
        };
        self.crd_files.get_or_make(&path.value, read)
    }
}
