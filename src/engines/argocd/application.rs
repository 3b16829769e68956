//! One Application, read from its object.

use std::fmt;

use super::spec::{self, SourceSpec, Spec, given};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule};
use crate::kube::manifest::Resource;
use crate::yaml::{At, Kept, Node, Text};

pub const GROUP: &str = "argoproj.io";

/// An Application's namespace and name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub namespace: Text,
    pub name: Text,
}

pub struct Application {
    pub id: Id,
    /// The place of its name.
    pub origin: Origin,
    /// This is its name, after its namespace unless that is Argo CD's own.
    pub instance: Text,
    pub spec: Spec,
    pub sources: Vec<Kept<SourceSpec>>,
}

pub fn is_application(object: &Resource) -> bool {
    object.kind() == "Application" && object.group() == GROUP
}

impl Id {
    pub fn of(object: &Resource) -> Self {
        Self { namespace: object.namespace().into(), name: object.name().into() }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Application `{}/{}`", self.namespace, self.name)
    }
}

fn first_null(values: &Node) -> Option<&Node> {
    let mut children = values.entries().iter().map(|entry| &entry.value);
    children.find_map(|value| if value.is_null() { Some(value) } else { first_null(value) })
}

impl Application {
    /// A client-side apply drops a `null` before Argo CD sees it, and nothing shows how this is applied.
    pub fn null_warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let objects = self.sources.iter().filter_map(|it| it.helm.as_ref()?.values_object.as_ref());
        objects.filter_map(first_null).map(|null| {
            let message = "this `null` removes the chart's default here, but may not in Argo CD";
            Diagnostic::warning(Rule::NULL_IN_VALUES_OBJECT, null.origin, message)
                .note("a client-side apply of the Application drops it")
                .hint("move it to a file of `valueFiles`, or remove it")
        })
    }

    /// `home` is the namespace that Argo CD runs in.
    pub fn read(object: &Resource, home: &str, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let (id, origin) = (Id::of(object), object.name_origin());
        let lacks = |what: &str| Diagnostic::error(origin, format!("{id} has no {what}"));
        let spec = object.root.get("spec").ok_or_else(|| lacks("`spec`").hint("add one"))?;
        let spec: Spec = spec::decode(spec, warnings)?;
        let nodes = match &spec.source_hydrator {
            Some(hydrator) => std::slice::from_ref(&hydrator.dry_source),
            None if spec.sources.is_empty() => spec.source.as_slice(),
            None => &spec.sources,
        };
        let read = |node| spec::decode(&SourceSpec::normalized(node), warnings);
        let sources: Vec<Kept<SourceSpec>> = nodes.iter().map(read).collect::<Result<_>>()?;
        if sources.is_empty() {
            return Err(lacks("source").hint("give it `source`, `sources` or `sourceHydrator`"));
        }
        check_sources(&sources)?;
        let destination = &spec.destination;
        if destination.name.is_empty() == destination.server.is_empty() {
            let message = "a `destination` needs exactly one of `name` and `server`";
            return Err(Diagnostic::error(destination.origin.or(origin), message)
                .hint("write `name: in-cluster` for the cluster that Argo CD runs in"));
        }
        let instance = match id.namespace == home {
            true => id.name.clone(),
            false => format!("{}_{}", id.namespace, id.name).into(),
        };
        Ok(Self { id, origin, instance, spec, sources })
    }

    /// Says which Application an error arose in.
    pub fn blame(&self, error: Diagnostic) -> Diagnostic {
        match error.is_error() {
            true if error.origin().or(self.origin) != self.origin => {
                error.related(self.origin, format!("for {}", self.id))
            }
            true => error.or_at(self.origin).note(format!("for {}", self.id)),
            false => error.or_at(self.origin),
        }
    }

    pub fn project(&self) -> &str {
        given(&self.spec.project).map_or("default", |project| project)
    }

    /// The name or the server of its destination.
    pub fn cluster(&self) -> &At<Text> {
        given(&self.spec.destination.name).unwrap_or(&self.spec.destination.server)
    }

    pub fn namespace(&self) -> &At<Text> {
        &self.spec.destination.namespace
    }

    /// The entry of `syncOptions` that reads just so.
    pub fn sync_option(&self, option: &str) -> Option<&At<Text>> {
        self.spec.sync_policy.sync_options.iter().find(|own| own.value == option)
    }

    /// Whether it deletes, by itself, the objects that leave its sources.
    pub fn prunes(&self) -> bool {
        let automated = self.spec.sync_policy.automated.as_ref();
        automated.is_some_and(|automated| automated.prune && automated.enabled != Some(false))
            && self.sync_option("Prune=false").or(self.sync_option("Prune=confirm")).is_none()
    }
}

fn check_sources(sources: &[Kept<SourceSpec>]) -> Result<()> {
    for (at, source) in sources.iter().enumerate() {
        if source.url.is_empty() {
            return Err(Diagnostic::error(source.node.origin, "this source has no `repoURL`")
                .hint("name its repository"));
        }
        let Some(name) = given(&source.reference) else { continue };
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err(Diagnostic::error(name.origin, "this cannot be a `ref`")
                .hint("use letters, digits, `_` and `-`"));
        }
        if let Some(first) = sources[..at].iter().find(|it| it.reference.value == name.value) {
            return Err(Diagnostic::error(name.origin, "two sources have this `ref`")
                .related(first.reference.origin, "the other one")
                .hint("give each its own"));
        }
    }
    Ok(())
}
