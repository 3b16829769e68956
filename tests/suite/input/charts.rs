//! What a chart holds and parses reaches its objects, or a finding says why not, and of what.

use serde_json::Value;

use super::values::{HELM_RELEASE, RELEASE, findings};
use super::{CHART, MAP, PROJECT};
use crate::harness::Sandbox;

const HELM: &str = "type: helm, path: chart, helm: {values: [given.yaml]}";
const HELMFILE: &str = "type: helmfile, path: helmfile.yaml";

/// `files` follow a chart with this one template.
fn shop(manifest: &str, template: &str, files: &str) -> Sandbox {
    Sandbox::with(&format!(
        "{PROJECT}  manifests: [{{name: app, {manifest}}}]\n-- chart/Chart.yaml --\n{CHART}\
         -- chart/templates/menu.yaml --\n{template}\n-- given.yaml --\n{{}}\n{files}"
    ))
}

pub(super) fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), <_>::default()));
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, format!("top/{name}"), text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// The rule of each finding, with the name that an acceptance of it is `about`.
pub(super) fn subjects(sandbox: &Sandbox) -> Vec<(String, String)> {
    let run = sandbox.run("check --format json");
    let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    let told = |finding: &Value| {
        let name = finding["message"].as_str().unwrap().split('`').nth(1).unwrap_or_default();
        (finding["rule"].as_str().unwrap().to_owned(), name.to_owned())
    };
    report["findings"].as_array().unwrap().iter().map(told).collect()
}

#[track_caller]
fn assert_subjects(sandbox: &Sandbox, wanted: &[(&str, &str)]) {
    let mut found = subjects(sandbox);
    found.sort();
    assert_eq!(found.iter().map(|it| (&*it.0, &*it.1)).collect::<Vec<_>>(), wanted);
}

fn hook(name: &str, event: &str) -> String {
    format!(
        "\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, annotations: {{helm.sh/hook: {event}}}}}"
    )
}

#[test]
fn each_finding_is_about_one_thing() {
    let template = [
        format!("{MAP}green\n  tea: black\n  leaves: 'x{{{{ .Values.crop.leaves }}}}'"),
        "\n  a: '{{ .Capabilities.APIVersions.Has \"a.example/v1\" }}'".into(),
        "\n  b: '{{ .Capabilities.APIVersions.Has \"b.example/v1\" }}'".into(),
        hook("taste", "test"),
        hook("rinse", "pre-delete"),
        hook("steep", "pre-pour"),
    ];
    let defaults =
        "-- chart/values.yaml --\ndrops: 3000000\ncrop: {leaves: 3000000, row: 1, row: 2}\n";
    assert_subjects(
        &shop(HELM, &template.concat(), defaults),
        &[
            ("dropped-hook", "ConfigMap/rinse"),
            ("dropped-hook", "ConfigMap/taste"),
            ("number-exponent", "crop.leaves"),
            ("repeated-default", "crop.row"),
            ("repeated-field", "data.tea"),
            ("undeclared-api", "a.example/v1"),
            ("undeclared-api", "b.example/v1"),
            ("unknown-hook", "ConfigMap/steep"),
        ],
    );
}

#[test]
fn fromyaml_reads_as_vars_are_read() {
    let files = format!(
        "-- teas.yaml --\nblend: 2.50\nland: NO\ncups: 2\n-- menu.j2 --\n\
         {{% macro of(key) %}}{{{{ (read_file('teas.yaml') | fromyaml)[key] }}}}{{% endmacro -%}}\n\
         {MAP}\"<{{{{ of('blend') }}}} {{{{ of('land') }}}} {{{{ ('a: 2' | fromyaml).a + 1 }}}}>\"\n"
    );
    let sandbox = shop("type: template, path: menu.j2", "", &files);
    sandbox.run("build").exits(0).prints("<2.50 NO 3>");
    assert_eq!(
        findings(&sandbox),
        ["blend: 2.50", "land: NO"].map(|it| ("ambiguous-var".into(), it.into()))
    );
}

#[test]
fn a_value_that_a_chart_or_a_helmfile_parses_is_reported_if_its_spelling_shows() {
    let teas = "-- chart/teas.yaml --\nunused: 1.10\nblend: 2.50\n";
    let parsed = "(.Files.Get \"teas.yaml\" | fromYaml).blend";
    let chart = shop(HELM, &format!("{MAP}<{{{{ {parsed} }}}}>"), teas);
    let files = format!(
        "{teas}{RELEASE}  values: [app.gotmpl]\n-- app.gotmpl --\n\
         tea: {{{{ (readFile \"chart/teas.yaml\" | fromYaml).blend | quote }}}}\n"
    );
    let helmfile = shop(HELMFILE, &format!("{MAP}<{{{{ .Values.tea }}}}>"), &files);
    for sandbox in [chart, helmfile] {
        sandbox.run("build").exits(0).prints("<2.5>");
        assert_eq!(findings(&sandbox), [("respelled-value".into(), "blend: 2.50".into())]);
    }
    let template = format!(
        "{MAP}{{{{ .Files.Get \"teas.yaml\" | quote }}}}\n  strong: '{{{{ gt {parsed} 2.0 }}}}'"
    );
    assert_subjects(&shop(HELM, &template, teas), &[]);
}

