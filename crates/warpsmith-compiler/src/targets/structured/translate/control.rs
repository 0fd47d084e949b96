//! Nests a function's blocks into branches and loops.
//!
//! The nesting follows the dominator tree, and copies no block but those that end a thread, so no barrier is ever doubled. A block
//! with one predecessor stands inside that one's branch. Any other block is a *follower*: it stands after its nearest dominator's
//! branch, or after the outermost loop that it is an exit of. Followers come in an order in which every edge leads forwards, and
//! a thread that is on its way to a later one passes the others because their flags are not set. So threads meet again at each.
//!
//! ```text
//! before:  a: br c, b, d    b: br e, d, f    d: br f    f: ..
//! after:   a;  if c { b; if e { to_d = true } } else { to_d = true }    if to_d { d }    f
//! ```
//!
//! The function is in LCSSA form, so a value leaves its loop only through a `phi`, which is a variable.

use std::collections::{BTreeSet, HashMap};

use super::super::form::{Statement, Variable};
use super::Translator;
use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Function, Opcode, Type};

/// The blocks, by their places in the order, to which threads are on their way at the end of some statements.
type Pending = BTreeSet<usize>;

struct Nesting<'t, 'a, 'm> {
    translator: &'t Translator<'a, 'm>,
    flow: Dominators<'m>,
    /// Those of each block, and those of each loop by its header.
    followers: [HashMap<Block<'m>, Vec<Block<'m>>>; 2],
    flags: HashMap<Block<'m>, Variable>,
    /// For each open loop and for the function around them, what a thread can reach without leaving it, and where threads go that leave it.
    levels: Vec<(Vec<Block<'m>>, Pending)>,
}

impl<'m> Translator<'_, 'm> {
    pub(super) fn body(&self, function: Function<'m>) {
        let Some(flow) = Dominators::of(function) else {
            self.refuse("one of its loops has several entries".into(), Type::void());
            return;
        };
        let mut nesting = Nesting {
            translator: self,
            flow,
            followers: Default::default(),
            flags: HashMap::new(),
            levels: vec![Default::default()],
        };
        nesting.place_followers();
        nesting.tree(nesting.flow.order[0]);
    }
}

impl<'m> Nesting<'_, '_, 'm> {
    fn place_followers(&mut self) {
        let flow = &self.flow;
        for &block in &flow.order[1..] {
            let parent = flow.parent(block).expect("only the first has none");
            let left = flow.loops_around(parent).find(|header| !flow.is_in_loop(block, *header));
            let ways_in =
                flow.predecessors(block).iter().filter(|from| !flow.is_in_loop(**from, block)).count();
            // A thread's last block is copied to each way there, unless it has work that other lanes should join.
            let is_idle = || block.instructions().len() == 1;
            let is_copied = block.successors().is_empty()
                && (block.terminator().opcode() == Opcode::Unreachable || is_idle());
            if !is_copied && (ways_in > 1 || left.is_some()) {
                self.followers[usize::from(left.is_some())]
                    .entry(left.unwrap_or(parent))
                    .or_default()
                    .push(block);
                self.flags.insert(block, self.translator.b.variable(super::Ty::Bool));
            }
        }
    }

    /// Writes a block with all that it dominates.
    fn tree(&mut self, block: Block<'m>) -> Pending {
        if !self.flow.is_header(block) {
            return self.followed(0, block, |this| this.statements(block));
        }
        self.followed(1, block, |this| {
            let b = this.translator.b;
            this.levels.push((vec![block], Pending::new()));
            b.repeat(|| drop(this.followed(0, block, |this| this.statements(block))));
            let (_, exits) = this.levels.pop().expect("it was pushed");
            // Some of those lie outside the next loop too.
            let (near, far): (Pending, Pending) =
                exits.into_iter().partition(|place| this.is_near(this.flow.order[*place]));
            if !far.is_empty() {
                let flags = far.iter().map(|place| b.read(this.flags[&this.flow.order[*place]]));
                b.leave_if(if near.is_empty() {
                    true.into()
                } else {
                    flags.fold(false.into(), |any, flag| b.or(any, flag))
                });
                this.level().1.extend(far);
            }
            near
        })
    }

    fn level(&mut self) -> &mut (Vec<Block<'m>>, Pending) {
        self.levels.last_mut().expect("the function's own is never taken")
    }

    /// Whether a thread reaches this follower or header without leaving the innermost loop.
    fn is_near(&mut self, block: Block<'m>) -> bool {
        self.level().0.contains(&block)
    }

    /// Writes `first`, and then the followers of a block or of its loop.
    fn followed(
        &mut self,
        kind: usize,
        block: Block<'m>,
        first: impl FnOnce(&mut Self) -> Pending,
    ) -> Pending {
        let (b, followers) =
            (self.translator.b, self.followers[kind].get(&block).cloned().unwrap_or_default());
        followers.iter().for_each(|own| b.write(self.flags[own], false));
        let open = self.level().0.len();
        self.level().0.extend(&followers);
        let mut pending = first(self);
        for follower in followers {
            pending.remove(&self.flow.place_of(follower));
            match pending.is_empty() {
                true => pending = self.tree(follower),
                false => b.when(b.read(self.flags[&follower]), || pending.extend(self.tree(follower))),
            }
        }
        self.level().0.truncate(open);
        pending
    }

    fn statements(&mut self, block: Block<'m>) -> Pending {
        let (b, end) = (self.translator.b, block.terminator());
        block
            .instructions()
            .into_iter()
            .filter(|own| *own != end)
            .for_each(|own| self.translator.instruction(own));
        let (&[then, otherwise], Some(condition)) = (&block.successors()[..], end.condition()) else {
            let Some(&next) = block.successors().first() else {
                b.push(Statement::Return(None));
                return Pending::new();
            };
            return self.edge(block, next);
        };
        let condition = self.translator.get(condition)[0];
        // Bounds checks would nest as deeply as there are many, so what follows a way out stands beside it.
        for (condition, out, on) in [(condition, then, otherwise), (b.not(condition), otherwise, then)] {
            if self.leaves_at_once(out) {
                let (statements, _) = b.nested(|| self.edge(block, out));
                b.push(Statement::If(condition, statements, Vec::new()));
                return self.edge(block, on);
            }
        }
        let [(first, mut pending), (second, more)] =
            [then, otherwise].map(|next| b.nested(|| self.edge(block, next)));
        b.push(Statement::If(condition, first, second));
        pending.extend(more);
        pending
    }

    /// Whether the statements for an edge to this block end in `break` or `return`.
    fn leaves_at_once(&mut self, block: Block<'m>) -> bool {
        if self.flags.contains_key(&block) { !self.is_near(block) } else { block.successors().is_empty() }
    }

    fn edge(&mut self, from: Block<'m>, to: Block<'m>) -> Pending {
        let (b, place) = (self.translator.b, self.flow.place_of(to));
        for phi in to.instructions().into_iter().take_while(|own| own.is_phi()) {
            self.translator.assign(phi.value(), phi.incoming(from).expect("the edge exists"));
        }
        let goes_round = self.flow.is_in_loop(from, to);
        match self.flags.get(&to) {
            // A thread that has no flag set comes to the end of the loop's body.
            _ if goes_round => {}
            Some(flag) => b.write(*flag, true),
            None => return self.tree(to),
        }
        if self.is_near(to) {
            return Pending::from([place]);
        }
        self.level().1.insert(place);
        b.push(Statement::Break);
        Pending::new()
    }
}
