//! A block whose threads wait, and whether they wait for the same thing.

use std::ops::Range;

use super::order::Clocks;
use super::shadow::Shadow;
use super::tensor::Background;
use super::{Action, Bug, Finding, Witness};
use crate::block::Status;
use crate::launch::{Fault, Line};
use crate::stack::Fiber;
use crate::state::{Site, Wait};
use crate::tensor::{self, WARPGROUP};
use warpsmith_device::__private::WarpOperation;

/// A thread that has started and has not ended.
pub(super) struct Parked {
    pub fiber: Fiber,
    pub status: Status,
    /// Where it waits for its block or its warp.
    pub site: Site,
}

/// A block that has started, and whose cluster has not ended. While it runs, the checker holds its last three fields.
pub(super) struct Block {
    pub index: usize,
    /// By thread, and empty until a thread waits.
    pub parked: Vec<Option<Parked>>,
    pub parked_count: usize,
    pub has_started: bool,
    pub has_ended: bool,
    /// Whether it has waited at the grid's barrier, and so has stacks of its own.
    pub has_been_aside: bool,
    /// Whether a thread has given up its turn in this pass.
    pub has_paused: bool,
    pub shared: Vec<Line>,
    pub clocks: Clocks,
    pub arrays: Vec<Shadow>,
    pub background: Background,
}

impl Block {
    /// The operation that the whole warp is in, if it is in one and no lane can still run.
    pub fn warp_operation(&self, lanes: Range<usize>) -> Result<Option<WarpOperation>, Fault> {
        let mut found = None;
        for (thread, parked) in lanes.clone().zip(&self.parked[lanes.clone()]) {
            match parked.as_ref().map(|parked| parked.status) {
                Some(Status::Waits(Wait::Turn | Wait::Phase { .. })) => return Ok(None),
                Some(Status::Waits(Wait::Warp { operation, .. })) => {
                    found = found.or(Some((thread, operation)))
                }
                _ => {}
            }
        }
        let Some((first, operation)) = found else { return Ok(None) };
        let Some(other) = self.stray(first, lanes) else { return Ok(Some(operation)) };
        let bug = match self.witness(other).action {
            Action::Barrier | Action::GridBarrier => Bug::Deadlock,
            _ => Bug::Divergence,
        };
        Err(self.finding(bug, first, other))
    }

    /// Whether a thread waits at a `Barrier`, for its warpgroup or for its cluster.
    pub fn waits_in_tensor(&self) -> bool {
        self.parked.iter().flatten().any(|parked| {
            matches!(
                parked.status,
                Status::Waits(Wait::Phase { .. } | Wait::Warpgroup | Wait::Cluster { .. })
            )
        })
    }

    /// Like [`tensor::wake`], but it fails if the threads of a warpgroup have come to different products.
    pub fn wake(&mut self) -> Result<bool, Fault> {
        for first in (0..self.parked.len() / WARPGROUP).map(|group| group * WARPGROUP) {
            let group = first..first + WARPGROUP;
            if group.clone().all(|thread| self.witness(thread).action == Action::Warpgroup)
                && let Some(other) = self.stray(first, group)
            {
                return Err(self.finding(Bug::Divergence, first, other));
            }
        }
        // SAFETY: these are the block's own threads and memory.
        Ok(unsafe {
            tensor::wake(&mut self.parked, self.shared.as_ptr().cast(), |parked| &mut parked.status)
        })
    }

    /// The first of `threads` that does not wait where `model` does, and for the same.
    pub fn stray(&self, model: usize, mut threads: Range<usize>) -> Option<usize> {
        let operation = |parked: &Parked| match parked.status {
            Status::Waits(Wait::Warp { operation, .. }) => Some(operation),
            _ => None,
        };
        let model = self.parked[model].as_ref()?;
        let is_with_model = |parked: &Parked| {
            (std::ptr::eq(parked.site, model.site) || parked.site == model.site)
                && operation(parked) == operation(model)
        };
        threads.find(|&thread| !self.parked[thread].as_ref().is_some_and(is_with_model))
    }

    /// A thread that has ended, or waits for others.
    pub fn witness(&self, thread: usize) -> Witness {
        let parked = self.parked[thread].as_ref();
        let action = match parked.map(|parked| parked.status) {
            None => Action::End,
            Some(Status::Waits(Wait::Barrier)) => Action::Barrier,
            Some(Status::Waits(Wait::Grid)) => Action::GridBarrier,
            Some(Status::Waits(Wait::Phase { .. })) => Action::Phase,
            Some(Status::Waits(Wait::Warpgroup)) => Action::Warpgroup,
            Some(Status::Waits(Wait::Cluster { .. })) => Action::Cluster,
            Some(_) => Action::WarpOperation,
        };
        Witness { block: self.index, thread, action, site: parked.map(|parked| parked.site) }
    }

    pub fn finding(&self, bug: Bug, first: usize, second: usize) -> Fault {
        Finding { bug, first: self.witness(first), second: Some(self.witness(second)), element: None }.into()
    }
}
