//! The manifests that the units end as.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::catalog::{Catalog, Stall};
use super::id::Id;
use super::links::Links;
use super::release::Installed;
use super::unit::Unit;
use super::{Cluster, Expansion, apply, verify};
use crate::diagnostic::{Diagnostic, Origin, counted};
use crate::engines::kustomize::Watch;
use crate::kube::manifest::Resource;
use crate::kube::schema::{Scope, Scopes};
use crate::store::index::ApplySettings;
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
    diagnostics.extend(verify::findings(&mut catalog, &parts));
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
