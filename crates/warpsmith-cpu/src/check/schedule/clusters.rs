//! Decides what becomes of a cluster in which no thread runs. A block of a kernel without clusters is one by itself.

use std::mem::swap;
use std::ops::Range;

use super::Schedule;
use crate::block::Status;
use crate::check::block::Block;
use crate::check::known::Known;
use crate::check::{Action, Bug, Finding};
use crate::launch::Fault;
use crate::state::{State, Wait};
use crate::tensor::{Phase, WARPGROUP};

impl Schedule<'_> {
    /// Lends the checker the records of the other blocks in the cluster of the block at `at`, or takes them back.
    pub(super) fn switch_neighbours(&mut self, at: usize) {
        let (own, size) = (self.blocks[at].index, self.job.launch.entry.cluster);
        let neighbours = &mut self.checker.borrow_mut().neighbours;
        for block in self.blocks.iter_mut().filter(|block| block.index / size == own / size) {
            State::get().cluster_memory[block.index % size].set(block.shared.as_mut_ptr().cast());
            if block.index != own {
                let (arrays, background) = &mut neighbours[block.index % size];
                swap(&mut block.arrays, arrays);
                swap(&mut block.background, background);
            }
        }
    }

    /// Drops the clusters that have ended, lets those go on whose threads have all met, and fails if one is stuck.
    pub(super) fn settle_clusters(&mut self) -> Result<(), Fault> {
        let size = self.job.launch.entry.cluster;
        if size > 1 {
            self.blocks.sort_by_key(|block| block.index);
        }
        for members in (0..self.blocks.len()).step_by(size).rev().map(|first| first..first + size) {
            let blocks = &mut self.blocks[members.clone()];
            if blocks.iter().all(|block| block.has_ended) {
                blocks.iter().try_for_each(|block| block.background.check_end())?;
                self.spares.extend(self.blocks.drain(members));
            } else if !blocks.iter_mut().try_fold(false, |any, block| block.wake().map(|own| any | own))? {
                self.meet(members)?;
            }
        }
        Ok(())
    }

    /// No thread of these blocks can go on, unless they all wait for their cluster.
    fn meet(&mut self, members: Range<usize>) -> Result<(), Fault> {
        let mut orders = true;
        for parked in self.blocks[members.clone()].iter().flat_map(|block| block.parked.iter().flatten()) {
            match parked.status {
                Status::Waits(Wait::Cluster { orders_memory }) => orders &= orders_memory,
                _ => return Err(explain_standstill(&self.blocks[members])),
            }
        }
        let mut news = Known::default();
        for at in members.clone() {
            if orders && !self.blocks[at].has_ended {
                self.switch(at);
                self.order_block()?;
                news.join(&self.checker.borrow_mut().order.release());
                self.switch(at);
            }
        }
        for block in &mut self.blocks[members] {
            block.clocks.learn(&news);
            block.background.meet_cluster();
            block.parked.iter_mut().flatten().for_each(|parked| parked.status = Status::Ready(0));
        }
        self.fault()
    }
}

/// Blames a barrier whose phase cannot end, or else a warpgroup that lacks a thread, or else the cluster's meeting.
fn explain_standstill(blocks: &[Block]) -> Fault {
    let waiting = blocks.iter().flat_map(|block| {
        block.parked.iter().enumerate().filter_map(move |(thread, parked)| match parked.as_ref()?.status {
            Status::Waits(wait) => Some((block, block.witness(thread), wait)),
            Status::Ready(_) => None,
        })
    });
    let kinds = [Action::Phase, Action::Warpgroup, Action::Cluster];
    let blamed = kinds.iter().find_map(|kind| waiting.clone().find(|(_, own, _)| own.action == *kind));
    let (block, first, wait) = blamed.expect("the block's own barriers never leave it stuck");
    let mut others = waiting.map(|(_, other, _)| other);
    match wait {
        Wait::Phase { barrier, .. } => {
            // SAFETY: the thread has read this barrier there before it began to wait.
            let phase = unsafe { Phase::read(block.shared.as_ptr().cast(), barrier) };
            let bug = Bug::EndlessPhase { arrivals: phase.pending, bytes: phase.bytes };
            let element = block.background.element(&block.arrays, barrier as usize);
            Finding { bug, first, second: others.find(|other| other.site != first.site), element }.into()
        }
        Wait::Warpgroup => {
            let start = first.thread / WARPGROUP * WARPGROUP;
            let stray = block.stray(first.thread, start..block.parked.len().min(start + WARPGROUP));
            let second = stray.map(|thread| block.witness(thread));
            Finding { bug: Bug::Divergence, first, second, element: None }.into()
        }
        _ => {
            let second = others.find(|other| other.action != Action::Cluster);
            Finding { bug: Bug::Divergence, first, second, element: None }.into()
        }
    }
}
