//! The client, the library's calls, readiness, State and the reconciler, against the real server.

mod library;
mod readiness;
mod reconcile;
mod state;
mod wire;

use std::path::Path;

use drench::cluster::KubeClient;

use crate::harness::{Running, Site};

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// Always with a kubeconfig that a test made.
fn connect(kubeconfig: &Path) -> KubeClient {
    KubeClient::connect(Some(kubeconfig), None).unwrap()
}
