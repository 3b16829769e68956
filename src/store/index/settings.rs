//! How a manifest is applied: the `apply` block, which has Flux's names.

use std::time::Duration as Length;

use serde::{Deserialize, Serialize};

use crate::kube::Duration;
use crate::yaml::Text;

const DEFAULT_INTERVAL: Length = Length::from_secs(600);
const SHORTEST_TIMEOUT: Length = Length::from_secs(30);

/// How objects are applied to a cluster.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct ApplySettings {
    /// Delete objects that leave the source. Unset, only `--prune` does; `false` forbids it.
    pub prune: Option<bool>,
    /// What becomes of the objects when the whole manifest is removed. Default: `MirrorPrune`.
    pub deletion_policy: Option<DeletionPolicy>,
    /// Delete and create again an object whose immutable field changes.
    pub force: Option<bool>,
    /// Take over fields that another manager owns.
    pub force_conflicts: Option<bool>,
    /// As they were written, so that a review sees them change. The applier goes by each object's entry.
    #[cfg_attr(feature = "render", schemars(skip))]
    pub ignore: Option<Vec<serde_json::Value>>,
    /// Wait until every object is ready. This overrides `healthChecks`.
    pub wait: Option<bool>,
    /// Whether a wait lasts until Jobs are complete. Default: true.
    pub wait_for_jobs: Option<bool>,
    /// Objects to wait for, which need not be in the manifest.
    pub health_checks: Option<Vec<HealthCheck>>,
    /// CEL rules for the readiness of custom kinds.
    pub health_check_exprs: Option<Vec<HealthCheckExpr>>,
    /// How long to wait. Default: `interval` less 30 s. It is never below 30 s.
    pub timeout: Option<Duration>,
    /// The time between runs of a reconciler. Default: `10m`.
    pub interval: Option<Duration>,
    /// The time until the next run after a failure. Default: `interval`.
    pub retry_interval: Option<Duration>,
    /// Neither apply nor prune.
    pub suspend: Option<bool>,
    /// The ServiceAccount to act as.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub service_account_name: Option<Text>,
    /// Another cluster to apply to.
    pub kube_config: Option<KubeConfig>,
    /// The keys for SOPS objects.
    pub decryption: Option<Decryption>,
    /// Where that ServiceAccount and the Secrets of `kubeConfig` and `decryption` are.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub namespace: Option<Text>,
}

/// What becomes of a manifest's objects when it is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
pub enum DeletionPolicy {
    /// Do as `prune` says.
    #[default]
    MirrorPrune,
    /// Delete them.
    Delete,
    /// Delete them, and wait until they are gone.
    WaitForTermination,
    /// Leave them.
    Orphan,
}

/// An object to wait for.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HealthCheck {
    /// Its API version. Default: `apps/v1`.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub api_version: Option<Text>,
    /// Its kind.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub kind: Text,
    /// Its name.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub name: Text,
    /// Its namespace.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub namespace: Option<Text>,
}

impl HealthCheck {
    pub fn api_version(&self) -> &str {
        self.api_version.as_deref().unwrap_or("apps/v1")
    }
}

/// When objects of a kind are ready. The first of `inProgress`, `failed` and `current` that is true
/// decides.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HealthCheckExpr {
    /// The API version, of which only the group counts.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub api_version: Text,
    /// The kind. Default: every kind of the group.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub kind: Option<Text>,
    /// CEL that is true when the object is ready.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub current: Text,
    /// CEL that is true while it is on its way.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub in_progress: Option<Text>,
    /// CEL that is true when it has failed.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub failed: Option<Text>,
}

/// Another cluster.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct KubeConfig {
    /// The Secret that holds its kubeconfig.
    pub secret_ref: SecretKey,
}

/// One value of a Secret.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
pub struct SecretKey {
    /// The Secret's name.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub name: Text,
    /// The key. Default: `value`, or else `value.yaml`.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub key: Option<Text>,
}

/// How encrypted objects are opened.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Decryption {
    /// The tool that encrypted them.
    pub provider: DecryptionProvider,
    /// A Secret whose keys ending in `.agekey` and `.asc` hold age and OpenPGP keys.
    pub secret_ref: Option<SecretName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum DecryptionProvider {
    Sops,
}

/// A Secret.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
pub struct SecretName {
    /// Its name.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub name: Text,
}

impl ApplySettings {
    /// Each field that is unset here, from `defaults`.
    pub fn or(self, defaults: Self) -> Self {
        Self {
            prune: self.prune.or(defaults.prune),
            deletion_policy: self.deletion_policy.or(defaults.deletion_policy),
            force: self.force.or(defaults.force),
            force_conflicts: self.force_conflicts.or(defaults.force_conflicts),
            ignore: [defaults.ignore, self.ignore]
                .into_iter()
                .flatten()
                .reduce(|a, b| [a, b].concat()),
            wait: self.wait.or(defaults.wait),
            wait_for_jobs: self.wait_for_jobs.or(defaults.wait_for_jobs),
            health_checks: self.health_checks.or(defaults.health_checks),
            health_check_exprs: self.health_check_exprs.or(defaults.health_check_exprs),
            timeout: self.timeout.or(defaults.timeout),
            interval: self.interval.or(defaults.interval),
            retry_interval: self.retry_interval.or(defaults.retry_interval),
            suspend: self.suspend.or(defaults.suspend),
            service_account_name: self.service_account_name.or(defaults.service_account_name),
            kube_config: self.kube_config.or(defaults.kube_config),
            decryption: self.decryption.or(defaults.decryption),
            namespace: self.namespace.or(defaults.namespace),
        }
    }

    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("drench")
    }

    pub fn interval(&self) -> Length {
        self.interval.as_ref().map_or(DEFAULT_INTERVAL, Duration::length)
    }

    pub fn retry_interval(&self) -> Length {
        self.retry_interval.as_ref().map_or(self.interval(), Duration::length)
    }

    pub fn timeout(&self) -> Length {
        let unset = self.interval().saturating_sub(SHORTEST_TIMEOUT);
        self.timeout.as_ref().map_or(unset, Duration::length).max(SHORTEST_TIMEOUT)
    }
}
