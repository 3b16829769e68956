//! The Secrets by which Argo CD knows a cluster.

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::kube::manifest::Resource;
use crate::kube::transform::metadata::as_strings;
use crate::kube::transform::substitute::holder;
use crate::yaml::{At, Map, Text};

pub const IN_CLUSTER_NAME: &str = "in-cluster";
pub const IN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";
const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

/// All that templates can see of a cluster's Secret. Its credentials are never read.
#[derive(Clone)]
pub struct Cluster {
    pub name: At<Text>,
    pub server: At<Text>,
    pub project: At<Text>,
    pub labels: Map,
    pub annotations: Map,
}

impl Cluster {
    /// `None` unless `object` is a Secret that is labelled as a cluster's.
    pub fn from_secret(object: &Resource) -> Result<Option<Self>> {
        let label = object.metadata("labels").map(|labels| labels.text_of(SECRET_TYPE));
        if !object.is_secret() || label != Some("cluster") {
            return Ok(None);
        }
        let field = |name: &str| {
            let found = holder::entries(object).filter(|(_, key, _)| key.text == name).last();
            let Some((field, _, value)) = found else {
                return Ok(At::new(Text::new(), object.name_origin()));
            };
            if value.text().starts_with("ENC[") {
                let message = format!("the `{name}` of this cluster is encrypted");
                return Err(Diagnostic::error(value.origin, message)
                    .hint("encrypt only `config`, or describe the cluster in `argocd.standIns`"));
            }
            Ok(At::new(holder::text(object, field, value)?.value, value.origin))
        };
        let [name, server, project] = ["name", "server", "project"]
            .map(|name| field(name).map_err(|error| object.blame(error)));
        let [labels, annotations] =
            ["labels", "annotations"].map(|it| as_strings(object.metadata(it)));
        Ok(Some(Self { name: name?, server: server?, project: project?, labels, annotations }))
    }

    pub(super) fn local(origin: Origin) -> Self {
        let [name, server, project] =
            [IN_CLUSTER_NAME, IN_CLUSTER_SERVER, ""].map(|text| At::new(text.into(), origin));
        Self { name, server, project, labels: Map::default(), annotations: Map::default() }
    }
}
