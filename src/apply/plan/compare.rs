//! Compares each declared object with the live one, as far as that takes no dry run.

use super::manifest::ManifestPlan;
use super::operation::Operation;
use crate::apply::inventory::live::{Live, LiveRead};
use crate::apply::inventory::wanted::Object;
use crate::apply::inventory::{autoscalers, secrets};
use crate::apply::object::fields::Owner;
use crate::apply::session::report::{Action, Line};
use crate::apply::session::{Manifest, Session};
use crate::apply::state::State;
use crate::apply::state::record::Record;
use crate::apply::state::tazuna::Tazuna;

/// Returns the objects that this round applies, ready to send, and an empty plan for each manifest
/// of the index.
pub async fn applicable<'a>(
    session: &Session<'a>,
    mut objects: Vec<Object<'a>>,
) -> (Vec<Object<'a>>, Vec<ManifestPlan<'a>>) {
    let blank = |(manifest, own): (usize, &Manifest)| ManifestPlan {
        manifest,
        faults: own.fault.iter().cloned().collect(),
        ..ManifestPlan::default()
    };
    let mut manifests: Vec<ManifestPlan> =
        session.manifests.iter().enumerate().map(blank).collect();
    objects.retain(|object| session.manifests[object.manifest].is_active());
    objects.retain(|object| {
        let line = |why| Line::new(Action::Skip, object.subject(session)).noting(why);
        object
            .exemption()
            .map(|why: String| manifests[object.manifest].skipped.push(line(why)))
            .is_none()
    });
    for (manifest, error) in secrets::reveal(session, &mut objects).await {
        manifests[manifest].faults.push(error);
    }
    objects.retain(|object| manifests[object.manifest].faults.is_empty());
    (objects, manifests)
}

/// Gives each manifest its operations, and decides all that can be decided without a dry run.
pub async fn add_operations<'a>(
    session: &Session<'a>,
    mut objects: Vec<Object<'a>>,
    reads: Vec<LiveRead>,
    state: Option<&State>,
    manifests: &mut [ManifestPlan<'a>],
) {
    let is_foreign = |live: &Live| live.owner != Owner::Ours;
    let mut tazuna = Tazuna::default();
    if !session.policy.adopt && reads.iter().flatten().flatten().any(is_foreign) {
        let names: Vec<&str> = session.manifests.iter().map(|it| it.name()).collect();
        let read = Tazuna::read(&session.home, &names).await;
        tazuna = read.map_err(|error| session.warn(error)).unwrap_or_default();
    }
    autoscalers::find(session, &mut objects, &reads).await;
    for one in manifests.iter_mut().filter(|one| session.manifests[one.manifest].is_active()) {
        let name = session.manifests[one.manifest].name();
        one.record = Record::of(session.source, name);
        one.is_released = !session.source.has_secret_vars(name)
            && state.is_some_and(|state| !state.has_changed(name, &one.record));
    }
    for (object, found) in objects.into_iter().zip(reads) {
        let one = &mut manifests[object.manifest];
        let has_label = matches!(&found, Ok(Some(Live { owner: Owner::Rival(_), .. })));
        let adopts = session.policy.adopt || (!has_label && tazuna.lists(&object.target));
        if object.uses_the_default_namespace() {
            one.record.context.namespace = Some(object.target.namespace().into());
        }
        let mut op = Operation::new(session, object, adopts);
        op.compare_with_read(session, found);
        if one.is_released && op.live.is_none() && op.action == Some(Action::Create) {
            op.expire_if(op.object.has_a_time_to_live());
        }
        if one.faults.is_empty() {
            one.ops.push(op);
        }
    }
}
