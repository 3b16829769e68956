//! The four formats. `outline` decides what people are told, and three of the formats lay it out.

mod excerpt;
mod html;
mod json;
mod markdown;
mod outline;
mod phrase;
mod text;

pub use html::html;
pub use json::json;
pub use markdown::markdown;
pub use text::text;

use super::group::Cause;

#[derive(Default)]
pub struct Options {
    /// Folds nothing, and cuts nothing short.
    pub all: bool,
    /// Where the whole diff is.
    pub link: Option<String>,
    /// Where the working directory's files are on the web.
    pub source_url: Option<String>,
}

impl Options {
    fn url_of(&self, cause: &Cause) -> Option<String> {
        let base = self.source_url.as_ref().filter(|_| !cause.file.starts_with('/'))?;
        let (base, file) = (encoded(base.trim_end_matches('/'), URL), encoded(&cause.file, "/"));
        Some(format!("{base}/{file}#L{}", cause.line))
    }
}

/// What may stay in a URL that is written into Markdown.
const URL: &str = "/:?#@!$&*+,;=%";

fn encoded(text: &str, kept: &str) -> String {
    let byte = |b: u8| match char::from(b) {
        c if c.is_ascii_alphanumeric() || "-._~".contains(c) || kept.contains(c) => c.to_string(),
        _ => format!("%{b:02X}"),
    };
    text.bytes().map(byte).collect()
}
