//! Integers of any width.

use super::super::form::{Op, Ty, Val};
use super::Builder;

/// Up to 32 bits are one `U32`, and more are `U64`s, the lowest first. The bits above its width are zero.
#[derive(Clone)]
pub struct Int {
    pub width: u32,
    pub limbs: Vec<Val>,
}

impl Int {
    /// The types of the limbs of such an integer.
    pub fn types(width: u32) -> Vec<Ty> {
        if width <= 32 { vec![Ty::U32] } else { vec![Ty::U64; width.div_ceil(64) as usize] }
    }

    /// `limbs` may be too few, and may have ones above the width.
    pub fn constant(width: u32, limbs: &[u64]) -> Self {
        let limb = |(place, ty): (usize, Ty)| {
            let bits = (width - 64 * place as u32).min(64);
            ty.of(limbs.get(place).map_or(0, |own| own & u64::MAX >> (64 - bits)))
        };
        Self { width, limbs: Self::types(width).into_iter().enumerate().map(limb).collect() }
    }

    pub fn of(value: Val) -> Self {
        Self { width: value.ty().bits(), limbs: vec![value] }
    }

    /// A constant of the same width.
    pub fn like(&self, number: u64) -> Self {
        Self::constant(self.width, &[number])
    }

    pub fn all_ones(&self) -> Self {
        Self::constant(self.width, &vec![u64::MAX; self.limbs.len()])
    }

    /// The constant that has only the highest bit.
    pub fn sign_bit(&self) -> Self {
        let mut limbs = vec![0; self.limbs.len()];
        limbs[self.limbs.len() - 1] = 1 << ((self.width - 1) % 64);
        Self::constant(self.width, &limbs)
    }

    /// Its one limb, if that has no spare bits.
    fn whole(&self) -> Option<Val> {
        matches!(self.width, 32 | 64).then(|| self.limbs[0])
    }
}

impl Builder {
    fn masked(&self, width: u32, limbs: Vec<Val>) -> Int {
        let all = Int { width, limbs };
        self.each_limb(Op::And, &all, &all.all_ones())
    }

    /// For `And`, `Or` and `Xor`.
    pub fn each_limb(&self, op: Op, a: &Int, b: &Int) -> Int {
        let limbs = a.limbs.iter().zip(&b.limbs).map(|(x, y)| self.op(op, x.ty(), &[*x, *y]));
        Int { width: a.width, limbs: limbs.collect() }
    }

    pub fn select_int(&self, condition: Val, a: &Int, b: &Int) -> Int {
        Int {
            width: a.width,
            limbs: a.limbs.iter().zip(&b.limbs).map(|(x, y)| self.select(condition, *x, *y)).collect(),
        }
    }

    pub fn is_negative(&self, a: &Int) -> Val {
        match a.whole() {
            Some(value) => self.signed_below(value, value.ty().of(0)),
            None => self.not(self.are_equal(&self.each_limb(Op::And, a, &a.sign_bit()), &a.like(0))),
        }
    }

    /// Cuts it down, or extends it with zeros.
    pub fn resize(&self, a: &Int, width: u32) -> Int {
        let limb =
            |(place, ty): (usize, Ty)| a.limbs.get(place).map_or(ty.of(0), |own| self.convert(*own, ty));
        let limbs = Int::types(width).into_iter().enumerate().map(limb).collect();
        if width < a.width { self.masked(width, limbs) } else { Int { width, limbs } }
    }

    pub fn resize_signed(&self, a: &Int, width: u32) -> Int {
        let (wide, top) = (self.resize(a, width), a.limbs[0]);
        match (a.width, width) {
            _ if width <= a.width => wide,
            (32, 64) => Int::of(self.op(Op::ConvertSigned, Ty::U64, &[top])),
            // Flipping the sign and then subtracting it borrows through all the new bits.
            _ => {
                let sign = self.resize(&a.sign_bit(), width);
                self.difference(&self.each_limb(Op::Xor, &wide, &sign), &sign)
            }
        }
    }

    /// Its value as a `U32`, for a distance or an index that is known to be small.
    pub fn low_word(&self, a: &Int) -> Val {
        self.convert(a.limbs[0], Ty::U32)
    }

    pub fn sum(&self, a: &Int, b: &Int) -> Int {
        let mut carry = false.into();
        let limb = |(x, y): (&Val, &Val)| {
            let partial = self.add(*x, *y);
            let whole = self.add(partial, self.convert(carry, x.ty()));
            if a.limbs.len() > 1 {
                carry = self.or(self.below(partial, *x), self.below(whole, partial));
            }
            whole
        };
        self.masked(a.width, a.limbs.iter().zip(&b.limbs).map(limb).collect())
    }

