//! Ordinary input that must not lose an object, a field or a file without a word.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use serde_json::{Value, json};

use crate::harness::{Run, Sandbox};

/// `spec` is the rest of the project file. In `files`, `@name` is a ConfigMap of that name.
fn project(spec: &str, files: &str) -> Sandbox {
    let object = regex::Regex::new(r"@(\w+)").unwrap();
    let files = object.replace_all(
        files,
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1, namespace: a}}",
    );
    let head = "apiVersion: drench/v1\nkind: Project\nmetadata: {name: shop}";
    Sandbox::with(&format!("-- drench.yaml --\n{head}\nspec: {{{spec}}}\n{files}\n"))
}

fn objects(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    let run = sandbox.run(&format!("build --format json {flags}")).exits(0);
    serde_json::from_str::<Value>(&run.stdout).unwrap()["items"].as_array().unwrap().clone()
}

fn names(sandbox: &Sandbox) -> String {
    let name = |object: &Value| object["metadata"]["name"].as_str().unwrap().to_owned();
    objects(sandbox, "").iter().map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_glob_takes_what_a_shell_would() {
    let files = "-- apps/db/live/a.yaml --\n@db\n-- apps/db/blue -> live --\n-- apps/db/up -> .. --\n\
                 -- apps/web/live/a.yaml --\n@web\n-- apps/web/.old/a.yaml --\n@old";
    for (glob, expected) in [
        ("apps/*/live/*.yaml", "db web"),
        ("apps/*/blue/*.yaml", "db"),
        ("apps/**/live/*.yaml", "db web"),
        ("apps/*/*/a.yaml", "db web"),
        ("apps/*/./live/a.yaml", "db web"),
        ("apps/*/up/web/live/a.yaml", "web"),
        ("apps/*/.old/*.yaml", "old"),
        ("apps/web/{.old,live}/a.yaml", "old web"),
    ] {
        let sandbox =
            project(&format!("manifests: [{{name: m, type: yaml, path: '{glob}'}}]"), files);
        assert_eq!(names(&sandbox), expected, "{glob}");
    }
}

#[test]
fn links_that_multiply_a_globs_names_are_refused() {
    let sandbox =
        project("manifests: [{name: m, type: yaml, path: 'd0/**/*.yaml'}]", "-- d30/a.yaml --\n@a");
    for (level, name) in (0..30).flat_map(|level| [(level, "x"), (level, "y")]) {
        sandbox.symlink(&format!("d{level}/{name}"), &format!("../d{}", level + 1));
    }
    sandbox.run("build").exits(2).says("repeat more than 100000 names");
}

#[test]
fn only_the_trees_of_environments_are_kept_out_of_a_listing() {
    let manifests = "manifests: [{name: m, type: yaml, path: k8s, yaml: {recursive: true}}]";
    let files = "-- k8s/a.yaml --\n@a\n-- k8s/out/b.yaml --\n@b\n-- k8s/out/more/c.yaml --\n@c";
    for environment in ["old", "new"] {
        let spec = format!("output: k8s/out, environments: {{{environment}: {{}}}}, {manifests}");
        let sandbox = project(&spec, files);
        sandbox.run("render").exits(0);
        sandbox.write("drench.yaml", sandbox.read("drench.yaml").replace("old", "new"));
        assert_eq!(names(&sandbox), "a b c");
    }
}

#[test]
fn what_cannot_be_looked_at_is_not_taken_for_missing() {
    let helmfile = "-- helmfile.yaml --\nreleases: [{name: r, chart: ./c, missingFileHandler: Debug, \
                    values: ['closed/*.yaml']}]\n-- c/Chart.yaml --\n{apiVersion: v2, name: c, version: 1.0.0}\n\
                    -- c/templates/a.yaml --\n@a";
    for (manifest, files) in [
        (
            "type: template, path: t.j2",
            "-- t.j2 --\n@a{% include 'closed/a.yaml' ignore missing %}",
        ),
        ("type: helmfile, path: helmfile.yaml", helmfile),
    ] {
        let files = format!("{files}\n-- closed/a.yaml --");
        let sandbox = project(&format!("manifests: [{{name: m, {manifest}}}]"), &files);
        // The program's own directory may be closed to another user.
        std::fs::copy(env!("CARGO_BIN_EXE_drench"), sandbox.path("drench")).unwrap();
        let build = |mode| {
            for (path, mode) in [("", 0o755), ("closed", mode)] {
                std::fs::set_permissions(sandbox.path(path), PermissionsExt::from_mode(mode))
                    .unwrap();
            }
            let mut command = sandbox.program("sh", "-c './drench build'");
            if std::os::unix::fs::MetadataExt::uid(&sandbox.path("").metadata().unwrap()) == 0 {
                command.uid(65534);
            }
            Run::of(&mut command)
        };
        build(0).exits(2).says("Permission denied");
        build(0o755).exits(0);
    }
}

#[test]
fn a_git_lfs_pointer_is_refused_wherever_a_project_reads_one() {
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 12\n",
        "ab".repeat(32)
    );
    let generator = "-- k/kustomization.yaml --\nconfigMapGenerator: [{name: a, files: [big]}]";
    let chart = "-- k/Chart.yaml --\n{apiVersion: v2, name: c, version: 1.0.0}\n-- k/templates/a.yaml --\n@a";
    for (manifest, files) in [
        ("type: kustomize, path: k", generator),
        ("type: helm, path: k", chart),
        ("type: helm, path: k/big", ""),
        ("type: yaml, path: k/big", ""),
        ("type: template, path: t.j2", "-- t.j2 --\n@a # {{ read_bytes('k/big') | sha256 }}"),
    ] {
        let sandbox = project(&format!("manifests: [{{name: m, {manifest}}}]"), files);
        sandbox.write("k/big", &pointer);
        sandbox.run("build").exits(2).says("`k/big` is a Git LFS pointer").says("git lfs pull");
        if files == generator {
            sandbox.run("kustomize build k").exits(0).prints("oid sha256:abab");
        }
    }
}

