//! The APIs that one release of a project finds, as `helm install` would find them in the cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::diagnostic::Origin;
use crate::kube::schema::{self, Availability};
use crate::yaml::{At, Node, Text};

/// Each is a `group/version` or a `group/version/Kind`.
pub type Apis = BTreeSet<Text>;

/// A chart that asks for more is taken to read the whole list.
const MAX_QUESTIONS: usize = 1000;

/// What a project says of its cluster, besides the APIs that it lists as there.
#[derive(Debug, Default)]
pub struct AbsentApis {
    pub apis: Vec<String>,
    /// The list is complete, so the cluster lacks even those of Kubernetes' own that are not on it.
    pub all_unlisted: bool,
}

pub struct Discovery {
    kubernetes: schema::Release,
    listed: Vec<String>,
    lacks: Arc<AbsentApis>,
    installed: Arc<Apis>,
    asked: Mutex<ApiQueries>,
}

/// What a render has learned of the APIs that the environment installs. It depends on no others.
#[derive(Clone, Default)]
pub struct ApiQueries {
    answers: BTreeMap<Text, bool>,
    /// All the installed APIs, if a template has read the list itself.
    list: Option<Arc<Apis>>,
    /// The APIs that were taken to be absent though nothing says so, in the order asked.
    pub unknown: Vec<At<Text>>,
}

impl ApiQueries {
    pub fn is_empty(&self) -> bool {
        self.answers.is_empty() && self.list.is_none()
    }

    /// The APIs whose answers would now be others.
    pub fn changed(&self, installed: &Apis) -> Apis {
        let listed = self.list.iter().flat_map(|list| list.symmetric_difference(installed));
        let asked =
            self.answers.iter().filter(|(api, answer)| installed.contains(*api) != **answer);
        listed.chain(asked.map(|(api, _)| api)).cloned().collect()
    }

    pub fn missed(&self) -> impl Iterator<Item = &Text> {
        self.answers.iter().filter(|(_, answer)| !**answer).map(|(api, _)| api)
    }
}

impl Discovery {
    pub fn new(
        kube_version: &str,
        listed: Vec<String>,
        lacks: Arc<AbsentApis>,
        installed: Arc<Apis>,
    ) -> Self {
        let kubernetes = schema::Release::parse(kube_version).unwrap_or(schema::Release::BUNDLED);
        Self { kubernetes, listed, lacks, installed, asked: Mutex::default() }
    }

    pub fn asked(&self) -> MutexGuard<'_, ApiQueries> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `.Capabilities.APIVersions.Has`, called at `origin`.
    pub fn has(&self, api: &str, origin: Origin) -> bool {
        if let Some(answer) = self.stated(api) {
            return answer;
        }
        let (answer, mut asked) = (self.installed.contains(api), self.asked());
        if asked.answers.len() >= MAX_QUESTIONS {
            asked.list = Some(self.installed.clone());
        } else if asked.answers.insert(api.into(), answer).is_none()
            && !answer
            && !self.lacks.all_unlisted
        {
            asked.unknown.push(At::new(api.into(), origin));
        }
        answer
    }

    /// `.Capabilities.APIVersions`. It is sorted, where Helm leaves the order to chance.
    pub fn list(&self) -> Apis {
        self.asked().list = Some(self.installed.clone());
        let built_in = schema::served_kinds(self.kubernetes);
        let mut all: Apis = built_in.map(|(version, kind)| join(version, kind)).collect();
        all.extend(self.listed.iter().map(Text::from).chain(self.installed.iter().cloned()));
        let versions: Vec<Text> = all.iter().map(|api| split_api(api).0.into()).collect();
        all.extend(versions);
        all.retain(|api| self.stated(api) != Some(false));
        all
    }

    /// The answer, unless it depends on what the environment installs.
    fn stated(&self, api: &str) -> Option<bool> {
        let (version, kind) = split_api(api);
        if self.listed.iter().any(|listed| listed == api) {
            return Some(true);
        }
        let mut of_version =
            self.listed.iter().map(|it| split_api(it)).filter(|it| it.0 == version);
        let is_listed = of_version.clone().next().is_some();
        let is_lacking = |api: &str| self.lacks.apis.iter().any(|lacking| lacking == api);
        if is_lacking(api) || (is_lacking(version) && !is_listed) {
            return Some(false);
        }
        let Some(kind) = kind else {
            return match schema::availability(version, None, self.kubernetes) {
                _ if is_listed => Some(true),
                Availability::Served => Some(!self.lacks.all_unlisted),
                Availability::Absent | Availability::Optional => Some(false),
                Availability::Unknown => None,
            };
        };
        // `kubectl api-versions` prints no kinds, so a version that is listed bare has them all.
        let has_any_kind = is_listed
            && kind.starts_with(|c: char| c.is_ascii_uppercase())
            && of_version.all(|(_, kind)| kind.is_none());
        match schema::availability(version, Some(kind), self.kubernetes) {
            Availability::Served => Some(is_listed || !self.lacks.all_unlisted),
            Availability::Absent => Some(false),
            Availability::Optional => Some(has_any_kind),
            Availability::Unknown => has_any_kind.then_some(true),
        }
    }
}

/// The API version, and the kind if there is one.
pub fn split_api(api: &str) -> (&str, Option<&str>) {
    match api.rsplit_once('/') {
        Some((version, kind)) if version == "v1" || version.contains('/') => (version, Some(kind)),
        _ => (api, None),
    }
}

fn join(first: &str, second: &str) -> Text {
    [first, second].join("/").into()
}

/// The APIs that an object adds to a cluster, if it is a CustomResourceDefinition or an APIService.
pub fn installed_by(object: &Node) -> Vec<Text> {
    let group = match object.text_of("kind") {
        "CustomResourceDefinition" => "apiextensions.k8s.io/",
        "APIService" => "apiregistration.k8s.io/",
        _ => return Vec::new(),
    };
    let spec = object.get("spec").filter(|_| object.text_of("apiVersion").starts_with(group));
    let Some(spec) = spec else { return Vec::new() };
    let is_served = |version: &&Node| !version.text_of("served").eq_ignore_ascii_case("false");
    let versions = spec.items_of("versions");
    let names = versions.iter().filter(is_served).map(|version| version.text_of("name"));
    let only = versions.is_empty().then(|| spec.text_of("version"));
    let kind = spec.get("names").map(|names| names.text_of("kind"));
    let apis = |name| {
        let version = join(spec.text_of("group"), name);
        kind.map(|kind| join(&version, kind)).into_iter().chain([version])
    };
    names.chain(only).flat_map(apis).collect()
}
