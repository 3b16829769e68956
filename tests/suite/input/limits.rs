//! Past each limit, drench refuses in words, and well within a cap on memory and processor time.

use std::fs::File;
use std::io::Write;

use flate2::write::GzEncoder;
use rayon::prelude::*;

use super::{CHART, MAP, PROJECT};
use crate::harness::{Run, Sandbox};

/// The caps end a runaway; nothing is timed. Threads and their stacks count as memory.
fn capped(sandbox: &Sandbox, arguments: &str) -> Run {
    let mut shell = sandbox.program("sh", "-c");
    let memory = if cfg!(target_os = "linux") { "ulimit -v 3000000;" } else { "" };
    shell.arg(format!("{memory} ulimit -t 120; exec \"$0\" {arguments}"));
    Run::of(shell.arg(env!("CARGO_BIN_EXE_drench")).env("RAYON_NUM_THREADS", "2"))
}

fn project(kind: &str, path: &str, files: &str) -> Sandbox {
    Sandbox::with(&format!(
        "{PROJECT}  manifests: [{{name: m, type: {kind}, path: {path}}}]\n{files}"
    ))
}

/// `FILL` stands for a long run of the text after it.
fn refuses(cases: &[(&str, &str)], sandbox: impl Fn(&str) -> Sandbox + Sync) {
    cases.par_iter().for_each(|(text, message)| {
        let text = match text.split_once("FILL") {
            Some((start, rest)) => start.to_owned() + &rest.repeat(30_000),
            None => (*text).to_owned(),
        };
        capped(&sandbox(&text), "build").exits(2).says(message).says(" --> ");
    });
}

/// `count` lines, each with `N` for its number and `M` for the one before.
fn chain(count: usize, line: &str) -> String {
    (1..=count)
        .map(|n| line.replace('N', &n.to_string()).replace('M', &(n - 1).to_string()))
        .collect()
}

#[test]
fn yaml_is_limited_in_size_depth_and_aliases() {
    let laughs = "a0: &a0 [x]\n".to_owned() + &chain(40, "aN: &aN [*aM, *aM]\n");
    let stairs = "a0: &a0 [x]\n".to_owned() + &chain(300, "aN: &aN [*aM]\n");
    let cases = [
        ("FILL[", "more than 256 levels"),
        ("FILL- ", "more than 256 levels"),
        (&stairs, "more than 256 levels"),
        (&laughs, "aliases expand"),
    ];
    refuses(&cases, |text| project("yaml", "a.yaml", &format!("-- a.yaml --\n{text}")));

    let sandbox = project("yaml", "a.yaml", "");
    File::create(sandbox.path("a.yaml")).unwrap().set_len((256 << 20) + 1).unwrap();
    capped(&sandbox, "build").exits(2).says("the limit is 256 MiB");
}

#[test]
fn a_merge_key_with_many_sources_takes_linear_time() {
    let text =
        format!("-- a.yaml --\n{MAP}a\nb: &b {{a: 1}}\nc: {{<<: [{}]}}", "*b,".repeat(100_000));
    capped(&project("yaml", "a.yaml", &text), "build").exits(0).prints("c:\n  a: 1\n");
}

#[test]
fn templates_are_limited_in_steps_and_in_what_they_make() {
    let grown = |start: &str, step: &str, end: &str| {
        format!(
            "{{% set n = namespace(v={start}) %}}{{% for _ in range(60) %}}{{% set n.v = {step} %}}\
             {{% endfor %}}{{{{ n.v | {end} }}}}"
        )
    };
    let steps = "more than 10 million steps";
    let cases = [
        (&*grown("'x'", "n.v + n.v", "length"), steps),
        (&grown("'xx'", "n.v | replace('x', n.v)", "length"), steps),
        (&grown("'x'", "[n.v, n.v]", "tojson"), steps),
        (&grown("'x' * 10000", "[n.v, n.v]", "tojson").replace("60", "12"), "more than 16 MiB"),
        ("{{ 'x' * 9999999999 }}", steps),
        ("{{ 'x' | indent(9999999999) }}", steps),
        ("{{ (['x' * 1000000] * 90000) | join }}", steps),
        ("{{ range(9999999999) | list }}", "too many elements"),
        ("{% include 't.j2' %}", "without end"),
        ("{{ FILL(", "more than 20000 characters"),
        ("{{ 1FILL + a", "more than 20000 characters"),
    ];
    refuses(&cases, |text| project("template", "t.j2", &format!("-- t.j2 --\n{text}")));
}

#[test]
fn vars_that_are_made_of_each_other_are_limited() {
    let cases = [("    aN: ['{{ vars.aM }}', '{{ vars.aM }}']\n", "more than 16 MiB")];
    refuses(&cases, |line| {
        let vars = format!("  vars:\n    a0: {}\n{}", "x".repeat(100_000), chain(60, line));
        project("yaml", "a.yaml", &format!("{vars}-- a.yaml --\n{MAP}a"))
    });
}

