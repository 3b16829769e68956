//! The ways in which a diff of rendered manifests misleads its reviewer. `git` has the last one.

use serde_json::json;

use super::*;

fn workload(selector: &str, labels: &str, annotations: &str, pod: &str) -> String {
    let template =
        format!("{{metadata: {{labels: {labels}, annotations: {annotations} }}, spec: {pod} }}");
    let spec = format!("spec: {{selector: {{matchLabels: {selector} }}, template: {template} }}");
    object("apps/v1", "Deployment", "web", &spec)
}

#[test]
fn ninety_chart_labels_are_one_counted_line_and_still_a_difference() {
    let objects = |version: &str| -> String {
        let label = format!("  labels: {{helm.sh/chart: shop-{version}}}");
        (0..90).map(|n| object("v1", "ConfigMap", &format!("n{n}"), &label)).collect()
    };
    let sandbox = between(&["dev"], &objects("1.0.0"), &objects("1.0.1"));
    assert_eq!(
        sandbox.run("diff").exits(1).stdout,
        "Folded: chart and version labels on 90 objects: shop-1.0.0 → shop-1.0.1 \
         (--all shows them)\n\n90 objects changed in dev, against rendered/\n"
    );
    sandbox.run("diff --all").exits(1).prints("ConfigMap shop/n89").prints("helm.sh/chart");
    sandbox.run("render --check").exits(1);
    sandbox.run("render").exits(0);
    assert!(sandbox.read("rendered/dev/app/shop/configmap_n0.yaml").contains("shop-1.0.1"));
}

#[test]
fn a_pod_label_or_checksum_restarts_pods_and_a_selector_is_never_folded() {
    let (old, new) = ("{helm.sh/chart: a-1}", "{helm.sh/chart: a-2}");
    let only_change = |old: String, new: String| {
        let sandbox = between(&["dev"], &old, &new);
        let changes = report(&sandbox, "")["changes"].clone();
        assert_eq!((list(&changes).len(), &changes[0]["folded"]), (1, &json!(false)));
        sandbox.run("diff")
    };
    let labelled = |labels| workload("{}", labels, "{}", "{}");
    only_change(labelled(old), labelled(new)).prints("shop/web · restarts pods");
    let summed = |sum| workload("{}", "{}", &format!("{{checksum/config: {sum}}}"), "{}");
    only_change(summed("abc"), summed("def")).prints("shop/web · restarts pods");
    let selecting = |labels| workload(labels, "{}", "{}", "{}");
    only_change(selecting(old), selecting(new)).prints("Dangerous").prints("a-1 → a-2");
    let watching = |labels| object("a.example/v1", "Monitor", "m", &format!("selector: {labels}"));
    only_change(watching(old), watching(new)).prints("a-1 → a-2");
}

#[test]
fn an_image_bump_in_39_of_40_clusters_is_shown_once_with_the_odd_one_out() {
    let clusters: Vec<String> = (0..40).map(|n| format!("c{n:02}")).collect();
    let running = |tag| {
        workload("{}", "{}", "{}", &format!("{{containers: [{{name: web, image: 'web:{tag}'}}]}}"))
    };
    let sandbox =
        between(&clusters, &running("v1"), &running("{{ \"v1\" if env == \"c17\" else \"v2\" }}"));
    assert_eq!(
        sandbox.run("diff").exits(1).stdout,
        "Images\n\n  ~ web v1 → v2  ← app.yaml.j2:7\n      \
         Deployment shop/web · 39 of 40 environments, not c17 (has v1) · restarts pods\n\n\
         39 objects changed in 39 of 40 environments, against rendered/ · \
         restarts the pods of 39 workloads\n"
    );
}

