//! A YAML tree whose nodes know where they were written, with its parser and printers.

mod advice;
mod decode;
mod events;
mod everyday;
pub mod json;
mod json_file;
pub mod lenient;
mod map;
mod node;
mod number;
mod parse;
pub mod print;
mod sensitive;
mod spelling;
mod strict;
mod timestamp;
mod trail;
pub mod typing;

pub use decode::{At, Decoder, Kept, Rules, decode};
#[cfg(any(test, fuzzing))]
pub use everyday::reads_as_in_libyaml;
pub use json_file::parse_json_file;
pub use map::{Entry, Key, Map};
pub use node::{Kind, Node, Scalar, Seq, Style, Tag, Text, Value};
pub use number::Number;
pub use parse::{
    Document, MAX_DEPTH, only, parse_documents, parse_first, parse_one, parse_saved,
    parse_unmerged, parse_verbatim, scalar_spans,
};
pub use spelling::{Meaning, as_spelled, is_plain_number};
pub use strict::{encrypted_value, refuse_misreadings};
pub use trail::Trail;
