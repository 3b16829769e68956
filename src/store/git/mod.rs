//! Git repositories, through the `git` program and with no checkout.

mod commit;
mod objects;
mod program;

pub use commit::Commit;
pub use objects::{Blobs, EntryKind, list_tree};
pub use program::{Git, ObjectFormat};
