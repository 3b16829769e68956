//! The roots, or one Application, on the way through the rounds.

use std::fmt;
use std::sync::Arc;

use super::application::{Application, Id};
use crate::diagnostic::Diagnostic;
use crate::engines::units::manifest_name;
use crate::kube::manifest::Resource;
use crate::yaml::Text;

/// The names of the manifests that Applications become start with this.
pub const PREFIXES: [&str; 1] = ["app."];

/// The roots, which come first, or one Application.
#[derive(Default)]
pub struct Member {
    pub declared: Option<Declared>,
    pub parent: Option<usize>,
    /// This is the environment that its objects go to.
    pub environment: Text,
    pub objects: Vec<Resource>,
    pub diagnostics: Vec<Diagnostic>,
    pub is_done: bool,
}

pub struct Declared {
    pub application: Application,
    pub object: Resource,
    /// This is the ApplicationSet that has generated it.
    pub set: Option<Arc<Resource>>,
    /// This is the environment whose Argo CD reads it.
    pub host: Text,
}

/// An Application of one Argo CD.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(Text, Id);

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.1.fmt(f)
    }
}

impl Declared {
    pub fn manifest(&self) -> Text {
        let Id { namespace, name } = &self.application.id;
        manifest_name(&format!("{}{namespace}.{name}", PREFIXES[0]))
    }

    pub fn key(&self) -> Key {
        Key(self.host.clone(), self.application.id.clone())
    }
}
