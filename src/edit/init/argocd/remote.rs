//! Sources outside this repository, as `drench vendor` names them.

use super::Outcome;
use super::source::Spec;

fn refuse_login(url: &str) -> Outcome<()> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let user = rest.split('/').next().and_then(|host| host.rsplit_once('@'));
    match user.is_some_and(|(user, _)| user.contains(':') || !matches!(scheme, "" | "ssh")) {
        true => Err("its `repoURL` holds a login".into()),
        false => Ok(()),
    }
}

/// The repository and the chart. Argo CD writes a registry with no scheme, or with the chart in it.
pub fn chart(Spec { url, chart, .. }: &Spec) -> Outcome<[String; 2]> {
    refuse_login(url)?;
    let (scheme, rest) = url.trim_end_matches('/').split_once("://").unwrap_or(("oci", url));
    let is_whole = |last: &str| url.starts_with("oci://") && (chart.is_empty() || last == chart);
    let whole = rest.rsplit_once('/').filter(|(_, last)| is_whole(last));
    let (rest, chart) = whole.unwrap_or((rest, chart));
    Ok([format!("{scheme}://{}", rest.trim_end_matches('/')), chart.to_owned()])
}

/// The source's directory in another git repository, in kustomize's notation.
pub fn git(spec: &Spec) -> Outcome<String> {
    refuse_login(&spec.url)?;
    if spec.url.starts_with("oci://") || spec.url.contains('?') {
        return Err("its source is neither a git repository nor a chart".into());
    }
    let path = spec.path.trim_start_matches("./").trim_matches('/');
    let address =
        format!("{}//{}", spec.url.trim_end_matches('/'), if path == "." { "" } else { path });
    Ok(match spec.target_revision.as_str() {
        "" | "HEAD" => address,
        revision => {
            let revision: String =
                url::form_urlencoded::byte_serialize(revision.as_bytes()).collect();
            format!("{address}?ref={}", revision.replace("%2F", "/"))
        }
    })
}
