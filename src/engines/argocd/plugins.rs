//! What each config management plugin amounts to: by the project's word, or by its name.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::spec::{DirectoryOptions, HelmOptions, KustomizeOptions, PluginOptions, PluginVariable};
use crate::diagnostic::{Diagnostic, Rule};
use crate::yaml::{At, Node, Text, print};

/// The key in `argocd.plugins` for a source that names no plugin.
const UNNAMED: &str = "*";
/// These words of a name say nothing of what the plugin does.
const FILLERS: [&str; 9] =
    ["argocd", "plugin", "cmp", "build", "with", "and", "enable", "enabled", "template"];

pub type Plugins = BTreeMap<Text, Plugin>;

/// What a plugin amounts to. With no tool, it is the one that the directory's files choose.
#[derive(Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Plugin {
    /// It renders the chart, with these options of an Application's `helm`.
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    pub helm: Option<HelmOptions>,
    /// It builds the kustomization, with these options of an Application's `kustomize`. After
    /// `helm`, the kustomization reads the chart's objects from `helmOutput`.
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    pub kustomize: Option<KustomizeOptions>,
    /// It reads the files, with these options of an Application's `directory`.
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    pub directory: Option<DirectoryOptions>,
    /// The file that takes the chart's objects to the kustomization. Default: `all.yaml`.
    #[schemars(with = "Option<String>")]
    pub helm_output: Option<Text>,
    /// It fills in placeholders such as `<path:secret/data/shop#token>`, which stay as they are.
    pub vault: bool,
}

impl Plugin {
    /// What a name such as `kustomize-build-with-helm` or `avp-helm` says, if it says nothing else.
    /// The options must hold nothing that only the plugin's own script could explain.
    fn common(options: &PluginOptions) -> Option<Self> {
        let mut plugin = Self::default();
        let (name, mut is_kustomized) = (options.name.to_ascii_lowercase(), false);
        let is_version =
            |word: &str| word.trim_start_matches('v').chars().all(|c| c.is_ascii_digit());
        for word in name.split(['-', '_', '.', ' ']) {
            match word {
                "vault" | "avp" => plugin.vault = true,
                "helm" => plugin.helm = Some(HelmOptions::default()),
                "kustomize" | "ksops" | "kustomized" => {
                    plugin.kustomize = Some(KustomizeOptions::default());
                    is_kustomized |= word == "kustomized";
                }
                _ if FILLERS.contains(&word) || is_version(word) => {}
                _ => return None,
            }
        }
        // Beside `kustomize`, the word means `--enable-helm`.
        if plugin.kustomize.is_some() && !is_kustomized {
            plugin.helm = None;
        }
        for PluginVariable { name, value } in &options.env {
            match (name.to_ascii_uppercase().as_str(), &mut plugin.helm) {
                ("HELM_VALUES", Some(helm)) => helm.values = value.clone(),
                ("HELM_ARGS", Some(helm)) => helm.value_files = value_files(value)?,
                (name, _)
                    if plugin.vault && (name.starts_with("AVP_") || name.starts_with("VAULT_")) => {
                }
                _ => return None,
            }
        }
        let says_something = plugin.vault || plugin.kustomize.is_some();
        (says_something && options.parameters.is_empty()).then_some(plugin)
    }

    pub fn of(options: &PluginOptions, declared: &Plugins) -> Option<Self> {
        declared.get(key(options)).cloned().or_else(|| Self::common(options))
    }
}

fn key(options: &PluginOptions) -> &str {
    if options.name.is_empty() { UNNAMED } else { &options.name }
}

/// The files of `-f a.yaml --values b.yaml`; `None` if there is any other argument.
fn value_files(arguments: &At<Text>) -> Option<Vec<At<Text>>> {
    let words: Vec<&str> = arguments.split_whitespace().collect();
    let file = |pair: &[&str]| match pair {
        ["-f" | "--values", path] => Some(At::new((*path).into(), arguments.origin)),
        _ => None,
    };
    words.chunks(2).map(file).collect()
}

/// The finding for a plugin that nothing explains.
pub fn unknown(options: &At<PluginOptions>) -> Diagnostic {
    let message = match options.name.as_str() {
        "" => "drench runs no plugin, and this one has no name to tell what it does".to_owned(),
        name => format!("drench runs no plugin, and cannot tell what `{name}` does here"),
    };
    let name = print::to_string(&Node::string(key(options), options.origin), print::Layout::Review);
    Diagnostic::warning(Rule::UNKNOWN_PLUGIN, options.name.origin.or(options.origin), message)
        .hint(
            "leave the Application to Argo CD with `argocd.keep`; or put on the manifest which of \
             `helm`, `kustomize` and `directory` the plugin amounts to",
        )
        .paste(format!("  argocd:\n    plugins:\n      {}: {{kustomize: {{}}}}\n", name.trim_end()))
}
