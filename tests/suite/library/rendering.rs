//! Projects, from memory and from disk.

use drench::{Environment, Manifest, Project};
use serde_json::json;

use super::{names, on_ordinary_stack, problem};
use crate::harness::{Case, Sandbox};

const PROJECT: &str = "\
apiVersion: drench/v1
kind: Project
metadata: {name: shop}
spec:
  crds: [crds.yaml]
  vars: {menu: {tea: green, cake: lemon}, zone: 007}
  environments: {prod: {vars: {menu: {tea: white}}}, dev: {}}
  manifests:
  - {name: web, type: template, path: web.yaml.j2}
";
const WEB: &str = "\
apiVersion: bakery.example/v1
kind: Mill
metadata: {name: mill}
spec:
  tea: {{ vars.menu.tea }}
  cake: {{ vars.menu.cake }}
";
const CRDS: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: mills.bakery.example}
spec: {group: bakery.example, names: {kind: Mill}, scope: Cluster}
";

fn shop(web: &str) -> Project {
    Project::from_files([("drench.yaml", PROJECT), ("web.yaml.j2", web), ("crds.yaml", CRDS)])
}

#[test]
fn memory_and_disk_give_what_the_command_writes_and_prints() {
    let sandbox = Case::named("projects", "bakery").sandbox();
    let projects =
        [Project::from_files(sandbox.snapshot("")), Project::from_path(sandbox.path(""))];
    let rendered = projects.map(|project| project.render().unwrap());
    assert!(!sandbox.path("rendered").exists());
    sandbox.run("render").exits(0);
    for rendered in rendered {
        let mut tree = std::collections::BTreeMap::new();
        for environment in rendered.environments() {
            let name = environment.name();
            let files = environment.files();
            tree.extend(files.map(|(path, text)| (format!("{name}/{path}"), text.to_owned())));
            let built = sandbox.run(&format!("build -e {name}")).exits(0).stdout;
            assert_eq!(*environment.manifest(), built.parse::<Manifest>().unwrap());
        }
        assert_eq!(tree, sandbox.snapshot("rendered"));
    }
}

#[test]
fn vars_merge_over_all_others_and_stay_data() {
    let project = shop(WEB).with_vars(&json!({"menu": {"tea": "first"}})).unwrap();
    let project = project.with_vars(&json!({"menu": {"tea": "{{ env }}\nx: y"}})).unwrap();
    let rendered = project.render().unwrap();
    let mill = &rendered.environment("prod").unwrap().manifest().resources()[0];
    let expected = json!({"tea": "{{ env }}\nx: y", "cake": "lemon"});
    assert_eq!(mill.get(&["spec"]).unwrap(), Some(expected));
    assert_eq!(problem(project.with_vars(&[1])), "vars must be a map, not a list");
}

#[test]
fn vars_are_checked_against_the_hints() {
    let hints = "vars: {ovens: {type: integer, maximum: 3}}";
    let files = [
        ("drench.yaml", PROJECT),
        ("web.yaml.j2", WEB),
        ("crds.yaml", CRDS),
        ("drench.hint.yaml", hints),
    ];
    let with_ovens = |count: u8| {
        Project::from_files(files).with_vars(&json!({"ovens": count})).unwrap().render()
    };
    with_ovens(3).unwrap();
    let error = with_ovens(4).unwrap_err().to_string();
    assert!(error.contains("ovens") && error.contains("drench.hint.yaml:1"), "{error}");
}

