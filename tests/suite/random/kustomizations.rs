//! Random kustomizations, built by drench and by kustomize.

use super::grammar::{Grammar, Writer};
use super::{Outcome, check};
use crate::harness::{Run, Sandbox};

#[test]
#[ignore = "needs kustomize"]
fn random_kustomizations_print_the_bytes_that_kustomize_does() {
    let grammar = Grammar::load("kustomizations");
    check("kustomizations", 12, |seed| {
        let sandbox = Sandbox::new();
        let mut writer = grammar.seeded(seed);
        let mut tops = Vec::new();
        for id in ["a", "b"].into_iter().take(1 + writer.below(2)) {
            let mut top = write_base(&mut writer, &sandbox, id);
            for level in 0..writer.below(3) {
                top = write_overlay(&mut writer, &sandbox, &format!("{id}{level}"), &top);
            }
            if writer.below(5) > 0 {
                tops.push(top);
                continue;
            }
            for side in ["left", "right"] {
                writer.fix("below", &format!("../{top}"));
                writer.fix("dir", side);
                sandbox.write(&format!("{id}-{side}/kustomization.yaml"), writer.rule("side"));
                tops.push(format!("{id}-{side}"));
            }
        }
        writer.fix("below", &tops.join(", "));
        sandbox.write("kustomization.yaml", writer.rule("root"));
        let theirs = Run::of(&mut sandbox.program("kustomize", "build ."));
        vec![Outcome::of(&theirs, &sandbox.run("kustomize build ."), &sandbox, "build .")]
    });
}

/// Its objects have `id` in their names, and later overlays are written for them.
pub fn write_base(writer: &mut Writer, sandbox: &Sandbox, id: &str) -> String {
    writer.fix("id", id);
    writer.fix("home", "«¦¦namespace: «namespace»»");
    writer.fix("dir", id);
    sandbox.write(&format!("{id}/objects.yaml"), writer.rule("objects") + "\n");
    write_kustomization(writer, sandbox, id, "base");
    id.into()
}

pub fn write_overlay(writer: &mut Writer, sandbox: &Sandbox, dir: &str, below: &str) -> String {
    let has_component = writer.below(3) == 0;
    if has_component {
        write_kustomization(writer, sandbox, &format!("{dir}-part"), "component");
    }
    writer.fix("below", &format!("../{below}"));
    writer.fix("parts", &if has_component { format!("../{dir}-part") } else { String::new() });
    write_kustomization(writer, sandbox, dir, "overlay");
    dir.into()
}

fn write_kustomization(writer: &mut Writer, sandbox: &Sandbox, dir: &str, rule: &str) {
    writer.fix("dir", dir);
    let text = writer.rule(rule) + "\n";
    for (file, rule) in [
        ("patch.yaml", "named-patch"),
        ("fields.yaml", "fields"),
        ("vars.env", "env-file"),
        ("blob", "blob"),
    ] {
        if text.contains(file) {
            sandbox.write(&format!("{dir}/{file}"), writer.rule(rule) + "\n");
        }
    }
    sandbox.write(&format!("{dir}/kustomization.yaml"), text);
}
