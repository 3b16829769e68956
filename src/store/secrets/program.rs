//! Runs `op`, `sops` and `gpg`. Values travel through pipes, never in arguments or files.

use std::io::ErrorKind;
use std::process::{Output, Stdio};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::error;
use crate::diagnostic::{Diagnostic, Result};

/// Long enough to unlock a vault or touch a key, and short enough that `reconcile` carries on.
const TIME_LIMIT: Duration = Duration::from_secs(120);
const MOST_LINES: usize = 30;

/// Dropping the future ends the program. `package` is what to install if it is missing.
pub async fn run(command: &mut Command, input: Option<&[u8]>, package: &str) -> Result<Output> {
    let name = command.as_std().get_program().to_string_lossy().into_owned();
    let failure = |cause: std::io::Error| match cause.kind() {
        ErrorKind::NotFound => {
            error(format!("the program `{name}` is not on PATH")).hint(format!("install {package}"))
        }
        _ => error(format!("cannot run `{name}`: {cause}")).hint(format!("reinstall {package}")),
    };
    // `op` takes a pipe for a list of items to get.
    command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(failure)?;
    let pipe = child.stdin.take();
    let feed = async {
        if let Some((mut pipe, input)) = pipe.zip(input) {
            // A program that stops reading says why in its exit code.
            let _ = pipe.write_all(input).await;
        }
    };
    let finish = async { tokio::join!(feed, child.wait_with_output()).1 };
    let late = |_| {
        error(format!("`{name}` gave no answer in {} seconds", TIME_LIMIT.as_secs()))
            .hint("check that it is not waiting for a passphrase, or for a service that is down")
    };
    tokio::time::timeout(TIME_LIMIT, finish).await.map_err(late)?.map_err(failure)
}

/// Adds the program's own words, for a failure of which they cannot hold a value.
pub fn with_complaint(error: Diagnostic, program: &str, complaint: &str) -> Diagnostic {
    let lines = complaint.lines().map(str::trim_end).filter(|line| !line.is_empty());
    match lines.take(MOST_LINES).collect::<Vec<_>>().join("\n") {
        said if said.is_empty() => error,
        said => error.note(format!("`{program}` said: {said}")),
    }
}
