//! The flags that several commands share, and the options that they stand for.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::apply::cluster::Connection;
use crate::apply::session::options::{Policy, Scope};
use crate::apply::source::load::Location;
use crate::store::registry;

/// A flag takes what the project file takes, except zero.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let length = crate::kube::Duration::try_from(crate::yaml::Text::from(text))?.length();
    if length.is_zero() { Err("it must be more than zero") } else { Ok(length) }
}

#[derive(Args)]
pub struct SourceFlags {
    /// An environment's directory, oci://REF, an artifact's tar on `-`, or plain YAML with --name
    #[arg(value_name = "SOURCE")]
    source: String,
    /// Read SOURCE (a file, a directory or `-`) as plain YAML, which this name owns
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// Require the artifact's signature by this public key
    #[arg(long, value_name = "FILE", conflicts_with = "name")]
    verify_key: Option<PathBuf>,
    #[command(flatten)]
    registry: registry::Options,
}

impl SourceFlags {
    pub fn location(&self) -> Location {
        Location {
            address: self.source.clone(),
            name: self.name.clone(),
            verify_key: self.verify_key.clone(),
            registry: self.registry.clone(),
        }
    }
}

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
    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, or the Pod's ServiceAccount]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// How long the API server has for one answer [default: 70s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    request_timeout: Option<Duration>,
}

impl ScopeFlags {
    pub fn connection(&self) -> Connection {
        let (kubeconfig, context) = (self.kubeconfig.clone(), self.context.clone());
        Connection { kubeconfig, context, request_timeout: self.request_timeout }
    }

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
