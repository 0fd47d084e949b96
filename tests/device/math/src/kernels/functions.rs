use warpsmith::device::prelude::*;

macro_rules! functions {
    (|$x:ident, $y:ident| $($name:ident $bounds:tt $value:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Function { $($name),* }

        impl Function {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The documented bounds in ulps, for `f32` and `f64`.
            pub fn bounds(self) -> [u8; 2] {
                match self { $(Self::$name => $bounds),* }
            }

            /// Warpsmith's algorithm, on every driver. It is inlined so that a kernel's options reach it.
            #[inline(always)]
            pub fn generic<T: Float>(self, $x: T, $y: T) -> T {
                match self { $(Self::$name => $value),* }
            }

            /// On the CPU, this is `std`.
            pub fn on_f32(self, $x: f32, $y: f32) -> f32 {
                match self { $(Self::$name => $value),* }
            }

            /// On the CPU, this is `std`.
            pub fn on_f64(self, $x: f64, $y: f64) -> f64 {
                match self { $(Self::$name => $value),* }
            }
        }
    };
}

functions! { |x, y|
    Rsqrt [2, 2] x.rsqrt();
    Cbrt [1, 1] x.cbrt();
    Hypot [2, 2] x.hypot(y);
    Powf [2, 2] x.powf(y);
    Exp [3, 1] x.exp();
    Exp2 [3, 1] x.exp2();
    ExpM1 [2, 2] x.exp_m1();
    Ln [2, 2] x.ln();
    Log [4, 4] x.log(y);
    Log2 [1, 1] x.log2();
    Log10 [2, 2] x.log10();
    Ln1p [2, 2] x.ln_1p();
    Sin [2, 2] x.sin();
    Cos [2, 2] x.cos();
    SinOfPair [2, 2] x.sin_cos().0;
    CosOfPair [2, 2] x.sin_cos().1;
    Tan [4, 4] x.tan();
    Asin [2, 2] x.asin();
    Acos [2, 2] x.acos();
    Atan [2, 2] x.atan();
    Atan2 [2, 2] x.atan2(y);
    Sinh [2, 2] x.sinh();
    Cosh [2, 2] x.cosh();
    Tanh [3, 3] x.tanh();
    Asinh [3, 3] x.asinh();
    Acosh [3, 3] x.acosh();
    Atanh [3, 3] x.atanh();
    Erf [2, 2] erf(x);
    Erfc [4, 4] erfc(x);
    SinPi [2, 2] x.sin_pi();
    CosPi [2, 2] x.cos_pi();
    ErfInv [4, 4] erf_inv(x);
    Gamma [3, 3] gamma(x);
    LnGamma [2, 2] ln_gamma(x);
}

impl Function {
    /// Whether the bound at `x` is in ulps of 1, because the `truth` is near one of the zeros that `ln_gamma` has below -2.
    pub fn is_absolute(self, x: f64, truth: f64) -> bool {
        self == Self::LnGamma && x < -2.0 && truth.abs() < 1.0
    }
}

macro_rules! evaluate {
    ($kernel:ident, $type:ty, $method:ident) => {
        /// Gives the result of generic code, and that of the method on the plain type.
        #[kernel]
        pub fn $kernel(function: usize, arguments: &[[$type; 2]], results: Each<[$type; 2]>) {
            let function = Function::ALL[function];
            for (i, results) in results {
                let [x, y] = arguments[i];
                *results = [function.generic(x, y), function.$method(x, y)];
            }
        }
    };
}

evaluate!(evaluate_32, f32, on_f32);
evaluate!(evaluate_64, f64, on_f64);

#[kernel(for T in [f32, f64], fma)]
pub fn evaluate_fused<T: Float>(function: usize, arguments: &[[T; 2]], results: Each<T>) {
    let function = Function::ALL[function];
    results.for_each(|(i, result)| *result = function.generic(arguments[i][0], arguments[i][1]));
}
