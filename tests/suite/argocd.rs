//! `drench init` on Argo CD's Applications, with the cases in `fixtures/init-argocd`.

use drench::Manifest;

use crate::harness::{Case, Goldens, Run, Sandbox};

fn adopted(case: &str) -> Sandbox {
    let sandbox = Case::named("init-argocd", case).sandbox();
    sandbox.run("init --name shop").exits(0).prints("Next: run `drench render`");
    sandbox
}

fn objects(run: Run) -> Vec<String> {
    let manifest: Manifest = run.exits(0).stdout.parse().unwrap();
    let mut objects: Vec<String> = manifest.into_iter().map(|one| one.to_yaml()).collect();
    objects.sort();
    assert!(!objects.is_empty());
    objects
}

#[test]
fn every_case_gives_its_golden_transcript() {
    Goldens::made_by_drench("init-argocd").check(&Case::all("init-argocd"), |case| {
        let transcript = case.sandbox().transcript(&case.commands("init --name shop"));
        if transcript.contains("hunter2") { Err(transcript) } else { Ok(transcript) }
    });
}

/// The flags are those that Argo CD's repo server passes.
#[test]
#[ignore = "needs helm"]
fn a_helm_source_renders_as_helm_does_for_argo_cd() {
    let sandbox = adopted("helm");
    sandbox.write("inline.yaml", "alert: \"{{ $labels.pod }} is down\"\nlit: yes\n");
    let flags = r"template charts/web --name-template storefront --namespace shop --set ports[1].number=8443 --set 'notes.a\.b=web in shop\, for $5' --set gone=null --set-string tag=110 --set-file motd=charts/web/motd.txt -f charts/web/own.yaml -f values/b.yaml -f values/a.yaml -f inline.yaml";
    let real = Run::of(&mut sandbox.program("helm", flags));
    assert_eq!(objects(sandbox.run("build -m web-chart")), objects(real));
}

/// The edits are those that Argo CD's repo server makes.
#[test]
#[ignore = "needs kustomize"]
fn a_kustomize_source_renders_as_kustomize_does_for_argo_cd() {
    let sandbox = adopted("kustomize");
    let ours = objects(sandbox.run("build -m web"));
    let kustomize = |arguments: &str| {
        Run::of(sandbox.program("kustomize", arguments).current_dir(sandbox.path("web"))).exits(0)
    };
    for edit in [
        "set nameprefix -- eu-",
        "set namesuffix -- -1",
        "set image web=*:2.0 proxy=registry.example/proxy tool:3",
        "set replicas web=3",
        "add label app:web",
        "add annotation note:$kept",
        "set namespace -- front",
        r#"add patch --kind Deployment --patch '[{"op": "add", "path": "/metadata/annotations", "value": {"alert": "{{ .Name }}"}}]'"#,
        "add component ../tls",
    ] {
        kustomize(&format!("edit {edit}"));
    }
    assert_eq!(ours, objects(kustomize("build")));
}

#[test]
fn an_export_gives_an_application_its_name_and_policies_again() {
    let sandbox = adopted("helm");
    let read = |text: &str| -> serde_json::Value {
        let manifest: Manifest = text.parse().unwrap();
        let [only] = manifest.resources() else { panic!("{text}") };
        only.to_typed().unwrap()
    };
    let old = read(&sandbox.read("argocd/web.yaml"));
    let new = read(&sandbox.run("export argocd --source https://git.example/shop").exits(0).stdout);
    for pointer in [
        "/metadata/name",
        "/metadata/namespace",
        "/metadata/labels",
        "/metadata/finalizers",
        "/spec/project",
        "/spec/destination",
        "/spec/ignoreDifferences",
        "/spec/syncPolicy/automated/prune",
    ] {
        assert_eq!(new.pointer(pointer).expect(pointer), old.pointer(pointer).unwrap());
    }
    assert_eq!(new["spec"]["syncPolicy"]["automated"]["selfHeal"], false);
    assert_eq!(new["spec"]["sources"][1]["path"], "rendered/default/web-extras");
}

#[test]
fn applications_are_read_as_people_save_them() {
    let project = |save: fn(&str) -> Vec<u8>| {
        let sandbox = Case::named("init-argocd", "kustomize").sandbox();
        sandbox.snapshot("").iter().for_each(|(path, text)| sandbox.write(path, save(text)));
        sandbox.run("init --name shop").exits(0);
        sandbox.read("drench.yaml")
    };
    let clean = project(|text| text.into());
    assert!(clean.contains("namePrefix: eu-"));
    assert_eq!(project(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()), clean);
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(project(utf16), clean);
}
