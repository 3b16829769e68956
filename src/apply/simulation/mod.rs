//! Seeded histories of releases, other actors and faults, with the applier's promises checked after
//! each step. `SEEDS=FIRST..END` chooses others than the usual few hundred.

mod faults;
mod release;
mod world;

use std::ops::Range;
use std::sync::Arc;

use futures::{StreamExt, stream};

use self::world::World;
use super::cluster::{Client, Connection, FakeClient, KubeClient};

/// SplitMix64.
#[derive(Clone)]
struct Dice(u64);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % end as u64) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return usual };
    let (first, end) = text.split_once("..").expect("SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

async fn assert_all_hold(
    seeds: Range<u64>,
    together: usize,
    cluster: impl Fn() -> Arc<dyn Client>,
) {
    let count = seeds.end - seeds.start;
    let histories = stream::iter(seeds).map(|seed| World::new(seed, cluster()).live_through());
    let broken = histories.buffer_unordered(together).filter_map(async |outcome| outcome.err());
    let broken: Vec<String> = broken.collect().await;
    let headlines: Vec<_> =
        broken.iter().take(20).filter_map(|story| story.lines().next()).collect();
    assert!(
        broken.is_empty(),
        "{} of {count} histories broke a promise:\n{}\n\n{}",
        broken.len(),
        headlines.join("\n"),
        broken[0]
    );
}

/// The clock jumps whenever all wait.
#[tokio::test(start_paused = true)]
async fn the_promises_hold_on_the_fake() {
    assert_all_hold(seeds(0..300), 1, || Arc::new(FakeClient::new())).await;
}

#[tokio::test]
#[ignore = "it writes to the cluster of SIMULATION_KUBECONFIG: run scripts/simulate"]
async fn the_promises_hold_on_a_real_server() {
    let kubeconfig =
        Some(std::env::var_os("SIMULATION_KUBECONFIG").expect("a throwaway cluster").into());
    let client =
        Arc::new(KubeClient::open(&Connection { kubeconfig, ..Connection::default() }).unwrap());
    assert_all_hold(seeds(0..200), 12, || client.clone()).await;
}
