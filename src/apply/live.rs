//! What the clusters hold. Objects are judged page by page as they arrive, and few are kept.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::fields::{self, Standing};
use super::marks::{self, Switch};
use super::options::Mode;
use super::prune::Owned;
use super::report::Failure;
use super::session::{Cluster, Session};
use super::wanted::{Object, identity};
use super::{at_once, order, refusal};
use crate::cluster::{ApiError, ApiResource, Client, ListOptions, Target, list_pages, text_at};
use crate::diagnostic::{Diagnostic, Result, counted, listing};

/// From this many objects of one kind and namespace, a list is cheaper than asking for each.
pub const WORTH_A_LIST: usize = 8;
/// How long one answer may take where the round can do without it.
const BRIEF: Duration = Duration::from_secs(10);

/// What the cluster has under a declared object's name, or why that is not known.
pub type Sighting = Result<Option<Live>, ApiError>;

/// The object that a declared one binds to.
#[derive(Clone)]
pub struct Live {
    pub uid: String,
    pub version: String,
    pub standing: Standing,
    pub is_terminating: bool,
    pub ignored_by: Option<Switch>,
    pub was_found: bool,
    pub has_replicas: bool,
    /// As JSON, which takes a tenth of a tree's memory. `None` if it is proven equal.
    text: Option<String>,
}

impl Live {
    pub fn new(live: &Value, wanted: &Object, owner: &str) -> Self {
        let is_terminating = !text_at(live, "/metadata/deletionTimestamp").is_empty();
        Self {
            uid: text_at(live, "/metadata/uid").into(),
            version: text_at(live, "/metadata/resourceVersion").into(),
            standing: fields::standing(live, owner),
            is_terminating,
            ignored_by: Switch::ignoring(live),
            was_found: marks::was_found(live),
            has_replicas: live["spec"]["replicas"].is_number(),
            text: (wanted.hook.is_some() || !fields::proves_equal(&wanted.body.peek(), live))
                .then(|| live.to_string()),
        }
    }

    pub fn is_proven_equal(&self) -> bool {
        self.text.is_none()
    }

    /// Null if it is proven equal.
    pub fn object(&self) -> Value {
        self.text.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Observed {
    /// For each of the objects that were looked for.
    pub sightings: Vec<Sighting>,
    /// The uids of those that are there.
    pub bound: FxHashSet<String>,
    /// The manifests whose cluster does not answer.
    pub faults: Vec<(usize, Diagnostic)>,
    /// Some kind could not be listed.
    pub is_blind: bool,
    /// All that is provably this owner's, declared or not, by uid.
    pub owned: BTreeMap<String, Owned>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Only the kinds that are declared.
    Declared,
    /// Those, and the metadata of every other kind.
    Everything,
    /// The metadata of every kind.
    Metadata,
}

struct Observer<'a> {
    session: &'a Session<'a>,
    objects: &'a [Object<'a>],
    /// By cluster and identity.
    positions: FxHashMap<(usize, String), usize>,
    depth: Depth,
    seen: RefCell<Observed>,
}

