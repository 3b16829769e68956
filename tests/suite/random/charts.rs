//! Random values for a chart with subcharts, merged by drench and by Helm.

use super::grammar::Grammar;
use super::{Outcome, check};
use crate::harness::{Run, Sandbox};

#[test]
#[ignore = "needs helm"]
fn random_values_reach_subcharts_as_in_helm() {
    let grammar = Grammar::load("charts");
    check("charts", 12, |seed| {
        let mut writer = grammar.seeded(seed);
        let sandbox = Sandbox::new();
        for (dir, name) in
            [("chart", "top"), ("chart/charts/s", "s"), ("chart/charts/s/charts/t", "t")]
        {
            sandbox.write(&format!("{dir}/Chart.yaml"), writer.rule(&format!("{name}-chart")));
            sandbox.write(&format!("{dir}/values.yaml"), writer.rule(&format!("{name}-values")));
            sandbox.write(&format!("{dir}/templates/values.yaml"), writer.rule("template"));
        }
        for file in ["first.yaml", "second.yaml"] {
            sandbox.write(file, writer.rule("top-values"));
        }
        let arguments = writer.rule("arguments");
        let theirs = Run::of(&mut sandbox.program("helm", &arguments));
        vec![Outcome::of(&theirs, &sandbox.run(&format!("helm {arguments}")), &sandbox, &arguments)]
    });
}
