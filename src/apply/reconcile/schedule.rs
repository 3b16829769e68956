//! Which manifests a round is about, and when the next is due.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::index::{ApplySettings, Index};

/// A setting of `0s` must not make a busy loop.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

pub struct Schedule {
    /// Takes the place of every `interval`.
    interval: Option<Duration>,
    /// When each manifest that is in order is due again. Any other is due in every round.
    settled: BTreeMap<String, Instant>,
}

impl Schedule {
    pub fn new(interval: Option<Duration>) -> Self {
        Self { interval, settled: BTreeMap::new() }
    }

    /// Makes every manifest due.
    pub fn reset(&mut self) {
        self.settled.clear();
    }

    pub fn is_due(&self, manifest: &str, now: Instant) -> bool {
        self.settled.get(manifest).is_none_or(|due| *due <= now)
    }

    /// Notes the end of the round that began at `start`, and gives the time of the next. The
    /// manifests of a round that failed stay due together, so none overtakes what it depends on.
    pub fn finish(
        &mut self,
        index: &Index,
        start: Instant,
        end: Instant,
        succeeded: bool,
    ) -> Instant {
        let mut times = Vec::new();
        for entry in &index.manifests {
            let (name, settings) = (entry.name.as_str(), index.apply_settings(entry));
            if !self.is_due(name, start) {
                times.push(self.settled[name]);
            } else if succeeded {
                self.settled.insert(name.into(), end + self.interval(&settings));
                times.push(self.settled[name]);
            } else {
                self.settled.remove(name);
                times.push(end + self.retry_interval(&settings));
            }
        }
        times.into_iter().min().unwrap_or(end + self.interval(&index.apply))
    }

    fn interval(&self, settings: &ApplySettings) -> Duration {
        self.interval.unwrap_or(settings.interval()).max(SHORTEST_PAUSE)
    }

    pub fn retry_interval(&self, settings: &ApplySettings) -> Duration {
        match settings.retry_interval {
            Some(_) => settings.retry_interval().max(SHORTEST_PAUSE),
            None => self.interval(settings),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_manifest_keeps_its_own_interval_until_a_round_fails() {
        let index: Index = serde_json::from_value(serde_json::json!({"manifests": [
            {"name": "db", "apply": {"interval": "100s", "retryInterval": "70s"}},
            {"name": "web", "apply": {"interval": "60s"}},
        ]}))
        .unwrap();
        let (mut schedule, zero) = (Schedule::new(None), Instant::now());
        let mut now = zero;
        let mut round = |succeeded| {
            let due: Vec<_> =
                ["db", "web"].into_iter().filter(|it| schedule.is_due(it, now)).collect();
            let seen = format!("{} {}", (now - zero).as_secs(), due.join(" "));
            now = schedule.finish(&index, now, now, succeeded);
            seen
        };
        let rounds = [true, true, false, true, true].map(&mut round);
        assert_eq!(rounds, ["0 db web", "60 web", "100 db", "120 db web", "180 web"]);
    }
}