#[test]
fn an_environment_with_no_objects_is_refused_until_it_is_accepted() {
    for (environment, when, cause) in [
        ("filter: {kind: Configmap}", "true", "its `filter` keeps none"),
        ("", "env == 'prdo'", "`when` leaves out every manifest"),
    ] {
        let spec = format!(
            "environments: {{prod: {{{environment}}}}}, manifests: [{{name: m, type: yaml, path: a.yaml, when: \"{when}\"}}]"
        );
        let sandbox = project(&spec, "-- a.yaml --\n@a");
        sandbox.run("render").exits(2).says(cause).says("rule: empty-environment");
        assert!(sandbox.snapshot("rendered").is_empty());
        let accepted = format!("{spec}, accept: [{{rule: empty-environment, reason: retired}}]");
        project(&accepted, "-- a.yaml --\n@a").run("render").exits(0).prints("0 objects");
    }
}

#[test]
fn a_filters_misspelt_term_is_found_and_a_precaution_is_not() {
    let check = |filter: &str| {
        let spec = format!("manifests: [{{name: m, type: yaml, path: a.yaml, filter: {filter}}}]");
        project(&spec, "-- a.yaml --\n@pantry\n---\n@shelf1").run("check --strict")
    };
    check("{not: {kind: Configmap}}").exits(2).says("did you mean `ConfigMap`?");
    check("{any: [{name: [shelf1, pnatry]}]}").exits(2).says("did you mean `pantry`?");
    check("{not: {any: [{kind: Secret}, {name: shelf2}]}}").exits(0);
}

#[test]
fn a_setting_that_nothing_reads_is_named_by_every_render() {
    let spec = "vars: {image: {tag: a}}, manifests: [{name: m, type: template, path: t.j2}]";
    let sandbox = project(spec, "-- t.j2 --\n@a # {{ vars.image.tag }}");
    for command in ["build", "diff", "render"] {
        sandbox
            .run(&format!("{command} --set image.tga=b"))
            .says("nothing reads the var `image.tga`");
        assert!(
            !sandbox.run(&format!("{command} --set image.tag=b")).stderr.contains("nothing reads")
        );
    }
}

