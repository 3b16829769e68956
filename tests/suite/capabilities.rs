//! What a project's charts see of their cluster.

use std::collections::BTreeSet;

use crate::harness::{Cluster, Run, Running, Sandbox};

const OVEN: &str = "bakery.example/v1/Oven";
const MILL: &str = "farm.example/v1/Mill";

/// The definition that installs `api`.
fn definition(api: &str) -> String {
    let [group, version, kind] = api.split('/').collect::<Vec<_>>()[..] else { unreachable!() };
    let plural = kind.to_lowercase() + "s";
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
         metadata: {{name: {plural}.{group}}}\n\
         spec:\n  group: {group}\n  scope: Namespaced\n  names: {{kind: {kind}, plural: {plural}}}\n  \
         versions: [{{name: {version}, served: true, storage: true}}, {{name: v0, served: false}}]\n"
    )
}

fn has(api: &str) -> String {
    format!("(.Capabilities.APIVersions.Has \"{api}\")")
}

/// A template that prints `RELEASE sees API` for each of them that it finds.
fn probe(apis: &[&str]) -> String {
    let line = |api: &&str| {
        format!(
            "{{{{- if {} }}}}\n    {{{{ .Release.Name }}}} sees {api}\n{{{{- end }}}}\n",
            has(api)
        )
    };
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n\
                data:\n  seen: |\n    start\n";
    head.to_owned() + &apis.iter().map(line).collect::<String>()
}

fn chart(sandbox: &Sandbox, dir: &str, template: &str) {
    let name = dir.rsplit('/').next().unwrap();
    let metadata = format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}\n");
    sandbox.write(&format!("{dir}/Chart.yaml"), metadata);
    sandbox.write(&format!("{dir}/values.yaml"), "{}\n");
    sandbox.write(&format!("{dir}/templates/all.yaml"), template);
}

fn declare(sandbox: &Sandbox, settings: &str, manifests: &[&str]) {
    let (head, all) =
        ("apiVersion: drench/v1\nkind: Project\nmetadata: {name: t}", manifests.join(", "));
    sandbox.write("drench.yaml", format!("{head}\nspec:\n  {settings}\n  manifests: [{all}]\n"));
}

fn seen(run: &Run) -> BTreeSet<String> {
    run.stdout.lines().filter(|line| line.contains(" sees ")).map(|it| it.trim().into()).collect()
}

fn sightings(release: &str, apis: &[&str]) -> BTreeSet<String> {
    apis.iter().map(|api| format!("{release} sees {api}")).collect()
}

const APP: &str = "{name: app, type: helm, path: app}";
const CRDS: &str = "{name: crds, type: yaml, path: crds.yaml}";

#[test]
fn built_in_apis_follow_the_version_and_what_the_project_lists() {
    let asked @ [old, new, policy, scale, _] = [
        "batch/v1beta1/CronJob",
        "batch/v1/CronJob",
        "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy",
        "autoscaling/v2",
        "storage.k8s.io/v1alpha1",
    ];
    let sandbox = Sandbox::with("-- apis.txt --\nv1\nbatch/v1\n");
    chart(&sandbox, "app", &probe(&asked));
    for (settings, expected) in [
        ("kubeVersion: 1.20.0", &[old][..]),
        ("kubeVersion: 1.24.0", &[old, new, scale]),
        ("kubeVersion: v1.31.2-eks-1", &[new, policy, scale]),
        ("apiVersions: ['!batch/v1']", &[policy, scale]),
        ("apiVersionsFile: apis.txt", &[new]),
    ] {
        declare(&sandbox, settings, &[APP]);
        let run = sandbox.run("build").exits(0);
        assert_eq!((seen(&run), &*run.stderr), (sightings("app", expected), ""), "{settings}");
    }
    let stand_in = sandbox.run("helm template app app").exits(0);
    assert_eq!(seen(&stand_in), sightings("app", &asked[3..]));
}

#[test]
#[ignore = "needs cluster, helm"]
fn the_built_in_apis_are_those_that_a_real_server_gives_helm() {
    let cluster = Cluster::shared();
    let sandbox = Sandbox::new();
    let listing = "{{- range .Capabilities.APIVersions }}\n    app sees {{ . }}\n{{- end }}\n";
    chart(&sandbox, "app", &(probe(&[]) + listing));
    declare(&sandbox, "kubeVersion: 1.34.3", &[APP]);
    let mut helm = sandbox.program("helm", "install app app --dry-run=server");
    helm.env("KUBECONFIG", cluster.kubeconfig()).env("HOME", sandbox.path(""));
    // Other tests install definitions in the same cluster.
    let is_built_in = |line: &String| !line.contains('.') || line.contains(".k8s.io/");
    let real: BTreeSet<_> =
        seen(&Run::of(&mut helm).exits(0)).into_iter().filter(is_built_in).collect();
    let own = seen(&sandbox.run("build").exits(0));
    assert_eq!(Vec::from_iter(own.symmetric_difference(&real)), [""; 0]);
}

