//! Random Go templates, run by drench and by Helm. Starting Helm is the cost, so a chart holds many.

use super::grammar::Grammar;
use super::{Outcome, check};
use crate::harness::{Run, Sandbox};

const IN_A_CHART: usize = 150;
const ARGUMENTS: &str = "template rel chart";

#[test]
#[ignore = "needs helm"]
fn random_templates_print_the_bytes_that_helm_does() {
    let grammar = Grammar::load("templates");
    check("templates", 2, |seed| {
        let mut writer = grammar.seeded(seed);
        let (values, helpers) = (writer.rule("values") + "\n", writer.rule("helpers"));
        let templates: Vec<String> = (0..IN_A_CHART)
            .map(|number| {
                writer.fix("number", &number.to_string());
                writer.rule("file")
            })
            .collect();
        let chart = |numbers: &[usize]| {
            let sandbox =
                Sandbox::with("-- chart/Chart.yaml --\n{apiVersion: v2, name: c, version: 1.0.0}");
            sandbox.write("chart/values.yaml", &values);
            sandbox.write("chart/templates/_helpers.tpl", &helpers);
            numbers.iter().for_each(|number| sandbox.write(&path(*number), &templates[*number]));
            sandbox
        };
        let compare_alone = |number| {
            let sandbox = chart(&[number]);
            match Outcome::of(&theirs(&sandbox), &ours(&sandbox), &sandbox, ARGUMENTS) {
                Outcome::Same => {
                    Outcome::differs("it goes wrong only beside the others", &sandbox, ARGUMENTS)
                }
                outcome => outcome,
            }
        };

        // An error ends a whole run, so the template that it names is taken out and tried alone.
        let mut left: Vec<usize> = (0..IN_A_CHART).collect();
        let (sandbox, mut outcomes) = (chart(&left), Vec::new());
        let [our_output, their_output] = [ours, theirs].map(|program| {
            loop {
                let run = program(&sandbox);
                if run.code == 0 {
                    break run.stdout;
                }
                let named = left.iter().position(|number| run.stderr.contains(&file(*number)));
                let number = left.remove(named.unwrap_or_else(|| panic!("seed {seed}: {run}")));
                std::fs::remove_file(sandbox.path(&path(number))).unwrap();
                outcomes.push(compare_alone(number));
            }
        });
        outcomes.extend(left.into_iter().map(|number| {
            let is_same = printed(&our_output, number) == printed(&their_output, number);
            if is_same { Outcome::Same } else { compare_alone(number) }
        }));
        outcomes
    });
}

fn ours(sandbox: &Sandbox) -> Run {
    Run::of(sandbox.command(&format!("helm {ARGUMENTS}")).env("TZ", "UTC"))
}

fn theirs(sandbox: &Sandbox) -> Run {
    Run::of(sandbox.program("helm", ARGUMENTS).env("TZ", "UTC"))
}

fn file(number: usize) -> String {
    format!("templates/{number}.yaml")
}

fn path(number: usize) -> String {
    format!("chart/{}", file(number))
}

/// The one line that the template printed.
fn printed(output: &str, number: usize) -> &str {
    output.split_once(&format!("{}\n", file(number))).unwrap().1.lines().next().unwrap()
}
