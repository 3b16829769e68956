//! What a helmfile can reach besides files: environment variables, programs and secret stores.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::yaml::Node;

const USE_VARS: &str = "give the manifest a var, and read it as `.Values.NAME`";

/// The environment variable `name`, which `reader` asks for.
pub fn variable(is_pure: bool, reader: &str, name: &str, origin: Origin) -> Result<Option<String>> {
    if is_pure {
        let message =
            format!("`{reader}` reads an environment variable, which a project never does");
        return Err(Diagnostic::error(origin, message).hint(USE_VARS));
    }
    Ok(std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
}

pub fn allow_programs(is_pure: bool, runner: &str, origin: Origin) -> Result<()> {
    const SWITCH: &str = "HELMFILE_DISABLE_INSECURE_FEATURES";
    if is_pure {
        return Err(Diagnostic::error(
            origin,
            format!("{runner} runs a program, which a project never does"),
        )
        .hint(format!("run it yourself and commit what it writes; or {USE_VARS}")));
    }
    if std::env::var(SWITCH).is_ok_and(|value| ["1", "t", "true"].contains(&&*value.to_lowercase()))
    {
        return Err(Diagnostic::error(
            origin,
            format!("{runner} runs a program, and {SWITCH} is set"),
        )
        .hint("unset it, if you trust this helmfile"));
    }
    Ok(())
}

/// Refuses text that holds a URL such as `ref+vault://path`, which helmfile would look up.
pub fn refuse_reference(text: &str, origin: Origin) -> Result<()> {
    let is_url = |rest: &str| {
        let (scheme, address) = rest.split_once(':').unwrap_or_default();
        !scheme.contains('+') && address.starts_with("//")
    };
    if text.split("ref+").skip(1).any(is_url) {
        return Err(Diagnostic::error(
            origin,
            "`ref+` URLs are not supported: rendering never reads a secret store",
        )
        .masked_if(true)
        .hint(
            "write the value here or in a state value; for a secret, point the chart at \
             an existing Secret",
        ));
    }
    Ok(())
}

pub fn refuse_references(node: &Node) -> Result<()> {
    refuse_reference(node.text(), node.origin)?;
    node.children().try_for_each(refuse_references)
}

pub fn refuse_secrets(entries: &[Node]) -> Result<()> {
    entries.first().map_or(Ok(()), |entry| {
        Err(Diagnostic::error(
            entry.origin,
            "`secrets` is not supported: it needs the helm-secrets plugin",
        )
        .masked_if(entry.as_scalar().is_none())
        .hint("keep the secret in a Secret of its own, and point the chart at that"))
    })
}

pub struct Program {
    pub name: String,
    pub args: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub dir: PathBuf,
    pub origin: Origin,
}

impl Program {
    /// Runs the program, and gives its standard output. Its standard error goes to ours.
    pub fn run(&self, input: &[u8]) -> Result<Vec<u8>> {
        let failure = |reason: String| {
            Diagnostic::error(self.origin, format!("`{}` failed: {reason}", self.name))
                .hint("check that it is installed, and works when run from this file's directory")
        };
        let path = if self.name.contains('/') {
            self.dir.join(&self.name)
        } else {
            self.name.clone().into()
        };
        let mut command = Command::new(path);
        command.args(&self.args).envs(self.variables.iter().cloned()).current_dir(&self.dir);
        let output =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().and_then(|mut child| {
                let pipe = child.stdin.take();
                // It may print before it has read everything, and need not read at all.
                std::thread::scope(|scope| {
                    scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(input)));
                    child.wait_with_output()
                })
            });
        match output.map_err(|error| failure(error.to_string()))? {
            output if output.status.success() => Ok(output.stdout),
            output => Err(failure(output.status.to_string())),
        }
    }
}
