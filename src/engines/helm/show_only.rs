//! `--show-only`, which cuts the finished output up again and goes by its `# Source:` lines.

use bstr::ByteSlice;

use super::document::split;
use super::glob::{Dialect, Glob};
use crate::diagnostic::{self, Result, closest};

/// The pieces to print: for each pattern in turn, the documents of `output` that it matches.
pub fn show_only<'a>(output: &'a [u8], patterns: &[String]) -> Result<Vec<&'a [u8]>> {
    let with_path = |text: &'a [u8]| {
        let line = text.split_once_str("# Source: ")?.1.lines().next()?;
        Some((line.split_once_str("/")?.1.to_str().ok()?, text))
    };
    let documents: Vec<_> =
        split(output).into_iter().filter_map(|range| with_path(&output[range])).collect();
    let mut pieces = Vec::new();
    for pattern in patterns {
        let (glob, before) = (Glob::new(pattern, Dialect::Path), pieces.len());
        for (path, text) in &documents {
            if glob.as_ref().is_some_and(|glob| glob.matches(path)) {
                pieces.extend([b"---\n", *text, b"\n"]);
            }
        }
        if pieces.len() == before {
            let hint = match closest(pattern, documents.iter().map(|document| document.0)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "give the path in the chart, such as `templates/service.yaml`, of a \
                     template that prints something"
                    .to_owned(),
            };
            return Err(diagnostic::error(format!("no document comes from `{pattern}`")).hint(hint));
        }
    }
    Ok(pieces)
}
