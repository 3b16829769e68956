//! A unit for each Kustomization and HelmRelease, and the manifests that they end as.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::catalog::{Catalog, Stall};
use super::id::{HELM, Id, KUSTOMIZE, PREFIXES};
use super::links::Links;
use super::release::Installed;
use super::spec::{
    CommonMetadata, Dependency, KustomizationSpec, PostRenderStrategy, ReleaseSpec, spec_of,
};
use super::{Cluster, Expansion, apply, kustomization, placeholder};
use crate::diagnostic::{Diagnostic, Origin, Result, counted};
use crate::index::ApplySettings;
use crate::kustomize::Watch;
use crate::manifest::{Resource, Substituted};
use crate::schema::{Scope, Scopes};
use crate::transform::metadata;
use crate::yaml::{At, Node, Text};

/// One manifest.
pub struct Part {
    pub name: Text,
    /// `None` for an entry that no Kustomization describes.
    pub id: Option<Id>,
    pub origin: Origin,
    /// The Flux object as the cluster has it, and the part that emits it.
    pub written: Option<Resource>,
    pub parent: Option<usize>,
    pub objects: Vec<Resource>,
    pub apply: ApplySettings,
    /// The parts that Flux would wait for, each with the line that says so.
    pub needs: Vec<At<usize>>,
    /// Those that Flux would get by with retrying until they are there. They may form cycles.
    pub wants: Vec<usize>,
}

pub enum Spec {
    Kustomization(Box<KustomizationSpec>),
    Release(Box<ReleaseSpec>),
    Invalid,
}

