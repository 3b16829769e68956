//! A further kustomization that a project lays over objects from any engine.

use std::path::PathBuf;
use std::sync::Arc;

use super::build::{Builder, Bundle};
use super::config::Config;
use super::file::{Pairs, PatchOptions};
use super::images;
use super::layer::Link;
use super::patch::Patch;
use super::set::ResourceSet;
use super::step::{self, Action, Step};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::manifest::{Gvk, Resource, SelectorSpec};
use crate::transform::FieldSpec;
use crate::transform::image::{ImageRule, ImageRules};
use crate::yaml::{At, Node, Scalar, Style, Tag, Text, typing};

/// What an overlay does, in the order in which it does it.
#[derive(Default)]
pub struct OverlayFields {
    /// Each as it was written, and its directory.
    pub components: Vec<(At<Text>, PathBuf)>,
    pub patches: Vec<OverlayPatch>,
    pub namespace: At<Text>,
    pub name_prefix: At<Text>,
    pub name_suffix: At<Text>,
    /// For the objects' own metadata, never for selectors or pod templates.
    pub labels: At<Pairs>,
    pub annotations: At<Pairs>,
    /// Each with whether it may match nothing.
    pub images: Vec<(ImageRule, bool)>,
}

pub struct OverlayPatch {
    pub documents: Vec<Node>,
    pub target: Option<SelectorSpec>,
    pub options: PatchOptions,
    pub origin: Origin,
    pub is_optional: bool,
}

pub struct Overlay {
    pub namespace: Option<At<Text>>,
    components: Vec<Link>,
    /// Each with the entry that lists it, and whether it may match nothing.
    patches: Vec<(Patch, Origin, bool)>,
    steps: Vec<Step>,
    images: ImageRules,
    /// For each image rule, whether it must match.
    required_images: Vec<bool>,
}

/// A patch or an image rule that matched nothing.
#[derive(Clone)]
pub struct Miss {
    pub error: Diagnostic,
    /// The hint names something that was probably meant.
    pub is_near: bool,
}

impl Miss {
    pub(super) fn new(origin: Origin, message: String, near: Option<String>) -> Self {
        let is_near = near.is_some();
        let hint =
            near.unwrap_or_else(|| "correct it, remove it, or give it `optional: true`".into());
        Self { error: Diagnostic::error(origin, message).hint(hint), is_near }
    }
}

impl Overlay {
    pub fn new(fields: OverlayFields) -> Result<Self> {
        let mut patches = Vec::new();
        for entry in &fields.patches {
            let each = Patch::of_overlay(entry)?.into_iter();
            patches.extend(each.map(|patch| (patch, entry.origin, entry.is_optional)));
        }
        let namespace = Some(fields.namespace.clone()).filter(|namespace| !namespace.is_empty());
        let mut steps = step::renaming(fields.namespace, fields.name_prefix, fields.name_suffix);
        if let Some(Step { action: Action::Namespace(rule), .. }) = steps.first_mut() {
            rule.moves_charts = true;
        }
        for (path, pairs) in
            [("metadata/labels", fields.labels), ("metadata/annotations", fields.annotations)]
        {
            if !pairs.is_empty() {
                let step = Step::of_field(
                    "LabelTransformer",
                    pairs.origin,
                    Action::CommonLabels(pairs.value),
                );
                steps.push(Step {
                    fields: Some(vec![FieldSpec::new(Gvk::default(), path, true)]),
                    ..step
                });
            }
        }
        Ok(Self {
            namespace,
            components: fields
                .components
                .into_iter()
                .map(|(path, dir)| Link { path, dir })
                .collect(),
            patches,
            steps,
            required_images: fields.images.iter().map(|(_, is_optional)| !is_optional).collect(),
            images: ImageRules::new(fields.images.into_iter().map(|(rule, _)| rule).collect()),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.components.is_empty()
            && self.patches.is_empty()
            && self.steps.is_empty()
            && self.required_images.is_empty()
    }

    /// The directories that must be loaded before it is applied.
    pub fn components(&self) -> impl Iterator<Item = &PathBuf> {
        self.components.iter().map(|link| &link.dir)
    }

    pub(super) fn apply(&self, bundle: &mut Bundle, builder: &Builder) -> Result<super::Misses> {
        self.components.iter().try_for_each(|link| builder.apply_component(link, bundle, None))?;
        let mut misses = Vec::new();
        for (patch, entry, is_optional) in &self.patches {
            let miss = patch.apply_or_miss(&mut bundle.set, *entry).map_err(|error| {
                error.or_at(*entry).related_unless_in_file(*entry, "while applying this")
            })?;
            misses.push(miss.filter(|_| !is_optional));
        }
        self.steps.iter().try_for_each(|step| step.apply(bundle, &builder.context))?;
        if !self.required_images.is_empty() {
            let config: &Config = bundle.config.as_ref().unwrap_or(Config::builtin());
            misses.extend(self.set_images(&mut bundle.set, &config.images)?);
        }
        Ok(misses)
    }

    fn set_images(&self, set: &mut ResourceSet, specs: &[FieldSpec]) -> Result<super::Misses> {
        set.begin("an image rule", Origin::UNKNOWN);
        let changes = images::set(set, &self.images, specs)?;
        let miss = |((name, is_required), changed): ((&At<Text>, &bool), Option<bool>)| {
            if changed.is_some() {
                set.watch.note(name.origin, "image rule", changed, || None);
            }
            let message = || format!("no image is named `{}`", name.value);
            (changed.is_none() && *is_required)
                .then(|| Miss::new(name.origin, message(), images::near(set, name, specs)))
        };
        Ok(self.images.names().zip(&self.required_images).zip(changes).map(miss).collect())
    }
}

/// A typed object, styled so that kustomize's rules leave each of its values as it is.
pub(super) fn settled(mut resource: Resource) -> Resource {
    let restyle = |scalar: &Scalar, origin| {
        let style = match scalar.style {
            Style::Folded => Some(Style::Literal),
            Style::Plain if scalar.tag == Tag::Str && typing::go_quotes(&scalar.text) => {
                Some(Style::Double)
            }
            _ => None,
        };
        style.map(|style| Scalar { style, ..scalar.clone() }.at(origin))
    };
    resource.root = resource.root.map_scalars(restyle);
    resource.lineage.has_hash = resource.lineage.hashed;
    if let Some(sealed) = &mut resource.sealed {
        Arc::make_mut(sealed).parsed = sealed.parsed.map_scalars(restyle);
    }
    resource
}
