//! A safe face for libyaml's parser, and the only `unsafe` code in the package.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as sys;

use super::{Style, Text};

pub enum Event {
    DocumentStart,
    DocumentEnd,
    StreamEnd,
    Alias(Text),
    Scalar { text: Text, style: Style, anchor: Option<Text>, tag: Option<Text> },
    Start { is_map: bool, flow: bool, anchor: Option<Text> },
    End,
}

pub struct SyntaxError {
    pub problem: String,
    pub offset: usize,
    /// What the parser was in the middle of, and where that began.
    pub context: Option<(String, usize)>,
}

pub struct Events<'text> {
    /// A raw allocation, because the parser holds a pointer to itself.
    parser: *mut sys::yaml_parser_t,
    text: PhantomData<&'text str>,
}

impl<'text> Events<'text> {
    pub fn new(text: &'text str) -> Self {
        let parser = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `parser` has room for a parser, which `initialize` fills in; it aborts rather
        // than fail. The input outlives the parser through `'text`.
        unsafe {
            let _ = sys::yaml_parser_initialize(parser);
            sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        }
        Self { parser, text: PhantomData }
    }

    /// The next event, and the bytes of the text that it covers.
    pub fn next(&mut self) -> Result<(Event, Range<usize>), SyntaxError> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialised. A successful parse initialises the event, which is
        // read before it is deleted, once.
        unsafe {
            if sys::yaml_parser_parse(self.parser, raw.as_mut_ptr()).fail {
                return Err(self.error());
            }
            let event = raw.assume_init_ref();
            let span = event.start_mark.index as usize..event.end_mark.index as usize;
            let converted = convert(event);
            sys::yaml_event_delete(raw.as_mut_ptr());
            converted.map_or_else(|| self.next(), |event| Ok((event, span)))
        }
    }

    fn error(&self) -> SyntaxError {
        // SAFETY: the parser is initialised, and its messages are null or static C strings.
        unsafe {
            let parser = &*self.parser;
            let offset = match parser.error {
                sys::YAML_READER_ERROR => parser.problem_offset,
                _ => parser.problem_mark.index,
            };
            SyntaxError {
                problem: c_text(parser.problem.cast()).unwrap_or_default().into(),
                offset: offset as usize,
                context: c_text(parser.context.cast())
                    .map(|context| (context.into(), parser.context_mark.index as usize)),
            }
        }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: the parser is initialised, came from a `Box`, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// # Safety
/// `event` must come from a successful parse and not be deleted yet.
unsafe fn convert(event: &sys::yaml_event_t) -> Option<Event> {
    // SAFETY: each arm reads the member of the union that the event's type selects.
    unsafe {
        Some(match event.type_ {
            sys::YAML_STREAM_START_EVENT => return None,
            sys::YAML_DOCUMENT_START_EVENT => Event::DocumentStart,
            sys::YAML_DOCUMENT_END_EVENT => Event::DocumentEnd,
            sys::YAML_ALIAS_EVENT => Event::Alias(c_text(event.data.alias.anchor)?),
            sys::YAML_SCALAR_EVENT => {
                let scalar = event.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                Event::Scalar {
                    // libyaml copies whole characters of the input and refuses escapes that are
                    // not Unicode scalar values.
                    text: std::str::from_utf8_unchecked(bytes).into(),
                    style: match scalar.style {
                        sys::YAML_SINGLE_QUOTED_SCALAR_STYLE => Style::Single,
                        sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE => Style::Double,
                        sys::YAML_LITERAL_SCALAR_STYLE => Style::Literal,
                        sys::YAML_FOLDED_SCALAR_STYLE => Style::Folded,
                        _ => Style::Plain,
                    },
                    anchor: c_text(scalar.anchor),
                    tag: c_text(scalar.tag),
                }
            }
            sys::YAML_SEQUENCE_START_EVENT => Event::Start {
                is_map: false,
                flow: event.data.sequence_start.style == sys::YAML_FLOW_SEQUENCE_STYLE,
                anchor: c_text(event.data.sequence_start.anchor),
            },
            sys::YAML_MAPPING_START_EVENT => Event::Start {
                is_map: true,
                flow: event.data.mapping_start.style == sys::YAML_FLOW_MAPPING_STYLE,
                anchor: c_text(event.data.mapping_start.anchor),
            },
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Event::End,
            _ => Event::StreamEnd,
        })
    }
}

/// # Safety
/// `text` must be null or point to a C string.
unsafe fn c_text(text: *const u8) -> Option<Text> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into())
}
