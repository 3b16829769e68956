//! `drench explain`. Its exact output is among the goldens of the projects.

use crate::harness::{Case, Sandbox};

#[test]
fn the_shops_replicas_are_set_in_the_base_and_then_by_the_patch() {
    let shop = Case::named("projects", "shop").sandbox();
    let run = shop.run("explain Deployment/web spec.replicas -e prod-eu").exits(0);
    let writes: Vec<Vec<&str>> =
        run.stdout.lines().skip(1).map(|line| line.split_whitespace().take(4).collect()).collect();
    assert_eq!(
        writes,
        [
            vec!["web/base/deployment.yaml:6", "1"],
            vec!["web/prod-eu/scale.yaml:6", "6", "<-", "winner,"]
        ]
    );
}

/// An unindexed twin in another manifest makes the name ambiguous, if that manifest is rendered.
#[test]
fn only_the_manifest_that_the_index_names_is_rendered() {
    let shop = Case::named("projects", "shop").sandbox();
    shop.run("render").exits(0);
    shop.write(
        "platform/namespaces/twin.yaml",
        "{apiVersion: v1, kind: Service, metadata: {name: web}}",
    );
    shop.run("explain Service/web -e dev").exits(0).prints("manifest web");
    std::fs::remove_dir_all(shop.path("rendered")).unwrap();
    shop.run("explain Service/web -e dev").exits(2).says("more than one");
}

#[test]
fn an_index_that_is_out_of_date_does_not_hide_an_object() {
    let shop = Case::named("projects", "shop").sandbox();
    shop.run("render").exits(0);
    shop.write("drench.yaml", shop.read("drench.yaml").replace("- name: web\n", "- name: front\n"));
    shop.run("explain Service/web -e dev").exits(0).prints("manifest front");
}

#[test]
fn a_var_is_found_in_each_environment_of_a_tazuna_project() {
    let sandbox = Sandbox::with(
        "-- tazuna.yaml --
metadata: {name: shop}
spec:
  environments: {dev: {}, prod: {}}
  manifests: [{name: web, type: helmfile, path: helmfile.yaml.gotmpl}]
-- helmfile.yaml.gotmpl --
releases: [{name: web, chart: ./chart, values: [{tea: {{ .Values.tea }} }]}]
-- chart/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- chart/templates/menu.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: menu}
data:
  tea: {{ .Values.tea }}
",
    );
    for name in ["dev", "prod"] {
        let run =
            sandbox.run(&format!("explain ConfigMap/menu data.tea -e {name} --set tea=green"));
        assert!(run.stdout.contains("vars.tea"), "{name}: {}{}", run.stdout, run.stderr);
    }
}
