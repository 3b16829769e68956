//! How a run reaches its clusters, and the gate that each of its requests passes.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::LocalBoxFuture;
use serde_json::Value;
use tokio::sync::{RwLock, RwLockWriteGuard, Semaphore, watch};
use tokio::time::{Instant, timeout};

use crate::apply::cluster::{
    ApiError, ApiResource, Applied, ApplyOptions, CONCURRENCY, Client, DeleteOptions, Discovery,
    KubeClient, ListOptions, Page, Patch, Reply, Target,
};
use crate::diagnostic::Result;
use crate::store::index::SecretKey;

/// This is enough that a few manifests with slow webhooks leave room for the others.
const MOST_IN_FLIGHT: usize = 4 * CONCURRENCY;
/// How long a write waits for a Lease that is in doubt.
const PATIENCE_WITH_THE_LEASE: Duration = Duration::from_secs(70);

/// A cluster, and the other users and clusters that it leads to.
pub trait Access: Client {
    /// The server's address, which is the same for all of its users.
    fn server(&self) -> &str;

    fn as_service_account(&self, namespace: &str, name: &str) -> Result<Arc<dyn Access>>;

    /// The cluster whose kubeconfig is in a Secret of this one.
    fn through_secret<'a>(
        &'a self,
        namespace: &'a str,
        secret: &'a SecretKey,
    ) -> LocalBoxFuture<'a, Result<Arc<dyn Access>>>;
}

impl Access for KubeClient {
    fn server(&self) -> &str {
        self.server()
    }

    fn as_service_account(&self, namespace: &str, name: &str) -> Result<Arc<dyn Access>> {
        Ok(Arc::new(self.as_service_account(namespace, name)?))
    }

    fn through_secret<'a>(
        &'a self,
        namespace: &'a str,
        secret: &'a SecretKey,
    ) -> LocalBoxFuture<'a, Result<Arc<dyn Access>>> {
        Box::pin(async move {
            let far = self.through_secret(namespace, &secret.name, secret.key.as_deref()).await?;
            Ok(Arc::new(far) as _)
        })
    }
}

/// Bounds the requests in flight, and lets a write through only while the Lease is certain.
pub struct Gate {
    requests: Semaphore,
    /// Each write holds this lock for reading.
    writes: RwLock<()>,
    /// A run that has no Lease needs no permit.
    permit: watch::Sender<Option<WritePermit>>,
}

/// Until when writes are safe, by both clocks: the steady one stands still while a machine sleeps.
#[derive(Clone, Copy)]
pub struct WritePermit(Instant, SystemTime);

impl WritePermit {
    pub fn starting_now(length: Duration) -> Self {
        Self(Instant::now() + length, SystemTime::now() + length)
    }

    pub fn end(self) -> Instant {
        self.0
    }

    pub fn is_valid(self) -> bool {
        Instant::now() < self.0 && SystemTime::now() < self.1
    }
}

impl Default for Gate {
    fn default() -> Self {
        let (requests, permit) = (Semaphore::new(MOST_IN_FLIGHT), watch::Sender::new(None));
        Self { requests, writes: RwLock::new(()), permit }
    }
}

impl Gate {
    pub fn permit_writes(&self, permit: WritePermit) {
        self.permit.send_replace(Some(permit));
    }

    /// Waits for the writes in flight, and holds back any other until the guard is dropped.
    pub async fn close(&self) -> RwLockWriteGuard<'_, ()> {
        self.writes.write().await
    }

    fn pass<'a, T: Send + 'a>(&'a self, is_write: bool, call: Reply<'a, T>) -> Reply<'a, T> {
        Box::pin(async move {
            let _place = self.requests.acquire().await;
            if !is_write {
                return call.await;
            }
            let _writing = self.writes.read().await;
            let mut permit = self.permit.subscribe();
            let is_certain = permit.wait_for(|it| it.is_none_or(WritePermit::is_valid));
            if timeout(PATIENCE_WITH_THE_LEASE, is_certain).await.is_err() {
                return Err(ApiError::unanswered("the Lease cannot be renewed"));
            }
            call.await
        })
    }
}

/// One user of one cluster, behind the gate. A clone is cheap.
#[derive(Clone)]
pub struct User {
    access: Arc<dyn Access>,
    namespace: Option<String>,
    gate: Arc<Gate>,
}

impl User {
    /// `namespace` takes the place of the context's, here and wherever this user leads.
    pub fn new(access: Arc<dyn Access>, namespace: Option<String>, gate: Arc<Gate>) -> Self {
        Self { access, namespace, gate }
    }

    pub fn server(&self) -> &str {
        self.access.server()
    }

    pub fn as_service_account(&self, namespace: &str, name: &str) -> Result<Self> {
        Ok(Self { access: self.access.as_service_account(namespace, name)?, ..self.clone() })
    }

    pub async fn through_secret(&self, namespace: &str, secret: &SecretKey) -> Result<Self> {
        Ok(Self { access: self.access.through_secret(namespace, secret).await?, ..self.clone() })
    }
}

impl Client for User {
    fn default_namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(self.access.default_namespace())
    }

    fn discover(&self) -> Reply<'_, Discovery> {
        self.gate.pass(false, self.access.discover())
    }

    fn get<'a>(&'a self, target: &'a Target) -> Reply<'a, Option<Value>> {
        self.gate.pass(false, self.access.get(target))
    }

    fn apply<'a>(
        &'a self,
        target: &'a Target,
        object: &'a Value,
        options: &'a ApplyOptions,
    ) -> Reply<'a, Applied> {
        self.gate.pass(!options.dry_run, self.access.apply(target, object, options))
    }

    fn delete<'a>(&'a self, target: &'a Target, options: &'a DeleteOptions) -> Reply<'a, ()> {
        self.gate.pass(!options.dry_run, self.access.delete(target, options))
    }

    fn list<'a>(
        &'a self,
        resource: &'a ApiResource,
        options: &'a ListOptions,
        after: &'a str,
    ) -> Reply<'a, Page> {
        self.gate.pass(false, self.access.list(resource, options, after))
    }

    fn create<'a>(
        &'a self,
        target: &'a Target,
        object: &'a Value,
        options: &'a ApplyOptions,
    ) -> Reply<'a, Applied> {
        self.gate.pass(!options.dry_run, self.access.create(target, object, options))
    }

    fn patch<'a>(
        &'a self,
        target: &'a Target,
        patch: &'a Patch,
        options: &'a ApplyOptions,
    ) -> Reply<'a, Applied> {
        self.gate.pass(!options.dry_run, self.access.patch(target, patch, options))
    }

    fn last_state<'a>(&'a self, target: &'a Target, since: &'a str) -> Reply<'a, Option<Value>> {
        self.gate.pass(false, self.access.last_state(target, since))
    }
}