    pub fn difference(&self, a: &Int, b: &Int) -> Int {
        let mut borrow = false.into();
        let limb = |(x, y): (&Val, &Val)| {
            let (partial, owed) = (self.subtract(*x, *y), self.convert(borrow, x.ty()));
            if a.limbs.len() > 1 {
                borrow = self.or(self.below(*x, *y), self.below(partial, owed));
            }
            self.subtract(partial, owed)
        };
        self.masked(a.width, a.limbs.iter().zip(&b.limbs).map(limb).collect())
    }

    pub fn negated_if(&self, condition: Val, a: &Int) -> Int {
        self.select_int(condition, &self.difference(&a.like(0), a), a)
    }

    pub fn product(&self, a: &Int, b: &Int) -> Int {
        if let ([x], [y]) = (&a.limbs[..], &b.limbs[..]) {
            return self.masked(a.width, vec![self.multiply(*x, *y)]);
        }
        // Long multiplication on digits of 32 bits. A product of two with two more added still fits 64 bits.
        let [xs, ys] = [a, b].map(|own| Vec::from_iter(own.limbs.iter().flat_map(|limb| self.halves(*limb))));
        let (mut digits, wide) = (vec![Val::from(0); xs.len()], |digit| self.convert(digit, Ty::U64));
        for (row, x) in xs.iter().enumerate() {
            let mut carry = Val::from(0);
            for (digit, y) in digits[row..].iter_mut().zip(&ys) {
                [*digit, carry] = self
                    .halves(self.add(self.add(self.multiply(wide(*x), wide(*y)), wide(*digit)), wide(carry)));
            }
        }
        self.masked(a.width, digits.chunks(2).map(|pair| self.op(Op::Join, Ty::U64, pair)).collect())
    }

    /// The quotient and the remainder.
    pub fn divide(&self, a: &Int, b: &Int) -> [Int; 2] {
        if let ([x], [y]) = (&a.limbs[..], &b.limbs[..]) {
            return [Op::Divide, Op::Remainder]
                .map(|op| Int { width: a.width, limbs: vec![self.op(op, x.ty(), &[*x, *y])] });
        }
        // In each turn a bit moves from the dividend to the remainder, and a bit of the quotient takes the place that became free.
        let kept =
            [a.clone(), a.like(0)].map(|own| Vec::from_iter(own.limbs.iter().map(|limb| self.keep(*limb))));
        let read = || {
            kept.each_ref()
                .map(|own| Int { width: a.width, limbs: own.iter().map(|own| self.read(*own)).collect() })
        };
        let turns = self.keep(a.width);
        self.repeat(|| {
            let [quotient, rest] = read();
            let with_bit = |value: &Int, bit| {
                let bit = self.resize(&Int::of(self.convert(bit, Ty::U32)), a.width);
                self.each_limb(Op::Or, &self.shift(Op::ShiftLeft, value, 1.into()), &bit)
            };
            let longer = with_bit(&rest, self.is_negative(&quotient));
            let fits = self.or(self.is_negative(&rest), self.not(self.is_below(&longer, b)));
            let next =
                [with_bit(&quotient, fits), self.select_int(fits, &self.difference(&longer, b), &longer)];
            kept.iter()
                .flatten()
                .zip(next.iter().flat_map(|own| &own.limbs))
                .for_each(|(to, own)| self.write(*to, *own));
            let left = self.subtract(self.read(turns), 1);
            self.write(turns, left);
            self.leave_if(self.equal(left, 0));
        });
        read()
    }

    /// Vulkan leaves its own remainder undefined for a negative operand.
    pub fn divide_signed(&self, a: &Int, b: &Int) -> [Int; 2] {
        let [x, y] = [a, b].map(|own| self.is_negative(own));
        let [quotient, rest] = self.divide(&self.negated_if(x, a), &self.negated_if(y, b));
        [self.negated_if(self.xor(x, y), &quotient), self.negated_if(x, &rest)]
    }