#[test]
fn a_namespace_holds_no_value_without_end() {
    let build = |statements: &str| {
        let template = format!(
            "-- t.j2 --\n@a\n{{% set n = namespace(s=[]) %}}{statements}\n# {{{{ n ~ '' }}}}"
        );
        project("manifests: [{name: m, type: template, path: t.j2}]", &template).run("build")
    };
    for cycle in [
        "{% set n.s = n %}",
        "{%- set n.s = 1, {'k': [n]} -%}",
        "{% set (a, n.s) = [1, n] %}",
        "{% set n.s | default(n, true) %}{% endset %}",
        "{% macro put(a, b) %}{% set a.s = b %}{% endmacro %}{{ put(n, n) }}",
    ] {
        build(cycle).exits(2).says("a namespace cannot be stored in a namespace").says("t.j2:2:");
    }
    build("{% for i in range(99999) %}{% set n.s = [n.s] %}{% endfor %}")
        .exits(2)
        .says("nested too deeply");
    let sum = "{% for i in range(2000) %}{% set n.s = n.s + [i] -%} {% endfor %}";
    build(&format!("{sum}{{{{ fail(n.s | sum | string) }}}}"))
        .exits(2)
        .says("error: 1999000")
        .says("t.j2:2:98");
    let spec = "vars: {v: '{% set n = namespace() %}{% set n.s = n %}{{ n ~ 1 }}'}, \
                manifests: [{name: m, type: yaml, path: a.yaml}]";
    project(spec, "-- a.yaml --\n@a").run("vars").exits(2).says("a namespace cannot be stored");
}

const CRD: &str = "-- crd.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.mill.example}
spec:
  group: mill.example
  scope: Cluster
  names: {kind: Kiln, plural: kilns}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              containers:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [name]
                  properties: {name: {type: string}}
-- kiln.yaml --
apiVersion: mill.example/v1
kind: Kiln
metadata: {name: kiln}
spec: {containers: [{name: fire, image: fire}, {name: fan, image: fan}]}";

#[test]
fn an_overlay_gives_no_namespace_to_an_object_that_can_have_none() {
    let policy = "-- policy.yaml --\n{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}}";
    let spec = "environments: {prod: {overlay: {targetNamespace: shop}}}, manifests: [\
                {name: crd, type: yaml, path: crd.yaml}, {name: m, type: yaml, path: '{kiln,policy,map}.yaml'}]";
    let sandbox = project(spec, &format!("{CRD}\n{policy}\n-- map.yaml --\n@a"));
    let namespaces: Vec<_> =
        objects(&sandbox, "-m m").iter().map(|it| it["metadata"]["namespace"].clone()).collect();
    assert_eq!(namespaces, [Value::Null, json!("shop"), Value::Null]);
}

fn overlaid(path: &str, patch: &str, rest: &str, files: &str) -> Sandbox {
    let overlay = format!(
        "{{patches: [{{target: {{kind: 'Kiln|Service|Pod'}}, patch: {{spec: {patch}}}}}]}}"
    );
    project(
        &format!(
            "manifests: [{{name: m, type: yaml, path: '{path}', overlay: {overlay}}}], {rest}"
        ),
        files,
    )
}

#[test]
fn an_overlay_merges_a_custom_list_by_its_definition_or_says_that_it_cannot() {
    let patch = "{containers: [{name: fire, args: [hot]}]}";
    let merged = json!([{"name": "fire", "image": "fire", "args": ["hot"]}, {"name": "fan", "image": "fan"}]);
    for (path, rest) in [("kiln.yaml", "crds: [crd.yaml]"), ("{crd,kiln}.yaml", "")] {
        let sandbox = overlaid(path, patch, rest, CRD);
        assert_eq!(objects(&sandbox, "").last().unwrap()["spec"]["containers"], merged);
        sandbox.run("check --strict").exits(0);
    }
    let replacing = "{containers: [{$patch: replace}, {name: ash}]}";
    let sandbox = overlaid("kiln.yaml", replacing, "crds: [crd.yaml]", CRD);
    assert_eq!(objects(&sandbox, "")[0]["spec"]["containers"], json!([{"name": "ash"}]));

    let said = |patch| overlaid("kiln.yaml", patch, "", CRD).run("build").stderr;
    assert!(said(patch).contains("this replaces all of `containers`"));
    let with_env = CRD.replace("image: fan}", "image: fan, env: [{name: A}]}");
    let bump = "{containers: [{name: fire, image: a}, {name: fan, image: b}]}";
    overlaid("kiln.yaml", bump, "", &with_env).run("build").says("this replaces all of");
    assert!(
        !said("{containers: [{name: fire, image: a}, {name: fan, image: b}]}").contains("replaces")
    );
}

