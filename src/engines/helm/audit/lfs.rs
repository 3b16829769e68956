//! Git LFS pointers that were packed into a chart's archive in the place of their files.
//!
//! Many archives hold one for a picture, so only those that a template uses are refused.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bstr::ByteSlice;

use crate::diagnostic::Result;
use crate::engines::helm::engine::Printed;
use crate::engines::helm::objects::pointer_error;
use crate::engines::helm::subcharts::ChartInstance;
use crate::inputs::is_lfs_pointer;

/// A template can also take a file from `.Files` as from any map, which no method hears of.
pub fn refuse_printed_pointers(top: &ChartInstance, printed: &Printed) -> Result<()> {
    for file in top.files().into_iter().filter(|file| is_lfs_pointer(&file.content)) {
        let id = file.content.lines().find(|line| line.starts_with(b"oid ")).unwrap_or_default();
        let encoded = BASE64_STANDARD.encode(&*file.content);
        let shows = |text: &[u8]| text.contains_str(id) || text.contains_str(&encoded);
        if let Some((path, _)) = printed.files.iter().find(|(_, output)| shows(&output.text)) {
            let note = format!("in what `{path}` prints");
            return Err(pointer_error(&file.name).note(note));
        }
    }
    Ok(())
}
