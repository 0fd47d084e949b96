//! Bounds the values that change from one turn of a loop to the next.
//!
//! A *counter* gains the same in each turn, so it is `start + step * turn`, and the loop's test bounds the turn. For any
//! other `phi` some bounds are guessed, and those are kept that hold at the start and after every turn.
//!
//! Both proofs are inductions. The claim comes with a promise as its need, and may then be used in its own proof.

use warpsmith_image::fast::{Polynomial, Symbol};

use super::atoms::Atom;
use super::conditions::{self, Comparison};
use super::proofs::Standard;
use super::terms::{combine, thawed};
use super::{FIRST_ATOM, Needs, Purpose, Ranges, Reading, Scope, Term, UNBOUNDED, bits_of};
use crate::llvm::{Block, Instruction, Opcode, Predicate, Value};
use crate::ops::Operation;

/// A loop with more such `phi`s holds the state of a hash or the like, and no guess would pay.
const MOST_GUESSED: usize = 6;
const MOST_ROUNDS: usize = 4;

/// Values that are added, each with its factor, and a constant.
type Steps<'m> = (Vec<(Value<'m>, i64)>, i64);

impl<'m> Ranges<'m, '_> {
    /// Works out what holds in the turns of each loop.
    pub(super) fn bound_loops(&mut self) {
        let flow = self.flow.clone();
        for &header in flow.order.iter().filter(|block| flow.is_header(**block)) {
            let Some([before, latch]) = flow.ways_into(header) else { continue };
            let (outside, tests) = (self.scope_of(header), conditions::on_the_way(&flow, latch, header));
            // The atoms of the loop's bounds are to come before its own.
            let starts = header.instructions().into_iter().filter_map(|phi| phi.incoming(before));
            for value in tests.iter().flat_map(|test| [test.a, test.b]).chain(starts) {
                if bits_of(value) <= 64 && self.is_outside(value, header) {
                    self.term(value, outside);
                }
            }
            let turn = self.atom(Atom::Turn(header), [0, UNBOUNDED[1]]).last_symbol();
            for &test in &tests {
                self.bound_turn(turn, test.rising(), header, outside);
            }
            self.guess(header, [before, latch], &tests, outside);
        }
        if self.steps_left.get() == 0 {
            // The answers that were cut short get another try.
            self.forget();
            (self.known.block_scopes, self.known.inner_scopes) = Default::default();
        }
    }

    /// An estimate of how often a loop comes back to its header at most. Nothing may rest on it.
    pub fn last_turn(&mut self, header: Block<'m>) -> Option<Polynomial> {
        let (turn, scope) = (self.atom(Atom::Turn(header), [0, UNBOUNDED[1]]), self.scope_of(header));
        let bounds = self
            .upper_bounds(&turn.into(), scope)
            .into_iter()
            .filter(|own| !own.is_guess)
            .map(|own| own.term.value);
        // A bound that is a buffer's length says nothing of a loop over a part of it.
        bounds.filter(|own| !self.launch.has_lengths(own)).min_by_key(|own| self.launch.complexity(own))
    }

    fn is_outside(&self, value: Value<'m>, header: Block<'m>) -> bool {
        value.as_instruction().is_none_or(|own| !self.flow.is_in_loop(own.block(), header))
    }

    /// The term of a `phi`, if it is a counter.
    pub(super) fn counter(&mut self, phi: Instruction<'m>, scope: Scope) -> Option<Term> {
        let [before, latch] = self.flow.ways_into(phi.block())?;
        let (steps, constant) = self.steps(phi.incoming(latch)?, phi, 8)?;
        let step = steps.into_iter().fold(Term::from(constant), |sum, (value, factor)| {
            combine(Opcode::Add, self.term(value, scope).map(|own| own * &factor.into()), &sum)
        });
        let (start, turn) =
            (self.term(phi.incoming(before)?, scope), self.atom(Atom::Turn(phi.block()), [0, UNBOUNDED[1]]));
        Some(start.join(&step, |start, step| turn * step + &start))
    }

    /// What `next` adds to `phi`, if none of it changes in the loop.
    fn steps(&self, next: Value<'m>, phi: Instruction<'m>, levels: usize) -> Option<Steps<'m>> {
        let (next, levels) = (thawed(next).as_instruction()?, levels.checked_sub(1)?);
        let is_fixed = |value: &Value<'m>| self.is_outside(*value, phi.block());
        let (from, (more, constant)) = match (next.opcode(), &next.operands()[..]) {
            _ if next == phi => return Some((Vec::new(), 0)),
            (Opcode::Add | Opcode::Or, &[a, b]) if next.opcode() == Opcode::Add || next.is_disjoint_or() => {
                if is_fixed(&b) {
                    (a, (vec![(b, 1)], 0))
                } else {
                    (b, (vec![(a, 1)], 0))
                }
            }
            (Opcode::Subtract, &[a, b]) => (a, (vec![(b, -1)], 0)),
            (Opcode::Offset, &[base, ..]) => (base, (next.offset_terms().1, next.offset_terms().0)),
            (Opcode::Call, &[a, _]) if Operation::called_by(next)?.name == "conceal" => (a, (Vec::new(), 0)),
            _ => return None,
        };
        let (mut steps, earlier) = self.steps(from, phi, levels)?;
        let are_alike = more.iter().all(|(value, _)| is_fixed(value) && bits_of(*value) == bits_of(*phi));
        steps.extend(more);
        are_alike.then_some((steps, earlier.checked_add(constant)?))
    }

    /// Adds the bound that follows from a test which every earlier turn has passed.
    fn bound_turn(
        &mut self,
        turn: Symbol,
        test: Comparison<'m>,
        header: Block<'m>,
        outside: Scope,
    ) -> Option<()> {
        let (a, b) = (self.term(test.a, outside), self.term(test.b, outside));
        let is_fixed =
            |symbol: Symbol| symbol < FIRST_ATOM || symbol == turn || self.is_fixed(symbol, header);
        let rise = Some(b.clone().less(&a, 0))
            .filter(|_| a.value.symbols().chain(b.value.symbols()).all(is_fixed))?;
        let [step, first] = rise.value.split_by(turn);
        if step.terms().is_empty()
            || step.symbols().any(|symbol| symbol == turn)
            || test.predicate == Predicate::Equal
        {
            return None;
        } else if test.predicate == Predicate::Unequal {
            // The two sides meet in this turn, however they wrap, so no later one starts.
            let last = Term { value: (-first).over(&step)?, needs: rise.needs };
            let needs = self.prove(&last, outside, Standard::Possible)?;
            self.claim(turn, last.map(|last| last - &Polynomial::symbol(turn)).needing(&needs));
            return Some(());
        }
        // The claim is the test of the turn before. If the sides fit in this turn, then passing the test renews it.
        let claim = rise.map(|own| own - &step + -test.gap());
        let at_start =
            self.prove(&claim.clone().map(|own| own.split_by(turn)[1].clone()), outside, Standard::Possible)?;
        let promise = self.launch.promise();
        self.claim(turn, claim.needing(&promise));
        let reading = if test.predicate.is_signed() { Reading::Signed } else { Reading::Unsigned };
        let fits = [a, b].map(|side| self.fit(side, reading, bits_of(test.a), outside));
        let proof = fits.iter().try_fold(at_start, |needs, side| Some(needs.and(&side.as_ref()?.needs)));
        self.settle(&[(promise, proof.filter(|_| !test.a.ty().is_pointer()))]);
        Some(())
    }

    /// Whether an atom stays the same through a loop.
    fn is_fixed(&self, symbol: Symbol, header: Block<'m>) -> bool {
        match self.atom_of(symbol) {
            Some(Atom::Block(_) | Atom::Thread(_) | Atom::Ordinal) => true,
            Some(Atom::Turn(other)) => !self.flow.is_in_loop(other, header),
            Some(Atom::Value(value, _) | Atom::Bits(value) | Atom::Power(value)) => {
                self.is_outside(value, header)
            }
            Some(Atom::Quotient(own) | Atom::Ceiling(own) | Atom::Remainder(own)) => {
                own.operands().all(|value| self.is_outside(value, header))
            }
            None => false,
        }
    }

    fn claim(&mut self, symbol: Symbol, fact: Term) {
        self.invariants.entry(symbol).or_default().push(fact);
        self.forget();
    }

    fn settle(&mut self, promises: &[(Needs, Option<Needs>)]) {
        self.launch.settle(promises);
        self.invariants
            .values_mut()
            .for_each(|facts| facts.retain(|fact| self.launch.is_possible(&fact.needs)));
        self.forget();
    }

    /// Drops the answers that new facts may improve. The scopes stay, since callers hold them.
    fn forget(&mut self) {
        let known = &mut self.known;
        (known.terms, known.fitted, known.definitions, known.sizes, known.bounds) = Default::default();
    }

    fn guess(
        &mut self,
        header: Block<'m>,
        [before, latch]: [Block<'m>; 2],
        tests: &[Comparison<'m>],
        outside: Scope,
    ) {
        let is_integer =
            |phi: &Instruction| phi.is_phi() && !phi.ty().is_pointer() && [32, 64].contains(&bits_of(**phi));
        let mut phis = Vec::from_iter(header.instructions().into_iter().filter(is_integer));
        phis.retain(|phi| self.counter(*phi, outside).is_none());
        if phis.is_empty() || phis.len() > MOST_GUESSED {
            return;
        }
        let mut guesses = Vec::new();
        for phi in &phis {
            let (Some(start), Some(symbol)) =
                (phi.incoming(before), self.term(**phi, outside).value.as_symbol())
            else {
                return;
            };
            let is_signed = matches!(self.atom_of(symbol), Some(Atom::Value(_, Reading::Signed)));
            let predicate = if is_signed { Predicate::SignedAtMost } else { Predicate::AtMost };
            guesses.extend([(start, **phi), (**phi, start)].map(|(a, b)| Comparison { predicate, a, b }));
            // An index that is checked before each step stays small.
            let most = phi.ty().constant(i32::MAX.into());
            guesses.extend(
                (bits_of(**phi) == 64)
                    .then_some(Comparison { predicate, a: **phi, b: most })
                    .filter(|_| self.purpose == Purpose::Sizes),
            );
            guesses.extend(is_signed.then(|| Comparison { predicate, a: phi.ty().constant(0), b: **phi }));
        }
        // A test of the next values is one of the `phi`s in the next turn.
        let renamed = |value| match phis.iter().find(|phi| phi.incoming(latch) == Some(value)) {
            Some(phi) => Some(**phi),
            None => Some(value).filter(|_| self.is_outside(value, header)),
        };
        guesses.extend(
            tests
                .iter()
                .filter_map(|test| Some(Comparison { a: renamed(test.a)?, b: renamed(test.b)?, ..*test })),
        );

        let from = |own: Comparison<'m>, block| {
            let [a, b] = [own.a, own.b].map(|side| {
                phis.iter().find(|phi| ***phi == side).and_then(|phi| phi.incoming(block)).unwrap_or(side)
            });
            Comparison { a, b, ..own }
        };
        let mut starting = Vec::from_iter(
            guesses
                .into_iter()
                .filter_map(|own| Some((own, self.holds(from(own, before), outside, Standard::Plain)?))),
        );
        // A wrong guess spoils the proofs that have used it, so the others get another try without it.
        for _ in 0..MOST_ROUNDS {
            let claims =
                Vec::from_iter(starting.iter().map(|(own, _)| {
                    (self.launch.promise(), self.facts_from(*own, outside).unwrap_or_default())
                }));
            for (promise, fact) in
                claims.iter().flat_map(|(promise, facts)| facts.iter().map(move |fact| (promise, fact)))
            {
                // It says nothing where the loop has not started, so only the loop's own atoms may lead to it.
                let own = Vec::from_iter(
                    fact.value.symbols().filter(|&own| own >= FIRST_ATOM && !self.is_fixed(own, header)),
                );
                own.into_iter().for_each(|symbol| self.claim(symbol, fact.clone().needing(promise)));
            }
            let at_latch = self.narrowed(outside, tests);
            let mut proofs = Vec::new();
            for ((guess, at_start), (promise, _)) in starting.iter().zip(claims) {
                let next = from(*guess, latch);
                let proof = if tests.contains(&next) {
                    Some(Needs::default())
                } else {
                    self.holds(next, at_latch, Standard::Plain)
                };
                proofs.push((promise, proof.map(|needs| needs.and(at_start))));
            }
            self.settle(&proofs);
            // The scopes within the loop may rest on the wrong guesses too.
            self.known.inner_scopes.clear();
            let is_spoilt = |(promise, proof): &(Needs, Option<Needs>)| {
                proof.is_some() && !self.launch.is_possible(promise)
            };
            if !proofs.iter().any(is_spoilt) {
                break;
            }
            starting = starting
                .into_iter()
                .zip(&proofs)
                .filter(|(_, proof)| is_spoilt(proof))
                .map(|(own, _)| own)
                .collect();
        }
    }
}
