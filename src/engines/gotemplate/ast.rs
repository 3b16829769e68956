//! Parsed templates. They never change, so all renders on all threads share them.

use std::ops::Range;
use std::sync::Arc;

use ecow::EcoString;

use super::{Function, Str};
use crate::diagnostic::Source;

/// A byte offset in the template's text.
pub type At = u32;
/// A variable's place in its frame. `$` is the first.
pub type Slot = u32;

/// A file's own text, and the templates that it defines.
pub struct Template {
    pub(super) main: Tree,
    pub(super) defines: Vec<(Str, Tree)>,
}

#[derive(Clone)]
pub enum Text {
    File(Arc<Source>),
    /// A string given to `tpl`, which has no place in any file.
    Inline(Str),
}

impl Text {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::File(source) => source.text.as_bytes(),
            Self::Inline(text) => text,
        }
    }
}

pub struct Tree {
    pub text: Text,
    pub start: At,
    pub body: Body,
    pub slots: Slot,
    /// How deeply its blocks and parentheses nest.
    pub nesting: usize,
}

impl Tree {
    /// A blank template does not replace another of its name.
    pub fn is_blank(&self) -> bool {
        self.body.iter().all(|statement| match statement {
            Statement::Text(range) => {
                let text = &self.text.bytes()[range.start as usize..range.end as usize];
                text.trim_ascii().is_empty()
            }
            _ => false,
        })
    }
}

pub type Body = Box<[Statement]>;

pub enum Statement {
    Text(Range<At>),
    /// Prints its value, unless it sets a variable.
    Action(Pipeline),
    /// `if` or `with`, with each `else if` or `else with` as a further branch.
    Choice {
        sets_dot: bool,
        branches: Box<[(Pipeline, Body)]>,
        otherwise: Body,
    },
    Range(Box<Loop>),
    Template {
        at: At,
        name: Str,
        dot: Option<Box<Pipeline>>,
    },
    Break,
    Continue,
}

pub struct Loop {
    pub over: Pipeline,
    pub body: Body,
    pub otherwise: Body,
}

pub struct Pipeline {
    pub at: At,
    pub sets: Box<[Variable]>,
    pub commands: Box<[Command]>,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub at: At,
    /// This is `None` for a name that Go's parser accepts, although it has no value when the
    /// template runs.
    pub slot: Option<Slot>,
}

pub struct Command {
    pub head: Operand,
    pub args: Box<[Operand]>,
}

pub struct Operand {
    pub at: At,
    pub term: Term,
    /// The `.a.b` after the term.
    pub fields: Box<[EcoString]>,
}

pub enum Term {
    Dot,
    Nil,
    Bool(bool),
    Number(Number),
    Str(Str),
    Variable(Option<Slot>),
    Function(Box<Named>),
    /// `and` stops at the first false argument, `or` at the first true one.
    StopAt(bool),
    Group(Box<Pipeline>),
}

pub struct Named {
    pub name: EcoString,
    pub function: Function,
}

/// A constant has no type until it is used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    /// Past the range of `int`, and so of use only as a float.
    Huge(u64),
    Float(f64),
}
