//! Where a source comes from. It tells two projects of one name apart, which nothing in them does.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::index::sha256;
use crate::registry::Reference;
use crate::yaml::Text;

const PROJECT_FILES: [&str; 4] = ["drench.yaml", "drench.yml", "tazuna.yaml", "tazuna.yml"];

/// Each holds a hash, since a path or a URL is not for all who read State. Hosts are left out, so
/// that a mirror is the same place.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Place {
    Registry(Text),
    /// The remote `origin`, and the project's directory in the checkout.
    Git(Text),
    /// The path of a project in a checkout that has no such remote.
    Checkout(Text),
    /// The path of any other project.
    Directory(Text),
}

impl Place {
    /// `None` for a layout on disk, which is copied as freely as a directory.
    pub fn of_artifact(reference: &Reference) -> Option<Self> {
        let repository = reference.repository();
        Some(Self::Registry(sha256(repository.strip_prefix("oci://")?.split_once('/')?.1)))
    }

    /// That of the project which a tree lies in, if it lies in one.
    pub fn of_tree(dir: &Path) -> Option<Self> {
        let dir = dir.canonicalize().ok()?;
        let project =
            dir.ancestors().find(|it| PROJECT_FILES.iter().any(|name| it.join(name).is_file()))?;
        let whole = sha256(project.as_os_str().as_encoded_bytes());
        let Some(checkout) = project.ancestors().find(|it| it.join(".git").exists()) else {
            return Some(Self::Directory(whole));
        };
        // A linked worktree has a file there, and may be anywhere.
        let Ok(config) = std::fs::read_to_string(checkout.join(".git/config")) else {
            return Some(Self::Directory(whole));
        };
        let within = project.strip_prefix(checkout).ok()?.to_string_lossy().replace('\\', "/");
        Some(match origin(&config) {
            Some(remote) => Self::Git(sha256(format!("{remote}\n{within}"))),
            None => Self::Checkout(whole),
        })
    }

    /// Whether the two cannot be one project that has merely been copied or published.
    pub fn rules_out(&self, other: &Self) -> bool {
        use Place::*;
        matches!((self, other), (Registry(a), Registry(b)) | (Git(a), Git(b)) | (Checkout(a), Checkout(b)) if a != b)
    }
}

/// The last two parts of its URL, which are the same over HTTPS and SSH.
fn origin(config: &str) -> Option<String> {
    let lines = config.lines().map(str::trim).skip_while(|line| *line != r#"[remote "origin"]"#);
    let mut settings = lines.skip(1).take_while(|line| !line.starts_with('['));
    let url = settings.find_map(|line| line.split_once('=').filter(|it| it.0.trim() == "url"))?.1;
    let url = url.trim().trim_end_matches('/').trim_end_matches(".git").to_lowercase();
    Some(url.rsplit(['/', ':']).take(2).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_the_same_however_it_is_reached() {
        let of = |url: &str| origin(&format!("[core]\n[remote \"origin\"]\n\turl = {url}\n"));
        assert_eq!(
            of("https://ci:token@git.example/Acme/shop/"),
            of("git@git.example:acme/shop.git")
        );
        assert_ne!(of("https://git.example/acme/shop"), of("https://git.example/acme/billing"));
        assert_eq!(origin("[remote \"origin\"]\n[remote \"fork\"]\nurl = a/b"), None);
    }
}
