//! An Application, and the environment that it is for.

use crate::diagnostic::{Result, Source};
use crate::edit::init::names;
use crate::edit::init::scan::split;
use crate::engines::plain;
use crate::kube::manifest::Resource;
use crate::yaml::{self, Node};

/// Argo CD's own name for the cluster that it runs in.
pub const IN_CLUSTER: &str = "in-cluster";

pub struct Application {
    pub name: String,
    pub root: Node,
    /// The file, kustomization or chart that it is from.
    pub home: String,
    /// `None` if nothing says.
    pub environment: Option<String>,
}

pub fn is_application(object: &Resource) -> bool {
    object.group() == "argoproj.io" && object.kind() == "Application"
}

/// The objects of a file as Argo CD reads it, where the last of a repeated key wins.
pub fn read(source: &Source) -> Result<Vec<Resource>> {
    let mut objects = Vec::new();
    for document in yaml::parse_documents(source)? {
        plain::add_objects(&document.root.without_repeats(), &mut objects)?;
    }
    Ok(objects)
}

impl Application {
    /// `inherited` is the environment of the Application that renders this one.
    pub fn new(object: &Resource, home: &str, inherited: Option<&String>) -> Self {
        let (name, root) = (object.name().to_owned(), object.root.clone());
        let mut application = Self { name, root, home: home.into(), environment: None };
        let is_file = plain::ENDINGS.iter().any(|ending| home.ends_with(ending));
        let parts: Vec<&str> = if is_file { split(home).0 } else { home }.split('/').collect();
        let of_home = names::environment_in(&parts).map(|at| parts[at]);
        let paths = application.sources().iter().map(|source| source.text_of("path"));
        let of_source = paths.flat_map(|path| path.split('/')).find(|part| names::is_stage(part));
        let environment = (application.cluster().or(inherited.map(String::as_str)))
            .or(of_home)
            .or(of_source)
            .map(|name| names::valid(name, "environment"));
        application.environment = environment;
        application
    }

    pub fn spec(&self, field: &str) -> Option<&Node> {
        self.root.get("spec")?.get(field).filter(|value| !value.is_null())
    }

    /// Argo CD ignores `source` beside `sources`.
    pub fn sources(&self) -> &[Node] {
        match self.spec("sources").map(Node::items).filter(|sources| !sources.is_empty()) {
            Some(sources) => sources,
            None => self.spec("source").map_or(&[], std::slice::from_ref),
        }
    }

    /// The `repoURL` and the path of a file that is written `$ref/path`.
    pub fn referenced<'a>(&'a self, file: &'a str) -> Option<(&'a str, &'a str)> {
        let (name, path) = file.strip_prefix('$')?.split_once('/')?;
        let source = self.sources().iter().find(|source| source.text_of("ref") == name)?;
        Some((source.text_of("repoURL"), path))
    }

    pub fn destination(&self, field: &str) -> &str {
        self.spec("destination").map_or("", |destination| destination.text_of(field))
    }

    /// The name or the host of its cluster, unless that is Argo CD's own.
    pub fn cluster(&self) -> Option<&str> {
        let host = self.destination("server").split('/').nth(2).unwrap_or_default();
        let host = host.rsplit('@').next().unwrap_or_default();
        [self.destination("name"), host.split(':').next().unwrap_or_default()]
            .into_iter()
            .find(|name| !name.is_empty())
            .filter(|name| *name != IN_CLUSTER && !name.starts_with("kubernetes.default"))
    }
}
