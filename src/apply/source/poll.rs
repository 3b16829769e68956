//! Noticing a new release.

use std::path::Path;

use super::Source;
use super::load::Location;
use crate::diagnostic::{Result, Sources};
use crate::inputs::sha256;
use crate::store::index;
use crate::store::registry::{self, Reference, Repository};

/// Follows a source, and tells by one small request or read whether it has changed.
pub struct Poller<'a> {
    location: &'a Location,
    /// The repository is kept for its token.
    repository: Option<Repository>,
    /// The digest, or the hash of the index, of what was last loaded.
    version: Option<String>,
}

impl<'a> Poller<'a> {
    pub fn new(location: &'a Location) -> Self {
        Self { location, repository: None, version: None }
    }

    pub async fn load(&mut self, sources: &Sources) -> Result<Source> {
        let before = self.on_disk();
        (self.repository, self.version) = (None, None);
        let source = self.location.load(sources).await?;
        self.version = before.or(source.digest.clone());
        Ok(source)
    }

    /// Returns false in any doubt, and then `load` finds out why.
    pub async fn is_unchanged(&mut self) -> bool {
        let version = match Reference::parse(&self.location.address) {
            Ok(reference) if reference.digest().is_some() => return self.version.is_some(),
            Ok(reference) => self.resolve(&reference).await,
            Err(_) => self.on_disk(),
        };
        version.is_some() && version == self.version
    }

    async fn resolve(&mut self, reference: &Reference) -> Option<String> {
        if self.repository.is_none() {
            self.repository =
                Some(registry::Client::new(&self.location.registry).ok()?.repository(reference));
        }
        self.repository.as_ref()?.resolve(reference.version()?).await.ok()?
    }

    /// A tree's index has the hash of each of its files.
    fn on_disk(&self) -> Option<String> {
        let path = Path::new(&self.location.address);
        let file = if path.is_dir() { path.join(index::FILE_NAME) } else { path.to_owned() };
        std::fs::read(file).ok().map(|bytes| sha256(bytes).to_string())
    }
}
