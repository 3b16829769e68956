//! Which Kustomizations and HelmReleases wait for which.

use std::collections::{BTreeMap, BTreeSet};

use super::apply;
use super::cluster::Cluster;
use super::followed::Followed;
use super::id::Id;
use super::spec::Dependency;
use crate::diagnostic::{Diagnostic, Origin, Rule, closest};
use crate::yaml::At;

pub struct Links {
    expanded: BTreeMap<Id, usize>,
    /// For each Flux object that is kept, the unit that holds it, and what it depends on.
    kept: BTreeMap<Id, (usize, Vec<Dependency>)>,
    stand_ins: BTreeSet<Id>,
    children: Vec<Vec<usize>>,
}

impl Links {
    pub fn new(units: &[Followed], cluster: &Cluster) -> Self {
        let (expanded, kept) = Default::default();
        let stand_ins = cluster.stand_ins.iter().filter_map(Id::of).collect();
        let mut links = Self { expanded, kept, stand_ins, children: vec![Vec::new(); units.len()] };
        for (at, unit) in units.iter().enumerate() {
            links.expanded.extend(unit.id.clone().map(|id| (id, at)));
            unit.parent.into_iter().for_each(|parent| links.children[parent].push(at));
            for object in unit.output.iter().filter(|_| unit.is_local()).flat_map(|it| &it.objects)
            {
                let Some(id) = Id::of(object).filter(|id| id.is_kustomization() || id.is_release())
                else {
                    continue;
                };
                let listed = object.root.get("spec").and_then(|spec| spec.get("dependsOn"));
                let listed = listed.and_then(|list| super::spec::decode(list).ok());
                links.kept.insert(id, (at, listed.unwrap_or_default()));
            }
        }
        links
    }

    /// For each unit, what it needs and what it wants. Unless all is whole, a name that is unknown
    /// may be in what failed.
    pub fn all(&self, units: &mut [Followed], is_whole: bool) -> Vec<(Vec<At<usize>>, Vec<usize>)> {
        let awaited: Vec<_> = (0..units.len()).map(|at| self.awaited(at, units)).collect();
        self.warn_of_kept(units);
        let link = |unit: &mut Followed| {
            let mut needs = Vec::from_iter(unit.parent.map(|parent| At::new(parent, unit.origin)));
            let (mut wants, mut found) = (BTreeSet::new(), Vec::new());
            let listed = unit.id.as_ref().zip(unit.shared_fields());
            for (own, entry) in
                listed.iter().flat_map(|(id, (_, all))| all.iter().map(move |it| (*id, it)))
            {
                let id = own.refer(&own.kind, &entry.namespace, &entry.name);
                found.extend(
                    entry.ready_expr.iter().map(|it| apply::not_carried(it.origin, "readyExpr")),
                );
                if let Some(at) = self.expanded.get(&id) {
                    needs.push(At::new(*at, entry.name.origin));
                    let mut pending = awaited[*at].clone();
                    while let Some(next) = pending.pop() {
                        pending.extend(
                            wants.insert(next).then(|| &awaited[next]).into_iter().flatten(),
                        );
                    }
                } else if let Some((holder, _)) = self.kept.get(&id) {
                    wants.insert(*holder);
                } else if is_whole && !self.stand_ins.contains(&id) {
                    found.push(self.unknown(&id, entry.name.origin));
                }
            }
            unit.diagnostics.extend(found);
            (needs, wants.into_iter().collect())
        };
        units.iter_mut().map(link).collect()
    }

    /// The units that count as part of one, for those that depend on it: its HelmReleases, which
    /// mostly bring what is waited for, and what its `wait` or `healthChecks` cover.
    fn awaited(&self, at: usize, units: &mut [Followed]) -> Vec<usize> {
        let Followed { id: Some(id), apply, .. } = &mut units[at] else { return Vec::new() };
        let checked = apply::take_checks(id, apply, |id| self.expanded.contains_key(id));
        // Any of them may bring what a health check names.
        let waits = apply.wait == Some(true) || apply.health_checks.is_some();
        let children =
            self.children[at].iter().filter(|child| waits || units[**child].is_release());
        children.copied().chain(checked.iter().map(|id| self.expanded[id])).collect()
    }

    fn warn_of_kept(&self, units: &mut [Followed]) {
        for (own, (holder, listed)) in &self.kept {
            for entry in listed {
                let id = own.refer(&own.kind, &entry.namespace, &entry.name);
                if self.expanded.contains_key(&id) {
                    let message =
                        format!("{own} is kept, and would wait for ever for {id}, which is not");
                    let warning =
                        Diagnostic::warning(Rule::KEPT_DEPENDENCY, entry.name.origin, message)
                            .hint("keep both or neither, or remove this entry");
                    units[*holder].diagnostics.push(warning);
                }
            }
        }
    }

    fn unknown(&self, id: &Id, origin: Origin) -> Diagnostic {
        let known =
            self.expanded.keys().chain(self.kept.keys()).filter(|known| known.kind == id.kind);
        let beside = known.filter(|known| known.namespace == id.namespace).map(|known| &known.name);
        let hint = match closest(&id.name, beside) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "correct its name or namespace; if only the cluster has it, list it under `flux.standIns`".into(),
        };
        Diagnostic::error(origin, format!("`dependsOn` names {id}, which nothing renders"))
            .hint(hint)
    }
}
