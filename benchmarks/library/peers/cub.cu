// CUB's device-wide algorithms behind one C signature. Each follows CUB's convention: with no scratch memory, it only
// says how much it needs. Counts are `int`, for which CUB is fastest.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cuda_fp16.h>

#define ROUTINE(name) \
    extern "C" int name(void* scratch, size_t* bytes, void* const* buffers, int len, cudaStream_t stream)

#define IN_AND_OUT(name, T, algorithm) \
    ROUTINE(name) { return cub::algorithm(scratch, *bytes, (const T*)buffers[0], (T*)buffers[1], len, stream); }

#define FOR_TYPE(suffix, T)                                          \
    IN_AND_OUT(sum_##suffix, T, DeviceReduce::Sum)                   \
    IN_AND_OUT(min_##suffix, T, DeviceReduce::Min)                   \
    IN_AND_OUT(max_##suffix, T, DeviceReduce::Max)                   \
    IN_AND_OUT(inclusive_scan_##suffix, T, DeviceScan::InclusiveSum) \
    IN_AND_OUT(exclusive_scan_##suffix, T, DeviceScan::ExclusiveSum)

FOR_TYPE(f32, float)
FOR_TYPE(u32, unsigned)

ROUTINE(histogram) {
    return cub::DeviceHistogram::HistogramEven(
        scratch, *bytes, (const unsigned char*)buffers[0], (unsigned*)buffers[1], 257, 0, 256, len, stream);
}

// Values are named by their size, and are as aligned as that allows, so that CUB moves them with its widest accesses.
using bytes1 = unsigned char;
using bytes2 = unsigned short;
using bytes4 = unsigned;
using bytes8 = unsigned long long;
using bytes12 = uint3;
using bytes16 = uint4;
struct bytes64 { uint4 parts[4]; };

using u8 = bytes1;
using u16 = bytes2;
using u32 = bytes4;
using u64 = bytes8;
using u128 = __uint128_t;
using i32 = int;
using f16 = __half;
using f32 = float;
using f64 = double;

// The sorts take pairs of buffers, which spares CUB a copy. It makes a pass for each byte of a key, so the result is
// in the first of a pair, but for keys of one byte.
#define SORT(K)                                                                  \
    ROUTINE(sort_##K) {                                                          \
        cub::DoubleBuffer<K> keys((K*)buffers[0], (K*)buffers[1]);               \
        return cub::DeviceRadixSort::SortKeys(scratch, *bytes, keys, len, 0, 8 * sizeof(K), stream); \
    }

#define SORT_PAIRS(K, V)                                                         \
    ROUTINE(sort_##K##_##V) {                                                    \
        cub::DoubleBuffer<K> keys((K*)buffers[0], (K*)buffers[1]);               \
        cub::DoubleBuffer<V> values((V*)buffers[2], (V*)buffers[3]);             \
        return cub::DeviceRadixSort::SortPairs(scratch, *bytes, keys, values, len, 0, 8 * sizeof(K), stream); \
    }

SORT(u8) SORT(f16) SORT(u32) SORT(i32) SORT(f32) SORT(u64) SORT(f64) SORT(u128)
SORT_PAIRS(u8, bytes4) SORT_PAIRS(u16, bytes4) SORT_PAIRS(f32, bytes4) SORT_PAIRS(u64, bytes4) SORT_PAIRS(u64, bytes8)
SORT_PAIRS(u32, bytes1) SORT_PAIRS(u32, bytes4) SORT_PAIRS(u32, bytes8) SORT_PAIRS(u32, bytes12)
SORT_PAIRS(u32, bytes16) SORT_PAIRS(u32, bytes64)

// The buffers are the input, the output, the count and the flags.
#define SELECT(T)                                                                \
    ROUTINE(select_##T) {                                                        \
        return cub::DeviceSelect::Flagged(                                       \
            scratch, *bytes, (const T*)buffers[0], (const u8*)buffers[3], (T*)buffers[1], (int*)buffers[2], len, stream); \
    }

SELECT(bytes1) SELECT(bytes4) SELECT(bytes8) SELECT(bytes12) SELECT(bytes16)

struct IsOdd {
    __device__ bool operator()(u32 word) const { return word & 1; }
};

ROUTINE(select_odd) {
    return cub::DeviceSelect::If(
        scratch, *bytes, (const u32*)buffers[0], (u32*)buffers[1], (int*)buffers[2], len, IsOdd(), stream);
}

// The buffers are the input, the results and the offsets, and `len` counts the segments.
#define SEGMENTED(name, T, algorithm)                                            \
    ROUTINE(name) {                                                              \
        const int* offsets = (const int*)buffers[2];                             \
        return cub::DeviceSegmentedReduce::algorithm(                            \
            scratch, *bytes, (const T*)buffers[0], (T*)buffers[1], len, offsets, offsets + 1, stream); \
    }

SEGMENTED(segmented_sum, f32, Sum)
SEGMENTED(segmented_max, f32, Max)

extern "C" int version() { return CUB_VERSION; }
