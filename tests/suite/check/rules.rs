//! The CEL of policies.

use serde_json::json;

use super::{findings, project};

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {app: web, app.kubernetes.io/part-of: shop}
  annotations:
spec:
  priority: 2
  hostNetwork: false
  containers:
    - {name: web, image: registry.example/web:1, resources: {limits: {cpu: 0.5, memory: 1Gi}}}
    - {name: log, image: registry.example/log:1, args: [a, b]}
";

/// What `check` says of each rule; "" for nothing.
fn outcomes<S: AsRef<str>>(rules: &[S]) -> Vec<String> {
    let policy = |(at, rule): (usize, &S)| json!({"name": format!("p{at}"), "rule": rule.as_ref()});
    let policies: serde_json::Value = rules.iter().enumerate().map(policy).collect();
    let spec = format!(
        "  vars: {{most: 3, zone: '007', teams: [web], none: null}}\n  policies: {policies}\n"
    );
    let findings = findings(&project(&spec, POD), "");
    let said = |at| findings.iter().find(|one| one["rule"] == format!("policy/p{at}"));
    let message = |at| said(at).map_or("", |one| one["message"].as_str().unwrap()).to_owned();
    (0..rules.len()).map(message).collect()
}

#[test]
fn true_rules_pass_and_their_opposites_fail() {
    let truths = [
        "object.spec.priority + 1 == vars.most && object.spec.priority - 3 < 0",
        "!object.spec.hostNetwork && env == 'default' && vars.zone == '007' && vars.none == null",
        "has(object.metadata.labels) && !has(object.metadata.annotations) && size(object.metadata) == 2",
        "object.metadata.labels['app.kubernetes.io/part-of'] == 'shop'",
        "'app' in object.metadata.labels && !('tier' in object.metadata.labels)",
        "object.metadata.labels.app in vars.teams",
        "object.metadata.labels.map(key, key) == ['app', 'app.kubernetes.io/part-of']",
        "object.spec.containers[0].resources == {'limits': {'memory': '1Gi', 'cpu': 0.5}}",
        "{'cpu': 0.5, 'memory': '1Gi'} == object.spec.containers[0].resources.limits",
        "object.spec.containers[0] != object.spec.containers[1]",
        "object.spec.containers[0].resources.limits in [{'cpu': 0.5, 'memory': '1Gi'}]",
        "object.spec.?containers == object.spec.?containers",
        "object.spec.?nodeName.orValue('any') == 'any' && object.?spec.priority.value() == 2",
        "object.spec.containers.all(c, c.image.startsWith('registry.example/'))",
        "object.spec.containers.exists_one(c, has(c.args) && c.args.join('+') == 'a+b')",
        "object.spec.containers.filter(c, c.?resources.hasValue()).map(c, c.name) == ['web']",
        "(object.spec.containers + object.spec.?initContainers.orValue([])).size() == 2",
        r"object.spec.containers[0].image.matches('^[\\w-.]+/web:\\d+$') && !matches('é', r'\w')",
        "'a-b-c'.replace('-', '') == 'abc' && 'a-b-c'.replace('-', '', 1) == 'ab-c'",
        "'A,b'.lowerAscii().split(',') == ['a', 'b'] && '%d!'.format([1]) == '1!'",
        "quantity(object.spec.containers[0].resources.limits.cpu) == quantity('500m')",
        "quantity('1Gi').isGreaterThan(quantity('1G')) && quantity(1).isLessThan(quantity('2'))",
        "quantity('1k').compareTo(quantity('1Ki')) == -1 && isQuantity('1m') && !isQuantity('1x')",
        "duration('1h30m') > duration('89m') && duration('1.5m').getSeconds() == 90 && duration('0') < duration('1ns')",
        "timestamp('2026-01-01T00:30:00+01:00') + duration('30m') == timestamp('2026-01-01T00:00:00Z')",
        "timestamp('2026-07-01T23:00:00Z').getHours('Europe/Paris') == 1",
        "sets.contains([1, 2], [2]) && !sets.contains([1], [1, 2])",
        "sets.intersects([1, 2], [2, 3]) && !sets.intersects([1], [])",
        "sets.equivalent([1, 2, 2], [2, 1]) && !sets.equivalent([1, 2], [1])",
        "cel.bind(pod, object.spec, pod.containers.size() == pod.priority)",
        "object.spec.?priority.optMap(p, p * 2) == optional.of(4)",
        "type(object.spec) == map && type(object.spec.priority) == int",
        "object.spec.absent == 1 || true",
    ];
    for (rule, outcome) in truths.iter().zip(outcomes(&truths)) {
        assert_eq!(outcome, "", "{rule}");
    }
    for (rule, outcome) in truths.iter().zip(outcomes(&truths.map(|rule| format!("!({rule})")))) {
        assert!(outcome.ends_with("the rule gives false"), "{rule}: {outcome}");
    }
}

#[test]
fn a_rule_that_would_not_end_is_stopped() {
    let hundred = format!("[{}]", ["1"; 100].join(","));
    // A long start spends the steps in few turns, which keeps this quick.
    let start = "x".repeat(10_000);
    let doubled =
        |step: &str| format!("['{start}']{}.size() > 0", format!(".map(a, {step})").repeat(40));
    let rules = [
        format!(
            "cel.bind(l, {hundred}, l.all(a, l.all(b, l.all(c, l.all(d, l.all(e, l.size() > 0))))))"
        ),
        doubled("a + a"),
        doubled("a + a") + " || true",
        doubled("[a, a]"),
        doubled("{1: a, 2: a}"),
        doubled("a.replace('', a)"),
        doubled("a.split('').join(a)"),
    ];
    for (rule, outcome) in rules.iter().zip(outcomes(&rules)) {
        assert!(outcome.contains("more than 1000000 steps"), "{rule}: {outcome}");
    }
}

#[test]
fn a_malformed_rule_is_an_error() {
    let rules = [
        String::new(),
        "(".repeat(5000),
        format!("{}true{}", "(".repeat(200), ")".repeat(200)),
        format!("1{} > 0", " + 1".repeat(5000)),
        format!("object{}", ".a".repeat(5000)),
        "'é' == 'é' && é".into(),
        r"'\u12' == ''".into(),
        "99999999999999999999 > 0".into(),
        "Pod{name: 1}".into(),
        "has(object)".into(),
        "[1].all(1, true)".into(),
        "{'a': 1}.all(k, v, true)".into(),
        "cel.bind(1, 2, true)".into(),
        "'é'.substring(5) == ''".into(),
        "'%.999999999f'.format([1.0]) == ''".into(),
        "-(-9223372036854775807 - 1) > 0".into(),
        "duration('1h30') > duration('0')".into(),
        "duration('1d') > duration('0')".into(),
        "duration('99999999999h') + duration('99999999999h') > duration('0')".into(),
        "timestamp('9999-12-31T23:59:59Z') + duration('1s') > timestamp(0)".into(),
        "timestamp('noon').getHours() > 0".into(),
        "timestamp(0).getHours('Nowhere/Land') > 0".into(),
        "size() > 0".into(),
        "'a'.replace(1) == ''".into(),
    ];
    for (rule, outcome) in rules.iter().zip(outcomes(&rules)) {
        assert!(!outcome.is_empty() && !outcome.contains("gives false"), "{rule}: {outcome}");
    }
}
