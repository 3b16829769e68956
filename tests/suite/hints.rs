//! Hints, case by case. The wording of their errors is in `golden/projects/hints-*`.

use serde_json::{Value, json};

use crate::harness::Sandbox;

fn project(hints: &str, environments: &Value, manifest: &str) -> Sandbox {
    Sandbox::with(&format!(
        "-- drench.yaml --\napiVersion: drench/v1\nkind: Project\nmetadata: {{name: p}}\nspec:\n  \
         environments: {environments}\n  manifests: [{{name: m, {manifest}}}]\n{hints}\n"
    ))
}

/// Asserts that a var with this hint takes each `good` value, and no `bad` one.
#[track_caller]
fn judges(hint: &str, good: Value, bad: Value) {
    let hints = format!("-- drench.hint.yaml --\nvars: {{v: {hint}}}");
    let environment = |value| json!({"vars": {"v": value}});
    let run = |values: &[Value]| {
        let all = values
            .iter()
            .enumerate()
            .map(|(at, value)| (format!("e{at}"), environment(value.clone())));
        project(&hints, &all.collect(), "type: kustomize, path: m").run("vars")
    };
    run(good.as_array().unwrap()).exits(0);
    let bad = bad.as_array().unwrap();
    let run = run(bad).exits(2);
    for (at, value) in bad.iter().enumerate() {
        assert!(run.stderr.contains(&format!("environment `e{at}`")), "{hint} takes {value}");
    }
}

#[track_caller]
fn format_judges(format: &str, good: &[&str], bad: &[&str]) {
    judges(
        &format!("{{type: string, format: {format}, required: true}}"),
        json!(good),
        json!([""]),
    );
    // An optional var may be empty.
    let good = [good, &[""]].concat();
    judges(&format!("{{type: string, format: {format}}}"), json!(good), json!(bad));
}

#[test]
fn each_type_takes_only_its_own_values() {
    judges("{type: string}", json!(["a", "", "1"]), json!([1, true, null, [], {}]));
    judges("{type: slice}", json!([[], [1, "a"]]), json!(["a", "", {}, null]));
    judges("{type: map}", json!([{}, {"a": 1}]), json!(["a", [], null, false]));
    judges("{type: integer}", json!([0, -3, u64::MAX]), json!([1.5, "1", true]));
    judges("{type: number}", json!([0, 1.5]), json!(["1.5", null]));
    judges("{type: boolean}", json!([true, false]), json!(["true", 0, ""]));
}

#[test]
fn bounds_include_their_ends() {
    judges("{type: integer, minimum: 1, maximum: 0x14}", json!([1, 20]), json!([0, 21]));
    judges(
        "{type: number, minimum: -0.50, maximum: 1e2}",
        json!([-0.5, 100]),
        json!([-0.6, 100.5]),
    );
}

#[test]
fn enums_patterns_and_schemas_hold_for_empty_values_too() {
    judges(
        "{type: string, enum: [a, '1', 1.10]}",
        json!(["a", "1", "1.10"]),
        json!(["A", "", "1.1"]),
    );
    judges("{type: boolean, enum: [true]}", json!([true]), json!([false]));
    judges("{type: string, pattern: 'b+'}", json!(["abba"]), json!(["a", ""]));
    judges("{type: string, pattern: '^b$'}", json!(["b"]), json!(["ab", "b\n"]));
    judges("{type: slice, schema: {minItems: 1}}", json!([[1]]), json!([[]]));
    judges("{type: map, schema: {required: [a]}}", json!([{"a": 1}]), json!([{}, {"b": 1}]));
    judges(
        "{type: map, schema: {additionalProperties: {$ref: '#'}, type: object}}",
        json!([{"a": {"b": {}}}]),
        json!([{"a/~": {"": {"007": 1}}}]),
    );
}

#[test]
fn hostname() {
    let (longest, too_long) = ("a".repeat(63), "a".repeat(64));
    let good = ["localhost", "A-1.example", "xn--a.ab--c", "1.2", &longest];
    let bad = ["-a", "a-", "a..b", "a.", "a_b", "*.a", "é.example", "a:80", "a\n", &too_long];
    format_judges("hostname", &good, &bad);
}

