//! `drench check`.

use clap::Args;

use super::project::{FAILED, Failure};
use crate::inputs::Files;

#[derive(Args)]
pub struct Check {}

impl Check {
    pub fn run(self, _: &Files) -> Result<u8, Failure> {
        Ok(FAILED)
    }
}
