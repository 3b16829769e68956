//! The client and the library's calls, against the real server and against the fake.

mod library;

use std::path::Path;

use drench::cluster::KubeClient;

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// Always with a kubeconfig that a test made.
fn connect(kubeconfig: &Path) -> KubeClient {
    KubeClient::connect(Some(kubeconfig), None).unwrap()
}
