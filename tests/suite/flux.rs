//! `type: flux`, on the cases in `fixtures/flux`.

use std::collections::BTreeSet;

use drench::{Manifest, Project};

use crate::harness::{Case, Goldens, Run, Sandbox};

#[test]
fn every_case_gives_its_golden_transcript() {
    Goldens::made_by_drench("flux").check(&Case::all("flux"), |case| {
        let transcript = case.sandbox().transcript(&case.commands("build"));
        let shows_secret = case.name.starts_with("error") && transcript.contains("hunter");
        if transcript.contains("panicked at") || shows_secret {
            Err(transcript)
        } else {
            Ok(transcript)
        }
    });
}

#[test]
fn one_thread_gives_what_many_give() {
    for name in ["post-build", "artifacts", "keep", "error-repeats"] {
        let sandbox = Case::named("flux", name).sandbox();
        let with = |threads| Run::of(sandbox.command("build").env("RAYON_NUM_THREADS", threads));
        assert_eq!(with("1"), with("7"), "{name}");
    }
}

#[test]
fn files_are_read_as_people_save_them() {
    let build = |save: fn(&str) -> Vec<u8>| {
        let sandbox = Case::named("flux", "generated-kustomization").sandbox();
        let files = sandbox.snapshot("").into_iter().filter(|(_, text)| !text.starts_with("-> "));
        files.for_each(|(path, text)| sandbox.write(&path, save(&text)));
        sandbox.run("build").exits(0)
    };
    let clean = build(|text| text.into());
    assert_eq!(
        build(|text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into()),
        clean
    );
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(build(utf16), clean);
}

fn replace(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(old), "{path} has no {old:?}");
    sandbox.write(path, text.replace(old, new));
}

#[test]
fn a_narrowed_render_ends_as_a_whole_one_does() {
    let sandbox = Case::named("flux", "apply-settings").sandbox();
    sandbox.run("render").exits(0);
    let whole = sandbox.snapshot("rendered");
    for manifest in ["after", "hr.shop.db", "ks.*", "flux"] {
        sandbox.run(&format!("render -m {manifest}")).exits(0).prints("no changes");
        assert_eq!(sandbox.snapshot("rendered"), whole, "{manifest}");
    }

    replace(&sandbox, "apps/web.yaml", "name: web,", "name: shop,");
    replace(&sandbox, "infra/db.yaml", "maxHistory: 2", "values: {size: large}");
    sandbox.run("render -m hr.shop.db").exits(0).prints("1 changed");
    let lost = sandbox.run("diff -m flux").exits(1).stdout;
    assert!(lost.contains("shop/web") && lost.contains("shop/shop"), "{lost}");
    sandbox.run("render -m flux").exits(0).prints("1 added, 1 removed");
    sandbox.run("render --check").exits(0);
}

#[test]
fn diff_shows_what_a_value_does_to_the_workload() {
    let sandbox = Case::named("flux", "review").sandbox();
    sandbox.run("render").exits(0);
    replace(&sandbox, "cluster/all.yaml", "value: 5", "value: 2");
    let run = sandbox.run("diff").exits(1).prints("Deployment").prints("replicas");
    assert!(!run.stdout.contains("HelmRelease"), "{run}");
}

#[test]
fn placeholders_never_leave_for_a_cluster() {
    let sandbox = Case::named("flux", "placeholders").sandbox();
    sandbox.run("render").exits(0);
    sandbox.run("push oci-layout://store").exits(2).says("placeholder");
    for controller in ["flux", "argocd"] {
        let command = format!("export {controller} --source oci://registry.example/shop");
        sandbox.run(&command).exits(2).says("placeholder");
    }
    sandbox.write("built.yaml", sandbox.run("build -m hr.shop.inline").exits(0).stdout);
    let encoded = "rendered/default/ks.flux-system.apps/shop/secret_patched.yaml";
    for source in ["rendered/default", "built.yaml --name shop", &format!("{encoded} --name shop")]
    {
        let applier = env!("CARGO_BIN_EXE_drench-apply");
        let mut command = sandbox.program(applier, &format!("apply {source}"));
        Run::of(command.env("KUBECONFIG", sandbox.path("absent"))).exits(2).says("placeholder");
    }

    replace(&sandbox, "drench.yaml", "allowPlaceholders: true", "allowPlaceholders: false");
    for command in ["render", "render -m hr.shop.from", "build"] {
        sandbox.run(command).exits(2).says("allowPlaceholders: true");
    }
}

