//! A value reaches an object as it was typed, or a finding names its line: through every door.

use rayon::prelude::*;
use serde_json::Value;

use super::charts::{archive, subjects};
use super::{CHART, MAP, PROJECT};
use crate::harness::Sandbox;

pub(super) const RELEASE: &str = "-- helmfile.yaml --\nreleases:\n- name: app\n  chart: ./chart\n";
const INFLATION: &str = "-- kustomization.yaml --\nhelmGlobals: {chartHome: .}\n\
    helmCharts:\n- name: chart\n  releaseName: app\n";
pub(super) const HELM_RELEASE: &str = "-- cluster/release.yaml --\napiVersion: helm.toolkit.fluxcd.io/v2\n\
    kind: HelmRelease\nmetadata: {name: app, namespace: shop}\nspec:\n  interval: 1m\n  \
    chart:\n    spec:\n      chart: ./chart\n      \
    sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}\n";

/// Each is a manifest's fields and the files that it needs. A line `VALUES` stands for the values.
fn doors() -> Vec<(&'static str, String)> {
    let (helm, kustomize) = ("type: helm\n    path: chart", "type: kustomize\n    path: .");
    let (helmfile, flux) = ("type: helmfile\n    path: .", "type: flux\n    path: cluster");
    let file = "-- given.yaml --\nVALUES\n";
    let printed = "  values: [app.gotmpl]\n-- app.gotmpl --\ntea: {{ .Values.tea }}\n";
    vec![
        (helm, format!("    helm: {{values: [given.yaml]}}\n{file}")),
        (helm, "    helm:\n      values:\n      -\n        VALUES\n".into()),
        (helm, "-- chart/values.yaml --\nVALUES\n".into()),
        (kustomize, format!("{INFLATION}  valuesFile: given.yaml\n{file}")),
        (
            kustomize,
            format!("{INFLATION}  valuesFile: given.yaml\n  valuesInline: {{cups: 3}}\n{file}"),
        ),
        (kustomize, format!("{INFLATION}  additionalValuesFiles: [given.yaml]\n{file}")),
        (kustomize, format!("{INFLATION}  valuesInline:\n    VALUES\n")),
        (helmfile, format!("{RELEASE}  values: [given.yaml]\n{file}")),
        (helmfile, format!("{RELEASE}  values:\n  -\n    VALUES\n")),
        (
            helmfile,
            format!(
                "{RELEASE}{}{file}",
                printed
                    .replacen('\n', "\nvalues: [given.yaml]\n", 1)
                    .replace("{{ .Values.tea }}", "{{ .Values.tea | quote }}")
            ),
        ),
        (flux, format!("{HELM_RELEASE}  values:\n    VALUES\n")),
        (flux, format!("{HELM_RELEASE}      valuesFiles: [given.yaml]\n{file}")),
        (
            flux,
            format!(
                "{HELM_RELEASE}  valuesFrom: [{{kind: ConfigMap, name: given}}]\n\
             -- cluster/given.yaml --\napiVersion: v1\nkind: ConfigMap\n\
             metadata: {{name: given, namespace: shop}}\ndata:\n  values.yaml: |\n    VALUES\n"
            ),
        ),
        (helm, "    helm: {values: [{tea: '{{ vars.tea }}'}]}\n    vars:\n      VALUES\n".into()),
        (
            "type: template\n    path: menu.j2",
            format!(
                "  environments: {{prod: {{varFiles: [given.yaml]}}}}\n{file}\
             -- menu.j2 --\n{MAP}\"<{{{{ vars.tea }}}}>\"\n"
            ),
        ),
    ]
}

fn shop((fields, files): &(&str, String), values: &str) -> Sandbox {
    let filled = |line: &str| match line.strip_suffix("VALUES") {
        Some(indent) => values.lines().map(|value| format!("{indent}{value}\n")).collect(),
        None => format!("{line}\n"),
    };
    Sandbox::with(&format!(
        "-- chart/Chart.yaml --\n{CHART}-- chart/values.yaml --\ncups: 2\n\
         -- chart/templates/menu.yaml --\n{MAP}\"<{{{{ .Values.tea }}}}>\"\n  \
         cups: '{{{{ .Values.cups }}}}'\n{PROJECT}  manifests:\n  - name: app\n    {fields}\n{}",
        files.lines().map(filled).collect::<String>()
    ))
}

