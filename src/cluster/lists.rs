//! Reading a whole kind: its objects page by page, and its recent past.

use serde_json::Value;

use super::address::{collection, with_query};
use super::http::Request;
use super::{ApiError, ApiResource, KubeClient, Target, items_at, text_at};

const PAGE_SIZE: &str = "250";
/// How often a list starts again when its pages expire.
const LIST_RESTARTS: usize = 2;
const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// Which objects of a kind to list. By default, all of them, whole.
#[derive(Default)]
pub struct ListOptions {
    /// `None` is every namespace. A cluster-scoped kind ignores it.
    pub namespace: Option<String>,
    /// A label selector, as `kubectl get -l` takes it.
    pub labels: String,
    pub metadata_only: bool,
}

impl KubeClient {
    /// Every matching object, from one moment in time, each with its `apiVersion` and `kind`.
    pub(crate) async fn list(
        &self,
        resource: &ApiResource,
        options: &ListOptions,
    ) -> Result<Vec<Value>, ApiError> {
        let mut objects = Vec::new();
        let gather = |page, is_first| match is_first {
            true => objects = page,
            false => objects.extend(page),
        };
        self.list_anew(resource, options, gather).await?;
        Ok(objects)
    }

    /// Lists in little memory. If the pages expire it starts again, so `take` may see an object twice.
    pub(crate) async fn list_pages(
        &self,
        resource: &ApiResource,
        options: &ListOptions,
        take: &mut dyn FnMut(Vec<Value>),
    ) -> Result<(), ApiError> {
        self.list_anew(resource, options, |page, _| take(page)).await
    }

    /// `take` also learns whether a page is the first, which voids any before it.
    async fn list_anew(
        &self,
        resource: &ApiResource,
        options: &ListOptions,
        mut take: impl FnMut(Vec<Value>, bool),
    ) -> Result<(), ApiError> {
        let path = collection(resource, options.namespace.as_deref().unwrap_or_default())?;
        let (mut token, mut restarts) = (String::new(), 0);
        loop {
            let pairs =
                [("limit", PAGE_SIZE), ("labelSelector", &options.labels), ("continue", &token)];
            let mut request = Request::get(with_query(&path, &pairs));
            if options.metadata_only {
                request = request.accepting(METADATA_ONLY);
            }
            let mut page = match self.http.json(request).await {
                Err(error) if error.code() == Some(410) && restarts < LIST_RESTARTS => {
                    (token, restarts) = (String::new(), restarts + 1);
                    continue;
                }
                page => page?,
            };
            let mut objects = page["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
            for object in objects.iter_mut().filter(|object| object.is_object()) {
                object["apiVersion"] = resource.api_version().into();
                object["kind"] = resource.kind().into();
            }
            take(objects, token.is_empty());
            let next = text_at(&page, "/metadata/continue");
            if next.is_empty() {
                return Ok(());
            }
            if next == token {
                return Err(ApiError::unanswered("the server gives the same page again and again"));
            }
            token = next.to_owned();
        }
    }

    /// The resourceVersion that the target's kind has now, if the target exists. Its own may be
    /// older than the server remembers.
    pub(super) async fn moment_with(&self, target: &Target) -> Option<String> {
        let list = self.http.json(only(target, &[]).ok()?.accepting(METADATA_ONLY)).await.ok()?;
        items_at(&list, "/items").first()?;
        Some(text_at(&list, "/metadata/resourceVersion").to_owned())
    }

    /// The object as it was when it was deleted, if the server shows such an event after the
    /// resourceVersion `since`. It fails with 410 once the server has forgotten that far back.
    pub(super) async fn last_state(
        &self,
        target: &Target,
        since: &str,
    ) -> Result<Option<Value>, ApiError> {
        let replay = [("watch", "true"), ("resourceVersion", since), ("timeoutSeconds", "1")];
        let answer = self.http.send(only(target, &replay)?).await?;
        for mut event in answer.json_stream() {
            match text_at(&event, "/type") {
                "DELETED" => return Ok(Some(event["object"].take())),
                "ERROR" => {
                    let code = event["object"]["code"].as_u64().and_then(|it| it.try_into().ok());
                    let message = text_at(&event, "/object/message");
                    return Err(ApiError::new(code.unwrap_or(500), "", message));
                }
                _ => {}
            }
        }
        Ok(None)
    }
}

/// A request to the target's kind that is about the target alone.
fn only(target: &Target, more: &[(&str, &str)]) -> Result<Request, ApiError> {
    let selector = format!("metadata.name={}", target.name());
    let pairs = [&[("fieldSelector", selector.as_str())], more].concat();
    Ok(Request::get(with_query(&collection(target.resource(), target.namespace())?, &pairs)))
}
