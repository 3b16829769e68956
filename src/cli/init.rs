//! `drench init`.

use clap::Args;

use super::project::{FAILED, Failure};
use crate::inputs::Files;

#[derive(Args)]
pub struct Init {}

impl Init {
    pub fn run(self, _: &Files) -> Result<u8, Failure> {
        Ok(FAILED)
    }
}