pub struct Unit {
    pub name: Text,
    pub id: Option<Id>,
    pub origin: Origin,
    pub written: Option<Resource>,
    pub parent: Option<usize>,
    pub depth: usize,
    pub spec: Spec,
    pub apply: ApplySettings,
    /// Those in the Flux object itself, which may reach all that it renders.
    pub placeholders: Vec<At<Text>>,
    /// The variables in the Flux object itself, for `explain`.
    pub variables: Vec<Substituted>,
    /// A Kustomization's objects while they wait for their variables.
    pub built: Option<Vec<Resource>>,
    pub output: Option<Installed>,
    pub stall: Option<Stall>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Unit {
    fn blank(name: Text, origin: Origin) -> Self {
        let (apply, placeholders, variables, diagnostics) = Default::default();
        let (id, parent, built, output, stall) = Default::default();
        let (depth, spec) = (0, Spec::Invalid);
        Self {
            name,
            id,
            origin,
            written: None,
            parent,
            depth,
            spec,
            apply,
            placeholders,
            variables,
            built,
            output,
            stall,
            diagnostics,
        }
    }

    pub fn entry(spec: KustomizationSpec, cluster: &Cluster) -> Self {
        let blank =
            Self::blank(format!("{}{}", PREFIXES[0], cluster.name).into(), cluster.entry.origin);
        Self { spec: Spec::Kustomization(Box::new(spec)), ..blank }
    }

    pub fn new(id: Id, mut object: Resource, parent: Option<usize>) -> Self {
        if object.is_encrypted() {
            placeholder::unseal(&mut object);
        }
        let mut unit = Self { parent, ..Self::blank(id.manifest(), object.name_origin()) };
        unit.placeholders = object.lineage.placeholders.to_vec();
        unit.variables = object.lineage.variables.to_vec();
        unit.stall = unit.read(&id, &object).err().map(Stall::Failed);
        Self { id: Some(id), written: Some(object), ..unit }
    }

    fn read(&mut self, id: &Id, object: &Resource) -> Result<()> {
        if id.is_release() {
            let spec = ReleaseSpec::of(object)?;
            self.apply = apply::of_release(id, spec_of(object)?, &spec.actions()?)?;
            self.spec = Spec::Release(Box::new(spec));
        } else {
            let spec = KustomizationSpec::of(object)?;
            self.apply = apply::of_kustomization(id, spec_of(object)?, &mut self.diagnostics)?;
            self.spec = Spec::Kustomization(Box::new(spec));
        }
        self.diagnostics.extend(apply::unusable_conditions(spec_of(object)?));
        Ok(())
    }

    pub fn is_pending(&self) -> bool {
        self.output.is_none() && !matches!(self.stall, Some(Stall::Failed(_)))
    }

    pub fn is_local(&self) -> bool {
        self.apply.kube_config.is_none()
    }

    pub fn abandon(&mut self) {
        self.output.get_or_insert_default();
        self.stall = None;
    }

    pub fn is_release(&self) -> bool {
        self.id.as_ref().is_some_and(Id::is_release)
    }

    pub fn shared_fields(&self) -> Option<(&CommonMetadata, &[Dependency])> {
        match &self.spec {
            Spec::Kustomization(spec) => Some((&spec.common_metadata, &spec.depends_on)),
            Spec::Release(spec) => Some((&spec.common_metadata, &spec.depends_on)),
            Spec::Invalid => None,
        }
    }

    /// Sets `commonMetadata`, and the labels by which Flux knows its objects. A SOPS object is
    /// spared all but `commonMetadata`, since any change breaks its MAC.
    fn label(&self, object: &mut Resource, is_templated: bool, watch: &Watch) -> Result<()> {
        let Some((id, (common, _))) = self.id.as_ref().zip(self.shared_fields()) else {
            return Ok(());
        };
        // helm-controller sets all of these with post-renderers.
        if let Spec::Release(spec) = &self.spec
            && spec.post_render_strategy == Some(PostRenderStrategy::NoHooks)
            && object.annotation("helm.sh/hook").is_some()
        {
            return Ok(());
        }
        let group = if id.is_release() { HELM } else { KUSTOMIZE };
        if !id.is_release() && !object.is_encrypted() {
            kustomization::normalize(object);
        }
        watch.remember(object, "common metadata", self.origin);
        for (field, pairs) in [("labels", &common.labels), ("annotations", &common.annotations)] {
            for (key, value) in pairs.iter().filter(|_| is_templated) {
                metadata::add(&mut object.root, field, key, value)?;
            }
        }
        if object.is_encrypted() || (!is_templated && object.kind() == "Namespace") {
            return Ok(());
        }
        [("name", &id.name), ("namespace", &id.namespace)].into_iter().try_for_each(
            |(key, value)| {
                let value = At::new(value.clone(), self.origin);
                metadata::add(&mut object.root, "labels", &format!("{group}/{key}"), &value)
            },
        )
    }

    fn blame(&self, error: Diagnostic) -> Diagnostic {
        match self.id.as_ref().filter(|_| error.is_error()) {
            Some(id) if error.origin().or(self.origin) != self.origin => {
                error.related(self.origin, format!("for {id}"))
            }
            Some(id) => error.or_at(self.origin).note(format!("for {id}")),
            None => error.or_at(self.origin),
        }
    }
}

pub fn assemble(
    mut units: Vec<Unit>,
    mut catalog: Catalog,
    cluster: &Cluster,
    watch: &Watch,
) -> Expansion {
    let mut diagnostics = stalls(&units, &catalog);
    let is_whole = diagnostics.is_empty()
        && units.iter().flat_map(|unit| &unit.diagnostics).all(|it| !it.is_error());
    let shares = drop_repeats(&mut units);
    let mut links = Links::new(&units, cluster).all(&mut units, is_whole);
    shares.into_iter().for_each(|(at, keeper)| links[at].1.push(keeper));

    let part = |(mut unit, (needs, wants)): (Unit, (Vec<At<usize>>, Vec<usize>))| {
        let Installed { objects, if_absent } = unit.output.take().unwrap_or_default();
        let extra = if_absent.len();
        let mut objects: Vec<Resource> = if_absent.into_iter().chain(objects).collect();
        let mut found = std::mem::take(&mut unit.diagnostics);
        for (at, object) in objects.iter_mut().enumerate() {
            found.extend(unit.label(object, at >= extra, watch).err().map(|it| object.blame(it)));
        }
        let found: Vec<_> =
            found.into_iter().map(|it| (unit.name.clone(), unit.blame(it))).collect();
        let Unit { name, id, origin, written, parent, apply, .. } = unit;
        (Part { name, id, origin, written, parent, objects, apply, needs, wants }, found)
    };
    let (parts, found): (Vec<Part>, Vec<_>) = units.into_par_iter().zip(links).map(part).unzip();
    diagnostics.extend(found.into_iter().flatten());
    Expansion { parts, secrets: catalog.take_secrets_read(), diagnostics }
}

/// The errors of the units that did not render. An object that is missing is told of once, and not
/// at all if a Kustomization that failed may hold it.
fn stalls(units: &[Unit], catalog: &Catalog) -> Vec<(Text, Diagnostic)> {
    let (mut errors, mut readers) = (Vec::new(), BTreeMap::<&Id, Vec<_>>::new());
    let mut may_hide = false;
    for unit in units {
        let has_failed = matches!(unit.stall, Some(Stall::Failed(_)))
            || unit.diagnostics.iter().any(Diagnostic::is_error);
        may_hide |= has_failed && !unit.is_release();
        match &unit.stall {
            Some(Stall::Failed(error)) => {
                errors.push((unit.name.clone(), unit.blame(error.clone())))
            }
            Some(Stall::Missing(id)) => readers.entry(id).or_default().push((unit, id)),
            None => {}
        }
    }
    for readers in readers.values().filter(|_| !may_hide) {
        let (unit, id) = readers[0];
        let error = catalog.missing(id, unit.id.as_ref()).or_at(unit.origin);
        let error = match readers.len() - 1 {
            0 => error,
            others => error.note(format!("it is needed by {} too", counted(others, "other"))),
        };
        errors.push((unit.name.clone(), error));
    }
    errors
}

/// Flux lets several units apply one object, and the tree has one file for it. So of those that are
/// the same the first stays, and one that is created only if absent gives way to any other. Gives
/// each unit that loses an object, with the unit that keeps it.
fn drop_repeats(units: &mut [Unit]) -> BTreeSet<(usize, usize)> {
    let built_in = Scopes::default();
    let identity = |object: &Resource| {
        let mut identity = object.identity().map(Text::from);
        if built_in.get(object.group(), object.kind()) == Some(Scope::Cluster) {
            identity[2] = Text::new();
        }
        identity
    };
    let is_yielding = |object: &Resource| {
        ["IfNotPresent", "Ignore"].iter().any(|mode| apply::has_switch(object, "ssa", mode))
    };
    let (mut keepers, mut shares) =
        (FxHashMap::<[Text; 4], (usize, Node)>::default(), BTreeSet::new());
    // First those that insist, then those that yield, then those that Helm creates on the side.
    for turn in 0..3 {
        for (at, unit) in units.iter_mut().enumerate().filter(|(_, unit)| unit.is_local()) {
            let Some(output) = &mut unit.output else { continue };
            let objects = if turn == 2 { &mut output.if_absent } else { &mut output.objects };
            objects.retain(|object| {
                if turn < 2 && is_yielding(object) != (turn == 1) {
                    return true;
                }
                let mut is_new = false;
                let (keeper, first) = keepers.entry(identity(object)).or_insert_with(|| {
                    is_new = true;
                    (at, object.root.clone())
                });
                let gives_way = !is_new && (turn > 0 || *first == object.root);
                shares.extend((gives_way && *keeper != at).then_some((at, *keeper)));
                !gives_way
            });
        }
    }
    shares
}
