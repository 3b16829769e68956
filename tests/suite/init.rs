//! `drench init`, on the cases in `fixtures/init` and `fixtures/init-helm`.

use std::collections::BTreeSet;

use drench::{Manifest, Project};

use crate::harness::{Case, Goldens, Sandbox};

#[test]
fn every_case_gives_its_golden_transcript() {
    Goldens::made_by_drench("init")
        .check(&Case::all("init"), |case| Ok(case.sandbox().transcript(&case.commands("init"))));
}

#[test]
fn every_chart_and_helmfile_gives_its_golden_project_file() {
    Goldens::made_by_drench("init-helm").check(&Case::all("init-helm"), |case| {
        let sandbox = case.sandbox();
        let run = sandbox.run("init --name shop").exits(0);
        let summary = run.stdout.split("Next:").next().unwrap();
        Ok(format!("{summary}-- drench.yaml --\n{}", sandbox.read("drench.yaml")))
    });
}

/// For each environment, the kustomizations that it is to hold.
#[test]
fn an_adopted_project_renders_what_kustomize_builds() {
    let odd = |overlay: &str| format!("{{% raw %}}/{{# a/overlays/{overlay}");
    let everywhere = "{{ env }}|- [x]|1.10";
    let cases = [
        ("overlays", "dev", "overlays/dev".to_owned()),
        ("overlays", "prod-eu", "overlays/prod-eu".into()),
        ("apps", "dev", "apps/web/overlays/dev|tools/web/overlays/dev|monitoring".into()),
        ("apps", "prod", "apps/web/overlays/prod|apps/cache/k8s/overlays/prod|monitoring".into()),
        ("envs", "dev", "envs/dev/web|envs/dev/db".into()),
        ("envs", "prod-oslo", "envs/prod/oslo/web|envs/prod/oslo/db".into()),
        ("clusters", "forge", "clusters/forge".into()),
        ("beside-base", "green", "web/green".into()),
        ("base-only", "default", "web/base|dev-portal".into()),
        ("root", "default", ".".into()),
        ("alternatives", "ha-small", "install/ha/small|alerts".into()),
        ("odd-names", "007", format!("{}|{everywhere}", odd("007"))),
        ("odd-names", "7-7", format!("{}|{everywhere}", odd("{{ 7 * 7 }}"))),
        ("odd-names", "no", format!("{}|b{{/overlays/no|{everywhere}", odd("no"))),
    ];
    let objects = |manifest: &Manifest| -> BTreeSet<String> {
        manifest.into_iter().map(|resource| resource.to_yaml()).collect()
    };
    for (case, environment, dirs) in cases {
        let sandbox = Case::named("init", case).sandbox();
        sandbox.run("init").exits(0).prints("Next: run `drench render`");
        let rendered = Project::from_path(sandbox.path("")).render().unwrap();
        let built = dirs.split('|').flat_map(|dir| {
            let run = sandbox.run(&format!("kustomize build './{dir}'")).exits(0);
            objects(&run.stdout.parse().unwrap())
        });
        let adopted = rendered.environment(environment).unwrap().manifest();
        assert_eq!(objects(adopted), built.collect(), "{case}, {environment}");
    }
}

#[test]
fn what_init_says_to_add_is_enough() {
    let cases = [
        ("needs-plaintext", "  secrets:\n    allowPlaintext:\n      - shop/till\n", ""),
        ("needs-load-restrictor", "kustomize: {loadRestrictor: LoadRestrictionsNone}", "    "),
        ("needs-namespaces", "overlay: {targetNamespace: NAME}", "    "),
    ];
    for (case, advice, indent) in cases {
        let sandbox = Case::named("init", case).sandbox();
        let said = sandbox.run("init").exits(0).to_string();
        assert!(said.contains(advice) && !said.contains("hunter2"), "{said}");
        sandbox.run("render").exits(2);
        let addition = advice.replace("NAME", "till");
        sandbox
            .write("drench.yaml", format!("{}{indent}{addition}\n", sandbox.read("drench.yaml")));
        sandbox.run("render").exits(0);
    }
}

#[test]
fn the_starter_renders_and_its_hints_hold() {
    let sandbox = Sandbox::new();
    sandbox.run("init --name 1.10").exits(0);
    assert_eq!(sandbox.run("render").exits(0).stderr, "");
    assert!(sandbox.read("rendered/dev/drench.index").contains("project: \"1.10\""));
    sandbox.run("render --set replicas=21").exits(2).says("replicas");
    sandbox.run("init").exits(2).says("exists already");
}

#[test]
fn files_are_read_as_people_save_them() {
    for (group, case) in [("init", "overlays"), ("init-helm", "charts"), ("init-helm", "helmfile")]
    {
        let project = |save: fn(&str) -> Vec<u8>| {
            let sandbox = Case::named(group, case).sandbox();
            sandbox.snapshot("").iter().for_each(|(path, text)| sandbox.write(path, save(text)));
            sandbox.run("init --name shop").exits(0);
            sandbox.read("drench.yaml")
        };
        let clean = project(|text| text.into());
        assert_eq!(
            project(|text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into()),
            clean
        );
        let utf16 = |text: &str| {
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
        };
        assert_eq!(project(utf16), clean);
    }
}
