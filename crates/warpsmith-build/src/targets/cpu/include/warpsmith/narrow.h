// Correctly rounded conversions to and from floats of 16 and 8 bits.
#pragma once

namespace warpsmith {

// The bits of a float with `E` bits of exponent and `M` of fraction.
template <int E, int M> struct Format {
    static constexpr int bias = (1 << (E - 1)) - 1;
    static constexpr unsigned sign = 1u << (E + M), infinity = ((1u << E) - 1) << M, nan = sign - 1;

    // Rounds the size of a number. The exponent has no upper limit, so the caller deals with overflow.
    static unsigned round_size(double x, Rounding mode) {
        unsigned long long bits = bit_cast<unsigned long long>(x), fraction = bits & ((1ULL << 52) - 1);
        int field = bits >> 52 & 2047, exponent = field - 1023 + bias;
        if (field) fraction |= 1ULL << 52;
        int dropped = ::min(52 - M + ::max(1 - exponent, 0), 63);
        unsigned long long kept = fraction >> dropped, rest = fraction - (kept << dropped);
        bool is_away = mode == (bits >> 63 ? rd : ru);
        kept += mode == rn ? rest + (kept & 1) > 1ULL << (dropped - 1) : is_away && rest;
        return (::max(exponent - 1, 0) << M) + unsigned(kept);
    }

    static unsigned from(double x, Rounding mode = rn) {
        if (x != x) return nan;
        bool is_negative = std::signbit(x);
        bool may_be_infinite = mode == rn || mode == (is_negative ? rd : ru) || std::isinf(x);
        return (is_negative ? sign : 0) | ::min(round_size(x, mode), infinity - !may_be_infinite);
    }

    // The common case, which needs no shift by a variable.
    static unsigned nearest(float x) {
        constexpr unsigned rebias = unsigned(127 - bias) << 23, dropped = 23 - M;
        unsigned bits = __float_as_uint(x), size = bits & 0x7fffffff;
        if (size < rebias + (1 << 23) || size > 0x7f800000) return size ? from(x) : bits >> 31 << (E + M);
        size = (size - rebias + (1 << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
        return bits >> 31 << (E + M) | ::min(size, infinity);
    }

    // The value of a number that is neither infinite nor NaN.
    static float finite_value(unsigned bits) {
        constexpr unsigned rebias = unsigned(127 - bias) << 23;
        unsigned size = bits & (sign - 1);
        unsigned wide = size >> M ? (size << (23 - M)) + rebias
                                  : __float_as_uint(int(size) * __uint_as_float(rebias - ((M - 1) << 23)));
        return __uint_as_float((bits & sign) << (31 - E - M) | wide);
    }

    static float value(unsigned bits) {
        if (E == 8) return __uint_as_float(bits << 16);
        if ((bits & infinity) != infinity) return finite_value(bits);
        return (bits & nan) != infinity ? __uint_as_float(0x7fffffff) : bits & sign ? -HUGE_VALF : HUGE_VALF;
    }
};

// The next two round to odd: an inexact result has its last bit set, so that rounding it again to fewer bits is as
// good as rounding once.
template <class I> inline double odd_double(I x) {
    unsigned long long size = x < 0 ? 0ULL - x : x;
    if (size >> 53) size = (size & ~2047ULL) | (size & 2047 ? 2048 : 0);
    return x < 0 ? -double(size) : double(size);
}

inline double odd_sum(double a, double b) {
    double sum = a + b, from_b = sum - a, lost = (a - (sum - from_b)) + (b - from_b);
    long long bits = __double_as_longlong(sum);
    if (!std::isfinite(sum) || lost == 0 || bits & 1) return sum;
    return __longlong_as_double(bits + ((lost > 0) == (sum > 0) ? 1 : -1));
}

}  // namespace warpsmith
