//! Words for the evaluator's errors, which come as data.

use std::fmt::Debug;

use rsjsonnet_lang::lexer::LexError as Lex;
use rsjsonnet_lang::parser::ParseError;
use rsjsonnet_lang::program::{
    AnalyzeError as Analyze, EvalError, EvalErrorKind as Eval, EvalStackTraceItem as Frame,
    LoadError,
};
use rsjsonnet_lang::span::SpanId;

use crate::diagnostic::{Diagnostic, Origin};

/// The name of an error's variant, in words. Its fields may hold values, and are not shown.
fn words(error: &impl Debug) -> String {
    let name = format!("{error:?}");
    let letters = name.chars().take_while(char::is_ascii_alphanumeric);
    let spaced = letters.flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c]));
    format!("Jsonnet fails:{}", spaced.collect::<String>().to_lowercase())
}

pub fn of_loading(error: &LoadError) -> (SpanId, String) {
    match error {
        LoadError::Parse(ParseError::Expected { span, .. }) => {
            (*span, "Jsonnet does not expect this here".into())
        }
        LoadError::Lex(
            error @ (Lex::InvalidChar { span, .. }
            | Lex::InvalidUtf8 { span, .. }
            | Lex::UnfinishedMultilineComment { span }
            | Lex::LeadingZeroInNumber { span }
            | Lex::MissingFracDigits { span }
            | Lex::MissingExpDigits { span }
            | Lex::MissingDigitAfterUnderscore { span }
            | Lex::ExpOverflow { span }
            | Lex::InvalidEscapeInString { span, .. }
            | Lex::IncompleteUnicodeEscape { span }
            | Lex::InvalidUtf16EscapeSequence { span, .. }
            | Lex::UnfinishedString { span }
            | Lex::MissingLineBreakAfterTextBlockStart { span }
            | Lex::MissingWhitespaceTextBlockStart { span }
            | Lex::InvalidTextBlockTermination { span }),
        ) => (*span, words(error)),
        LoadError::Analyze(
            error @ (Analyze::UnknownVariable { span, .. }
            | Analyze::SelfOutsideObject { self_span: span }
            | Analyze::SuperOutsideObject { super_span: span }
            | Analyze::DollarOutsideObject { dollar_span: span }
            | Analyze::RepeatedLocalName { repeated_span: span, .. }
            | Analyze::RepeatedFieldName { repeated_span: span, .. }
            | Analyze::RepeatedParamName { repeated_span: span, .. }
            | Analyze::PositionalArgAfterNamed { arg_span: span }
            | Analyze::TextBlockAsImportPath { span }
            | Analyze::ComputedImportPath { span }),
        ) => (*span, words(error)),
    }
}

/// The places that led to the error, the nearest first, and the error with no place.
pub fn of_evaluation(EvalError { stack_trace, kind }: EvalError) -> (Vec<SpanId>, Diagnostic) {
    let correct = "correct the Jsonnet here";
    let (own, message, hint) = match &kind {
        Eval::ExplicitError { span, message }
        | Eval::AssertFailed { span, message: Some(message) } => {
            (Some(*span), format!("Jsonnet fails: {message}"), correct)
        }
        Eval::Other { span, message } => (*span, format!("Jsonnet fails: {message}"), correct),
        Eval::UnknownObjectField { span, field_name } => {
            (Some(*span), format!("the object has no field `{field_name}`"), correct)
        }
        Eval::UnknownExtVar { name } => {
            let message = format!("the external variable `{name}` is not set");
            (None, message, "list it under `directory.jsonnet.extVars`")
        }
        Eval::CallParamNotBound { span, param_name } => {
            let hint = "pass it; for a whole file, list it under `directory.jsonnet.tlas`";
            (*span, format!("the parameter `{param_name}` has no value"), hint)
        }
        Eval::UnknownCallParam { span, param_name } => {
            (*span, format!("the function has no parameter `{param_name}`"), "do not pass it")
        }
        Eval::InvalidBinaryOpTypes { span, .. }
        | Eval::CalleeIsNotFunction { span, .. }
        | Eval::DivByZero { span } => (*span, words(&kind), correct),
        Eval::AssertFailed { span, .. }
        | Eval::CondIsNotBool { span, .. }
        | Eval::FieldOfNonObject { span }
        | Eval::InvalidIndexedType { span, .. }
        | Eval::NumericIndexOutOfRange { span, .. } => (Some(*span), words(&kind), correct),
        _ => (None, words(&kind), correct),
    };
    let place = |frame: &Frame| match frame {
        Frame::Expr { span } | Frame::Variable { span, .. } | Frame::Import { span } => Some(*span),
        Frame::Call { span, .. }
        | Frame::ArrayItem { span, .. }
        | Frame::ObjectField { span, .. } => *span,
        _ => None,
    };
    let spans = own.into_iter().chain(stack_trace.iter().rev().filter_map(place)).collect();
    (spans, Diagnostic::error(Origin::UNKNOWN, message).hint(hint))
}
