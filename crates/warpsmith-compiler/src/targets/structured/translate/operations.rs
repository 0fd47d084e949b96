//! Calls: of the [operations](crate::ops), of LLVM's own functions, and of the report of a panic.

use warpsmith_image::shaders::{FIRST_BLOCK, Feature, GRID_WIDTH, WARP_SIZE};

use super::super::form::{Input, Op, Order, Place, Scope, Statement, Ty, Update, Val};
use super::Translator;
use crate::llvm::{Function, Instruction, Value};
use crate::ops::Operation;
use crate::passes::unroll;
use crate::{HOST_CODE, HOST_CODE_FIX};

impl<'m> Translator<'_, 'm> {
    pub(super) fn call(&self, call: Instruction<'m>) -> Vec<Val> {
        let (mut operands, ty) = (call.operands(), call.ty());
        operands.pop();
        let Some(callee) = call.callee() else {
            let why =
                if call.is_assembly() { "it has inline assembly" } else { "it calls through a pointer" };
            return if call.is_empty_assembly() { Vec::new() } else { self.refuse(why.into(), ty) };
        };
        let name = callee.name();
        let intrinsic = name.strip_prefix("llvm.").map(|own| (own, own.split('.').next().unwrap_or(own)));
        match (Operation::of(callee), intrinsic) {
            (Some(operation), _) => {
                return self.operation(&operation, &operands).unwrap_or_else(|| self.undefined(callee, call));
            }
            _ if call.is_hint() || name == unroll::MARKER => {}
            (_, Some((_, "trap" | "sideeffect" | "donothing" | "prefetch"))) => {}
            (_, Some((_, kind @ ("memset" | "memcpy" | "memmove")))) => self.transfer(kind, call),
            (_, Some((whole, _))) if whole.starts_with("masked.load") => return self.load_with_gaps(call),
            (_, Some((whole, _))) if whole.starts_with("masked.store") => self.store_with_gaps(call),
            (_, Some((_, "ptrmask"))) => {
                let pointer = self.get(operands[0])[0];
                return vec![self.b.and(pointer, self.b.convert(self.get(operands[1])[0], pointer.ty()))];
            }
            (_, Some((whole, _))) => return self.intrinsic(whole, ty, &operands),
            _ if callee.is_declaration() || !name.starts_with(crate::passes::panics::REPORT) => {
                return self.undefined(callee, call);
            }
            _ => self.report(callee, &operands),
        }
        Vec::new()
    }

    fn undefined(&self, callee: Function, call: Instruction) -> Vec<Val> {
        let why = match callee.name().strip_prefix(HOST_CODE) {
            Some(reason) => format!("it calls a function that no GPU can run. {reason}. {HOST_CODE_FIX}"),
            None => format!("it calls `{}`", callee.demangled()),
        };
        self.refuse(why, call.ty())
    }

    /// The report stays a function. Its parameters are single numbers, and it reads only constants through its pointers.
    fn report(&self, report: Function<'m>, operands: &[Value<'m>]) {
        let arguments = Vec::from_iter(operands.iter().flat_map(|own| self.wide(*own)));
        self.b.call(&report.name(), &arguments, |parameters| {
            let own = Translator::new(self.context, report);
            own.leaves.borrow_mut().extend(
                parameters.iter().enumerate().map(|(index, own)| (report.parameter(index), vec![*own])),
            );
            own.body(report);
            None
        });
    }

    fn block_dim(&self, axis: usize) -> Val {
        self.context.block.map_or_else(|| self.input(Input::BlockDim(axis)), |sides| sides[axis].into())
    }

    fn thread_idx(&self, axis: usize) -> Val {
        let b = self.b;
        let product = |axes: std::ops::Range<usize>| {
            axes.fold(Val::from(1), |all, own| b.multiply(all, self.block_dim(own)))
        };
        let whole = b.op(Op::Divide, Ty::U32, &[self.input(Input::Thread), product(0..axis)]);
        // The sides are constants to the driver, which then drops the remainder of the outermost one.
        b.select(
            b.equal(product(axis + 1..3), 1),
            whole,
            b.op(Op::Remainder, Ty::U32, &[whole, self.block_dim(axis)]),
        )
    }

    fn ballot(&self, is_true: Val) -> Val {
        self.b.require(Feature::Warps);
        self.b.op(Op::Ballot, Ty::U32, &[is_true])
    }

    fn operation(&self, operation: &Operation, operands: &[Value<'m>]) -> Option<Vec<Val>> {
        let (b, operand) = (self.b, |place: usize| self.get(operands[place])[0]);
        Some(vec![match (operation.name, operation.axis()) {
            ("thread_idx", Some(axis)) => self.thread_idx(axis),
            ("block_dim", Some(axis)) => self.block_dim(axis),
            ("block_idx", Some(0)) => {
                b.add(self.input(Input::Block(0)), self.input(Input::Argument(FIRST_BLOCK)))
            }
            ("block_idx", Some(axis)) => self.input(Input::Block(axis)),
            ("grid_dim", Some(0)) => self.input(Input::Argument(GRID_WIDTH)),
            ("grid_dim", Some(axis)) => self.input(Input::GridDim(axis)),
            ("lane_idx", _) => b.and(self.input(Input::Thread), WARP_SIZE - 1),
            ("usual", _) => operand(0),
            ("atomic", _) => return Some(self.atomic(&operation.variant, operands)),
            ("take_claim", _) => {
                self.atomic_at(Place::Global(operand(0)), Update::Swap, 1.into(), Order::RELAXED)
            }
            ("ballot", _) => b.convert(self.ballot(operand(0)), Ty::U64),
            // No instruction compares lanes, so they vote on each bit.
            ("match_word", _) => {
                let alike = |bit: u32| {
                    let is_set = b.unequal(b.and(operand(0), 1 << bit), 0);
                    let set = self.ballot(is_set);
                    b.select(is_set, set, b.not(set))
                };
                b.convert(
                    (0..32).fold(self.ballot(true.into()), |mask, bit| b.and(mask, alike(bit))),
                    Ty::U64,
                )
            }
            ("shuffle_lane", _) => {
                b.require(Feature::Warps);
                b.op(Op::Shuffle, Ty::U32, &[operand(0), b.and(operand(1), WARP_SIZE - 1)])
            }
            (name, _) => {
                match name {
                    "sync_block" => b.push(Statement::Barrier(Scope::Block)),
                    "sync_warp" => {
                        b.require(Feature::Warps);
                        b.push(Statement::Barrier(Scope::Warp));
                    }
                    "fence" => self.fence(if matches!(operand(0).constant(), Some(0 | 1)) {
                        Scope::Block
                    } else {
                        Scope::Device
                    }),
                    // The end of the block that has the call ends the thread.
                    "exit" | "trap" => {}
                    _ => return None,
                }
                return Some(Vec::new());
            }
        }])
    }
}
