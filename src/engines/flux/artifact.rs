//! ArtifactGenerators, which copy parts of sources into new ones.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use regex_lite::Regex;
use serde::Deserialize;

use super::catalog::Stall;
use super::values::merge_maps;
use super::view::{Content, Tree, View, within};
use crate::diagnostic::{Diagnostic, Origin, Result, Sources, choices};
use crate::engines::helm::values::{Typing, from_node, to_json};
use crate::engines::helm::{Dialect, Glob};
use crate::inputs::{Found, paths};
use crate::store::registry;
use crate::yaml::print::{self, Layout};
use crate::yaml::{self, At, Text};

const GLOB_MARKS: [char; 4] = ['*', '?', '[', ']'];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GeneratorSpec {
    sources: Vec<Aliased>,
    path_pattern: At<Text>,
    artifacts: Vec<Artifact>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Aliased {
    alias: Text,
    pub kind: At<Text>,
    pub name: At<Text>,
    pub namespace: Text,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Artifact {
    pub name: At<Text>,
    copy: Vec<Copy>,
}

#[derive(Clone, Deserialize)]
struct Copy {
    from: At<Text>,
    to: At<Text>,
    #[serde(default)]
    exclude: Vec<At<Text>>,
    #[serde(default)]
    strategy: Strategy,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
enum Strategy {
    #[default]
    Overwrite,
    Merge,
    Extract,
}

pub type Open<'a> = dyn Fn(&Aliased) -> Result<Arc<View>, Stall> + 'a;

impl GeneratorSpec {
    /// With a `pathPattern`, each artifact once for each directory that matches.
    pub fn artifacts(&self, open: &Open) -> Result<Vec<Artifact>, Stall> {
        if self.path_pattern.is_empty() {
            return Ok(self.artifacts.clone());
        }
        let (view, pattern) = self.split(&self.path_pattern, open)?;
        let malformed = || {
            Diagnostic::error(pattern.origin, "this `pathPattern` is malformed")
                .hint("write each capture once, as in `@repo/apps/{app}`")
        };
        let source = regex_lite::escape(&pattern).replace(r"\{", "(?P<").replace(r"\}", ">[^/]+)");
        let regex = Regex::new(&format!("^{source}$")).map_err(|_| malformed())?;
        let name =
            |part: &str| if part.contains('{') { "*".into() } else { part.replace('*', r"\*") };
        let glob: Vec<String> = pattern.split('/').map(name).collect();
        let mut artifacts = Vec::new();
        for (way, found) in matches(&view, &At::new(glob.join("/").into(), pattern.origin))? {
            let way = paths::slashed(way).to_string_lossy().into_owned();
            let Some(captures) = regex.captures(&way).filter(|_| found.is_dir) else { continue };
            let fill = |text: &mut At<Text>, spell: fn(&str) -> String| {
                for name in regex.capture_names().flatten() {
                    text.value = text.replace(&format!("{{{name}}}"), &spell(&captures[name]));
                }
            };
            for mut artifact in self.artifacts.iter().cloned() {
                fill(&mut artifact.name, str::to_lowercase);
                for Copy { from, to, .. } in &mut artifact.copy {
                    [from, to].into_iter().for_each(|path| fill(path, str::to_owned));
                }
                artifacts.push(artifact);
            }
        }
        Ok(artifacts)
    }

    pub fn build(&self, artifact: &Artifact, open: &Open) -> Result<Tree, Stall> {
        let mut tree = Tree::new();
        for copy in &artifact.copy {
            let (view, pattern) = self.split(&copy.from, open)?;
            copy.run(&view, &pattern, &mut tree)?;
        }
        Ok(tree)
    }

    /// `@alias/path`.
    fn split(&self, text: &At<Text>, open: &Open) -> Result<(Arc<View>, At<Text>), Stall> {
        let parts = text.strip_prefix('@').and_then(|rest| rest.split_once('/'));
        let (alias, path) = parts.ok_or_else(|| {
            Diagnostic::error(text.origin, "this names no source").hint("write `@alias/path`")
        })?;
        let source = self.sources.iter().find(|source| source.alias == alias).ok_or_else(|| {
            Diagnostic::error(text.origin, format!("no source has the alias `{alias}`"))
                .hint(choices(alias, self.sources.iter().map(|source| &source.alias)))
        })?;
        Ok((open(source)?, At::new(path.into(), text.origin)))
    }
}

impl Copy {
    fn run(&self, view: &Arc<View>, pattern: &At<Text>, tree: &mut Tree) -> Result<()> {
        let to = self.to.strip_prefix("@artifact/").ok_or_else(|| {
            Diagnostic::error(self.to.origin, "this is not in the artifact")
                .hint("write `@artifact/path`")
        })?;
        let to = within(&At::new(to.into(), self.to.origin))?;
        let (way, is_glob) = (within(pattern)?, pattern.contains(GLOB_MARKS));
        let is_fixed = |name: &&std::ffi::OsStr| !name.to_string_lossy().contains(GLOB_MARKS);
        let fixed: PathBuf = way.iter().take_while(is_fixed).collect();
        let excludes = self.exclude.iter().map(deep_glob).collect::<Result<Vec<_>>>()?;
        let is_excluded = |path: &Path| {
            let below = path.strip_prefix(&fixed).ok().filter(|rest| *rest != Path::new(""));
            let name = path.file_name().map(Path::new);
            excludes.iter().any(|glob| {
                let name = name.filter(|_| !glob.glob().glob().contains('/'));
                [Some(path), below, name].into_iter().flatten().any(|path| glob.is_match(path))
            })
        };

        let mut found = match self.strategy {
            _ if !is_glob => vec![(way.clone(), view.find(pattern)?)],
            Strategy::Extract => archives(view, pattern, &fixed)?,
            _ => matches(view, pattern)?,
        };
        found.retain(|(path, found)| !is_excluded(path) || (!is_glob && found.is_dir));
        if found.is_empty() && is_glob {
            return Err(Diagnostic::error(pattern.origin, "this matches no file of the source")
                .hint("correct it, or its `exclude`"));
        }
        for (path, found) in found {
            if self.strategy == Strategy::Extract {
                let files = unpack(view, &found, pattern.origin)?;
                tree.extend(files.into_iter().map(|(name, content)| (to.join(name), content)));
                continue;
            }
            let is_into_dir = || {
                let first = tree.range(to.clone()..).next().map(|(first, _)| first);
                self.to.ends_with('/') || first.is_some_and(|it| *it != to && it.starts_with(&to))
            };
            let stem = pattern.strip_suffix("/**").and_then(|stem| path.strip_prefix(stem).ok());
            let place = match is_glob {
                true => to.join(stem.unwrap_or(&path)),
                false if found.is_dir || is_into_dir() => {
                    to.join(path.file_name().unwrap_or_default())
                }
                false => to.clone(),
            };
            if !found.is_dir {
                let mut content = Content::Copy(view.clone(), found.path);
                if let Some(old) = tree.get(&place).filter(|_| self.strategy == Strategy::Merge) {
                    content = merged([old, &content], &view.files.sources, pattern.origin)?;
                }
                tree.insert(place, content);
                continue;
            }
            for (rest, content) in view.contents(found, pattern.origin)? {
                let mut steps = rest.ancestors().filter(|step| *step != Path::new(""));
                if !steps.any(|step| is_excluded(&path.join(step))) {
                    tree.insert(place.join(rest), content);
                }
            }
        }
        Ok(())
    }
}

/// Go's `fs.Glob`, in which `**` is no more than `*`. What is copied then has all below it.
fn matches(view: &View, pattern: &At<Text>) -> Result<Vec<(PathBuf, Found)>> {
    let mut level = vec![(PathBuf::new(), Found { path: view.root.clone(), is_dir: true })];
    for part in &within(pattern)? {
        let glob = Glob::new(&part.to_string_lossy(), Dialect::Path);
        let glob = glob.ok_or_else(|| malformed_glob(pattern.origin))?;
        let mut next = Vec::new();
        for (way, dir) in level.iter().filter(|(_, found)| found.is_dir) {
            for name in view.files.list(&dir.path, pattern.origin)? {
                if glob.matches(&name.to_string_lossy()) {
                    next.push((way.join(&name), view.files.find(&dir.path, name, pattern.origin)?));
                }
            }
        }
        level = next;
    }
    Ok(level)
}

fn archives(view: &Arc<View>, pattern: &At<Text>, fixed: &Path) -> Result<Vec<(PathBuf, Found)>> {
    let (glob, origin) = (deep_glob(pattern)?, pattern.origin);
    let below = view.contents(view.files.find(&view.root, fixed, origin)?, origin)?;
    let is_archive = |way: &PathBuf| {
        glob.is_match(way)
            && [".tgz", ".tar.gz"].iter().any(|it| way.to_string_lossy().ends_with(it))
    };
    let ways = below.keys().map(|rest| fixed.join(rest)).filter(is_archive);
    ways.map(|way| view.files.find(&view.root, &way, origin).map(|found| (way, found))).collect()
}

pub fn unpack(view: &View, archive: &Found, origin: Origin) -> Result<Tree> {
    let (bytes, shown) =
        (view.files.bytes(&archive.path, origin)?, view.files.display(&archive.path));
    let files =
        registry::unpack(&bytes, &shown, &registry::LIMITS).map_err(|it| it.or_at(origin))?;
    Ok(files
        .iter()
        .map(|(name, bytes)| (name.as_str().into(), Content::Made(bytes[..].into())))
        .collect())
}

fn deep_glob(pattern: &At<Text>) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(|_| malformed_glob(pattern.origin))
}

fn malformed_glob(origin: Origin) -> Diagnostic {
    Diagnostic::error(origin, "this pattern is malformed").hint("close each `[` and `{`")
}

fn merged(contents: [&Content; 2], sources: &Sources, origin: Origin) -> Result<Content> {
    let read = |content: &Content| {
        let source = match content {
            Content::Copy(view, path) => view.files.text(path, origin)?,
            Content::Made(_) => {
                sources.add_scalar(origin, &String::from_utf8_lossy(&content.bytes(origin)?))
            }
        };
        crate::engines::helm::values::documents(&source)?
            .iter()
            .try_fold(Default::default(), |all, root| {
                from_node(root, Typing::File).map(|next| merge_maps(&all, &next.dict()))
            })
    };
    let all = merge_maps(&read(contents[0])?, &read(contents[1])?);
    let root = yaml::json::from_value(&to_json(&all.into()), origin);
    Ok(Content::Made(print::to_string(&root, Layout::Review).as_bytes().into()))
}