/// The rule of each finding, with the line that it points at.
pub(super) fn findings(sandbox: &Sandbox) -> Vec<(String, String)> {
    let run = sandbox.run("check --format json");
    let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    let told = |finding: &Value| {
        let (file, line) = (&finding["location"]["file"], &finding["location"]["line"]);
        let text = sandbox.read(file.as_str().unwrap());
        let line = text.lines().nth(line.as_u64().unwrap() as usize - 1).unwrap();
        (finding["rule"].as_str().unwrap().to_owned(), line.trim().to_owned())
    };
    report["findings"].as_array().unwrap().iter().map(told).collect()
}

#[test]
fn sound_values_pass_every_door_without_a_word() {
    doors().par_iter().for_each(|door| {
        let sandbox = shop(door, "tea: '2.50'");
        assert_eq!(findings(&sandbox), [], "{door:?}");
        sandbox.run("build").exits(0).prints("<2.50>");
    });
}

#[test]
fn a_bare_value_arrives_as_typed_or_is_reported_at_its_line() {
    doors().par_iter().for_each(|door| {
        for typed in ["2.50", "0042", "31e2", "NO", "9007199254740993"] {
            let line = format!("tea: {typed}");
            let sandbox = shop(door, &line);
            if !sandbox.run("build").exits(0).stdout.contains(&format!("<{typed}>")) {
                let found = findings(&sandbox);
                let is_it = |(rule, at): &(String, String)| {
                    rule == "respelled-value" && (*at == line || at.contains("vars.tea"))
                };
                assert!(found.iter().any(is_it), "{typed} in {door:?}: {found:?}");
            }
        }
    });
}

#[test]
fn a_finding_about_a_value_names_its_path_first() {
    doors().par_iter().for_each(|door| {
        let found = subjects(&shop(door, "tea: 2.50"));
        assert!(!found.is_empty() && found.iter().all(|it| it.1 == "tea"), "{door:?}: {found:?}");
    });
    let sandbox = shop(&doors()[0], "pots:\n- {}\n- {lid: tin, lid: clay}");
    assert_eq!(subjects(&sandbox), [("repeated-value".into(), "pots[1].lid".into())]);
}

#[test]
fn a_repeated_key_is_reported_at_every_door() {
    doors().par_iter().for_each(|door| {
        let sandbox = shop(door, "tea: green\ntea: black");
        assert!(findings(&sandbox).iter().any(|it| it.1 == "tea: black"), "{door:?}");
        // A chart's own file is often a copy of someone else's.
        let is_default = door.1.starts_with("-- chart/values.yaml");
        assert_eq!(sandbox.run("render").code == 0, is_default, "{door:?}");
    });
}

#[test]
fn ciphertext_passes_no_door() {
    let values = "tea: ENC[AES256_GCM,data:c2VuY2hh,iv:aXY=,tag:dGFn,type:str]";
    doors().par_iter().for_each(|door| {
        let sandbox = shop(door, values);
        assert_eq!(findings(&sandbox), [("encrypted-value".into(), values.into())], "{door:?}");
        assert_eq!(sandbox.run("build").exits(2).stdout, "");
    });
}

#[test]
fn a_var_keeps_its_spelling_in_a_file_and_on_the_command_line() {
    let door = doors().pop().unwrap();
    for typed in ["+4930123", "1_000", "0xBEEF", "0o17", "0b10", "7e200", "-0", ".5", "2."] {
        let sandbox = shop(&door, &format!("tea: {typed}"));
        sandbox.run("build").exits(0).prints(&format!("<{typed}>")).says("read as a string");
        let sandbox = shop(&door, "tea: green");
        sandbox.run(&format!("build --set tea={typed}")).exits(0).prints(&format!("<{typed}>"));
    }
}