/// A release of each engine, all of one chart.
fn every_engine() -> Sandbox {
    let sandbox = Sandbox::with(
        "-- helmfile.yaml --
releases: [{name: by-helmfile, chart: ./base/charts/app}]
-- base/kustomization.yaml --
helmCharts: [{name: app, releaseName: by-kustomize}]
-- cluster/release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: by-flux, namespace: flux-system}
spec: {chart: {spec: {chart: base/charts/app, sourceRef: {kind: GitRepository, name: flux-system}}}}
",
    );
    chart(&sandbox, "base/charts/app", &probe(&[OVEN, "bakery.example/v0"]));
    sandbox.write("crds.yaml", definition(OVEN));
    let manifests = [
        "{name: by-helm, type: helm, path: base/charts/app}",
        "{name: by-helmfile, type: helmfile, path: helmfile.yaml}",
        "{name: by-kustomize, type: kustomize, path: base}",
        "{name: by-flux, type: flux, path: cluster}",
        "{name: crds, type: yaml, path: crds.yaml, when: \"env == 'with'\"}",
    ];
    declare(&sandbox, "environments: {with: {}, without: {}}", &manifests);
    sandbox
}

#[test]
fn every_engine_sees_the_definitions_of_its_own_environment_even_alone() {
    let sandbox = every_engine();
    for name in ["by-helm", "by-helmfile", "by-kustomize", "by-flux"] {
        let run = sandbox.run(&format!("build -e with -m {name}")).exits(0);
        assert_eq!(seen(&run), sightings(name, &[OVEN]));
        assert!(!run.stderr.contains(&format!("`{OVEN}`")), "{run}");
    }
    sandbox.run("render").exits(0).says(&format!("`{OVEN}`"));
    assert_eq!([count(&sandbox, "with"), count(&sandbox, "without")], [4, 0]);
}

fn count(sandbox: &Sandbox, environment: &str) -> usize {
    let files = sandbox.snapshot(&format!("rendered/{environment}"));
    files.values().filter(|text| text.contains(" sees ")).count()
}

#[test]
fn a_watch_follows_a_definition_that_goes_and_comes() {
    let sandbox = every_engine();
    let mut watch = Running::start(sandbox.command("render --watch"));
    for (api, expected) in [(OVEN, 4), (MILL, 0), (OVEN, 4)] {
        sandbox.write("saved.tmp", definition(api));
        std::fs::rename(sandbox.path("saved.tmp"), sandbox.path("crds.yaml")).unwrap();
        watch.until("Built ");
        while sandbox.run("render --check").code != 0 {
            watch.until("Built ");
        }
        assert_eq!(count(&sandbox, "with"), expected, "{api}");
    }
}

#[test]
fn a_definition_may_wait_for_another_and_a_chart_may_insist_on_it() {
    let sandbox = Sandbox::new();
    sandbox.write("crds.yaml", definition(OVEN));
    let waiting = format!("{{{{ if {} }}}}\n{}{{{{ end }}}}", has(OVEN), definition(MILL));
    chart(&sandbox, "mill", &waiting);
    let insisting =
        format!("{{{{ if not {} }}}}{{{{ fail \"no mill\" }}}}{{{{ end }}}}\n", has(MILL));
    chart(&sandbox, "app", &(insisting + &probe(&[MILL])));
    let mill = "{name: mill, type: helm, path: mill}";
    declare(&sandbox, "", &[APP, mill, CRDS]);
    assert_eq!(seen(&sandbox.run("build").exits(0)), sightings("app", &[MILL]));
    declare(&sandbox, "", &[APP, mill]);
    sandbox.run("build").exits(2).says("no mill");
    declare(&sandbox, "crds: [crds.yaml]", &[APP, mill]);
    assert_eq!(seen(&sandbox.run("build").exits(0)), sightings("app", &[MILL]));
}

#[test]
fn a_definition_that_charts_install_only_if_absent_is_rendered_once() {
    let sandbox = Sandbox::new();
    let modest = format!("{{{{ if not {} }}}}\n{}{{{{ end }}}}", has(OVEN), definition(OVEN));
    chart(&sandbox, "modest", &modest);
    chart(&sandbox, "app", &probe(&[OVEN]));
    let first = "{name: first, type: helm, path: modest}";
    let second = "{name: second, type: helm, path: modest, allowEmpty: true}";
    declare(&sandbox, "", &[APP, first, second]);
    let run = sandbox.run("build").exits(0);
    assert_eq!(seen(&run), sightings("app", &[OVEN]));
    assert_eq!(run.stdout.matches("kind: CustomResourceDefinition").count(), 1, "{run}");
}

#[test]
fn a_flux_release_sees_its_siblings_unless_it_goes_to_another_cluster() {
    let release = |name: &str, chart: &str, more: &str| {
        format!(
            "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
             metadata: {{name: {name}, namespace: flux-system}}\nspec:\n  {more}\n  chart: {{spec: \
             {{chart: {chart}, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}\n"
        )
    };
    let sandbox = Sandbox::new();
    chart(&sandbox, "app", &probe(&[OVEN]));
    chart(&sandbox, "operator", "");
    sandbox.write("operator/crds/oven.yaml", definition(OVEN));
    let far = release("far", "app", "kubeConfig: {secretRef: {name: other}}");
    let all = release("near", "app", "") + &far + &release("operator", "operator", "");
    sandbox.write("cluster/all.yaml", all);
    declare(&sandbox, "", &["{name: flux, type: flux, path: cluster}"]);
    assert_eq!(seen(&sandbox.run("build").exits(0)), sightings("near", &[OVEN]));
}