pub async fn observe(
    session: &Session<'_>,
    objects: &[Object<'_>],
    depth: Depth,
) -> Result<Observed, Failure> {
    let key =
        |object: &Object| (session.manifests[object.manifest].cluster, identity(&object.target));
    let positions = objects.iter().enumerate().map(|(at, object)| (key(object), at)).collect();
    let seen =
        Observed { sightings: objects.iter().map(|_| Ok(None)).collect(), ..Observed::default() };
    let observer = Observer { session, objects, positions, depth, seen: RefCell::new(seen) };
    for (at, cluster) in session.clusters.iter().enumerate() {
        if at == 0 && session.source.index.apply.kube_config.is_some() {
            continue;
        }
        match observer.sweep(at, cluster).await {
            Err(error) if at > 0 => {
                let there = session
                    .manifests
                    .iter()
                    .enumerate()
                    .filter(|(_, it)| it.cluster == at && it.is_active());
                let faults =
                    there.map(|(manifest, it)| (manifest, error.clone().within(&[], &[it.name()])));
                let mut seen = observer.seen.borrow_mut();
                seen.faults.extend(faults);
                seen.owned.retain(|_, owned| owned.cluster != at);
                seen.is_blind = true;
            }
            outcome => outcome?,
        }
    }
    // Namespaces go first: there is nothing to look for in one that does not exist.
    let unseen = |at: &usize| {
        let seen = observer.seen.borrow();
        matches!(seen.sightings[*at], Ok(None))
            && seen.faults.iter().all(|it| it.0 != objects[*at].manifest)
    };
    let (namespaces, others): (Vec<usize>, Vec<usize>) = (0..objects.len())
        .filter(unseen)
        .partition(|at| order::is_namespace(objects[*at].target.resource()));
    observer.fetch(&namespaces).await;
    let place = |at: usize, name| (session.manifests[objects[at].manifest].cluster, name);
    let absent =
        namespaces.into_iter().filter(unseen).map(|at| place(at, objects[at].target.name()));
    let absent: FxHashSet<_> = absent.collect();
    let may_exist = |at: &usize| !absent.contains(&place(*at, objects[*at].target.namespace()));
    observer.fetch(&others.into_iter().filter(may_exist).collect::<Vec<_>>()).await;
    Ok(observer.seen.into_inner())
}

/// Reads as the manifest's user or, where that one may not, as the run's own: a ServiceAccount's
/// rights may be among what the run is about to create.
pub async fn get(
    session: &Session<'_>,
    manifest: usize,
    target: &Target,
) -> Result<Option<Value>, ApiError> {
    let own = &session.clusters[session.manifests[manifest].cluster].users[0];
    match session.client_of(manifest).get(target).await {
        Err(error) if error.is_forbidden() => {
            own.get(target).await.map_err(|second| match second.is_forbidden() {
                true => error,
                false => second,
            })
        }
        answer => answer,
    }
}

pub async fn read(
    session: &Session<'_>,
    manifest: usize,
    target: &Target,
) -> Result<Option<Value>> {
    get(session, manifest, target).await.map_err(|error| error.diagnostic(format!("read {target}")))
}

fn too_slow() -> ApiError {
    ApiError::new(504, "Timeout", format!("the server gave no answer within {BRIEF:?}"))
}

/// As the first of the cluster's users that may.
pub async fn list(
    session: &Session<'_>,
    cluster: usize,
    kind: &ApiResource,
    options: &ListOptions,
    see: &mut dyn FnMut(Vec<Value>),
) -> Result<(), ApiError> {
    let mut outcome = Ok(());
    for user in &session.clusters[cluster].users {
        let pages = std::cell::Cell::new(0);
        let mut count = |page| {
            pages.set(pages.get() + 1);
            see(page);
        };
        let stalled = async {
            loop {
                let before = pages.get();
                tokio::time::sleep(BRIEF).await;
                if pages.get() == before {
                    break;
                }
            }
        };
        outcome = tokio::select! {
            biased;
            outcome = list_pages(user, kind, options, &mut count) => outcome,
            () = stalled, if options.impatient => Err(too_slow()),
        };
        if !outcome.as_ref().is_err_and(ApiError::is_forbidden) {
            break;
        }
    }
    outcome
}

impl Observer<'_> {
    fn see(&self, cluster: usize, resource: &ApiResource, live: &Value) {
        let (target, owner) = (resource.target_of(live), &self.session.source.owner);
        let mut seen = self.seen.borrow_mut();
        if let Some(&at) = self.positions.get(&(cluster, identity(&target))) {
            let object = &self.objects[at];
            if object.readable(self.session).is_some_and(|it| it.resource() == resource) {
                let live = Live::new(live, object, owner);
                seen.bound.insert(live.uid.clone());
                seen.sightings[at] = Ok(Some(live));
            }
        }
        if fields::is_provably_ours(live, owner) {
            let owned = Owned::new(cluster, target, live);
            seen.owned.insert(owned.uid.clone(), owned);
        }
    }

    fn objects_in(&self, cluster: usize) -> impl Iterator<Item = &Object<'_>> {
        let manifests = &self.session.manifests;
        self.objects.iter().filter(move |object| manifests[object.manifest].cluster == cluster)
    }

    /// Lists each kind by the owner label.
    async fn sweep(&self, at: usize, cluster: &Cluster) -> Result<()> {
        let declared = self.objects_in(at).filter_map(|object| object.readable(self.session));
        let declared: FxHashSet<_> = declared.map(|target| target.resource().clone()).collect();
        let mut kinds: Vec<_> =
            declared.iter().map(|kind| (kind, self.depth == Depth::Metadata)).collect();
        if self.depth != Depth::Declared {
            let names: FxHashSet<_> =
                declared.iter().map(|kind| (kind.group(), kind.kind())).collect();
            let others = cluster.discovery.kinds().filter(|kind| {
                kind.allows("delete") && !names.contains(&(kind.group(), kind.kind()))
            });
            kinds.extend(others.map(|kind| (kind, true)));
        }
        kinds.retain(|(kind, _)| kind.allows("list"));
        let namespaces = self.objects_in(at).map(|object| match object.target.namespace() {
            "" if order::is_namespace(object.target.resource()) => object.target.name(),
            namespace => namespace,
        });
        let namespaces = namespaces.chain([cluster.users[0].default_namespace()]);
        let namespaces: BTreeSet<&str> = namespaces.filter(|name| !name.is_empty()).collect();
        let lists = kinds.iter().map(|(kind, thin)| self.list_kind(at, kind, *thin, &namespaces));
        let mut unlisted: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for ((kind, _), outcome) in kinds.iter().zip(at_once(lists).await) {
            let why = match outcome {
                Ok(()) => continue,
                // Its definition has gone since discovery.
                Err(error) if error.is_not_found() => continue,
                Err(error) if error.is_forbidden() => {
                    "this user may not list them in the whole cluster".into()
                }
                Err(error) if error.code().is_none_or(|code| code == 401) => {
                    return Err(error.diagnostic(format!("list {}", kind.plural())));
                }
                Err(error) => error.to_string(),
            };
            let name = format!("{}.{}", kind.plural(), kind.group());
            unlisted.entry(why).or_default().insert(name.trim_end_matches('.').to_owned());
        }
        self.seen.borrow_mut().is_blind |=
            !unlisted.is_empty() || !cluster.discovery.stale().is_empty();
        if self.depth != Depth::Declared {
            self.warn_of_blind_spots(unlisted, cluster.discovery.stale());
        }
        Ok(())
    }

    fn warn_of_blind_spots(&self, unlisted: BTreeMap<String, BTreeSet<String>>, stale: &[String]) {
        for (why, kinds) in unlisted {
            let message =
                format!("orphans of {} may go unnoticed: {why}", counted(kinds.len(), "kind"));
            self.session.warn(refusal(message).note(listing(&kinds, 8)));
        }
        if !stale.is_empty() {
            let message = format!("orphans in {} may go unnoticed", listing(stale, 8));
            self.session.warn(
                refusal(format!("{message}: the server cannot say which kinds are there"))
                    .hint("look for one that is not available in `kubectl get apiservices`"),
            );
        }
    }

    /// In the whole cluster if any user may. If none may, in each namespace that the source uses.
    async fn list_kind(
        &self,
        cluster: usize,
        kind: &ApiResource,
        metadata_only: bool,
        namespaces: &BTreeSet<&str>,
    ) -> Result<(), ApiError> {
        let labels = format!("{}={}", marks::OWNER, self.session.source.owner);
        // One kind that is out of order must not hold up the manifests that have none of it.
        let impatient = self.session.mode == Mode::Continuous
            || (metadata_only && self.depth == Depth::Everything);
        let mut options =
            ListOptions { labels, metadata_only, impatient, ..ListOptions::default() };
        let mut see = |page: Vec<Value>| page.iter().for_each(|live| self.see(cluster, kind, live));
        let outcome = list(self.session, cluster, kind, &options, &mut see).await;
        if kind.is_namespaced() && outcome.as_ref().is_err_and(ApiError::is_forbidden) {
            for namespace in namespaces {
                options.namespace = Some((*namespace).into());
                // The first refusal already makes the warning.
                _ = list(self.session, cluster, kind, &options, &mut see).await;
            }
        }
        outcome
    }

    /// Looks for objects by name: they may be there without the label.
    async fn fetch(&self, positions: &[usize]) {
        let mut groups: FxHashMap<_, Vec<(usize, Target)>> = FxHashMap::default();
        for &at in positions {
            let object = &self.objects[at];
            if let Some(target) = object.readable(self.session) {
                let cluster = self.session.manifests[object.manifest].cluster;
                let key = (cluster, target.resource().clone(), target.namespace().to_owned());
                groups.entry(key).or_default().push((at, target));
            }
        }
        let existing =
            groups.into_iter().map(|((cluster, kind, namespace), mut group)| async move {
                if group.len() >= WORTH_A_LIST {
                    let (namespace, metadata_only, impatient) = (Some(namespace), true, true);
                    let options = ListOptions {
                        namespace,
                        metadata_only,
                        impatient,
                        ..ListOptions::default()
                    };
                    let mut names = FxHashSet::default();
                    let mut note = |page: Vec<Value>| {
                        names.extend(
                            page.iter().map(|live| text_at(live, "/metadata/name").to_owned()),
                        );
                    };
                    if list(self.session, cluster, &kind, &options, &mut note).await.is_ok() {
                        group.retain(|(_, target)| names.contains(target.name()));
                    }
                }
                group
            });
        let mut existing: Vec<_> = at_once(existing).await.into_iter().flatten().collect();
        existing.sort_by_key(|(at, _)| *at);
        // A kind that cannot be read is asked for again at its turn, and not for each object now.
        let broken = &RefCell::new(FxHashMap::<_, ApiError>::default());
        at_once(existing.iter().map(|(at, target)| async move {
            let manifest = self.objects[*at].manifest;
            let kind = (self.session.manifests[manifest].cluster, target.resource());
            let known = broken.borrow().get(&kind).cloned();
            let read = get(self.session, manifest, target);
            let answer = match known {
                Some(error) => Err(error),
                None if self.session.mode == Mode::Once => read.await,
                None => tokio::time::timeout(BRIEF, read).await.unwrap_or_else(|_| Err(too_slow())),
            };
            match answer {
                Ok(live) => live.iter().for_each(|live| self.see(kind.0, kind.1, live)),
                Err(error) => {
                    if error.is_transient() {
                        broken.borrow_mut().insert(kind, error.clone());
                    }
                    self.seen.borrow_mut().sightings[*at] = Err(error);
                }
            }
        }))
        .await;
    }
}
