// The vector types, with CUDA's sizes and alignments, and `dim3`.
#pragma once

#define WARPSMITH_VECTOR4(name, T, align) \
    struct alignas(align) name { T x, y, z, w; }; \
    constexpr name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define WARPSMITH_VECTORS(name, T) \
    struct name##1 { T x; }; \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    constexpr name##1 make_##name##1(T x) { return {x}; } \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; } \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    WARPSMITH_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define WARPSMITH_WIDE_VECTORS(name, T) \
    WARPSMITH_VECTORS(name, T) WARPSMITH_VECTOR4(name##4_16a, T, 16) WARPSMITH_VECTOR4(name##4_32a, T, 32)

WARPSMITH_VECTORS(char, signed char)
WARPSMITH_VECTORS(uchar, unsigned char)
WARPSMITH_VECTORS(short, short)
WARPSMITH_VECTORS(ushort, unsigned short)
WARPSMITH_VECTORS(int, int)
WARPSMITH_VECTORS(uint, unsigned)
WARPSMITH_VECTORS(float, float)
WARPSMITH_WIDE_VECTORS(long, long)
WARPSMITH_WIDE_VECTORS(ulong, unsigned long)
WARPSMITH_WIDE_VECTORS(longlong, long long)
WARPSMITH_WIDE_VECTORS(ulonglong, unsigned long long)
WARPSMITH_WIDE_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};
