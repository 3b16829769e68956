//! `type: argocd`: its sources against what a real Argo CD made of them, and whole projects.

use drench::Manifest;
use serde_json::Value;

use crate::harness::{Case, Goldens, Run, Sandbox};

/// The real Argo CD of the goldens has an `argocd-cm` with no settings, and lists every hook.
const PROJECT: &str = "\
apiVersion: drench/v1
kind: Project
metadata: {name: shop}
spec:
  manifests:
    - name: argocd
      type: argocd
      path: applications.yaml
      helm: {hooks: all}
      argocd:
        self: https://git.example/shop.git
        standIns: [{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}}]
";

fn with_project(case: &Case) -> Sandbox {
    let sandbox = case.sandbox();
    sandbox.write("drench.yaml", PROJECT);
    sandbox
}

fn replace(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(old), "{path} has no {old:?}");
    sandbox.write(path, text.replacen(old, new, 1));
}

#[test]
fn every_source_gives_the_golden_objects_of_a_real_argo_cd() {
    let cases: Vec<_> =
        Case::all("argocd").into_iter().filter(|it| !it.name.starts_with("error")).collect();
    Goldens::recorded("argocd").check(&cases, |case| {
        let sandbox = with_project(case);
        let run = sandbox.run("render");
        if run.code != 0 {
            return Err(run.to_string());
        }
        let mut applications = std::collections::BTreeMap::<String, Vec<String>>::new();
        for (path, text) in sandbox.snapshot("rendered/default") {
            let Some((name, _)) =
                path.strip_prefix("app.argocd.").and_then(|it| it.split_once('/'))
            else {
                continue;
            };
            let object: Value =
                text.parse::<Manifest>().unwrap().resources()[0].to_typed().unwrap();
            applications.entry(name.to_owned()).or_default().push(format!("--- {object}\n"));
        }
        let section = |(name, mut lines): (String, Vec<String>)| {
            lines.sort();
            format!("# {name}\n{}", lines.concat())
        };
        Ok(applications.into_iter().map(section).collect())
    });
}

#[test]
fn what_a_real_argo_cd_refuses_gives_its_golden_error() {
    let cases: Vec<_> =
        Case::all("argocd").into_iter().filter(|it| it.name.starts_with("error")).collect();
    Goldens::made_by_drench("argocd-errors")
        .check(&cases, |case| Ok(with_project(case).run("build").exits(2).stderr));
}

#[test]
fn every_case_gives_its_golden_transcript() {
    for (group, command) in [("argocd-projects", "build"), ("init-argocd", "init --name shop")] {
        Goldens::made_by_drench(group).check(&Case::all(group), |case| {
            let transcript = case.sandbox().transcript(&case.commands(command));
            let is_wrong = ["hunter2", "panicked at"].iter().any(|text| transcript.contains(text));
            if is_wrong { Err(transcript) } else { Ok(transcript) }
        });
    }
}

#[test]
fn one_thread_gives_what_many_give() {
    for name in ["app-of-apps", "clusters", "error-unfollowed"] {
        let render = |threads| {
            let sandbox = Case::named("argocd-projects", name).sandbox();
            let run = Run::of(sandbox.command("render").env("RAYON_NUM_THREADS", threads));
            (run, sandbox.snapshot("rendered"))
        };
        assert_eq!(render("1"), render("7"), "{name}");
    }
}

#[test]
fn files_are_read_as_people_save_them() {
    for name in ["source-files", "kustomize-patches", "helm-globs"] {
        let build = |save: fn(&str) -> Vec<u8>| {
            let sandbox = with_project(&Case::named("argocd", name));
            sandbox.snapshot("").iter().for_each(|(path, text)| sandbox.write(path, save(text)));
            sandbox.run("build").exits(0).stdout
        };
        let windows =
            |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into();
        assert_eq!(build(windows), build(|text| text.into()), "{name}");
    }
}

#[test]
fn without_self_the_checkout_is_any_of_gits_remotes() {
    let sandbox = Case::named("argocd-projects", "hydrator").sandbox();
    replace(&sandbox, "drench.yaml", "self: https://git.example/shop.git", "keep: {name: [none]}");
    sandbox.run("build").exits(2).says("argocd.self");
    sandbox.write(".git/HEAD", "ref: refs/heads/main\n");
    sandbox.write(".git/config", "[remote \"origin\"]\n\turl = git@git.example:shop\n");
    sandbox.run("build").exits(0).prints("dry-web");
}

#[test]
fn a_review_sees_what_happens_to_an_application() {
    for (old, new, shown, danger) in [
        ("project: default", "project: ovens", "ovens", None),
        ("namespace: shop", "namespace: ovens", "destination", Some("the new place")),
        ("syncPolicy:\n", "syncPolicy:\n    retry: {limit: 7}\n", "retry", None),
        ("Prune=false]", "Replace=true]", "Replace=true", Some("make them again")),
        (
            "syncPolicy:\n",
            "syncPolicy:\n    automated: {prune: true}\n",
            "prune",
            Some("now deletes"),
        ),
        ("name: db,", "name: store,", "app.argocd.db", Some("Argo CD deletes all its objects")),
        ("name: web,", "name: front,", "app.argocd.web", Some("nothing manages")),
    ] {
        let sandbox = Case::named("argocd-projects", "app-of-apps").sandbox();
        sandbox.run("render").exits(0);
        replace(&sandbox, "apps/children.yaml", old, new);
        sandbox.run("render --check").exits(1);
        let diff = sandbox.run("diff").exits(1).prints(shown);
        let is_dangerous = diff.stdout.to_lowercase().contains("danger");
        assert_eq!(is_dangerous, danger.is_some(), "{new}: {diff}");
        diff.prints(danger.unwrap_or_default());
    }
}

