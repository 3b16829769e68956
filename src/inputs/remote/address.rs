//! URLs of files and git repositories, as kustomize writes them.

use std::path::Path;

use super::{GitRef, Remote, without_credentials};
use crate::diagnostic::{Diagnostic, Result};
use crate::inputs::paths;
use crate::yaml::{At, Text};

const FILE_ENDINGS: [&str; 5] = [".yaml", ".yml", ".json", ".tgz", ".j2"];

/// What a field that holds a path can name, which settles what a URL means.
#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    /// A URL is a file's, unless it is plainly that of a git repository.
    File,
    Dir,
    /// A file or a directory, as in a kustomization's `resources`.
    Either,
}

/// A place in a git repository.
#[derive(Debug, PartialEq)]
pub struct GitAddress {
    pub url: String,
    pub path: String,
    pub reference: String,
    pub submodules: bool,
    /// Whether the text says where the repository's name ends, as `//`, `.git` and `_git/` do.
    is_delimited: bool,
}

pub fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| {
        !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+:".contains(c))
    })
}

fn strip_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len())
        .and_then(|(start, rest)| start.eq_ignore_ascii_case(prefix).then_some(rest))
}

impl GitAddress {
    /// Reads an address, or gives `None` for what kustomize would not clone.
    pub fn parse(text: &str) -> Option<Self> {
        let (text, query) = text.split_once('?').unwrap_or((text, ""));
        let (server, rest) = server(strip_any_case(text, "git::").unwrap_or(text))?;
        let delimited = match (rest.find("_git/"), rest.find("//"), rest.find(".git")) {
            (Some(at), ..) => {
                let name = at + "_git/".len();
                Some(rest[name..].find('/').map_or(rest.len(), |length| name + length))
            }
            (_, Some(at), _) => Some(at),
            (.., at) => at.map(|at| at + ".git".len()),
        };
        let end = match delimited {
            Some(end) => end,
            None if server == "file://" => rest.len(),
            None => {
                let mut slashes = rest.match_indices('/').map(|(at, _)| at);
                slashes.next().map(|_| slashes.next().unwrap_or(rest.len()))?
            }
        };
        let (repository, path) = rest.split_at(end);
        let setting = |name: &str| {
            let mut pairs = url::form_urlencoded::parse(query.as_bytes());
            pairs.find(|(key, value)| key == name && !value.is_empty()).map(|pair| pair.1)
        };
        let is_off = |value: &str| ["0", "f", "false"].contains(&&*value.to_lowercase());
        (!repository.is_empty()).then(|| Self {
            url: server + repository,
            is_delimited: delimited.is_some() && (path.is_empty() || path.starts_with('/')),
            path: path.trim_start_matches('/').into(),
            reference: setting("ref").or_else(|| setting("version")).unwrap_or_default().into(),
            submodules: !setting("submodules").is_some_and(|value| is_off(&value)),
        })
    }

    pub fn remote(&self) -> Remote {
        Remote::git(&self.url, GitRef::Name(&self.reference), self.submodules)
    }
}

/// All that comes before a repository's path, and the rest.
fn server(text: &str) -> Option<(String, &str)> {
    let (scheme, rest) = ["ssh://", "https://", "http://", "file://"]
        .into_iter()
        .find_map(|scheme| Some((scheme, strip_any_case(text, scheme)?)))
        .unwrap_or(("", text));
    if scheme == "file://" {
        return Some((scheme.into(), rest));
    }
    let is_user = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let user_end = rest.find('@').filter(|at| is_user(&rest[..*at])).map_or(0, |at| at + 1);
    let (user, rest) = rest.split_at(user_end);
    let on_github = strip_any_case(rest, "github.com").and_then(|it| it.strip_prefix(['/', ':']));
    match on_github {
        Some(path) if scheme == "ssh://" || !user.is_empty() => {
            Some((format!("{user}github.com:"), path))
        }
        Some(path) => Some(("https://github.com/".into(), path)),
        None if scheme.is_empty() && user.is_empty() => None,
        None => {
            let end = rest.find(|c| c == '/' || (c == ':' && scheme.is_empty()))?;
            Some((format!("{scheme}{user}{}", &rest[..=end]), &rest[end + 1..]))
        }
    }
}

