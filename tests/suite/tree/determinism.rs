//! Same inputs, same bytes.

use std::os::unix::fs::MetadataExt;

use super::*;
use crate::harness::Case;

fn bakery() -> Sandbox {
    Case::named("projects", "bakery").sandbox()
}

#[test]
fn directory_time_zone_locale_variables_and_threads_change_no_byte() {
    let reference = bakery();
    reference.run("render").exits(0);
    assert_eq!(paths(&reference, "rendered").len(), 9);
    for (name, value) in [
        ("TZ", "Pacific/Kiritimati"),
        ("LC_ALL", "tr_TR.UTF-8"),
        ("HOME", "/nowhere"),
        ("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL", "on"),
        ("RAYON_NUM_THREADS", "1"),
        ("RAYON_NUM_THREADS", "16"),
    ] {
        let sandbox = Sandbox::new();
        for (path, text) in bakery().snapshot("") {
            sandbox.write(&format!("other place/é/{path}"), text);
        }
        Run::of(sandbox.command("render -f 'other place/é'").env(name, value)).exits(0);
        assert_eq!(sandbox.snapshot("other place/é/rendered"), reference.snapshot("rendered"));
    }
}

#[test]
fn a_run_from_a_subdirectory_keeps_the_same_tree() {
    let sandbox = rendered_shop();
    let run = Run::of(sandbox.command("render").current_dir(sandbox.path("web")));
    run.exits(0).prints("no changes");
    assert!(!sandbox.path("web/rendered").exists());
}

/// Overlays that each change one shared base in their own way.
fn fleet() -> (Sandbox, Vec<String>) {
    let sandbox = bakery();
    let names: Vec<String> = (0..8).map(|number| format!("site{number}")).collect();
    for (number, name) in names.iter().enumerate() {
        let own = match number % 4 {
            0 => String::new(),
            1 => format!("namePrefix: {name}-\nreplicas: [{{name: web, count: {number}}}]\n"),
            2 => "components: [../../components/high-availability]\n".to_owned(),
            _ => format!(
                "configMapGenerator: [{{name: menu, behavior: merge, literals: [A={name}]}}]\n"
            ),
        };
        let text = format!("resources: [../../base]\nnamespace: {name}\n{own}");
        sandbox.write(&format!("overlays/{name}/kustomization.yaml"), text);
    }
    let environments: Vec<&str> = names.iter().map(String::as_str).collect();
    let manifest = "{name: shop, type: kustomize, path: 'overlays/{{ env }}'}";
    sandbox.write("drench.yaml", project(&environments, &[manifest]));
    (sandbox, names)
}

#[test]
fn environments_that_share_a_base_equal_each_rendered_alone() {
    let (sandbox, names) = fleet();
    Run::of(sandbox.command("render -o shared").env("RAYON_NUM_THREADS", "8")).exits(0);
    for name in &names {
        let mut alone = sandbox.command(&format!("render -o alone -e {name}"));
        Run::of(alone.env("RAYON_NUM_THREADS", "1")).exits(0);
    }
    assert_eq!(paths(&sandbox, "shared").len(), 34);
    assert_eq!(sandbox.snapshot("shared"), sandbox.snapshot("alone"));
}

#[test]
fn errors_come_in_the_same_order_with_any_number_of_threads() {
    let (sandbox, names) = fleet();
    for name in &names[2..] {
        edit(&sandbox, &format!("overlays/{name}/kustomization.yaml"), "../../base", name);
    }
    let run = |threads| Run::of(sandbox.command("render").env("RAYON_NUM_THREADS", threads));
    let alone = run("1").exits(2);
    assert_eq!(alone.stderr.matches("error: ").count(), 6);
    assert_eq!(run("8"), alone);
}

#[test]
fn a_second_render_touches_no_file() {
    let sandbox = rendered_shop();
    let long_ago = std::time::SystemTime::UNIX_EPOCH;
    let entries = || walkdir::WalkDir::new(sandbox.path("rendered")).into_iter().flatten();
    entries().for_each(|entry| {
        std::fs::File::open(entry.path()).unwrap().set_modified(long_ago).unwrap();
    });
    sandbox.run("render").exits(0).prints("Rendered 6 objects in 2 environments: no changes\n");
    let times: Vec<i64> = entries().map(|entry| entry.path().metadata().unwrap().mtime()).collect();
    assert_eq!(times, [0; 19]);
}

#[test]
fn a_change_to_one_object_leaves_the_other_files_alone() {
    let sandbox = rendered_shop();
    let hours = sandbox.path("rendered/dev/web/shop/configmap_hours.yaml");
    let inode = hours.metadata().unwrap().ino();
    edit(&sandbox, "web/objects.yaml", "rye", "spelt");
    sandbox.run("render").exits(0).prints(": 2 changed\n");
    assert_eq!(hours.metadata().unwrap().ino(), inode);
}

#[test]
fn comments_key_order_and_quotes_in_the_sources_change_nothing() {
    let sandbox = rendered_shop();
    for path in ["drench.yaml", "web/kustomization.yaml", "web/objects.yaml"] {
        sandbox.write(path, format!("# Moves every line down.\n\n{}", sandbox.read(path)));
    }
    edit(&sandbox, "web/objects.yaml", "value: rye", "value: 'rye' # The best.");
    edit(
        &sandbox,
        "web/objects.yaml",
        "name: menu, namespace: shop",
        "namespace: shop, name: menu",
    );
    sandbox.run("render --check").exits(0);
}

#[test]
fn sources_with_crlf_and_a_byte_order_mark_change_nothing() {
    let sandbox = bakery();
    let sources = sandbox.snapshot("");
    sandbox.run("render").exits(0);
    for (path, text) in sources {
        sandbox.write(&path, format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")));
    }
    sandbox.run("render --check").exits(0);
}
