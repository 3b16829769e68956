//! Reads a list of `manifests`, with its includes and groups opened out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fields::Fields;
use super::file::{ManifestSpec, ManifestType, ProjectFile, Spec, decode_file};
use super::manifests::{Level, Manifest};
use super::source::Source;
use super::{names, vars};
use crate::diagnostic::{Diagnostic, Origin, Result, choices};
use crate::engines::template::is_template;
use crate::graph;
use crate::yaml::{At, Node, Text, decode};

/// Any entry can have these.
const LEVEL_FIELDS: [&str; 9] =
    ["name", "tags", "dependsOn", "when", "vars", "overlay", "filter", "apply", "delivery"];
const MAX_NESTING: usize = 64;
const MAX_ENTRIES: usize = 100_000;

pub fn load(
    file: &At<ProjectFile>,
    path: &Path,
    reader: &mut vars::Reader,
) -> Result<Vec<Manifest>, Vec<Diagnostic>> {
    let mut loader = Loader {
        reader,
        chain: vec![path.to_owned()],
        included: FxHashMap::default(),
        enclosing: Vec::new(),
        entries: 0,
        names: Vec::new(),
        manifests: Vec::new(),
        errors: misplaced_expressions(&file.spec),
    };
    loader.list(&file.spec.manifests);
    let Loader { names, mut manifests, mut errors, .. } = loader;
    errors.extend(names::repeats(&names, "manifest"));
    if errors.is_empty() && manifests.is_empty() {
        errors.push(Diagnostic::error(file.spec.origin, "the project has no manifests").hint(
            "add one under `manifests`, such as `- {name: web, type: kustomize, path: web}`",
        ));
    }
    if errors.is_empty() {
        errors = link(&mut manifests, &names);
    }
    if errors.is_empty() { Ok(manifests) } else { Err(errors) }
}

struct Loader<'r, 'a, 'w> {
    reader: &'r mut vars::Reader<'a, 'w>,
    /// The files now open, outermost first.
    chain: Vec<PathBuf>,
    /// The entry that names each included file.
    included: FxHashMap<PathBuf, Origin>,
    enclosing: Vec<Arc<Level>>,
    entries: usize,
    names: Vec<At<Text>>,
    manifests: Vec<Manifest>,
    errors: Vec<Diagnostic>,
}

impl Loader<'_, '_, '_> {
    fn list(&mut self, entries: &[Node]) {
        for entry in entries {
            self.entries += 1;
            if self.entries == MAX_ENTRIES {
                self.errors.push(
                    Diagnostic::error(
                        entry.origin,
                        format!("the project has {MAX_ENTRIES} manifests or more"),
                    )
                    .hint("split it"),
                );
            }
            if self.entries < MAX_ENTRIES
                && let Err(error) = self.entry(entry)
            {
                self.errors.push(error);
            }
        }
    }

    fn entry(&mut self, node: &Node) -> Result<()> {
        if self.enclosing.len() >= MAX_NESTING {
            return Err(Diagnostic::error(
                node.origin,
                format!("manifests are nested more than {MAX_NESTING} deep"),
            )
            .hint("use fewer levels of `includes`"));
        }
        let mut spec: ManifestSpec = decode(node)?;
        let source = source(&mut spec, node)?;
        check_fixed_fields(&spec)?;
        if let Some(name) = &spec.name {
            names::check(name, "manifest")?;
            self.names.push(name.clone());
        }
        let level = Arc::new(Level {
            origin: node.origin,
            dir: self.chain.last().and_then(|file| file.parent()).unwrap_or(Path::new("")).into(),
            name: spec.name,
            is_parallel: spec.parallel.is_some(),
            tags: spec.tags,
            depends_on: spec.depends_on,
            when: spec.when,
            vars: self.reader.declared(spec.vars.as_ref())?,
            overlay: spec.overlay,
            filter: spec.filter,
            apply: spec.apply,
            tests: spec.tests,
            delivery: spec.delivery,
        });

        self.enclosing.push(level.clone());
        for include in spec.includes.iter().flatten() {
            if let Err(error) = self.include(&level.dir, &include.path) {
                self.errors.push(error);
            }
        }
        spec.parallel.iter().for_each(|group| self.list(&group.children));
        if let Some((name, source)) = level.name.clone().zip(source) {
            let tags = self.enclosing.iter().flat_map(|level| &level.tags);
            let tags: BTreeSet<Text> = tags.map(|tag| tag.value.clone()).collect();
            let mut template = node.clone();
            LEVEL_FIELDS.iter().chain(&["tests"]).for_each(|key| drop(template.remove(key)));
            self.manifests.push(Manifest {
                name,
                levels: self.enclosing.clone(),
                source,
                template: Some(template).filter(has_template),
                tags: tags.into_iter().collect(),
                depends_on: Vec::new(),
                hints: Vec::new(),
                only_in: None,
            });
        }
        self.enclosing.pop();
        Ok(())
    }

    fn include(&mut self, dir: &Path, path: &At<Text>) -> Result<()> {
        let files = self.reader.files;
        let found = files.find(dir, path.as_str(), path.origin)?;
        if let Some(start) = self.chain.iter().position(|open| *open == found.path) {
            let shown: Vec<String> =
                self.chain[start..].iter().map(|file| files.display(file)).collect();
            return Err(Diagnostic::error(
                path.origin,
                format!("files include each other in a cycle: {}", graph::cycle(shown)),
            )
            .hint("remove this entry"));
        }
        if let Some(first) = self.included.insert(found.path.clone(), path.origin) {
            let message = format!("`{}` is included twice", files.display(&found.path));
            return Err(Diagnostic::error(path.origin, message)
                .related(first, "also included here")
                .hint("remove one of them; a manifest's name can be used only once"));
        }
        let root = crate::engines::plain::document(&*files.text(&found.path, path.origin)?)?;
        let file: ProjectFile = decode_file(&root)?;
        root.get("spec").map_or(Ok(()), only_manifests)?;
        file.spec.manifests.iter().for_each(|entry| expressions_in_keys(entry, &mut self.errors));
        self.chain.push(found.path);
        self.list(&file.spec.manifests);
        self.chain.pop();
        Ok(())
    }
}