    /// `distance` is a `U32`. If it is not below the width, the result is any integer of that width.
    pub fn shift(&self, op: Op, a: &Int, distance: Val) -> Int {
        if op == Op::ShiftRightSigned && a.whole().is_none() {
            let signs = self.select_int(self.is_negative(a), &a.all_ones(), &a.like(0));
            return self.each_limb(
                Op::Xor,
                &self.shift(Op::ShiftRight, &self.each_limb(Op::Xor, a, &signs), distance),
                &signs,
            );
        } else if let [only] = a.limbs[..] {
            return self.masked(a.width, vec![self.op(op, only.ty(), &[only, distance])]);
        }
        let (steps, near) = (self.shift_right(distance, 6), self.and(distance, 63));
        let (back, way) = if op == Op::ShiftLeft { (Op::ShiftRight, -1) } else { (Op::ShiftLeft, 1) };
        let limb_at = |place: isize| a.limbs.get(place as usize).copied().unwrap_or(Ty::U64.of(0));
        let moved = |place: isize| {
            let choose = |other, step: isize| {
                self.select(self.equal(steps, step as u32), limb_at(place + way * step), other)
            };
            (0..a.limbs.len() as isize).fold(Ty::U64.of(0), choose)
        };
        let limb = |place: isize| {
            // Two shifts in a row make one by 64 bits give zero.
            let entering = self.op(
                back,
                Ty::U64,
                &[self.op(back, Ty::U64, &[moved(place + way), 1.into()]), self.xor(near, 63)],
            );
            self.or(self.op(op, Ty::U64, &[moved(place), near]), entering)
        };
        self.masked(a.width, (0..a.limbs.len() as isize).map(limb).collect())
    }

    pub fn are_equal(&self, a: &Int, b: &Int) -> Val {
        a.limbs.iter().zip(&b.limbs).fold(true.into(), |all, (x, y)| self.and(all, self.equal(*x, *y)))
    }

    pub fn is_below(&self, a: &Int, b: &Int) -> Val {
        let step =
            |lower, (x, y): (&Val, &Val)| self.or(self.below(*x, *y), self.and(self.equal(*x, *y), lower));
        a.limbs.iter().zip(&b.limbs).fold(false.into(), step)
    }

    pub fn is_signed_below(&self, a: &Int, b: &Int) -> Val {
        match a.whole().zip(b.whole()) {
            Some((x, y)) => self.signed_below(x, y),
            None => self.is_below(
                &self.each_limb(Op::Xor, a, &a.sign_bit()),
                &self.each_limb(Op::Xor, b, &b.sign_bit()),
            ),
        }
    }

    /// Its bits as `U32`s, the lowest first.
    pub fn words(&self, a: &Int) -> Vec<Val> {
        let split = |limb: &Val| if limb.ty() == Ty::U32 { vec![*limb] } else { self.halves(*limb).into() };
        a.limbs.iter().flat_map(split).take(a.width.div_ceil(32) as usize).collect()
    }

    /// The reverse of [`words`](Self::words).
    pub fn int_of_words(&self, width: u32, words: &[Val]) -> Int {
        let join = |pair: &[Val]| match *pair {
            [only] if width <= 32 => only,
            [only] => self.convert(only, Ty::U64),
            _ => self.op(Op::Join, Ty::U64, pair),
        };
        Int { width, limbs: words.chunks(2).map(join).collect() }
    }

    /// These three give a `U32`.
    pub fn count_ones(&self, a: &Int) -> Val {
        self.words(a)
            .into_iter()
            .fold(0.into(), |sum, word| self.add(sum, self.op(Op::CountOnes, Ty::U32, &[word])))
    }

    pub fn leading_zeros(&self, a: &Int) -> Val {
        let words = self.words(a);
        let spare = 32 * words.len() as u32 - a.width;
        // A lower word counts only if the higher one has 32 zeros, which sets bit 5 of its count.
        let step = |lower: Val, word| {
            let own = self.op(Op::LeadingZeros, Ty::U32, &[word]);
            self.add(own, self.multiply(lower, self.shift_right(own, 5)))
        };
        self.subtract(words.into_iter().fold(0.into(), step), spare)
    }

    pub fn trailing_zeros(&self, a: &Int) -> Val {
        let below_lowest = self.difference(a, &a.like(1));
        self.count_ones(&self.each_limb(Op::And, &below_lowest, &self.each_limb(Op::Xor, a, &a.all_ones())))
    }

    /// Reverses the order of its bits, or of its bytes.
    pub fn reverse(&self, a: &Int, keeps_bytes: bool) -> Int {
        let reversed = |word: Val| match keeps_bytes {
            false => self.op(Op::ReverseBits, Ty::U32, &[word]),
            true => {
                let pairs = self.or(
                    self.shift_left(self.and(word, 0x00ff_00ff), 8),
                    self.and(self.shift_right(word, 8), 0x00ff_00ff),
                );
                self.or(self.shift_left(pairs, 16), self.shift_right(pairs, 16))
            }
        };
        let words = Vec::from_iter(self.words(a).into_iter().rev().map(reversed));
        let whole = self.int_of_words(32 * words.len() as u32, &words);
        self.resize(&self.shift(Op::ShiftRight, &whole, (whole.width - a.width).into()), a.width)
    }
}
