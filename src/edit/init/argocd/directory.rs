//! A directory source, as a manifest of type `yaml`.

use std::path::PathBuf;

use globset::{Glob, GlobMatcher};
use serde::Deserialize;

use super::application::read;
use super::source::{Context, Converted};
use super::{Outcome, flag};
use crate::diagnostic::Origin;
use crate::edit::init::project_file::{map, or_dot, text};
use crate::edit::init::scan::join;
use crate::engines::plain;
use crate::inputs::paths::slashed;
use crate::publish::export::SKIP_MARKER;
use crate::yaml::Node;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    recurse: bool,
    include: String,
    exclude: String,
    disable_extension_filter: bool,
    #[serde(rename = "jsonnet")]
    _jsonnet: Option<Node>,
}

pub fn convert(context: &Context, options: &Options) -> Outcome<Converted> {
    let (scan, Some(dir)) = (context.scan, context.dir) else {
        if !options.include.is_empty() || !options.exclude.is_empty() {
            return Err("it has `include` or `exclude` for another repository".into());
        }
        return Ok(Converted {
            kind: "yaml",
            fields: fields(context, context.path, options.recurse),
            ..Converted::default()
        });
    };
    let chosen = choose(context, options)?;
    let mut wanted: Vec<PathBuf> = chosen.iter().map(|(_, path)| path.clone()).collect();
    wanted.sort();
    let gives_wanted = |(path, recursive): &(String, bool)| {
        let listed =
            plain::list(scan.files, scan.root, path, Origin::UNKNOWN, *recursive, &plain::ENDINGS);
        listed.is_ok_and(|mut listed| {
            listed.sort();
            listed == wanted
        })
    };
    let mut converted = Converted { kind: "yaml", ..Converted::default() };
    let ways =
        [or_dot(dir).to_owned(), join(dir, &options.include)].map(|path| (path, options.recurse));
    let (path, recursive) = match ways.into_iter().find(gives_wanted) {
        Some(way) => way,
        None => {
            converted.notes.push("its files are listed one by one, so add any new one".into());
            let names: Vec<String> = chosen.iter().map(|(name, _)| globset::escape(name)).collect();
            let pattern = match chosen.as_slice() {
                [(only, _)] => only.clone(),
                _ => format!("{{{}}}", names.join(",")),
            };
            let way = Some((join(dir, &pattern), false)).filter(gives_wanted);
            way.ok_or("no glob matches just its files")?
        }
    };
    converted.fields = fields(context, &path, recursive);
    let sources = wanted.iter().filter_map(|path| scan.files.text(path, Origin::UNKNOWN).ok());
    converted.objects = sources.flat_map(|source| read(&source).unwrap_or_default()).collect();
    Ok(converted)
}

fn fields(context: &Context, path: &str, recursive: bool) -> Vec<(&'static str, Node)> {
    let settings = recursive.then(|| ("yaml", map([("recursive", flag(true))])));
    [("path", text(path))].into_iter().chain(settings).chain(context.default_namespace()).collect()
}

/// The files that Argo CD takes objects from, each after its path from the source's directory.
fn choose(context: &Context, options: &Options) -> Outcome<Vec<(String, PathBuf)>> {
    let files = context.scan.files;
    // As in Argo CD, `*` crosses directories.
    let matcher = |pattern: &str| -> Outcome<Option<GlobMatcher>> {
        let glob = (!pattern.is_empty()).then(|| Glob::new(pattern)).transpose();
        Ok(glob.map_err(|error| error.to_string())?.map(|glob| glob.compile_matcher()))
    };
    let (include, exclude) = (matcher(&options.include)?, matcher(&options.exclude)?);
    let dir = context.scan.absolute(context.dir.unwrap_or_default());
    let depth = if options.recurse { usize::MAX } else { 1 };
    let mut chosen = Vec::new();
    for (name, found) in
        files.walk(&dir, depth, Origin::UNKNOWN).map_err(|error| error.to_string())?
    {
        let name = slashed(name).to_string_lossy().into_owned();
        if exclude.as_ref().is_some_and(|glob| glob.is_match(&name))
            || include.as_ref().is_some_and(|glob| !glob.is_match(&name))
        {
            continue;
        }
        if name.ends_with(".jsonnet") {
            return Err(format!("`{name}` is Jsonnet, which drench does not run"));
        }
        if !options.disable_extension_filter
            && !plain::ENDINGS.iter().any(|end| name.ends_with(end))
        {
            continue;
        }
        let Ok(source) = files.text(&found.path, Origin::UNKNOWN) else { continue };
        let has_keys =
            ["apiVersion", "kind", "metadata"].iter().all(|key| source.text.contains(key));
        // One that holds only comments is harmless, and need not be listed around.
        let is_harmless = || plain::read(&source).is_ok();
        if !source.text.contains(SKIP_MARKER) && (has_keys || is_harmless()) {
            chosen.push((name, found.path));
        }
    }
    if chosen.is_empty() { Err("its directory holds no objects".into()) } else { Ok(chosen) }
}
