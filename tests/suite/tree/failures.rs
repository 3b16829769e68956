//! Destinations that cannot be written, runs that die, and runs that meet.
//!
//! A crash at each single step of a write is tested in `src/store/tree/tests.rs`.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;

use super::*;

const DRENCH: &str = env!("CARGO_BIN_EXE_drench");
const NOBODY: u32 = 65534;

/// A render that can write small files, and not the new `sizes`.
fn short_of_space(prelude: &str) -> (Sandbox, Run) {
    let sandbox = rendered_shop();
    let before = sandbox.snapshot("rendered/dev");
    edit(&sandbox, "web/objects.yaml", "rye", "spelt");
    edit(&sandbox, "cache/objects.yaml", "small", &"x".repeat(100_000));
    let script = format!("{prelude} ulimit -c 0; ulimit -f 16; exec \"$0\" render");
    let run = Run::of(sandbox.program("/bin/sh", "-c").args([&script, DRENCH]));
    assert_eq!(sandbox.snapshot("rendered/dev"), before);
    (sandbox, run)
}

#[test]
fn a_full_destination_leaves_the_old_tree() {
    let (sandbox, run) = short_of_space("trap '' XFSZ;");
    run.exits(2).says("cannot write `rendered/dev/cache/shop/configmap_sizes.yaml`").says("space");
    assert!(!sandbox.path("rendered/.drench-stage").exists());
}

#[test]
fn a_run_that_is_killed_while_staging_leaves_the_old_tree_and_no_lock() {
    let (sandbox, run) = short_of_space("");
    run.exits(-1);
    assert!(sandbox.path("rendered/.drench-stage").exists());
    sandbox.run("render").exits(0);
    assert_fresh(&sandbox);
}

#[test]
fn a_journal_fails_the_check_until_a_render_settles_it() {
    let sandbox = rendered_shop();
    sandbox.write("rendered/dev/drench.journal", "");
    sandbox.run("render --check").exits(1).prints("interrupted rendered/dev\n");
    sandbox.run("render").exits(0);
    assert_fresh(&sandbox);
}

/// Permissions do not bind root, so root hands the sandbox to another user.
fn run_unprivileged(sandbox: &Sandbox, arguments: &str) -> Run {
    if ![0, NOBODY].contains(&sandbox.path("").metadata().unwrap().uid()) {
        return sandbox.run(arguments);
    }
    for entry in walkdir::WalkDir::new(sandbox.path("")) {
        chown(entry.unwrap().path(), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    // That user may be unable to enter the directories above the program.
    let program = fs::File::open(DRENCH).unwrap();
    Run::of(sandbox.program("/proc/self/fd/0", arguments).stdin(program).uid(NOBODY).gid(NOBODY))
}

#[test]
fn a_read_only_directory_anywhere_leaves_every_environment_as_it_was() {
    for dir in ["rendered", "rendered/prod", "rendered/prod/web/shop"] {
        let sandbox = rendered_shop();
        edit(&sandbox, "web/objects.yaml", "rye", "spelt");
        edit(&sandbox, "cache/objects.yaml", "small", "large");
        let before = sandbox.snapshot("");
        let set_mode = |mode| fs::set_permissions(sandbox.path(dir), Permissions::from_mode(mode));
        set_mode(0o555).unwrap();
        run_unprivileged(&sandbox, "render --check").exits(1);
        let run = run_unprivileged(&sandbox, "render");
        set_mode(0o755).unwrap();
        run.exits(2).says(&format!("cannot write to `{dir}`")).says("give this user access");
        assert_eq!(sandbox.snapshot(""), before);
    }
}

#[test]
fn a_render_and_a_check_wait_for_the_run_that_has_the_tree() {
    for (arguments, code) in [("render", 0), ("render --check", 1)] {
        let sandbox = rendered_shop();
        edit(&sandbox, "web/objects.yaml", "rye", "spelt");
        let other_run = fs::File::open(sandbox.path("rendered")).unwrap();
        other_run.lock().unwrap();
        let mut child = sandbox.command(arguments).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "waiting for another drench to finish with the tree\n");
        assert!(sandbox.read(MENU).contains("rye"));
        other_run.unlock().unwrap();
        Run::from(child.wait_with_output().unwrap()).exits(code).prints("2 changed");
    }
}

#[test]
fn runs_at_the_same_time_lose_none_of_each_others_entries() {
    let sandbox = shop();
    let selections = ["-m web -e dev", "-m cache -e dev", "-m web -e prod", "-m cache -e prod"];
    let start = |selection| sandbox.command(&format!("render {selection}")).spawn().unwrap();
    for child in selections.map(start) {
        Run::from(child.wait_with_output().unwrap()).exits(0);
    }
    assert_fresh(&sandbox);
}
