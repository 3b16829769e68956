//! `drench pull`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::progress::Bar;
use super::project::{Failure, SAME};
use super::render::Format;
use super::terminal;
use crate::render::Progress;
use crate::store::registry::{self, Reference, VerifyKey};

#[derive(Args)]
pub struct Pull {
    /// oci://HOST/REPOSITORY or oci-layout://DIR, then :TAG or @sha256:DIGEST
    reference: String,
    /// The directory to hold the environment
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Refuse an artifact that this cosign key has not signed
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    verify_key: Option<PathBuf>,
    /// Replace the directory's files even if they were edited by hand
    #[arg(long)]
    force: bool,
    /// How to print what was pulled
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    network: registry::Options,
}

impl Pull {
    pub fn run(&self) -> Result<u8, Failure> {
        let reference = Reference::parse(&self.reference)?;
        let key = self.verify_key.as_deref().map(VerifyKey::read).transpose()?;
        let bar = Bar::new();
        let client = bar.client(&self.network)?;
        bar.start("Pulling", 1);
        let (digest, contents) =
            registry::block_on(registry::pull(&client, &reference, key.as_ref()))?;
        bar.start("Writing", 1);
        contents.write_dir(&self.output, self.force)?;
        drop(bar);

        let (name, pinned) = (&contents.index().environment, reference.with_digest(&digest)?);
        terminal::print([match self.format {
            Format::Text => format!("{} {pinned}\n", name.escape_debug()),
            Format::Json => {
                let pulled =
                    json!({"name": name, "reference": pinned.to_string(), "digest": digest});
                format!("{pulled:#}\n")
            }
        }])?;
        Ok(SAME)
    }
}
