//! Where a source comes from. This tells two projects of one name apart, which nothing in them does.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::inputs::sha256;
use crate::store::registry::Reference;
use crate::yaml::Text;

const PROJECT_FILES: [&str; 4] = ["drench.yaml", "drench.yml", "tazuna.yaml", "tazuna.yml"];

/// Each variant holds a hash, since a path or a URL is not for all who read State. Hosts are left
/// out, so that a mirror has the same fingerprint.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Fingerprint {
    Registry(Text),
    /// The remote `origin`, and the project's directory in the checkout.
    Git(Text),
    /// The path of a project in a checkout that has no such remote.
    Checkout(Text),
    /// The path of any other project.
    Directory(Text),
}

impl Fingerprint {
    /// A layout on disk has no fingerprint, since it is copied as freely as a directory.
    pub fn of_artifact(reference: &Reference) -> Option<Self> {
        let repository = reference.repository();
        Some(Self::Registry(sha256(repository.strip_prefix("oci://")?.split_once('/')?.1)))
    }

    /// The fingerprint of the project that a tree lies in, if it lies in one.
    pub fn of_tree(dir: &Path) -> Option<Self> {
        let dir = dir.canonicalize().ok()?;
        let project =
            dir.ancestors().find(|it| PROJECT_FILES.iter().any(|name| it.join(name).is_file()))?;
        let whole = sha256(project.as_os_str().as_encoded_bytes());
        let Some(checkout) = project.ancestors().find(|it| it.join(".git").exists()) else {
            return Some(Self::Directory(whole));
        };
        // A linked worktree has a file there, which leads to the repository. It may be anywhere.
        let link = std::fs::read_to_string(checkout.join(".git")).ok();
        let repository = match link.as_deref().and_then(|it| it.trim().strip_prefix("gitdir: ")) {
            Some(own) if checkout.join(own).join("commondir").exists() => {
                checkout.join(own).join("../..")
            }
            own => checkout.join(own.unwrap_or(".git")),
        };
        let config = std::fs::read_to_string(repository.join("config")).unwrap_or_default();
        let within = project.strip_prefix(checkout).ok()?.to_string_lossy().replace('\\', "/");
        Some(match origin(&config) {
            Some(remote) => Self::Git(sha256(format!("{remote}\n{within}"))),
            None if link.is_some() => Self::Directory(whole),
            None => Self::Checkout(whole),
        })
    }

    /// Whether the two cannot be one project that has merely been copied or published.
    pub fn rules_out(&self, other: &Self) -> bool {
        use Fingerprint::*;
        matches!((self, other), (Registry(a), Registry(b)) | (Git(a), Git(b)) | (Checkout(a), Checkout(b)) if a != b)
    }
}

/// The path of the remote's URL, less the parts that Bitbucket and Azure add for only HTTPS or SSH.
fn origin(config: &str) -> Option<String> {
    let lines = config.lines().map(str::trim).skip_while(|line| *line != r#"[remote "origin"]"#);
    let mut settings = lines.skip(1).take_while(|line| !line.starts_with('['));
    let url = settings.find_map(|line| line.split_once('=').filter(|it| it.0.trim() == "url"))?.1;
    let url = url.trim().trim_end_matches('/').trim_end_matches(".git").to_lowercase();
    let path = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?.1,
        None => url.split_once(':').map_or(&*url, |(_, path)| path),
    };
    let parts = path.split('/').filter(|part| !["", "scm", "_git", "v3"].contains(part));
    Some(parts.collect::<Vec<_>>().join("/"))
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
        assert_eq!(of("https://g.example/scm/a/shop"), of("ssh://git@g.example:7999/a/shop.git"));
        assert_eq!(of("https://g.example/a/p/_git/shop"), of("git@ssh.g.example:v3/a/p/shop"));
        assert_ne!(of("git@g.example:pay/infra/deploy"), of("git@g.example:find/infra/deploy"));
        assert_ne!(of("https://git.example/acme/shop"), of("https://git.example/acme/billing"));
        assert_eq!(origin("[remote \"origin\"]\n[remote \"fork\"]\nurl = a/b"), None);
    }
}
