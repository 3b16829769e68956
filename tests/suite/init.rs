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

/// A chart's template that prints which values won.
const WINNER: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  from: {{ .Values.from | default \"none\" }}
";

/// Expected are `release=file`, in order.
#[test]
fn an_adopted_chart_renders_with_the_values_of_each_environment() {
    let cases = [
        ("chart-at-root", "dev", "shop=values-dev.yaml"),
        ("chart-at-root", "prod", "shop=values.prod.yml"),
        ("chart-at-root", "qa", "shop=values/qa.yaml"),
        ("chart-at-root", "uat", "shop=envs/uat/values.yaml"),
        (
            "charts",
            "dev",
            "release-name=queue web-ui=charts/Web_UI/values-dev.yaml db=db/values-dev.yaml",
        ),
        (
            "charts",
            "prod-eu",
            "release-name=queue web-ui=charts/Web_UI/values-Prod EU.yaml db=none",
        ),
        ("charts", "staging", "release-name=queue web-ui=none db=db/staging/values.yaml"),
    ];
    for (case, environment, expected) in cases {
        let sandbox = Case::named("init-helm", case).sandbox();
        for path in sandbox.snapshot("").keys() {
            match path.strip_suffix("Chart.yaml") {
                Some(dir) if !dir.ends_with("cache/") => {
                    sandbox.write(&format!("{dir}templates/map.yaml"), WINNER);
                }
                None if path.contains("values") => sandbox.write(path, format!("from: {path}")),
                _ => {}
            }
        }
        if case == "charts" {
            // What kustomize and Helm would miss too.
            sandbox.write("queue/values.yaml", "from: queue");
            let queue = sandbox.read("queue/kustomization.yaml");
            let queue = queue.replace("name: queue", "name: queue, valuesFile: values.yaml");
            sandbox.write("queue/kustomization.yaml", queue);
            let proxy = sandbox.read("charts/proxy/Chart.yaml");
            sandbox.write("charts/Web_UI/charts/proxy/Chart.yaml", proxy);
        }
        sandbox.run("init --name shop").exits(0).prints("Next: run `drench render`");
        assert_eq!(winners(&sandbox, environment), expected, "{case}, {environment}");
    }
}

#[test]
fn an_adopted_helmfile_renders_each_of_its_environments() {
    let sandbox = Sandbox::with(
        "-- alerts/helmfile.yaml --
releases: [{name: alerts, chart: ../chart, values: [../from.yaml.gotmpl]}]
-- platform/helmfile.d/10-dns.yaml --
environments: {dev: {}, prod/eu: {}}
---
releases: [{name: dns, chart: ../../chart, values: [../../from.yaml.gotmpl]}]
-- web/helmfile.yaml --
environments: {dev: {}}
---
releases: [{name: web, chart: ../chart, values: [../from.yaml.gotmpl]}]
-- from.yaml.gotmpl --
from: {{ .Environment.Name }}
-- chart/Chart.yaml --
{apiVersion: v2, name: chart, version: 0.1.0}
",
    );
    sandbox.write("chart/templates/map.yaml", WINNER);
    sandbox.run("init --name shop").exits(0).prints("Next: run `drench render`");
    assert_eq!(winners(&sandbox, "dev"), "alerts=default dns=dev web=dev");
    assert_eq!(winners(&sandbox, "prod-eu"), "alerts=default dns=prod/eu");
}

fn winners(sandbox: &Sandbox, environment: &str) -> String {
    let rendered = Project::from_path(sandbox.path("")).render().unwrap();
    let objects = rendered.environment(environment).unwrap().manifest().into_iter();
    let winners = objects.map(|object| {
        let from = object.get::<String>(&["data", "from"]).unwrap().unwrap_or_default();
        format!("{}={from}", object.name())
    });
    winners.collect::<Vec<_>>().join(" ")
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
fn a_chart_that_asks_the_cluster_gets_advice_and_no_silent_answer() {
    let sandbox = Sandbox::new();
    sandbox.write("Chart.yaml", "{apiVersion: v2, name: web, version: 0.1.0}");
    sandbox.write(
        "templates/map.yaml",
        "{{ if not (lookup \"v1\" \"Secret\" \"shop\" \"till\") }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}
{{ end }}",
    );
    sandbox.run("init --name shop").exits(0).says("lookup: absent");
    sandbox.run("render").exits(2);
    sandbox.write("drench.yaml", sandbox.read("drench.yaml") + "      lookup: absent\n");
    sandbox.run("build").exits(0).prints("name: web");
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
