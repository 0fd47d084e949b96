//! What Rust does with floats, from the few operations on which all devices agree.

use super::super::form::{Op, Ty, Val};
use super::{Builder, Int};

/// The bits of a float that follow its exponent.
pub fn fraction_bits(ty: Ty) -> u32 {
    if ty == Ty::F64 { 52 } else { 23 }
}

impl Builder {
    /// Its bits as an integer.
    pub fn raw(&self, x: Val) -> Val {
        self.bits(x, x.ty().integer())
    }

    /// The bits of `x` without its sign.
    pub fn magnitude(&self, x: Val) -> Val {
        self.and(self.raw(x), x.ty().integer().of(u64::MAX >> (65 - x.ty().bits())))
    }

    /// Its sign bit, in place.
    pub fn sign(&self, x: Val) -> Val {
        self.and(self.raw(x), self.raw(x.ty().float(-0.0)))
    }

    pub fn negate(&self, x: Val) -> Val {
        self.bits(self.xor(self.raw(x), self.raw(x.ty().float(-0.0))), x.ty())
    }

    pub fn abs(&self, x: Val) -> Val {
        self.bits(self.magnitude(x), x.ty())
    }

    pub fn copy_sign(&self, x: Val, from: Val) -> Val {
        self.bits(self.or(self.magnitude(x), self.sign(from)), x.ty())
    }

    pub fn mul_add(&self, x: Val, a: Val, b: Val) -> Val {
        self.op(Op::MulAdd, x.ty(), &[x, a, b])
    }

    pub fn is_nan(&self, x: Val) -> Val {
        match x.constant() {
            Some(_) => self.below(self.raw(x.ty().float(f64::INFINITY)), self.magnitude(x)),
            None => self.unequal(x, x),
        }
    }

    /// By LLVM's name of the comparison.
    pub fn compare_floats(&self, predicate: &str, a: Val, b: Val) -> Val {
        let opposite = |name| self.not(self.compare_floats(name, a, b));
        match predicate {
            "oeq" => self.equal(a, b),
            "une" => self.unequal(a, b),
            "olt" => self.below(a, b),
            "ole" => self.at_most(a, b),
            "ogt" => self.below(b, a),
            "oge" => self.at_most(b, a),
            "one" => self.or(self.below(a, b), self.below(b, a)),
            "uno" => self.or(self.is_nan(a), self.is_nan(b)),
            "ord" => opposite("uno"),
            "ueq" => opposite("one"),
            "ult" => opposite("oge"),
            "ule" => opposite("ogt"),
            "ugt" => opposite("ole"),
            "uge" => opposite("olt"),
            constant => (constant == "true").into(),
        }
    }

    /// The smaller or the larger, with -0 below 0. A NaN loses unless it `spreads`.
    pub fn extreme(&self, a: Val, b: Val, is_max: bool, spreads: bool) -> Val {
        let takes_a = self.or(
            if is_max { self.below(b, a) } else { self.below(a, b) },
            self.is_nan(if spreads { a } else { b }),
        );
        let chosen = self.select(takes_a, a, b);
        if [a, b].iter().any(|own| own.constant().is_some() && self.magnitude(*own).constant() != Some(0)) {
            return chosen;
        }
        // Numbers that compare as equal can still differ in their signs, or on a device that flushes, in their subnormal bits.
        let [x, y] = [a, b].map(|own| {
            let bits = Int::of(self.raw(own));
            self.xor(
                self.raw(own),
                self.shift_right(
                    self.shift(Op::ShiftRightSigned, &bits, (bits.width - 1).into()).limbs[0],
                    1,
                ),
            )
        });
        let by_bits =
            self.select(if is_max { self.signed_below(y, x) } else { self.signed_below(x, y) }, a, b);
        self.select(self.equal(a, b), by_bits, chosen)
    }

    /// Rounds to a whole number, and halves away from zero.
    pub fn round(&self, x: Val) -> Val {
        let (ty, whole) = (x.ty(), self.op(Op::Trunc, x.ty(), &[x]));
        let goes_on = self.at_most(ty.float(0.5), self.abs(self.subtract(x, whole)));
        self.copy_sign(self.select(goes_on, self.add(self.abs(whole), ty.float(1.0)), whole), x)
    }

    /// Whether `x` is in one of the classes that `llvm.is.fpclass` numbers.
    pub fn is_in_classes(&self, x: Val, classes: u64) -> Val {
        let (integer, magnitude) = (x.ty().integer(), self.magnitude(x));
        let (least_normal, infinity) = (
            1 << fraction_bits(x.ty()),
            self.raw(x.ty().float(f64::INFINITY)).constant().expect("it is one"),
        );
        let within = |start: u64, end: u64| {
            self.below(self.subtract(magnitude, integer.of(start)), integer.of(end - start))
        };
        let is_positive = self.equal(self.sign(x), integer.of(0));
        let quiet = infinity + least_normal / 2;
        // The bits of the negative class and of the positive one, and their magnitudes.
        let all = [
            (0, 0, infinity + 1, quiet),
            (1, 1, quiet, infinity + least_normal),
            (2, 9, infinity, infinity + 1),
        ];
        let all =
            all.into_iter().chain([(3, 8, least_normal, infinity), (4, 7, 1, least_normal), (5, 6, 0, 1)]);
        all.fold(false.into(), |any, (negative, positive, start, end)| {
            let is_asked =
                self.select(is_positive, classes >> positive & 1 == 1, classes >> negative & 1 == 1);
            self.or(any, self.and(within(start, end), is_asked))
        })
    }

    /// `a` has at most 64 bits.
    pub fn float_of_int(&self, a: &Int, ty: Ty, is_signed: bool) -> Val {
        match is_signed {
            true => self.op(Op::ConvertSigned, ty, &self.resize_signed(a, a.limbs[0].ty().bits()).limbs),
            false => self.op(Op::Convert, ty, &a.limbs),
        }
    }

    /// Rounds towards zero, to at most 64 bits. A number that does not fit gives any integer.
    pub fn int_of_float(&self, x: Val, width: u32, is_signed: bool) -> Int {
        let whole =
            self.op(if is_signed { Op::ConvertSigned } else { Op::Convert }, Int::types(width)[0], &[x]);
        self.resize(&Int::of(whole), width)
    }

    /// The same as Rust's `as`.
    pub fn saturating_int_of_float(&self, x: Val, width: u32, is_signed: bool) -> Int {
        let (ty, zero) = (x.ty(), Int::constant(width, &[]));
        let end = 2f64.powi((width - u32::from(is_signed)) as i32);
        let (start, least) = if is_signed { (-end, zero.sign_bit()) } else { (0.0, zero.clone()) };
        let (is_low, is_high) = (self.below(x, ty.float(start)), self.at_most(ty.float(end), x));
        // The conversion gets only numbers that fit, because a driver may take any other as a reason to drop it.
        let fits = self.and(self.at_most(ty.float(start), x), self.not(is_high));
        let inside = self.int_of_float(self.select(fits, x, ty.float(0.0)), width, is_signed);
        let inside = if is_signed { self.select_int(is_low, &least, &inside) } else { inside };
        self.select_int(is_high, &self.each_limb(Op::Xor, &least, &zero.all_ones()), &inside)
    }
}
