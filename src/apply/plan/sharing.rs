//! The fields of a declared object that are left to other actors.

use serde_json::{Map, Value};

use crate::apply::cluster::{items_at, text_at};
use crate::apply::inventory::wanted::Object;
use crate::apply::object::fields::{self, children, is_item};
use crate::apply::object::marks;
use crate::store::index::Segment;

/// What charts put where a certificate is to be injected: a line break, in base64.
const BLANK_BUNDLE: &str = "Cg==";
const INJECTORS: [&str; 3] = [
    "cert-manager.io/inject-",
    "service.beta.openshift.io/inject-",
    "service.alpha.openshift.io/inject-",
];

/// Who is to have `spec.replicas`.
#[derive(Clone, Copy, PartialEq)]
pub enum Replicas {
    /// The field is treated as any other.
    Usual,
    Autoscaler,
    /// drench takes the field back: its autoscaler has gone, or the source stops the workload.
    Retaken,
}

pub fn replicas(object: &Object, live: &Value) -> Replicas {
    let holds = |entry: &&Value| !entry["fieldsV1"]["f:spec"]["f:replicas"].is_null();
    let mut holders = items_at(live, "/metadata/managedFields").iter().filter(holds);
    let is_ours = fields::our_entry(live).is_some_and(|entry| holds(&entry));
    let scaler = holders.find(|entry| {
        entry["subresource"] == "scale" && !fields::is_by_hand(text_at(entry, "/manager"))
    });
    let is_built_in = scaler.is_some_and(|entry| entry["manager"] == "kube-controller-manager");
    match (object.body["spec"]["replicas"].as_u64(), object.is_autoscaled) {
        // A field that leaves the source falls back to 1, before the autoscaler has a say.
        (None, None | Some(true)) if live["spec"]["replicas"].is_number() => Replicas::Autoscaler,
        (None, _) => Replicas::Usual,
        (Some(0), _) if scaler.is_some() => Replicas::Retaken,
        (Some(_), Some(false)) if is_built_in => Replicas::Retaken,
        // A count that was carried over, from another tool or a replaced object, is not lowered.
        (Some(declared @ 1..), Some(true))
            if live["spec"]["replicas"].as_u64() > Some(declared) =>
        {
            Replicas::Autoscaler
        }
        // At none, which an autoscaler leaves alone, the workload would stay stopped.
        _ if is_ours || (scaler.is_none() && live["spec"]["replicas"] == 0) => Replicas::Usual,
        (Some(1..), Some(true)) => Replicas::Autoscaler,
        _ if scaler.is_some() => Replicas::Autoscaler,
        _ => Replicas::Usual,
    }
}

/// The body to send while `live` exists. With `yields`, other actors keep even the fields that the
/// source does not name in `apply.ignore`.
pub fn fit(object: &Object, live: &Value, takes_over: bool, yields: bool) -> Value {
    let (mut ours, mut theirs) = (Value::from(Map::new()), Value::from(Map::new()));
    let mut of_programs = theirs.clone();
    for entry in items_at(live, "/metadata/managedFields") {
        let is_former = takes_over && fields::deployer(entry).is_some();
        if is_former || Some(entry) == fields::our_entry(live) {
            fields::unite(&mut ours, &entry["fieldsV1"]);
            continue;
        }
        fields::unite(&mut theirs, &entry["fieldsV1"]);
        if !fields::is_by_hand(text_at(entry, "/manager")) {
            fields::unite(&mut of_programs, &entry["fieldsV1"]);
        }
    }
    let mut body = Value::clone(&object.body);
    let here = LiveField { live, ours: &ours, theirs: &theirs, is_atomic: false };
    for path in &object.ignored {
        here.leave(&mut body, path);
    }
    if (yields || body["spec"]["replicas"].is_null())
        && replicas(object, live) == Replicas::Autoscaler
    {
        here.leave(&mut body, &["spec", "replicas"].map(|key| Segment::Key(key.into())));
    }
    if yields {
        let mut keys = children(&object.body["metadata"]["annotations"]).map(|(key, _)| key);
        let is_injected = keys.any(|key| INJECTORS.iter().any(|start| key.starts_with(start)));
        // A chart's own Job patches its certificate in with kubectl.
        here.leave_blanks(&mut body, &|key, value| {
            key == "caBundle" && (is_injected || is_blank(value) || value == BLANK_BUNDLE)
        });
        LiveField { theirs: &of_programs, ..here }
            .leave_blanks(&mut body, &|_, value| is_blank(value));
    }
    marks::copy(&object.body, &mut body);
    body
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// A field of the live object, and what `managedFields` say of it and of the fields below.
#[derive(Clone, Copy)]
struct LiveField<'a> {
    live: &'a Value,
    ours: &'a Value,
    theirs: &'a Value,
    /// The field is part of a value that can only be held as a whole.
    is_atomic: bool,
}

