//! Whether the declared objects are ready, now.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::report::{Failure, Subject};
use super::session::Session;
use super::wanted::{self, Object, Provenance, Support};
use crate::cluster::readiness::{Health, Readiness, survey};
use crate::cluster::{ApiError, Client, Target};
use crate::secrets::Redactor;
use crate::sensitive::masked_prose;

const WITHHELD: &str = "it holds secret values; `kubectl describe` shows why";

#[derive(Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub subject: Subject,
    /// `Ready`, `NotReady`, `Failed`, `Missing` or `Error`.
    pub status: &'static str,
    pub message: Option<String>,
}

/// Hooks and ignored objects are left out, and the objects of `healthChecks` are added.
pub async fn of(session: &Session<'_>) -> Result<Vec<Status>, Failure> {
    let objects = wanted::bind(session)?;
    let mut all = Vec::new();
    for (at, manifest) in session.manifests.iter().enumerate().filter(|(_, it)| it.selected) {
        let (settings, client) = (&manifest.settings, session.client_of(at));
        let health = Health::new(settings.health_check_exprs.as_deref().unwrap_or_default())?;
        let own = objects.iter().filter(|object| {
            object.manifest == at && object.hook.is_none() && object.exemption().is_none()
        });
        let (served, unserved): (Vec<_>, Vec<_>) =
            own.partition(|it| it.support == Support::Served);
        // No secret is read here, so one that a controller quotes could not be told from the rest.
        let is_sealed = |object: &&&Object| match object.from {
            Provenance::File(file) => file.sealed.is_some() || file.entry.sensitive,
            Provenance::Provider(_) => true,
        };
        let sealed: FxHashSet<&Target> =
            served.iter().filter(is_sealed).map(|it| &it.target).collect();
        let mut targets: Vec<Target> = served.into_iter().map(|it| it.target.clone()).collect();
        let mut unread: Vec<_> = unserved
            .into_iter()
            .map(|it| (it.target.clone(), it.support == Support::Unknown))
            .collect();
        for check in settings.health_checks.iter().flatten() {
            let api_version = check.api_version();
            let namespace = check.namespace.as_deref().unwrap_or(client.default_namespace());
            match session.clusters[manifest.cluster].discovery.get(api_version, &check.kind) {
                Some(kind) => {
                    let target = kind.target(namespace, &check.name);
                    targets.extend(Some(target).filter(|target| !targets.contains(target)));
                }
                None => {
                    let kind = crate::cluster::ApiResource::new(api_version, &check.kind, "", true);
                    unread.push((kind.target(namespace, &check.name), false));
                }
            }
        }
        let states = survey(client, &targets, &health).await;
        let unread = unread.into_iter().map(|(target, is_down)| match is_down {
            true => (target, Readiness::Unknown(ApiError::unanswered("its API does not answer"))),
            false => (target, Readiness::Missing),
        });
        all.extend(targets.into_iter().zip(states).chain(unread).map(|(target, state)| {
            let told = |why: String| match session.scope.show_secrets {
                true => why,
                false if sealed.contains(&target) => WITHHELD.to_owned(),
                false => {
                    let mut redactor = Redactor::default();
                    let declared = objects.iter().filter(|it| it.target == target);
                    declared.for_each(|object| redactor.add_credentials(&object.body));
                    masked_prose(&redactor.redact(&why)).into_owned()
                }
            };
            let (status, message) = match state {
                Readiness::Ready => ("Ready", None),
                Readiness::InProgress(why) => ("NotReady", Some(told(why))),
                Readiness::Failed(why) => ("Failed", Some(told(why))),
                Readiness::Missing => ("Missing", None),
                Readiness::Unknown(error) => ("Error", Some(error.to_string())),
            };
            Status { subject: Subject::new(manifest.name(), &target), status, message }
        }));
    }
    Ok(all)
}