#[test]
fn an_archive_is_extracted_into_an_artifact() {
    let sandbox = Case::named("flux", "artifacts").sandbox();
    let file = std::fs::File::create(sandbox.path("apps/more.tgz")).unwrap();
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(file, Default::default()));
    archive.append_path_with_name(sandbox.path("shared/map.yaml"), "renamed.yaml").unwrap();
    archive.into_inner().unwrap().finish().unwrap();
    replace(&sandbox, "shared/map.yaml", "name: shared", "name: other");
    let copy = r#""@repo/apps/extra.yaml", to: "@artifact/prod/renamed.yaml""#;
    let extract = r#""@repo/**/*.tgz", to: "@artifact/prod/", strategy: Extract"#;
    replace(&sandbox, "cluster/all.yaml", copy, extract);
    sandbox.run("build -m ks.flux-system.apps").exits(0).prints("name: shared");
}

/// Flux's steps, done with the real programs: the fields merged into the file, then the chart, then
/// the post-renderers.
#[test]
#[ignore = "needs kustomize, helm"]
fn the_real_kustomize_and_helm_give_the_same_objects() {
    let labelled = |group: &str, namespace: &str, name: &str| {
        let prefix = format!("{group}.toolkit.fluxcd.io");
        format!("labels: [{{pairs: {{{prefix}/name: {name}, {prefix}/namespace: {namespace}}}}}]\n")
    };
    let real = |sandbox: &Sandbox, program: &str, arguments: &str| {
        Run::of(sandbox.program(program, arguments).env("HOME", sandbox.path(""))).exits(0).stdout
    };
    let build = |sandbox: &Sandbox, dir: &str| {
        real(sandbox, "kustomize", &format!("build --load-restrictor LoadRestrictionsNone {dir}"))
    };
    let assert_same = |sandbox: &Sandbox, name: &str, expected: String| {
        let objects = |manifest: &Manifest| -> BTreeSet<String> {
            manifest.into_iter().map(|resource| resource.to_yaml()).collect()
        };
        let rendered = Project::from_path(sandbox.path("")).render().unwrap();
        let mut own = objects(rendered.environment("default").unwrap().manifest());
        own.retain(|text| text.contains(&format!("fluxcd.io/name: {name}\n")));
        assert!(own.len() > 1);
        assert_eq!(own, objects(&expected.parse().unwrap()));
    };

    let sandbox = Case::named("flux", "kustomization-fields").sandbox();
    sandbox.write(
        "merged/kustomization.yaml",
        r#"{namespace: shop, namePrefix: new-, nameSuffix: -own, components: [../cache],
resources: [../web/web.yaml, ../outside.yaml],
patches: [{target: {kind: Deployment, name: web}, patch: '[{"op": "add", "path": "/spec/replicas", "value": 3},
  {"op": "add", "path": "/spec/minReadySeconds", "value": 5}, {"op": "remove", "path": "/status"}]'}],
images: [{name: web, newName: mirror/web, newTag: "2"}, {name: log, newTag: "9"},
  {name: proxy, newName: mirror/proxy, digest: "sha256:beef"}]}"#,
    );
    let common = "transformers: ['{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: a}, \
        annotations: {team: \"TEAM\"}, fieldSpecs: [{path: metadata/annotations, create: true}]}']\n";
    let labels = labelled("kustomize", "flux-system", "web")
        .replace("pairs: {", "pairs: {app: overwritten, ");
    let annotations = common.replace("TEAM", "${not_substituted}");
    sandbox
        .write("last/kustomization.yaml", format!("resources: [../merged]\n{labels}{annotations}"));
    assert_same(&sandbox, "web", build(&sandbox, "last"));

    let sandbox = Case::named("flux", "release-fields").sandbox();
    sandbox.write(
        "post/all.yaml",
        real(&sandbox, "helm", "template combined-release charts/echo -n shop"),
    );
    let edits = r#"resources: [all.yaml]
namespace: shop
patches: [{target: {version: v1}, patch: '[{"op": "add", "path": "/metadata/labels", "value": {"patched": "yes"}}]'}]
images: [{name: web, newTag: "2"}]
"#;
    let rest = labelled("helm", "shop", "combined") + &common.replace("TEAM", "shop");
    sandbox.write("post/kustomization.yaml", format!("{edits}{rest}"));
    assert_same(&sandbox, "combined", build(&sandbox, "post"));
}
