//! Loads, stores and copies.

use super::super::form::{Op, Order, Place, Statement, Ty, Update, Val};
use super::pointers::{LOCAL_TAG, Reach, SHARED_TAG};
use super::{Translator, values};
use crate::analysis::addresses;
use crate::llvm::{Instruction, Ordering, Value};

/// A copy or a fill of more pieces than this is a loop.
const MOST_PIECES: u64 = 16;

/// An address in one kind of memory.
#[derive(Clone, Copy)]
pub enum Target {
    Place(Place),
    /// An array of the thread's, and the offset in bytes from its start.
    Local(usize, Val),
}

impl From<Place> for Target {
    fn from(place: Place) -> Self {
        Self::Place(place)
    }
}

/// A pointer with what is known of it.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub value: Val,
    pub reach: Reach,
    /// Whether nothing writes there during the launch.
    is_constant: bool,
}

/// The offset and the size of each access that moves `bytes` at an address with this alignment.
fn pieces(bytes: usize, align: usize) -> impl Iterator<Item = (usize, usize)> {
    let size_at = move |offset: usize| (1 << (bytes - offset).ilog2()).min(align).min(16);
    let starts = std::iter::successors((bytes > 0).then_some(0), move |&at| {
        Some(at + size_at(at)).filter(|next| *next < bytes)
    });
    starts.map(move |offset| (offset, size_at(offset)))
}

