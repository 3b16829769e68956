//! Which environment a destination cluster is.

use std::collections::BTreeMap;

use super::appset::{Cluster, IN_CLUSTER_NAME, IN_CLUSTER_SERVER};
use crate::diagnostic::{Diagnostic, Origin, Rule};
use crate::inputs::remote::without_credentials;
use crate::yaml::{At, Node, Text, print};

#[derive(Default)]
pub struct Placement {
    /// This is the one that is being rendered.
    pub environment: Text,
    /// Without a list, every cluster is taken for an environment of its name.
    pub environments: Option<Vec<Text>>,
    /// This maps the name or the server of a cluster to its environment.
    pub declared: BTreeMap<Text, Text>,
}

/// The name and the server of a cluster, as far as they are known.
pub type Names<'a> = [Option<&'a str>; 2];

const IN_CLUSTER: Names = [Some(IN_CLUSTER_NAME), Some(IN_CLUSTER_SERVER)];

/// `given` is a destination's `name` or `server`.
pub fn names<'a>(given: &'a str, clusters: &'a [Cluster]) -> Names<'a> {
    let given = given.trim_end_matches('/');
    let is_it = |it: &&Cluster| *it.name == given || it.server.trim_end_matches('/') == given;
    match clusters.iter().find(is_it) {
        Some(cluster) => [Some(&cluster.name), Some(cluster.server.trim_end_matches('/'))],
        None if IN_CLUSTER.contains(&Some(given)) => IN_CLUSTER,
        None if given.contains("://") => [None, Some(given)],
        None => [Some(given), None],
    }
}

/// Whether it is the cluster that Argo CD runs in.
pub fn is_own([_, server]: Names) -> bool {
    server.is_some_and(|server| server.starts_with(IN_CLUSTER_SERVER))
}

impl Placement {
    pub fn of(&self, names: Names) -> Option<Text> {
        let mut all = names.into_iter().flatten();
        let is_one = |name: &&str| {
            self.environments.as_ref().is_none_or(|all| all.iter().any(|own| own == name))
        };
        let declared = all.clone().find_map(|name| self.declared.get(name)).cloned();
        declared.or_else(|| all.find(is_one).map(Text::from))
    }

    /// That of the cluster which the first Argo CD runs in. Without one, each has its own Argo CD.
    pub fn home(&self, clusters: &[Cluster]) -> Option<Text> {
        self.of(names(IN_CLUSTER_SERVER, clusters)).or_else(|| self.of(IN_CLUSTER))
    }

    pub fn unplaced(&self, cluster: &At<Text>) -> Diagnostic {
        let shown = without_credentials(cluster);
        let key =
            print::to_string(&Node::string(shown.clone(), Origin::UNKNOWN), print::Layout::Review);
        let message = format!("no environment stands for the cluster `{shown}`");
        Diagnostic::warning(Rule::UNPLACED_APPLICATION, cluster.origin, message)
            .hint(
                "add an environment of that name; or leave its Applications to Argo CD with \
                 `argocd.keep`; or put on the manifest which environment it is",
            )
            .paste(format!("  argocd:\n    clusters:\n      {}: ENVIRONMENT\n", key.trim_end()))
    }
}
