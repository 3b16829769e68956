//! A project's sources give the same tree from a commit as from a checkout of it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::{self, Selection};
use crate::inputs::{Disk, Files, sha256};
use crate::render::{Request, render};
use crate::store::git::{Commit, Git};

const PROJECT: &str = "apiVersion: drench/v1\nkind: Project\nmetadata: {name: mixed}\nspec:\n  \
                       manifests:\n  - {name: all, type: kustomize, path: app}\n";

struct Repository {
    top: PathBuf,
    _dir: tempfile::TempDir,
}

impl Repository {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self { top: dir.path().canonicalize().unwrap(), _dir: dir }
    }

    fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.top.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Commits all that is in `dir`, and gives the commit's id.
    fn commit(&self, dir: &str) -> String {
        let git = Git::at(&self.top.join(dir)).with("GIT_CONFIG_GLOBAL", "/dev/null");
        let commit = ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "t"];
        for arguments in [&["init", "-q"][..], &["add", "-A"], &commit] {
            git.output(arguments).unwrap();
        }
        git.commit("HEAD").unwrap().unwrap()
    }

    /// Every index and object of the project in `dir`, or else the first error.
    fn render(&self, commit: Option<&str>, dir: &str) -> Result<String, String> {
        let files = match commit {
            Some(id) => Files::new(Commit::open(&self.top, id, "").unwrap(), self.top.clone()),
            None => Files::new(Disk, self.top.clone()),
        };
        let found = config::open(&files, Some(Path::new(dir))).unwrap();
        let config = config::load(&found, &Default::default()).unwrap();
        let rendered = render(&config, &found.files, Request::tree(&Selection::default(), &()));
        if let Some(error) = rendered.diagnostics.iter().find(|it| it.is_error()) {
            return Err(error.message().to_owned());
        }
        let texts = rendered.environments.iter().flat_map(|it| {
            it.files.iter().map(|file| file.text.to_string()).chain([it.index.to_text()])
        });
        Ok(texts.collect())
    }
}

#[test]
fn a_commit_renders_as_its_checkout_did() {
    let (repository, names) = (Repository::new(), ["bakery", "shop"]);
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/projects");
    for entry in names.iter().flat_map(|name| walkdir::WalkDir::new(fixtures.join(name))) {
        let path = entry.unwrap().into_path();
        if let Ok(content) = fs::read(&path) {
            repository.write(path.strip_prefix(&fixtures).unwrap(), content);
        }
    }
    let id = repository.commit("");
    for name in names {
        let checked_out = repository.render(None, name).unwrap();
        assert!(checked_out.contains("kind: Deployment"));
        fs::remove_dir_all(repository.top.join(name)).unwrap();
        assert_eq!(repository.render(Some(&id), name), Ok(checked_out));
    }
}

#[test]
fn links_submodules_and_lfs_files_are_followed_or_named() {
    let repository = Repository::new();
    let object = |name| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}");
    let (large, hash) = (object("large"), sha256(object("large")));
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 59\n");
    repository.write("drench.yaml", PROJECT);
    repository.write("app/kustomization.yaml", "resources: [linked/a.yaml, sub/b.yaml, c.yaml]");
    repository.write("app/real/a.yaml", object("linked"));
    std::os::unix::fs::symlink("real", repository.top.join("app/linked")).unwrap();
    repository.write("app/sub/b.yaml", object("nested"));
    repository.commit("app/sub");
    repository.write("app/c.yaml", pointer);
    let id = repository.commit("");
    let from_commit = || repository.render(Some(&id), ".");
    assert_eq!(from_commit().unwrap_err(), "`app/c.yaml` is a Git LFS pointer, not the file");

    repository.write(format!(".git/lfs/objects/{}/{}/{hash}", &hash[..2], &hash[2..4]), &large);
    repository.write("app/c.yaml", &large);
    let checked_out = repository.render(None, ".").unwrap();
    repository.write("app/sub/b.yaml", object("later"));
    repository.commit("app/sub");
    assert_eq!(from_commit(), Ok(checked_out));

    fs::remove_dir_all(repository.top.join("app/sub")).unwrap();
    let expected = format!("the submodule `{}:app/sub` is not in this clone", &id[..7]);
    assert_eq!(from_commit(), Err(expected));
}

#[test]
fn a_committed_link_cannot_leave_the_project() {
    let (repository, outside) = (Repository::new(), Repository::new());
    outside.write("kustomization.yaml", "resources: []");
    repository.write("drench.yaml", PROJECT);
    std::os::unix::fs::symlink(&outside.top, repository.top.join("app")).unwrap();
    let id = repository.commit("");
    assert_eq!(repository.render(Some(&id), ".").unwrap_err(), "`app` leads outside the project");
}