impl<'m> Translator<'_, 'm> {
    pub(super) fn pointer(&self, pointer: Value<'m>) -> Pointer {
        let is_constant = addresses::buffer_of(pointer).is_some_and(|own| match own.as_global() {
            Some(global) => global.is_constant(),
            None => own.is_read_only_parameter(),
        });
        Pointer { value: self.get(pointer)[0], reach: self.pointers.reach(pointer), is_constant }
    }

    /// Runs `work` for the memory that the pointer leads to, and gives what that returns.
    pub(super) fn through(&self, pointer: Pointer, work: &dyn Fn(Target) -> Vec<Val>) -> Vec<Val> {
        let (b, Pointer { value, reach, is_constant }) = (self.b, pointer);
        let offset = || self.narrowed(value, Reach::SHARED);
        let shared = reach.shared.then(|| (SHARED_TAG, Target::Place(Place::Shared(offset()))));
        let local = reach.local.map(|local| self.pointers.array_of(local));
        let local =
            local.map(|(array, start)| (LOCAL_TAG, Target::Local(array, b.subtract(offset(), start))));
        // A pointer that leads nowhere is in code that never runs, so any memory will do.
        let place = if is_constant { Place::Constant(value) } else { Place::Global(value) };
        let global =
            (reach.global || shared.is_none() && local.is_none()).then_some((0, Target::Place(place)));
        self.by_tag(value, &Vec::from_iter([shared, local, global].into_iter().flatten()), work)
    }

    fn by_tag(&self, pointer: Val, targets: &[(u32, Target)], work: &dyn Fn(Target) -> Vec<Val>) -> Vec<Val> {
        let (&(tag, target), others) = targets.split_first().expect("there is one at least");
        match others {
            [] => work(target),
            _ => self.b.choose(
                self.b.equal(self.b.halves(pointer)[1], tag),
                || work(target),
                || self.by_tag(pointer, others, work),
            ),
        }
    }

    fn after(&self, target: Target, bytes: usize) -> Target {
        let moved = |address: Val| self.b.add(address, address.ty().of(bytes as u64));
        match target {
            Target::Place(place) => place.at(moved(place.address())).into(),
            Target::Local(array, offset) => Target::Local(array, moved(offset)),
        }
    }

    /// The index of the word that holds an array's byte, and the place of that byte's lowest bit in it.
    pub(super) fn in_word(&self, offset: Val) -> [Val; 2] {
        [self.b.shift_right(offset, 2), self.b.shift_left(self.b.and(offset, 3), 3)]
    }

    /// The last word is zero above the bytes.
    pub(super) fn load_words(&self, from: impl Into<Target>, bytes: usize, align: usize) -> Vec<Val> {
        let (b, from, mut all) = (self.b, from.into(), vec![Val::from(0); bytes.div_ceil(4)]);
        for (offset, size) in
            pieces(bytes, if matches!(from, Target::Local(..)) { align.min(4) } else { align })
        {
            let words = match self.after(from, offset) {
                Target::Place(from) => {
                    let words = Vec::from_iter((0..size.div_ceil(4)).map(|_| b.temporary(Ty::U32)));
                    b.push(Statement::Load { words: words.clone(), from, bytes: size });
                    words
                }
                Target::Local(array, offset) => {
                    let [index, shift] = self.in_word(offset);
                    let word = b.op(Op::Element(array), Ty::U32, &[index]);
                    vec![if size == 4 {
                        word
                    } else {
                        b.and(b.shift_right(word, shift), (1 << (8 * size)) - 1)
                    }]
                }
            };
            (offset..)
                .step_by(4)
                .zip(words)
                .for_each(|(at, word)| self.deposit(&mut all, 8 * at, 8 * size.min(4), word));
        }
        all
    }

    pub(super) fn store_words(&self, to: Target, all: &[Val], bytes: usize, align: usize) {
        let b = self.b;
        for (offset, size) in
            pieces(bytes, if matches!(to, Target::Local(..)) { align.min(4) } else { align })
        {
            let words = Vec::from_iter(
                (offset..offset + size).step_by(4).map(|at| self.extract(all, 8 * at, 8 * size.min(4))),
            );
            match self.after(to, offset) {
                Target::Place(to) => b.push(Statement::Store { words, to, bytes: size }),
                Target::Local(array, offset) => {
                    let ([index, shift], mut word) = (self.in_word(offset), words[0]);
                    if size < 4 {
                        let others = b.not(b.shift_left(((1 << (8 * size)) - 1).into(), shift));
                        word = b.or(
                            b.and(b.op(Op::Element(array), Ty::U32, &[index]), others),
                            b.shift_left(word, shift),
                        );
                    }
                    b.push(Statement::SetElement { array, index, word });
                }
            }
        }
    }

    /// The order of an access of one word that other threads must see, or whose value they may change.
    fn order_of(access: Instruction, bytes: usize) -> Option<Order> {
        let is_strong = access.ordering().is_none_or(|own| own > Ordering::Relaxed);
        (access.is_ordered_access() && bytes == 4 && access.alignment() >= 4).then_some(Order {
            acquires: is_strong,
            releases: is_strong,
            ..Order::RELAXED
        })
    }

    pub(super) fn load(&self, load: Instruction<'m>) -> Vec<Val> {
        let (from, bytes) = (self.pointer(load.operands()[0]), self.stored_bytes(load.ty()));
        let words = self.through(from, &|target| match (target, Self::order_of(load, bytes)) {
            (Target::Place(at), Some(order)) => {
                vec![self.atomic_at(at, Update::Load, 0.into(), Order { releases: false, ..order })]
            }
            _ => self.load_words(target, bytes, load.alignment() as usize),
        });
        self.out_of_wide(load.value(), self.unpack(load.ty(), &words))
    }

    pub(super) fn store(&self, store: Instruction<'m>) {
        let [value, to] = store.operands()[..] else { unreachable!("a store has two operands") };
        let (words, bytes) = (self.pack(value.ty(), &self.wide(value)), self.stored_bytes(value.ty()));
        self.through(self.pointer(to), &|target| {
            match (target, Self::order_of(store, bytes)) {
                (Target::Place(at), Some(order)) => {
                    _ = self.atomic_at(at, Update::Store, words[0], Order { acquires: false, ..order })
                }
                _ => self.store_words(target, &words, bytes, store.alignment() as usize),
            }
            Vec::new()
        });
    }

    /// A load of some lanes of a vector, which LLVM makes of neighbouring loads with gaps. They lie in one aligned piece of memory,
    /// so all of it can be read, and nothing uses the other lanes.
    pub(super) fn load_with_gaps(&self, call: Instruction<'m>) -> Vec<Val> {
        let (from, bytes) = (self.pointer(call.operands()[0]), self.stored_bytes(call.ty()));
        let align = call.alignment_of_argument(0) as usize;
        self.unpack(call.ty(), &self.through(from, &|target| self.load_words(target, bytes, align)))
    }

    /// The store that matches it, which must leave the gaps alone.
    pub(super) fn store_with_gaps(&self, call: Instruction<'m>) {
        let [vector, to, mask] = call.operands()[..3] else { unreachable!("it has these operands") };
        let ((lane, count), leaves) = (values::lanes(vector.ty()), self.get(vector));
        let (bytes, align) = (self.stored_bytes(lane), call.alignment_of_argument(1) as usize);
        for (index, (own, is_stored)) in leaves.chunks(leaves.len() / count).zip(self.get(mask)).enumerate() {
            let store = |target| {
                self.store_words(
                    self.after(target, index * bytes),
                    &self.pack(lane, own),
                    bytes,
                    align.min(bytes),
                );
                Vec::new()
            };
            self.b.when(is_stored, || drop(self.through(self.pointer(to), &store)));
        }
    }

    /// `kind` is `memset`, `memcpy` or `memmove`.
    pub(super) fn transfer(&self, kind: &str, call: Instruction<'m>) {
        let (b, operands) = (self.b, call.operands());
        let (to, len) = (self.pointer(operands[0]), b.convert(self.get(operands[2])[0], Ty::U64));
        let from = (kind != "memset").then(|| self.pointer(operands[1]));
        let align =
            call.alignment_of_argument(0).min(from.map_or(16, |_| call.alignment_of_argument(1))).min(16)
                as usize;
        let moved = |own: Pointer, offset: Val| Pointer {
            value: b.add(own.value, b.convert(offset, own.value.ty())),
            ..own
        };
        let some = |offset: Val, bytes: usize, align: usize| {
            let words = match from {
                Some(from) => {
                    self.through(moved(from, offset), &|target| self.load_words(target, bytes, align))
                }
                None => vec![b.multiply(self.get(operands[1])[0], 0x0101_0101); bytes.div_ceil(4)],
            };
            self.through(moved(to, offset), &|target| {
                self.store_words(target, &words, bytes, align);
                Vec::new()
            });
        };
        if let Some(bytes) = len.constant().filter(|bytes| *bytes <= MOST_PIECES * align as u64) {
            return some(Ty::U64.of(0), bytes as usize, align);
        }
        // Where the two may overlap and the target is later, the copy starts at the end.
        let goes_back = if kind == "memmove" {
            b.below(self.wide(operands[1])[0], self.wide(operands[0])[0])
        } else {
            false.into()
        };
        let in_words = b.and(len, Ty::U64.of(!(align as u64 - 1)));
        let run = |start: Val, end: Val, size: usize| {
            let (done, step) = (b.keep(start), Ty::U64.of(size as u64));
            b.repeat(|| {
                let offset = b.read(done);
                b.leave_if(b.at_most(end, offset));
                some(
                    b.select(goes_back, b.subtract(b.subtract(b.add(start, end), step), offset), offset),
                    size,
                    size,
                );
                b.write(done, b.add(offset, step));
            });
        };
        let has_rest = if align == 1 { false.into() } else { b.unequal(in_words, len) };
        b.when(b.and(has_rest, goes_back), || run(in_words, len, 1));
        run(Ty::U64.of(0), in_words, align);
        b.when(b.and(has_rest, b.not(goes_back)), || run(in_words, len, 1));
    }
}
