//! `drench helm` against what the real program does.

use std::io::Write;
use std::process::Stdio;

use crate::harness::{Case, Goldens, Run, Sandbox};

fn cases(failing: bool) -> Vec<Case> {
    let all = Case::all("helm").into_iter();
    all.filter(|case| case.name.starts_with("error-") == failing).collect()
}

fn runs(case: &Case) -> Vec<(String, Run)> {
    let sandbox = case.sandbox();
    let run = |line: String| {
        let run = Run::of(sandbox.command(&format!("helm {line}")).env("TZ", "UTC"));
        (line, run)
    };
    case.commands("template rel chart").into_iter().map(run).collect()
}

#[test]
fn every_case_prints_the_bytes_that_helm_does() {
    let output = |(_, run)| match run {
        Run { code: 0, stdout, .. } => Ok(stdout),
        other => Err(other.to_string()),
    };
    Goldens::recorded("helm")
        .check(&cases(false), |case| runs(case).into_iter().map(output).collect());
}

#[test]
fn every_case_that_helm_refuses_fails_with_its_golden_message() {
    let message = |(line, run)| match run {
        Run { code: 1, stdout, stderr } if stdout.is_empty() => {
            Ok(format!("$ helm {line}\n{stderr}"))
        }
        other => Err(format!("{line}: {other}")),
    };
    Goldens::made_by_drench("helm-errors")
        .check(&cases(true), |case| runs(case).into_iter().map(message).collect());
}

fn chart(template: &str) -> Sandbox {
    let sandbox = Sandbox::with("-- chart/Chart.yaml --\n{name: shop, version: 1.0.0}\n");
    sandbox.write("chart/templates/a.yaml", template);
    sandbox
}

#[test]
fn templates_without_end_are_refused_at_their_line() {
    let nested =
        format!("{}{{{{ include `a` . }}}}{}", "{{ if 1 }}".repeat(190), "{{ end }}".repeat(190));
    let in_arguments =
        format!("{{{{ {}include `a` .{} }}}}", "print (".repeat(190), ")".repeat(190));
    let calls =
        |body: &str| format!("{{{{ define `a` }}}}{body}{{{{ end }}}}{{{{ include `a` . }}}}");
    let nearly_spent =
        "{{ $s := repeat 9999999 `x` }}{{ range 1277 }}{{ $_ := hasPrefix `y` $s }}{{ end }}";
    for (template, problem) in [
        (calls("{{ template `a` . }}"), "too deeply"),
        (calls(&nested), "too deeply"),
        (calls(&in_arguments), "too deeply"),
        ("{{ $t := `{{ tpl . . }}` }}{{ tpl $t $t }}".into(), "too deeply"),
        (format!("{{{{ {} }}}}", "(".repeat(100_000)), "nest more than"),
        ("{{ if 1 }}".repeat(100_000), "nest more than"),
        ("{{ until 2000000000 }}".into(), "MiB"),
        ("{{ repeat 2000000000 `a` }}".into(), "MiB"),
        (format!("{nearly_spent}{{{{ range 2000000000 }}}}{{{{ end }}}}"), "million steps"),
        ("{{ $s := repeat 1000000 `a` }}{{ range 1000 }}{{ $s }}{{ end }}".into(), "output takes"),
        (format!("{{{{ $s := repeat 1000000 `a` }}}}{{{{ print{} }}}}", " $s".repeat(9999)), "MiB"),
        ("{{ $_ := set . `self` . }}{{ . }}".into(), "holds itself"),
        (
            "{{ $l := list }}{{ range 200000 }}{{ $l = list $l }}{{ end }}{{ $l }}".into(),
            "nested more than",
        ),
    ] {
        chart(&template)
            .run("helm template chart")
            .exits(1)
            .says(problem)
            .says("templates/a.yaml:1");
    }
}

#[test]
fn a_template_may_call_itself_a_thousand_times() {
    let count = "{{ define `n` }}{{ if lt . 1000 }}{{ include `n` (add1 .) }}{{ else }}{{ . }}{{ end }}{{ end }}";
    chart(&format!("{count}n: {{{{ include `n` 1 }}}}"))
        .run("helm template chart")
        .exits(0)
        .prints("n: 1000");
}

/// A chart's archive with `count` files of `size` zeros. Gzip members join, so one serves for all.
fn archive_of_zeros(count: usize, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_ustar();
    header.set_path("shop/zeros").unwrap();
    header.set_size(size);
    header.set_cksum();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(header.as_bytes()).unwrap();
    gzip.write_all(&vec![0; size as usize]).unwrap();
    gzip.finish().unwrap().repeat(count)
}

#[test]
fn archives_that_explode_are_refused() {
    let sandbox = chart("");
    sandbox.write("large.tgz", archive_of_zeros(1, 6 << 20));
    sandbox.run("helm template large.tgz").exits(1).says("`large.tgz/zeros` is larger than 5 MiB");
    sandbox.write("chart/charts/many.tgz", archive_of_zeros(300, 1 << 20));
    sandbox
        .run("helm template chart")
        .exits(1)
        .says("`chart/charts/many.tgz` unpacks past the limit");
}

#[test]
fn a_link_to_its_own_directory_is_refused() {
    let sandbox = chart("");
    sandbox.symlink("chart/templates/up", "..");
    sandbox.run("helm template chart").exits(1).says("`templates/up/`");
}

#[test]
fn other_flags_and_remote_charts_are_refused_by_name() {
    let sandbox = chart("");
    sandbox.run("helm template chart --post-renderer x").exits(1).says("--post-renderer");
    sandbox.run("helm template oci://bakery.example/shop").exits(1).says("`oci://`");
}

#[test]
fn values_come_from_standard_input_and_the_namespace_from_the_environment() {
    let sandbox = chart("a: {{ .Values.a }} {{ .Release.Namespace }}");
    sandbox.write("input", "a: rye");
    let mut command = sandbox.command("helm template chart -f -");
    command.stdin(Stdio::from(std::fs::File::open(sandbox.path("input")).unwrap()));
    Run::of(command.env("HELM_NAMESPACE", "front")).exits(0).prints("a: rye front");
}

#[test]
fn the_stand_in_uses_real_randomness() {
    let sandbox = chart("a: {{ randAlpha 30 }}");
    let output = || sandbox.run("helm template chart").exits(0).stdout;
    assert_ne!(output(), output());
}

#[test]
#[ignore = "needs helm"]
fn an_output_directory_is_that_of_the_real_helm_however_often_it_is_written() {
    let sandbox = Case::named("helm", "flag-output-dir").sandbox();
    let arguments = "template chart --include-crds --output-dir";
    sandbox.run(&format!("helm {arguments} ours")).exits(0);
    let first = sandbox.snapshot("ours");
    sandbox.run(&format!("helm {arguments} ours")).exits(0);
    assert_eq!(sandbox.snapshot("ours"), first);
    Run::of(&mut sandbox.program("helm", &format!("{arguments} theirs"))).exits(0);
    assert_eq!(first, sandbox.snapshot("theirs"));
}
