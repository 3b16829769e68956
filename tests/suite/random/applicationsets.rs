//! Random ApplicationSets, run by drench and by Argo CD. Each seed is a repository with many.

use std::collections::BTreeSet;

use super::grammar::Grammar;
use super::{Outcome, check};
use crate::applicationsets::{URL, comparable, generated, objects};
use crate::harness::{ArgoCd, Run, Sandbox};

const IN_A_REPOSITORY: usize = 40;
const COMMIT: &str =
    "-c 'git init -q && git add -A && git -c user.name=t -c user.email=t@example commit -qm t'";

#[test]
#[ignore = "needs argo"]
fn random_sets_give_the_applications_that_argo_cd_does() {
    ArgoCd::around(&[], |argocd| {
        let grammar = Grammar::load("applicationsets");
        let clusters = grammar.seeded(0).rule("clusters") + "\n";
        argocd.register(&clusters);
        check("applicationsets", 2, |seed| {
            let mut writer = grammar.seeded(seed);
            let sandbox = Sandbox::with(&writer.rule("repository").replace("==", "--"));
            Run::of(&mut sandbox.program("sh", COMMIT)).exits(0);
            sandbox.write("argocd/clusters.yaml", &clusters);
            let place = format!("file://{}", sandbox.path("").display());
            let compare = |_| {
                let language = ["flat", "go", "go"][writer.below(3)];
                let set = writer.rule(&format!("{language}-set")) + "\n";
                sandbox.write("argocd/set.yaml", &set);
                let theirs = argocd.generate(&objects(&set.replace(URL, &place))[0]);
                let theirs = theirs.and_then(with_names_of_their_own).map(comparable);
                let theirs = theirs.map(|text| text.replace(&place, URL));
                let [theirs, ours] =
                    [theirs, generated(&sandbox, "").map(comparable)].map(|result| match result {
                        Ok(stdout) => Run { code: 0, stdout, stderr: String::new() },
                        Err(stderr) => Run { code: 1, stdout: String::new(), stderr },
                    });
                let only_the_set = Sandbox::with(&format!("-- argocd/set.yaml --\n{set}"));
                Outcome::of(&theirs, &ours, &only_the_set, "")
            };
            (0..IN_A_REPOSITORY).map(compare).collect()
        });
    });
}

/// The controller checks this after the step that `generate` shows.
fn with_names_of_their_own(all: Vec<serde_json::Value>) -> Result<Vec<serde_json::Value>, String> {
    let names = BTreeSet::from_iter(all.iter().filter_map(|it| it["metadata"]["name"].as_str()));
    if names.len() == all.len() { Ok(all) } else { Err("the names are not distinct\n".into()) }
}
