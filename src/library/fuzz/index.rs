//! An index that is read can be written, reads back the same, and is refused if cut short.

use super::accepted;
use crate::diagnostic::Sources;
use crate::inputs::conflict_sides;
use crate::inputs::has_conflict_markers;
use crate::store::index::{Index, is_object_path};

/// `text` is an index, perhaps with git's conflict markers.
pub fn index(text: &str) {
    if has_conflict_markers(text) {
        conflict_sides(text).iter().for_each(|side| round_trip(side));
    }
    round_trip(text);
}

fn round_trip(text: &str) {
    let Some(index) = parse(text) else { return };
    assert!(index.objects.iter().all(|entry| is_object_path(&entry.path)));
    let written = index.to_text();
    assert!(!has_conflict_markers(&written), "{written:?}");
    assert_eq!(parse(&written), Some(index), "{written:?}");
    let cut = written.floor_char_boundary(text.len() % (written.len() - 1));
    assert_eq!(parse(&written[..cut]), None, "{:?}", &written[..cut]);
}

fn parse(text: &str) -> Option<Index> {
    let sources = Sources::default();
    let source = sources.add_file("drench.index".into(), text.into());
    accepted(Index::check_format(&source).and_then(|()| Index::parse(&source)), &sources)
}
