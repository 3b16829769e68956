//! The commands that change a project's sources.

pub mod init;
pub mod promote;
pub mod vendor;
