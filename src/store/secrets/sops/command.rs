//! Runs `sops decrypt`.

use tokio::process::Command;

use super::Keys;
use crate::diagnostic::{Result, error};
use crate::store::secrets::program;

/// Exit codes of `sops`.
const CANNOT_DECRYPT_MAC: i32 = 24;
const CANNOT_DECRYPT_TREE: i32 = 25;
const MAC_MISMATCH: i32 = 51;
const NO_KEY: i32 = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum Mac {
    Verify,
    /// For an object that the render changed. Each value still has a tag of its own.
    Ignore,
}

/// Only the complaint about keys is passed on. The others quote values, or hashes of them.
pub async fn run(input: &[u8], [from, to]: [&str; 2], mac: Mac, keys: &Keys) -> Result<Vec<u8>> {
    let mut sops = Command::new("sops");
    // A `.sops.yaml` above the working directory would change how files are printed.
    sops.args(["--config", if cfg!(windows) { "NUL" } else { "/dev/null" }]);
    sops.args(["decrypt", "--input-type", from, "--output-type", to]);
    sops.args((mac == Mac::Ignore).then_some("--ignore-mac"));
    keys.give_to(&mut sops);
    let output = program::run(&mut sops, Some(input), "sops 3.10 or later").await?;
    let encrypt_again = "restore the file, and make the change with `sops edit`";
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(NO_KEY) => Err(keys.failure(&String::from_utf8_lossy(&output.stderr))),
        Some(MAC_MISMATCH | CANNOT_DECRYPT_MAC) => {
            Err(error("its MAC does not verify, so it was changed after it was encrypted")
                .hint(encrypt_again))
        }
        Some(CANNOT_DECRYPT_TREE) => {
            Err(error("one of its values is damaged, was moved, or was added in the clear")
                .hint(encrypt_again))
        }
        _ => Err(error(format!("`sops` failed ({})", output.status))
            .hint("run `sops decrypt` on the file to see why; it must be version 3.10 or later")),
    }
}
