//! `argocd.generators`: the answers of the generators that ask a server.

use serde::Deserialize;

use crate::yaml::{At, Node, Text};

/// What the server behind a generator would answer.
#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
pub struct Answer {
    /// The ApplicationSet, as `NAME` or `NAMESPACE/NAME`.
    #[schemars(with = "String")]
    pub set: At<Text>,
    /// The kind of generator.
    pub generator: Remote,
    /// Fields that the generator must have, for a set with several of one kind.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub r#match: Option<Node>,
    /// One map for each pull request, repository, cluster or result.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub parameters: Vec<Node>,
}

/// A generator that asks a server.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "RemoteGenerator")]
pub enum Remote {
    /// The open pull requests that pass its filters.
    PullRequest,
    /// The repositories and branches that pass its filters.
    ScmProvider,
    /// The entries of the object's status, each with its cluster's `name` and `server`.
    ClusterDecisionResource,
    /// The maps that the plugin returns.
    Plugin,
}
