// Integer intrinsics, those that work on the parts of a word among them, and `min` and `max`.
#pragma once

// Mixed signs compare as unsigned, by the language's own conversions.
#define WARPSMITH_MIN_MAX(R, A, B) \
    constexpr R min(A a, B b) { return a < b ? a : b; } \
    constexpr R max(A a, B b) { return a < b ? b : a; }
#define WARPSMITH_MIN_MAX_OF(T) \
    WARPSMITH_MIN_MAX(T, T, T) WARPSMITH_MIN_MAX(unsigned T, unsigned T, unsigned T) \
    WARPSMITH_MIN_MAX(unsigned T, T, unsigned T) WARPSMITH_MIN_MAX(unsigned T, unsigned T, T)
WARPSMITH_MIN_MAX_OF(int) WARPSMITH_MIN_MAX_OF(long) WARPSMITH_MIN_MAX_OF(long long)

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline int __mul24(int a, int b) { return (int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return 1LL * a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return 1ULL * a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return static_cast<__int128>(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<unsigned __int128>(a) * b >> 64;
}
inline int __hadd(int a, int b) { return (0LL + a + b) >> 1; }
inline int __rhadd(int a, int b) { return (1LL + a + b) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return (0ULL + a + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (1ULL + a + b) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + (a < b ? b - a : a - b); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a < b ? b - a : a - b); }

namespace warpsmith {

inline unsigned long long joined(unsigned low, unsigned high) { return 1ULL * high << 32 | low; }

// The `index`th part of a word, where the parts have type `T`.
template <class T> inline int part(unsigned word, int index) { return T(word >> index * 8 * sizeof(T)); }

template <class T> inline int clamped(int x) {
    constexpr int count = 1 << 8 * sizeof(T), least = std::is_signed<T>::value ? -count / 2 : 0;
    return ::min(::max(x, least), least + count - 1);
}

template <class T, class F> inline unsigned each_part(unsigned a, unsigned b, F f) {
    unsigned word = 0;
    for (int i = 0; i < int(4 / sizeof(T)); ++i) {
        word |= unsigned(std::make_unsigned_t<T>(f(part<T>(a, i), part<T>(b, i)))) << i * 8 * sizeof(T);
    }
    return word;
}

template <class A, class B> inline int dot(unsigned a, unsigned b, int sum) {
    for (int i = 0; i < int(4 / sizeof(A)); ++i) sum += unsigned(part<A>(a, i)) * part<B>(b, i);
    return sum;
}

}  // namespace warpsmith

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return warpsmith::joined(low, high) << (by & 31) >> 32;
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return warpsmith::joined(low, high) << min(by, 32u) >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return warpsmith::joined(low, high) >> (by & 31);
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return warpsmith::joined(low, high) >> min(by, 32u);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned word = 0;
    for (int i = 0; i < 4; ++i) word |= (warpsmith::joined(low, high) >> (selector >> 4 * i & 7) * 8 & 255) << 8 * i;
    return word;
}

#define WARPSMITH_DOTS(T, sign, Bytes, Shorts) \
    inline T __dp4a(T a, T b, T sum) { return warpsmith::dot<sign char, sign char>(a, b, sum); } \
    inline T __dp2a_lo(T a, T b, T sum) { return warpsmith::dot<sign short, sign char>(a, b, sum); } \
    inline T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, b >> 16, sum); } \
    inline T __dp4a(Bytes a, Bytes b, T sum) { \
        return __dp4a(warpsmith::bit_cast<T>(a), warpsmith::bit_cast<T>(b), sum); \
    } \
    inline T __dp2a_lo(Shorts a, Bytes b, T sum) { \
        return __dp2a_lo(warpsmith::bit_cast<T>(a), warpsmith::bit_cast<T>(b), sum); \
    } \
    inline T __dp2a_hi(Shorts a, Bytes b, T sum) { \
        return __dp2a_hi(warpsmith::bit_cast<T>(a), warpsmith::bit_cast<T>(b), sum); \
    }
