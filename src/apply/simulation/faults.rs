//! A client that fails as a script says.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use futures::future::LocalBoxFuture;
use serde_json::Value;
use tokio::sync::Notify;

use super::dice::Dice;
use crate::apply::cluster::{
    ApiError, ApiResource, Applied, ApplyOptions, Client, DeleteOptions, Discovery, ListOptions,
    Page, Patch, Reply, Target,
};
use crate::apply::session::access::Access;
use crate::diagnostic::Result;
use crate::store::index::SecretKey;

const CODES: [u16; 4] = [403, 409, 429, 500];
/// The built-in kinds that a history uses. Each other would only cost a list in every round.
const KINDS: [&str; 5] =
    ["ConfigMap", "CustomResourceDefinition", "Namespace", "Secret", "ServiceAccount"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    None,
    /// One request in so many is refused, or is carried out and loses its answer.
    Noise(usize),
    /// The server refuses every write of this manifest's objects.
    Refused(usize),
    /// This manifest never gets ready.
    Stuck(usize),
    /// The server refuses, with this code, every list of Secrets.
    Unlistable(u16),
    /// The process dies before the request with this number.
    Killed(usize),
    /// The process is stopped there for so long that another takes the Lease and lets it go.
    Paused(usize),
}

pub struct Faulty {
    inner: Arc<dyn Client>,
    /// The API group of the history's own kinds. Other histories may share the cluster.
    group: String,
    trouble: Trouble,
    refused: Vec<Target>,
    dice: Mutex<Dice>,
    requests: AtomicUsize,
    /// The request at which to kill or pause the process has come.
    pub interruption: Notify,
    pub has_lost_the_lease: AtomicBool,
    pub has_written_without_it: AtomicBool,
}

impl Faulty {
    pub fn new(
        inner: Arc<dyn Client>,
        name: &str,
        trouble: Trouble,
        refused: Vec<Target>,
        dice: Dice,
    ) -> Self {
        let (requests, interruption, has_lost_the_lease, has_written_without_it) =
            Default::default();
        let (group, dice) = (format!("{name}.example"), Mutex::new(dice));
        Self {
            inner,
            group,
            trouble,
            refused,
            dice,
            requests,
            interruption,
            has_lost_the_lease,
            has_written_without_it,
        }
    }

    /// `write` is its target and body, and whether it is real.
    fn pass<'a, T: Send + 'a>(
        &'a self,
        write: Option<(&'a Target, &'a Value, bool)>,
        call: Reply<'a, T>,
    ) -> Reply<'a, T> {
        Box::pin(async move {
            let number = self.requests.fetch_add(1, SeqCst);
            let [code, noise, is_carried_out] = {
                let mut dice = self.dice.lock().unwrap();
                let noise = if let Trouble::Noise(rarity) = self.trouble { rarity } else { 1 };
                [CODES.len(), noise, 2].map(|end| dice.below(end))
            };
            // A webhook may quote what it refuses.
            let quoted = write.map(|(_, body, _)| body["data"].to_string()).unwrap_or_default();
            let refusal = || ApiError::new(CODES[code], "", format!("trouble with {quoted}"));
            let target = write.filter(|(.., is_real)| *is_real).map(|it| it.0);
            if self.has_lost_the_lease.load(SeqCst)
                && target.is_some_and(|it| it.resource().kind() != "Lease")
            {
                self.has_written_without_it.store(true, SeqCst);
            }
            match self.trouble {
                Trouble::Killed(at) if number >= at => {
                    self.interruption.notify_one();
                    return std::future::pending().await;
                }
                Trouble::Paused(at) if number == at => self.interruption.notify_one(),
                Trouble::Noise(_) if noise == 0 && is_carried_out == 1 && CODES[code] == 500 => {
                    return call.await.and(Err(refusal()));
                }
                Trouble::Noise(_) if noise == 0 => return Err(refusal()),
                _ if target
                    .is_some_and(|it| self.refused.iter().any(|other| is_same(it, other))) =>
                {
                    return Err(refusal());
                }
                _ => {}
            }
            let answer = call.await;
            // On the fake, this is what lets requests overtake each other.
            for _ in 0..code {
                tokio::task::yield_now().await;
            }
            answer
        })
    }
}

pub fn is_same(a: &Target, b: &Target) -> bool {
    (a.resource().kind(), a.namespace(), a.name()) == (b.resource().kind(), b.namespace(), b.name())
}

impl Client for Faulty {
    fn default_namespace(&self) -> &str {
        "default"
    }

    fn discover(&self) -> Reply<'_, Discovery> {
        let is_used =
            |kind: &&ApiResource| KINDS.contains(&kind.kind()) || kind.group() == self.group;
        let discover = async move {
            Ok(self.inner.discover().await?.kinds().filter(is_used).cloned().collect())
        };
        self.pass(None, Box::pin(discover))
    }

    fn get<'a>(&'a self, target: &'a Target) -> Reply<'a, Option<Value>> {
        self.pass(None, self.inner.get(target))
    }

    fn apply<'a>(
        &'a self,
        target: &'a Target,
        object: &'a Value,
        options: &'a ApplyOptions,
    ) -> Reply<'a, Applied> {
        self.pass(
            Some((target, object, !options.dry_run)),
            self.inner.apply(target, object, options),
        )
    }

    fn delete<'a>(&'a self, target: &'a Target, options: &'a DeleteOptions) -> Reply<'a, ()> {
        self.pass(Some((target, &Value::Null, true)), self.inner.delete(target, options))
    }

    fn list<'a>(
        &'a self,
        resource: &'a ApiResource,
        options: &'a ListOptions,
        after: &'a str,
    ) -> Reply<'a, Page> {
        match self.trouble {
            Trouble::Unlistable(code) if resource.kind() == "Secret" => {
                Box::pin(std::future::ready(Err(ApiError::new(code, "", "no list of Secrets"))))
            }
            _ => self.pass(None, self.inner.list(resource, options, after)),
        }
    }

    fn create<'a>(
        &'a self,
        target: &'a Target,
        object: &'a Value,
        options: &'a ApplyOptions,
    ) -> Reply<'a, Applied> {
        self.pass(
            Some((target, &Value::Null, !options.dry_run)),
            self.inner.create(target, object, options),
        )
    }

    fn patch<'a>(
        &'a self,
        target: &'a Target,
        patch: &'a Patch,
        options: &'a ApplyOptions,
    ) -> Reply<'a, Applied> {
        self.pass(
            Some((target, &Value::Null, !options.dry_run)),
            self.inner.patch(target, patch, options),
        )
    }
}

impl Access for Faulty {
    fn server(&self) -> &str {
        "simulated"
    }

    fn as_service_account(&self, _: &str, _: &str) -> Result<Arc<dyn Access>> {
        unreachable!("no history names a ServiceAccount")
    }

    fn through_secret<'a>(
        &'a self,
        _: &'a str,
        _: &'a SecretKey,
    ) -> LocalBoxFuture<'a, Result<Arc<dyn Access>>> {
        unreachable!("no history names another cluster")
    }
}