#[test]
fn go_templates_are_limited_in_steps_and_in_what_they_make() {
    let grown = |start: &str, step: &str, end: &str| {
        format!(
            "{{{{ $v := {start} }}}}{{{{ range 60 }}}}{{{{ $v = {step} }}}}{{{{ end }}}}{{{{ {end} }}}}"
        )
    };
    let (large, steps) = ("128 MiB", "more than 50 million steps");
    let nearly_spent =
        "{{ $s := repeat 9999999 `x` }}{{ range 1277 }}{{ $_ := hasPrefix `y` $s }}{{ end }}";
    let twins = |function: &str| {
        let grow = "{{ $v = dict `a` $v `b` $v }}{{ $w = dict `a` $w `b` $w }}";
        let start = "{{ $v := dict }}{{ $w := dict }}{{ range 60 }}";
        format!("{nearly_spent}{start}{grow}{{{{ end }}}}{{{{ {function} $v $w }}}}")
    };
    let idle =
        format!("{{{{ range 999999 }}}}{{{{ continue }}}}{}{{{{ end }}}}", "{{ 1 }}".repeat(999));
    let cases = [
        (&*grown("`x`", "cat $v $v", "len $v"), large),
        (&grown("`xx`", "replace `x` $v $v", "len $v"), large),
        (&twins("deepEqual"), steps),
        (&twins("merge"), steps),
        ("{{ repeat 9999999999 `x` }}", large),
        ("{{ until 2000000000 }}", large),
        ("{{ seq 2000000000 }}", large),
        ("{{ indent 2000000000 `x` }}", large),
        ("{{ repeat 70000000 `1` | fromYaml }}", "2 GiB"),
        (&idle, steps),
        (&nearly_spent.repeat(2), steps),
        (&format!("{nearly_spent}{{{{ bcrypt `a` }}}}"), steps),
        (&format!("{nearly_spent}{{{{ genCA `a` 1 }}}}"), steps),
        (&format!("{nearly_spent}{{{{ genPrivateKey `rsa` }}}}"), steps),
        ("{{ define `a` }}{{ include `a` . }}{{ end }}{{ include `a` . }}", "too deeply"),
        ("{{ $d := dict `t` `{{ tpl .t . }}` }}{{ tpl $d.t $d }}", "too deeply"),
        ("{{ $d := dict }}{{ $_ := set $d `d` $d }}{{ toYaml $d }}", "holds itself"),
        ("{{ FILL(", "200"),
    ];
    refuses(&cases, |text| {
        project(
            "helm",
            "c",
            &format!("-- c/Chart.yaml --\n{CHART}-- c/templates/t.yaml --\n{text}"),
        )
    });
}

#[test]
fn bases_that_multiply_are_limited() {
    let layers = chain(
        20,
        "-- kN/kustomization.yaml --\nresources: [a, b]\n\
         -- kN/a/kustomization.yaml --\n{namePrefix: a, resources: [../../kM]}\n\
         -- kN/b/kustomization.yaml --\n{namePrefix: b, resources: [../../kM]}\n",
    );
    let large = format!("resources: [a.yaml]\n-- k0/a.yaml --\n{MAP}{}", "x".repeat(1 << 14));
    let cases = [(&*large, "more than 512 MiB of objects"), ("resources: []", "a million")];
    refuses(&cases, |base| {
        project("kustomize", "k20", &format!("{layers}-- k0/kustomization.yaml --\n{base}"))
    });
}

#[test]
fn a_run_is_limited_in_what_it_prints() {
    let crd = format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: a}}, a: {}}}",
        "x".repeat(2 << 20)
    );
    let environments = chain(2100, "    eN: {}\n");
    let sandbox =
        project("yaml", "a.yaml", &format!("  environments:\n{environments}-- a.yaml --\n{crd}"));
    capped(&sandbox, "render").exits(2).says("4 GiB of YAML").says("--shard");
    assert!(!sandbox.path("rendered").exists());
}

#[test]
fn a_charts_archive_is_limited_in_what_it_unpacks_to() {
    let gzipped = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let member = |name: &str, size: usize| {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(size as u64);
        header.set_cksum();
        gzipped(header.as_bytes())
    };
    let megabyte = [member("c/a", 1 << 20), gzipped(&vec![0; 1 << 20])].concat();
    for (archive, message) in [
        (megabyte.repeat(5000), "unpacks past the limit"),
        (member("c/a", 6 << 30), "larger than 5 MiB"),
        (member("c/../../a", 0), "outside the chart's directory"),
    ] {
        let sandbox = project("helm", "c.tgz", "");
        sandbox.write("c.tgz", archive);
        capped(&sandbox, "build").exits(2).says(message);
    }
}

#[test]
fn thousands_of_findings_in_one_file_take_linear_time() {
    let vars = chain(10_000, "aN: yes\n");
    let files = format!(
        "  environments: {{a: {{varFiles: [v.yaml]}}}}\n-- v.yaml --\n{vars}-- a.yaml --\n{MAP}a"
    );
    let run = capped(&project("yaml", "a.yaml", &files), "check --format json").exits(0);
    assert_eq!(run.stdout.matches("not as a boolean").count(), 10_000);
}
