//! What helmfile has kustomize do to a release, and the objects of releases that are not charts.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::prepared::{Changes, FileOrInline};
use super::session::parent;
use super::{Content, Release, data, merge};
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::helm::Target;
use crate::engines::kustomize::{
    Kustomizations, LoadRestrictor, Options, OverlayFields, OverlayPatch, Wrapped,
};
use crate::engines::plain;
use crate::inputs::Files;
use crate::kube::manifest::Resource;
use crate::kube::transform::image::ImageRule;
use crate::yaml::{self, At, Decoder, Node, Rules, Text};

impl Changes {
    pub fn has_patches(&self) -> bool {
        [&self.json_patches, &self.merge_patches, &self.transformers]
            .iter()
            .any(|list| !list.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.default_namespace.is_empty() && !self.has_patches()
    }

    /// Adds the default namespace, whatever the object's scope.
    pub fn add_namespace(&self, root: &mut Node) {
        let At { value: name, origin } = &self.default_namespace;
        if let Some(metadata) =
            root.get_mut("metadata").and_then(Node::as_map_mut).filter(|_| !name.is_empty())
        {
            metadata.get_or_insert_with("namespace", || Node::string(name.clone(), *origin));
        }
    }

    fn patches(&self) -> Result<Vec<OverlayPatch>> {
        let patch = |documents, target, origin| OverlayPatch {
            documents,
            target,
            origin,
            options: Default::default(),
            is_optional: false,
        };
        let mut patches = Vec::new();
        for given in &self.json_patches {
            let root = given.first()?;
            let Some(operations) = root
                .get("patch")
                .filter(|list| !list.items().is_empty() && root.get("path").is_none())
            else {
                return Err(Diagnostic::error(
                    root.origin,
                    "a JSON patch needs its operations under `patch`",
                )
                .hint("write `target:` and `patch:`; a `path:` is not supported"));
            };
            let target = root.get("target").map(yaml::decode).transpose()?;
            patches.push(patch(vec![data::settled(operations)?], target, root.origin));
        }
        for root in documents(&self.merge_patches)? {
            patches.push(patch(vec![root.clone()], None, root.origin));
        }
        Ok(patches)
    }
}

impl FileOrInline {
    fn first(&self) -> Result<Node> {
        match self {
            Self::File(source) => data::read(source),
            Self::Inline(root) => Ok(root.clone()),
        }
    }
}

fn documents(entries: &[FileOrInline]) -> Result<Vec<Node>> {
    let mut roots = Vec::new();
    for entry in entries {
        match entry {
            FileOrInline::File(source) => roots
                .extend(yaml::parse_documents(source)?.into_iter().map(|document| document.root)),
            FileOrInline::Inline(root) => roots.push(root.clone()),
        }
    }
    Ok(roots)
}

/// The values of a release that is a kustomization.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct KustomizeValues {
    images: Vec<ImageRule>,
    name_prefix: At<Text>,
    name_suffix: At<Text>,
    namespace: At<Text>,
}

impl Release {
    /// The typed objects of a release that is not a chart, before `finish`. A project gives its
    /// `target`, for the charts of a kustomization.
    pub fn plain_objects(
        &self,
        files: &Files,
        target: Option<&Arc<Target>>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        match &*self.content {
            Content::Chart(_) => Ok(Vec::new()),
            Content::Kustomization(dir) => self.kustomized(files, dir, target, warnings),
            Content::Manifests(_, texts) => Ok(texts
                .iter()
                .map(|(_, source)| plain::read(source))
                .collect::<Result<Vec<_>>>()?
                .concat()),
        }
    }

    /// Gives typed objects the release's namespace, patches and transformers.
    pub fn finish(
        &self,
        files: &Files,
        mut objects: Vec<Resource>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        objects.iter_mut().for_each(|object| self.changes.add_namespace(&mut object.root));
        if self.changes.has_patches() {
            self.patched(files, Wrapped::Objects(objects), warnings)
        } else {
            Ok(objects)
        }
    }

    pub(super) fn patched(
        &self,
        files: &Files,
        base: Wrapped,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        let fields = OverlayFields { patches: self.changes.patches()?, ..OverlayFields::default() };
        self.build(files, base, fields, documents(&self.changes.transformers)?, warnings)
    }

    fn kustomized(
        &self,
        files: &Files,
        dir: &Path,
        target: Option<&Arc<Target>>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        if let Some((_, set)) = self.sets.first() {
            return Err(Diagnostic::error(set.origin, "a kustomization takes no `set`")
                .hint("give `images`, `namePrefix` or `nameSuffix` under `values`"));
        }
        let mut merged = data::empty_map();
        for given in &self.values {
            merged = merge::overwrite(&merged, &data::as_values(given.first()?)?);
        }
        let decoder =
            Decoder::new(Rules { bare_strings: true, unknown_fields: true, ..Rules::default() });
        let values: KustomizeValues = decoder.decode(&merged)?;
        warnings.extend(decoder.into_warnings());
        let fields = OverlayFields {
            namespace: if self.changes.namespace.is_empty() {
                values.namespace
            } else {
                self.changes.namespace.clone()
            },
            name_prefix: values.name_prefix,
            name_suffix: values.name_suffix,
            images: values.images.into_iter().map(|rule| (rule, true)).collect(),
            ..OverlayFields::default()
        };
        self.build(files, Wrapped::Root(dir, target), fields, Vec::new(), warnings)
    }

    fn build(
        &self,
        files: &Files,
        base: Wrapped,
        fields: OverlayFields,
        transformers: Vec<Node>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        let roots =
            if let Wrapped::Root(dir, _) = base { vec![dir.to_owned()] } else { Vec::new() };
        let options = Options {
            restrictor: LoadRestrictor::None,
            strict: self.helm.pure,
            recording: self.recording.clone(),
        };
        let kustomizations = Kustomizations::load(files, options, &roots);
        let built = kustomizations.wrap(base, fields, transformers, parent(&self.helmfile));
        warnings.extend(kustomizations.take_warnings());
        built.map_err(|error| error.or_at(self.content.origin))
    }
}
