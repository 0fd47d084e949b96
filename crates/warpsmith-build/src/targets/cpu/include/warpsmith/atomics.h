// Atomics. They are relaxed, as CUDA's are, and every scope is the whole machine.
#pragma once

namespace warpsmith {

template <size_t Bytes>
using Word = std::conditional_t<Bytes == 2, unsigned short, std::conditional_t<Bytes == 4, unsigned, unsigned long long>>;

// Replaces the value at `at` by what `change` makes of it, and returns the old one.
template <class T, class Change> inline T update(T* at, Change change) {
    auto* cell = reinterpret_cast<Word<sizeof(T)>*>(at);
    Word<sizeof(T)> old = __atomic_load_n(cell, __ATOMIC_RELAXED), next;
    do {
        next = bit_cast<Word<sizeof(T)>>(T(change(bit_cast<T>(old))));
    } while (!__atomic_compare_exchange_n(cell, &old, next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    be_patient(next != old);
    return bit_cast<T>(old);
}

template <class T> inline T fetch_add(T* at, T value) {
    T old = __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
    be_patient(value != 0);
    return old;
}

}  // namespace warpsmith

#define WARPSMITH_IN_ALL_SCOPES(T, name, parameters, ...) \
    inline T name parameters { return __VA_ARGS__; } \
    inline T name##_block parameters { return __VA_ARGS__; } \
    inline T name##_system parameters { return __VA_ARGS__; }

#define WARPSMITH_ATOMIC(T, name, next) \
    WARPSMITH_IN_ALL_SCOPES(T, name, (T * at, T value), warpsmith::update(at, [=](T old) { return next; }))

#define WARPSMITH_COMPARE_AND_SWAP(T) \
    WARPSMITH_IN_ALL_SCOPES(T, atomicCAS, (T * at, T expected, T value), \
                            warpsmith::update(at, [=](T old) { return old == expected ? value : old; }))

#define WARPSMITH_BIT_ATOMICS(T) \
    WARPSMITH_ATOMIC(T, atomicMin, value < old ? value : old) \
    WARPSMITH_ATOMIC(T, atomicMax, value > old ? value : old) \
    WARPSMITH_ATOMIC(T, atomicAnd, old & value) \
    WARPSMITH_ATOMIC(T, atomicOr, old | value) \
    WARPSMITH_ATOMIC(T, atomicXor, old ^ value)

#define WARPSMITH_INTEGER_ATOMICS(T) \
    WARPSMITH_IN_ALL_SCOPES(T, atomicAdd, (T * at, T value), warpsmith::fetch_add(at, value)) \
    WARPSMITH_ATOMIC(T, atomicExch, value) \
    WARPSMITH_COMPARE_AND_SWAP(T) \
    WARPSMITH_BIT_ATOMICS(T)

// No overload is added to CUDA's, because programs define the missing ones themselves.
WARPSMITH_INTEGER_ATOMICS(int)
WARPSMITH_INTEGER_ATOMICS(unsigned)
WARPSMITH_INTEGER_ATOMICS(unsigned long long)
WARPSMITH_BIT_ATOMICS(long long)
WARPSMITH_COMPARE_AND_SWAP(unsigned short)
WARPSMITH_IN_ALL_SCOPES(int, atomicSub, (int* at, int value), warpsmith::fetch_add(at, -value))
WARPSMITH_IN_ALL_SCOPES(unsigned, atomicSub, (unsigned* at, unsigned value), warpsmith::fetch_add(at, -value))
WARPSMITH_ATOMIC(unsigned, atomicInc, old >= value ? 0 : old + 1)
WARPSMITH_ATOMIC(unsigned, atomicDec, old == 0 || old > value ? value : old - 1)
WARPSMITH_ATOMIC(float, atomicExch, value)
WARPSMITH_ATOMIC(float, atomicAdd, old + value)
WARPSMITH_ATOMIC(double, atomicAdd, old + value)

#if __CUDA_ARCH__ >= 900
// Each element is atomic on its own.
WARPSMITH_IN_ALL_SCOPES(float2, atomicAdd, (float2 * at, float2 v), {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y)})
WARPSMITH_IN_ALL_SCOPES(float4, atomicAdd, (float4 * at, float4 v),
                        {atomicAdd(&at->x, v.x), atomicAdd(&at->y, v.y), atomicAdd(&at->z, v.z), atomicAdd(&at->w, v.w)})
#endif
