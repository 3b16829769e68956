//! `drench diff`.

use clap::Args;

use super::project::{FAILED, Failure};
use crate::inputs::Files;

#[derive(Args)]
pub struct Diff {}

impl Diff {
    pub fn run(self, _: &Files) -> Result<u8, Failure> {
        Ok(FAILED)
    }
}
