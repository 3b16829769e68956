//! What an Argo CD reads from its own cluster: its settings, and the clusters that it deploys to.

use std::collections::BTreeMap;

use super::application::{GROUP, Id, is_application};
use super::appset::{Cluster, is_set};
use super::config::Config;
use crate::diagnostic::Result;
use crate::kube::manifest::Resource;
use crate::yaml::{Node, Text};

const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

/// What a pass starts from. It grows until a pass finds nothing new.
#[derive(Clone, Default)]
pub struct Knowledge {
    pub config: Config,
    /// These are the Secrets of clusters, by name.
    secrets: BTreeMap<Text, Resource>,
    pub clusters: Vec<Cluster>,
    /// These are roots that an Application manages, as that one has them.
    pub managed_roots: BTreeMap<Id, Resource>,
}

/// The label that tells Argo CD what a Secret is for, such as `cluster`.
pub fn secret_type(object: &Resource) -> Option<&str> {
    object
        .metadata("labels")
        .filter(|_| object.kind() == "Secret")?
        .get(SECRET_TYPE)
        .map(Node::text)
}

/// Whether it is an Application or an ApplicationSet.
pub fn is_followed(object: &Resource) -> bool {
    is_application(object) || is_set(object)
}

/// Whether an object can matter to Argo CD itself.
pub fn is_read(object: &Resource) -> bool {
    object.group() == GROUP || Config::is_told_by(object) || secret_type(object).is_some()
}

impl Knowledge {
    /// What is known already stays. Gives whether anything was new.
    pub fn learn(&mut self, object: &Resource) -> bool {
        if Config::is_told_by(object) {
            let before = self.config.clone();
            self.config.learn(object);
            return self.config != before;
        }
        let is_new =
            secret_type(object) == Some("cluster") && !self.secrets.contains_key(object.name());
        if is_new {
            self.secrets.insert(object.name().into(), object.clone());
            self.clusters =
                self.secrets.values().flat_map(Cluster::from_secret).flatten().collect();
        }
        is_new
    }

    /// Unlike `clusters`, this fails if one of them is encrypted.
    pub fn all_clusters(&self) -> Result<Vec<Cluster>> {
        self.secrets.values().filter_map(|it| Cluster::from_secret(it).transpose()).collect()
    }
}
