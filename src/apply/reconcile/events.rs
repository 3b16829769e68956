//! Kubernetes Events, for those who look with kubectl. They are about the environment's Lease.

use std::collections::BTreeMap;

use serde_json::json;
use tokio::sync::{Mutex, mpsc};

use crate::apply::cluster::{ApiError, ApiResource, ApplyOptions, Client, Target, text_at};
use crate::apply::state::{NAMESPACE, object_name};

/// The server's limit.
const LONGEST_MESSAGE: usize = 1024;
/// While the server does not answer, further Events are dropped. The log has them all.
const MOST_QUEUED: usize = 256;

pub struct Note {
    pub is_a_warning: bool,
    pub reason: &'static str,
    /// The name of the manifest, or empty for the whole environment.
    pub subject: String,
    pub message: String,
}

pub struct Events(mpsc::Sender<Note>, Mutex<mpsc::Receiver<Note>>);

impl Default for Events {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel(MOST_QUEUED);
        Self(sender, Mutex::new(receiver))
    }
}

impl Events {
    pub fn post(&self, note: Note) {
        _ = self.0.try_send(note);
    }

    /// Writes Events as they come, and never ends. One that repeats only has its count raised.
    pub async fn deliver(
        &self,
        client: &dyn Client,
        lease: &Target,
        identity: &str,
        complain: impl Fn(ApiError),
    ) {
        let (mut queue, mut last) = (self.1.lock().await, BTreeMap::new());
        let (mut uid, mut has_complained) = (String::new(), false);
        while let Some(Note { is_a_warning, reason, subject, mut message }) = queue.recv().await {
            // `kubectl describe` finds an object's Events by its uid.
            if uid.is_empty()
                && let Ok(Some(live)) = client.get(lease).await
            {
                uid = text_at(&live, "/metadata/uid").into();
            }
            message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
            let now = jiff::Timestamp::now();
            let fresh = (message.clone(), now, 0);
            let (known, first, count) =
                last.entry((reason, subject.clone())).or_insert(fresh.clone());
            if *known != message {
                (*known, *first, *count) = fresh;
            }
            *count += 1;
            let name =
                object_name("drench", &[reason, &subject, &first.as_nanosecond().to_string()]);
            let [first, now] =
                [*first, now].map(|time| time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string());
            let event = json!({
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": {"name": name},
                "involvedObject": {
                    "apiVersion": lease.resource().api_version(),
                    "kind": "Lease",
                    "namespace": NAMESPACE,
                    "name": lease.name(),
                    "uid": uid,
                },
                "type": if is_a_warning { "Warning" } else { "Normal" },
                "reason": reason,
                "message": message,
                "source": {"component": "drench-apply"},
                "reportingComponent": "drench-apply",
                "reportingInstance": identity,
                "firstTimestamp": first,
                "lastTimestamp": now,
                "count": count,
            });
            let target = ApiResource::new("v1", "Event", "events", true).target(NAMESPACE, &name);
            let written = client.apply(&target, &event, &ApplyOptions::new("drench-events")).await;
            match written {
                Err(error) if !std::mem::replace(&mut has_complained, true) => complain(error),
                Err(_) => {}
                Ok(_) => has_complained = false,
            }
        }
    }
}
