// IEEE half precision.
#pragma once

#include "warpsmith/narrow.h"

struct __nv_bfloat16;

#define __CUDA_FP16_TYPES_EXIST__

#define WS_T __half
#define WS_T2 __half2
#define WS_RAW __half_raw
#define WS_RAW2 __half2_raw
#define WS_OTHER __nv_bfloat16
#define WS_FORMAT warpsmith::Format<5, 10>
#define WS_NAME(before, after) before##half##after
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define WS_HAS_CONVERSIONS 1
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define WS_HAS_OPERATORS 1
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define WS_HAS_PAIR_OPERATORS 1
#endif
#include "warpsmith/half_type.h"

inline __half2 __half2half2(__half x) { return {x, x}; }

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