#[test]
fn a_review_sees_a_change_to_delivery() {
    let sandbox = Sandbox::with(
        "-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {name: shop}
spec:
  delivery: {argocd: {spec: {destination: {name: east}}}}
  manifests:
    - {name: menu, type: yaml, path: menu.yaml, delivery: {flux: {spec: {interval: 1m}}}}
-- menu.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: menu, namespace: shop}}
",
    );
    for (old, new, shown) in [
        ("east", "west", "the new place"),
        ("1m", "2m", "2m"),
        ("{destination:", "{syncPolicy: {automated: null}, destination:", "automated"),
    ] {
        sandbox.run("render").exits(0);
        replace(&sandbox, "drench.yaml", old, new);
        sandbox.run("diff").exits(1).prints(shown);
    }
}

#[test]
fn a_narrowed_render_ends_as_a_whole_one_does() {
    let sandbox = Case::named("argocd-projects", "app-of-apps").sandbox();
    sandbox.run("render").exits(0);
    let whole = sandbox.snapshot("rendered");
    for manifest in ["argocd", "app.argocd.web", "app.*"] {
        sandbox.run(&format!("render -m {manifest}")).exits(0).prints("no changes");
        assert_eq!(sandbox.snapshot("rendered"), whole, "{manifest}");
    }
}

/// An Application of this repository, with the rest of its source.
fn application(name: &str, source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
         spec:\n  destination: {{name: in-cluster, namespace: {name}}}\n  \
         source: {{repoURL: 'https://git.example/shop.git', path: web, {source}}}\n"
    )
}

fn with_web(applications: &[(&str, String)]) -> Sandbox {
    let sandbox = Sandbox::with(
        "-- web/kustomization.yaml --
{resources: [pod.yaml], imageTags: [{name: web, newName: old, newTag: '2'}]}
-- web/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: web}]}}
",
    );
    applications.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox
}

#[test]
fn kustomize_options_edit_the_file_as_kustomize_edit_does() {
    let options = r#"kustomize: {images: ['web:3'], commonAnnotations: {note: '"tea"'}}"#;
    let sandbox = with_web(&[("applications.yaml", application("a", options))]);
    sandbox.write("drench.yaml", PROJECT);
    let built = sandbox.run("build").exits(0).stdout;
    assert!(built.contains("image: web:3\n") && built.contains("note: tea\n"), "{built}");
}

#[test]
fn a_mistyped_application_in_a_root_is_an_error() {
    for (right, wrong) in [("kind: Application\n", ""), ("metadata:", "metadata")] {
        let mistyped = application("b", "").replace(right, wrong);
        let sandbox = with_web(&[("apps/a.yaml", application("a", "")), ("apps/b.yaml", mistyped)]);
        sandbox.write("drench.yaml", PROJECT.replace("applications.yaml", "apps"));
        sandbox.run("build").exits(2).says("apps/b.yaml");
    }
}

#[test]
fn init_names_a_broken_application_and_a_project_that_no_root_leads_to() {
    let project = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: shop}\n";
    let sandbox = with_web(&[
        ("apps/a.yaml", application("a", "")),
        ("apps/b.yaml", application("b", "[")),
        ("projects/shop.yaml", project.to_owned()),
    ]);
    let said = sandbox.run("init --name shop").exits(0).stdout;
    for path in ["apps/b.yaml", "projects/shop.yaml"] {
        assert!(said.contains(&format!("Left out `{path}`")), "{said}");
    }
}

#[test]
fn a_null_that_an_apply_may_drop_gets_a_warning() {
    let text = application("a", "helm: {valuesObject: {limits: {cpu: null}}}");
    let sandbox = with_web(&[("applications.yaml", text)]);
    sandbox.write("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    sandbox.write("web/templates/pod.yaml", sandbox.read("web/pod.yaml"));
    sandbox.write("drench.yaml", PROJECT);
    sandbox.run("build").exits(0).says("may not in Argo CD").says("applications.yaml:6");
}

#[test]
fn the_index_holds_no_login_of_a_hydrators_repository() {
    let sync =
        "syncSource: {repoURL: 'https://ci:hunter2@git.example/wet.git', targetBranch: a, path: a}";
    let text = application("a", "targetRevision: HEAD")
        .replace("  source:", &format!("  sourceHydrator:\n    {sync}\n    drySource:"));
    let sandbox = with_web(&[("applications.yaml", text)]);
    sandbox.write("drench.yaml", PROJECT);
    sandbox.run("render").exits(0);
    let index = sandbox.read("rendered/default/drench.index");
    assert!(index.contains("git.example/wet.git") && !index.contains("hunter2"), "{index}");
}