#[test]
fn a_new_hash_in_a_name_is_one_rename_with_the_change_of_content() {
    let sandbox = between(&["dev"], &config_map("menu-7h2", "rye"), &config_map("menu-k9c", "oat"));
    sandbox.run("diff").prints("~ ConfigMap shop/menu-7h2 → menu-k9c\n      data.value: rye → oat");
    let report = report(&sandbox, "");
    assert_eq!((list(&report["objects"]).len(), list(&report["changes"]).len()), (1, 1));

    between(&["dev"], &config_map("menu-7h2", "rye"), &config_map("menu-k9c", "rye"))
        .run("diff")
        .exits(1)
        .prints("renamed");
    between(&["dev"], &config_map("menu-eu", "rye"), &config_map("menu-us", "rye"))
        .run("diff")
        .prints("1 object added, 1 removed");
    let claim = |name| object("v1", "PersistentVolumeClaim", name, "");
    between(&["dev"], &claim("data-7h2"), &claim("data-k9c")).run("diff").prints("Dangerous");
}

#[test]
fn the_order_of_keys_is_nothing_but_that_of_lists_and_a_type_are_changes() {
    let map = |data| object("v1", "ConfigMap", "menu", data);
    let sandbox = between(&["dev"], &map("data: {a: b, c: d}"), &map("data: {c: d, a: b}"));
    sandbox.run("diff").exits(0);
    sandbox.write("rendered/dev/app/shop/configmap_menu.yaml", map("data: {c: 'd', a: b}"));
    sandbox.run("diff").exits(0).prints("No changes");

    let run = fixture("lists").run("diff").exits(1).prints("targetPort: 1 → \"1\"");
    run.prints("args reordered").prints("env reordered").prints("initContainers reordered");
}

#[test]
fn one_value_in_4000_lines_of_embedded_json_is_that_path_alone() {
    let dashboard = |limit: usize| {
        let panel = |n| json!({"title": format!("p{n}"), "max": if n == 700 { limit } else { 5 }});
        let text = format!("{:#}", json!({"panels": (0..1000).map(panel).collect::<Vec<_>>()}));
        assert!(text.lines().count() > 4000);
        object(
            "v1",
            "ConfigMap",
            "board",
            &format!("data:\n  b.json: |\n    {}", text.replace('\n', "\n    ")),
        )
    };
    assert_eq!(
        between(&["dev"], &dashboard(5), &dashboard(9)).run("diff").exits(1).stdout,
        "Changed\n\n  ~ ConfigMap shop/board\n      \
         data[\"b.json\"] » panels[700].max: 5 → 9  ← app.yaml.j2:2812\n\n\
         1 object changed in dev, against rendered/\n"
    );
}

#[test]
fn dangerous_changes_are_marked_and_come_first() {
    let dangerous = |name| {
        let report = report(&fixture(name), "");
        let changes = list(&report["changes"]);
        let count = changes.iter().take_while(|change| change["danger"].is_string()).count();
        assert!(count < changes.len() && changes[count..].iter().all(|it| it["danger"].is_null()));
        let told = changes[..count].iter().map(|change| {
            let object = &report["objects"][change["objects"][0].as_u64().unwrap() as usize];
            let id = if object["old"].is_null() { &object["new"] } else { &object["old"] };
            let what = change["path"].as_str().or(change["action"].as_str()).unwrap();
            format!("{} {}", id["kind"].as_str().unwrap(), what.split('[').next().unwrap())
        });
        told.collect::<Vec<_>>()
    };
    let found = [dangerous("dangerous"), dangerous("environments")].concat();
    for wanted in [
        "Deployment spec.selector.matchLabels.app",
        "RoleBinding roleRef.name",
        "StatefulSet spec.volumeClaimTemplates",
        "Namespace remove",
        "PersistentVolumeClaim remove",
        "CustomResourceDefinition remove",
        "Service move",
    ] {
        assert!(found.iter().any(|one| one == wanted), "{wanted} is not in {found:?}");
    }
}

