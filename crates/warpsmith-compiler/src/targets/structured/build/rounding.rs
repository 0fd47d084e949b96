//! Correctly rounded quotients and square roots. Vulkan and Metal promise only estimates.
//!
//! Each refines the device's estimate until it is one of the two floats around the exact result. A fused multiply-add then gives
//! the exact residual of each candidate, which decides between them. That holds while no residual is subnormal, so operands
//! that are very small, very large or not finite take a slow way in integers. That way is right on a device that flushes too.

use super::super::form::{Op, Ty, Val};
use super::floats::fraction_bits;
use super::{Builder, Int};

/// What is added to a float's exponent in its bits.
fn bias(ty: Ty) -> u32 {
    if ty == Ty::F64 { 1023 } else { 127 }
}

impl Builder {
    /// Whether the magnitude lies from 2^-k on and below 2^k, where k is 3/8 of the type's greatest exponent.
    fn is_moderate(&self, magnitude: Val, ty: Ty) -> Val {
        let (k, integer) = (u64::from(bias(ty) * 3 / 8), ty.integer());
        let from_start = self.subtract(magnitude, integer.of((u64::from(bias(ty)) - k) << fraction_bits(ty)));
        self.below(from_start, integer.of((2 * k) << fraction_bits(ty)))
    }

    /// The float whose bits are those of `x` plus `step`.
    fn neighbour(&self, x: Val, step: Val) -> Val {
        self.bits(self.add(self.raw(x), step), x.ty())
    }

    pub fn quotient(&self, a: Val, b: Val) -> Val {
        let (ty, integer) = (a.ty(), a.ty().integer());
        let define = |both: &[Val]| {
            let [a, b] = [both[0], both[1]].map(|own| self.magnitude(own));
            let is_usual = self.and(self.is_moderate(a, ty), self.is_moderate(b, ty));
            let refined = || {
                let (x, minus_y) = (self.bits(a, ty), self.negate(self.bits(b, ty)));
                let mut inverse = self.op(Op::Divide, ty, &[ty.float(1.0), self.bits(b, ty)]);
                // A device need not estimate an `f64` better than an `f32`.
                if ty == Ty::F64 {
                    inverse = self.mul_add(self.mul_add(minus_y, inverse, ty.float(1.0)), inverse, inverse);
                }
                let residual = |quotient| self.mul_add(minus_y, quotient, x);
                let first = self.multiply(x, inverse);
                let near = self.mul_add(residual(first), inverse, first);
                let step = self.select(
                    self.below(residual(near), ty.float(0.0)),
                    integer.of(u64::MAX),
                    integer.of(1),
                );
                let other = self.neighbour(near, step);
                vec![self.raw(self.select(
                    self.below(self.abs(residual(other)), self.abs(residual(near))),
                    other,
                    near,
                ))]
            };
            let magnitude = self.choose(is_usual, refined, || vec![self.unusual_quotient(a, b, ty)])[0];
            Some(self.bits(self.or(magnitude, self.xor(self.sign(both[0]), self.sign(both[1]))), ty))
        };
        self.call(&format!("quotient{ty:?}"), &[a, b], define).expect("it has a result")
    }

    /// The digits of a finite magnitude that is not zero, with the highest where a normal number has it, and then the
    /// exponent that they have in the float's bits. That is a `U32` with a sign.
    fn unpack(&self, magnitude: Val, ty: Ty) -> [Val; 2] {
        let (fraction, integer) = (fraction_bits(ty), ty.integer());
        let stored = self.convert(self.shift_right(magnitude, fraction), Ty::U32);
        let is_subnormal = self.equal(stored, 0);
        let missing = self.select(
            is_subnormal,
            self.subtract(self.leading_zeros(&Int::of(magnitude)), ty.bits() - 1 - fraction),
            0,
        );
        let digits = self.and(self.shift_left(magnitude, missing), integer.of((1 << fraction) - 1));
        [
            self.or(digits, integer.of(1 << fraction)),
            self.select(is_subnormal, self.subtract(1.into(), missing), stored),
        ]
    }

