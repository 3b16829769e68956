//! The paths of kinds and objects on a server.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use url::form_urlencoded::Serializer as Query;

use super::{ApiError, ApiResource, Target};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

pub fn root_of(api_version: &str) -> String {
    format!("/api{}/{api_version}", if api_version.contains('/') { "s" } else { "" })
}

pub fn collection(resource: &ApiResource, namespace: &str) -> Result<String, ApiError> {
    let mut path = root_of(resource.api_version());
    if resource.is_namespaced() && !namespace.is_empty() {
        path = format!("{path}/namespaces/{}", segment(namespace)?);
    }
    Ok(format!("{path}/{}", segment(resource.plural())?))
}

pub fn address(target: &Target) -> Result<String, ApiError> {
    if target.resource().is_namespaced() && target.namespace().is_empty() {
        return Err(ApiError::new(400, "BadRequest", format!("{target} needs a namespace")));
    }
    let collection = collection(target.resource(), target.namespace())?;
    Ok(format!("{collection}/{}", segment(target.name())?))
}

/// Refuses a name that would address something else: with none, a delete would take the whole kind.
fn segment(name: &str) -> Result<PercentEncode<'_>, ApiError> {
    if matches!(name, "" | "." | "..") || name.contains(['/', '%']) {
        let message =
            format!("`{name}` cannot be a name: it is empty, `.` or `..`, or has `/` or `%`");
        return Err(ApiError::new(400, "BadRequest", message));
    }
    Ok(utf8_percent_encode(name, ESCAPED))
}

/// Leaves out the pairs with no value.
pub fn with_query(path: &str, pairs: &[(&str, &str)]) -> String {
    let given = pairs.iter().filter(|(_, value)| !value.is_empty());
    format!("{path}?{}", Query::new(String::new()).extend_pairs(given).finish())
}
