//! What an operator or the kubelet asks of the process.

use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::log::Log;

/// With the release of the Lease, this fits in a Pod's default 30 s.
const TIME_TO_FINISH: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Signals {
    /// Start nothing new.
    pub stop: CancellationToken,
    /// Drop what is running, too.
    pub abandon: CancellationToken,
    /// Start a round now.
    pub hurry: Notify,
}

impl Signals {
    /// Never ends, unless it cannot begin.
    pub async fn listen(&self, log: &dyn Log) -> std::io::Result<std::convert::Infallible> {
        #[cfg(unix)]
        let (mut terminate, mut interrupt, mut hangup) = {
            use tokio::signal::unix::{SignalKind as Kind, signal};
            (signal(Kind::terminate())?, signal(Kind::interrupt())?, signal(Kind::hangup())?)
        };
        #[cfg(windows)]
        let (mut terminate, mut interrupt, mut hangup) = {
            use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
            (ctrl_close()?, ctrl_c()?, ctrl_break()?)
        };
        let mut ending = async || loop {
            tokio::select! {
                _ = terminate.recv() => return,
                _ = interrupt.recv() => return,
                _ = hangup.recv() => self.hurry.notify_one(),
            }
        };
        ending().await;
        log.info("stopping");
        self.stop.cancel();
        _ = tokio::time::timeout(TIME_TO_FINISH, ending()).await;
        self.abandon.cancel();
        std::future::pending().await
    }
}
