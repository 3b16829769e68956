//! Keeps the `Follower` in step with the render. Without one, all this does nothing more.

use super::{Flow, Frame};
use crate::engines::gotemplate::ast::{Body, Pipeline};
use crate::engines::gotemplate::reads::ReadSet;
use crate::engines::gotemplate::{Context, Result, Value};

impl Context<'_> {
    /// The value of a statement's own pipeline, and what was read for it.
    pub(super) fn statement(
        &mut self,
        frame: &Frame,
        pipeline: &Pipeline,
        dot: &Value,
    ) -> Result<(Value, ReadSet)> {
        let Some(follower) = &mut self.follower else {
            return Ok((self.pipeline(frame, pipeline, dot)?, ReadSet::default()));
        };
        follower.begin_statement();
        let value = self.pipeline(frame, pipeline, dot)?;
        let reads = self.settle(frame, pipeline);
        let size = self.follower.as_ref().map_or(0, |it| size_of_val(it.reads.of(reads)));
        self.spend(size).map_err(|error| frame.place(pipeline.at, error))?;
        Ok((value, reads))
    }

    /// All that the statement has read so far, which its variables take on.
    pub(super) fn settle(&mut self, frame: &Frame, pipeline: &Pipeline) -> ReadSet {
        let Some(follower) = &mut self.follower else { return ReadSet::default() };
        let reads = follower.since(follower.start);
        for slot in pipeline.sets.iter().filter_map(|variable| variable.slot) {
            follower.variables[frame.base + slot as usize] = reads;
        }
        reads
    }

    pub(super) fn dot_reads(&self) -> ReadSet {
        self.follower.as_ref().map_or_else(ReadSet::default, |follower| follower.dot)
    }

    pub(super) fn body_with_dot(
        &mut self,
        frame: &Frame,
        body: &Body,
        dot: &Value,
        reads: ReadSet,
    ) -> Result<Flow> {
        let Some(follower) = &mut self.follower else { return self.body(frame, body, dot) };
        let outer = std::mem::replace(&mut follower.dot, reads);
        let flow = self.body(frame, body, dot);
        self.follower.iter_mut().for_each(|follower| follower.dot = outer);
        flow
    }

    /// A template's `.` and `$` come from what the calling statement has read.
    pub(super) fn enter_template(&mut self, base: usize) -> (usize, ReadSet) {
        let Some(follower) = &mut self.follower else { return Default::default() };
        let outer = (follower.start, follower.dot);
        follower.dot = follower.since(follower.start);
        follower.variables.truncate(base);
        follower.variables.resize(self.variables.len(), follower.dot);
        outer
    }

    pub(super) fn leave_template(&mut self, outer: (usize, ReadSet)) {
        if let Some(follower) = &mut self.follower {
            (follower.start, follower.dot) = outer;
        }
    }

    /// A copy of `.`, or of the variable at `position`.
    pub(super) fn recall(&self, position: Option<usize>, dot: &Value) -> Value {
        let value = position.map_or(dot, |position| &self.variables[position]);
        if let Some(follower) = &self.follower {
            follower.recall(
                position.map_or(follower.dot, |position| follower.variables[position]),
                value,
            );
        }
        value.clone()
    }
}
