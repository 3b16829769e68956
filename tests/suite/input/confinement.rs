//! A project in `shop/` reaches for `away/`, which is beside it.

use std::fs;

use rayon::prelude::*;

use super::{CHART, MAP, PROJECT};
use crate::harness::{Run, Sandbox};

/// A word that only `away/` holds.
const HIDDEN: &str = "oolong";
const REFUSED: &str = "leads outside the project";

const AWAY: &str = "
-- away/map.yaml --
@MAP oolong
-- away/vars.yaml --
tea: oolong
-- away/word --
oolong
-- away/ignore --
draft.yaml
-- away/tea.env --
tea=oolong
-- away/hints.yaml --
vars: {tea: {type: string, default: oolong}}
-- away/more.yaml --
{apiVersion: drench/v1, kind: Project, spec: {manifests: [{name: m, type: yaml, path: map.yaml}]}}
-- away/tazuna.yaml --
apiVersion: tazuna.pepabo.com/v1
kind: Tazuna
spec: {manifests: [{name: m, type: kustomize, path: base}]}
-- away/crd.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: teas.tea.example}
spec: {group: tea.example, scope: Cluster, names: {kind: Tea}}
-- away/base/kustomization.yaml --
configMapGenerator: [{name: menu, literals: [tea=oolong]}]
-- away/part/kustomization.yaml --
{kind: Component, apiVersion: kustomize.config.k8s.io/v1alpha1, namePrefix: oolong-}
-- away/chart/Chart.yaml --
@CHART
-- away/chart/values.yaml --
-- away/chart/templates/map.yaml --
@MAP oolong
-- away/helmfile.yaml --
releases: [{name: menu, chart: ./chart}]
";

