//! A home for `gpg`, which takes private keys only from files.

use std::path::Path;
#[cfg(unix)]
use std::process::Stdio;

use tempfile::TempDir;
#[cfg(unix)]
use tokio::process::{Child, Command};

use crate::diagnostic::Result;
use crate::store::secrets::error;

/// A private directory that never outlives this process. `gpg-agent` ends when it is removed.
pub struct Keyring {
    dir: TempDir,
    #[cfg(unix)]
    _sweeper: Child,
}

impl Keyring {
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let dir = builder.prefix("drench-gpg").tempdir().map_err(|cause| {
            error(format!("cannot make a directory for the OpenPGP keys: {cause}"))
                .hint("point TMPDIR at a writable directory, in memory if you can")
        })?;
        Ok(Self {
            #[cfg(unix)]
            _sweeper: sweeper(dir.path())?,
            dir,
        })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

/// A signal runs no destructor, but it does close this shell's input. In a process group of its
/// own, the shell is spared by Ctrl-C.
#[cfg(unix)]
fn sweeper(dir: &Path) -> Result<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"trap '' HUP INT TERM; read -r _; command -p rm -rf -- "$0""#]).arg(dir);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    shell.spawn().map_err(|cause| {
        error(format!("cannot run `/bin/sh`, which removes the OpenPGP keys afterwards: {cause}"))
            .hint("install a shell, or use age keys")
    })
}
