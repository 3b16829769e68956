//! What a set's generators need from outside it.

use std::path::PathBuf;

use super::answer::Answer;
use super::cluster::Cluster;
use crate::diagnostic::{Result, Sources};
use crate::inputs::Files;
use crate::yaml::{At, Text};

/// What generators can learn about the world outside their set.
pub trait World {
    /// An empty `revision` is `HEAD`.
    fn repository(&self, url: &At<Text>, revision: &At<Text>) -> Result<Repository>;
    /// Those that have a Secret. Of two with one name, the later counts.
    fn clusters(&self) -> Result<Vec<Cluster>>;
}

/// The files of a repository at one revision.
#[derive(Clone)]
pub struct Repository {
    pub files: Files,
    pub root: PathBuf,
    /// drench's own files, which no generator is to find.
    pub hidden: Vec<PathBuf>,
}

pub struct Settings<'a> {
    pub sources: &'a Sources,
    pub answers: &'a [Answer],
    /// Argo CD's `--enable-new-git-file-globbing`.
    pub new_globbing: bool,
    /// Argo CD's release, if the repository shows it. The default is the newest.
    pub version: Option<[u64; 3]>,
}