    /// Long division of two magnitudes, which gives the magnitude of the result.
    fn unusual_quotient(&self, a: Val, b: Val, ty: Ty) -> Val {
        let (fraction, integer) = (fraction_bits(ty), ty.integer());
        let [zero, one, infinity, nan] =
            [integer.of(0), integer.of(1), self.raw(ty.float(f64::INFINITY)), self.raw(ty.float(f64::NAN))];
        let is_special = |own| self.at_most(self.subtract(infinity, one), self.subtract(own, one));
        let special = || {
            let is_nan = self.or(self.equal(a, b), self.or(self.below(infinity, a), self.below(infinity, b)));
            vec![self.select(is_nan, nan, self.select(self.below(a, b), zero, infinity))]
        };
        let finite = || {
            let ([x, x_exponent], [y, y_exponent]) = (self.unpack(a, ty), self.unpack(b, ty));
            let is_smaller = self.convert(self.below(x, y), Ty::U32);
            let exponent =
                self.subtract(self.add(self.subtract(x_exponent, y_exponent), bias(ty)), is_smaller);
            // It finds one digit more than the float has.
            let (rest, digits) = (self.keep(self.shift_left(x, is_smaller)), self.keep(zero));
            self.repeat(|| {
                let before = self.read(rest);
                let fits = self.at_most(y, before);
                let longer = self.or(self.shift_left(self.read(digits), 1), self.convert(fits, integer));
                self.write(rest, self.shift_left(self.select(fits, self.subtract(before, y), before), 1));
                self.write(digits, longer);
                self.leave_if(self.at_most(integer.of(2 << fraction), longer));
            });
            // A subnormal result loses digits. The sum with the highest digit then makes the exponent whole.
            let (is_subnormal, digits) = (self.signed_below(exponent, 1), self.read(digits));
            let lost = self.select(is_subnormal, self.subtract(1.into(), exponent), 0);
            let lost = self.select(self.below(lost, fraction + 3), lost, fraction + 3);
            let with_half = self.shift_right(digits, lost);
            let has_more = self.or(
                self.unequal(self.read(rest), zero),
                self.unequal(self.shift_left(with_half, lost), digits),
            );
            let kept = self.shift_right(with_half, 1);
            let rounding = self.and(self.and(with_half, one), self.or(kept, self.convert(has_more, integer)));
            let stored = self.shift_left(
                self.convert(self.select(is_subnormal, 0, self.subtract(exponent, 1)), integer),
                fraction,
            );
            vec![self.select(
                self.signed_below((2 * bias(ty)).into(), exponent),
                infinity,
                self.add(self.add(stored, kept), rounding),
            )]
        };
        self.choose(self.or(is_special(a), is_special(b)), special, finite)[0]
    }

    pub fn root(&self, x: Val) -> Val {
        let (ty, integer, fraction) = (x.ty(), x.ty().integer(), fraction_bits(x.ty()));
        let define = |only: &[Val]| {
            let bits = self.raw(only[0]);
            // An unusual operand is divided by a power of 4 into the range from 1 to 4, and its root multiplied by that power of 2.
            let scaled = || {
                let [digits, exponent] = self.unpack(bits, ty);
                let power = self.subtract(exponent, bias(ty));
                let stored = self
                    .shift_left(self.convert(self.add(self.and(power, 1), bias(ty) - 1), integer), fraction);
                let half = self
                    .resize_signed(&self.shift(Op::ShiftRightSigned, &Int::of(power), 1.into()), ty.bits());
                vec![self.add(stored, digits), self.shift_left(half.limbs[0], fraction)]
            };
            let [moderate, scale] =
                self.choose(self.is_moderate(bits, ty), || vec![bits, integer.of(0)], scaled)[..]
            else {
                unreachable!("there are two")
            };
            let root = self.neighbour(self.moderate_root(self.bits(moderate, ty)), scale);
            let infinity = self.raw(ty.float(f64::INFINITY));
            let is_positive =
                self.below(self.subtract(bits, integer.of(1)), self.subtract(infinity, integer.of(1)));
            let stays =
                self.or(self.equal(self.magnitude(only[0]), integer.of(0)), self.equal(bits, infinity));
            Some(self.select(is_positive, root, self.select(stays, only[0], ty.float(f64::NAN))))
        };
        self.call(&format!("root{ty:?}"), &[x], define).expect("it has a result")
    }

    /// `s` is the rounded root exactly if `x` is above the product of `s` with the float below it, and at most that with the one above.
    fn moderate_root(&self, x: Val) -> Val {
        let (ty, integer) = (x.ty(), x.ty().integer());
        let inverse = self.op(Op::InverseRoot, ty, &[x]);
        let (half, mut near) = (self.multiply(inverse, ty.float(0.5)), self.multiply(x, inverse));
        for _ in 0..ty.bits() / 32 {
            near = self.mul_add(self.mul_add(self.negate(near), near, x), half, near);
        }
        let [lower, upper] = [u64::MAX, 1].map(|step| self.neighbour(near, integer.of(step)));
        let exceeds = |other| self.below(ty.float(0.0), self.mul_add(self.negate(other), near, x));
        self.select(exceeds(upper), upper, self.select(exceeds(lower), near, lower))
    }
}
