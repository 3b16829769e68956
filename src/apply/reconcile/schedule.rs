//! When each manifest of a release is due. Each has its own clock.

use std::time::Duration;

use tokio::time::Instant;

use crate::apply::session::report::Outcome;
use crate::store::index::{ApplySettings, Index};

/// A setting of `0s` must not make a busy loop.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

struct Entry {
    interval: Duration,
    retry_interval: Duration,
    /// The manifest has no time while it is in a round.
    due: Option<Instant>,
    /// The manifest is due again as soon as its round ends.
    is_hurried: bool,
    is_held: bool,
    has_failed: bool,
}

pub struct Schedule(Vec<Entry>);

impl Schedule {
    /// All manifests are due at first. `interval` takes the place of each one's own. A source with
    /// no manifests gets one entry all the same, so that what it had is pruned.
    pub fn new(index: &Index, interval: Option<Duration>, now: Instant) -> Self {
        let entry = |settings: ApplySettings| {
            let interval = interval.unwrap_or(settings.interval()).max(SHORTEST_PAUSE);
            let own = settings.retry_interval.as_ref().map(|_| settings.retry_interval());
            let retry_interval = own.unwrap_or(interval).max(SHORTEST_PAUSE);
            let (is_hurried, is_held, has_failed) = Default::default();
            Entry { interval, retry_interval, due: Some(now), is_hurried, is_held, has_failed }
        };
        let settings = index.manifests.iter().map(|one| index.apply_settings(one));
        Self(
            settings
                .chain(index.manifests.is_empty().then(|| index.apply.clone()))
                .map(entry)
                .collect(),
        )
    }

    pub fn shortest_interval(&self) -> Duration {
        self.0.iter().map(|entry| entry.interval).min().unwrap_or(Duration::MAX)
    }

    pub fn next(&self) -> Option<Instant> {
        self.0.iter().filter_map(|entry| entry.due).min()
    }

    /// Takes the manifests that are due, and with them those that nearly are: a round has its own cost.
    pub fn take_due(&mut self, now: Instant) -> Vec<usize> {
        if self.next().is_none_or(|next| next > now) {
            return Vec::new();
        }
        let take = |(at, entry): (usize, &mut Entry)| {
            let slack = entry.interval.min(entry.retry_interval) / 20;
            entry.due.take_if(|due| *due <= now + slack).map(|_| at)
        };
        self.0.iter_mut().enumerate().filter_map(take).collect()
    }

    /// Makes every manifest due.
    pub fn hurry(&mut self, now: Instant) {
        for entry in &mut self.0 {
            (entry.due, entry.is_hurried) = (entry.due.map(|_| now), entry.due.is_none());
        }
    }

    /// `start` is that of the manifest's round, so that manifests which began together stay together.
    pub fn finish(&mut self, outcome: &Outcome, start: Instant, now: Instant) {
        let entry = &mut self.0[outcome.manifest];
        let has_recovered = entry.has_failed && outcome.has_succeeded();
        (entry.is_held, entry.has_failed) = (outcome.is_held, !outcome.has_succeeded());
        entry.due = Some(match entry.has_failed {
            _ if std::mem::take(&mut entry.is_hurried) => now,
            true => now + entry.retry_interval,
            false => (start + entry.interval).max(now + entry.interval / 2),
        });
        for held in self.0.iter_mut().filter(|entry| has_recovered && entry.is_held) {
            held.due = held.due.map(|_| now);
        }
    }

    /// Brings the manifests forward after their round has failed, though they had ended.
    pub fn retry(&mut self, manifests: &[usize], now: Instant) {
        for at in manifests {
            let entry = &mut self.0[*at];
            entry.due = entry.due.map(|due| due.min(now + entry.retry_interval));
        }
    }

    /// The manifests whose last attempt did not succeed.
    pub fn failing(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|at| self.0[*at].has_failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::error;

    #[test]
    fn each_manifest_keeps_its_own_clock_and_a_recovery_frees_what_was_held() {
        let index: Index = serde_json::from_value(serde_json::json!({"manifests": [
            {"name": "db", "apply": {"interval": "100s", "retryInterval": "20s"}},
            {"name": "web", "apply": {"interval": "70s"}},
            {"name": "stuck"},
        ]}))
        .unwrap();
        let zero = Instant::now();
        let mut schedule = Schedule::new(&index, None, zero);
        let mut round = |has_failed: bool| {
            let now = schedule.next().unwrap();
            let due = schedule.take_due(now);
            for &at in due.iter().filter(|at| **at < 2) {
                let errors = Vec::from_iter((has_failed && at == 0).then(|| error("no")));
                let outcome =
                    Outcome { errors, is_held: has_failed && at == 1, ..Outcome::new(at) };
                schedule.finish(&outcome, now, now);
            }
            format!("{} {due:?}", (now - zero).as_secs())
        };
        let rounds = [true, false, false, false, false].map(&mut round);
        assert_eq!(rounds, ["0 [0, 1, 2]", "20 [0]", "20 [1]", "90 [1]", "120 [0]"]);
    }
}