/// What the cases share, and may replace.
const SHOP: &str = "
-- map.yaml --
@MAP green
-- menu.j2 --
@MAP {{ vars.tea }}
-- chart/Chart.yaml --
@CHART
-- chart/templates/map.yaml --
@MAP x{{ .Values.tea }}{{ .Files.Get \"word\" | trim }}
";

/// Each is the project's `spec`, or a manifest of it, and then its other files.
const WAYS: &[&str] = &[
    "type: yaml, path: ../away/map.yaml",
    "type: yaml, path: @ROOT/away/map.yaml",
    "type: yaml, path: '../away/ma*.yaml'",
    "type: yaml, path: link.yaml\n-- link.yaml -> ../away/map.yaml --",
    "type: yaml, path: dir\n-- dir/link.yaml -> ../../away/map.yaml --",
    "type: yaml, path: up/away/map.yaml\n-- up -> .. --",
    "type: yaml, path: one\n-- one -> two --\n-- two -> @ROOT/away/map.yaml --",
    "includes: [{path: ../away/more.yaml}]",
    "{environments: {a: {varFiles: [../away/vars.yaml]}}, manifests: [{name: m, type: template, path: menu.j2}]}",
    "{crds: [../away/crd.yaml], manifests: [{name: m, type: yaml, path: map.yaml}]}",
    "{apiVersionsFile: ../away/word, manifests: [{name: m, type: helm, path: chart}]}",
    "type: template, path: menu.j2\n-- drench.hint.yaml -> ../away/hints.yaml --",
    "type: template, path: t.j2\n-- t.j2 --\n{% include '../away/map.yaml' %}",
    "type: template, path: t.j2\n-- t.j2 --\n@MAP x{% include '../away/word' ignore missing %}",
    "type: template, path: t.j2\n-- t.j2 --\n@MAP {{ read_file('../away/word') }}",
    "type: template, path: t.j2\n-- t.j2 --\n@MAP {{ read_bytes('../away/word') | sha256 }}",
    "type: yaml, path: map.yaml, overlay: {components: [../away/part]}",
    "type: yaml, path: map.yaml, overlay: {patches: [{path: ../away/map.yaml}]}",
    "type: kustomize, path: ../away/base",
    "type: kustomize, path: k\n-- k/kustomization.yaml --\nresources: [../../away/base]",
    "@OPEN\n-- k/kustomization.yaml -> ../../away/base/kustomization.yaml --",
    "@OPEN\n-- k/kustomization.yaml --\nresources: [../../away/map.yaml]",
    "@OPEN\n-- k/kustomization.yaml --\nconfigMapGenerator: [{name: a, files: [../../away/word]}]",
    "@OPEN\n-- k/kustomization.yaml --\nconfigMapGenerator: [{name: a, envs: [../../away/tea.env]}]",
    "@OPEN\n-- k/kustomization.yaml --\nhelmGlobals: {chartHome: ../../away}\nhelmCharts: [{name: chart, repo: 'https://charts.example'}]",
    "type: helm, path: ../away/chart",
    "type: helm, path: chart, helm: {values: [../away/vars.yaml]}",
    "type: helm, path: chart, helm: {values: ['../away/vars.yaml?']}",
    "type: helm, path: chart, helm: {lookup: [../away/map.yaml]}",
    "type: helm, path: chart\n-- chart/word -> ../../away/word --",
    "type: helm, path: chart\n-- chart/.helmignore -> ../../away/ignore --",
    "type: helm, path: top\n-- top/Chart.yaml --\n@CHART\n-- top/charts/chart -> ../../../away/chart --",
    "type: helm, path: top\n-- top/Chart.yaml --\n{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: chart, version: 1.0.0, repository: 'file://../../away/chart'}]}",
    "@HELMFILE releases: [{name: a, chart: ../away/chart}]",
    "@HELMFILE helmfiles: [../away/helmfile.yaml]",
    "@HELMFILE helmfiles: ['../away/helmfil*.yaml']",
    "@HELMFILE bases: [../away/helmfile.yaml]",
    "@HELMFILE releases: [{name: a, chart: ./chart, missingFileHandler: Debug, values: [../away/vars.yaml]}]",
    "@HELMFILE releases: [{name: a, chart: ./chart, set: [{name: tea, file: ../away/word}]}]",
    "@HELMFILE releases: [{name: a, chart: ./chart, values: [tea: {{ readFile \"../away/word\" | quote }}]}]",
    "@HELMFILE releases: [{name: a, chart: ./chart, values: [tea: {{ isFile \"../away/word\" }}]}]",
    "@HELMFILE releases: [{name: a, chart: ./chart, values: [tea: {{ isDir \"../away\" }}]}]",
    "@HELMFILE releases: [{name: a, chart: ./chart, values: [tea: {{ readDir \"../away\" | len }}]}]",
    "type: flux, path: ../away/base, flux: {root: ../away}",
    "type: yaml, path: map.yaml\n-- tazuna.yaml --\napiVersion: tazuna.pepabo.com/v1\nkind: Tazuna\nspec: {manifests: [{name: m, type: kustomize, path: ../away/base}]}",
];

fn unpack(sandbox: &Sandbox, archive: &str) {
    let root = sandbox.path("");
    let archive = archive.replace("@MAP ", MAP).replace("@CHART", CHART);
    sandbox.unpack(&archive.replace("@ROOT/", root.to_str().unwrap()));
}

fn shop(way: &str) -> Sandbox {
    let open = "type: kustomize, path: k, kustomize: {loadRestrictor: LoadRestrictionsNone}";
    let helmfile = "type: helmfile, path: helmfile.yaml.gotmpl\n-- helmfile.yaml.gotmpl --\n";
    let way = way.replace("@OPEN", open).replace("@HELMFILE ", helmfile);
    let (spec, files) = way.split_once('\n').unwrap_or((&way, ""));
    let spec = match spec {
        _ if spec.starts_with('{') => spec.to_owned(),
        _ if spec.starts_with("includes") => format!("manifests: [{{{spec}}}]"),
        _ => format!("manifests: [{{name: m, {spec}}}]"),
    };
    let sandbox = Sandbox::new();
    unpack(&sandbox, AWAY);
    unpack(&sandbox, &format!("{SHOP}{PROJECT}  {spec}\n{files}\n").replace("\n-- ", "\n-- shop/"));
    if files.contains("tazuna.yaml") {
        fs::remove_file(sandbox.path("shop/drench.yaml")).unwrap();
    }
    sandbox
}

#[test]
fn no_way_leads_out_unless_allowed_and_no_refusal_tells_what_is_there() {
    let check = |way: &&str| {
        let sandbox = shop(way);
        let allowed = sandbox.run("build -f shop --allow-path away");
        assert!(allowed.code == 0, "{way}: {allowed}");
        let refused = sandbox.run("build -f shop");
        assert!(refused.code == 2 && refused.stderr.contains(REFUSED), "{way}: {refused}");
        assert!(!refused.to_string().contains(HIDDEN), "{way}: {refused}");

        fs::create_dir(sandbox.path(".git")).unwrap();
        assert_eq!(sandbox.run("build -f shop"), allowed, "in a checkout: {way}");

        fs::remove_dir(sandbox.path(".git")).unwrap();
        fs::remove_dir_all(sandbox.path("away")).unwrap();
        assert_eq!(sandbox.run("build -f shop"), refused, "with nothing there: {way}");
    };
    WAYS.par_iter().for_each(check);
}

#[test]
fn a_refusal_says_what_the_project_is_and_how_to_allow_more() {
    let sandbox = shop("type: yaml, path: ../away/map.yaml");
    let expected = "\
error: `away/map.yaml` leads outside the project
 --> shop/drench.yaml:5:43
  |
5 |   manifests: [{name: m, type: yaml, path: ../away/map.yaml}]
  |                                           ^^^^^^^^^^^^^^^^
  |
  = note: the project is the directory `shop`, which is in no git checkout
  = note: in environment `default`; manifest `m`
  = help: keep to the project, or allow that place with `--allow-path PATH`

";
    assert_eq!(sandbox.run("build -f shop").stderr, expected);
}

#[test]
fn one_file_can_be_allowed() {
    let sandbox = shop("type: helm, path: chart, helm: {values: [../away/vars.yaml]}");
    sandbox.run("build -f shop --allow-path away/vars.yaml").exits(0).prints(HIDDEN);
    sandbox.run("build -f shop --allow-path away/vars --allow-path away/base").exits(2);

    // A manifest's hints are beside it.
    let sandbox = shop("type: yaml, path: ../away/map.yaml");
    let run = sandbox.run("build -f shop --allow-path away/map.yaml");
    run.exits(2).says("`away/drench.hint.yaml` leads outside");
}

#[test]
fn a_directory_above_the_project_or_one_that_starts_like_it_is_outside() {
    for path in ["..", "/", "../shop-2/map.yaml"] {
        let sandbox = shop(&format!("type: yaml, path: {path}"));
        sandbox.write("shop-2/map.yaml", format!("{MAP}{HIDDEN}"));
        sandbox.run("build -f shop").exits(2).says(REFUSED);
    }
    shop("type: yaml, path: ../shop/map.yaml").run("build -f shop").exits(0);
}

#[test]
fn gits_own_files_are_neither_read_nor_listed() {
    for name in [".git/config", ".GIT/config", ".git./config", "GIT~1/config", "link"] {
        let files =
            format!("-- t.j2 --\n@MAP {{{{ read_file('{name}') }}}}\n-- link -> .git/config --");
        let sandbox = shop(&format!("type: template, path: t.j2\n{files}"));
        sandbox.write("shop/.git/config", HIDDEN);
        sandbox.run("build -f shop --allow-path .").exits(2).says("leads into `.git`");
    }
    let sandbox =
        shop("type: helm, path: chart\n-- chart/templates/map.yaml --\n@MAP x{{ len .Files }}");
    sandbox.write("shop/chart/.git/config", HIDDEN);
    sandbox.write("shop/chart/.gitignore", "");
    sandbox.run("build -f shop").exits(0).prints("tea: x1\n");
}

#[test]
fn a_link_in_place_of_the_project_does_not_move_the_fence() {
    let sandbox = shop("type: yaml, path: map.yaml");
    sandbox.write("away/drench.yaml", format!("{HIDDEN}: ["));
    sandbox.unpack(
        "-- a/drench.yaml -> ../away/drench.yaml --\n-- b/.git/ --\n-- b/deploy -> ../away --",
    );
    for path in ["a", "a/drench.yaml", "b/deploy", "b/deploy/drench.yaml"] {
        let run = sandbox.run(&format!("build -f {path}")).exits(2).says(REFUSED);
        assert!(!run.stderr.contains(HIDDEN), "{run}");
    }
    sandbox.symlink("shortcut", "shop");
    sandbox.run("build -f shortcut").exits(0);
}

#[test]
fn the_tree_stays_in_the_project_unless_the_user_says_otherwise() {
    let with_output = |output: &str| {
        shop(&format!("{{output: {output}, manifests: [{{name: m, type: yaml, path: map.yaml}}]}}"))
    };
    for (output, problem) in
        [("../away/tree", REFUSED), ("@ROOT/tree", REFUSED), (".git/hooks", "leads into `.git`")]
    {
        let sandbox = with_output(output);
        let before = sandbox.snapshot("");
        for command in ["render", "render --check", "diff", "push oci-layout://out"] {
            sandbox.run(&format!("{command} -f shop")).exits(2).says(problem);
        }
        assert_eq!(sandbox.snapshot(""), before);
    }
    let sandbox = with_output("../away/tree");
    sandbox.run("render -f shop -o elsewhere").exits(0);
    for command in ["render", "diff", "push oci-layout://out"] {
        sandbox.run(&format!("{command} -f shop --allow-path away/tree")).exits(0);
    }
    assert_eq!(sandbox.snapshot("away/tree"), sandbox.snapshot("elsewhere"));

    let sandbox = with_output("tree");
    sandbox.run("render -f shop -o away/tree").exits(0);
    sandbox.run("diff -f shop --base away/tree").exits(0);
    sandbox.symlink("shop/tree/default", "../../away/tree/default");
    for command in ["diff", "push oci-layout://out"] {
        sandbox.run(&format!("{command} -f shop")).exits(2).says(REFUSED);
    }
}

#[test]
fn promote_edits_nothing_outside() {
    let sandbox = shop(
        "{environments: {dev: {vars: {tea: green}}, prod: {varFiles: [prod.yaml]}}, manifests: \
         [{name: m, type: template, path: menu.j2}]}\n-- prod.yaml -> ../away/vars.yaml --",
    );
    sandbox.run("promote dev prod -f shop --var tea").exits(2).says(REFUSED);
    assert_eq!(sandbox.read("away/vars.yaml"), "tea: oolong\n");
    sandbox.run("promote dev prod -f shop --allow-path away --var tea").exits(0);
    assert_eq!(sandbox.read("away/vars.yaml"), "tea: green\n");
}

#[test]
fn init_reads_and_writes_through_no_link_that_leads_out() {
    let sandbox = Sandbox::new();
    unpack(&sandbox, AWAY);
    sandbox.symlink("new/web", "../away");
    let before = sandbox.snapshot("");
    sandbox.run("init new").exits(2).says(REFUSED);
    assert_eq!(sandbox.snapshot(""), before);

    sandbox.symlink("old/kustomization.yaml", "../away/base/kustomization.yaml");
    sandbox.run("init old").exits(0).prints("Left out `kustomization.yaml`: it is a link");
}

#[test]
fn vendor_copies_nothing_from_outside() {
    let mirrored = |mirror: &str, manifest: &str, files: &str| {
        format!("{{mirrors: {{'{mirror}}}, manifests: [{{name: m, {manifest}}}]}}\n{files}")
    };
    let file = "type: yaml, path: 'https://tea.example/map.yaml'";
    let chart =
        "type: helm, helm: {repository: 'https://tea.example', chart: chart, version: 1.0.0}";
    let tree =
        "type: oras, oras: {reference: 'oci://tea.example/base:1', delegate: {type: kustomize}}";
    let link = "-- own/base/kustomization.yaml -> ../../../away/base/kustomization.yaml --";
    for way in [
        mirrored("https://tea.example': ../away", file, ""),
        mirrored("https://tea.example': 'file://@ROOT/away'", file, ""),
        mirrored("https://tea.example': own", file, "-- own -> ../away --"),
        mirrored("https://tea.example': ../away", chart, ""),
        mirrored("oci://tea.example': ../away", tree, ""),
        mirrored("oci://tea.example': own", tree, link),
    ] {
        let sandbox = shop(&way);
        let before = sandbox.snapshot("");
        sandbox.run("vendor -f shop").exits(2).says(REFUSED);
        assert_eq!(sandbox.snapshot(""), before, "{way}");
        sandbox.run("vendor -f shop --allow-path away").exits(0);
        sandbox.run("build -f shop").exits(0).prints(HIDDEN);
    }
    let sandbox = shop(&mirrored("oci://tea.example': 'oci-layout://../away'", tree, ""));
    sandbox.run("vendor -f shop").exits(2).says(REFUSED);
    let sandbox = shop(&format!("{file}\n-- drench.lock -> ../away/vars.yaml --"));
    for command in ["vendor", "build"] {
        sandbox.run(&format!("{command} -f shop")).exits(2).says(REFUSED);
    }
}

#[test]
fn vendor_fetches_from_no_repository_outside_nor_from_one_that_could_have_been_committed() {
    for (url, problem, allowed) in [
        ("away", REFUSED, "away"),
        ("shop/%2e%2e/away", REFUSED, "away"),
        ("shop/copy.git", "is a bare repository", "shop/copy.git"),
    ] {
        let sandbox = shop(&format!("type: kustomize, path: 'file://@ROOT/{url}//base'"));
        for command in [
            "init -q away",
            "-C away add .",
            "-C away -c user.name=a -c user.email=a@example.com commit -qm a",
            "clone -q --bare away shop/copy.git",
        ] {
            Run::of(&mut sandbox.program("git", command)).exits(0);
        }
        let vendor = |flags: &str| {
            let arguments = format!("vendor -f shop {flags}");
            Run::of(&mut sandbox.program(env!("CARGO_BIN_EXE_drench"), &arguments))
        };
        vendor("").exits(2).says(problem);
        vendor(&format!("--allow-path {allowed}")).exits(0);
    }
}

#[test]
fn the_library_is_confined_too() {
    let sandbox = shop("type: yaml, path: ../away/map.yaml");
    let project = drench::Project::from_path(sandbox.path("shop"));
    assert!(project.render().unwrap_err().to_string().contains(REFUSED));
    assert!(project.with_allowed_path(sandbox.path("away")).render().is_ok());
}

#[test]
fn the_stand_ins_read_wherever_their_originals_do() {
    let sandbox = shop(
        "@HELMFILE releases: [{name: a, chart: ../away/chart}]\n-- chart/word -> ../../away/word --\n\
         -- k/kustomization.yaml --\nresources: [../../away/base]",
    );
    for command in ["kustomize build k", "helm template chart", "helmfile template"] {
        Run::of(sandbox.command(command).current_dir(sandbox.path("shop"))).exits(0).prints(HIDDEN);
    }
}
