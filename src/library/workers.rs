//! Threads of our own, which end with the call that needs them.
//!
//! The caller's stack may be small, and rayon's global pool belongs to the application.

use rayon::{ThreadBuilder, ThreadPoolBuilder};

use super::Error;
use crate::diagnostic::{Diagnostic, Origin};

/// Trees and templates are walked recursively, to limits that this leaves ample room for.
const STACK_BYTES: usize = 64 << 20;

pub fn on_one_core<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    run(ThreadPoolBuilder::new().num_threads(1), work)
}

pub fn on_every_core<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    run(ThreadPoolBuilder::new(), work)
}

fn run<T: Send>(
    threads: ThreadPoolBuilder,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let done =
        threads.stack_size(STACK_BYTES).build_scoped(ThreadBuilder::run, |pool| pool.install(work));
    done.map_err(|error| {
        Error::placeless(
            Diagnostic::error(Origin::UNKNOWN, format!("cannot start threads: {error}"))
                .hint("raise the process's limit on threads or on virtual memory"),
        )
    })?
}
