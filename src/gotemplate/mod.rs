//! Go's `text/template`, with Go's `fmt` and the Sprig functions.

mod context;
mod error;
pub mod fmt;
mod function;
pub mod sprig;
mod text;
mod types;
mod value;

pub use context::{Context, Host};
pub use error::{Error, Result};
pub use function::{Function, Param};
pub use text::{MAX_TEXT, Str};
pub use types::{Kind, Object, Type};
pub use value::{Dict, Entries, List, MAX_DEPTH, Value, deeper};
