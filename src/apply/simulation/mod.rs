//! Seeded histories of releases, other actors and faults, with the applier's promises checked after
//! each step. `SEEDS=FIRST..END` chooses others than the usual few hundred.

mod dice;
mod faults;
mod release;
mod world;

use std::ops::Range;
use std::sync::Arc;

use futures::{StreamExt, stream};

use self::world::World;
use super::cluster::{Client, Connection, FakeClient, KubeClient};

/// The programs' allocator makes a long simulation much quicker.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return usual };
    let (first, end) = text.split_once("..").expect("SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

async fn assert_all_hold(seeds: Vec<u64>, together: usize, cluster: impl Fn() -> Arc<dyn Client>) {
    let count = seeds.len();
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

/// Each core takes a share of the seeds. Its clock jumps whenever all of its futures wait.
#[test]
fn the_promises_hold_on_the_fake() {
    let (seeds, cores) = (seeds(0..300), std::thread::available_parallelism().unwrap().get());
    let run = |core: usize| {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_time().start_paused(true).build().unwrap();
        let share = seeds.clone().skip(core).step_by(cores).collect();
        runtime.block_on(assert_all_hold(share, 1, || Arc::new(FakeClient::new())));
    };
    std::thread::scope(|scope| (0..cores).for_each(|core| _ = scope.spawn(move || run(core))));
}

/// In the first two, a valid object waited for a CRD that a stuck manifest was to update. In the others,
/// State was dropped though only it knew that an orphan was to stay.
#[tokio::test(start_paused = true)]
async fn the_promises_hold_in_rare_histories() {
    assert_all_hold(vec![5930, 10387, 8916, 19175], 1, || Arc::new(FakeClient::new())).await;
}

#[tokio::test]
#[ignore = "it writes to the cluster of SIMULATION_KUBECONFIG: run scripts/simulate"]
async fn the_promises_hold_on_a_real_server() {
    let kubeconfig =
        Some(std::env::var_os("SIMULATION_KUBECONFIG").expect("a throwaway cluster").into());
    let client =
        Arc::new(KubeClient::open(&Connection { kubeconfig, ..Connection::default() }).unwrap());
    assert_all_hold(seeds(0..200).collect(), 12, || client.clone()).await;
}
