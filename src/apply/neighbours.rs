//! What other owners have in the Namespaces and CustomResourceDefinitions that are to go.

use serde_json::Value;

use super::order::{self, Stage};
use super::orphans::{self, Fate, Removal};
use super::session::Session;
use super::{at_once, fields, live, marks};
use crate::cluster::{ApiResource, ListOptions, Target, text_at};
use crate::diagnostic::Result;

/// Consent covers what an environment holds, and not what another one has put there.
pub async fn spare(session: &Session<'_>, removals: &mut [Removal]) -> Result<()> {
    let mut searches = Vec::new();
    let holders = orphans::news(removals)
        .filter(|it| it.rank.2 == Stage::Foundations && !matches!(it.fate, Fate::Kept(_)));
    for Removal { owned, .. } in holders {
        let (name, is_namespace) =
            (owned.target.name(), order::is_namespace(owned.target.resource()));
        let is_inside = |kind: &&ApiResource| match is_namespace {
            true => kind.is_namespaced(),
            false => orphans::definition_of(kind) == name,
        };
        let kinds = session.clusters[owned.cluster].discovery.kinds().filter(is_inside);
        let kinds = kinds.filter(|kind| kind.allows("list") && kind.allows("delete"));
        let namespace = is_namespace.then_some(name);
        searches.extend(kinds.map(|kind| find_one(session, owned.cluster, kind, namespace)));
    }
    let found = at_once(searches).await.into_iter().filter_map(Result::transpose);
    orphans::spare_holders(removals, &found.collect::<Result<Vec<_>>>()?);
    Ok(())
}

async fn find_one(
    session: &Session<'_>,
    cluster: usize,
    kind: &ApiResource,
    namespace: Option<&str>,
) -> Result<Option<Target>> {
    let labels = format!("{0},{0}!={1}", marks::OWNER, session.source.owner);
    let options = ListOptions { namespace: namespace.map(Into::into), labels, metadata_only: true };
    let is_theirs = |live: &&Value| {
        text_at(live, "/metadata/deletionTimestamp").is_empty()
            && marks::label(live, marks::OWNER).is_some_and(|it| fields::is_provably_ours(live, it))
    };
    let mut found = None;
    let mut see = |page: Vec<Value>| {
        found = found.take().or_else(|| Some(kind.target_of(page.iter().find(is_theirs)?)));
    };
    match live::list(session, cluster, kind, &options, &mut see).await {
        Err(error) if error.code().is_none() => {
            Err(error.diagnostic(format!("list {}", kind.plural())))
        }
        // The sweep has warned of the kinds that the server refuses to list.
        _ => Ok(found),
    }
}
