//! `drench-apply`: takes a rendered environment to a cluster.
//!
//! ```text
//! source -> session -> wanted -> live -> ask, orphans -> plan -> act, remove
//! ```
//!
//! Everything up to the plan only reads and makes dry runs. Any future here may be dropped at any
//! point: the next run starts from what the cluster holds.

mod act;
mod adoption;
mod ask;
mod changes;
mod checks;
mod cli;
mod consent;
mod fields;
mod hooks;
mod lease;
mod live;
mod lock;
mod marks;
mod neighbours;
mod order;
mod orphans;
mod plan;
mod printer;
mod reconcile;
mod remove;
mod report;
mod sealed;
mod session;
mod source;
mod state;
mod status;
mod step;
mod waits;
mod wanted;
mod write;

pub use cli::main;

use futures::{StreamExt, stream};

use crate::cluster::CONCURRENCY;
use crate::diagnostic::error as refusal;

/// Runs a few at a time, and gives the results in input order.
async fn at_once<T>(calls: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    let numbered = calls.into_iter().enumerate().map(|(at, call)| async move { (at, call.await) });
    let mut results: Vec<_> = stream::iter(numbered).buffer_unordered(CONCURRENCY).collect().await;
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