fn only_manifests(spec: &Node) -> Result<()> {
    match spec.entries().iter().map(|entry| &entry.key).find(|key| key.text != "manifests") {
        Some(key) => Err(Diagnostic::error(
            key.origin,
            format!("an included file cannot set `{}`", key.text),
        )
        .hint(
            "move it to the project's own file; `vars` can also go on a manifest, or on \
             the `includes` entry",
        )),
        None => Ok(()),
    }
}

/// Gives `None` for a group. Refuses what is missing, and what the entry's type would ignore.
fn source(spec: &mut ManifestSpec, node: &Node) -> Result<Option<Source>> {
    let mut fields = Fields::new(node, spec);
    fields.allow(&LEVEL_FIELDS);
    let mut source = None;
    if spec.includes.is_none() {
        fields.need("name", spec.name.as_ref())?;
        match spec.kind.as_deref() {
            Some(ManifestType::Parallel) => _ = fields.need("parallel", spec.parallel.as_ref())?,
            _ => source = Some(Source::read(spec, &mut fields)?),
        }
    }
    if source.as_ref().is_some_and(|source| !source.has_units()) {
        fields.allow(&["tests"]);
    }
    fields.refuse_others().map(|()| source)
}

fn has_template(node: &Node) -> bool {
    is_template(node.text()) || node.children().any(has_template)
}

/// Checks the fields that are the same in every environment.
fn check_fixed_fields(spec: &ManifestSpec) -> Result<()> {
    let paths = spec.includes.iter().flatten().map(|include| &include.path);
    if let Some(text) =
        spec.tags.iter().chain(&spec.depends_on).chain(paths).find(|text| is_template(text))
    {
        return Err(
            not_expanded(text.origin).hint("write it out, and use `when` to leave a manifest out")
        );
    }
    match spec.tags.iter().find(|tag| tag.is_empty() || tag.contains(',')) {
        Some(tag) => Err(Diagnostic::error(tag.origin, "a tag cannot be empty, or hold a comma")
            .hint("write each as an item, as in `tags: [web, shop]`")),
        None => Ok(()),
    }
}

fn not_expanded(origin: Origin) -> Diagnostic {
    Diagnostic::error(
        origin,
        "this is the same in every environment, so it cannot hold an expression",
    )
}

/// Expressions in the project's own file that would be left as text.
fn misplaced_expressions(spec: &Spec) -> Vec<Diagnostic> {
    let fixed = spec.output.iter();
    let mut errors: Vec<_> = fixed
        .filter(|text| is_template(text))
        .map(|text| not_expanded(text.origin).hint("write it out"))
        .collect();
    let environments = spec.environments.iter().flat_map(Node::children);
    for node in spec.vars.iter().chain(environments).chain(&spec.manifests) {
        expressions_in_keys(node, &mut errors);
    }
    errors
}

fn expressions_in_keys(node: &Node, errors: &mut Vec<Diagnostic>) {
    let keys = node.entries().iter().map(|entry| &entry.key).filter(|key| is_template(&key.text));
    errors.extend(keys.map(|key| {
        Diagnostic::error(key.origin, "a key cannot hold an expression").hint(
            "make the whole map one, as in `\"{{ {env: 1} }}\"`, or write a patch as a \
             string; a key with braces of its own can go in a file",
        )
    }));
    node.children().for_each(|child| expressions_in_keys(child, errors));
}

/// A group's name stands for all its manifests.
fn link(manifests: &mut [Manifest], names: &[At<Text>]) -> Vec<Diagnostic> {
    let mut members: FxHashMap<&Text, Vec<usize>> =
        names.iter().map(|name| (&name.value, Vec::new())).collect();
    for (at, manifest) in manifests.iter().enumerate() {
        manifest.names().for_each(|name| members.entry(name).or_default().push(at));
    }
    let mut errors = Vec::new();
    let mut needs: Vec<Vec<(usize, Origin)>> = Vec::new();
    for manifest in manifests.iter() {
        let mut own = Vec::new();
        for name in manifest.levels.iter().flat_map(|level| &level.depends_on) {
            match members.get(&name.value) {
                Some(positions) => own.extend(positions.iter().map(|at| (*at, name.origin))),
                None => errors.push(
                    Diagnostic::error(
                        name.origin,
                        format!("there is no manifest `{}`", name.value),
                    )
                    .hint(choices(name, names.iter().map(|name| &name.value))),
                ),
            }
        }
        own.sort_by_key(|(at, _)| *at);
        own.dedup_by_key(|(at, _)| *at);
        needs.push(own);
    }
    let positions = |at: usize| needs[at].iter().map(|(need, _)| *need).collect::<Vec<_>>();
    if let Err((cycle, closing)) = graph::topological(manifests.len(), positions) {
        let origin = cycle.last().map_or(Origin::UNKNOWN, |last| needs[*last][closing].1);
        let path = graph::cycle(cycle.iter().map(|at| manifests[*at].name.as_str()));
        errors.push(
            Diagnostic::error(origin, format!("manifests depend on each other in a cycle: {path}"))
                .hint("remove this entry"),
        );
    }
    manifests.iter_mut().enumerate().for_each(|(at, manifest)| manifest.depends_on = positions(at));
    errors.dedup();
    errors
}
