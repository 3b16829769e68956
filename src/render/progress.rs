//! How far a long task has come.

pub trait Progress: Sync {
    fn start(&self, task: &'static str, total: usize);
    fn advance(&self, done: usize);
}

/// The unit type shows no progress.
impl Progress for () {
    fn start(&self, _: &'static str, _: usize) {}

    fn advance(&self, _: usize) {}
}
