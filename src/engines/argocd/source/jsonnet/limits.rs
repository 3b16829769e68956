//! The evaluator bounds only its stack. So each function and each loop is made to count a step, and
//! the functions that make a value of any size are made to check it.

use std::sync::Arc;

use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::interner::StrInterner;
use rsjsonnet_lang::lexer::Lexer;
use rsjsonnet_lang::span::SpanManager;
use rsjsonnet_lang::token::{STokenKind as Symbol, TokenKind};

use crate::diagnostic::{Source, Sources, Span};

/// The name of the native function that counts.
pub const STEP: &str = "step";
pub const MAX_STEPS: u64 = if cfg!(test) { 1_000 } else { 10_000_000 };

const COUNT: &str = " assert drench_step(); ";
pub const PRELUDE: &str = "local drench_std = std, drench_step = std.native('step'), \
    drench_fits(size) = size <= 1e6 || error 'the result would have over a million items'; \
    local std = drench_std + { \
    range(from, to):: assert drench_fits(to - from); drench_std.range(from, to), \
    makeArray(sz, func):: assert drench_fits(sz); drench_std.makeArray(sz, func), \
    repeat(what, count):: assert drench_fits(drench_std.length(what) * count); \
    drench_std.repeat(what, count) }; ";

/// The text with its checks. Its origins lead to the lines as they were written.
pub fn counted(source: &Source, sources: &Sources) -> Arc<Source> {
    let (mut text, mut spans) = (String::new(), Vec::new());
    let starts: Vec<usize> = [0].into_iter().chain(bodies(&source.text)).collect();
    let ends = starts.iter().copied().skip(1).chain([source.text.len()]);
    for (start, end) in starts.iter().copied().zip(ends) {
        let check = if start == 0 { PRELUDE } else { COUNT };
        for (part, verbatim) in [(check, false), (&source.text[start..end], true)] {
            spans.push(Span { start: text.len() as u32, origin: source.origin(start), verbatim });
            text.push_str(part);
        }
    }
    sources.add_mapped(text, spans)
}

/// Where the body of each function starts, and the list of each `for`. A text that does not lex has
/// none, and fails when it is loaded.
fn bodies(text: &str) -> Vec<usize> {
    let (arena, names, mut spans) = (Arena::new(), StrInterner::new(), SpanManager::new());
    let (context, _) = spans.insert_source_context(text.len());
    let lexer = Lexer::new(&arena, &arena, &names, &mut spans, context, text.as_bytes());
    let tokens = lexer.lex_to_eof(false).unwrap_or_default();
    let symbol = |at: usize| match tokens.get(at)?.kind {
        TokenKind::Simple(symbol) => Some(symbol),
        _ => None,
    };
    let is_colon = |at| {
        matches!(symbol(at), Some(Symbol::Colon | Symbol::ColonColon | Symbol::ColonColonColon))
    };
    // For each open parenthesis, this says whether `function` is before it.
    let (mut open, mut starts) = (Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let before = |count: usize| symbol(at.checked_sub(count)?);
        let follows_parameters = before(1) == Some(Symbol::RightParen);
        let starts_body = match symbol(at) {
            Some(Symbol::LeftParen) => {
                open.push(before(1) == Some(Symbol::Function));
                false
            }
            Some(Symbol::RightParen) => open.pop() == Some(true),
            Some(Symbol::In) => before(2) == Some(Symbol::For),
            Some(Symbol::Eq) => follows_parameters,
            // The colon may be one of a slice, which need have no expression after it.
            _ if is_colon(at) => {
                follows_parameters
                    && !is_colon(at + 1)
                    && symbol(at + 1) != Some(Symbol::RightBracket)
            }
            _ => false,
        };
        starts.extend(starts_body.then(|| spans.get_span(token.span).2));
    }
    starts
}