#[test]
fn what_kustomize_loses_in_a_list_is_kept_by_an_overlay_and_named_in_a_kustomization() {
    let [tcp, udp] =
        [json!({"name": "t", "port": 53}), json!({"name": "u", "port": 53, "protocol": "UDP"})];
    let env = |values: &[&str]| {
        let entries = values.iter().map(|value| json!({"name": "A", "value": value}));
        json!({"containers": [{"name": "c", "env": entries.collect::<Value>()}]})
    };
    let renamed = json!({"name": "v", "port": 53, "protocol": "UDP"});
    for (kind, old, patch, meant) in [
        (
            "Service",
            json!({"ports": []}),
            json!({"ports": [tcp, udp]}),
            json!({"ports": [tcp, udp]}),
        ),
        (
            "Service",
            json!({"ports": [udp, tcp]}),
            json!({"type": "NodePort"}),
            json!({"ports": [udp, tcp], "type": "NodePort"}),
        ),
        (
            "Service",
            json!({"ports": [udp]}),
            json!({"ports": [{"name": "v", "port": 53}]}),
            json!({"ports": [renamed]}),
        ),
        ("Pod", env(&["1", "2"]), env(&["3"]), env(&["3"])),
    ] {
        let object = |spec| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec});
        let files = format!(
            "-- k/a.yaml --\n{}\n-- k/patch.yaml --\n{}\n-- k/kustomization.yaml --\n\
             {{resources: [a.yaml], patches: [{{path: patch.yaml}}]}}",
            object(&old),
            object(&patch)
        );
        let sandbox = overlaid("k/a.yaml", &patch.to_string(), "", &files);
        assert_eq!(objects(&sandbox, "")[0]["spec"], meant, "{patch}");
        let sandbox = project("manifests: [{name: m, type: kustomize, path: k}]", &files);
        assert_ne!(objects(&sandbox, "")[0]["spec"], meant, "{patch}");
        sandbox.run("build").says("warning: kustomize loses this item");
    }
}

/// A kustomization of one Deployment with these fields, under this overlay.
fn kustomized(fields: &str, overlay: &str) -> Sandbox {
    let files = format!(
        "-- k/kustomization.yaml --\n{{resources: [d.yaml], {fields}}}\n-- k/d.yaml --\n\
         apiVersion: apps/v1\nkind: Deployment\n\
         metadata: {{name: d, annotations: {{old: a, kept: b}}}}\n\
         spec: {{template: {{spec: {{containers: [{{name: c, image: 'oven:1'}}]}}}}}}"
    );
    project(
        &format!("manifests: [{{name: m, type: kustomize, path: k, overlay: {overlay}}}]"),
        &files,
    )
}

#[test]
fn null_deletes_an_annotation_in_an_overlay_and_is_doubted_in_a_kustomization() {
    let patches = |annotations| {
        format!(
            "patches: [{{target: {{kind: Deployment}}, \
             patch: '{{kind: x, metadata: {{name: x, annotations: {annotations}}}}}'}}]"
        )
    };
    let annotations =
        |sandbox: &Sandbox| objects(sandbox, "")[0]["metadata"]["annotations"].clone();
    let sandbox = kustomized("", &format!("{{{}}}", patches("{old: null, n: 1}")));
    assert_eq!(annotations(&sandbox), json!({"kept": "b", "n": "1"}));
    assert_eq!(annotations(&kustomized("", &format!("{{{}}}", patches("null")))), Value::Null);

    let sandbox = kustomized(&patches("{old: null}"), "{}");
    assert_eq!(annotations(&sandbox), json!({"kept": "b", "old": "null"}));
    sandbox.run("build").says("warning: kustomize does not delete `old` here");
}

