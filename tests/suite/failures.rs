//! Commands that write, when the disk fills, they are killed, or nobody reads what they print.
//! `render` has its own tests, in `tree/failures.rs`.

use crate::harness::{Run, Sandbox};

const DRENCH: &str = env!("CARGO_BIN_EXE_drench");

const PROJECT: &str = "
-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {name: shop}
spec:
  mirrors: {'https://files.example': mirror}
  environments:
    dev: {varFiles: [dev.yaml]}
    prod: {varFiles: [prod.yaml]}
  manifests:
    - {name: menu, type: yaml, path: 'https://files.example/menu.yaml'}
-- dev.yaml --
note: new
-- prod.yaml --
note: old
";

fn menu(text: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: menu}}, data: {{a: {text}}}}}\n")
}

/// Each command has a file to write that is larger than the limit of `cut_short`.
const COMMANDS: [&str; 3] = [
    "pull oci-layout://store:prod -o pulled/prod",
    "vendor --update",
    "promote dev prod --var note",
];

fn due_for_each_command() -> Sandbox {
    let (sandbox, large) = (Sandbox::with(PROJECT), "x".repeat(50_000));
    let release = |text: &str| {
        sandbox.write("mirror/menu.yaml", menu(text));
        for command in ["vendor --update", "render", "push oci-layout://store"] {
            sandbox.run(command).exits(0);
        }
    };
    release("rye");
    sandbox.run(COMMANDS[0]).exits(0);
    release(&large);
    sandbox.write("mirror/menu.yaml", menu(&format!("{large}y")));
    sandbox.write("dev.yaml", format!("note: {large}\n"));
    sandbox
}

/// The first write that takes a file past the limit kills the program, unless `prelude` says not to.
fn cut_short(sandbox: &Sandbox, prelude: &str, command: &str) -> Run {
    let script = format!("{prelude} ulimit -c 0; ulimit -f 16; exec \"$0\" {command}");
    Run::of(sandbox.program("/bin/sh", "-c").args([&script, DRENCH]))
}

#[test]
fn a_full_disk_or_a_kill_loses_nothing_and_the_next_run_finishes() {
    let (sandbox, undisturbed) = (due_for_each_command(), due_for_each_command());
    for command in COMMANDS {
        let before = sandbox.snapshot("");
        for (prelude, code) in [("trap '' XFSZ;", 2), ("", -1)] {
            cut_short(&sandbox, prelude, command).exits(code);
            let after = sandbox.snapshot("");
            for (path, text) in &before {
                assert!(after.get(path) == Some(text), "`{command}` changed {path}");
            }
        }
        sandbox.run(command).exits(0);
        undisturbed.run(command).exits(0);
        let (found, wanted) = (sandbox.snapshot(""), undisturbed.snapshot(""));
        assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(wanted.keys()), "{command}");
        assert!(found == wanted && found != before, "{command}");
    }
}

#[test]
fn closed_pipes_change_neither_the_work_nor_the_exit_code() {
    let (sandbox, read) = (due_for_each_command(), due_for_each_command());
    let others = [
        "diff",
        "check",
        "render",
        "push oci-layout://store",
        "explain ConfigMap/menu -e dev",
        "export flux --source oci://registry.example/shop",
        "completions bash",
        "--help",
        "--no-such-flag",
        "render -e no-such-environment",
    ];
    for command in COMMANDS.into_iter().chain(others) {
        assert_eq!(Run::unread(&mut sandbox.command(command)), read.run(command).code, "{command}");
        assert!(sandbox.snapshot("") == read.snapshot(""), "{command}");
    }
}
