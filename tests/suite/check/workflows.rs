//! The files in `docs/ci`.
