//! Gives one environment the values that another has, by editing the files that set them.
//!
//! Nothing here is trusted to be right: each edited text is parsed again, and the whole project is
//! loaded again, before a file is replaced.

mod draft;
mod edit;
mod keys;
mod page;
mod plan;
mod promotion;
mod reach;
mod spell;
mod verify;
mod view;

pub use draft::lock;
pub use plan::promote;
pub use promotion::Effect;
