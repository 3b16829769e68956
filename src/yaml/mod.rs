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
#[cfg(any(test, fuzzing))]
mod reference;
mod sensitive;
mod spelling;
mod strict;
mod timestamp;
mod trail;
pub mod typing;

pub use decode::{At, Decoder, Kept, Rules, decode};
pub use json_file::parse_json_file;
pub use map::{Entry, Key, Map};
pub use node::{Document, Kind, MAX_DEPTH, Node, Scalar, Seq, Style, Tag, Text, Value};
pub use number::{Number, split_radix};
pub use parse::{
    only, parse_documents, parse_first, parse_one, parse_saved, parse_unmerged, parse_verbatim,
    scalar_spans,
};
pub use spelling::{Meaning, as_spelled, is_plain_number};
pub use strict::{encrypted_value, refuse_misreadings};
pub use trail::Trail;

#[cfg(any(test, fuzzing))]
pub use reference::reads_as_in_libyaml;
