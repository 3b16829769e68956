//! Builds a `Config` from the defaults, and from the files under `configurations` and `crds`.

use std::sync::{Arc, LazyLock};

use super::config::Config;
use super::reader::{FileLoader, Strictness};
use super::{crds, defaults};
use crate::diagnostic::Result;
use crate::yaml::{At, Text};

static DEFAULT: LazyLock<Arc<Config>> = LazyLock::new(|| Arc::new(defaults::config().sorted()));

impl Config {
    pub fn builtin() -> &'static Arc<Config> {
        &DEFAULT
    }

    pub fn load(
        reader: FileLoader,
        configurations: &[At<Text>],
        crd_files: &[At<Text>],
    ) -> Result<Vec<Arc<Config>>> {
        let mut configs = vec![DEFAULT.clone()];
        if !configurations.is_empty() {
            let mut own = Config::default();
            for path in configurations {
                let file: Config = reader
                    .decode(&reader.settings(&*reader.text(path)?)?, Strictness::FieldSpecs)?;
                own = own.with(&file.sorted())?;
            }
            configs[0] = Arc::new(DEFAULT.with(&own)?);
        }
        for path in crd_files {
            configs.push(Arc::new(crds::config(&reader.first_document(&*reader.text(path)?)?)?));
        }
        Ok(configs)
    }

    pub fn merge(known: Option<&Arc<Config>>, more: &Arc<Config>) -> Result<Arc<Config>> {
        if Arc::ptr_eq(more, &DEFAULT) && known.is_none_or(|known| Arc::ptr_eq(known, more)) {
            return Ok(more.clone());
        }
        known.map_or(&Config::default(), |known| known).with(more).map(Arc::new)
    }
}
