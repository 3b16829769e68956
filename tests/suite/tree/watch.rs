//! `render --watch` on a real file system. `src/render/watch/tests.rs` has random series of edits.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::*;

/// Only a watch that has missed an edit takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Watch<'a> {
    sandbox: &'a Sandbox,
    child: Child,
    said: Receiver<String>,
}

impl<'a> Watch<'a> {
    fn start(sandbox: &'a Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(&format!("render --watch {arguments}"));
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        let (sender, said) = mpsc::channel();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        std::thread::spawn(move || lines.into_iter().try_for_each(|line| sender.send(line)));
        Self { sandbox, child, said }
    }

    #[track_caller]
    fn says(&self, text: &str) {
        let mut before = String::new();
        while let Ok(line) = self.said.recv_timeout(PATIENCE) {
            if line.contains(text) {
                return;
            }
            before += &(line + "\n");
        }
        panic!("expected {text:?}, but got:\n{before}");
    }

    /// An edit of several steps may take several rounds.
    #[track_caller]
    fn catches_up(&self) {
        loop {
            self.says("Built ");
            if self.sandbox.run("render --check").code == 0 {
                return assert_fresh(self.sandbox);
            }
        }
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// In one step, as most editors save.
fn replace(sandbox: &Sandbox, path: &str, from: &str, to: &str) {
    sandbox.write("saved.tmp", sandbox.read(path).replace(from, to));
    fs::rename(sandbox.path("saved.tmp"), sandbox.path(path)).unwrap();
}

#[test]
fn an_edit_builds_only_the_manifests_that_read_the_file() {
    let sandbox = shop();
    let watch = Watch::start(&sandbox, "");
    watch.says("Built 4 manifests");
    replace(&sandbox, "web/objects.yaml", "rye", "spelt");
    assert!(watch.said.recv_timeout(PATIENCE).unwrap().starts_with("Built 2 manifests in "));
    assert!(sandbox.read(MENU).contains("spelt"));
    edit(&sandbox, "cache/objects.yaml", "small", "large");
    watch.catches_up();
}

#[test]
fn files_and_directories_that_come_go_and_move_are_followed() {
    let sandbox = shop();
    let plain = "{name: plain, type: yaml, path: plain, yaml: {recursive: true}}";
    sandbox.write("drench.yaml", project(&["dev"], &[WEB, plain]));
    sandbox.write("plain/one.yaml", config_map("one", "a"));
    let watch = Watch::start(&sandbox, "");
    watch.catches_up();
    let rename = |from, to| fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    let steps: [&dyn Fn(); 9] = [
        &|| sandbox.write("plain/deep/er/two.yaml", config_map("two", "a")),
        &|| edit(&sandbox, "plain/deep/er/two.yaml", "value: a", "value: b"),
        &|| fs::remove_file(sandbox.path("plain/one.yaml")).unwrap(),
        &|| {
            sandbox.write("next/deep/er/two.yaml", config_map("two", "c"));
            rename("plain", "old");
            rename("next", "plain");
        },
        &|| edit(&sandbox, "plain/deep/er/two.yaml", "value: c", "value: d"),
        &|| {
            fs::remove_dir_all(sandbox.path("plain")).unwrap();
            sandbox.symlink("plain", "old");
        },
        &|| edit(&sandbox, "old/deep/er/two.yaml", "value: b", "value: e"),
        &|| sandbox.write("drench.yaml", project(&["dev", "prod"], &[WEB, CACHE, plain])),
        &|| edit(&sandbox, "cache/objects.yaml", "small", "large"),
    ];
    for step in steps {
        let before = sandbox.snapshot("rendered");
        step();
        watch.catches_up();
        assert_ne!(sandbox.snapshot("rendered"), before);
    }
}

#[test]
fn errors_leave_the_tree_and_the_watch_alive() {
    let sandbox = shop();
    let project_file = sandbox.read("drench.yaml");
    fs::remove_file(sandbox.path("drench.yaml")).unwrap();
    let watch = Watch::start(&sandbox, "");
    watch.says("there is no `drench.yaml`");
    sandbox.write("drench.yaml", project_file);
    watch.catches_up();

    let before = sandbox.snapshot("rendered");
    replace(&sandbox, "web/objects.yaml", "rye", "[rye");
    watch.says("web/objects.yaml:");
    replace(&sandbox, "cache/objects.yaml", "small", "large");
    replace(&sandbox, "web/objects.yaml", "[rye", "{rye");
    watch.says("{rye");
    assert_eq!(sandbox.snapshot("rendered"), before);
    replace(&sandbox, "web/objects.yaml", "{rye", "rye");
    watch.catches_up();

    edit(&sandbox, MENU, "rye", "by hand");
    replace(&sandbox, "web/objects.yaml", "early", "late");
    watch.says("would lose hand edits");
    fs::remove_file(sandbox.path(MENU)).unwrap();
    watch.catches_up();
}

#[test]
fn directories_that_return_while_the_watch_is_busy_are_heard_again() {
    let sandbox = Sandbox::new();
    let plain = "{name: plain, type: yaml, path: plain, yaml: {recursive: true}}";
    sandbox.write("drench.yaml", project(&["dev"], &[plain]));
    let path = |at: usize| format!("plain/{at}/deep/map.yaml");
    let write =
        |at: usize, value: &str| sandbox.write(&path(at), config_map(&format!("m{at}"), value));
    (0..20).for_each(|at| write(at, "first"));
    let watch = Watch::start(&sandbox, "");
    watch.catches_up();
    for pause in 0..8 {
        fs::remove_dir_all(sandbox.path("plain")).unwrap();
        for at in 0..20 {
            write(at, &format!("back-{pause}"));
            std::thread::sleep(Duration::from_micros(150 * pause));
        }
        watch.catches_up();
    }
    for at in 0..20 {
        write(at, "last");
        watch.catches_up();
    }
}

#[test]
fn a_round_that_changes_nothing_prints_nothing() {
    let sandbox = shop();
    let watch = Watch::start(&sandbox, "");
    watch.says("Built 4 manifests");
    replace(&sandbox, "web/objects.yaml", "rye", "rye # Only a comment.");
    assert!(watch.said.recv_timeout(Duration::from_millis(500)).is_err());
    replace(&sandbox, "web/objects.yaml", "rye", "spelt");
    watch.catches_up();
}

#[test]
fn a_watch_keeps_to_its_selection() {
    let sandbox = rendered_shop();
    let prod = sandbox.snapshot("rendered/prod");
    let watch = Watch::start(&sandbox, "-e dev -m web");
    watch.says("Built 1 manifest ");
    replace(&sandbox, "cache/objects.yaml", "small", "large");
    replace(&sandbox, "web/objects.yaml", "rye", "spelt");
    watch.says("Built 1 manifest ");
    assert!(sandbox.read(MENU).contains("spelt"));
    assert!(sandbox.read("rendered/dev/cache/shop/configmap_sizes.yaml").contains("small"));
    assert_eq!(sandbox.snapshot("rendered/prod"), prod);
}

#[test]
fn watch_and_check_do_not_go_together() {
    shop().run("render --watch --check").exits(2).says("cannot be used with");
}
