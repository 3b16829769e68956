//! Random projects whose environments share bases: neither sharing nor threads may show.

use super::grammar::Grammar;
use super::kustomizations::{write_base, write_overlay};
use super::{Outcome, check};
use crate::harness::{Run, Sandbox};

const ENVIRONMENTS: [&str; 4] = ["e0", "e1", "e2", "e3"];

#[test]
fn many_threads_equal_one_and_shared_equals_unshared() {
    let grammar = Grammar::load("kustomizations");
    check("projects", 10, |seed| {
        let sandbox = Sandbox::new();
        let mut writer = grammar.seeded(seed);
        let base = write_base(&mut writer, &sandbox, "a");
        let mut dirs = vec![write_overlay(&mut writer, &sandbox, "middle", &base), base];
        for name in ENVIRONMENTS {
            let below = dirs[writer.below(dirs.len())].clone();
            dirs.push(write_overlay(&mut writer, &sandbox, name, &below));
        }
        sandbox.write("chart/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
        for (path, rule) in [
            ("drench.yaml", "project"),
            ("chart/values.yaml", "chart-values"),
            ("chart/templates/map.yaml", "chart-template"),
        ] {
            sandbox.write(path, writer.rule(rule));
        }
        vec![compare(&sandbox)]
    });
}

fn compare(sandbox: &Sandbox) -> Outcome {
    let build = |threads, selection: &str| {
        Run::of(sandbox.command(&format!("build {selection}")).env("RAYON_NUM_THREADS", threads))
    };
    let render = |threads, selection: &str| {
        Run::of(sandbox.command(&format!("render {selection}")).env("RAYON_NUM_THREADS", threads))
    };
    let differs = |how: &str| Outcome::differs(how, sandbox, "render");
    let (one, many) = (build("1", ""), build("8", ""));
    if one != many {
        return differs(&format!("one thread: {one}\neight: {many}"));
    }
    let is_built = |name: &&str| render("1", &format!("-o alone -e {name}")).code == 0;
    let built: Vec<&str> = ENVIRONMENTS.into_iter().filter(is_built).collect();
    if built.is_empty() {
        return Outcome::BothRefuse;
    }
    let shared = render("8", &format!("-o shared -e {}", built.join(" -e ")));
    if sandbox.snapshot("shared") != sandbox.snapshot("alone") {
        return differs(&format!("`shared` is not `alone`: {shared}"));
    }
    Outcome::Same
}
