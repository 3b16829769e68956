//! Gives objects their secret values: from providers, and out of SOPS.

use std::borrow::Cow;

use futures::{StreamExt, stream};
use rustc_hash::FxHashSet;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::wanted::{Object, Provenance, identity};
use crate::apply::cluster::{ApiResource, CONCURRENCY, Client, Target};
use crate::apply::object::changes::Secrecy;
use crate::apply::object::hook::STAMP;
use crate::apply::object::marks;
use crate::apply::session::options::Mode;
use crate::apply::session::{Manifest, Session};
use crate::diagnostic::{Diagnostic, Result, error as refusal};
use crate::store::index::ProviderKind;
use crate::store::secrets::{self, Keys, Mac, Providers, Redactor, Revealed};

/// How many manifests run `sops` at once, and how many run `op`.
const MANIFESTS_AT_ONCE: usize = 8;

/// The secret values of one round.
pub struct Secrets<'a> {
    providers: Providers,
    /// The declared Secrets that manifests take their keys from, as they were rendered.
    key_secrets: Vec<Object<'a>>,
    /// `op` and `sops` each have their own turns, so that one which hangs does not stop the other.
    op_turns: Semaphore,
    sops_turns: Semaphore,
}

/// Whether the object's values come from `op` or `sops`, either of which may hang.
pub fn needs_a_program(object: &Object) -> bool {
    match object.from {
        Provenance::File(file) => file.sealed.is_some(),
        Provenance::Provider(secret) => {
            secret.keys.values().any(|it| it.provider == ProviderKind::Op)
        }
    }
}

impl<'a> Secrets<'a> {
    pub fn new(session: &Session, objects: &[Object<'a>]) -> Self {
        let named: FxHashSet<_> =
            session.manifests.iter().filter_map(key_secret).map(|it| identity(&it)).collect();
        let holds_keys = |object: &&Object| {
            object.target.resource().kind() == "Secret"
                && session.manifests[object.manifest].cluster == 0
                && named.contains(&identity(&object.target))
        };
        Self {
            providers: Providers::new(&session.scope.secrets_dir, &session.scope.allow_path),
            key_secrets: objects.iter().filter(holds_keys).cloned().collect(),
            op_turns: Semaphore::new(MANIFESTS_AT_ONCE),
            sops_turns: Semaphore::new(MANIFESTS_AT_ONCE),
        }
    }

    /// Makes some objects of one manifest ready to send, and returns the errors.
    pub async fn reveal(
        &self,
        session: &Session<'_>,
        objects: Vec<&mut Object<'a>>,
    ) -> Vec<Diagnostic> {
        let is_provided = objects.iter().any(|it| matches!(it.from, Provenance::Provider(_)));
        let _turn = if is_provided { &self.op_turns } else { &self.sops_turns }.acquire().await;
        self.reveal_now(session, objects).await
    }

    async fn reveal_now(
        &self,
        session: &Session<'_>,
        objects: Vec<&mut Object<'a>>,
    ) -> Vec<Diagnostic> {
        let (mut errors, mut encrypted) = (Vec::new(), Vec::new());
        for object in objects {
            let revealed = match object.from {
                Provenance::Provider(reference) => self.providers.secret(reference).await.map(Some),
                Provenance::File(_) if secrets::is_encrypted(&object.body) => {
                    encrypted.push(object);
                    continue;
                }
                Provenance::File(file) => Ok(file
                    .entry
                    .sensitive
                    .then(|| Revealed::whole(file.body().peek().into_owned()))),
            };
            let outcome = revealed.and_then(|revealed| finish(session, object, revealed));
            errors.extend(outcome.err().map(|error| object.blame(error)));
        }
        let Some(first) = encrypted.first() else { return errors };
        let keys = match self.keys(session, first.manifest).await {
            Ok(keys) => keys,
            Err(error) => return [errors, vec![first.blame(error)]].concat(),
        };
        // A reconciler's manifests decrypt side by side, and share the processes of a one-off run.
        let width = CONCURRENCY / if session.mode == Mode::Once { 1 } else { MANIFESTS_AT_ONCE };
        let decryptions = stream::iter(encrypted.iter().map(|object| decrypt(object, &keys)));
        let opened: Vec<_> = decryptions.buffered(width).collect().await;
        for (object, revealed) in encrypted.into_iter().zip(opened) {
            let outcome = revealed.and_then(|revealed| finish(session, object, Some(revealed)));
            errors.extend(outcome.err().map(|error| object.blame(error)));
        }
        errors
    }

    /// The keys come from the source if that has them: in the clear, or in an earlier manifest.
    async fn keys(&self, session: &Session<'_>, manifest: usize) -> Result<Keys> {
        let Some(target) = key_secret(&session.manifests[manifest]) else {
            return Ok(Keys::default());
        };
        let rank = |manifest: usize| (session.tracker.graph.depths[manifest], manifest);
        let is_it = |object: &&Object| {
            identity(&object.target) == identity(&target)
                && (!secrets::is_encrypted(&object.body) || rank(object.manifest) < rank(manifest))
        };
        if let Some(mut declared) = self.key_secrets.iter().find(is_it).cloned()
            && Box::pin(self.reveal_now(session, vec![&mut declared])).await.is_empty()
        {
            return Keys::from_secret(&declared.body).await;
        }
        let live = session.home.get(&target).await;
        let live =
            live.map_err(|error| error.diagnostic(format!("read {target}")))?.ok_or_else(|| {
                refusal(format!(
                    "{target}, which should hold the keys to decrypt with, does not exist"
                ))
                .hint("create it, or correct `apply.decryption.secretRef`")
            })?;
        Keys::from_secret(&live).await
    }
}

fn key_secret(manifest: &Manifest) -> Option<Target> {
    let secret = manifest.settings.decryption.as_ref()?.secret_ref.as_ref()?;
    Some(ApiResource::secrets().target(manifest.settings.namespace(), &secret.name))
}

fn finish(session: &Session, object: &mut Object, revealed: Option<Revealed>) -> Result<()> {
    // By its kind, a Secret says for itself that the next plan must not show its values.
    let needs_mark = revealed.is_some() && object.secrecy == Secrecy::Open;
    if let Some(revealed) = revealed {
        let (mut body, redactor) = revealed.into_parts();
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
        if let Some(stamp) = marks::annotation(&object.body, STAMP).filter(|_| object.is_unrevealed)
        {
            body["metadata"]["annotations"][STAMP] = stamp.into();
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
    object.is_unrevealed = false;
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
