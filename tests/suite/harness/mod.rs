//! What the tests share: a directory to run drench in, the fixture format, and golden files.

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

/// Whether `DRENCH_REAL_TOOLS` names all of `programs`, as it does under `scripts/test`.
pub fn has_real_tools(programs: &[&str]) -> bool {
    let named = std::env::var("DRENCH_REAL_TOOLS").unwrap_or_default();
    let has_all = programs.iter().all(|program| named.split(',').any(|name| name == *program));
    if !has_all {
        eprintln!("skipped: DRENCH_REAL_TOOLS does not name {}", programs.join(" and "));
    }
    has_all
}

/// Whether git is on `PATH`. Any version will do, so `scripts/test` does not install it.
pub fn has_git() -> bool {
    let has_git = std::process::Command::new("git").arg("--version").output().is_ok();
    if !has_git {
        assert!(std::env::var_os("CI").is_none(), "git is missing, and CI may skip nothing");
        eprintln!("skipped: git is not on PATH");
    }
    has_git
}
