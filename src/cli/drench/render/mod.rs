//! `drench render`.

mod command;
mod file_events;
mod watch;

pub use command::{Format, Render};

use crate::config::Selection;
use crate::diagnostic::Failure;
use crate::inputs::Files;

impl Render {
    pub fn run(&self, files: &Files) -> Result<u8, Failure> {
        let selection = Selection { shard: self.part.shard, ..self.selection.selection() };
        if self.watch {
            return watch::run(self, &selection, files);
        }
        self.run_once(&selection, files)
    }
}
