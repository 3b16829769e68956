//! What has happened to an object on its way through a build.

use std::sync::Arc;

use crate::diagnostic::Origin;
use crate::yaml::{Node, Text};

/// One use of a variable.
#[derive(Clone, Debug)]
pub struct Substituted {
    /// The string that names it.
    pub site: Origin,
    pub name: Text,
    /// Each value that it was given, weakest first.
    pub values: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct Revision {
    pub before: Node,
    /// The step that followed.
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cause {
    /// The step's name for people, such as "a patch".
    pub what: &'static str,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FormerId {
    pub kind: Text,
    pub name: Text,
    /// This is never empty: an object with no namespace has `default`, or a mark of cluster scope.
    pub namespace: Text,
}

/// What one call of a random function has put into a document.
#[derive(Clone, Debug)]
pub struct SeededValue {
    pub function: Text,
    pub kind: RandomKind,
    pub origin: Origin,
    /// The line of the document's own template that led to the call.
    pub via: Origin,
    /// The runs of letters and digits that differ with another seed. Empty if only order does.
    pub words: Arc<[Text]>,
    /// The call reached another object, which this one has read from.
    pub is_copy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RandomKind {
    Value,
    /// A private key, or a certificate for one.
    Key,
    /// The salt of a hash, which is no secret.
    Salt,
}
