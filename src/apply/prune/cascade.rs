//! What a deletion would take along. What cannot be seen counts as being there.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::orphans::definition_of;
use crate::apply::order::{self, Stage};
use crate::apply::session::Session;
use crate::apply::{at_once, fields, live, marks};
use crate::cluster::{ApiError, ApiResource, Client, ListOptions, Target, items_at, text_at};

/// What controllers put into any Namespace, and make again at will: the kind, and the name or any.
const FURNITURE: [(&str, Option<&str>); 9] = [
    ("Event", None),
    ("Lease", None),
    ("ServiceAccount", Some("default")),
    ("ServiceAccount", Some("builder")),
    ("ServiceAccount", Some("deployer")),
    ("ConfigMap", Some("kube-root-ca.crt")),
    ("ConfigMap", Some("openshift-service-ca.crt")),
    ("ConfigMap", Some("istio-ca-root-cert")),
    ("ConfigMap", Some("istio-ca-crl")),
];

pub enum Reach {
    Harmless,
    /// It destroys data, though none of another's.
    Data,
    /// Why it must stay.
    Barred(String),
}

pub struct Cascade<'s, 'a> {
    session: &'s Session<'a>,
    /// By cluster and namespace.
    claims: FxHashMap<(usize, String), Result<Vec<Value>, ApiError>>,
}

impl<'s, 'a> Cascade<'s, 'a> {
    pub fn new(session: &'s Session<'a>) -> Self {
        Self { session, claims: FxHashMap::default() }
    }

    /// `goes` says of an object whether the run deletes it anyway.
    pub async fn reach(
        &mut self,
        cluster: usize,
        target: &Target,
        uid: &str,
        goes: &dyn Fn(&Value) -> bool,
    ) -> Reach {
        let kind = target.resource();
        let is_a_set = (kind.group(), kind.kind()) == ("apps", "StatefulSet");
        let outcome = match order::stage(kind) {
            Stage::Foundations => self.contents(cluster, target, goes).await.map(|()| true),
            stage if is_a_set || stage == Stage::CustomResources => {
                self.claims(cluster, target, uid, is_a_set).await
            }
            _ => Ok(order::holds_data(kind)),
        };
        outcome.map_or_else(
            Reach::Barred,
            |has_data| if has_data { Reach::Data } else { Reach::Harmless },
        )
    }

    async fn list(
        &self,
        cluster: usize,
        kind: &ApiResource,
        namespace: &str,
    ) -> Result<Vec<Value>, ApiError> {
        let namespace = Some(namespace.to_owned()).filter(|it| !it.is_empty());
        let options = ListOptions {
            namespace,
            metadata_only: true,
            impatient: true,
            ..ListOptions::default()
        };
        let mut all = Vec::new();
        match live::list(self.session, cluster, kind, &options, &mut |page| all.extend(page)).await
        {
            // Its definition has gone since discovery.
            Err(error) if error.is_not_found() => Ok(Vec::new()),
            outcome => outcome.map(|()| all),
        }
    }

