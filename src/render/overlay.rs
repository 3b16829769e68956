//! Works out an `overlay` for one environment, and keeps track of the rules that match nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::config::file::{ImageSpec, OverlaySpec, PatchSpec, PostBuildSpec};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::engines::kustomize::{self, Miss, OverlayFields, OverlayPatch};
use crate::engines::template::{Scope, is_template};
use crate::inputs::Files;
use crate::inputs::remote::{Expect, without_credentials};
use crate::kube::schema::CustomSchemas;
use crate::kube::transform::image::ImageRule;
use crate::yaml::{self, At, Kept, Node, Text, decode};

pub struct Overlay {
    /// Where its owner is declared, which is the same for every manifest under it.
    pub id: Origin,
    pub edits: kustomize::Overlay,
    pub post_build: Option<PostBuildSpec>,
    /// The values of `commonMetadata`, which Flux does not substitute.
    pub metadata_values: Vec<Origin>,
}

impl Overlay {
    pub fn new(
        id: Origin,
        declared: &Kept<OverlaySpec>,
        (files, dir): (&Files, &Path),
        scope: &Scope,
        custom: &Arc<CustomSchemas>,
    ) -> Result<Self> {
        declared.images.iter().try_for_each(check_image)?;
        let expanded = scope.expand(&without_patch_texts(&declared.node))?;
        let spec = expanded
            .map_or_else(|| Ok(declared.value.clone()), |node| decode::<OverlaySpec>(&node))?;
        let component = |path: At<Text>| match files.find_anywhere(dir, &path, Expect::Dir)? {
            found if found.is_dir => {
                Ok((At::new(without_credentials(&path), path.origin), found.path))
            }
            _ => Err(Diagnostic::error(
                path.origin,
                format!("`{}` is a file", without_credentials(&path)),
            )
            .hint("name the component's directory")),
        };
        let patch = |(mut entry, declared): (At<PatchSpec>, &At<PatchSpec>)| {
            let text = declared.patch.as_ref().filter(|patch| patch.as_scalar().is_some());
            entry.value.patch = text.cloned().or(entry.value.patch);
            read_patch(entry, files, dir, scope)
        };
        let pairs = |map: Option<Node>| {
            map.map_or_else(
                || Ok(At::default()),
                |map| decode::<At<BTreeMap<Text, At<Text>>>>(&map),
            )
        };
        let fields = OverlayFields {
            own: Some(custom.clone()),
            components: spec.components.into_iter().map(component).collect::<Result<_>>()?,
            patches: spec
                .patches
                .into_iter()
                .zip(&declared.patches)
                .map(patch)
                .collect::<Result<_>>()?,
            namespace: spec.target_namespace,
            name_prefix: spec.name_prefix,
            name_suffix: spec.name_suffix,
            labels: pairs(spec.common_metadata.labels)?,
            annotations: pairs(spec.common_metadata.annotations)?,
            images: spec.images.into_iter().map(image_rule).collect::<Result<_>>()?,
        };
        let metadata = fields.labels.values().chain(fields.annotations.values());
        Ok(Self {
            id,
            metadata_values: metadata.map(|value| value.origin).collect(),
            edits: kustomize::Overlay::new(fields)?,
            post_build: spec.post_build,
        })
    }
}

/// A patch in a string is expanded apart, as YAML.
fn without_patch_texts(overlay: &Node) -> Node {
    let mut overlay = overlay.clone();
    if let Some(patches) = overlay.get_mut("patches").and_then(Node::as_seq_mut) {
        for entry in patches.make_mut() {
            if entry.get("patch").is_some_and(|patch| patch.as_scalar().is_some()) {
                entry.remove("patch");
            }
        }
    }
    overlay
}

fn read_patch(
    entry: At<PatchSpec>,
    files: &Files,
    dir: &Path,
    scope: &Scope,
) -> Result<OverlayPatch> {
    let At { value: PatchSpec { patch, path, target, options, optional }, origin } = entry;
    let read = |source: std::sync::Arc<_>, is_template| {
        kustomize::mark_if_for_secret(&source, target.as_ref());
        match is_template {
            true => scope.expand_yaml(&source, &files.sources),
            false => Ok(yaml::parse_documents(&source)?
                .into_iter()
                .map(|document| document.root)
                .collect()),
        }
    };
    let file = path.clone();
    let documents: Vec<Node> = match (patch, path) {
        (Some(patch), None) if patch.as_scalar().is_none() => vec![patch],
        (Some(text), None) => {
            read(files.sources.add_scalar(text.origin, text.text()), is_template(text.text()))?
        }
        (None, Some(path)) => read(
            files.text(&files.find_anywhere(dir, &path, Expect::File)?.path, path.origin)?,
            false,
        )?,
        _ => {
            return Err(Diagnostic::error(
                origin,
                "a patch needs exactly one of `path` and `patch`",
            )
            .hint("name a file as `path`, or write the patch as `patch`"));
        }
    };
    // A template may mean to write nothing; a file that holds nothing is an accident.
    if let Some(path) = file.filter(|_| !optional && documents.iter().all(Node::is_null)) {
        return Err(Diagnostic::error(path.origin, format!("`{}` holds no patch", path.value))
            .hint("write one there, remove this entry, or give it `optional: true`"));
    }
    Ok(OverlayPatch { documents, target, options, origin, is_optional: optional })
}

/// Checks the rule as it is written, since an expression that gives "" leaves that part of the image as it is.
fn check_image(spec: &At<ImageSpec>) -> Result<()> {
    if [&spec.new_name, &spec.new_tag, &spec.digest].iter().any(|part| !part.is_empty()) {
        return Ok(());
    }
    Err(Diagnostic::error(spec.origin, "this image rule changes nothing")
        .hint("add `newName`, `newTag` or `digest`"))
}

fn image_rule(spec: At<ImageSpec>) -> Result<(ImageRule, bool)> {
    let At { value: ImageSpec { name, new_name, new_tag, digest, optional }, origin } = spec;
    if name.is_empty() {
        return Err(Diagnostic::error(origin, "an image rule needs a `name`")
            .hint("give the image's name, without its tag"));
    }
    Ok((ImageRule { name, new_name, new_tag, digest, ..ImageRule::default() }, optional))
}

/// What the rules of overlays that several manifests share have matched: each must match in one.
#[derive(Clone, Default)]
pub struct Matches {
    /// The position in `misses` of each rule of each overlay.
    positions: FxHashMap<(Origin, usize), usize>,
    misses: Vec<Option<Miss>>,
}

impl Matches {
    pub fn add(&mut self, overlay: Origin, rules: &[Option<Miss>]) {
        for (rule, miss) in rules.iter().enumerate() {
            let at = *self.positions.entry((overlay, rule)).or_insert(self.misses.len());
            match (self.misses.get_mut(at), miss) {
                (None, _) => self.misses.push(miss.clone()),
                (Some(known), None) => *known = None,
                (Some(Some(known)), Some(miss)) if miss.is_near && !known.is_near => {
                    *known = miss.clone()
                }
                _ => {}
            }
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.misses.iter().flatten().map(|miss| &miss.error)
    }
}
