//! The project language, on the shop example and on what a transcript cannot show.

use crate::harness::{Case, Sandbox};

const PROJECT: &str =
    "-- drench.yaml --\napiVersion: drench/v1\nkind: Project\nmetadata: {name: test}\nspec:\n";

#[test]
fn the_shop_has_the_replicas_that_each_environment_asks_for() {
    let shop = Case::named("projects", "shop").sandbox();
    shop.run("render").exits(0);
    for (environment, web, workers) in [("dev", 1, 1), ("prod-eu", 6, 5), ("prod-us", 4, 3)] {
        for (file, count) in [
            ("web/shop/deployment.apps_web", web),
            ("worker/shop/deployment.apps_worker-orders", workers),
        ] {
            let text = shop.read(&format!("rendered/{environment}/{file}.yaml"));
            assert!(text.contains(&format!("\n  replicas: {count}\n")), "{environment}: {text}");
        }
    }
    assert!(!shop.path("rendered/prod").exists());
}

#[test]
fn one_thread_gives_what_many_give() {
    for name in
        ["overlay-stack", "post-build", "template-filters", "error-template", "error-overlay"]
    {
        let case = Case::named("projects", name);
        for arguments in case.commands("build") {
            let sandbox = case.sandbox();
            let run = |threads| {
                sandbox.command(&arguments).env("RAYON_NUM_THREADS", threads).output().unwrap()
            };
            assert_eq!(run("1"), run("8"), "{name}");
        }
    }
}

#[test]
fn a_recursive_manifest_does_not_read_the_tree() {
    let sandbox = Sandbox::with(&format!(
        "{PROJECT}  manifests: [{{name: all, type: yaml, path: ., yaml: {{recursive: true}}}}]\n\
         -- a/b.yaml --\n{{apiVersion: v1, kind: Namespace, metadata: {{name: shop}}}}\n"
    ));
    sandbox.run("render").exits(0);
    sandbox.run("render --check").exits(0);
}

#[test]
fn a_template_with_windows_line_endings_gives_the_same_objects() {
    let case = Case::named("projects", "template-values");
    let (clean, windows) = (case.sandbox(), case.sandbox());
    for file in ["app.yaml.j2", "drench.yaml"] {
        windows.write(file, format!("\u{feff}{}", clean.read(file).replace('\n', "\r\n")));
    }
    assert_eq!(windows.run("build"), clean.run("build").exits(0));
}

#[test]
fn a_secret_can_be_allowed_under_each_environments_own_name() {
    let sandbox = Sandbox::with(&format!(
        "{PROJECT}  secrets: {{allowPlaintext: ['{{{{ env }}}}/till']}}\n  environments: {{dev: {{}}, prod: {{}}}}\n  \
         manifests: [{{name: till, type: yaml, path: till.yaml}}]\n-- till.yaml --\n\
         {{apiVersion: v1, kind: Secret, metadata: {{name: till, namespace: dev}}, stringData: {{a: b}}}}\n"
    ));
    sandbox.run("build -e dev").exits(0);
    sandbox.run("build -e prod").exits(2).says("dev/till");
}
