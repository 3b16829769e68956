//! The two command lines: flags in, text out. Nothing below this module prints.

#[cfg(feature = "apply")]
pub mod apply;
#[cfg(feature = "render")]
pub mod drench;
mod help;
mod terminal;