    /// Whether volume claims go with the object, as they do with a database operator's.
    async fn claims(
        &mut self,
        cluster: usize,
        owner: &Target,
        uid: &str,
        is_a_set: bool,
    ) -> Result<bool, String> {
        let mut is_bound_to = false;
        if is_a_set {
            let mut set = Ok(None);
            for user in &self.session.clusters[cluster].users {
                set = user.get(owner).await;
                if set.is_ok() {
                    break;
                }
            }
            let set =
                set.map_err(|error| format!("it cannot be read: {error}"))?.unwrap_or_default();
            is_bound_to =
                text_at(&set, "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted") == "Delete";
        }
        let place = (cluster, owner.namespace().to_owned());
        let kind = ApiResource::new("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true);
        if !self.claims.contains_key(&place) {
            let listed = self.list(cluster, &kind, owner.namespace()).await;
            self.claims.insert(place.clone(), listed);
        }
        let claims = match &self.claims[&place] {
            // Few objects have claims, and many users have no business with them.
            Err(error) if error.is_forbidden() && !is_bound_to => return Ok(false),
            Err(error) => return Err(unseen(&kind, error)),
            Ok(claims) => claims,
        };
        let mut own = claims.iter().filter(|claim| owners(claim).any(|it| it["uid"] == uid));
        match own.clone().find(|claim| self.is_spoken_for(claim)) {
            Some(claim) => Err(stays(&kind.target_of(claim))),
            None => Ok(is_bound_to || own.next().is_some()),
        }
    }

    /// Whether it has a mark that keeps it, or another environment has applied it.
    fn is_spoken_for(&self, live: &Value) -> bool {
        let rival = marks::label(live, marks::OWNER).filter(|it| *it != self.session.source.owner);
        marks::protection(live).is_some()
            || rival.is_some_and(|it| fields::is_provably_ours(live, it))
    }

    /// Fails unless all that a Namespace or a definition holds would go without it too.
    async fn contents(
        &self,
        cluster: usize,
        holder: &Target,
        goes: &dyn Fn(&Value) -> bool,
    ) -> Result<(), String> {
        let (discovery, is_namespace) =
            (&self.session.clusters[cluster].discovery, order::is_namespace(holder.resource()));
        let is_inside = |kind: &&ApiResource| match is_namespace {
            true => kind.is_namespaced() && kind.allows("delete") && kind.allows("list"),
            false => definition_of(kind) == holder.name(),
        };
        let kinds: Vec<_> = discovery.kinds().filter(is_inside).collect();
        match discovery.stale().first() {
            Some(api) if is_namespace => {
                return Err(format!("`{api}` does not answer, so what it holds is not known"));
            }
            _ if kinds.is_empty() => {
                return Err("its kind is not served, so what it holds is not known".into());
            }
            _ => {}
        }
        let namespace = if is_namespace { holder.name() } else { "" };
        let lists = at_once(kinds.iter().map(|kind| self.list(cluster, kind, namespace))).await;
        let mut left = Vec::new();
        for (kind, list) in kinds.iter().zip(&lists) {
            left.extend(
                list.as_ref().map_err(|error| unseen(kind, error))?.iter().map(|it| (*kind, it)),
            );
        }
        left.retain(|(kind, live)| {
            let is_leaving = goes(live) || !text_at(live, "/metadata/deletionTimestamp").is_empty();
            !is_leaving && (self.is_spoken_for(live) || !is_furniture(kind, live))
        });
        // A child goes with its owners. One of those that is in the Namespace, and is not left, goes.
        loop {
            let staying: FxHashSet<_> =
                left.iter().map(|it| text_at(it.1, "/metadata/uid")).collect();
            let owner_goes = |owner: &Value| {
                let kind = discovery.get(text_at(owner, "/apiVersion"), text_at(owner, "/kind"));
                goes(&serde_json::json!({"metadata": owner}))
                    || (is_namespace
                        && kind.is_some_and(ApiResource::is_namespaced)
                        && !staying.contains(text_at(owner, "/uid")))
            };
            let count = left.len();
            left.retain(|(_, live)| {
                self.is_spoken_for(live)
                    || owners(live).next().is_none()
                    || !owners(live).all(owner_goes)
            });
            if left.len() == count {
                break;
            }
        }
        let first = left.iter().min_by_key(|(_, live)| owners(live).count());
        first.map_or(Ok(()), |(kind, live)| Err(stays(&kind.target_of(live))))
    }
}

fn owners(live: &Value) -> impl Iterator<Item = &Value> {
    items_at(live, "/metadata/ownerReferences").iter()
}

fn is_furniture(kind: &ApiResource, live: &Value) -> bool {
    let name = text_at(live, "/metadata/name");
    // The Endpoints of a Service do not name it as their owner.
    let is_derived = kind.kind() == "Endpoints"
        && fields::entries(live).all(|entry| {
            !fields::is_by_hand(text_at(entry, "/manager")) && entry["operation"] == "Update"
        });
    let is_listed =
        FURNITURE.iter().any(|it| it.0 == kind.kind() && it.1.is_none_or(|it| it == name));
    order::stage(kind) != Stage::CustomResources && (is_derived || is_listed)
}

pub fn stays(inside: &Target) -> String {
    format!("it holds {inside}, which stays")
}

fn unseen(kind: &ApiResource, error: &ApiError) -> String {
    let why =
        if error.is_forbidden() { "this user may not list them".into() } else { error.to_string() };
    format!("it may hold {}: {why}", kind.plural())
}
