//! Real signals, sent while a render is writing.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use super::*;

fn menus(value: &str) -> String {
    (0..300).map(|at| config_map(&format!("menu-{at}"), value)).collect()
}

/// A job that a shell starts in the background ignores SIGINT, and its children inherit that. No
/// shell can undo it, and perl is wherever git is.
fn with_default_signals(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.program("perl", "-e");
    command.args(["$SIG{INT} = 'DEFAULT'; exec @ARGV", env!("CARGO_BIN_EXE_drench"), "render"]);
    command
}

/// Sends the signal as soon as `mark` exists. False if the render got to its end first.
fn interrupt(sandbox: &Sandbox, signal: &str, mark: &str) -> bool {
    // A shell that waits for its order, since starting `kill` would take longer than the write.
    let mut render = with_default_signals(sandbox).stdout(Stdio::null()).spawn().unwrap();
    let script = format!("read go; kill -{signal} {}", render.id());
    let mut killer = Command::new("/bin/sh");
    let mut killer = killer.args(["-c", &script]).stdin(Stdio::piped()).spawn().unwrap();
    while !sandbox.path(mark).exists() {
        if render.try_wait().unwrap().is_some() {
            killer.kill().unwrap();
            killer.wait().unwrap();
            return false;
        }
        std::thread::yield_now();
    }
    drop(killer.stdin.take());
    killer.wait().unwrap();
    render.wait().unwrap().signal().is_some()
}

#[test]
fn a_signal_at_any_stage_loses_nothing_and_the_next_run_repairs_the_tree() {
    let sandbox = holding(&menus("first"));
    sandbox.run("render").exits(0);
    sandbox.write("rendered/dev/web/OWNERS", "bakers\n");
    let mut round = 0;
    for signal in ["INT", "TERM", "KILL"] {
        for mark in ["rendered/.drench-stage/dev", "rendered/dev/drench.journal"] {
            // On a busy machine the render may win the race, and then it is run again.
            let has_struck = (0..50).any(|_| {
                round += 1;
                sandbox.write("web/objects.yaml", menus(&format!("round-{round}")));
                interrupt(&sandbox, signal, mark)
            });
            assert!(has_struck, "no {signal} arrived after {mark}");
            let objects = sandbox.snapshot("rendered/dev/web/shop");
            let objects = objects.iter().filter(|(name, _)| name.ends_with(".yaml"));
            assert_eq!(objects.filter(|(_, text)| text.contains("  value: ")).count(), 300);

            sandbox.write("web/objects.yaml", menus(&format!("after-{round}")));
            sandbox.run("render").exits(0);
            assert_eq!(sandbox.read("rendered/dev/web/OWNERS"), "bakers\n");
        }
    }
    std::fs::remove_file(sandbox.path("rendered/dev/web/OWNERS")).unwrap();
    assert_fresh(&sandbox);
}
