//! An entry of `spec.accept`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::kube::filter::FilterSpec;
use crate::yaml::{At, Text};

/// A warning that is known and meant. It is silenced where every field that is given fits.
#[derive(Deserialize, JsonSchema)]
pub struct AcceptSpec {
    /// The name of its rule, which `drench check` prints.
    pub rule: At<Text>,
    /// The objects that it may be about. Default: any.
    #[serde(default, rename = "match")]
    pub filter: Option<At<FilterSpec>>,
    /// The environments in which it may arise, as globs. Default: any.
    #[serde(default)]
    pub environments: Option<At<Vec<At<Text>>>>,
    /// The manifests in which it may arise, as globs. Default: any.
    #[serde(default)]
    pub manifests: Option<At<Vec<At<Text>>>>,
    /// The file that it points into, as a glob from the project's directory. Default: any.
    #[serde(default)]
    pub file: Option<At<Text>>,
    /// A name that its message quotes, such as a var, a value's path or an API. Default: any.
    #[serde(default)]
    pub about: Option<At<Text>>,
    /// Why that is right, for whoever reads the project next.
    pub reason: At<Text>,
}
