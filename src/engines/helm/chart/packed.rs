//! Whether an archive is what `helm package` would make of a chart today.

use bstr::ByteSlice;

use super::{Chart, Dependency, File};
use crate::engines::gotemplate::Value;
use crate::engines::helm::values::to_json;

impl Chart {
    /// Subcharts that `source` has yet to fetch do not count.
    pub(super) fn is_packed_from(&self, source: &Chart) -> bool {
        let is_packed = |own: &Chart| self.subcharts.iter().any(|it| it.is_packed_from(own));
        self.description() == source.description()
            && self.values == source.values
            && self.contents() == source.contents()
            && source.subcharts.iter().all(is_packed)
    }

    /// Helm writes `Chart.yaml` anew, so its text says nothing.
    fn description(&self) -> [serde_json::Value; 3] {
        let dependencies = self.metadata.dependencies.iter().flatten().map(Dependency::to_value);
        let dependencies = Value::List(dependencies.collect());
        [self.name().into(), self.metadata.to_dict().into(), dependencies].map(|it| to_json(&it))
    }

    /// The chart's files, without what changes no object: line endings, the README, and an editor's
    /// hidden files.
    fn contents(&self) -> Vec<(&str, Vec<u8>)> {
        let counts = |file: &&File| {
            let name = file.name.rsplit('/').next().unwrap_or_default();
            !name.starts_with('.') && !file.name.starts_with("README")
        };
        let files = self.files.iter().map(|file| &**file).filter(counts);
        let templates = self.templates.iter().map(|it| (&it.name, it.source.text.as_bytes()));
        let all = files.map(|file| (&file.name, &*file.content)).chain(templates);
        let mut all: Vec<_> =
            all.map(|(name, bytes)| (name.as_str(), bytes.replace("\r\n", "\n"))).collect();
        all.sort();
        all
    }
}
