// The 8-bit floats E4M3 and E5M2, alone and in twos and fours.
#pragma once

#include "cuda_bf16.h"

#define __CUDA_FP8_TYPES_EXIST__

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

#define WS_HOW __nv_saturation_t saturation, __nv_fp8_interpretation_t kind

// E4M3 has no infinity. In both, what follows the largest number is the result of an overflow.
inline __nv_fp8_storage_t __nv_cvt_double_to_fp8(double x, WS_HOW) {
    if (x != x) return 0x7f;
    unsigned size = kind == __NV_E4M3 ? warpsmith::Format<4, 3>::round_size(x, warpsmith::rn)
                                      : warpsmith::Format<5, 2>::round_size(x, warpsmith::rn);
    return std::signbit(x) << 7 | min(size, (kind == __NV_E4M3 ? 0x7eu : 0x7bu) + (saturation == __NV_NOSAT));
}

inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t kind) {
    if ((x & 0x7f) > (kind == __NV_E4M3 ? 0x7e : 0x7c)) return {0x7fff};
    return kind == __NV_E4M3 ? __float2half(warpsmith::Format<4, 3>::finite_value(x)) : __ushort_as_half(x << 8);
}

inline __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x, __nv_fp8_interpretation_t kind) {
    return {__nv_cvt_fp8_to_halfraw(x, kind).x, __nv_cvt_fp8_to_halfraw(x >> 8, kind).x};
}

#define WS_PAIR_TO_FP8(name, Pair, widen) \
    inline __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(Pair pair, WS_HOW) { \
        auto wide = widen(pair); \
        return __nv_cvt_double_to_fp8(wide.x, saturation, kind) | __nv_cvt_double_to_fp8(wide.y, saturation, kind) << 8; \
    }
#define WS_TO_FP8(name, T, widen, Pair, widen_pair) \
    inline __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(T x, WS_HOW) { \
        return __nv_cvt_double_to_fp8(widen(x), saturation, kind); \
    } \
    WS_PAIR_TO_FP8(name, Pair, widen_pair)
WS_PAIR_TO_FP8(double, double2, )
WS_TO_FP8(float, float, , float2, )
WS_TO_FP8(halfraw, __half_raw, __half2float, __half2_raw, __half22float2)
WS_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __bfloat162float, __nv_bfloat162_raw, __bfloat1622float2)

#define WS_FP8_INTEGER(T, I) \
    explicit T(I x) : T(double(x)) {} \
    explicit operator I() const { return warpsmith::to_integer<I, warpsmith::rz>(float(*this)); }
#define WS_FP8_INTEGERS(T, I) WS_FP8_INTEGER(T, I) WS_FP8_INTEGER(T, unsigned I)

#define WS_FP8(T, T2, T4, kind) \
    struct T { \
        __nv_fp8_storage_t __x; \
        T() = default; \
        explicit T(double x) : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, kind)) {} \
        explicit T(float x) : T(double(x)) {} \
        explicit T(__half x) : T(__half2float(x)) {} \
        explicit T(__nv_bfloat16 x) : T(__bfloat162float(x)) {} \
        explicit operator __half() const { return __nv_cvt_fp8_to_halfraw(__x, kind); } \
        explicit operator float() const { return __half2float(__nv_cvt_fp8_to_halfraw(__x, kind)); } \
        explicit operator double() const { return float(*this); } \
        explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); } \
        explicit operator bool() const { return __x & 0x7f; } \
        WS_FP8_INTEGER(T, char) WS_FP8_INTEGER(T, signed char) WS_FP8_INTEGER(T, unsigned char) \
        WS_FP8_INTEGERS(T, short) WS_FP8_INTEGERS(T, int) WS_FP8_INTEGERS(T, long) WS_FP8_INTEGERS(T, long long) \
    }; \
    struct T2 { \
        __nv_fp8x2_storage_t __x; \
        T2() = default; \
        explicit T2(double2 v) : __x(T(v.x).__x | T(v.y).__x << 8) {} \
        explicit T2(float2 v) : T2(double2{v.x, v.y}) {} \
        explicit T2(__half2 v) : T2(__half22float2(v)) {} \
        explicit T2(__nv_bfloat162 v) : T2(__bfloat1622float2(v)) {} \
        explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, kind); } \
        explicit operator float2() const { return __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x, kind)); } \
    }; \
    struct T4 { \
        __nv_fp8x4_storage_t __x; \
        T4() = default; \
        explicit T4(__half2 low, __half2 high) : __x(T2(low).__x | unsigned(T2(high).__x) << 16) {} \
        explicit T4(__nv_bfloat162 low, __nv_bfloat162 high) : __x(T2(low).__x | unsigned(T2(high).__x) << 16) {} \
        explicit T4(double4 v) : __x(T2(double2{v.x, v.y}).__x | unsigned(T2(double2{v.z, v.w}).__x) << 16) {} \
        explicit T4(float4 v) : T4(double4{v.x, v.y, v.z, v.w}) {} \
        explicit operator float4() const { \
            float2 low = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x, kind)); \
            float2 high = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x >> 16, kind)); \
            return {low.x, low.y, high.x, high.y}; \
        } \
    };
WS_FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
WS_FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)
