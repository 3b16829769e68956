//! The options of a run, apart from its source and its cluster.

use std::path::PathBuf;
use std::time::Duration;

/// What a run may do.
#[derive(Clone, Copy, Default)]
pub struct Policy {
    pub prune: bool,
    pub adopt: bool,
    pub force_conflicts: bool,
    pub allow_destructive: bool,
    pub wait: bool,
}

/// What a run is about.
#[derive(Clone, Default)]
pub struct Scope {
    /// The `--manifest` globs. With none, and no tags, every manifest is selected.
    pub manifests: Vec<String>,
    pub tags: Vec<String>,
    /// Where objects that name no namespace go, in place of the context's.
    pub namespace: Option<String>,
    pub default_service_account: Option<String>,
    /// This takes the place of every `apply.timeout`.
    pub timeout: Option<Duration>,
    pub secrets_dir: PathBuf,
    pub allow_path: Vec<PathBuf>,
    pub show_secrets: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// A one-off command, which can be refused as a whole before the first write.
    Once,
    /// A reconciler, in which whatever can go on does.
    Continuous,
}
