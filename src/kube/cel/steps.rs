//! The state of one run of a rule: the steps that it has taken, and the field that it read last.

use std::cell::Cell;

use cel::ExecutionError;

use crate::diagnostic::{Origin, Result};

pub const MAX_STEPS: usize = 1_000_000;

// The crate's functions are plain pointers, with no place for the state of a run.
thread_local! {
    pub static STEPS: Cell<usize> = const { Cell::new(0) };
    pub static LAST_READ: Cell<Origin> = const { Cell::new(Origin::UNKNOWN) };
}

pub fn spend(steps: usize) -> Result<(), ExecutionError> {
    STEPS.set(STEPS.get().saturating_add(steps));
    match STEPS.get() > MAX_STEPS {
        true => Err(ExecutionError::InternalError("out of steps".into())),
        false => Ok(()),
    }
}
