//! Keeps a one-off command that writes from running beside another, or beside a reconciler.

use std::time::Duration;

use tokio::time::timeout;

use super::lease::{self, Lease};
use crate::apply::cluster::Client;
use crate::apply::session::RoundConfig;
use crate::apply::session::access::Gate;
use crate::apply::session::report::Event;
use crate::diagnostic::{Failure, error as refusal};

/// How long the next run waits for one that was killed.
pub const LEASE_DURATION: Duration = Duration::from_secs(15);

/// Starts `work` once this process holds the environment's Lease. Unlike a reconciler's round, it
/// goes on through an outage of the server, since nothing would finish it otherwise.
pub async fn hold<T>(
    (command, duration): (&str, Duration),
    (client, gate): (&dyn Client, &Gate),
    config: &RoundConfig<'_>,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let (RoundConfig { source, scope, report, .. }, identity) = (config, lease::identity(command));
    let mut lease = Lease::new(client, &source.owner, &identity, duration, gate);
    let (name, patience) =
        (lease.target.to_string(), scope.timeout.unwrap_or(source.index.apply.timeout()));
    // `--timeout` may be shorter than it takes to outlast a run that was killed.
    let patience = patience.max(duration * 2);
    let outcome = match timeout(patience, lease.acquire(|it| report(Event::Progress(it)))).await {
        Ok(Ok(())) => tokio::select! {
            biased;
            loss = lease.keep_until_taken() => Err(loss.hint("run this again").into()),
            outcome = work => outcome,
        },
        // A tenant may have no rights outside its own namespaces.
        Ok(Err(error)) if matches!(error.code(), Some(400 | 403 | 404 | 422)) => {
            let warning = error.diagnostic(format!("take {name}")).demoted();
            report(Event::Warning(&warning.note("nothing keeps another run out meanwhile")));
            return work.await;
        }
        Ok(Err(error)) => return Err(error.diagnostic(format!("take {name}")).into()),
        Err(_) => Err(refusal(format!("cannot take {name} within {patience:?}"))
            .hint("let the run that holds it end, or stop it if it is a reconciler")
            .into()),
    };
    lease.release().await;
    outcome
}
