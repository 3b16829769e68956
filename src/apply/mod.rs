//! `drench-apply`: takes a rendered environment to a cluster.
//!
//! ```text
//! source -> session -> plan (wanted, live, prune) -> scheduler -> run (ask, write) -> prune
//! ```
//!
//! A round reads the cluster once, and then each manifest goes its own way. Everything up to the
//! plan only reads and makes dry runs. Any future here may be dropped at any point: the next round
//! starts from what the cluster holds.

mod access;
mod ask;
mod autoscalers;
mod board;
mod body;
mod causes;
mod changes;
mod checks;
mod cli;
mod fields;
mod flags;
mod graph;
mod handover;
mod helm;
mod hooks;
mod late;
mod lease;
mod listing;
mod live;
mod lock;
mod marks;
mod operators;
mod options;
mod order;
mod place;
mod plan;
mod printer;
mod prune;
mod reconcile;
mod report;
mod run;
mod scheduler;
mod sealed;
mod session;
mod sharing;
#[cfg(test)]
mod simulation;
mod source;
mod state;
mod status;
mod step;
mod supplies;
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
