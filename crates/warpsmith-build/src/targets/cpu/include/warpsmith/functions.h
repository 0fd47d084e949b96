// The functions and overloads that CUDA's math library has and C++'s lacks.
#pragma once

inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
#define WARPSMITH_DOUBLE_MIN_MAX(A, B) \
    inline double min(A a, B b) { return fmin(double(a), double(b)); } \
    inline double max(A a, B b) { return fmax(double(a), double(b)); }
WARPSMITH_DOUBLE_MIN_MAX(double, double) WARPSMITH_DOUBLE_MIN_MAX(float, double) WARPSMITH_DOUBLE_MIN_MAX(double, float)

// The standard's overload would give a double.
inline float pow(float x, int n) { return pow(double(x), double(n)); }

namespace warpsmith {

constexpr double pi = 3.14159265358979323846, root_pi = 1.77245385090551602730, root_2 = 1.41421356237309504880;

// The sine of pi times `x`, `quarters` of a turn later. The reduction is exact, so zeros are too.
inline double sine_of_half_turns(double x, int quarters) {
    double turn = fmod(x, 2), steps = rint(2 * turn), rest = pi * (turn - steps / 2);
    if (turn != turn) return turn;
    int quadrant = int(steps) + quarters;
    double value = (quadrant & 1 ? cos(rest) : sin(rest)) * (quadrant & 2 ? -1 : 1);
    return value != 0 ? value : quarters ? 0 : copysign(0.0, x);
}

inline double scaled_erfc(double x) {
    if (x < -27) return HUGE_VAL;
    if (x < 26) return exp(x * x) * erfc(x) * (1 + fma(x, x, -(x * x)));
    // Here `erfc` underflows, and the asymptotic series is exact to the last place.
    double sum = 1;
    for (int n = 17; n > 0; n -= 2) sum = 1 - sum * n / (2 * x * x);
    return sum / x / root_pi;
}

// Newton's method, for `y` up to 1/2 in size.
inline double central_erfinv(double y) {
    double x = y * root_pi / 2;
    for (int step = 0; step < 5 && x != 0; ++step) x -= (erf(x) - y) * exp(x * x) * root_pi / 2;
    return x;
}

// Newton's method on the logarithm, which is nearly a parabola in the tail.
inline double inverse_erfc(double y) {
    if (y > 1.5) return -inverse_erfc(2 - y);
    if (y >= 0.5) return central_erfinv(1 - y);
    double target = log(y), x = sqrt(-target);
    for (int step = 0; step < 7 && y > 0; ++step) {
        double scaled = scaled_erfc(x);
        x += (log(scaled) - x * x - target) * scaled * root_pi / 2;
    }
    return x;
}

// The second term makes up for the rounding of the argument, which the tail magnifies.
inline double normal_distribution(double x) {
    double t = -x / root_2;
    if (!(fabs(x) < 40)) return erfc(t) / 2;
    double lost = (fma(-t, root_2, -x) + t * 9.667293313452913e-17) / root_2;
    return erfc(t) / 2 - lost * exp(-t * t) / root_pi;
}

template <class T> inline double length(int count, const T* values) {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum = hypot(sum, double(values[i]));
    return sum;
}

}  // namespace warpsmith

// The linkage and `noexcept` agree with the C libraries that declare some of these themselves.
#define WARPSMITH_FUNCTION(name, ...) \
    extern "C" inline double name(double x) noexcept { return __VA_ARGS__; } \
    extern "C" inline float name##f(float x) noexcept { return name(double(x)); } \
    inline float name(float x) { return name##f(x); }

WARPSMITH_FUNCTION(rsqrt, 1 / sqrt(x))
WARPSMITH_FUNCTION(rcbrt, 1 / cbrt(x))
WARPSMITH_FUNCTION(sinpi, warpsmith::sine_of_half_turns(x, 0))
WARPSMITH_FUNCTION(cospi, warpsmith::sine_of_half_turns(x, 1))
WARPSMITH_FUNCTION(erfcx, warpsmith::scaled_erfc(x))
WARPSMITH_FUNCTION(erfcinv, warpsmith::inverse_erfc(x))
WARPSMITH_FUNCTION(erfinv, fabs(x) <= 0.5 ? warpsmith::central_erfinv(x) : copysign(erfcinv(1 - fabs(x)), x))
WARPSMITH_FUNCTION(normcdf, warpsmith::normal_distribution(x))
WARPSMITH_FUNCTION(normcdfinv, 0 - warpsmith::root_2 * erfcinv(2 * x))

#ifdef __linux__
inline float exp10(float x) { return exp10f(x); }
#else
WARPSMITH_FUNCTION(exp10, pow(10.0, x))
inline void sincos(double x, double* sine, double* cosine) { *sine = sin(x), *cosine = cos(x); }
inline void sincosf(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
#endif
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline void sincospi(float x, float* sine, float* cosine) { *sine = sinpif(x), *cosine = cospif(x); }

#define WARPSMITH_FUNCTIONS_OF(T, f) \
    inline void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); } \
    inline T norm##f(int count, const T* values) { return warpsmith::length(count, values); } \
    inline T rnorm##f(int count, const T* values) { return 1 / warpsmith::length(count, values); } \
    inline T rhypot##f(T a, T b) { return 1 / hypot(double(a), double(b)); } \
    inline T norm3d##f(T a, T b, T c) { return hypot(hypot(double(a), double(b)), double(c)); } \
    inline T rnorm3d##f(T a, T b, T c) { return 1 / norm3d(a, b, c); } \
    inline T norm4d##f(T a, T b, T c, T d) { return hypot(norm3d(a, b, c), double(d)); } \
    inline T rnorm4d##f(T a, T b, T c, T d) { return 1 / norm4d(a, b, c, d); }
WARPSMITH_FUNCTIONS_OF(double, )
WARPSMITH_FUNCTIONS_OF(float, f)
