//! A [`Client`] with no server behind it.

mod fields;
mod store;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use self::store::Store;
use super::{
    ApiError, ApiResource, Applied, ApplyOptions, Client, DeleteOptions, Discovery, ListOptions,
    Page, Patch, Reply, Target,
};

type Override = dyn Fn(&Call) -> Option<Result<Value, ApiError>> + Send + Sync;

/// A cluster in memory, for tests. A clone shares its objects.
///
/// It has the common built-in kinds, and those of the CRDs applied to it. It keeps track of field
/// managers, with each list as one field, and honours dry runs and preconditions. A namespace must
/// exist before its objects; `default` does. It validates nothing else, fills in no defaults, and
/// runs no controllers or finalizers. Of a JSON Patch it takes `add`, `replace` and `remove` on the
/// fields of maps.
#[derive(Clone, Default)]
pub struct FakeClient(Arc<Mutex<Inner>>);

#[derive(Default)]
struct Inner {
    store: Store,
    calls: Vec<Call>,
    overrides: Vec<Arc<Override>>,
}

/// One call to a [`FakeClient`], other than for discovery.
#[derive(Clone)]
#[non_exhaustive]
pub struct Call {
    /// The method's name: `get`, `list`, `apply`, `create`, `patch` or `delete`.
    pub verb: &'static str,
    /// The object that it was about. That of a `list` has no name.
    pub target: Target,
    /// The object or patch that was sent, or null.
    pub body: Value,
    /// Whether it was a dry run.
    pub dry_run: bool,
}

impl FakeClient {
    /// A cluster with only the namespace `default`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Serves one more kind.
    pub fn serve(&self, resource: ApiResource) {
        self.inner().store.serve(resource);
    }

    /// Lets `answer` see each later call first, before any earlier override does. `None` passes
    /// the call on. A value is the object, an array for a `list`, or null for a `get` that
    /// finds none.
    ///
    /// ```
    /// use drench::cluster::{ApiError, FakeClient};
    ///
    /// FakeClient::new().intercept(|call| {
    ///     (call.verb == "delete").then(|| Err(ApiError::new(403, "Forbidden", "not today")))
    /// });
    /// ```
    pub fn intercept(
        &self,
        answer: impl Fn(&Call) -> Option<Result<Value, ApiError>> + Send + Sync + 'static,
    ) {
        self.inner().overrides.push(Arc::new(answer));
    }

    /// The calls so far, in order.
    pub fn calls(&self) -> Vec<Call> {
        self.inner().calls.clone()
    }

    /// The stored object of that kind, if any. `namespace` is empty for cluster scope.
    pub fn object(&self, kind: &str, namespace: &str, name: &str) -> Option<Value> {
        self.inner().store.find(kind, namespace, name)
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer<'a, T: Send + 'a>(
        &'a self,
        call: Call,
        overridden: fn(Value) -> T,
        usual: impl FnOnce(&mut Store) -> Result<T, ApiError> + Send + 'a,
    ) -> Reply<'a, T> {
        Box::pin(async move {
            self.inner().calls.push(call.clone());
            // Unlocked, since an override may look at the fake.
            let overrides = self.inner().overrides.clone();
            match overrides.iter().rev().find_map(|answer| answer(&call)) {
                Some(answer) => answer.map(overridden),
                None => usual(&mut self.inner().store),
            }
        })
    }
}

fn call(verb: &'static str, target: &Target, body: &Value, dry_run: bool) -> Call {
    Call { verb, target: target.clone(), body: body.clone(), dry_run }
}

impl Client for FakeClient {
    fn default_namespace(&self) -> &str {
        "default"
    }

    fn discover(&self) -> Reply<'_, Discovery> {
        Box::pin(async move { Ok(self.inner().store.discover()) })
    }

    fn get<'a>(&'a self, target: &'a Target) -> Reply<'a, Option<Value>> {
        let found = |value: Value| Some(value).filter(|value| !value.is_null());
        self.answer(call("get", target, &Value::Null, false), found, |store| Ok(store.get(target)))
    }

    fn apply<'a>(
        &'a self,
        target: &'a Target,
        object: &'a Value,
        options: &'a ApplyOptions,
    ) -> Reply<'a, Applied> {
        let call = call("apply", target, object, options.dry_run);
        let updated = |object| Applied::new(object, false);
        self.answer(call, updated, |store| store.apply(target, object, options))
    }

    fn delete<'a>(&'a self, target: &'a Target, options: &'a DeleteOptions) -> Reply<'a, ()> {
        let call = call("delete", target, &Value::Null, options.dry_run);
        self.answer(call, drop, |store| store.delete(target, options))
    }

    fn list<'a>(
        &'a self,
        resource: &'a ApiResource,
        options: &'a ListOptions,
        _after: &'a str,
    ) -> Reply<'a, Page> {
        let all = resource.target(options.namespace.as_deref().unwrap_or_default(), "");
        let page = |objects| Page {
            objects: serde_json::from_value(objects).unwrap_or_default(),
            ..Page::default()
        };
        self.answer(call("list", &all, &Value::Null, false), page, |store| {
            store.list(resource, options)
        })
    }

    fn create<'a>(
        &'a self,
        target: &'a Target,
        object: &'a Value,
        options: &'a ApplyOptions,
    ) -> Reply<'a, Applied> {
        let call = call("create", target, object, options.dry_run);
        let created = |object| Applied::new(object, true);
        self.answer(call, created, |store| store.create(target, object, options))
    }

    fn patch<'a>(
        &'a self,
        target: &'a Target,
        patch: &'a Patch,
        options: &'a ApplyOptions,
    ) -> Reply<'a, Applied> {
        let (Patch::Json(body) | Patch::Merge(body)) = patch;
        let call = call("patch", target, body, options.dry_run);
        let updated = |object| Applied::new(object, false);
        self.answer(call, updated, |store| store.patch(target, patch, options))
    }
}

impl fmt::Debug for FakeClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FakeClient").finish_non_exhaustive()
    }
}

/// Leaves out the body, which may be a Secret.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.verb, self.target, if self.dry_run { " (dry run)" } else { "" })
    }
}