#[test]
fn url() {
    let good = [
        "https://a.example",
        "s3://b/k?x=[1]#f",
        "http://u:p@[::1]:80/",
        "file:///a",
        "mailto:a@b.c",
    ];
    let bad =
        ["a.example", "/path", "://a", "1a://b", "http://a b", "http://a:port", "http://a/\n"];
    format_judges("url", &good, &bad);
}

#[test]
fn email() {
    format_judges("email", &["a.b+c%d@e-f.example"], &["a", "a@b", "a@b.c", "a b@c.de", "@a.bc"]);
}

#[test]
fn ip_and_cidr() {
    format_judges(
        "ip",
        &["192.0.2.1", "::1", "::ffff:192.0.2.1"],
        &["192.0.2", "192.0.2.01", "192.0.2.256", "::1/128"],
    );
    let bad = ["192.0.2.0", "192.0.2.0/33", "::/129", "::/+1", "::/", "a/8"];
    format_judges("cidr", &["192.0.2.1/24", "0.0.0.0/0", "2001:db8::/128"], &bad);
}

#[test]
fn uuid() {
    let good = ["123e4567-E89B-02d3-0456-426614174000"];
    format_judges(
        "uuid",
        &good,
        &[&good[0].replace('-', ""), &good[0][1..], &good[0].replace('E', "g")],
    );
}

#[test]
fn semver() {
    let bad = ["1.2", "1.2.3.4", "V1.2.3", "1.2.3-", "1.2.3+", "1.2.x", "latest"];
    format_judges("semver", &["1.2.3", "v10.0.0-rc.1+build-5"], &bad);
}

#[test]
fn datetime() {
    let bad = ["2030-01-31", "2030-01-31 09:00:00Z", "2030-01-31T09:00:00", "2030-02-30T09:00:00Z"];
    format_judges("datetime", &["2030-01-31T09:00:00Z", "2028-02-29T09:00:00.5+09:00"], &bad);
}

#[test]
fn a_schema_that_refers_only_to_itself_ends() {
    judges("{type: string, schema: {$ref: '#', minLength: 1}}", json!(["a"]), json!([""]));
}

#[test]
fn a_manifest_that_is_not_selected_is_not_checked() {
    let hints = "-- m/drench.hint.yaml --\nvars: {v: {type: string, required: true}}";
    let sandbox =
        project(hints, &json!({}), "type: kustomize, path: m}, {name: n, type: kustomize, path: n");
    sandbox.run("vars -m n").exits(0);
    sandbox.run("vars").exits(2).says("`v` is required").says("manifest `m`");
}

#[test]
fn a_bad_file_behind_an_expression_is_told_once() {
    let hints = "-- m/drench.hint.yaml --\nvars: {v: {type: text}}";
    let sandbox =
        project(hints, &json!({"a": {}, "b": {}}), "type: kustomize, path: \"{{ 'm' }}\"");
    let run =
        sandbox.run("build").exits(2).says("m/drench.hint.yaml:1:").says("environments `a`, `b`");
    assert_eq!(run.stderr.matches("error:").count(), 1);
}

#[test]
fn a_failing_expression_hides_no_violation() {
    let hints = "-- drench.hint.yaml --\nvars: {n: {type: integer, required: true}, s: {type: string}, t: {type: integer}}";
    let environments = json!({"a": {"vars": {"s": 1, "t": "{{ vars.n + 1 }}"}}});
    let run = project(hints, &environments, "type: kustomize, path: m").run("build").exits(2);
    let run = run.says("`n` is required").says("`s` must be a string").says("`vars.n`");
    assert_eq!(run.stderr.matches("error:").count(), 3);
}

#[test]
fn a_template_sees_the_defaults_beside_its_file_or_glob() {
    let files = "-- m/drench.hint.yaml --\nvars: {v: {type: string, default: '007'}}\n-- m/a.j2 --\n\
                 apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  v: {{ vars.v }}";
    for path in ["m", "m/", "m/a.j2", "m/*.j2", "m/**/a.j2"] {
        let sandbox = project(files, &json!({}), &format!("type: template, path: '{path}'"));
        sandbox.run("build").exits(0).prints("  v: \"007\"\n");
    }
}