#[test]
fn an_overlays_label_leaves_the_selector_of_a_base_alone() {
    for overlay in [
        "{commonMetadata: {labels: {team: two}}}",
        "{patches: [{target: {kind: Deployment}, patch: {metadata: {labels: {team: two}}}}]}",
    ] {
        let object = objects(&kustomized("commonLabels: {team: one}", overlay), "").remove(0);
        assert_eq!(object["metadata"]["labels"], json!({"team": "two"}));
        assert_eq!(object["spec"]["selector"]["matchLabels"], json!({"team": "one"}));
    }
}

#[test]
fn a_doubled_tag_suffix_is_doubted() {
    let run = kustomized("images: [{name: oven, tagSuffix: -x}]", "{}").run("build");
    assert!(run.stdout.contains("oven:1-x-x"));
    run.says("warning: kustomize adds this suffix to a tag twice");
}

#[test]
fn a_quoted_merge_key_that_kustomize_drops_is_named() {
    let patches = "patches: [{target: {kind: Deployment}, \
                   patch: '{kind: x, metadata: {name: x}, spec: {\"<<\": rye}}'}]";
    for (fields, overlay) in [(patches, "{}"), ("namePrefix: a", &*format!("{{{patches}}}"))] {
        let run = kustomized(fields, overlay).run("build").exits(0);
        assert!(!run.stdout.contains("rye"), "{run}");
        run.says("warning: kustomize drops the key `<<`");
    }
    assert_eq!(kustomized("namePrefix: a", "{}").run("build").exits(0).stderr, "");
}

#[test]
fn a_subject_that_kustomize_cannot_read_is_refused() {
    for (subject, problem) in [
        (
            "{kind: ServiceAccount, name: a, namespace: }",
            Some("`namespace` must be a string, not null"),
        ),
        ("{kind: ServiceAccount, name: a, namespace: 7}", Some("`namespace` must be a string")),
        ("{kind: null, name: a, namespace: a}", Some("`kind` must be a string")),
        ("null", Some("a subject must be a map")),
        ("{kind: User, name: a, namespace: }", None),
        ("{kind: ServiceAccount, name: a, namespace: ''}", None),
    ] {
        let files = format!(
            "-- kustomization.yaml --\nresources: [a.yaml]\n-- a.yaml --\napiVersion: rbac.authorization.k8s.io/v1\n\
             kind: RoleBinding\nmetadata: {{name: a}}\nsubjects: [{subject}]"
        );
        let run = Sandbox::with(&files).run("kustomize build .");
        match problem {
            Some(problem) => run.exits(1).says(problem).says("a.yaml:4:"),
            None => run.exits(0),
        };
    }
}

#[test]
fn a_projects_text_commands_no_runner_and_no_terminal() {
    for text in
        ["\n ::add-mask::x\n", "##[error]x", "\x1b[8mx", "\x1b]0;x\x07", "\u{9b}2J", "\r::debug::x"]
    {
        let sandbox = project("manifests: [{name: m, type: yaml, path: a.json}]", "");
        let object = |data: Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": format!("n{text}")}, "data": data});
        let saved = |data| object(data).to_string().replace('\u{9b}', "\\u009b");
        sandbox.write("a.json", saved(json!({"k": "old"})));
        sandbox.run("render").exits(0);
        sandbox.write("a.json", saved(json!({text: text})));
        sandbox.write(&format!("rendered/default/{text}.yaml"), "");
        for command in [
            "check",
            "check --format github",
            "check --format json",
            "check --format sarif",
            "diff",
            "diff --format markdown",
            "diff --format json",
            "explain ConfigMap/a",
            "render --check",
        ] {
            let run = sandbox.run(command);
            let is_ours =
                |line: &&str| line.starts_with("::error file=") && command.ends_with("github");
            assert!(!run.stdout.is_empty(), "{command}: {run}");
            for line in [&run.stdout, &run.stderr].into_iter().flat_map(|it| it.split('\n')) {
                assert!(!line.contains(char::is_control), "{command}: {line:?}");
                let is_command = line.trim_start().starts_with("::") || line.contains("##[");
                assert!(!is_command || is_ours(&line), "{command}: {line:?}");
            }
        }
        let explained = sandbox.run("explain ConfigMap/a --format json").stdout;
        assert_eq!(
            serde_json::from_str::<Value>(&explained).unwrap()["namespace"],
            format!("n{text}")
        );
    }
}
