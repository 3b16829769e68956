//! Git LFS pointers that were packed into a chart's archive in the place of their files.
//!
//! Many archives hold one for a picture, so only those that a template uses are refused.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bstr::ByteSlice;

use crate::diagnostic::{Diagnostic, Origin, Result, Rule};
use crate::engines::helm::engine::Printed;
use crate::engines::helm::family::Member;
use crate::inputs::is_lfs_pointer;

/// For a file that a template reads.
pub fn refuse_pointer(name: &str, content: &[u8]) -> Result<()> {
    if is_lfs_pointer(content) { Err(refusal(name)) } else { Ok(()) }
}

/// A template can also take a file from `.Files` as from any map, which no method hears of.
pub fn refuse_printed_pointers(top: &Member, printed: &Printed) -> Result<()> {
    for file in top.files().into_iter().filter(|file| is_lfs_pointer(&file.content)) {
        let id = file.content.lines().find(|line| line.starts_with(b"oid ")).unwrap_or_default();
        let encoded = BASE64_STANDARD.encode(&*file.content);
        let shows = |text: &[u8]| text.contains_str(id) || text.contains_str(&encoded);
        if let Some((path, _)) = printed.files.iter().find(|(_, output)| shows(&output.text)) {
            let note = format!("in what `{path}` prints");
            return Err(refusal(&file.name).note(note));
        }
    }
    Ok(())
}

fn refusal(name: &str) -> Diagnostic {
    Diagnostic::error(
        Origin::UNKNOWN,
        format!("the chart's `{name}` is a Git LFS pointer, not the file"),
    )
    .rule(Rule::UNREADABLE_FILE)
    .hint("run `git lfs pull` in the chart's source, and package it again")
}