#[test]
fn two_megabytes_of_changes_fit_a_comment_with_closed_fences_and_a_count() {
    const COUNT: usize = 1000;
    let objects = |word: &str| -> String {
        let script = |n| {
            let line = |at| format!("    ```{word} {n} {at} {}\n", "é".repeat(50));
            format!("data:\n  run: |\n    ````\n{}", (0..20).map(line).collect::<String>())
        };
        (0..COUNT).map(|n| object("v1", "ConfigMap", &format!("n{n}"), &script(n))).collect()
    };
    let new = objects("new");
    assert!(new.len() > 2 << 20);
    let sandbox = between(
        &["dev"],
        &(objects("old") + &object("v1", "PersistentVolumeClaim", "z", "")),
        &new,
    );
    for flags in ["", "--all"] {
        let text = sandbox.run(&format!("diff --format markdown {flags}")).exits(1).stdout;
        assert!(text.len() < 65_536 && text.starts_with("<!-- drench diff: shop -->\n"));
        assert!(text.contains("PersistentVolumeClaim shop/z"));
        let shown = text.matches("- `ConfigMap shop/").count();
        assert!(text.contains(&format!("comment: {} more changes", COUNT - shown)), "{shown}");
        assert_eq!(closed_fences(&text), text.matches("`diff\n").count());
    }
    let fiftieth = new.match_indices("---").nth(50).unwrap().0;
    sandbox.write("app.yaml.j2", format!("{}{}", &new[..fiftieth], &objects("old")[fiftieth..]));
    let text = sandbox.run("diff --format markdown").prints("comment: the lines of").stdout;
    assert!(text.len() < 65_536 && closed_fences(&text) > 5);

    sandbox.write("app.yaml.j2", new);
    assert_eq!(list(&report(&sandbox, "")["changes"]).len(), COUNT + 1);
    sandbox.run("diff --format html").prints("```new 999 19 ");
}

/// How many fenced blocks CommonMark finds. Panics if the last is open.
fn closed_fences(markdown: &str) -> usize {
    let (mut open, mut count) = (None, 0);
    for line in markdown.lines().map(str::trim) {
        let ticks = line.bytes().take_while(|b| *b == b'`').count();
        match open {
            None if ticks >= 3 => open = Some(ticks),
            Some(length) if ticks >= length && ticks == line.len() => {
                (open, count) = (None, count + 1)
            }
            _ => {}
        }
    }
    assert_eq!(open, None);
    count
}

#[test]
fn a_secret_shows_its_key_but_no_value_and_no_hash_in_any_format() {
    use base64::Engine;
    let sandbox = fixture("secrets");
    let encoded = base64::prelude::BASE64_STANDARD.encode("hunter");
    let mut hidden = vec!["hunter".to_owned(), "c0ffee".to_owned(), encoded];
    sandbox.run("render -o after").exits(0);
    for index in
        ["rendered", "after"].map(|dir| sandbox.read(&format!("{dir}/default/drench.index")))
    {
        let hashes = ["  sha256: ", "  contentHash: ", "  name: till-"];
        let found =
            index.lines().filter_map(|line| hashes.iter().find_map(|key| line.strip_prefix(key)));
        hidden.extend(found.map(|hash| hash[..10].to_owned()));
    }
    assert_eq!(hidden.len(), 3 + 2 * (4 * 2 + 1));
    for format in FORMATS {
        let run = sandbox.run(&format!("diff --all --format {format}")).exits(1).prints("data.pin");
        for text in &hidden {
            assert!(!run.stdout.contains(text) && !run.stderr.contains(text), "{text} in {format}");
        }
    }
    sandbox.write("rendered/default/app/shop/secret_safe.yaml", "code: [hunter3\n");
    assert!(!sandbox.run("diff").exits(2).says("secret_safe.yaml").stderr.contains("hunter"));
}

#[test]
fn same_different_and_failed_are_three_codes_and_a_failure_is_no_removal() {
    let sandbox = between(&["dev", "prod"], &config_map("menu", "rye"), &config_map("menu", "rye"));
    let sources = [
        (0, config_map("menu", "rye")),
        (1, config_map("menu", "oat")),
        (2, config_map("menu", "{{ vars.missing if env == 'prod' else 'oat' }}")),
    ];
    for (code, source) in sources {
        sandbox.write("app.yaml.j2", source);
        for format in FORMATS {
            let run = sandbox.run(&format!("diff --format {format}")).exits(code);
            assert_eq!(run.stdout.is_empty(), code == 2, "{run}");
        }
    }
}
