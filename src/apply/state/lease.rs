//! A Lease, so that two runs never change one environment at once.
//!
//! No clock is compared with another machine's. A rival takes the Lease once it has itself seen no
//! renewal for the whole duration, and its holder stops writing a third of the duration sooner.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::{NAMESPACE, create_with_namespace, object_name};
use crate::apply::cluster::{ApiError, ApiResource, ApplyOptions, Client, Patch, Target, text_at};
use crate::apply::session::access::{Gate, WritePermit};
use crate::diagnostic::{Diagnostic, error as refusal};

const FIELD_MANAGER: &str = "drench-lease";
/// A Lease that is not released only makes the next holder wait.
const TIME_TO_RELEASE: Duration = Duration::from_secs(5);

pub struct Lease<'a> {
    client: &'a dyn Client,
    pub target: Target,
    identity: &'a str,
    duration: Duration,
    gate: &'a Gate,
    /// The permit from the last renewal, or `None` until this process has held the Lease.
    permit: Option<WritePermit>,
    /// This process has held the Lease, and another has had it since.
    is_lost: bool,
    rival: Option<Rival>,
}

struct Rival {
    identity: String,
    /// The Lease's resourceVersion when it was last seen.
    version: String,
    expires: Instant,
}

/// What this process is called in a Lease: its command, its host, and a number that no other has.
pub fn identity(command: &str) -> String {
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "drench-apply".into());
    format!("{command}@{host}_{:016x}", getrandom::u64().unwrap_or(std::process::id().into()))
}

impl<'a> Lease<'a> {
    pub fn new(
        client: &'a dyn Client,
        owner: &str,
        identity: &'a str,
        duration: Duration,
        gate: &'a Gate,
    ) -> Self {
        let leases = ApiResource::new("coordination.k8s.io/v1", "Lease", "leases", true);
        let target = leases.target(NAMESPACE, &object_name("drench", &[owner]));
        Self { client, target, identity, duration, gate, permit: None, is_lost: false, rival: None }
    }

    /// `waiting` is told of each new holder that this process waits for.
    pub async fn acquire(&mut self, waiting: impl Fn(&str)) -> Result<(), ApiError> {
        let mut announced = String::new();
        loop {
            if self.try_to_hold().await? {
                return Ok(());
            }
            if let Some(rival) = self.rival.as_ref().filter(|rival| rival.identity != announced) {
                announced.clone_from(&rival.identity);
                waiting(&format!("standing by: `{announced}` holds {}", self.target));
            }
            sleep(self.pause()).await;
        }
    }

    /// Renews the Lease, and ends only when this process must stop acting.
    pub async fn keep(&mut self) -> Diagnostic {
        let mut why = "the server did not answer".to_owned();
        loop {
            let (deadline, pause) =
                (self.permit.map_or(Instant::now(), WritePermit::end), self.pause());
            let renewal = async {
                sleep(pause).await;
                self.try_to_hold().await
            };
            match timeout_at(deadline, renewal).await {
                Ok(Ok(true)) => {}
                Ok(Ok(false)) if !self.is_lost => {}
                Ok(Ok(false)) => return self.taken(),
                Ok(Err(error)) => why = error.to_string(),
                Err(_) => return refusal(format!("cannot renew {} in time: {why}", self.target)),
            }
        }
    }

    /// Renews the Lease when it can, and ends only once another has it.
    pub async fn keep_until_taken(&mut self) -> Diagnostic {
        while !self.is_lost {
            sleep(self.pause()).await;
            _ = self.try_to_hold().await;
        }
        self.taken()
    }

    fn taken(&self) -> Diagnostic {
        refusal(format!("another has taken {}", self.target))
    }

    /// Does nothing unless this process holds the Lease.
    pub async fn release(&self) {
        let release = async {
            let live = self.client.get(&self.target).await.ok()??;
            (live["spec"]["holderIdentity"] == self.identity).then_some(())?;
            self.change(&live, json!({"holderIdentity": null})).await.ok()
        };
        _ = timeout(TIME_TO_RELEASE, release).await;
    }

    fn pause(&self) -> Duration {
        self.duration / 10
    }

    /// Returns false if another holds the Lease, or wrote it first.
    async fn try_to_hold(&mut self) -> Result<bool, ApiError> {
        let permit = WritePermit::starting_now(self.duration * 2 / 3);
        let live = self.client.get(&self.target).await?;
        // Another may have taken it, finished and let it go, all while this process was stopped.
        self.is_lost = self.permit.is_some_and(|last| match &live {
            Some(live) => live["spec"]["holderIdentity"] != self.identity,
            None => !last.is_valid(),
        });
        if self.is_lost {
            return Ok(false);
        }
        if let Some(live) = &live {
            self.observe(live);
        }
        // A Lease that was deleted under its holder is still that holder's for the duration.
        if self.rival.as_ref().is_some_and(|rival| Instant::now() < rival.expires) {
            return Ok(false);
        }
        let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6fZ").to_string();
        let seconds = self.duration.as_secs_f64().ceil() as i32;
        let mut spec = json!({"holderIdentity": self.identity, "leaseDurationSeconds": seconds, "renewTime": now});
        if live.as_ref().is_none_or(|live| live["spec"]["holderIdentity"] != self.identity) {
            spec["acquireTime"] = now.into();
        }
        let written = match &live {
            Some(live) => self.change(live, spec).await,
            None => self.create(spec).await,
        };
        match written {
            Err(error) if error.is_conflict() => Ok(false),
            written => {
                written?;
                (self.permit, self.rival) = (Some(permit), None);
                self.gate.permit_writes(permit);
                Ok(true)
            }
        }
    }

    fn observe(&mut self, live: &Value) {
        let (holder, version) =
            (text_at(live, "/spec/holderIdentity"), text_at(live, "/metadata/resourceVersion"));
        if holder.is_empty() || holder == self.identity {
            self.rival = None;
        } else if self.rival.as_ref().is_none_or(|rival| rival.version != version) {
            let theirs = live["spec"]["leaseDurationSeconds"].as_u64().map(Duration::from_secs);
            let expires = Instant::now() + theirs.unwrap_or(self.duration);
            self.rival = Some(Rival { identity: holder.into(), version: version.into(), expires });
        }
    }

    /// Fails with a conflict if the Lease is no longer `live`.
    async fn change(&self, live: &Value, spec: Value) -> Result<(), ApiError> {
        let version = &live["metadata"]["resourceVersion"];
        let patch = Patch::Merge(json!({"metadata": {"resourceVersion": version}, "spec": spec}));
        self.client.patch(&self.target, &patch, &ApplyOptions::new(FIELD_MANAGER)).await.map(drop)
    }

    async fn create(&self, spec: Value) -> Result<(), ApiError> {
        let lease = json!({
            "apiVersion": self.target.resource().api_version(),
            "kind": "Lease",
            "metadata": {"name": self.target.name()},
            "spec": spec,
        });
        let options = ApplyOptions::new(FIELD_MANAGER);
        create_with_namespace(self.client, &self.target, &lease, &options).await.map(drop)
    }
}
