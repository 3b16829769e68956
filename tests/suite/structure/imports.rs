//! The paths that a source file names. They are read from its tokens, so those in macros count, and
//! those in comments and strings do not.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The names of a path, such as `["super", "Node"]`.
pub type Path = Vec<String>;

#[derive(Default)]
pub struct Imports {
    /// The file's own module, from the crate's root.
    pub module: Path,
    /// Each name that a `use` binds, with its path.
    pub bindings: BTreeMap<String, Path>,
    /// The modules that a `use` with `*` opens.
    pub globs: Vec<Path>,
    /// The paths that the code depends on.
    pub used: Vec<Path>,
    /// The paths that a `pub use` hands on.
    pub reexported: Vec<Path>,
    /// The paths that only `#[cfg(test)]` modules name.
    pub in_tests: Vec<Path>,
    /// The names of the items that the file defines.
    pub items: Vec<String>,
}

impl Imports {
    /// `file` is the path from `src/`.
    pub fn of(file: &str, text: &str) -> Self {
        let module = file.trim_end_matches(".rs").trim_end_matches("/mod");
        let mut imports =
            Self { module: module.split('/').map(Into::into).collect(), ..Self::default() };
        imports.scan(text.parse().unwrap(), 0);
        imports
    }

    /// `path` from the crate's root, if it starts with `crate`, `super` or `self`.
    pub fn absolute(&self, path: &[String]) -> Option<Path> {
        let steps = path.iter().take_while(|name| is_relative(name)).count();
        let mut whole = self.module.clone();
        for step in &path[..steps] {
            match step.as_str() {
                "crate" => whole.clear(),
                "super" => drop(whole.pop()),
                _ => {}
            }
        }
        (steps > 0).then(|| [&whole, &path[steps..]].concat())
    }

    /// `depth` is how many inline modules enclose the tokens.
    fn scan(&mut self, tokens: TokenStream, depth: usize) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut at = 0;
        while at < tokens.len() {
            let follows = |back: usize, text| at >= back && is(&tokens[at - back], text);
            match &tokens[at] {
                TokenTree::Group(body) if follows(2, "mod") && follows(1, "tests") => {
                    let mut tests = Self::default();
                    tests.scan(body.stream(), depth + 1);
                    self.in_tests.append(&mut tests.used);
                }
                TokenTree::Group(body) if follows(2, "mod") => self.scan(body.stream(), depth + 1),
                // `pub(crate)` and `pub(in ...)` import nothing.
                TokenTree::Group(_) if follows(1, "pub") => {}
                TokenTree::Group(group) => self.scan(group.stream(), depth),
                _ if follows(1, "use") => {
                    let is_public = follows(2, "pub") || follows(3, "pub");
                    let (paths, length) = read_paths(&tokens[at..], &[]);
                    for (path, alias) in paths {
                        self.bind(leave_inline_modules(path, depth), alias, is_public);
                    }
                    at += length.max(1) - 1;
                }
                TokenTree::Ident(name) if DEFINERS.iter().any(|word| follows(1, word)) => {
                    self.items.push(name.to_string());
                }
                TokenTree::Ident(_) if !follows(1, ".") => {
                    let (paths, length) = read_paths(&tokens[at..], &[]);
                    let is_called = matches!(tokens.get(at + 1), Some(TokenTree::Group(group))
                        if group.delimiter() == Delimiter::Parenthesis);
                    // Any other lone word in lower case is a variable or a field.
                    let names_an_item = |path: &Path| {
                        path.len() > 1 || is_called || path[0].starts_with(char::is_uppercase)
                    };
                    let paths = paths.into_iter().map(|(path, _)| path).filter(names_an_item);
                    self.used.extend(paths.map(|path| leave_inline_modules(path, depth)));
                    at += length - 1;
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn bind(&mut self, path: Path, alias: Option<String>, is_public: bool) {
        match path.split_last() {
            Some((last, module)) if last == "*" => self.globs.push(module.to_vec()),
            Some((last, _)) => {
                _ = self.bindings.insert(alias.unwrap_or(last.clone()), path.clone())
            }
            None => {}
        }
        if is_public { &mut self.reexported } else { &mut self.used }.push(path);
    }
}

const DEFINERS: [&str; 8] = ["fn", "struct", "enum", "trait", "type", "const", "static", "mod"];

fn is_relative(name: &str) -> bool {
    ["crate", "super", "self"].contains(&name)
}

/// Rewrites a path in an inline module as the file's top level would spell it.
fn leave_inline_modules(mut path: Path, depth: usize) -> Path {
    let climbed = path.iter().take(depth).take_while(|name| *name == "super").count();
    if climbed > 0 {
        path.splice(..climbed, ["self".to_owned()]);
    }
    path
}

/// The paths that start at the first token, each with its `as` name, and how many tokens they take.
fn read_paths(tokens: &[TokenTree], prefix: &[String]) -> (Vec<(Path, Option<String>)>, usize) {
    let longer = |name: &TokenTree| [prefix, &[name.to_string()]].concat();
    match tokens {
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            let inner: Vec<_> = group.stream().into_iter().collect();
            let branches = inner.split(|token| is(token, ","));
            (branches.flat_map(|branch| read_paths(branch, prefix).0).collect(), 1)
        }
        [name, first, second, rest @ ..] if is(first, ":") && is(second, ":") => {
            let (paths, length) = read_paths(rest, &longer(name));
            (paths, length + 3)
        }
        [name, rest @ ..] if matches!(name, TokenTree::Ident(_)) || is(name, "*") => {
            let is_prefix = is(name, "self") && !prefix.is_empty();
            let alias = rest.get(1).filter(|_| is(&rest[0], "as")).map(ToString::to_string);
            (vec![(if is_prefix { prefix.to_vec() } else { longer(name) }, alias)], 1)
        }
        // What follows `::` here is a list of type arguments.
        _ if !prefix.is_empty() && !tokens.is_empty() => (vec![(prefix.to_vec(), None)], 0),
        _ => (Vec::new(), 0),
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(name) => name == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        _ => false,
    }
}
