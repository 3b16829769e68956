//! What the programs say of themselves, and when they colour it.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::harness::{Case, Reply, Run, Sandbox, Server};

const PROGRAMS: [(&str, &str, &str); 2] = [
    ("drench", env!("CARGO_BIN_EXE_drench"), "render"),
    ("drench-apply", env!("CARGO_BIN_EXE_drench-apply"), "plan"),
];

#[test]
fn help_completions_and_man_pages_have_the_commands_and_examples() {
    let sandbox = Sandbox::new();
    for (name, path, command) in PROGRAMS {
        let run = |arguments: &str| Run::of(&mut sandbox.program(path, arguments));
        for flag in ["-h", "--help"] {
            let help = run(&format!("{command} {flag}")).exits(0).prints("\nExamples:\n");
            assert!(!help.prints(&format!("\n  {name} {command}")).stdout.contains('\x1b'));
        }
        for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
            run(&format!("completions {shell}")).exits(0).prints(command).prints("plain-http");
        }
        run("completions csh").exits(2).says("bash");

        run("man share/man1").exits(0).prints("man pages to share/man1");
        let page = sandbox.read(&format!("share/man1/{name}-{command}.1")).replace(r"\-", "-");
        let (options, examples) = page.split_once(".SH EXAMPLES").expect(&page);
        assert!(options.contains("--format") && examples.contains(&format!("{name} {command}")));
        run(&format!("man share/man1/{name}.1")).exits(2).says("cannot write to `share/man1/");
    }
    assert!(sandbox.path("share/man1/drench-export-flux.1").exists());
}

#[test]
fn a_first_slip_is_answered_with_the_right_command() {
    let sandbox = Sandbox::new();
    sandbox.run("plan rendered/prod").exits(2).says("tip: run 'drench-apply plan'");
    let unrendered = Run::of(&mut sandbox.program(PROGRAMS[1].1, "plan rendered/prod"));
    unrendered.exits(2).says("`drench render` writes");
    sandbox.run("render").exits(2).says("run `drench init`");
    sandbox.run("rendre").exits(2).says("'render'");
}

/// What a pseudo-terminal receives.
fn on_terminal(sandbox: &Sandbox, line: &str, no_color: &str) -> String {
    let mut script = sandbox.program("script", "--quiet /dev/null --command");
    script.arg(line).env("DRENCH", PROGRAMS[0].1).env("APPLY", PROGRAMS[1].1);
    Run::of(script.env("TERM", "xterm-256color").env("NO_COLOR", no_color)).stdout
}

/// A progress bar still moves the cursor.
fn is_styled(text: &str) -> bool {
    regex::Regex::new("\x1b\\[[0-9;]*m").unwrap().is_match(text)
}

#[test]
#[ignore = "needs script"]
fn no_color_leaves_a_terminal_plain() {
    let sandbox = Case::named("projects", "shop").sandbox();
    sandbox.run("render").exits(0);
    let cases = [
        ("$DRENCH render --help", "Examples:"),
        ("$DRENCH render --wrong", "--wrong"),
        ("$DRENCH render --set workers=many", "workers"),
        ("$DRENCH diff --set tag=2.0.0", "2.0.0"),
        ("$DRENCH kustomize build nowhere", "nowhere"),
        ("$APPLY plan --help", "Examples:"),
        ("$APPLY plan --wrong", "--wrong"),
        ("$APPLY plan nowhere", "nowhere"),
    ];
    for (line, word) in cases {
        // An empty value counts as none.
        let [usual, plain] = ["", "1"].map(|no_color| on_terminal(&sandbox, line, no_color));
        assert!(usual.contains(word) && is_styled(&usual), "{line}: {usual:?}");
        assert!(plain.contains(word) && !plain.contains('\x1b'), "{line}: {plain:?}");
    }

    let (registry, has_waited) = (Server::registry(), AtomicBool::new(false));
    let slow = Server::start(move |request| {
        match request.is("PUT", "/manifests/") && !has_waited.swap(true, Ordering::SeqCst) {
            true => Reply::status(429).header("retry-after", 1),
            false => request.send_to(&registry.host),
        }
    });
    let shown = on_terminal(&sandbox, &format!("$DRENCH push oci://{}/shop", slow.host), "1");
    assert!(shown.contains("Uploading") && !is_styled(&shown), "{shown:?}");
}
