//! A small project, and the edits that its authors make to it.

use serde_json::{Value, json};

use super::dice::Dice;
use crate::apply::cluster::{ApiResource, Target};
use crate::apply::source::{Declared, Source};
use crate::diagnostic::Origin;
use crate::inputs::sha256;
use crate::store::index::{Index, ManifestEntry, ObjectEntry};

/// Every secret value starts with this.
pub const CANARY: &str = "canary-pin";
pub const MANIFESTS: usize = 4;
/// The positions in the pool of the Namespace and the definition that others need.
const NAMESPACE: usize = 0;
const DEFINITION: usize = 1;

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub depends_on: Vec<usize>,
    pub prune: Option<bool>,
}

/// An object that a release may declare.
#[derive(Clone)]
pub struct Thing {
    pub target: Target,
    pub manifest: Option<usize>,
    pub version: usize,
    pub is_marked_to_stay: bool,
    /// The positions of its Namespace and its definition, where the project brings those.
    pub needs: Vec<usize>,
}

#[derive(Clone)]
pub struct Release {
    /// The name of the project, of its API group, and of a namespace that it does not own.
    pub name: String,
    pub manifests: [Option<Manifest>; MANIFESTS],
    pub pool: Vec<Thing>,
}

impl Release {
    pub fn first(name: &str, dice: &mut Dice) -> Self {
        let (own, group) = (format!("{name}-own"), format!("{name}.example"));
        let definitions = ApiResource::new(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "customresourcedefinitions",
            false,
        );
        let ovens = ApiResource::new(&format!("{group}/v1"), "Oven", "ovens", true);
        let mut targets = vec![
            ApiResource::namespaces().target("", &own),
            definitions.target("", &format!("ovens.{group}")),
        ];
        for namespace in [name, &own] {
            targets
                .extend(["a", "b", "c"].map(|it| ApiResource::config_maps().target(namespace, it)));
            targets.extend([
                ApiResource::secrets().target(namespace, "till"),
                ovens.target(namespace, "big"),
            ]);
        }
        let thing = |target: Target| {
            let needs =
                [(target.namespace() == own, NAMESPACE), (*target.resource() == ovens, DEFINITION)];
            let needs = needs.into_iter().filter(|it| it.0).map(|it| it.1).collect();
            Thing { target, manifest: None, version: 0, is_marked_to_stay: false, needs }
        };
        let pool = targets.into_iter().map(thing).collect();
        let mut release = Self { name: name.into(), manifests: Default::default(), pool };
        (0..MANIFESTS).for_each(|at| release.add_manifest(at, dice));
        release
            .pool
            .iter_mut()
            .for_each(|it| it.manifest = (!dice.one_in(5)).then(|| dice.below(MANIFESTS)));
        release.mend();
        release
    }

    fn add_manifest(&mut self, at: usize, dice: &mut Dice) {
        let depends_on = (0..at).filter(|_| dice.one_in(4)).collect();
        let prune = [None, None, Some(true), Some(true), Some(false)][dice.below(5)];
        self.manifests[at] = Some(Manifest { depends_on, prune });
    }

    pub fn edit(&mut self, dice: &mut Dice) {
        let (manifest, at) = (dice.below(MANIFESTS), dice.below(self.pool.len()));
        let thing = &mut self.pool[at];
        match dice.below(12) {
            0..3 => thing.manifest = Some(manifest),
            3..6 => thing.manifest = None,
            6..9 => thing.version += 1,
            9 => thing.is_marked_to_stay ^= true,
            10 => self.add_manifest(manifest, dice),
            _ => self.manifests[manifest] = None,
        }
        self.mend();
    }

    pub fn drop_namespace(&mut self) {
        self.pool[NAMESPACE].manifest = None;
        self.mend();
    }

