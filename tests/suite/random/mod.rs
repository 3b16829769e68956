//! Random inputs from fixed seeds. `DRENCH_SEEDS=100..5000` runs those in place of the usual few.

mod applicationsets;
mod charts;
mod grammar;
mod kustomizations;
mod projects;
mod templates;

use std::fmt::Write;
use std::ops::Range;

use crate::harness::{Run, Sandbox};

/// What became of one input.
enum Outcome {
    Same,
    BothRefuse,
    /// The input as a fixture, whose description says what differs.
    Differs(String),
}

impl Outcome {
    fn of(theirs: &Run, ours: &Run, sandbox: &Sandbox, arguments: &str) -> Self {
        match (theirs.code, ours.code) {
            (0, 0) if theirs.stdout == ours.stdout => Self::Same,
            // A panic of the real program exits 2.
            (1 | 2, 1) => Self::BothRefuse,
            _ => {
                let diff = similar::TextDiff::from_lines(&theirs.stdout, &ours.stdout);
                let changes = diff.unified_diff().context_radius(2).to_string();
                let changes = if theirs.code == ours.code { &changes } else { "" };
                Self::differs(
                    &format!("{}{}{changes}", theirs.stderr, ours.stderr),
                    sandbox,
                    arguments,
                )
            }
        }
    }

    fn differs(how: &str, sandbox: &Sandbox, arguments: &str) -> Self {
        let mut fixture: String = how.lines().map(|line| format!("> {line}\n")).collect();
        writeln!(fixture, "args: {arguments}").unwrap();
        for (path, text) in sandbox.snapshot("") {
            writeln!(fixture, "-- {path} --\n{}", text.strip_suffix('\n').unwrap_or(&text))
                .unwrap();
        }
        Self::Differs(fixture)
    }
}

fn seeds(usual: u64) -> Range<u64> {
    let Ok(range) = std::env::var("DRENCH_SEEDS") else { return 0..usual };
    let (start, end) = range.split_once("..").expect("DRENCH_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}

/// Fails if any input differs, and leaves each such input in a file. It also fails if most are
/// refused, since those show little.
fn check(name: &str, usual_seeds: u64, outcomes: impl Fn(u64) -> Vec<Outcome>) {
    let (mut same, mut refused, mut differing) = (0, 0, Vec::new());
    for seed in seeds(usual_seeds) {
        for (at, outcome) in outcomes(seed).into_iter().enumerate() {
            match outcome {
                Outcome::Same => same += 1,
                Outcome::BothRefuse => refused += 1,
                Outcome::Differs(fixture) => {
                    let path = format!("{}/{name}-{seed}-{at}.txt", env!("CARGO_TARGET_TMPDIR"));
                    std::fs::write(&path, &fixture).unwrap();
                    let how = fixture.lines().take_while(|line| line.starts_with("> ")).take(12);
                    differing.push(format!("{path}\n{}", how.collect::<Vec<_>>().join("\n")));
                }
            }
        }
    }
    eprintln!("{name}: {same} the same, {refused} refused by both, {} differ", differing.len());
    assert!(differing.is_empty(), "{}", differing.join("\n\n"));
    assert!(same > refused, "most inputs are refused");
}
