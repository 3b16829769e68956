//! `drench helmfile` against what the real program does.

use crate::harness::{Case, Goldens, Run, Sandbox};

/// What helmfile exits with in the case.
fn code(case: &Case) -> i32 {
    let codes = [("error-", 1), ("no-match-", 3)];
    codes.into_iter().find(|(prefix, _)| case.name.starts_with(prefix)).map_or(0, |(_, code)| code)
}

fn cases(failing: bool) -> Vec<Case> {
    Case::all("helmfile").into_iter().filter(|case| (code(case) != 0) == failing).collect()
}

/// The output of its runs, or their messages if they are meant to fail.
fn outcome(case: &Case, sandbox: &Sandbox, threads: &str) -> Result<String, String> {
    let run = |line: String| {
        let mut command = sandbox.command(&format!("helmfile {line}"));
        match Run::of(command.env("RAYON_NUM_THREADS", threads)) {
            run if run.code != code(case) => Err(run.to_string()),
            Run { code: 0, stdout, .. } => Ok(stdout),
            run => Ok(run.stdout + &run.stderr),
        }
    };
    case.commands("template --skip-deps").into_iter().map(run).collect()
}

#[test]
fn every_case_prints_the_bytes_that_helmfile_does_on_any_number_of_threads() {
    for threads in ["1", "4"] {
        Goldens::recorded("helmfile")
            .check(&cases(false), |case| outcome(case, &case.sandbox(), threads));
    }
}

#[test]
fn every_case_that_helmfile_refuses_fails_with_its_golden_message() {
    Goldens::made_by_drench("helmfile-errors")
        .check(&cases(true), |case| outcome(case, &case.sandbox(), "2"));
}

#[test]
fn a_helmfile_saved_on_windows_gives_the_same_bytes() {
    let case = Case::named("helmfile", "parts");
    let sandbox = case.sandbox();
    let (plain, text) =
        (outcome(&case, &sandbox, "2").unwrap(), sandbox.read("helmfile.yaml.gotmpl"));
    let text = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        sandbox.write("helmfile.yaml.gotmpl", bytes);
        assert_eq!(outcome(&case, &sandbox, "2").unwrap(), plain);
    }
}

/// A helmfile beside a chart that prints its values.
fn beside_chart(helmfile: &str) -> Sandbox {
    let sandbox = Case::named("helmfile", "parts").sandbox();
    sandbox.write("helmfile.yaml.gotmpl", helmfile);
    sandbox
}

#[test]
fn environment_variables_are_read_as_helmfile_reads_them() {
    let sandbox = beside_chart(
        "environments: {prod: {}}
---
releases:
  - name: {{ requiredEnv \"NAME\" }}-{{ .Environment.Name }}
    chart: ./show
    values: [{a: {{ env \"NAME\" }}, b: {{ expandenv \"${NAME}-$NAME\" }}}]
    env: [{name: c, value: NAME}]
",
    );
    let variables =
        [("NAME", "rye"), ("HELMFILE_ENVIRONMENT", "prod"), ("HELMFILE_NAMESPACE", "shop")];
    let run = Run::of(sandbox.command("helmfile template").envs(variables)).exits(0);
    run.prints("release: shop/rye-prod").prints(r#"{"a":"rye","b":"rye-rye","c":"rye"}"#);
}

#[test]
fn what_drench_cannot_do_fails_by_name_and_shows_no_secret() {
    let releases = [
        ("chart: 'oci://user:hunter2@registry.example/web'", "`drench vendor`"),
        ("chart: ./show, values: ['git::https://example.org/v.yaml']", "is remote"),
        ("chart: ./show, values: [{pin: 'ref+echo://hunter2'}]", "`ref+` URLs"),
        ("chart: ./show, set: [{name: pin, value: 'ref+echo://hunter2'}]", "`ref+` URLs"),
        ("chart: ./show, values: [referring.yaml]", "referring.yaml:1"),
        ("chart: ./show, secrets: [secrets.yaml]", "`secrets` is not supported"),
        ("chart: ./show, postRenderer: tidy", "`postRenderer` is not supported"),
        ("chart: ./show, dependencies: [{chart: ./show}]", "`dependencies` is not supported"),
        (
            "chart: ./show, hooks: [{events: [prepare], kubectlApply: {filename: a}}]",
            "`kubectlApply`",
        ),
    ];
    for (fields, message) in releases {
        let sandbox = beside_chart(&format!("releases: [{{name: web, {fields}}}]\n"));
        sandbox.write("referring.yaml", "pin: ref+echo://hunter2\n");
        let run = sandbox.run("helmfile template").exits(1).says(message);
        assert!(!run.stderr.contains("hunter2"), "{run}");
    }
    beside_chart("releases: []\n").run("helmfile template --validate").exits(1).says("--validate");
}

#[test]
fn cleanup_hooks_run_even_if_a_chart_fails_and_none_runs_when_they_are_disabled() {
    let sandbox = beside_chart(
        "releases:
  - name: Not_A_Name
    chart: ./show
    hooks: [{events: [cleanup], command: /bin/sh, args: [-c, 'echo done > cleaned']}]
",
    );
    let mut disabled = sandbox.command("helmfile template");
    Run::of(disabled.env("HELMFILE_DISABLE_INSECURE_FEATURES", "true"))
        .exits(1)
        .says("runs a program");
    assert!(!sandbox.path("cleaned").exists());
    sandbox.run("helmfile template").exits(1).says("cannot name a release");
    assert_eq!(sandbox.read("cleaned"), "done\n");
}

#[test]
fn no_match_can_be_allowed() {
    let sandbox = Case::named("helmfile", "no-match-selector").sandbox();
    let run = sandbox.run("helmfile -l name=other --allow-no-matching-release template").exits(0);
    assert_eq!(run.stdout, "");
}

#[test]
#[ignore = "needs helmfile, helm"]
fn an_output_directory_is_that_of_the_real_helmfile() {
    let sandbox = Case::named("helmfile", "flags").sandbox();
    let arguments = "template --skip-deps --include-crds --output-dir";
    assert_eq!(sandbox.run(&format!("helmfile {arguments} ours")).exits(0).stdout, "");
    let written = sandbox.snapshot("ours");
    assert!(
        written
            .keys()
            .any(|path| path.starts_with("helmfile-") && path.ends_with("-web/app/crds/oven.yaml"))
    );
    let mut helmfile = sandbox.program("helmfile", &format!("{arguments} theirs"));
    Run::of(helmfile.env("HOME", sandbox.path("home"))).exits(0);
    assert_eq!(written, sandbox.snapshot("theirs"));
}

#[test]
fn lines_that_end_in_a_lone_carriage_return_are_named_as_the_cause() {
    let sandbox =
        Sandbox::with("-- app/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}");
    let run = |text: &str| {
        sandbox.write("helmfile.yaml", text);
        sandbox.run("helmfile template --skip-deps")
    };
    let releases = "releases:\r- {name: a, chart: ./app}\r";
    let fix = "save the file with LF or CRLF line endings";
    run(&format!("# Apps\r{releases}")).exits(1).says("end in carriage returns").says(fix);
    run(&format!("environments: {{default: {{}}}}\r---\r{releases}")).exits(0).says(fix);
    assert!(!run(releases).exits(0).stderr.contains(fix));
    assert!(!run("# Apps\r\n").exits(1).stderr.contains(fix));
}