    /// Drops whatever refers to something that has gone.
    fn mend(&mut self) {
        let is_there = self.manifests.each_ref().map(Option::is_some);
        self.manifests.iter_mut().flatten().for_each(|it| it.depends_on.retain(|at| is_there[*at]));
        for at in 0..self.pool.len() {
            let is_founded =
                self.pool[at].needs.iter().all(|other| self.pool[*other].manifest.is_some());
            self.pool[at].manifest.take_if(|manifest| !is_there[*manifest] || !is_founded);
        }
    }

    pub fn declared(&self) -> impl Iterator<Item = (&Thing, usize)> {
        self.pool.iter().filter_map(|thing| Some((thing, thing.manifest?)))
    }

    /// `stuck` gets a health check that never passes.
    pub fn source(&self, stuck: Option<usize>) -> Source {
        let entry = |(at, manifest): (usize, &Option<Manifest>)| {
            let Manifest { depends_on, prune } = manifest.as_ref()?;
            let never = json!([{"apiVersion": "v1", "kind": "ConfigMap", "namespace": self.name, "name": "never"}]);
            let apply =
                json!({"prune": prune, "healthChecks": (stuck == Some(at)).then_some(never)});
            Some(ManifestEntry {
                name: name_of(at).into(),
                depends_on: depends_on.iter().map(|at| name_of(*at).into()).collect(),
                apply: serde_json::from_value(apply).unwrap(),
                ..ManifestEntry::default()
            })
        };
        let declare = |(thing, manifest): (&Thing, usize)| {
            let (target, body) = (&thing.target, thing.body());
            let entry = ObjectEntry {
                manifest: name_of(manifest).into(),
                api_version: target.resource().api_version().into(),
                kind: target.resource().kind().into(),
                namespace: target.namespace().into(),
                name: target.name().into(),
                content_hash: sha256(body.to_string()),
                ..ObjectEntry::default()
            };
            Declared { entry, json: body.to_string(), origin: Origin::UNKNOWN, sealed: None }
        };
        let objects: Vec<Declared> = self.declared().map(declare).collect();
        let index = Index {
            project: self.name.as_str().into(),
            environment: "prod".into(),
            manifests: self.manifests.iter().enumerate().filter_map(entry).collect(),
            objects: objects.iter().map(|it| it.entry.clone()).collect(),
            ..Index::default()
        };
        Source::new(index, None, objects)
    }
}

impl std::fmt::Display for Release {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (at, manifest) in
            self.manifests.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)))
        {
            write!(f, "\n  {} {manifest:?}", name_of(at))?;
            for (thing, _) in self.declared().filter(|it| it.1 == at) {
                write!(
                    f,
                    ", {} v{}{}",
                    thing.target,
                    thing.version,
                    if thing.is_marked_to_stay { " keep" } else { "" }
                )?;
            }
        }
        Ok(())
    }
}

pub fn name_of(manifest: usize) -> String {
    format!("m{manifest}")
}

/// The least that a server takes for the target.
pub fn blank(target: &Target) -> Value {
    let kind = target.resource();
    let mut object = json!({"apiVersion": kind.api_version(), "kind": kind.kind(), "metadata": {"name": target.name()}});
    if kind.is_namespaced() {
        object["metadata"]["namespace"] = target.namespace().into();
    } else if let Some(group) = target.name().strip_prefix("ovens.") {
        let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
        object["spec"] = json!({"group": group, "scope": "Namespaced", "names": {"kind": "Oven", "plural": "ovens"}, "versions": [version]});
    }
    object
}

impl Thing {
    fn body(&self) -> Value {
        let mut object = blank(&self.target);
        object["metadata"]["labels"]["version"] = self.version.to_string().into();
        if self.is_marked_to_stay {
            object["metadata"]["annotations"]["helm.sh/resource-policy"] = "keep".into();
        }
        if self.target.resource().kind() == "Secret" {
            object["stringData"]["pin"] = format!("{CANARY}-{}", self.version).into();
        }
        object
    }
}
