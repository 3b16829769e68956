//! `drench explain`.

use clap::Args;

use super::project::{FAILED, Failure};
use crate::inputs::Files;

#[derive(Args)]
pub struct Explain {}

impl Explain {
    pub fn run(self, _: &Files) -> Result<u8, Failure> {
        Ok(FAILED)
    }
}
