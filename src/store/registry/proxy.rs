//! Which servers are reached without a proxy.

use url::{Host, Url};

/// Whether `NO_PROXY` names the server of `url`, in a form that Go's programs take. Ranges of
/// addresses are left to reqwest and to git, which both know them.
pub fn is_exempt_from_proxy(url: &Url) -> bool {
    let variable = |name| std::env::var(name).ok().filter(|list| !list.is_empty());
    let list = variable("NO_PROXY").or_else(|| variable("no_proxy")).unwrap_or_default();
    list.split(',').any(|entry| names(entry.trim(), url))
}

fn names(entry: &str, url: &Url) -> bool {
    let with_port =
        entry.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
    let (host, port) = with_port.unwrap_or((entry, ""));
    if !port.is_empty() && port.parse().ok() != url.port_or_known_default() {
        return false;
    }
    let host = host.to_ascii_lowercase();
    match url.host() {
        _ if entry == "*" => true,
        Some(Host::Domain(name)) => match host.strip_prefix("*.") {
            Some(domain) => is_below(name, domain),
            None => {
                let domain = host.trim_start_matches('.');
                name == domain || is_below(name, domain)
            }
        },
        Some(Host::Ipv4(address)) => host.parse() == Ok(address),
        Some(Host::Ipv6(address)) => host.trim_matches(['[', ']']).parse() == Ok(address),
        None => false,
    }
}

fn is_below(name: &str, domain: &str) -> bool {
    !domain.is_empty() && name.strip_suffix(domain).is_some_and(|start| start.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_names_a_domain_or_an_address_at_any_port_or_one() {
        for (url, naming, other) in [
            (
                "https://hub.corp.example/v2/",
                "* corp.example .corp.example *.CORP.example hub.corp.example:443 *.example:443",
                "orp.example *.hub.corp.example hub.corp.example:80 corp.example:x . *. :443",
            ),
            ("http://10.0.0.7:5000", "* 10.0.0.7 10.0.0.7:5000", "0.0.7 10.0.0.7:80 10.0.0.70"),
            ("https://[fd00::7]:5000", "fd00::7 [fd00:0::7] [fd00::7]:5000", "[fd00::7]:443"),
        ] {
            let url = Url::parse(url).unwrap();
            naming.split(' ').for_each(|entry| assert!(names(entry, &url), "{entry}"));
            other.split(' ').chain([""]).for_each(|entry| assert!(!names(entry, &url), "{entry}"));
        }
    }
}