#[test]
fn an_escape_in_json_changes_nothing_else() {
    let [escaped, literal] = [r"\ud83c\udf75", "\u{1f375}"].map(|cup| {
        let sandbox = Sandbox::with(&format!(
            "{PROJECT}  environments: {{prod: {{varFiles: [vars.json]}}}}\n  manifests:\n  \
             - {{name: a, type: yaml, path: a.json}}\n  - {{name: b, type: template, path: b.j2}}\n\
             -- vars.json --\n{{\"cup\": \"{cup}\", \"on\": 4194304}}\n\
             -- b.j2 --\n{MAP}\"<{{{{ vars.on }}}}>\"\n-- a.json --\n\
             {{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {{\"name\": \"a\"}},\n\
             \"data\": {{\"cup\": \"{cup}\", \"off\": \"yes\"}}}}\n"
        ));
        sandbox.run("build").exits(0).prints("<4194304>").prints("\"off\": \"yes\"")
    });
    assert_eq!(escaped, literal);
}

#[test]
fn ciphertext_that_a_chart_reads_itself_is_refused() {
    let sandbox = shop(&doors()[0], "");
    let value = "ENC[AES256_GCM,data:dGVh,iv:aXY=,tag:dGFn,type:str]";
    sandbox.write("chart/sealed.yaml", format!("tea: {value}\nsops:\n  mac: {value}\n"));
    let lone = "SOPS has encrypted";
    for (pipe, message) in [
        ("| fromYaml).tea", lone),
        ("| fromYaml).tea | b64enc", lone),
        (")", "rule: encrypted-file"),
    ] {
        let template = format!("{MAP}{{{{ (.Files.Get \"sealed.yaml\" {pipe} | quote }}}}\n");
        sandbox.write("chart/templates/menu.yaml", template);
        sandbox.run("build").exits(2).says(message);
    }
}

#[test]
fn a_slip_in_a_file_of_objects_is_named() {
    let json = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}"#;
    for (name, text, cause) in [
        ("a.json", String::from(" \n"), "is empty"),
        ("a.json", format!("// The menu.\n{json}"), "JSON has no comments"),
        ("a.json", format!("```json\n{json}\n```\n"), "Markdown fence"),
        ("a.yaml", format!("{json}\n{json}\n"), "put a `---` line between"),
        ("a.yaml", format!("{MAP}green\n{MAP}black\n"), "put a `---` line between"),
    ] {
        let manifests = format!("  manifests: [{{name: a, type: yaml, path: {name}}}]\n");
        let sandbox = Sandbox::with(&format!("{PROJECT}{manifests}"));
        sandbox.write(name, text);
        sandbox.run("build").exits(2).says(cause);
    }
}

#[test]
fn an_archive_that_a_bump_left_behind_is_refused() {
    let sandbox = shop(&doors()[0], "");
    let description = CHART.replace("chart", "kettle");
    sandbox.write("chart/charts/kettle-1.0.0.tgz", archive(&[("Chart.yaml", &description)]));
    for (range, locked, rules) in [
        ("^1", "1.0.0", &[][..]),
        ("^1", "1.1.0", &["stale-subchart"]),
        ("^2", "1.0.0", &["stale-subchart"]),
    ] {
        let needs = |version| format!("dependencies: [{{name: kettle, version: {version}}}]\n");
        sandbox.write("chart/Chart.yaml", format!("{CHART}{}", needs(range)));
        sandbox.write("chart/Chart.lock", needs(locked));
        assert_eq!(findings(&sandbox).iter().map(|it| &it.0).collect::<Vec<_>>(), rules);
        assert_eq!(sandbox.run("render").code == 0, rules.is_empty());
    }
}

#[test]
fn a_second_document_is_read_or_reported() {
    let holds_a_text =
        |door: &&(_, String)| door.1.contains("given.yaml") && !door.1.contains("varFiles");
    doors().par_iter().filter(holds_a_text).for_each(|door| {
        let sandbox = shop(door, "tea: green\n---\ntea: black");
        let is_read = sandbox.run("build").exits(0).stdout.contains("<black>");
        let reported = [("ignored-document".to_owned(), "tea: black".to_owned())];
        assert_eq!(findings(&sandbox), reported[..usize::from(!is_read)], "{door:?}");
    });
}
