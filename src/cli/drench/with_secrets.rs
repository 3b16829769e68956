//! `drench build --with-secrets`: an artifact with secret values in it, which only a pipe may get.

use crate::config::{Config, Selection};
use crate::diagnostic::{Diagnostic, Origin, Result, listing};
use crate::store::registry::Artifact;
use crate::store::tree::Environment;

const NAMES_SHOWN: usize = 12;

/// Refuses before any value is fetched.
pub fn check(config: &Config, selection: &Selection) -> Result<()> {
    if !is_output_a_pipe() {
        return Err(Diagnostic::error(
            Origin::UNKNOWN,
            "`--with-secrets` writes only to a pipe, never to a terminal or a file",
        )
        .hint(match cfg!(unix) {
            true => "run `drench build --with-secrets | drench-apply apply -`",
            false => "run it on Linux or macOS: PowerShell writes files through pipes too",
        }));
    }
    let names = config.environment_names(selection)?;
    if names.len() > 1 {
        return Err(Diagnostic::error(Origin::UNKNOWN, "`--with-secrets` builds one environment")
            .hint(format!("choose among {} with `-e`", listing(&names, NAMES_SHOWN))));
    }
    Ok(())
}

#[cfg(unix)]
fn is_output_a_pipe() -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;

    let output = std::io::stdout().as_fd().try_clone_to_owned().map(std::fs::File::from);
    let kind = output.and_then(|file| file.metadata()).map(|metadata| metadata.file_type());
    // Some shells and runtimes join programs with a pair of sockets.
    kind.is_ok_and(|kind| kind.is_fifo() || kind.is_socket())
}

#[cfg(not(unix))]
fn is_output_a_pipe() -> bool {
    false
}

pub fn tar(Environment { mut index, files, only, .. }: Environment) -> Vec<u8> {
    if let Some(only) = only {
        // What is left out is not gone, so it must not be pruned, and it still orders the rest.
        index.is_partial = true;
        for manifest in index.manifests.iter_mut().filter(|manifest| !only.contains(&manifest.name))
        {
            manifest.apply.suspend = Some(true);
        }
    }
    index.objects = files.iter().map(|file| file.entry.clone()).collect();
    for (entry, file) in index.objects.iter_mut().zip(&files) {
        entry.sensitive |= entry.kind == "Secret" && file.mac.is_none();
    }
    index.objects.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    let objects = files.iter().map(|file| (file.entry.path.as_str(), file.text.as_bytes()));
    Artifact::tar(&index.to_text(), objects)
}
