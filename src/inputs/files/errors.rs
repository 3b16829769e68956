//! Turns a failure to read into a message with a fix.

use std::io;
use std::path::{Path, PathBuf};

use super::Files;
use crate::diagnostic::{Diagnostic, Origin, Rule, closest};
use crate::inputs::fence::Refusal;
use crate::inputs::file_system::carried;
use crate::inputs::{MAX_FILE_BYTES, paths};

impl Files {
    pub(super) fn unreadable(&self, path: &Path, error: &io::Error, origin: Origin) -> Diagnostic {
        if let Some(own) = carried(error) {
            return own.clone().or_at(origin).or_rule(Rule::UNREADABLE_FILE);
        }
        if let Some(refusal) = Refusal::within(error) {
            return self.refused(path, refusal, origin).rule(Rule::UNREADABLE_FILE);
        }
        let hint = match error.kind() {
            io::ErrorKind::FileTooLarge => {
                format!("the limit is {} MiB; split the file", MAX_FILE_BYTES >> 20)
            }
            io::ErrorKind::IsADirectory => "name a file inside it".to_owned(),
            io::ErrorKind::PermissionDenied => "give this user permission to read it".to_owned(),
            _ => "name a regular file or a directory".to_owned(),
        };
        Diagnostic::error(origin, format!("cannot read `{}`: {error}", self.display(path)))
            .rule(Rule::UNREADABLE_FILE)
            .hint(hint)
    }

    fn refused(&self, path: &Path, refusal: Refusal, origin: Origin) -> Diagnostic {
        let path = self.display(&paths::clean(path));
        let error = Diagnostic::error(origin, format!("`{path}` {refusal}"));
        let Some(root) = self.fence.root.as_ref().filter(|_| refusal == Refusal::Outside) else {
            return error.hint("name a file of the project; git's own files can hold credentials");
        };
        let dir = self.display(&root.dir);
        let note = match root.is_checkout {
            true => format!("the project is the git checkout `{dir}`"),
            false => format!("the project is the directory `{dir}`, which is in no git checkout"),
        };
        error.note(note).hint("keep to the project, or allow that place with `--allow-path PATH`")
    }

    pub(super) fn missing(&self, dir: &Path, path: &Path, origin: Origin) -> Diagnostic {
        let full = paths::clean(&dir.join(path));
        let error = Diagnostic::error(origin, format!("`{}` does not exist", self.display(&full)))
            .rule(Rule::MISSING_FILE);
        if let Some(near) = self.near(dir, path) {
            error.hint(format!("did you mean `{}`?", paths::slashed(near).display()))
        } else if path.to_string_lossy().contains('\\') {
            error.hint("separate directories with `/`, not `\\`")
        } else {
            error.hint(format!(
                "create it, or correct the path, which is relative to `{}`",
                self.display(dir)
            ))
        }
    }

    /// An existing path that differs from `path` by small slips.
    fn near(&self, dir: &Path, path: &Path) -> Option<PathBuf> {
        let mut near = PathBuf::new();
        for part in path.components() {
            if self.try_find(dir, &near.join(part)).is_ok() {
                near.push(part);
            } else {
                let names = self.inputs().list(&self.try_find(dir, &near).ok()?.path).ok()?;
                let names = names.iter().filter_map(|name| name.to_str());
                near.push(closest(part.as_os_str().to_str()?, names)?);
            }
        }
        self.try_find(dir, &near).is_ok().then_some(near)
    }
}
