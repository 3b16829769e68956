//! The flags that several commands share, and the options that they stand for.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::options::{Policy, Scope};
use crate::cluster::{Connection, parse_duration};

#[derive(Args)]
pub struct PolicyFlags {
    /// Delete the objects that have left the source
    #[arg(long)]
    prune: bool,
    /// Take over objects that belong to another owner or tool, or to nobody
    #[arg(long)]
    adopt: bool,
    /// Take over declared fields that another manager holds, even an autoscaler
    #[arg(long)]
    force_conflicts: bool,
    /// Allow deleting a Namespace, a CRD, a volume or its claim, or most of the environment
    #[arg(long)]
    allow_destructive: bool,
    /// Wait until every object is ready
    #[arg(long)]
    wait: bool,
}

impl PolicyFlags {
    pub fn policy(&self) -> Policy {
        let Self { prune, adopt, force_conflicts, allow_destructive, wait } = *self;
        Policy { prune, adopt, force_conflicts, allow_destructive, wait }
    }
}

#[derive(Args)]
pub struct ScopeFlags {
    /// Only these manifests (repeatable; globs)
    #[arg(short, long = "manifest", value_name = "MANIFEST")]
    manifests: Vec<String>,
    /// Only manifests with one of these tags; their dependencies are not added
    #[arg(short, long, value_name = "A,B", value_delimiter = ',')]
    tags: Vec<String>,
    /// Where objects that name no namespace go [default: the context's]
    #[arg(short, long, value_name = "NAMESPACE")]
    namespace: Option<String>,
    /// The ServiceAccount to act as for a manifest that names none
    #[arg(long, value_name = "NAME")]
    default_service_account: Option<String>,
    /// How long each wait may take [default: the manifest's `apply.timeout`]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Where the relative paths of secret providers start
    #[arg(long, value_name = "DIR", default_value = ".")]
    secrets_dir: PathBuf,
    /// Let secret providers read this directory or file, though it lies outside (repeatable)
    #[arg(long, value_name = "PATH")]
    allow_path: Vec<PathBuf>,
    /// Show the values that are otherwise masked as secret
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    pub connection: Connection,
}

impl ScopeFlags {
    pub fn scope(&self) -> Scope {
        Scope {
            manifests: self.manifests.clone(),
            tags: self.tags.iter().map(|tag| tag.trim().to_owned()).collect(),
            namespace: self.namespace.clone(),
            default_service_account: self.default_service_account.clone(),
            timeout: self.timeout,
            secrets_dir: self.secrets_dir.clone(),
            allow_path: self.allow_path.clone(),
            show_secrets: self.show_secrets,
        }
    }
}