/// What `text` may mean, in the order to try, and the path inside a repository. `None` if it is local.
pub fn readings(text: &At<Text>, expect: Expect) -> Result<Option<(Vec<Remote>, Text)>> {
    let refuse = |message: &str, hint: &str| {
        let is_secret = without_credentials(text) != text.value;
        Err(Diagnostic::error(text.origin, message).masked_if(is_secret).hint(hint))
    };
    let is_http = ["https://", "http://"].iter().any(|it| strip_any_case(text, it).is_some());
    let file = || Remote::file(text);
    let Some(git) = GitAddress::parse(text) else {
        return match (is_http && expect != Expect::Dir, is_url(text)) {
            (true, _) => Ok(Some((vec![file()], Text::new()))),
            (false, false) => Ok(None),
            (false, true) => refuse(
                "this is not the URL of a file or of a git repository",
                "write `https://HOST/FILE` or `https://HOST/REPOSITORY.git//DIR?ref=TAG`; \
                 an OCI artifact needs `type: oras`",
            ),
        };
    };
    let has_ending = has_file_ending(text.split(['?', '#']).next().unwrap_or_default());
    let is_download = ["releases/", "raw/"]
        .iter()
        .any(|part| git.path.trim_start_matches("-/").starts_with(part));
    let choices = match expect {
        _ if !is_http || (git.is_delimited && git.path.is_empty()) => vec![git.remote()],
        Expect::Dir => vec![git.remote()],
        // A file's URL can hold `//` or `.git/` too, as GitLab's raw ones may.
        _ if git.is_delimited && has_ending && (expect == Expect::Either || is_download) => {
            vec![file(), git.remote()]
        }
        _ if git.is_delimited => vec![git.remote(), file()],
        Expect::File => vec![file()],
        Expect::Either if has_ending => vec![file()],
        Expect::Either if git.url.starts_with("https://github.com/") && !is_download => {
            vec![git.remote()]
        }
        // kustomize asks the server, and so will `vendor`.
        Expect::Either => vec![file(), git.remote()],
    };
    if paths::clean(Path::new(&git.path)).starts_with("..") {
        return refuse("this path leads out of its repository", "remove the `..`");
    }
    Ok(Some((choices, if git.path.is_empty() { ".".into() } else { git.path.into() })))
}

pub fn has_file_ending(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    FILE_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Origin;

    #[test]
    fn reads_each_of_kustomizes_forms() {
        for (text, url, path, reference) in [
            ("github.com/o/r/a/b?ref=v1", "https://github.com/o/r", "a/b", "v1"),
            ("GitHub.com:o/r", "https://github.com/o/r", "", ""),
            ("git::https://h.example/o/r.git/a?version=2", "https://h.example/o/r.git", "a", "2"),
            (
                "https://h.example/g/s/r//a?version=2&ref=f%2Fx",
                "https://h.example/g/s/r",
                "a",
                "f/x",
            ),
            ("https://h.example/o/p/_git/r/a?timeout=9", "https://h.example/o/p/_git/r", "a", ""),
            ("http://h.example:81/o/r/a", "http://h.example:81/o/r", "a", ""),
            ("git@h.example:o/r.git//a?ref=main", "git@h.example:o/r.git", "a", "main"),
            ("git@github.com/o/r/a", "git@github.com:o/r", "a", ""),
            ("ssh://git@github.com/o/r/a", "git@github.com:o/r", "a", ""),
            ("ssh://git@h.example:22/o/r//a", "ssh://git@h.example:22/o/r", "a", ""),
            ("file:///srv/o/r//a?ref=v1", "file:///srv/o/r", "a", "v1"),
            ("file:///srv/o/r/a", "file:///srv/o/r/a", "", ""),
        ] {
            let git = GitAddress::parse(text).expect(text);
            assert_eq!([&git.url, &git.path, &git.reference], [url, path, reference], "{text}");
        }
        assert!(!GitAddress::parse("github.com/o/r?submodules=false").unwrap().submodules);
        for local in ["../base", "a/b.git/c", "h.example/o/r", "/o/r", "github.com/o", "é@é"] {
            assert_eq!(GitAddress::parse(local), None, "{local}");
        }
    }

    #[test]
    fn only_a_url_that_could_be_either_is_tried_as_both() {
        let kinds = |text: &str| {
            let found = readings(&At::new(text.into(), Origin::UNKNOWN), Expect::Either);
            let choices = found.unwrap().unwrap().0;
            choices.iter().map(|remote| remote.key.kind.word()).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(kinds("https://github.com/o/r/releases/download/v1/all.yaml"), "file");
        assert_eq!(kinds("https://h.example/o/o.github.io/all.yaml"), "file");
        assert_eq!(kinds("https://h.example/install"), "file");
        assert_eq!(kinds("https://github.com/o/r/config?ref=v1"), "git");
        assert_eq!(kinds("https://h.example/o/r.git"), "git");
        assert_eq!(kinds("https://h.example/o/r/config"), "file git");
        assert_eq!(kinds("https://h.example/o/r.git/-/raw/main/all.yaml"), "file git");
        assert_eq!(kinds("https://h.example/o/r//config"), "git file");
    }
}
