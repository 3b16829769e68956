//! Holds an Application to its AppProject.

use serde::Deserialize;

use super::application::{Application, GROUP};
use super::pattern;
use super::spec::{self, Destination};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule};
use crate::engines::helm::{Dialect, Glob};
use crate::kube::manifest::Resource;
use crate::kube::schema::{Scope, Scopes};
use crate::yaml::Text;

pub struct Project {
    name: Text,
    origin: Origin,
    rules: Rules,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rules {
    source_repos: Vec<Text>,
    source_namespaces: Vec<Text>,
    destinations: Vec<Destination>,
    cluster_resource_whitelist: Vec<Kind>,
    cluster_resource_blacklist: Vec<Kind>,
    namespace_resource_whitelist: Option<Vec<Kind>>,
    namespace_resource_blacklist: Vec<Kind>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Kind {
    group: Text,
    kind: Text,
    name: Text,
}

/// What is known around an Application, beyond its project's own rules.
pub struct Surroundings<'a> {
    /// This is the namespace that Argo CD runs in.
    pub home: &'a str,
    /// These are the name and the server of the destination. One may be unknown.
    pub cluster: [Option<&'a str>; 2],
    /// The cluster's Secret gives it to this project, which permits it.
    pub is_projects_cluster: bool,
    /// A Secret may give a repository to this project, which permits it.
    pub has_project_repositories: bool,
    pub scopes: &'a Scopes,
}

pub fn is_project(object: &Resource) -> bool {
    object.kind() == "AppProject" && object.group() == GROUP
}

impl Project {
    pub fn read(object: &Resource) -> Result<Self> {
        let rules = object.root.get("spec").map(|spec| spec::decode(spec, &mut Vec::new()));
        let rules = rules.transpose()?.unwrap_or_default();
        Ok(Self { name: object.name().into(), origin: object.name_origin(), rules })
    }

    /// What Argo CD would refuse of the Application and of its objects.
    pub fn refusals(
        &self,
        application: &Application,
        objects: &[Resource],
        around: &Surroundings,
    ) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let mut refuse = |origin: Origin, subject: String, field: &str| {
            let message = format!("the AppProject `{}` does not permit {subject}", self.name);
            let refusal = Diagnostic::warning(Rule::APP_PROJECT, origin, message);
            let hint = format!("correct this, or permit it in the project's {field}");
            found.push(refusal.related(self.origin, "the project").hint(hint));
        };
        let own = &application.id.namespace;
        let names_it = |given: &Text| given.starts_with('/') || pattern::matches(given, own);
        if own != around.home && !self.rules.source_namespaces.iter().any(names_it) {
            refuse(application.origin, format!("Applications in `{own}`"), "`sourceNamespaces`");
        }
        for source in application.sources.iter().filter(|_| !around.has_project_repositories) {
            if !self.permits_source(&source.url) {
                refuse(source.url.origin, "this repository".into(), "`sourceRepos`");
            }
        }
        let is_permitted = self.permits_destination(application.namespace(), around);
        if !is_permitted {
            let origin = application.spec.destination.origin;
            refuse(origin, "this destination".into(), "`destinations`");
        }
        for object in objects {
            let (origin, namespace) = (object.name_origin(), object.namespace());
            let scope = around.scopes.get(object.group(), object.kind());
            let is_refused = |scope| !self.permits_kind(object, scope);
            // A kind of unknown scope is refused only if it would be either way.
            if scope
                .map_or([Scope::Cluster, Scope::Namespaced].into_iter().all(is_refused), is_refused)
            {
                let lists = match scope {
                    Some(Scope::Cluster) => "`clusterResourceWhitelist` and blacklist",
                    _ => "`namespaceResourceWhitelist` and blacklist",
                };
                refuse(origin, object.describe(), lists);
            } else if is_permitted
                && scope == Some(Scope::Namespaced)
                && !self.permits_destination(namespace, around)
            {
                refuse(origin, format!("objects in `{namespace}`"), "`destinations`");
            }
        }
        found
    }

    fn permits_source(&self, url: &str) -> bool {
        let url = normalized(url);
        let matches = |pattern: &str| {
            let glob = Glob::new(&normalized(pattern), Dialect::Files);
            pattern == "*" || glob.is_some_and(|glob| glob.matches(&url))
        };
        let patterns = &self.rules.source_repos;
        !patterns.iter().filter_map(|it| it.strip_prefix('!')).any(matches)
            && patterns.iter().any(|it| it.starts_with('!') || matches(it))
    }

    fn permits_destination(&self, namespace: &str, around: &Surroundings) -> bool {
        let fits = |pattern: &str, text: &str| match pattern.strip_prefix('!') {
            Some(denied) => !pattern::matches(denied, text),
            None => pattern::matches(pattern, text),
        };
        let mut is_permitted = around.is_projects_cluster;
        for Destination { name, server, namespace: namespaces } in &self.rules.destinations {
            // A pattern for the half of the cluster that is unknown may well fit.
            let [by_name, by_server] = [(name, around.cluster[0]), (server, around.cluster[1])]
                .map(|(own, text)| !own.is_empty() && text.is_none_or(|text| fits(own, text)));
            let is_inside = fits(namespaces, namespace);
            if (by_name || by_server) && is_inside {
                is_permitted = true;
            } else if (!by_name && name.starts_with('!'))
                || (!by_server && server.starts_with('!') && is_inside)
                || (!is_inside && namespaces.starts_with('!') && by_server)
            {
                return false;
            }
        }
        is_permitted
    }

    fn permits_kind(&self, object: &Resource, scope: Scope) -> bool {
        let names = |entry: &Kind| {
            pattern::matches(&entry.group, object.group())
                && pattern::matches(&entry.kind, object.kind())
                && (entry.name.is_empty() || pattern::matches(&entry.name, object.name()))
        };
        let rules = &self.rules;
        let (allowed, denied) = match scope {
            Scope::Cluster => {
                (Some(&rules.cluster_resource_whitelist), &rules.cluster_resource_blacklist)
            }
            Scope::Namespaced => {
                (rules.namespace_resource_whitelist.as_ref(), &rules.namespace_resource_blacklist)
            }
        };
        allowed.is_none_or(|list| list.iter().any(names)) && !denied.iter().any(names)
    }
}

/// A URL as Argo CD compares it. Unlike an `address`, it keeps HTTPS and SSH apart.
fn normalized(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let url = url.strip_suffix(".git").unwrap_or(&url);
    match url.strip_prefix("ssh://") {
        Some(rest) => rest.to_owned(),
        None if url.contains('@') && !url.contains("://") => url.replacen(':', "/", 1),
        None => url.to_owned(),
    }
}