impl<'a> LiveField<'a> {
    fn below(self, live: &'a Value, held: impl Fn(&'a Value) -> &'a Value) -> Self {
        let holders = [self.ours, self.theirs];
        let is_whole = holders.iter().any(|it| it.is_object())
            && holders.iter().all(|it| it.as_object().is_none_or(Map::is_empty));
        let is_atomic = self.is_atomic || is_whole;
        Self { live, ours: held(self.ours), theirs: held(self.theirs), is_atomic }
    }

    fn field(self, key: &str) -> Self {
        self.below(&self.live[key], |held| &held[format!("f:{key}")])
    }

    /// The live item that corresponds to `declared`, which has this position in its list.
    fn item(self, declared: &Value, at: usize) -> Option<Self> {
        let items = self.live.as_array()?;
        let mut keys =
            [self.ours, self.theirs].into_iter().flat_map(children).map(|it| it.0).peekable();
        let live = match (keys.peek(), &declared["name"]) {
            (None, Value::Null) => items.get(at)?,
            (None, name) => items.iter().find(|item| item["name"] == *name)?,
            _ => {
                let key = keys.find(|key| is_item(key, declared))?;
                items.iter().find(|item| is_item(key, item))?
            }
        };
        Some(self.below(live, |held| {
            children(held).find(|(key, _)| is_item(key, live)).map_or(&Value::Null, |it| it.1)
        }))
    }

    /// What to send so that nothing changes: all that drench holds here, as it is now.
    fn as_held(self) -> Option<Value> {
        if self.live.is_null() || !(self.is_atomic || self.ours.is_object()) {
            return None;
        }
        Some(match self.live {
            _ if self.is_atomic || children(self.ours).next().is_none() => self.live.clone(),
            Value::Object(all) => all
                .keys()
                .filter_map(|key| Some((key.clone(), self.field(key).as_held()?)))
                .collect(),
            Value::Array(all) => {
                all.iter().enumerate().filter_map(|(at, it)| self.item(it, at)?.as_held()).collect()
            }
            other => other.clone(),
        })
    }

    fn leave(self, body: &mut Value, path: &[Segment]) {
        let [first, rest @ ..] = path else { return };
        match body {
            Value::Object(fields) => {
                let keys: Vec<String> = match first {
                    Segment::Key(key) => vec![key.clone()],
                    Segment::Any => {
                        fields.keys().chain(children(self.live).map(|it| it.0)).cloned().collect()
                    }
                    Segment::Where(..) => Vec::new(),
                };
                for key in keys {
                    match (rest, fields.get_mut(&key)) {
                        ([], _) => match self.field(&key).as_held() {
                            Some(value) => _ = fields.insert(key, value),
                            None => _ = fields.remove(&key),
                        },
                        (_, Some(inner)) => self.field(&key).leave(inner, rest),
                        (_, None) => {}
                    }
                }
            }
            Value::Array(items) => {
                for (at, item) in items.iter_mut().enumerate() {
                    let is_meant = match first {
                        Segment::Key(position) => position.parse() == Ok(at),
                        Segment::Where(key, value) => {
                            item[key] == **value
                                || value.parse().is_ok_and(|it: Value| item[key] == it)
                        }
                        Segment::Any => true,
                    };
                    match self.item(item, at).filter(|_| is_meant) {
                        Some(field) if rest.is_empty() => {
                            *item = field.as_held().unwrap_or_else(|| field.live.clone());
                        }
                        Some(field) => field.leave(item, rest),
                        None => {}
                    }
                }
            }
            _ => {}
        }
    }

    /// Leaves out the fields that the source only has a blank for, and that another has filled in.
    fn leave_blanks(self, body: &mut Value, is_blank: &dyn Fn(&str, &Value) -> bool) {
        match body {
            _ if children(self.theirs).next().is_none() => {}
            Value::Object(fields) => fields.retain(|key, value| {
                let field = self.field(key);
                field.leave_blanks(value, is_blank);
                !(is_blank(key, value) && field.theirs.is_object() && field.live != value)
            }),
            Value::Array(items) => {
                for (at, item) in items.iter_mut().enumerate() {
                    if let Some(field) = self.item(item, at) {
                        field.leave_blanks(item, is_blank);
                    }
                }
            }
            _ => {}
        }
    }
}
