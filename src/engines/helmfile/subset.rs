//! The part of helmfile that the newer Tazuna has: one template, with releases and repositories.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use super::options::Dialect;
use super::session::{Session, parent};
use super::spec::{self, DefaultsSpec};
use super::state::State;
use super::{functions, glob};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, Source};
use crate::engines::gotemplate::{Function, NO_VALUE, Param, sprig};
use crate::inputs::Files;
use crate::yaml::{self, At, Node};

const RELEASE: [&str; 5] = ["name", "namespace", "chart", "version", "values"];
const REPOSITORY: [&str; 5] = ["name", "url", "username", "password", "oci"];
const ALL_FEATURES: &str = "remove it; or, to read the file as helmfile does, set \
     `helmfile: {allFeatures: true}` on the manifest";

impl Dialect {
    /// A helmfile in which the newer Tazuna would find no release must be meant for the older.
    pub fn of_tazuna(
        files: &Files,
        path: &At<PathBuf>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        if glob::is_dir(files, path, path.origin)? != Some(false) {
            return Ok(Self::Helmfile);
        }
        let source = files.text(&glob::resolve(files, path, path.origin)?, path.origin)?;
        let lines = source.text.lines().map(str::trim_end);
        let is_field = |line: &&str| line.starts_with(|c: char| c.is_ascii_alphabetic());
        let first_part: Vec<_> =
            lines.skip_while(|line| !is_field(line)).take_while(|line| *line != "---").collect();
        let has = |field: &str| first_part.iter().any(|line| line.starts_with(field));
        let has_more =
            ["helmfiles:", "bases:", "releases:"].iter().any(|field| source.text.contains(field));
        if first_part.is_empty() || has("releases:") || !has_more {
            return Ok(Self::Subset);
        }
        warnings.push(
            Diagnostic::warning(
                Rule::TAZUNA_FULL_HELMFILE,
                path.origin,
                "this helmfile is read with all of helmfile's features",
            )
            .note(
                "the older Tazuna does the same, and the newer finds no `releases` in its \
                 first part",
            )
            .hint("to accept that, set `helmfile: {allFeatures: true}` on the manifest"),
        );
        Ok(Self::Helmfile)
    }
}

/// helmfile's functions, but `get` is Sprig's where it is given a map first.
pub fn lookup(name: &str) -> Option<Function> {
    if name != "get" {
        return functions::lookup(name);
    }
    Some(Function::variadic(&[Param::Any, Param::Any], Param::Any, |context, args| {
        let get = match (args[0].as_str(), args[0].as_dict(), args[1].as_str(), args.len()) {
            (Some(_), ..) => functions::lookup("get"),
            (_, Some(_), Some(_), 2) => sprig::lookup("get"),
            _ => None,
        };
        (get.ok_or("it takes a map and a key")?.call)(context, args)
    }))
}

/// Warns of each place where a template has printed a missing var.
pub fn missing_values(printed: &Source) -> impl Iterator<Item = Diagnostic> {
    printed.text.match_indices(NO_VALUE).map(|(at, _)| {
        Diagnostic::warning(
            Rule::TAZUNA_MISSING_VAR,
            printed.origin(at),
            format!("this prints `{NO_VALUE}`, because a var is missing"),
        )
        .note("the newer Tazuna does the same, though the older failed")
        .hint("add the var under `helmfile.vars`, or give it a default in `tazuna.hint.yaml`")
    })
}

pub fn load(
    session: &Session,
    path: &Path,
    origin: Origin,
    given: Option<&Environment>,
) -> Result<State> {
    let environment = given.cloned().unwrap_or_else(|| Environment::new(&session.environment));
    let dot = environment.dot("", &environment.merged());
    let printed = session.render(session.text(path, origin)?, parent(path), &dot);
    let printed = printed.map_err(|error| {
        error.note(
            "as in the newer Tazuna, the file is always a template, and its only values are \
             the vars",
        )
    })?;
    let documents = yaml::parse_documents(&printed)?;
    let mut roots =
        documents.into_iter().map(|document| document.root).filter(|root| !root.is_null());
    let mut root = roots.next().unwrap_or_else(|| Node::null(origin));
    roots.for_each(|later| session.warn(ignored(later.origin, "this part")));
    root.refuse_repeats()?;
    keep(session, &mut root, &["releases", "repositories"]);
    for (list, known) in [("releases", RELEASE), ("repositories", REPOSITORY)] {
        let items = root.get_mut(list).and_then(Node::as_seq_mut).into_iter();
        items.flat_map(|items| items.make_mut()).for_each(|item| keep(session, item, &known));
    }
    let spec = spec::STATE.decode(&root)?;
    Ok(State { path: path.to_owned(), spec, defaults: DefaultsSpec::default(), environment })
}

fn keep(session: &Session, map: &mut Node, known: &[&str]) {
    let Some(map) = map.as_map_mut() else { return };
    map.retain(|entry| {
        let is_known = known.contains(&entry.key.text.as_str());
        if !is_known {
            session.warn(ignored(entry.key.origin, &format!("`{}`", entry.key.text)));
        }
        is_known
    });
}

fn ignored(origin: Origin, what: &str) -> Diagnostic {
    Diagnostic::warning(Rule::TAZUNA_IGNORED_FIELD, origin, format!("{what} is ignored"))
        .note("the newer Tazuna does the same, though the older ran helmfile itself")
        .hint(ALL_FEATURES)
}
