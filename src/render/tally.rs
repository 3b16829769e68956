//! Bounds what one run prints, since environments, manifests and bases multiply.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::store::tree::File;

const MAX_OBJECTS: u64 = 2_000_000;
const MAX_BYTES: u64 = 4 << 30;

#[derive(Default)]
pub struct Tally {
    objects: AtomicU64,
    bytes: AtomicU64,
}

impl Tally {
    /// Once past the limit, it no longer calls `print`.
    pub fn count(&self, print: impl FnOnce() -> Result<File>) -> Result<File> {
        self.add(1, 0)?;
        let file = print()?;
        self.add(0, file.text.len() as u64).map(|()| file)
    }

    fn add(&self, objects: u64, bytes: u64) -> Result<()> {
        let sum = |total: &AtomicU64, more| total.fetch_add(more, Ordering::Relaxed) + more;
        if sum(&self.objects, objects) <= MAX_OBJECTS && sum(&self.bytes, bytes) <= MAX_BYTES {
            return Ok(());
        }
        let message = format!(
            "the run gives more than {} million objects or {} GiB of YAML",
            MAX_OBJECTS / 1_000_000,
            MAX_BYTES >> 30
        );
        Err(Diagnostic::error(Origin::UNKNOWN, message)
            .hint("render fewer environments at a time, with `-e` or `--shard`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_either_limit_nothing_more_is_printed() {
        for (objects, bytes) in [(MAX_OBJECTS, 0), (0, MAX_BYTES)] {
            let tally = Tally::default();
            assert!(tally.add(objects, bytes).is_ok());
            assert!(tally.add(objects.min(1), bytes.min(1)).is_err());
            assert!(tally.count(|| unreachable!()).is_err());
        }
    }
}
