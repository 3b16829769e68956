//! CEL rules over objects.
//!
//! The `cel` crate parses and evaluates. It checks no names before a run, counts no steps, and puts
//! values in its errors, so `prepare` rewrites each rule to call the `functions` here.

mod condition;
mod functions;
mod prepare;
mod steps;
mod values;

use cel::common::types::{CelBool, CelString};
use cel::{Context, ExecutionError, IdedExpr, Value};

pub use condition::Condition;
pub use prepare::Names;
pub use steps::MAX_STEPS;

use super::manifest::Resource;
use crate::diagnostic::{Origin, Result, Sources};
use crate::yaml::{At, Node, Text};
use steps::{LAST_READ, STEPS};

pub struct Program {
    expression: IdedExpr,
    text: Text,
}

pub enum Outcome {
    True,
    /// The origin is the field that was read last, which is most often the one at fault.
    False(Origin),
    Failed {
        problem: String,
        hint: &'static str,
    },
    OutOfSteps,
}

impl Program {
    pub fn compile(rule: &At<Text>, names: Names, sources: &Sources) -> Result<Self> {
        Ok(Self { expression: prepare::prepare(rule, names, sources)?, text: rule.value.clone() })
    }

    pub fn run(&self, object: &Resource, environment: &str, vars: &Node) -> Outcome {
        LAST_READ.set(object.name_origin());
        let mut context = Context::with_env(functions::ENVIRONMENT.clone());
        context.add_variable_as_val("object", values::of(&object.root, Some(object.name_origin())));
        context.add_variable_as_val("vars", values::of(vars, None));
        context.add_variable_as_val("env", Box::new(CelString::from(environment)));
        self.decide(&context)
    }

    fn decide(&self, context: &Context) -> Outcome {
        STEPS.set(0);
        match Value::resolve_val(&self.expression, context) {
            // `||` can swallow the error.
            _ if STEPS.get() > MAX_STEPS => Outcome::OutOfSteps,
            Err(error) => self.explain(error),
            Ok(value) => match value.downcast_ref::<CelBool>().map(|value| *value.inner()) {
                Some(true) => Outcome::True,
                Some(false) => Outcome::False(LAST_READ.get()),
                None => Outcome::Failed {
                    problem: format!("the rule gives a value of type {}", value.get_type().name()),
                    hint: "compare it with something, so that it gives true or false",
                },
            },
        }
    }

    /// Describes an error in words that hold no value from the object.
    fn explain(&self, error: ExecutionError) -> Outcome {
        use ExecutionError::*;
        const GUARD: &str =
            "test for it with `has(a.b)` or `'b' in a`, or read it as `a.?b.orValue(…)`";
        const CONVERT: &str = "convert with `int()`, `double()`, `string()` or `quantity()`";
        let (problem, hint) = match error {
            NoSuchKey(key) if self.text.contains(key.as_str()) => {
                (format!("there is no `{key}`"), GUARD)
            }
            NoSuchKey(_) => ("a map lacks the key that the rule looks up".into(), GUARD),
            NoSuchOverload(call) => {
                let name = call.function().trim_matches(['_', '@']);
                (format!("`{name}` does not take ({})", call.argument_types().join(", ")), CONVERT)
            }
            UnexpectedType { got, want } => (format!("expected {want}, found {got}"), CONVERT),
            UnsupportedBinaryOperator(name, a, b) => {
                (format!("`{name}` does not take ({}, {})", a.type_of(), b.type_of()), CONVERT)
            }
            UndeclaredReference(name) if !prepare::is_function(&name) => {
                (format!("there is no `{name}`"), GUARD)
            }
            UndeclaredReference(name) => (
                format!("`{name}` is not called this way"),
                "write a function as `f(x)`, and a method as `x.f()`",
            ),
            FunctionError { function, .. } => {
                (format!("`{function}` cannot use its argument"), "test the argument first")
            }
            IndexOutOfBounds(_) => {
                ("a list lacks the item that the rule reads".into(), "test its `size()` first")
            }
            DivisionByZero(_) | RemainderByZero(_) => {
                ("it divides by zero".into(), "test the divisor first")
            }
            Overflow(..) => ("a number overflows".into(), "convert it with `double()`"),
            _ => ("an operation does not take its operands".into(), CONVERT),
        };
        Outcome::Failed { problem, hint }
    }
}