#[test]
fn environments_can_be_narrowed() {
    let rendered = |project: Project| {
        let rendered = project.render().unwrap();
        rendered.environments().iter().map(Environment::name).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(rendered(shop(WEB)), "prod dev");
    assert_eq!(rendered(shop(WEB).with_environments(["d*"])), "dev");
    let unknown = shop(WEB).with_environments(["prd"]).render();
    assert_eq!(problem(unknown), "no environment matches `prd`");
}

#[test]
fn warnings_come_with_the_result_and_errors_without_them() {
    let rendered = shop(WEB).render().unwrap();
    let [warning] = rendered.warnings() else { panic!("{:?}", rendered.warnings()) };
    assert_eq!((warning.file(), warning.line()), (Some("drench.yaml"), Some(6)));
    assert!(warning.to_string().contains("` is read as a string"));
    assert!(
        problem(shop(&WEB.replace("menu.cake", "menu.pie")).render())
            .starts_with("web.yaml.j2:6: ")
    );
}

#[test]
fn a_rendered_manifest_knows_the_scopes_that_the_project_declares() {
    let rendered = shop(WEB).render().unwrap();
    let manifest = rendered.environments()[0].manifest();
    assert_eq!(manifest.inject_namespace("shop").unwrap(), *manifest);
}

#[test]
fn a_plaintext_secret_is_refused_and_not_shown() {
    let secret =
        "{apiVersion: v1, kind: Secret, metadata: {name: till}, stringData: {pin: hunter2}}";
    let project = shop(secret);
    let text = format!("{project:?} {:?}", project.render());
    assert!(text.contains("allowPlaintext") && !text.contains("hunter2"), "{text}");
}

#[test]
fn a_document_that_is_given_as_a_path_is_not_shown() {
    let project = PROJECT.replace("template, path: web.yaml.j2", "kustomize, path: .");
    for pin in ["hunter2".to_owned(), "hunter2".repeat(50)] {
        let patch = format!("patches:\n- path: |\n    - op: add\n      value: {pin}\n");
        let sandbox = Sandbox::new();
        for (path, text) in
            [("drench.yaml", &*project), ("crds.yaml", CRDS), ("kustomization.yaml", &patch)]
        {
            sandbox.write(path, text);
        }
        let text = Project::from_path(sandbox.path("")).render().unwrap_err().to_string();
        assert!(text.contains("holds a line break") && !text.contains("hunter2"), "{text}");
    }
}

#[test]
fn a_project_in_memory_sees_no_disk() {
    let sandbox = Sandbox::new();
    sandbox.write("web.yaml.j2", WEB);
    let project = PROJECT.replace("web.yaml.j2", sandbox.path("web.yaml.j2").to_str().unwrap());
    let files = [("drench.yaml", project.as_str()), ("crds.yaml", CRDS)];
    assert!(problem(Project::from_files(files).render()).ends_with("does not exist"));
}

#[test]
fn deep_layers_and_endless_recursion_need_only_an_ordinary_stack() {
    on_ordinary_stack(|| {
        let layers = (0..100)
            .map(|at| (format!("{at}/kustomization.yaml"), format!("resources: [../{}]", at + 1)));
        let project = PROJECT.replace("template, path: web.yaml.j2", "kustomize, path: '0'");
        let pod = format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: deep}}, spec: {}1{}}}",
            "{a: ".repeat(250),
            "}".repeat(250)
        );
        let rest = [
            ("drench.yaml", project.as_str()),
            ("crds.yaml", CRDS),
            ("100/kustomization.yaml", "resources: [pod.yaml]"),
            ("100/pod.yaml", &pod),
        ];
        let files = layers.chain(rest.map(|(path, text)| (path.to_owned(), text.to_owned())));
        let rendered = Project::from_files(files).render().unwrap();
        assert_eq!(names(rendered.environments()[0].manifest()), "deep");

        let endless = shop("{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}");
        assert!(problem(endless.render()).ends_with("without end"));
    });
}

#[test]
fn a_missing_project_file_is_not_put_down_to_a_flag() {
    let sandbox = Sandbox::new();
    let in_memory = Project::from_files([("shop/drench.yaml", PROJECT)]);
    for (project, fix) in [
        (in_memory, "help: pass exactly one `drench.yaml`"),
        (Project::from_path(sandbox.path("")), "help: pass the path of the project file"),
    ] {
        let error = project.render().unwrap_err().to_string();
        assert!(error.contains(fix) && !error.contains("`-f`"), "{error}");
    }
}

#[test]
fn a_macro_is_indented_whatever_ends_its_lines() {
    let web = format!(
        "{{% macro more() %}}a: 1\nb: 2{{% endmacro %}}\n{WEB}  {{{{ more() | indent(2) }}}}\n"
    );
    for end in ["\n", "\r\n", "\r"] {
        let rendered = shop(&web.replace('\n', end)).render().unwrap();
        let mill = &rendered.environments()[0].manifest().resources()[0];
        assert_eq!(mill.get::<u8>(&["spec", "b"]).unwrap(), Some(2), "{end:?}");
    }
}
