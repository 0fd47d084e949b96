// Arithmetic on a 16-bit float and its pair, in the terms of `half_type.h`.
//
// A float has over twice the bits, so a sum, product, quotient or root that passes through one is rounded correctly.

#define WS_UNARY(name, pair, ...) \
    inline WS_T name(WS_T a) { return __VA_ARGS__; } \
    inline WS_T2 pair(WS_T2 a) { return {name(a.x), name(a.y)}; }
#define WS_BINARY(name, pair, ...) \
    inline WS_T name(WS_T a, WS_T b) { return __VA_ARGS__; } \
    inline WS_T2 pair(WS_T2 a, WS_T2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define WS_TERNARY(name, pair, ...) \
    inline WS_T name(WS_T a, WS_T b, WS_T c) { return __VA_ARGS__; } \
    inline WS_T2 pair(WS_T2 a, WS_T2 b, WS_T2 c) { return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)}; }
#define WS_NAN WS_BITS(WS_FORMAT::nan)

inline bool __hisnan(WS_T a) { return (a.__x & 0x7fff) > WS_FORMAT::infinity; }
inline int __hisinf(WS_T a) { return (a.__x & 0x7fff) != WS_FORMAT::infinity ? 0 : a.__x >> 15 ? -1 : 1; }
inline WS_T2 __hisnan2(WS_T2 a) { return {WS_NARROW(__hisnan(a.x)), WS_NARROW(__hisnan(a.y))}; }

