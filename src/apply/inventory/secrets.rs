//! Gives objects their secret values: from providers, and out of SOPS.

use std::borrow::Cow;

use serde_json::Value;

use super::wanted::{Object, Provenance, identity};
use crate::apply::cluster::{ApiResource, Client};
use crate::apply::concurrently;
use crate::apply::object::changes::Secrecy;
use crate::apply::object::marks;
use crate::apply::session::Session;
use crate::apply::session::report::blame;
use crate::diagnostic::{Diagnostic, Result, error as refusal};
use crate::store::secrets::{self, Keys, Mac, Providers, Redactor, Revealed};

/// Makes each object ready to send, and returns each error with its manifest. Manifests go in their
/// order, so that an earlier one can bring the keys of a later one.
pub async fn reveal(session: &Session<'_>, objects: &mut [Object<'_>]) -> Vec<(usize, Diagnostic)> {
    let mut errors = Vec::new();
    let mut providers = Providers::new(&session.scope.secrets_dir, &session.scope.allow_path);
    let mut sealed = Vec::new();
    for (at, object) in objects.iter_mut().enumerate() {
        let revealed = match object.from {
            Provenance::Provider(reference) => providers.secret(reference).await.map(Some),
            Provenance::File(_) if secrets::is_encrypted(&object.body) => {
                sealed.push((session.tracker.graph.depths[object.manifest], object.manifest, at));
                continue;
            }
            Provenance::File(file) => {
                Ok(file.entry.sensitive.then(|| Revealed::whole(file.body().peek().into_owned())))
            }
        };
        let outcome = revealed.and_then(|revealed| finish(session, object, revealed));
        errors.extend(outcome.err().map(|error| (object.manifest, object.blame(error))));
    }
    sealed.sort_unstable();
    for group in sealed.chunk_by(|a, b| a.1 == b.1) {
        let manifest = group[0].1;
        let keys = match keys(session, manifest, objects).await {
            Ok(keys) => keys,
            Err(error) => {
                errors.push((manifest, blame(error, session.manifests[manifest].name())));
                continue;
            }
        };
        let opened = concurrently(group.iter().map(|(.., at)| decrypt(&objects[*at], &keys))).await;
        for ((.., at), revealed) in group.iter().zip(opened) {
            let object = &mut objects[*at];
            let outcome = revealed.and_then(|revealed| finish(session, object, Some(revealed)));
            errors.extend(outcome.err().map(|error| (object.manifest, object.blame(error))));
        }
    }
    errors
}

fn finish(session: &Session, object: &mut Object, revealed: Option<Revealed>) -> Result<()> {
    // By its kind, a Secret says for itself that the next plan must not show its values.
    let needs_mark = revealed.is_some() && object.secrecy == Secrecy::Open;
    if let Some(revealed) = revealed {
        let (body, redactor) = revealed.into_parts();
        if matches!(object.from, Provenance::File(file) if file.entry.unsubstituted)
            && has_variable(&object.body, &body)
        {
            let message = format!(
                "an encrypted value of {} has a `${{…}}`, which `postBuild` cannot reach",
                object.target
            );
            return Err(object.error(message).masked_if(true).hint(
                "write the value out; if it is meant as text, annotate the object with \
                 `kustomize.toolkit.fluxcd.io/substitute: disabled`",
            ));
        }
        (object.body, object.redactor) = (body.into(), redactor);
        object.secrecy = Secrecy::Decrypted;
    }
    object.prepare(session)?;
    if needs_mark {
        object.body.to_mut()["metadata"]["annotations"][marks::SENSITIVE] = "true".into();
    }
    if session.scope.show_secrets {
        (object.secrecy, object.redactor) = (Secrecy::Waived, Redactor::default());
    } else {
        object.redactor.add_credentials(&object.body);
    }
    object.compact(session);
    Ok(())
}

/// Whether a text that `sealed` hides has a reference to a variable.
fn has_variable(sealed: &Value, open: &Value) -> bool {
    match open {
        _ if sealed == open => false,
        Value::String(text) => text.split_once("${").is_some_and(|(_, rest)| rest.contains('}')),
        Value::Array(items) => {
            items.iter().enumerate().any(|(at, it)| has_variable(&sealed[at], it))
        }
        Value::Object(fields) => fields.iter().any(|(key, it)| has_variable(&sealed[key], it)),
        _ => false,
    }
}

async fn decrypt(object: &Object<'_>, keys: &Keys) -> Result<Revealed> {
    let (text, mac_broken) = match object.from {
        Provenance::File(file) => (file.sealed.as_deref(), file.entry.mac_broken),
        Provenance::Provider(_) => (None, false),
    };
    let text = text.map_or_else(|| Cow::Owned(object.body.to_string()), Cow::Borrowed);
    let mac = if mac_broken { Mac::Ignore } else { Mac::Verify };
    let revealed = secrets::decrypt(text.as_bytes(), mac, keys).await;
    revealed.map_err(|error| error.or_at(object.origin()).masked_if(true))
}

async fn keys(session: &Session<'_>, manifest: usize, objects: &[Object<'_>]) -> Result<Keys> {
    let settings = &session.manifests[manifest].settings;
    let Some(secret) = settings.decryption.as_ref().and_then(|it| it.secret_ref.as_ref()) else {
        return Ok(Keys::default());
    };
    let target = ApiResource::secrets().target(settings.namespace(), &secret.name);
    let wanted = identity(&target);
    let is_it = |object: &&Object| {
        session.manifests[object.manifest].cluster == 0
            && identity(&object.target) == wanted
            && !secrets::is_encrypted(&object.body)
    };
    if let Some(declared) = objects.iter().find(is_it) {
        return Keys::from_secret(&declared.body).await;
    }
    let live = session.home.get(&target).await;
    let live: Value =
        live.map_err(|error| error.diagnostic(format!("read {target}")))?.ok_or_else(|| {
            refusal(format!("{target}, which should hold the keys to decrypt with, does not exist"))
                .hint("create it, or correct `apply.decryption.secretRef`")
        })?;
    Keys::from_secret(&live).await
}
