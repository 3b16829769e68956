//! Imports point down the table in `docs/internals/architecture.md`.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::sources;
use crate::harness::repository;

/// A module's row, its part of the row (`;` parts them), and how many `over`s come before it there.
type Table = BTreeMap<String, [usize; 3]>;

fn table() -> Table {
    let page = std::fs::read_to_string(repository("docs/internals/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Layer |")).skip(2);
    let mut table = Table::new();
    for (row, line) in rows.take_while(|line| line.starts_with('|')).enumerate() {
        for (part, text) in line.split('|').nth(2).unwrap().split(';').enumerate() {
            for (tier, text) in text.split(" over ").enumerate() {
                for name in text.split('`').skip(1).step_by(2) {
                    assert!(table.insert(name.into(), [row, part, tier]).is_none(), "{name}");
                }
            }
        }
    }
    table
}

fn may_import([row, part, tier]: [usize; 3], other: [usize; 3]) -> bool {
    other[0] > row || (other[..2] == [row, part] && other[2] > tier)
}

/// Gathers the first name of each path that starts at the crate's root. It reads tokens, so it sees
/// into macros, and not into comments or strings. `depth` is how many `super`s lead to the root.
fn imports(tokens: TokenStream, depth: usize, found: &mut Vec<String>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut at = 0;
    while at < tokens.len() {
        let is_module = at >= 2 && is(&tokens[at - 2], "mod");
        match &tokens[at] {
            TokenTree::Group(group) => imports(group.stream(), depth + is_module as usize, found),
            // Alone, either word is a visibility.
            first if (is(first, "crate") || is(first, "super")) && tokens.len() > 1 => {
                at += follow(&tokens[at..], depth, found) - 1
            }
            _ => {}
        }
        at += 1;
    }
}

/// Reads a path that starts `depth` modules below the root, and gives the number of tokens read.
fn follow(path: &[TokenTree], depth: usize, found: &mut Vec<String>) -> usize {
    match path {
        [step, colon, _, rest @ ..] if is(colon, ":") && is(step, "crate") => {
            3 + follow(rest, 0, found)
        }
        [step, colon, _, rest @ ..] if is(colon, ":") && is(step, "super") => {
            3 + follow(rest, depth.saturating_sub(1), found)
        }
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            let items: Vec<_> = group.stream().into_iter().collect();
            items.split(|token| is(token, ",")).for_each(|item| _ = follow(item, depth, found));
            1
        }
        [name, ..] => {
            found.extend((depth == 0).then(|| name.to_string()));
            1
        }
        [] => 0,
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(name) => name == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        _ => false,
    }
}

fn module_of(path: &str) -> &str {
    path.split(['/', '.']).next().unwrap()
}

fn violations(table: &Table, path: &str, text: &str) -> Vec<String> {
    let module = module_of(path);
    let Some(&place) = table.get(module) else {
        return vec![format!("{path}: `{module}` is in no layer")];
    };
    let mut found = Vec::new();
    imports(text.parse().unwrap(), path.trim_end_matches("/mod.rs").split('/').count(), &mut found);
    let is_allowed =
        |name: &str| name == module || table.get(name).is_some_and(|it| may_import(place, *it));
    let refused = found.iter().filter(|name| !is_allowed(name));
    refused.map(|name| format!("{path}: `{name}` is not below `{module}`")).collect()
}

#[test]
fn imports_point_down() {
    let (table, mut files) = (table(), sources(""));
    files.retain(|(path, _)| !["lib", "bin"].contains(&module_of(path)));
    let is_gone = |name: &&String| files.iter().all(|(path, _)| module_of(path) != *name);
    let gone = table.keys().filter(is_gone).map(|name| format!("there is no module `{name}`"));
    let found = files.iter().flat_map(|(path, text)| violations(&table, path, text));
    let problems: Vec<_> = found.chain(gone).collect();
    assert!(
        problems.is_empty(),
        "against docs/internals/architecture.md:\n{}",
        problems.join("\n")
    );
}

#[test]
fn a_bad_import_is_found_however_it_is_spelled() {
    let table = table();
    let bad = [
        ("yaml/node.rs", "use crate::render::Project;", "render"),
        ("yaml/node.rs", "use crate::{diagnostic::{Origin, Result}, kube::{self, cel}};", "kube"),
        ("yaml/node.rs", "fn f() { format!(\"{}\", crate::cli::main()); }", "cli"),
        ("yaml/node.rs", "use super::super::store;", "store"),
        ("yaml/node.rs", "use super::{Map, super::store};", "store"),
        ("yaml/mod.rs", "use super::store;", "store"),
        ("retry.rs", "mod inner { use super::super::edit; }", "edit"),
        ("publish/mod.rs", "use crate::edit::init;", "edit"),
        ("review/mod.rs", "use crate::publish;", "publish"),
        ("library/load.rs", "use crate::terminal;", "terminal"),
        ("cluster/mod.rs", "use crate::Manifest;", "Manifest"),
        ("cluster/mod.rs", "use crate::*;", "*"),
    ];
    for (path, text, name) in bad {
        let module = module_of(path);
        let expected = format!("{path}: `{name}` is not below `{module}`");
        assert_eq!(violations(&table, path, text), [expected], "{text}");
    }
    assert_eq!(violations(&table, "misc/a.rs", ""), ["misc/a.rs: `misc` is in no layer"]);

    let good = "/// See [`crate::cli`].
        pub(crate) use {super::super::Map, crate::{diagnostic, yaml::Node}};
        pub(super) const A: &str = \"crate::cli\";
        mod tests { use super::super::*; }";
    assert_eq!(violations(&table, "yaml/print/order.rs", good), [""; 0]);
}