#define WS_ARITHMETIC(name, op) \
    WS_BINARY(name, name##2, WS_NARROW(WS_WIDE(a) op WS_WIDE(b))) \
    WS_BINARY(name##_rn, name##2_rn, name(a, b)) \
    WS_BINARY(name##_sat, name##2_sat, WS_NARROW(__saturatef(WS_WIDE(a) op WS_WIDE(b))))
WS_ARITHMETIC(__hadd, +) WS_ARITHMETIC(__hsub, -) WS_ARITHMETIC(__hmul, *)
WS_BINARY(__hdiv, __h2div, WS_NARROW(WS_WIDE(a) / WS_WIDE(b)))
WS_UNARY(__hneg, __hneg2, __hisnan(a) ? WS_NAN : WS_BITS(a.__x ^ 0x8000))
WS_UNARY(__habs, __habs2, __hisnan(a) ? WS_NAN : WS_BITS(a.__x & 0x7fff))
WS_TERNARY(__hfma, __hfma2, WS_NAME(__double2, )(warpsmith::odd_sum(double(WS_WIDE(a)) * WS_WIDE(b), WS_WIDE(c))))
WS_TERNARY(__hfma_sat, __hfma2_sat, WS_NARROW(__saturatef(WS_WIDE(__hfma(a, b, c)))))

// -0 counts as less than +0.
#define WS_EXTREME(name, beats, tie) \
    WS_BINARY(name, name##2, \
              __hisnan(a) ? (__hisnan(b) ? WS_NAN : b) \
              : WS_WIDE(a) == WS_WIDE(b) ? WS_BITS(a.__x tie b.__x) \
              : WS_WIDE(b) beats WS_WIDE(a) ? b : a) \
    WS_BINARY(name##_nan, name##2_nan, __hisnan(a) || __hisnan(b) ? WS_NAN : name(a, b))
WS_EXTREME(__hmax, >, &) WS_EXTREME(__hmin, <, |)
WS_TERNARY(__hfma_relu, __hfma2_relu, __hmax_nan(__hfma(a, b, c), WS_BITS(0)))

inline WS_T2 __hcmadd(WS_T2 a, WS_T2 b, WS_T2 c) {
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define WS_TEST(name, test) \
    inline bool __h##name(WS_T first, WS_T second) { \
        float a = WS_WIDE(first), b = WS_WIDE(second); \
        return test; \
    } \
    inline bool __hb##name##2(WS_T2 a, WS_T2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
    inline WS_T2 __h##name##2(WS_T2 a, WS_T2 b) { return {WS_NARROW(__h##name(a.x, b.x)), WS_NARROW(__h##name(a.y, b.y))}; } \
    inline unsigned __h##name##2_mask(WS_T2 a, WS_T2 b) { \
        return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u; \
    }
// The form that ends in `u` is also true if either side is NaN.
#define WS_TESTS(name, test) WS_TEST(name, test) WS_TEST(name##u, test || a != a || b != b)
WS_TESTS(eq, a == b) WS_TESTS(ne, a < b || a > b)
WS_TESTS(lt, a < b) WS_TESTS(le, a <= b) WS_TESTS(gt, a > b) WS_TESTS(ge, a >= b)

#define WS_FUNCTION(name, wide) WS_UNARY(h##name, h2##name, WS_NARROW(wide(WS_WIDE(a))))
WS_FUNCTION(sqrt, sqrtf) WS_FUNCTION(rsqrt, rsqrtf) WS_FUNCTION(rcp, __frcp_rn)
WS_FUNCTION(exp, expf) WS_FUNCTION(exp2, exp2f) WS_FUNCTION(exp10, exp10f)
WS_FUNCTION(log, logf) WS_FUNCTION(log2, log2f) WS_FUNCTION(log10, log10f)
WS_FUNCTION(sin, sinf) WS_FUNCTION(cos, cosf)
WS_FUNCTION(ceil, ceilf) WS_FUNCTION(floor, floorf) WS_FUNCTION(trunc, truncf) WS_FUNCTION(rint, rintf)
#if CUDART_VERSION >= 12080
WS_FUNCTION(tanh, tanhf) WS_FUNCTION(tanh_approx, tanhf)
#endif

#define WS_OPERATOR(T, op, function) \
    inline T operator op(const T& a, const T& b) { return function(a, b); } \
    inline T& operator op##=(T& a, const T& b) { return a = function(a, b); }
#define WS_STEP(T, op, function, ...) \
    inline T& operator op(T& a) { return a = function(a, __VA_ARGS__); } \
    inline T operator op(T& a, int) { return std::exchange(a, function(a, __VA_ARGS__)); }
#define WS_COMPARISON(T, op, function) \
    inline bool operator op(const T& a, const T& b) { return function(a, b); }
#define WS_OPERATORS(T, all, two, divide, one) \
    WS_OPERATOR(T, +, __hadd##two) WS_OPERATOR(T, -, __hsub##two) \
    WS_OPERATOR(T, *, __hmul##two) WS_OPERATOR(T, /, divide) \
    WS_STEP(T, ++, __hadd##two, one) WS_STEP(T, --, __hsub##two, one) \
    inline T operator+(const T& a) { return a; } \
    inline T operator-(const T& a) { return __hneg##two(a); } \
    WS_COMPARISON(T, ==, all##eq##two) WS_COMPARISON(T, !=, all##neu##two) \
    WS_COMPARISON(T, <, all##lt##two) WS_COMPARISON(T, <=, all##le##two) \
    WS_COMPARISON(T, >, all##gt##two) WS_COMPARISON(T, >=, all##ge##two)
#if WS_HAS_OPERATORS
WS_OPERATORS(WS_T, __h, , __hdiv, WS_NARROW(1))
#endif
#if WS_HAS_PAIR_OPERATORS
WS_OPERATORS(WS_T2, __hb, 2, __h2div, WS_NAME(__float2, 2_rn)(1))
#endif

WARPSMITH_SHUFFLES(WS_T)
WARPSMITH_SHUFFLES(WS_T2)

inline WS_T atomicAdd(WS_T* at, WS_T value) {
    return warpsmith::update(at, [=](WS_T old) { return __hadd(old, value); });
}
inline WS_T2 atomicAdd(WS_T2* at, WS_T2 value) {
    return warpsmith::update(at, [=](WS_T2 old) { return __hadd2(old, value); });
}
