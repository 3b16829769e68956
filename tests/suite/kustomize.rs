//! `drench kustomize` against what the real program does.

use crate::harness::{Case, Goldens, Run, Sandbox};

fn cases(failing: bool) -> Vec<Case> {
    let all = Case::all("kustomize").into_iter();
    all.filter(|case| case.name.starts_with("error-") == failing).collect()
}

fn run(case: &Case) -> Run {
    case.sandbox().run(&format!("kustomize {}", case.commands("build .")[0]))
}

#[test]
fn every_case_prints_the_bytes_that_kustomize_does() {
    Goldens::recorded("kustomize").check(&cases(false), |case| match run(case) {
        Run { code: 0, stdout, .. } => Ok(stdout),
        other => Err(other.to_string()),
    });
}

#[test]
fn every_case_that_kustomize_refuses_fails_with_its_golden_message() {
    Goldens::made_by_drench("kustomize-errors").check(&cases(true), |case| match run(case) {
        Run { code: 1, stdout, stderr } if stdout.is_empty() => Ok(stderr),
        other => Err(other.to_string()),
    });
}

fn bakery() -> Sandbox {
    Case::named("projects", "bakery").sandbox()
}

#[test]
fn an_output_file_is_replaced_by_what_would_be_printed() {
    let sandbox = bakery();
    sandbox.write("all.yaml", "old\n".repeat(1000));
    let printed = sandbox.run("kustomize build overlays/prod").exits(0).prints("kind: Service");
    assert_eq!(sandbox.run("kustomize build overlays/prod -o all.yaml").exits(0).stdout, "");
    assert_eq!(sandbox.read("all.yaml"), printed.stdout);
}

#[test]
fn a_failed_build_leaves_the_output_file() {
    let sandbox = Sandbox::with("-- kustomization.yaml --\nresources: [x]\n-- all.yaml --\nold\n");
    sandbox.run("kustomize build -o all.yaml").exits(1).says("kustomization.yaml:1");
    assert_eq!(sandbox.read("all.yaml"), "old\n");
}

#[test]
#[ignore = "needs kustomize"]
fn output_files_and_directories_are_those_of_the_real_kustomize() {
    let sandbox = bakery();
    sandbox.unpack(
        "-- both/kustomization.yaml --
resources: [../overlays/dev, ../overlays/prod, role.yaml]
-- both/role.yaml --
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'ops:Read'}}
",
    );
    for root in ["base", "overlays/prod", "both"] {
        sandbox.unpack(&format!("-- ours/{root}/each/ --\n-- theirs/{root}/each/ --\n"));
        for output in ["each", "all.yaml"] {
            sandbox.run(&format!("kustomize build {root} -o ours/{root}/{output}")).exits(0);
            let arguments = format!("build {root} -o theirs/{root}/{output}");
            Run::of(&mut sandbox.program("kustomize", &arguments)).exits(0);
        }
    }
    assert_eq!(sandbox.snapshot("ours"), sandbox.snapshot("theirs"));
}