#[test]
fn a_fraction_that_stays_a_number_in_a_file_of_settings_is_not_respelled() {
    for printer in ["toYaml", "toJson", "toPrettyJson", "toToml"] {
        let sandbox = shop(HELM, &format!("{MAP}{{{{ {printer} .Values.pot | quote }}}}"), "");
        for (values, wanted) in [
            ("{heat: 1.0}", &[][..]),
            ("{heat: 1.50, milk: 0.20, steps: [0.10, 2.0]}", &[]),
            ("{heat: 1.50, version: 1.20}", &[("respelled-value", "pot.version")]),
            ("{zone: 007}", &[("respelled-value", "pot.zone")]),
        ] {
            sandbox.write("given.yaml", format!("pot: {values}\n"));
            assert_subjects(&sandbox, wanted);
        }
    }
    let sandbox = shop(HELM, &format!("{MAP}|\n    A=b\n    PYTHON={{{{ .Values.python }}}}"), "");
    sandbox.write("given.yaml", "python: 3.10\n");
    assert_subjects(&sandbox, &[("respelled-value", "python")]);
}

#[test]
fn an_upgrade_differs_only_where_an_object_does() {
    let late = format!(
        "{MAP}green\n{{{{- if .Release.IsUpgrade }}}}{}\n{{{{- end }}}}",
        hook("move", "pre-upgrade")
    );
    assert_subjects(&shop(HELM, &late, ""), &[]);
    assert_subjects(&shop(HELM, &format!("# {{{{ .Release.Revision }}}}\n{MAP}green"), ""), &[]);
    let counted = format!("{MAP}'{{{{ .Release.Revision }}}}'");
    let both = format!("{counted}\n---\n{}", counted.replace("menu", "bill"));
    assert_subjects(
        &shop(HELM, &both, ""),
        &[("upgrade-differs", "ConfigMap/bill"), ("upgrade-differs", "ConfigMap/menu")],
    );
}

#[test]
fn an_archive_of_a_local_dependency_gives_way_to_its_source_or_is_refused() {
    let description = CHART.replace("chart", "kettle");
    let needs = "dependencies: [{name: kettle, version: ^1, repository: 'file://../kettle'}]\n";
    let packed =
        archive(&[("Chart.yaml", &description), ("templates/a.yaml", &format!("{MAP}stale\n"))]);
    let skipping = format!("{RELEASE}  skipDeps: true\n");
    for (manifest, files, rebuilds) in [
        (HELM, "", false),
        ("type: flux, path: cluster", HELM_RELEASE, false),
        (HELMFILE, &skipping, false),
        (HELMFILE, RELEASE, true),
    ] {
        let sandbox = shop(manifest, "", files);
        sandbox.write("chart/Chart.yaml", format!("{CHART}{needs}"));
        sandbox.write("chart/charts/kettle-1.0.0.tgz", &packed);
        assert_subjects(&sandbox, &[]);
        sandbox.write("kettle/Chart.yaml", format!("# It boils.\n{description}"));
        sandbox.write("kettle/README.md", "New words.\n");
        sandbox.write("kettle/templates/a.yaml", format!("{MAP}stale\n"));
        assert_subjects(&sandbox, &[]);
        sandbox.write("kettle/templates/a.yaml", format!("{MAP}fresh\n"));
        if rebuilds {
            sandbox.run("build").exits(0).prints("fresh");
            sandbox.run("helmfile template --skip-deps").exits(0).prints("stale");
        }
        assert_subjects(&sandbox, &[("stale-subchart", "kettle")][..usize::from(!rebuilds)]);
    }
}

#[test]
fn a_pointer_in_an_archive_is_refused_once_a_template_uses_it() {
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
        "ab".repeat(32)
    );
    for (action, code) in [
        (".Files.Get \"cup.png\" | sha256sum", 2),
        ("(.Files.Glob \"*.png\").AsSecrets", 2),
        ("index .Files \"cup.png\" | toString | b64enc", 2),
        (".Files.Get \"note.txt\"", 0),
    ] {
        let sandbox = shop("type: helm, path: chart.tgz", "", "");
        let template = format!("{MAP}{{{{ {action} | quote }}}}\n");
        let files = [
            ("Chart.yaml", CHART),
            ("templates/a.yaml", &template),
            ("cup.png", &pointer),
            ("note.txt", "hot"),
        ];
        sandbox.write("chart.tgz", archive(&files));
        let run = sandbox.run("build").exits(code);
        assert_eq!(run.stderr.contains("`cup.png` is a Git LFS pointer"), code == 2, "{run}");
        sandbox.run("helm template chart.tgz").exits(0);
    }
}

#[test]
fn a_chart_at_the_top_of_a_project_does_not_see_the_tree() {
    let sandbox = Sandbox::with(&format!(
        "{PROJECT}  manifests: [{{name: app, type: helm, path: .}}]\n-- Chart.yaml --\n{CHART}\
         -- rendered/own.txt --\nmine\n-- templates/menu.yaml --\n\
         {MAP}'{{{{ range $name, $_ := .Files }}}}<{{{{ $name }}}}>{{{{ end }}}}'\n"
    ));
    let before = sandbox.run("build").exits(0).prints("<rendered/own.txt>").stdout;
    sandbox.run("render").exits(0);
    sandbox.run("render -o elsewhere").exits(0);
    assert_eq!(sandbox.run("build").exits(0).stdout, before);
}