WARPSMITH_DOTS(int, signed, char4, short2)
WARPSMITH_DOTS(unsigned, unsigned, uchar4, ushort2)

// `result` is a part of the result, in terms of the parts `a` and `b` and their type `T`.
#define WARPSMITH_PARTS_OF(name, Part, second, result, ...) \
    inline unsigned name(__VA_ARGS__) { \
        using T = Part; \
        return warpsmith::each_part<T>(x, second, [](int a, int b) { return result; }); \
    }
#define WARPSMITH_PARTS(name, sign, result) \
    WARPSMITH_PARTS_OF(__v##name##2, sign short, y, result, unsigned x, unsigned y) \
    WARPSMITH_PARTS_OF(__v##name##4, sign char, y, result, unsigned x, unsigned y)
#define WARPSMITH_UNARY_PARTS(name, result) \
    WARPSMITH_PARTS_OF(__v##name##2, short, 0, result, unsigned x) \
    WARPSMITH_PARTS_OF(__v##name##4, signed char, 0, result, unsigned x)
#define WARPSMITH_PARTS_OF_BOTH_SIGNS(name, result) \
    WARPSMITH_PARTS(name##s, signed, result) WARPSMITH_PARTS(name##u, unsigned, result)
#define WARPSMITH_COMPARE_PARTS(name, test) \
    WARPSMITH_PARTS_OF_BOTH_SIGNS(cmp##name, -(test)) WARPSMITH_PARTS_OF_BOTH_SIGNS(set##name, test)

WARPSMITH_UNARY_PARTS(abs, abs(a))
WARPSMITH_UNARY_PARTS(absss, warpsmith::clamped<T>(abs(a)))
WARPSMITH_UNARY_PARTS(neg, -a)
WARPSMITH_UNARY_PARTS(negss, warpsmith::clamped<T>(-a))
WARPSMITH_PARTS(add, unsigned, a + b)
WARPSMITH_PARTS(sub, unsigned, a - b)
WARPSMITH_PARTS(addss, signed, warpsmith::clamped<T>(a + b))
WARPSMITH_PARTS(addus, unsigned, warpsmith::clamped<T>(a + b))
WARPSMITH_PARTS(subss, signed, warpsmith::clamped<T>(a - b))
WARPSMITH_PARTS(subus, unsigned, warpsmith::clamped<T>(a - b))
WARPSMITH_PARTS(haddu, unsigned, (a + b) >> 1)
WARPSMITH_PARTS(cmpeq, unsigned, -(a == b))
WARPSMITH_PARTS(cmpne, unsigned, -(a != b))
WARPSMITH_PARTS(seteq, unsigned, a == b)
WARPSMITH_PARTS(setne, unsigned, a != b)
WARPSMITH_PARTS_OF_BOTH_SIGNS(avg, (a + b + (a + b >= 0)) >> 1)
WARPSMITH_PARTS_OF_BOTH_SIGNS(absdiff, abs(a - b))
WARPSMITH_PARTS_OF_BOTH_SIGNS(min, min(a, b))
WARPSMITH_PARTS_OF_BOTH_SIGNS(max, max(a, b))
WARPSMITH_COMPARE_PARTS(lt, a < b)
WARPSMITH_COMPARE_PARTS(le, a <= b)
WARPSMITH_COMPARE_PARTS(gt, a > b)
WARPSMITH_COMPARE_PARTS(ge, a >= b)

inline unsigned __vsads2(unsigned a, unsigned b) { return __dp2a_lo(__vabsdiffs2(a, b), 0x0101u, 0u); }
inline unsigned __vsadu2(unsigned a, unsigned b) { return __dp2a_lo(__vabsdiffu2(a, b), 0x0101u, 0u); }
inline unsigned __vsads4(unsigned a, unsigned b) { return __dp4a(__vabsdiffs4(a, b), 0x01010101u, 0u); }
inline unsigned __vsadu4(unsigned a, unsigned b) { return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u); }
