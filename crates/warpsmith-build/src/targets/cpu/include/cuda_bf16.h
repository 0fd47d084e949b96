// The float that is the upper half of a 32-bit one.
#pragma once

#include "cuda_fp16.h"

#define __CUDA_BF16_TYPES_EXIST__

#define WS_T __nv_bfloat16
#define WS_T2 __nv_bfloat162
#define WS_RAW __nv_bfloat16_raw
#define WS_RAW2 __nv_bfloat162_raw
#define WS_OTHER __half
#define WS_FORMAT warpsmith::Format<8, 7>
#define WS_NAME(before, after) before##bfloat16##after
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define WS_HAS_CONVERSIONS 1
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define WS_HAS_OPERATORS 1
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define WS_HAS_PAIR_OPERATORS 1
#endif
#include "warpsmith/half_type.h"

inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }

inline __nv_bfloat16::__nv_bfloat16(__half other) : __nv_bfloat16(__float2bfloat16(__half2float(other))) {}
inline __half::__half(__nv_bfloat16 other) : __half(__float2half(__bfloat162float(other))) {}

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
