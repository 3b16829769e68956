//! The kinds of generator.

use super::super::answer::Remote;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    List,
    Clusters,
    Git,
    Matrix,
    Merge,
    Remote(Remote),
}

/// In the order in which Argo CD runs those of one entry.
pub const KINDS: [(&str, Kind); 9] = [
    ("list", Kind::List),
    ("clusters", Kind::Clusters),
    ("git", Kind::Git),
    ("scmProvider", Kind::Remote(Remote::ScmProvider)),
    ("clusterDecisionResource", Kind::Remote(Remote::ClusterDecisionResource)),
    ("pullRequest", Kind::Remote(Remote::PullRequest)),
    ("matrix", Kind::Matrix),
    ("merge", Kind::Merge),
    ("plugin", Kind::Remote(Remote::Plugin)),
];

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        KINDS.into_iter().find(|(known, _)| *known == name).map(|(_, kind)| kind)
    }

    pub fn name(self) -> &'static str {
        KINDS.into_iter().find(|(_, kind)| *kind == self).map_or("", |(name, _)| name)
    }
}
