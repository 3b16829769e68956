//! `helmVersion`, against the real Helm 3 and Helm 4, on the cases in `fixtures/helm-3`.

use std::collections::BTreeSet;

use drench::Manifest;

use crate::harness::{Case, Run, Sandbox};

fn objects(run: &Run) -> Option<BTreeSet<String>> {
    let manifest: Manifest = Some(&run.stdout).filter(|_| run.code == 0)?.parse().unwrap();
    Some((&manifest).into_iter().map(|resource| resource.to_yaml()).collect())
}

fn build(sandbox: &Sandbox, version: &str) -> Run {
    let project = format!(
        "apiVersion: drench/v1\nkind: Project\nmetadata: {{name: t}}\nspec:\n  \
         helmVersion: {version}\n  manifests:\n    \
         - {{name: rel, type: helm, path: chart, helm: {{values: [mine.yaml]}}}}\n"
    );
    sandbox.write("drench.yaml", project);
    sandbox.run("build")
}

#[test]
#[ignore = "needs helm3, helm"]
fn each_case_differs_between_the_versions_as_the_real_programs_do() {
    for case in Case::all("helm-3") {
        let sandbox = case.sandbox();
        let [three, four] = [("3", "helm3"), ("4", "helm")].map(|(version, program)| {
            let own = build(&sandbox, version);
            let mut real = sandbox.program(program, "template rel chart -f mine.yaml");
            let real = Run::of(real.env("HOME", sandbox.path("")));
            assert_eq!(objects(&own), objects(&real), "{}, {program}:\n{own}\n{real}", case.name);
            objects(&own)
        });
        assert_ne!(three, four, "{}", case.name);
    }
}

#[test]
fn a_version_is_read_as_people_write_it() {
    let sandbox = Case::named("helm-3", "objects").sandbox();
    build(&sandbox, "3.20").exits(0).prints("v3.20.0");
    build(&sandbox, "v3.17.3+ge4da497").exits(0).prints("v3.17.3");
    build(&sandbox, "2").exits(2).says("`2` is not a version of Helm").says("drench.yaml:5");
}
