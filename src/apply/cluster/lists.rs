//! Reading a whole kind, page by page.

use serde_json::Value;

use super::{ApiError, ApiResource, Client, ListOptions};

/// How often a list starts again when its pages expire.
const LIST_RESTARTS: usize = 2;

/// Every matching object, from one moment in time.
pub async fn list_all(
    client: &dyn Client,
    resource: &ApiResource,
    options: &ListOptions,
) -> Result<Vec<Value>, ApiError> {
    let mut objects = Vec::new();
    let gather = |page, is_first| match is_first {
        true => objects = page,
        false => objects.extend(page),
    };
    list_anew(client, resource, options, gather).await?;
    Ok(objects)
}

/// Lists in little memory. If the pages expire it starts again, so `take` may see an object twice.
pub async fn list_pages(
    client: &dyn Client,
    resource: &ApiResource,
    options: &ListOptions,
    take: &mut dyn FnMut(Vec<Value>),
) -> Result<(), ApiError> {
    list_anew(client, resource, options, |page, _| take(page)).await
}

/// `take` also learns whether a page is the first, which voids any before it.
async fn list_anew(
    client: &dyn Client,
    resource: &ApiResource,
    options: &ListOptions,
    mut take: impl FnMut(Vec<Value>, bool),
) -> Result<(), ApiError> {
    let (mut token, mut restarts) = (String::new(), 0);
    loop {
        let page = match client.list(resource, options, &token).await {
            Err(error) if error.code() == Some(410) && restarts < LIST_RESTARTS => {
                (token, restarts) = (String::new(), restarts + 1);
                continue;
            }
            page => page?,
        };
        take(page.objects, token.is_empty());
        if page.next.is_empty() {
            return Ok(());
        }
        if page.next == token {
            return Err(ApiError::unanswered("the server gives the same page again and again"));
        }
        token = page.next;
    }
}
