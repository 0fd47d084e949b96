// A 16-bit float and its pair, with their conversions. `cuda_fp16.h` and `cuda_bf16.h` each include this once.
//
// WS_T is the type and WS_T2 its pair, WS_RAW and WS_RAW2 are their bits, and WS_FORMAT is their `Format`.
// WS_NAME(a, b) puts `half` or `bfloat16` between the two parts of a name.

struct alignas(2) WS_RAW { unsigned short x; };
struct alignas(4) WS_RAW2 { unsigned short x, y; };

#define WS_FROM_INTEGER(I) \
    WS_T(I x) : __x(WS_FORMAT::from(warpsmith::odd_double(x))) {} \
    WS_T& operator=(I x) { return *this = WS_T(x); }
#define WS_TO_INTEGER(I) \
    operator I() const { return warpsmith::to_integer<I, warpsmith::rz>(WS_FORMAT::value(__x)); }
#define WS_INTEGER(I) WS_FROM_INTEGER(I) WS_FROM_INTEGER(unsigned I) WS_TO_INTEGER(I) WS_TO_INTEGER(unsigned I)

struct alignas(2) WS_T {
    unsigned short __x;

    WS_T() = default;
    constexpr WS_T(const WS_RAW& raw) : __x(raw.x) {}
    WS_T& operator=(const WS_RAW& raw) { return *this = WS_T(raw); }
    volatile WS_T& operator=(const WS_RAW& raw) volatile { return __x = raw.x, *this; }
    operator WS_RAW() const { return {__x}; }
    operator WS_RAW() const volatile { return {__x}; }
    explicit WS_T(WS_OTHER other);
#if WS_HAS_CONVERSIONS
    WS_T(float x) : __x(WS_FORMAT::nearest(x)) {}
    WS_T(double x) : __x(WS_FORMAT::from(x)) {}
    WS_T& operator=(float x) { return *this = WS_T(x); }
    WS_T& operator=(double x) { return *this = WS_T(x); }
    operator float() const { return WS_FORMAT::value(__x); }
    constexpr operator bool() const { return __x & 0x7fff; }
    WS_INTEGER(short) WS_INTEGER(int) WS_INTEGER(long) WS_INTEGER(long long)
    WS_TO_INTEGER(char) WS_TO_INTEGER(signed char) WS_TO_INTEGER(unsigned char)
#endif
};

struct alignas(4) WS_T2 {
    WS_T x, y;

    WS_T2() = default;
    constexpr WS_T2(const WS_T& x, const WS_T& y) : x(x), y(y) {}
    constexpr WS_T2(const WS_RAW2& raw) : x(WS_RAW{raw.x}), y(WS_RAW{raw.y}) {}
    operator WS_RAW2() const { return {x.__x, y.__x}; }
};

inline WS_T WS_NAME(__ushort_as_, )(unsigned short bits) { return WS_RAW{bits}; }
inline WS_T WS_NAME(__short_as_, )(short bits) { return WS_NAME(__ushort_as_, )(bits); }
inline unsigned short WS_NAME(__, _as_ushort)(WS_T x) { return x.__x; }
inline short WS_NAME(__, _as_short)(WS_T x) { return x.__x; }

#define WS_BITS(bits) WS_NAME(__ushort_as_, )(bits)
#define WS_WIDE(x) WS_NAME(__, 2float)(x)
#define WS_NARROW(x) WS_NAME(__float2, )(x)

inline float WS_NAME(__, 2float)(WS_T x) { return WS_FORMAT::value(x.__x); }
inline WS_T WS_NAME(__float2, )(float x) { return WS_BITS(WS_FORMAT::nearest(x)); }
inline WS_T WS_NAME(__double2, )(double x) { return WS_BITS(WS_FORMAT::from(x)); }

#define WS_INTEGER_CONVERSIONS(mode, I, name) \
    inline WS_T WS_NAME(__##name##2, _##mode)(I x) { \
        return WS_BITS(WS_FORMAT::from(warpsmith::odd_double(x), warpsmith::mode)); \
    } \
    inline I WS_NAME(__, 2##name##_##mode)(WS_T x) { return warpsmith::to_integer<I, warpsmith::mode>(WS_WIDE(x)); }
#define WS_CONVERSIONS(mode, ...) \
    inline WS_T WS_NAME(__float2, _##mode)(float x) { \
        return warpsmith::mode == warpsmith::rn ? WS_NARROW(x) : WS_BITS(WS_FORMAT::from(x, warpsmith::mode)); \
    } \
    WS_INTEGER_CONVERSIONS(mode, short, short) WS_INTEGER_CONVERSIONS(mode, unsigned short, ushort) \
    WS_INTEGER_CONVERSIONS(mode, int, int) WS_INTEGER_CONVERSIONS(mode, unsigned, uint) \
    WS_INTEGER_CONVERSIONS(mode, long long, ll) WS_INTEGER_CONVERSIONS(mode, unsigned long long, ull)
WARPSMITH_IN_ALL_MODES(WS_CONVERSIONS, )

inline signed char WS_NAME(__, 2char_rz)(WS_T x) { return warpsmith::to_integer<signed char, warpsmith::rz>(WS_WIDE(x)); }
inline unsigned char WS_NAME(__, 2uchar_rz)(WS_T x) {
    return warpsmith::to_integer<unsigned char, warpsmith::rz>(WS_WIDE(x));
}

inline WS_T2 WS_NAME(make_, 2)(WS_T x, WS_T y) { return {x, y}; }
inline WS_T2 WS_NAME(__halves2, 2)(WS_T x, WS_T y) { return {x, y}; }
inline WS_T2 WS_NAME(__floats2, 2_rn)(float x, float y) { return {WS_NARROW(x), WS_NARROW(y)}; }
inline WS_T2 WS_NAME(__float2, 2_rn)(float x) { return {WS_NARROW(x), WS_NARROW(x)}; }
inline WS_T2 WS_NAME(__float22, 2_rn)(float2 v) { return {WS_NARROW(v.x), WS_NARROW(v.y)}; }
inline float2 WS_NAME(__, 22float2)(WS_T2 v) { return {WS_WIDE(v.x), WS_WIDE(v.y)}; }
inline float __low2float(WS_T2 v) { return WS_WIDE(v.x); }
inline float __high2float(WS_T2 v) { return WS_WIDE(v.y); }
inline WS_T WS_NAME(__low2, )(WS_T2 v) { return v.x; }
inline WS_T WS_NAME(__high2, )(WS_T2 v) { return v.y; }
inline WS_T2 WS_NAME(__low2, 2)(WS_T2 v) { return {v.x, v.x}; }
inline WS_T2 WS_NAME(__high2, 2)(WS_T2 v) { return {v.y, v.y}; }
inline WS_T2 WS_NAME(__lows2, 2)(WS_T2 a, WS_T2 b) { return {a.x, b.x}; }
inline WS_T2 WS_NAME(__highs2, 2)(WS_T2 a, WS_T2 b) { return {a.y, b.y}; }
inline WS_T2 __lowhigh2highlow(WS_T2 v) { return {v.y, v.x}; }

#include "half_math.h"

#undef WS_T
#undef WS_T2
#undef WS_RAW
#undef WS_RAW2
#undef WS_OTHER
#undef WS_FORMAT
#undef WS_NAME
#undef WS_HAS_CONVERSIONS
#undef WS_HAS_OPERATORS
#undef WS_HAS_PAIR_OPERATORS
