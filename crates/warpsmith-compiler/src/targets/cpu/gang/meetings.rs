//! Barriers and warp operations.
//!
//! A barrier is a cut. So is a warp operation in a gang of one thread, which leaves an offer for the host to answer. A gang
//! that is a warp needs no cut for those: a shuffle moves lanes within a vector, and a ballot is a mask.

use std::collections::HashSet;
use std::mem::offset_of;

use warpsmith_image::cpu::{Offer, Worker, state};

use super::Gang;
use crate::analysis::effects;
use crate::llvm::{Instruction, Type};
use crate::ops::Operation;
use crate::targets::cpu::plan::{Layout, WARP};

impl<'m> Gang<'_, 'm> {
    pub fn is_cut(instruction: Instruction, layout: Layout) -> bool {
        let is_for_block = |own: Operation| ["sync_block", "pause"].contains(&own.name);
        effects::meets(instruction)
            && (!layout.is_warp || Operation::called_by(instruction).is_some_and(is_for_block))
    }

    /// The instructions that can run from the start or from a cut up to the next cuts, added up over those places.
    pub(super) fn region_sizes(&self) -> usize {
        let is_cut = |instruction: &Instruction| Self::is_cut(*instruction, self.layout);
        let cuts = self.function.instructions().filter(is_cut);
        let after = |cut: Instruction<'m>| {
            (cut.block(), 1 + cut.block().instructions().iter().take_while(|i| **i != cut).count())
        };
        let mut sum = 0;
        for start in cuts.map(after).chain([(self.function.blocks()[0], 0)]) {
            let (mut pending, mut seen) = (vec![start], HashSet::new());
            while let Some((block, skipped)) = pending.pop() {
                let rest = &block.instructions()[skipped..];
                let cut = rest.iter().position(is_cut);
                sum += cut.unwrap_or(rest.len());
                let next = block.successors().into_iter().filter(|next| cut.is_none() && seen.insert(*next));
                pending.extend(next.map(|next| (next, 0)));
            }
        }
        sum
    }

    pub(super) fn meet(&mut self, instruction: Instruction<'m>, operation: &Operation) -> String {
        match operation.name {
            "sync_block" => self.cut(state::BARRIER),
            "pause" => self.cut(state::PAUSED),
            "sync_warp" if self.layout.is_warp => {}
            "sync_warp" => self.cut(state::WARP_BARRIER),
            _ if self.layout.is_warp => return self.exchange(instruction, operation.name),
            _ => return self.offer(instruction, operation.name),
        }
        String::new()
    }

    fn cut(&mut self, wait: u32) {
        let ty = self.mask_type();
        let saved = (self.mask != "-1").then(|| self.in_frame("%frame", 4, 4));
        saved.iter().for_each(|saved| self.code.store(&ty, &self.mask, saved));
        let label = self.code.label();
        self.resumptions.push(label.clone());
        effect!(self.code, "ret i32 {}", self.resumptions.len() as u32 * state::PLACE + wait);
        self.begin(&label);
        if let Some(saved) = saved {
            self.mask = self.code.load(&ty, &saved);
        }
    }

    /// The lane that a shuffle reads, on numbers or on vectors of the type `ty`. `last` is the last lane.
    fn source(&mut self, name: &str, [ty, flags]: [&str; 2], [own, operand, last]: [&str; 3]) -> String {
        let (word, is_relative) = match name {
            "shuffle_lane" => return value!(self.code, "and {ty} {operand}, {last}"),
            "shuffle_xor" => ("xor", false),
            "shuffle_up" => ("sub", true),
            _ => ("add", true),
        };
        let lane = value!(self.code, "{word} {ty} {own}, {operand}");
        if !is_relative {
            return value!(self.code, "and {ty} {lane}, {last}");
        }
        let exists = value!(self.code, "icmp ule {ty} {lane}, {last}");
        value!(self.code, "select {flags} {exists}, {ty} {lane}, {ty} {own}")
    }

    /// The address of a field of this thread's offer.
    fn offer_field(&mut self, offset: usize) -> String {
        let at = value!(self.code, "getelementptr i8, ptr %worker, i64 {}", offset_of!(Worker, offers));
        let offers = value!(self.code, "load ptr, ptr {at}");
        value!(
            self.code,
            "getelementptr [{} x i8], ptr {offers}, i32 %first, i32 {offset}",
            size_of::<Offer>()
        )
    }

    fn offer(&mut self, instruction: Instruction<'m>, name: &str) -> String {
        let operands = instruction.operands();
        let mut word = self.base(operands[0]);
        let wait = match name {
            "ballot" => {
                word = value!(self.code, "zext i1 {word} to i32");
                state::BALLOT
            }
            "match_word" => state::MATCH,
            _ => {
                let (own, operand) = (value!(self.code, "urem i32 %first, {WARP}"), self.base(operands[1]));
                let lane = self.source(name, ["i32", "i1"], [&own, &operand, &(WARP - 1).to_string()]);
                let at = self.offer_field(offset_of!(Offer, lane));
                effect!(self.code, "store i32 {lane}, ptr {at}");
                state::SHUFFLE
            }
        };
        let at = self.offer_field(offset_of!(Offer, word));
        effect!(self.code, "store i32 {word}, ptr {at}");
        self.cut(wait);
        let at = self.offer_field(offset_of!(Offer, answer));
        let answer = value!(self.code, "load i64, ptr {at}");
        if wait == state::SHUFFLE { value!(self.code, "trunc i64 {answer} to i32") } else { answer }
    }

    fn exchange(&mut self, instruction: Instruction<'m>, name: &str) -> String {
        let (operands, wide, flags) = (instruction.operands(), self.vector_of("i32"), self.vector_of("i1"));
        if name == "ballot" {
            let lanes = self.lanes_where(operands[0]);
            return value!(self.code, "zext i32 {lanes} to i64");
        }
        // A lane that has ended gives some fixed word, as on a GPU.
        let words = self.vector(operands[0]);
        let words = value!(self.code, "freeze {wide} {words}");
        if name == "match_word" {
            return self.for_each_lane(instruction, |gang| {
                let own = gang.one(operands[0]);
                let own = gang.splat("i32", &own);
                let same = value!(gang.code, "icmp eq {wide} {words}, {own}");
                let lanes = gang.mask_of(&same);
                value!(gang.code, "zext i32 {lanes} to i64")
            });
        }
        let last = u64::from(WARP - 1);
        if let Some(operand) = operands[1].as_number() {
            let source = |own: u64| match name {
                "shuffle_xor" => (own ^ operand) & last,
                "shuffle_up" => own.checked_sub(operand).unwrap_or(own),
                _ => Some(own + operand).filter(|lane| *lane <= last).unwrap_or(own),
            };
            return match name {
                "shuffle_lane" => value!(self.code, "extractelement {wide} {words}, i32 {}", operand & last),
                _ => value!(
                    self.code,
                    "shufflevector {wide} {words}, {wide} poison, {}",
                    self.numbers("i32", (0..=last).map(source))
                ),
            };
        }
        let own = value!(self.code, "add {}, zeroinitializer", self.numbers("i32", 0..=last));
        let (operand, copy) = (self.vector(operands[1]), self.scratch(1));
        let lanes = self.source(name, [&wide, &flags], [&own, &operand, &format!("splat (i32 {last})")]);
        effect!(self.code, "store {wide} {words}, ptr {copy}, align 64");
        let addresses = value!(self.code, "getelementptr i32, ptr {copy}, {wide} {lanes}");
        self.gather(Type::i32(), "ptr", &addresses, 4)
    }
}
