//! What the tests share: a directory to run drench in, the fixture format, and golden files.

mod argocd;
mod case;
mod cluster;
mod golden;
mod proxy;
mod registry;
mod running;
mod sandbox;
mod server;
mod site;

use std::path::{Path, PathBuf};

pub use argocd::ArgoCd;
pub use case::Case;
pub use cluster::Cluster;
pub use golden::Goldens;
pub use proxy::Fault;
pub use registry::Registry;
pub use running::Running;
pub use sandbox::{Run, Sandbox};
pub use server::{Reply, Request, Server};
pub use site::Site;

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the parity corpus, which is kept beside the checkout.
pub fn corpus(path: &str) -> PathBuf {
    let path = repository("../shared/corpus").join(path);
    assert!(path.exists(), "the corpus has no {}", path.display());
    path
}
